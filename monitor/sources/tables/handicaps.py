"""Handicaps that a file writes from another side's point of view, turned into the pick's own."""

import polars as pl

from monitor.pick_words import AGE_GROUP, AT_A_PRICE, HANDICAP, WAYS
from monitor.sources.tables.fields import CLOSING_ODDS
from monitor.sources.tables.names import lowered, outcome_of
from monitor.sources.tables.plan import Plan
from monitor.sources.tables.priced_lines import after, way_of

# How a column such as "H/A" says whether the pick is the away side.
PLACES = dict.fromkeys(("h", "home", "vs", "vs.", "v"), False)
PLACES |= dict.fromkeys(("a", "away", "road", "@", "at"), True)
_NAMED_LINE = r"\s\(?([-+]\d{1,2}(?:\.\d+)?)\)?(?:$|\s+[^\s,/]|\s*@)"  # As in "Jets +2.5".
_TOTAL = rf"\b(over|under|({WAYS})(\.? ?| than | de )\d|({WAYS})$)|\d\+( |$)"
_BESIDE_A_NAME = rf"{HANDICAP}|{AT_A_PRICE}|asian|[(\s][-+−]\d.*$|\s\(?(pk|0(\.0)?)\)?$|[()]"
_MOST_GOALS = 6


def sides(cells: pl.DataFrame, place: str | None = None) -> pl.DataFrame:
    """Each row's `home` and `away` teams, and whether its pick `is_away`, where those are known.

    `is_total` marks the picks that are on neither side. `place` is a column of `PLACES`, without
    which a file of teams and opponents does not say who was at home.
    """
    parts = lowered(cells, "event").str.extract_groups(r"^(.+?)\s+(vs?\.?|x|@|at|-|–)\s+(.+)$")
    away_first, pick = parts.struct[1].is_in(["@", "at"]), lowered(cells, "selection")
    name = pick.str.replace_all(_BESIDE_A_NAME, "").str.strip_chars()
    is_youth = lowered(cells, "event").str.contains(AGE_GROUP)
    ageless = pl.when(is_youth).then(pick.str.replace_all(AGE_GROUP, "")).otherwise(pick)
    rows = cells.with_columns(
        home=pl.when(away_first).then(parts.struct[2]).otherwise(parts.struct[0]),
        away=pl.when(away_first).then(parts.struct[0]).otherwise(parts.struct[2]),
        name=name,
        outcome=outcome_of(cells, name),
        is_total=ageless.str.contains(_TOTAL).fill_null(False),
    )
    found = [pl.col("outcome").replace_strict({"home": False, "away": True}, default=None)]
    for home, away in zip(_spelt_like("home"), _spelt_like("away"), strict=True):
        found.append(pl.when(home != away).then(away))
    rows = rows.with_columns(is_away=pl.when(~pl.col("is_total")).then(pl.coalesce(found)))
    if place:
        stated = pl.when(~pl.col("is_total")).then(
            lowered(cells, place).replace_strict(PLACES, default=None, return_dtype=pl.Boolean)
        )
        turned = stated != pl.col("is_away")
        rows = rows.with_columns(
            home=pl.when(turned).then("away").otherwise("home"),
            away=pl.when(turned).then("home").otherwise("away"),
            is_away=stated,
        )
    return rows.select("home", "away", "is_total", "is_away")


def _spelt_like(team: str) -> list[pl.Expr]:
    """Ways in which the pick may be this team, the surest first: "Bears", "CHI" and "NYG"."""
    ours, theirs = (" " + pl.col(each) + " " for each in ("name", team))
    initials = pl.col(team).str.replace_all(r"(\w)\w*\W*", "$1")
    return [
        theirs.str.contains(ours, literal=True) | ours.str.contains(theirs, literal=True),
        theirs.str.contains(" " + pl.col("name"), literal=True) | (initials == pl.col("name")),
    ]


def is_another_market(cells: pl.DataFrame) -> pl.Expr:
    """Whether a row's market is named, and is no handicap."""
    kinds = (lowered(cells, name).str.contains(HANDICAP) for name in ("market", "bet_type"))
    return lowered(cells, "market").is_not_null() & ~pl.any_horizontal(kinds).fill_null(False)


def named_line(cells: pl.DataFrame) -> pl.Expr:
    return lowered(cells, "selection").str.extract(_NAMED_LINE).cast(pl.Float64, strict=False)


def _is_priced_with_its_line(cells: pl.DataFrame, plan: Plan) -> pl.Series:
    is_shared = plan.positions.get("closing_odds", -1) == plan.positions.get("closing_line")
    if is_shared or not {"closing_line", "closing_odds"} <= set(cells.columns):
        return pl.repeat(is_shared, cells.height, eager=True)
    return (after(cells["closing_line"]) == cells["closing_odds"]).fill_null(False)


def as_the_picks(values: pl.DataFrame, cells: pl.DataFrame, plan: Plan) -> pl.DataFrame:
    """Give each handicap the sign that it has for the pick.

    Where that sign cannot be known the close is left out, as it might be read the wrong way round.
    """
    units = plan.units
    if units.in_goals and "sport" not in values:
        soccer = pl.when(pl.col("line").abs() <= _MOST_GOALS).then(pl.lit("soccer"))
        values = values.with_columns(sport=soccer)
    # A price in the closing line's cell is that of the side that the cell speaks of.
    with_its_line = _is_priced_with_its_line(cells, plan)
    if with_its_line.any() and "selection" in values:
        other_way = with_its_line & (way_of(cells["closing_line"]) != way_of(values["selection"]))
        values = values.with_columns(values["closing_odds"].set(other_way.fill_null(False), None))
    if not units.whose_lines:
        return values
    picks = sides(values, units.place_column)
    is_total, is_away = pl.lit(picks["is_total"]), pl.lit(picks["is_away"])
    for name in units.game_lines:
        values = values.with_columns(pl.when(~is_total, ~is_another_market(values)).then(name))

    def is_turned(name: str, whose: str) -> pl.Expr:
        if whose == "favourite":
            own = pl.coalesce(named_line(values), *["line"] * ("line" in values and name != "line"))
            return pl.when(own != 0).then(own * pl.col(name) < 0)
        if whose == "named":
            theirs = sides(values.with_columns(selection=cells[name]))["is_away"]
            is_named = pl.lit(cells[name].str.contains(r"^\w*\p{L}.* "))
            return is_named & pl.lit(theirs != sides(values)["is_away"])
        return is_away == (whose == "home")

    unknown = pl.repeat(False, values.height, eager=True)
    for name, whose in units.whose_lines.items():  # The bet's own line comes first.
        turned = ~is_total & is_turned(name, whose)
        unknown |= values.select(turned.is_null() & pl.col(name).fill_null(0).ne(0)).to_series()
        if name == "closing_line" and with_its_line.any():
            is_own = (turned & with_its_line).ne_missing(True)
            values = values.with_columns(pl.when(is_own).then("closing_odds"))
        values = values.with_columns(
            pl.when(turned).then(0 - pl.col(name)).otherwise(name).alias(name)
        )
    closes = {*CLOSING_ODDS, "closing_others", "closing_line"}.intersection(values.columns)
    return values.with_columns(pl.when(~pl.lit(unknown)).then(name).alias(name) for name in closes)
