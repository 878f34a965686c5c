"""Risk, profit and commission. An amount that was reported beats one that we compute."""

from collections.abc import Collection, Sequence

import polars as pl

from monitor.columns import Rank
from monitor.pick_words import TWO_SIDES
from monitor.scoring.bet_types import EACH_WAY
from monitor.scoring.unknown_fees import IN_A_BETFAIR_MARKET, most_rate
from monitor.settings.scoring import Money

# A model's commission rate at one venue and account, where only amounts were reported.
Rates = Sequence[tuple[str, str, float]]

LAY = pl.col("side") == "lay"
PAYER = pl.concat_str(pl.col("venue", "account").fill_null(""), separator="\x1f")
# Sides and totals have no runners to withdraw.
TWO_SIDED = (
    pl.col("event").str.contains(TWO_SIDES).fill_null(False)
    | (pl.col("line").fill_null(0) != 0)
    | pl.col("closing_line").is_not_null()
)
LEAST_CUT = 0.024  # Of the winnings. No venue cuts by less for a non-runner.
_IN_A_SHEET = pl.col("rank") == Rank.SHEET.value
_SHARE_OF_STAKE = {"won": 1.0, "half_won": 0.5, "half_lost": -0.5, "lost": -1.0}
_PENNY = 0.011  # And a little, for floating point.
_HIGHEST_RATE = 0.1
_USUAL_TERMS, _DOUBT_IN_TERMS = 0.2, 0.05
_REPORTED = pl.coalesce("profit", "net_profit").is_not_null()
_NO_PENNIES = ["BTC", "ETH", "LTC", "SOL", "BCH"]
# How far an each-way bet's profit could be out, where its terms were assumed.
TERMS_DOUBT = pl.when(
    pl.col("kind") == EACH_WAY,
    pl.col("place_terms").is_null() & ~_REPORTED,
    pl.col("result").is_in(["won", "placed"]),
).then(pl.col("win") * _DOUBT_IN_TERMS / (1 + _USUAL_TERMS))


def with_status(bets: pl.DataFrame, money: Money) -> pl.DataFrame:
    """Add what can be said of each bet before its close is known.

    - `settled`, `open`: neither is true of a void or a push;
    - `exchange`, and `rate`: the commission rate, where one is stated;
    - `paid_gross`, `paid_net`: the profit that was reported before and after commission.
    """
    amount, result = pl.coalesce("profit", "net_profit"), pl.col("result")
    waiting = result.eq_missing("open") | (result.is_null() & amount.is_null())
    # A void that moved money was partly settled, whatever the venue calls it.
    returned = (result.is_null() | result.is_in(["void", "push"])) & (amount.fill_null(0) == 0)
    rate, venues = pl.col("commission_rate"), bets["venue"].unique().drop_nulls().to_list()
    if money.commission:
        usual = money.commission.get("default")
        known = {each: _named(each, money.commission) for each in venues}
        rates = {each: money.commission[name] for each, name in known.items() if name}
        by_venue = pl.col("venue").replace_strict(rates, default=usual, return_dtype=pl.Float64)
        at_betfair = pl.when(pl.col("venue").is_null(), IN_A_BETFAIR_MARKET)
        rate = pl.coalesce(rate, at_betfair.then(money.commission.get("betfair")), by_venue)
    exchanges = [each for each in venues if _named(each, (*money.exchanges, "exchange"))]
    # Only an exchange takes a lay.
    exchange = pl.col("venue").is_in(exchanges) | (LAY & pl.col("venue").is_not_null())
    bets = bets.with_columns(
        open=waiting,
        settled=~waiting & ~returned,
        exchange=exchange.fill_null(False),
        rate=rate,
        paid_gross="profit",
        paid_net="net_profit",
    )
    return _with_profit_that_is_net(bets) if bets["profit"].count() else bets


def settle(bets: pl.DataFrame, money: Money, rates: Rates) -> pl.DataFrame:
    """Add each bet's money at its `cut_odds`, in the home currency where it has a rate.

    - `price`: its odds, or the mean of an each-way bet's two;
    - `risk`, and `win`, the profit if it wins outright;
    - `gross`, `fee`, `net`: profit before commission, commission, profit after it;
    - `rate`: the commission rate to expect, whatever the result;
    - `fee_unknown`: nothing says what its winnings were charged, which could be up to `most_rate`;
    - `losers_fee`: a fee paid where nothing was won, which no such rate accounts for;
    - `own_currency`, if there are rates of exchange: that of its stake;
    - `market_no`, if any commission is due: shared by the bets that one charge covers.
    """
    stake, price = pl.col("stake"), pl.col("price")
    # An open lay at the starting price has no odds yet, and its stake is its liability.
    liability = pl.coalesce(stake * (price - 1), pl.when(~pl.col("settled")).then(stake))
    bets = bets.with_columns(
        price=mean_odds(pl.col("cut_odds")),
        currency=pl.coalesce("currency", pl.lit(money.currency, pl.String)),
        paper=pl.col("paper").fill_null(False),
        most_rate=most_rate(bets),
    ).with_columns(
        risk=pl.when(LAY).then(liability).when("free").then(0.0).otherwise(stake),
        win=pl.when(LAY).then(stake).otherwise(stake * (price - 1)),
        # Real money moves in pennies. A backtest's units, which name no currency, do not.
        pennies=~pl.col("currency").is_in(_NO_PENNIES) & ((stake.round(2) - stake).abs() < 1e-9),
    )
    bets = _charge(_gross(bets), rates)
    if money.rates:
        rate = pl.col("currency").replace_strict(money.rates, default=None, return_dtype=pl.Float64)
        bets = bets.with_columns(
            pl.col("risk", "win", "gross", "fee", "net", "losers_fee") * rate.fill_null(1),
            own_currency="currency",
            currency=pl.when(rate.is_null()).then("currency").otherwise(pl.lit(money.currency)),
        )
    return bets


def charges(bets: pl.DataFrame) -> pl.DataFrame:
    """Commission that was reported as an amount, by day, and the winnings it was charged on."""
    # A sheet's winners that were paid in full outweigh the odd one that only looks net.
    in_full = _IN_A_SHEET & pl.col("rate_unknown") & (pl.col("paid_gross") > 0)
    winnings = pl.when(pl.col("charged").is_null()).then("paid_gross").otherwise("winnings")
    return (
        bets.select("day", "model", "charged", payer=PAYER, winnings=winnings, in_full=in_full)
        .filter(pl.col("charged").is_not_null() | pl.col("in_full"))
        .group_by("day", "model", "payer")
        .agg(pl.col("charged", "winnings").sum())
    )


def place_odds(odds: pl.Expr) -> pl.Expr:
    """What the place half of an each-way bet at these odds pays."""
    # A source that reports the profit and no terms may have given the mean of the two odds.
    terms = pl.coalesce("place_terms", pl.when(_REPORTED).then(1.0).otherwise(_USUAL_TERMS))
    return 1 + (odds - 1) * terms


def mean_odds(odds: pl.Expr) -> pl.Expr:
    """What a bet at these odds returns for each unit of its stake, if it wins outright."""
    return pl.when(kind=EACH_WAY).then((odds + place_odds(odds)) / 2).otherwise(odds)


def _named(venue: str, names: Collection[str]) -> str | None:
    """The name that a venue goes under: "betfair exchange" is "betfair". A sportsbook is not."""
    words = f" {venue} ".replace(".", " ")
    within = (name for name in names if f" {name} " in words and " sportsbook " not in words)
    return venue if venue in names else max(within, key=len, default=None)


def _with_profit_that_is_net(bets: pl.DataFrame) -> pl.DataFrame:
    """People write "profit" over a column that has had commission or a tax taken off."""
    stake, rate, profit = pl.col("stake"), pl.col("rate"), pl.col("profit")
    win = pl.when(LAY).then(stake).otherwise(stake * (pl.col("odds") - 1))
    likely = pl.coalesce(rate, ((1 - profit / win) * 200).round() / 200)
    # At a bookmaker, a horse that is paid 5% or 10% short has more likely met a Rule 4.
    charges_it = rate.is_not_null() | pl.col("exchange") | (likely < LEAST_CUT) | TWO_SIDED
    commission = likely.is_between(0.01, _HIGHEST_RATE) & charges_it
    commission &= (win * (1 - likely) - profit).abs() < _PENNY
    tax = TWO_SIDED & rate.is_null() & (pl.col("result") == "won") & (profit >= 0.8 * win)
    tax &= win - profit > _PENNY + 0.005 * stake
    is_net = (
        _IN_A_SHEET
        & pl.all_horizontal(pl.col("net_profit", "commission", "market_commission").is_null())
        & (win - profit > _PENNY)
        & (commission | tax)
    ).fill_null(False)
    return bets.with_columns(is_net=is_net).with_columns(
        paid_gross=pl.when(~pl.col("is_net")).then(profit),
        paid_net=pl.when("is_net").then(profit).otherwise("net_profit"),
    )


def _gross(bets: pl.DataFrame) -> pl.DataFrame:
    net, result = pl.col("paid_net"), pl.col("result")
    shares = (pl.when(result == name).then(share) for name, share in _SHARE_OF_STAKE.items())
    bets = bets.with_columns(share=pl.coalesce(*shares, pl.when(result.is_null(), net > 0).then(1)))
    share = pl.col("share")
    computed = share * pl.when(share > 0).then("win").otherwise("risk")
    if (bets["kind"] == EACH_WAY).any():
        # A free bet's stake was never the bettor's to lose, and is not returned.
        half = pl.col("stake") / 2
        placed = half * (place_odds(pl.col("cut_odds")) - 1) - half * ~pl.col("free")
        placed = pl.when(LAY).then(-placed).otherwise(placed)
        computed = pl.when(kind=EACH_WAY, result="placed").then(placed).otherwise(computed)
    bets = bets.with_columns(computed=_to_pennies(computed) if bets["pennies"].any() else computed)
    computed = pl.col("computed")
    # Beside a bare net profit, a small shortfall is commission and a large one a dead heat.
    shortfall = (computed - net).is_between(-_PENNY, 0.2 * computed.abs())
    gross = pl.coalesce(
        "paid_gross", net + pl.col("commission"), pl.when(shortfall).then(computed), net, computed
    )
    gross = pl.when(pl.col("free") & (gross <= 0)).then(0.0).otherwise(gross)
    return bets.with_columns(gross=pl.when("settled").then(gross)).with_columns(
        settled=pl.col("gross").is_not_null(),
        open=pl.col("open") | (pl.col("settled") & pl.col("gross").is_null()),
    )


def _charge(bets: pl.DataFrame, rates: Rates) -> pl.DataFrame:
    gross, blank = pl.col("gross"), pl.lit(None, pl.Float64)
    stated = ("rate", "most_rate", "paid_net", "commission", "market_commission")
    if rates or any(bets[name].count() for name in stated):
        market = pl.coalesce("market_id", pl.col("market").str.to_lowercase())
        charge = pl.struct("named_key", PAYER, "currency", "paper", market).hash()
        bets = _with_fees(bets.with_columns(market_no=charge))
    else:
        blanks = dict.fromkeys(("charged", "winnings", "losers_fee", "reported"), blank)
        bets = bets.with_columns(fee=pl.when("settled").then(0.0), **blanks)
    rate = pl.col("rate")
    if rates:
        implied = {f"{model}\x1f{payer}": rate for model, payer, rate in rates}
        payer = pl.concat_str("model", PAYER, separator="\x1f")
        rate = rate.fill_null(payer.replace_strict(implied, default=None, return_dtype=pl.Float64))
    return bets.with_columns(
        net=gross - pl.col("fee"),
        rate=rate.fill_null(0.0),
        rate_unknown=pl.col("rate").is_null(),
        fee_unknown=pl.col("most_rate").is_not_null()
        & pl.col("charged").is_null()
        & (pl.col("winnings") > 0),
    )


def _with_fees(bets: pl.DataFrame) -> pl.DataFrame:
    """Commission is due on an account's net winnings in a market, and shared by its winners."""
    gross, market = pl.col("gross"), "market_no"
    net = pl.when(~pl.col("free") | (gross > 0)).then("paid_net")
    bets = bets.with_columns(
        won=gross.clip(0), reported=pl.when("settled").then(pl.coalesce(gross - net, "commission"))
    )
    bets = bets.with_columns(
        portion=(pl.col("won") / pl.col("won").sum().over(market)).fill_nan(0),
        market_winnings=gross.sum().over(market).clip(0),
        billed=pl.when("settled").then("market_commission").max().over(market),
        # A statement may put a whole market's charge on one of its lines.
        itemised=(pl.col("commission") > 0).any().over(market),
        own_itemised=(pl.col("commission") > 0).any().over(market, "model"),
    ).with_columns(winnings=pl.col("portion") * pl.col("market_winnings"))
    rate = (
        pl.when("own_itemised").then(0.0).when("itemised").then("commission_rate").otherwise("rate")
    )
    due = rate * pl.col("winnings")
    bets = bets.with_columns(
        reported=pl.coalesce("reported", pl.col("billed") * pl.col("portion")), due=due
    )
    total = pl.col("due").sum().over(market)
    rounded = (pl.col("due") * _to_pennies(total) / total).fill_nan(0)
    return bets.with_columns(
        fee=pl.when("settled").then(pl.coalesce("reported", rounded, pl.lit(0.0))),
        losers_fee=pl.when(pl.col("market_winnings") == 0).then(pl.col("reported").clip(0)),
        charged=pl.when(pl.col("rate").is_null() & (pl.col("market_winnings") > 0)).then(
            pl.coalesce("reported", pl.when("itemised").then(0.0))
        ),
    )


def _to_pennies(amount: pl.Expr) -> pl.Expr:
    # Rounding twice keeps a half penny that floating point holds as 0.00499... a half penny.
    pennies = (amount * 100).round(6).round(0, mode="half_away_from_zero") / 100
    return pl.when("pennies").then(pennies).otherwise(amount)
