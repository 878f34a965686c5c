"""What a bet's record leaves unsaid, and the amounts that hang on it.

No single bet shows whether these matter, so they are summed for each event, and
`assessment.doubts` weighs the sums. A column is added only where some bet needs it.
"""

import polars as pl

from monitor.columns import Rank
from monitor.scoring import matching, names, overtime, sports
from monitor.scoring.feed import MATCH
from monitor.scoring.market_names import MAIN_MARKET
from monitor.scoring.money import LAY, TWO_SIDED
from monitor.settings import Settings
from monitor.settings.scoring import Closes

COUNTS = (
    "stated_cuts",  # Bets whose row or close gives a cut for non-runners, if only of 0.
    # Moved handicaps whose sign is only in a column, by their side and that sign.
    *("home_favourites", "home_underdogs", "away_favourites", "away_underdogs"),
)
MONEY = (
    "unseen_cuts",  # The most that cuts took off the profit unseen. It is negative for lays.
    "untimed_staked",  # On bets whose close could be the other game's in a doubleheader.
    "overtime_clv",  # The CLV that a close with another rule on overtime would explain.
    *("home_moves", "away_moves"),  # The CLV in the moves of those handicaps.
)

SIDE_STATED = "side_stated"  # Of a bet: the settings say whose handicaps its file holds.

# Assumed: the most that cuts take, on average, off bets placed a day or more before the race.
_MOST_CUT, _HOURS_DECLARED = 0.07, 24
_HORSES = r"(?i)horse|harness|thoroughbred|gallop|trot|^((uk|aus?) )?(racing|flat|jumps)$"
_RACE_NAME = (
    r"^[0-9]{1,2}[:.][0-9]{2} [\p{L} ]+$|^[\p{L} ]+ ([0-9]{1,2}[:.][0-9]{2}|R(ace )?[0-9]+)$"
)
_RACE_MARKET = r"(?i)^(win|place|to be placed|each.?way|e/?w)$"
_FAR = 0.07  # In probability. Overtime is worth about 0.11, and a real move seldom half of that.
_SCORED, _RISK = pl.col("clv").is_not_null(), pl.col("risk")


def mark(bets: pl.DataFrame, settings: Settings) -> pl.DataFrame:
    """Add those of `COUNTS` and `MONEY` that apply to these valued bets."""
    closes = settings.closes
    found = _cuts(bets, closes) | _games(bets, closes) | _overtime(bets, closes)
    if bets["away_pick"].count():
        found |= _sides(pl.col(SIDE_STATED) if SIDE_STATED in bets else pl.lit(False))
    return bets.with_columns(**found) if found else bets


def _cuts(bets: pl.DataFrame, settings: Closes) -> dict[str, pl.Expr]:
    """A horse whose payout is not reported may have been paid at less than its odds.

    What winners lose to cuts adds up, on average, to all that cuts take off the CLV.
    """
    cuts = [name for name in ("reduction_factor", "rule_4", "fed_cut") if bets[name].count()]
    stated = pl.any_horizontal(False, *(pl.col(name).is_not_null() for name in cuts))
    found = {"stated_cuts": stated} if cuts else {}
    # One search of the names settles it for a log of matches, which so costs next to nothing.
    if bets["event"].str.contains(" v ", literal=True).all(ignore_nulls=False):
        return found
    won = pl.when(LAY).then(pl.col("gross") < 0).otherwise(pl.col("gross") > -_RISK)
    unreported = pl.all_horizontal(pl.col("paid_gross", "paid_net").is_null())
    at_own_odds = pl.col("cut_from").is_null() & ~pl.col("struck_at_close") & ~pl.col("free")
    before_the_off = pl.col("reason").ne_missing("in_play")
    open_to_it = won & unreported & ~stated & at_own_odds & before_the_off
    winners = (
        bets.lazy()
        .select(
            *("bet_no", "model", "sport", "event", "market", "line", "closing_line"),
            *("close_source", *_fed_sport(bets)),
            open_to_it=open_to_it & (pl.col("rank") == Rank.SHEET.value),
        )
        .filter("open_to_it")
        .collect()
        .filter(~TWO_SIDED)
    )
    if winners.is_empty() or (winners := winners.filter(_is_a_horse(bets, settings))).is_empty():
        return found
    wait = pl.coalesce("start", "settled_at") - pl.coalesce("matched_at", "placed_at")
    early = (wait.dt.total_seconds() / 3600 / _HOURS_DECLARED).clip(0, 1)
    # Most horses are withdrawn on the day. No wait at all is more likely one time written twice.
    early = pl.when(wait.dt.total_seconds() != 0).then(early.sqrt()).otherwise(1)
    payout = pl.when(LAY).then(pl.col("gross") - pl.col("win")).otherwise(pl.col("gross") + _RISK)
    return found | {"unseen_cuts": pl.when(_among(winners)).then(_MOST_CUT * early * payout)}


def _is_a_horse(bets: pl.DataFrame, settings: Closes) -> pl.Expr:
    like_a_race = (
        pl.col("close_source").is_in(["bsp", "sp"])
        | pl.col("event").str.contains(_RACE_NAME)
        | pl.col("market").str.contains(_RACE_MARKET)
    )
    named = sports.as_written(settings, *_fed_sport(bets)).str.contains(_HORSES)
    return named | (like_a_race & sports.is_unknown(settings, *_fed_sport(bets)))


def _games(bets: pl.DataFrame, settings: Closes) -> dict[str, pl.Expr]:
    """Closes may lack one game of a doubleheader, so only a start time shows whose they are."""
    if not _fed_sport(bets):
        return {}
    unnamed = sports.is_unknown(settings, "fed_sport") & pl.col("fed_ways").ne_missing(3)
    baseball = sports.of_bets(settings, "fed_sport").eq_missing(sports.BASEBALL)
    timed = (matching.TIMED_START - pl.col("fed_start")).abs() <= pl.duration(hours=1)
    unsure = _SCORED & pl.col("fed_by_name") & (baseball | (unnamed & TWO_SIDED))
    return {"untimed_staked": pl.when(unsure & ~timed.fill_null(False)).then(_RISK)}


def _overtime(bets: pl.DataFrame, settings: Closes) -> dict[str, pl.Expr]:
    """With no sport known, a bet on the winner may be ice hockey's, and its close another's."""
    gap = bets["fair"] - 1 / bets["price"]
    rows = (gap.abs() > _FAR).arg_true()
    if rows.is_empty():
        return {}
    read = ["bet_no", "model", "sport", "event", "market", "period", "line", "closing_line", "clv"]
    read += ["closing_others", "estimated", "multiple", *(n for n in MATCH if n in bets)]
    far = bets[read][rows].with_columns(gap=gap[rows])
    ways = pl.col("closing_others").str.count_matches("|", literal=True) + 2
    by_id = pl.lit(False)
    if _fed_sport(bets):
        by_name = pl.col("fed_by_name")
        ways, by_id = pl.when(by_name.is_null()).then(ways).otherwise("fed_ways"), ~by_name
    markets = names.markets(far, settings.aliases).filter(base=MAIN_MARKET, suffix="")
    far = far.join(markets, ["market", "period"], nulls_equal=True).filter(
        _SCORED & ~pl.col("estimated") & ~pl.col("multiple") & by_id.ne_missing(True),
        pl.col("rules").is_not_null() | TWO_SIDED | (ways == 2),
        sports.is_unknown(settings, *_fed_sport(bets)),
        overtime.could_explain(pl.col("gap"), pl.col("rules"), ways),
    )
    return {"overtime_clv": pl.when(_among(far)).then("clv")} if far.height else {}


def _sides(is_stated: pl.Expr) -> dict[str, pl.Expr]:
    """If a column holds the home side's handicap, every away pick's move is read backwards."""
    away = pl.when(_SCORED & ~is_stated).then("away_pick")
    gain = (pl.col("fair") - pl.col("close_fair")) * pl.col("action") * (_RISK + pl.col("win"))
    gain = pl.when(LAY).then(-gain).otherwise(gain)
    return {
        "home_moves": pl.when(~away).then(gain),
        "away_moves": pl.when(away).then(gain),
        "home_favourites": ~away & (pl.col("line") < 0),
        "home_underdogs": ~away & (pl.col("line") > 0),
        "away_favourites": away & (pl.col("line") < 0),
        "away_underdogs": away & (pl.col("line") > 0),
    }


def _fed_sport(bets: pl.DataFrame) -> list[str]:
    """The column with the sport of each bet's close, if any closes came apart from the bets."""
    return ["fed_sport"] * ("fed_sport" in bets)


def _among(some: pl.DataFrame) -> pl.Expr:
    return pl.col("bet_no").is_in(some["bet_no"].implode())
