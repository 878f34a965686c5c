"""Handicaps and totals that have no fair close at their own line.

Such a bet is valued from the best that is known: other closes of its game that fix its chances,
else a distribution of the score that reproduces the closes. Failing both, it has only bounds.
"""

from collections.abc import Callable
from typing import Any

import polars as pl

from monitor.pick_words import HANDICAP
from monitor.scoring import line_chances, line_closes, line_kinds
from monitor.scoring.bet_types import SINGLE
from monitor.scoring.line_closes import EVENT_CLOSES, over
from monitor.scoring.money import LAY
from monitor.scoring.sport_figures import MODELS
from monitor.scoring.wording import UNUSUAL_MARKET, UNUSUAL_PICK
from monitor.settings import Settings

# For some bets, the fair closes of their games, in the shape of `EVENT_CLOSES`.
EventCloses = Callable[[pl.DataFrame], pl.DataFrame | None]

_NUMBERS = ("fair_low", "fair_high", "points_beaten", "close_line", "close_fair", "push_chance")
_UNMOVED = {
    "estimated": pl.lit(False),
    "action": pl.lit(1.0),
    "line_method": pl.lit(None, pl.String),
    **dict.fromkeys((*_NUMBERS, "score_mean"), pl.lit(None, pl.Float64)),
    "close_assumed": pl.lit(False),
    "away_pick": pl.lit(None, pl.Boolean),
}
_READ = (
    *("bet_no", "model", "sport", "event", "market", "selection", "player", "period", "side"),
    *("odds", "line", "closing_line", "closing_odds", "closing_others", "fair_odds"),
    *("fair", "row_fair", "trouble", "close_source"),
)
# An estimate this far from the chance in the bet's own odds has more likely been given another
# market's close. Less is enough if the sign changed, since many logs give the favourite's line
# or the home side's, and less again if only the sign did.
_FURTHEST, _FURTHEST_IF_SIGN_CHANGED, _FURTHEST_IF_MIRRORED = 0.3, 0.17, 0.08
_QUARTER_LINE = pl.col("line") % 0.5 == 0.25
_KEEN_BOOKS = r"pinnacle|pinny|ps3838|betfair(?: ex.*)?$|matchbook|smarkets"
_MOST_ASSUMED = 0.06  # The most doubt, as a chance, in an unmoved line without a closing price.


def value(bets: pl.DataFrame, event_closes: EventCloses, settings: Settings) -> pl.DataFrame:
    """Give a `fair` chance to the handicaps and totals that can have one, and add:

    - `estimated`: its chance does not come from a fair close at its own line;
    - `fair_low`, `fair_high`: bounds on that chance, which a bet may have without having a chance;
    - `action`: the share of the stake that a settled bet expects to win or lose. It is below 1 only
      at a quarter line, since a whole push is not a settled bet and `fair` allows for that;
    - `points_beaten`: how much better for the bettor its line was than the closing one;
    - `away_pick`: which side it is on, for a moved handicap that only a column gives a sign;
    - `close_line`, `close_fair`, `close_assumed`, `line_method`, `score_mean` and `push_chance`,
      from which `working` shows the arithmetic.
    """
    closed, closing_line = pl.col("fair").is_not_null(), pl.col("closing_line")
    single = pl.col("settled") & (pl.col("kind") == SINGLE)
    stood = single & closed & (closing_line == pl.col("line")).fill_null(False)
    bets = bets.with_columns(**_UNMOVED | {"points_beaten": pl.when(stood).then(0.0)})
    # A closing price on the row, with no closing line, does not say where the main line ended.
    unknown = pl.col("row_fair").is_not_null() & closing_line.is_null()
    singles = bets.select(*_READ, "settled", "kind").filter(single)
    candidates = singles.filter(~stood, ~unknown)
    candidates = candidates.filter(_may_have_a_line(candidates))
    quarters = singles.filter(closed, stood | unknown, _may_be_a_quarter_line(singles))
    if candidates.is_empty() and quarters.is_empty():
        return bets
    lined = line_kinds.lined(pl.concat([candidates, quarters]), settings.closes)
    fed = lined.filter(closed, ~unknown, ~stood)
    bets = _update(bets, fed.select("bet_no", points_beaten=_points("mark")))
    wanted = lined.filter(~closed | _QUARTER_LINE)
    if wanted.is_empty():
        return bets
    # The feed's closes may be another game's, or count overtime differently.
    matched = wanted.filter(closed | ~pl.col("trouble").is_in(["other_rules", "game_unknown"]))
    closes = event_closes(bets.join(matched, "bet_no", "semi")) if matched.height else None
    if closes is None or closes.is_empty():
        closes = pl.DataFrame(schema=EVENT_CLOSES)
    closes = closes.select(*EVENT_CLOSES).cast({"bet_no": wanted["bet_no"].dtype})
    wanted = _with_closes(wanted, closes, settings)
    if (unpriced := wanted.filter(~closed)).height:
        bets = _update(bets, _valued(unpriced))
    return _update(bets, _with_half_pushes(wanted, bets))


def working(bet: dict[str, Any]) -> list[str]:
    """The arithmetic of one bet that `value` has seen, in sentences."""
    if bet["fair_low"] is None:
        half = f"At a quarter line, {1 - bet['action']:.2%} of the stake is expected to be pushed."
        return [half] * (bet["action"] < 1)
    price = "is taken to have" if bet["close_assumed"] else "has"
    steps = [
        f"At the closing line of {bet['close_line']:g}, the selection {price} a fair chance of "
        f"{bet['close_fair']:.2%}."
    ]
    if bet["close_assumed"] and bet["closing_odds"]:
        margin = 1 / bet["closing_odds"] / bet["close_fair"] - 1
        steps.append(f"That assumes a margin of {margin:.2%} in its closing price.")
    bounds = f"between {bet['fair_low']:.2%} and {bet['fair_high']:.2%}"
    if not bet["estimated"]:
        return [*steps, f"With no distribution for its score, its own chance is only {bounds}."]
    if bet["line_method"]:
        mean = f"{bet['line_method']} with a mean of {bet['score_mean']:.2f}"
        steps.append(f"The distribution of {mean} reproduces the close.")
    elif bet["push_chance"] is not None and not bet["close_assumed"]:
        steps.append("The closes on both sides of its own line fix its chances.")
    fair, push, action = bet["fair"], bet["push_chance"] or 0, bet["action"]
    steps.append(
        f"At its own line, {fair * (1 - push):.2%} of the stake is expected to win and "
        f"{(1 - fair) * (1 - push):.2%} to lose"
        + (f", and {push:.2%} to be pushed." if push > 5e-5 else ".")
    )
    if push > 5e-5 and action == 1:
        steps.append(f"A push is not a settled bet, which leaves a chance of {fair:.2%}.")
    if bet["clv"] is not None:
        wins = 1 - fair if bet["side"] == "lay" else fair
        steps.append(
            f"CLV = {wins * action:.4f} × {bet['win']:.2f} − {(1 - wins) * action:.4f} × "
            f"{bet['risk']:.2f} = {bet['clv']:+.2f}."
        )
    if bet["fair_high"] > bet["fair_low"]:
        steps.append(f"The true fair chance is taken to lie {bounds}.")
    return steps


def _may_have_a_line(bets: pl.DataFrame) -> pl.Expr:
    """A quick test, so that other bets cost next to nothing."""
    return _with_texts(
        pl.col("closing_line").is_not_null() | (pl.col("line") != 0),
        bets,
        selection=rf"{UNUSUAL_PICK}|[+−-]\d|(?-u:\b)(over|under|pk|pick|[ou] ?\d|[ou]$)",
        market=f"{UNUSUAL_MARKET}|{HANDICAP}",
    )


def _may_be_a_quarter_line(bets: pl.DataFrame) -> pl.Expr:
    written = r"[.,][27]5|\.5\s*[,/]|[,/]\s*[+−-]?\d+\.5"
    return _with_texts(_QUARTER_LINE, bets, selection=written, market=written)


def _with_texts(found: pl.Expr, bets: pl.DataFrame, **patterns: str) -> pl.Expr:
    """`found`, or any of these columns holds its pattern."""
    for column, pattern in patterns.items():
        texts = bets[column].unique()
        if len(texts := texts.filter(texts.str.contains(pattern))):
            found |= pl.col(column).is_in(texts.implode())
    return found


def _with_closes(bets: pl.DataFrame, closes: pl.DataFrame, settings: Settings) -> pl.DataFrame:
    others = pl.col("closing_others")
    three_way = others.str.contains("|", literal=True).fill_null(False)
    # Prices that were given and could not be used are not replaced by an assumption.
    bare = others.is_null() & pl.col("fair_odds").is_null()
    bare &= pl.col("closing_odds").fill_null(2) > 1
    bets = bets.with_columns(
        row_fair=pl.when(~three_way).then("row_fair"),
        bare_mark=pl.when(bare).then("closing_mark"),
        lone="closing_odds",
        keen=pl.col("close_source").str.contains(_KEEN_BOOKS).fill_null(False),
    )
    bets = line_kinds.with_sport(line_closes.with_other_markets(bets, closes), settings.closes)
    return line_closes.with_nearest(bets, closes).with_columns(line_method=line_kinds.model_name())


def _valued(bets: pl.DataFrame) -> pl.DataFrame:
    groups = bets.partition_by("line_method")
    found = (line_chances.work_out(each, MODELS.get(each["line_method"][0])) for each in groups)
    bets = bets.join(pl.concat(found), "bet_no")
    fair, mark, start = over(pl.col("chance")), pl.col("mark"), pl.col("start")
    closing = pl.coalesce("closing_mark", "main_mark")
    furthest = pl.when(mark * closing < 0).then(_FURTHEST_IF_SIGN_CHANGED)
    gap = (fair - 1 / pl.col("odds")).abs()
    far = gap > furthest.otherwise(_FURTHEST)
    mirrored = (
        (mark * closing < 0) & (gap > _FURTHEST_IF_MIRRORED) & ((mark + closing).abs() <= 0.25)
    ).fill_null(False)
    vague = (start == mark) & (pl.col("most") - pl.col("chance") > _MOST_ASSUMED)
    absurd = (
        (far & pl.col("mean").is_not_null()) | mirrored | vague | ~fair.is_between(0, 1, "none")
    )
    bets = bets.with_columns(known=start.is_not_null() & ~absurd.fill_null(False))
    bets = bets.with_columns(estimated=pl.col("known") & fair.is_not_null())
    known, estimated = pl.col("known"), pl.col("estimated")
    bounds = over(pl.col("least")), over(pl.col("most"))
    source = pl.when("from_low").then("low_source").otherwise("high_source")
    pick = pl.col("pick")
    in_columns = pl.col("pick_line").is_null() & (pl.col("closing_mark") != mark)
    return bets.select(
        "bet_no",
        "estimated",
        fair=pl.when(estimated).then(fair),
        trouble=pl.when(estimated)
        .then(None)
        .when(closing != mark)
        .then(pl.lit("line_moved"))
        .otherwise("trouble"),
        close_source=pl.coalesce(pl.when(estimated).then(source), "close_source"),
        action=1 - pl.when(estimated & (mark % 0.5 != 0)).then("push").fill_null(0),
        fair_low=pl.when(known).then(pl.min_horizontal(bounds)),
        fair_high=pl.when(known).then(pl.max_horizontal(bounds)),
        points_beaten=pl.when(known | start.is_null()).then(_points("main_mark")),
        close_line=line_kinds.mark("start"),
        close_fair=over(pl.col("at_start")),
        close_assumed=known & pl.col("assumed"),
        line_method=pl.when(pl.col("mean").is_not_null()).then("line_method"),
        score_mean="mean",
        away_pick=pl.when(in_columns, pick.is_in(["home", "away"])).then(pick == "away"),
        push_chance="push",
    )


def _with_half_pushes(lined: pl.DataFrame, bets: pl.DataFrame) -> pl.DataFrame:
    """The `action` of the quarter lines whose chance is that of a close at the very same line."""
    lined = lined.filter(_QUARTER_LINE).drop("fair")
    lined = lined.join(bets.select("bet_no", "fair", "action").filter(action=1), "bet_no")
    if (lined := lined.drop_nulls("fair")).is_empty():
        return lined
    push = pl.Series(line_chances.half_pushed(lined))
    return lined.select("bet_no", action=1 - push, push_chance=push)


def _points(otherwise: str) -> pl.Expr:
    """Against the row's closing line, or `otherwise` the mark in that column."""
    gained = (pl.coalesce("closing_mark", otherwise) - pl.col("mark")) * pl.col("sign")
    return pl.when(gained == 0).then(0.0).when(LAY).then(-gained).otherwise(gained)  # Never −0.


def _update(bets: pl.DataFrame, found: pl.DataFrame) -> pl.DataFrame:
    if found.is_empty():
        return bets
    rows = found.join(bets.select("bet_no").with_row_index("at_row"), "bet_no").sort("at_row")
    place = pl.repeat(None, bets.height, dtype=pl.UInt32, eager=True)
    place = place.scatter(rows["at_row"], pl.int_range(rows.height, dtype=pl.UInt32, eager=True))
    return bets.with_columns(
        pl.when(place.is_null()).then(name).otherwise(rows[name].gather(place)).alias(name)
        for name in found.columns
        if name != "bet_no"
    )
