"""From the values in a file's own columns and units to those of a bet."""

from functools import partial

import polars as pl

from monitor import free_bets
from monitor.columns import TAG
from monitor.each_way import is_each_way
from monitor.sources.tables import finishes
from monitor.sources.tables.fields import CLOSING_ODDS, PAID, PROFITS
from monitor.sources.tables.handicaps import as_the_picks
from monitor.sources.tables.header_words import terms_of, words_of
from monitor.sources.tables.multiples import MULTIPLE
from monitor.sources.tables.names import backs_no
from monitor.sources.tables.numbers import CONTRACT_FORMATS
from monitor.sources.tables.plan import Plan
from monitor.sources.tables.shared_chunk import FILE
from monitor.sources.tables.vocabulary import by_value

_LIVE = r"(?i)\b(live|in.?play|in.?running|ao vivo|en vivo)\b"
FLEX = r"(?i)\b(flex|insured)\b"
_REFUNDED = ["void", "push"]
_MAY_LOSE = ["lost", "half_lost", "placed", "cashed_out"]
_CHANCES = ("model_prob", "exit_price")


def in_our_terms(values: pl.DataFrame, cells: pl.DataFrame, plan: Plan) -> pl.DataFrame:
    """Apply the plan's units, and work out the fields that the file has only by implication."""
    values = _prices(_odds_from_payouts(values, plan), cells, plan)
    if plan.layout.kind == "closes":
        return values
    for step in (_stakes, _model_prob, _kinds):
        values = step(values, plan)
    values = as_the_picks(values, cells, plan)
    if plan.units.is_pick_em and "result" in values:
        values = _entries(values, plan)
    words = set(values["result"].unique()) if "result" in values else set()
    if not words.isdisjoint(finishes.FINISHES):
        values = finishes.settle(values, cells)
    if not words.isdisjoint(("placed", "struck")):
        values = _result(values, plan)
    return _lays_by_runner(_unstaked_free_bets(values, plan), cells, plan)


def _odds_from_payouts(values: pl.DataFrame, plan: Plan) -> pl.DataFrame:
    if "odds" in values or "stake" not in values:
        return values
    stake = pl.when(pl.col("stake") > 0).then("stake")
    if "full_payout" in values:
        return _filled(values, "odds", pl.col("full_payout") / stake)
    if "to_win" in values:
        return _filled(values, "odds", pl.col("to_win") / stake + (not plan.units.to_win_has_stake))
    return values


def _entries(values: pl.DataFrame, plan: Plan) -> pl.DataFrame:
    """A flex entry pays a part if some picks miss, and any entry pays less if one is void."""
    texts = (
        name for name in values.columns if name in ("bet_type", "market") or name.startswith(TAG)
    )
    is_flex = pl.any_horizontal(False, *(pl.col(name).str.contains(FLEX) for name in texts))
    result = pl.col("result")
    if plan.units.has_legs:
        needs_payout = (is_flex & (result == "lost")) | result.is_in(["void", "push"])
    else:
        needs_payout = is_flex & (result == "won")
    return values.with_columns(
        result=pl.when(needs_payout).then(pl.lit("settled")).otherwise(result)
    )


def _unstaked_free_bets(values: pl.DataFrame, plan: Plan) -> pl.DataFrame:
    """A free bet may be logged at a stake of zero, and be known by the file's habit or a note."""
    unstaked = values["stake"] == 0
    if not unstaked.any():
        return values
    is_free, says_so = pl.lit(False), partial(free_bets.says_so, is_note=True)
    if plan.units.zero_stake_is_free:
        ended = [pl.col(name) > 0 for name in PAID if name in values]
        ended += [pl.col("result").is_in(["won", "lost"])] if "result" in values else []
        is_free = pl.any_horizontal(is_free, *ended)
    for name in values.columns:
        if name.startswith(TAG):
            notes = values[name].filter(unstaked)
            notes = notes.filter(notes.str.contains(f"(?i){free_bets.NAME}"))
            is_free |= pl.lit(by_value(values[name], says_so, pl.Boolean(), among=notes))
    free = values.with_columns(free=is_free & unstaked)["free"].fill_null(False)
    return _filled(values, "free_bet", pl.when(free).then(True)) if free.any() else values


def _lays_by_runner(values: pl.DataFrame, cells: pl.DataFrame, plan: Plan) -> pl.DataFrame:
    """A lay goes the other way from its runner, of which WINNER, LOSER and "Horse won" speak."""
    if "side" not in values or "result" not in cells or any(name in values for name in PROFITS):
        return values
    words = words_of(plan.label("result"))
    of_runner = words[1:] == ("won",) and words[0] in ("horse", "runner", "dog", "team")
    of_runner &= plan.units.results in ("words", "flags")
    turned = pl.lit(cells["result"].is_in(["WINNER", "LOSER"]) | of_runner)
    turned &= pl.col("side") == "lay"
    other = pl.col("result").replace({"won": "lost", "lost": "won"})
    return values.with_columns(result=pl.when(turned).then(other).otherwise("result"))


def _prices(values: pl.DataFrame, cells: pl.DataFrame, plan: Plan) -> pl.DataFrame:
    units, has = plan.units, set(values.columns)
    for name in has.intersection(units.scales):
        values = values.with_columns((pl.col(name) * units.scales[name]).round(8))
    for name in has.intersection(units.for_yes):
        price = pl.col(name)
        other = 1 - price if name in _CHANCES else pl.when(price > 1).then(price / (price - 1))
        values = values.with_columns(
            pl.when(backs_no(values)).then(other).otherwise(price).alias(name)
        )
    # A contract's price is a chance, with no margin in it.
    priced = "odds" if "odds" in has else "closing_odds"
    is_contract = units.formats.get(priced) in CONTRACT_FORMATS
    is_contract &= "implied" not in terms_of(plan.label(priced))  # A bookmaker's, margin and all.
    if is_contract and "closing_odds" in has:
        fair = pl.coalesce(name for name in CLOSING_ODDS[1::-1] if name in has)
        values = values.with_columns(fair_odds=fair)
    model = pl.col("model").fill_null("") if "model" in plan.positions else pl.lit("")
    if units.models_with_own_fair:
        is_own, fair = model.is_in(units.models_with_own_fair), pl.col("fair_odds")
        values = _filled(values, "model_prob", pl.when(is_own & (fair > 1)).then(1 / fair))
        values = values.with_columns(fair_odds=pl.when(~is_own).then(fair))
    if "odds" in cells and values["odds"].has_nulls() and cells["odds"].dtype == pl.String:
        at_sp = cells["odds"].str.contains(r"(?i)^b?sp$").fill_null(False)
        values = _filled(values, "at_close", pl.when(at_sp).then(True)) if at_sp.any() else values
        if "closing_odds" in has:
            values = values.with_columns(odds=pl.when(at_sp).then("closing_odds").otherwise("odds"))
    if units.models_at_close and has >= {"odds", "closing_odds"}:
        odds = pl.col("odds")
        rounding = pl.when(odds.round(1) == odds).then(0.0501).otherwise(0.00501)
        same = (odds - pl.col("closing_odds")).abs() <= rounding
        at_close = model.is_in(units.models_at_close) & same
        if values.select(at_close.any()).item():
            values = _filled(values, "at_close", pl.when(at_close).then(True))
    return values


def _stakes(values: pl.DataFrame, plan: Plan) -> pl.DataFrame:
    has, stake = set(values.columns), pl.col("stake")
    if "contracts" in has:
        cost = (
            pl.when(pl.col("contracts") == 0)
            .then(0)
            .otherwise(pl.col("contracts") / pl.col("odds"))
        )
        values = _filled(values, "stake", cost.round(8))
    elif "liability" in has:
        backed = pl.when(pl.col("odds") > 1).then(pl.col("liability") / (pl.col("odds") - 1))
        values = _filled(values, "stake", backed.round(8))
        if "at_close" in has:  # Until it has a price, a lay's stake stands for its liability.
            unpriced = pl.col("at_close") & pl.col("odds").is_null()
            values = _filled(values, "stake", pl.when(unpriced).then("liability"))
    elif "stake" not in has:
        values = values.with_columns(stake=pl.lit(plan.units.level_stake, pl.Float64))
    if "free_stake" in has:
        free, own = pl.col("free_stake"), stake.fill_null(0)
        is_free = (free > 0) & ((own == 0) | near(own, free))
        values = _filled(values, "free_bet", pl.when(is_free).then(True))
        values = values.with_columns(stake=pl.when(is_free).then(free).otherwise(stake))
    if plan.units.profit_per_unit:
        values = values.with_columns(
            (pl.col(n) * stake).round(8) for n in has.intersection(PROFITS)
        )
    if "tax" in has:
        charges = [pl.col(name).abs() for name in ("commission", "tax") if name in has]
        any_given = pl.coalesce(charges).is_not_null()
        values = values.with_columns(commission=pl.when(any_given).then(pl.sum_horizontal(charges)))
    if "exit_price" in has and has.isdisjoint(PAID):
        sold = stake * (pl.col("odds") * pl.col("exit_price") - 1)
        is_sold = pl.col("exit_price") > 0 if "result" in has else pl.col("exit_price") >= 0
        values = values.with_columns(profit=pl.when(is_sold).then(sold.round(8)))
    return values


def _model_prob(values: pl.DataFrame, plan: Plan) -> pl.DataFrame:
    if "model_odds" in values:
        chance = 1 / pl.col("model_odds")
    elif "edge" in values:
        edge, price = pl.col("edge"), 1 / pl.col("odds")
        # On a prediction market an edge is counted in points of chance, and elsewhere as a return.
        in_points = (
            plan.units.formats.get("odds") in CONTRACT_FORMATS
            and "edge" in plan.label("edge").lower()
        )
        chance = price + edge if in_points else price * (1 + edge)
        if "side" in values:
            lay = price - edge * (1 - price)
            chance = pl.when(pl.col("side") == "lay").then(lay).otherwise(chance)
    else:
        return values
    return _filled(values, "model_prob", pl.when(chance.is_between(0, 1, "none")).then(chance))


def _kinds(values: pl.DataFrame, plan: Plan) -> pl.DataFrame:
    """What the type of bet says about other fields, and they about it."""
    if "each_way" in values:
        kind = pl.col("bet_type") if "bet_type" in values else pl.lit(None, pl.String)
        both = pl.concat_str(pl.lit("each way"), kind, separator=" ", ignore_nulls=True)
        values = values.with_columns(
            bet_type=pl.when("each_way").then(both).otherwise(pl.coalesce(kind, pl.lit("single")))
        )
    if plan.units.stake_is_each_part:
        parts = pl.when(is_each_way(values)).then(2).otherwise(1)
        values = values.with_columns(pl.col("stake") * parts)
    if "is_multiple" in values:
        kind = pl.col("bet_type") if "bet_type" in values else pl.lit(None, pl.String)
        both = pl.concat_str(kind, pl.lit("multiple"), separator=" ", ignore_nulls=True)
        values = values.with_columns(bet_type=pl.when("is_multiple").then(both).otherwise(kind))
    for name in ("bet_type", "stake_type"):
        if (
            name in values
            and (free := by_value(values[name], free_bets.says_so, pl.Boolean())).any()
        ):
            values = _filled(values, "free_bet", pl.when(free).then(True))
    for name in ("bet_type", "period"):
        if name in values and (live := values[name].str.contains(_LIVE)).any():
            values = _filled(values, "in_play", pl.when(live).then(True))
    if "multiple_id" in values:
        given = pl.col("multiple_id").is_not_null() & (pl.col("multiple_id") != "0")
        values = values.with_columns(multiple_id=pl.when(given).then("multiple_id"))
        values = _filled(values, "bet_type", pl.when(given).then(pl.lit("multiple")))
    return values


def _result(values: pl.DataFrame, plan: Plan) -> pl.DataFrame:
    """ "Placed" is a horse in the places on an each-way bet, and otherwise only a status."""
    result = pl.col("result")
    amounts = (pl.col(name) for name in PAID if name in values)
    is_paid = pl.coalesce(*amounts, pl.lit(0.0)) != 0
    each_way = is_each_way(values)
    is_status = "status" in plan.positions or "status" in terms_of(plan.label("result"))
    return values.with_columns(
        result=pl.when(~result.is_in(["placed", "struck"]) | ((result == "placed") & each_way))
        .then(result)
        .when(result.is_null())
        .then(None)
        .when(is_paid)
        .then(pl.lit("settled"))
        .when((result == "struck") | is_status)
        .then(pl.lit("open"))
    )


def multiple_ids(values: pl.DataFrame) -> pl.Series:
    """For each row that may be one leg of a multiple, the id that its other legs would share."""
    marks = [pl.lit(False)]
    marks += [pl.col("leg").is_not_null()] if "leg" in values else []
    marks += [pl.col("legs") > 1] if "legs" in values else []
    marks += [pl.col("bet_type").str.contains(MULTIPLE)] if "bet_type" in values else []
    ids = [pl.col("multiple_id")] if "multiple_id" in values else []
    if "bet_id" in values:
        ids.append(pl.when(pl.any_horizontal(marks).any().over("bet_id", FILE)).then("bet_id"))
    owner = [pl.col("model").fill_null("")] if "model" in values else []
    shared = pl.concat_str(
        FILE, *owner, pl.coalesce(*ids, pl.lit(None, pl.String)), separator="\x1f"
    )
    return values.with_columns(multiple=shared)["multiple"]


def with_profit(values: pl.DataFrame, plan: Plan) -> pl.DataFrame:
    """Profit only where the bet is settled, and from the return where that is all there is."""
    has, stake = set(values.columns), pl.col("stake")
    result = pl.col("result") if "result" in has else pl.lit(None, pl.String)
    if plan.units.loser_mark is not None:
        values = _without_marks(values, plan.units.loser_mark)
    if "return" in has and has.isdisjoint(PROFITS):
        paid, full = paid_back(values), stake * pl.col("odds")
        # Some sheets show what a bet would have paid, whatever became of it.
        would_pay = near(paid, full) & result.is_in(["won", "settled"]).not_().fill_null(
            "result" in has
        )
        usable = ~would_pay.fill_null(False)
        if "side" in has:
            usable &= pl.col("side").ne_missing("lay")
        if "result" in has:  # A formula shows 0 until the result is filled in.
            usable &= result.is_not_null() | (paid != 0)
        # A winner that was paid only its winnings was free, or has its profit typed there. At
        # evens, though, that is also what a dead heat pays.
        no_stake = (result == "won") & near(paid, full - stake) & ~near(paid, stake)
        # A void pick may take an entry from 6x to 5x, and commission may come to just the stake.
        no_stake &= not (plan.units.is_pick_em or plan.units.return_is_net)
        no_stake |= pl.col("free_bet") if "free_bet" in has else False
        own_stake = pl.when(no_stake).then(0).otherwise(stake)
        values = values.with_columns(profit=pl.when(usable).then((paid - own_stake).round(8)))
        if plan.units.fee_is_in:  # A loser's return has no room for a fee on top of its stake.
            is_net = (paid > 0) | (plan.units.fee_is_in == "stake")
            values = values.with_columns(
                profit=pl.when(~is_net).then("profit"), net_profit=pl.when(is_net).then("profit")
            )
    elif "return" in has:
        values = values.drop("return")
    elif has >= {"to_win", "result"} and has.isdisjoint(PROFITS):
        field = "net_profit" if plan.units.to_win_is_net else "profit"
        values = values.with_columns(_winnings(values, plan).alias(field))
    if "result" not in has or not any(name in values for name in PROFITS):
        return values
    if values["result"].is_in(_REFUNDED).any():
        values = _without_refunds(values, from_return=has.isdisjoint(PROFITS))
    # A sheet's formula shows 0 beside a result that has yet to be filled in. Our export does not.
    return values.with_columns(
        pl.when((result != "open").fill_null(is_ours | (pl.col(name) != 0))).then(name).alias(name)
        for name in PROFITS
        if name in values.columns
        for is_ours in [name in plan.header and "placed_at" in plan.header]
    )


def paid_back(values: pl.DataFrame) -> pl.Expr:
    """The return. Nobody is paid less than nothing, so an amount below zero is what was lost."""
    given = pl.col("return")
    if not (values["return"] < 0).any():
        return given
    left = (given + pl.col("stake")).round(8)
    if "commission" in values:  # A loss beyond the stake has the fee in it.
        is_fee = (left < 0) & near(left, -pl.col("commission"))
        left = pl.when(is_fee).then(0.0).otherwise(left)
    return pl.when(given < 0).then(left).otherwise(given)


def _without_marks(values: pl.DataFrame, mark: int) -> pl.DataFrame:
    """Blank what only marks a loss, so that the result gives its amount."""
    if "result" in values:
        may_have_lost, loss = pl.col("result").is_in(_MAY_LOSE), pl.lit(None)
    else:
        is_lay = pl.col("side").eq_missing("lay") if "side" in values else pl.lit(False)
        risk = pl.col("stake") * pl.when(is_lay).then(pl.col("odds") - 1).otherwise(1)
        may_have_lost, loss = pl.lit(True), -risk
    return values.with_columns(
        pl.when(may_have_lost, pl.col(name) == mark).then(loss).otherwise(name).alias(name)
        for name in PAID
        if name in values
    )


def _without_refunds(values: pl.DataFrame, *, from_return: bool) -> pl.DataFrame:
    """A tracker may show a refund as its profit, or leave it out of its return."""
    refund = -pl.col("stake") if from_return else pl.col("stake")
    is_refunded = pl.col("result").is_in(_REFUNDED)
    return values.with_columns(
        pl.when(is_refunded, **{name: refund}).then(0.0).otherwise(name).alias(name)
        for name in PROFITS
        if name in values
    )


def _winnings(values: pl.DataFrame, plan: Plan) -> pl.Expr:
    """A winner's profit, from what it was to win. That may show a dead heat or a boost."""
    to_win, stake, odds = pl.col("to_win"), pl.col("stake"), pl.col("odds")
    # The amount may have been written down before any of these was allowed for.
    doubts = {
        "side": pl.col("side") == "lay",
        "rule_4": pl.col("rule_4") > 0,
        "reduction_factor": pl.col("reduction_factor") > 0,
        "free_bet": pl.col("free_bet") & plan.units.to_win_has_stake,
    }
    # A row that is written the other way from the rest has nothing to add to its odds.
    other_way = near(to_win, stake * (odds - plan.units.to_win_has_stake))
    tests = (test for name, test in doubts.items() if name in values)
    doubt = pl.any_horizontal(other_way, is_each_way(values), *tests)
    profit = (to_win - stake).round(8) if plan.units.to_win_has_stake else to_win
    return pl.when(pl.col("result") == "won", to_win > 0, ~doubt.fill_null(False)).then(profit)


def near(amount: pl.Expr, other: pl.Expr) -> pl.Expr:
    return (amount - other).abs() < 0.011


def _filled(values: pl.DataFrame, name: str, default: pl.Expr) -> pl.DataFrame:
    """A column with its blanks filled in, or a new one."""
    return values.with_columns(
        (pl.coalesce(name, default) if name in values else default).alias(name)
    )
