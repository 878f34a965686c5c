"""An event or a pick that is spread over several columns, put together."""

from collections.abc import Mapping

import polars as pl

from monitor.pick_words import AT_A_PRICE, HANDICAP, HIGHER, LOWER, OVER, UNDER, WAYS

BACKS_NO = r"(?i)(^|[ _:-])no$|^no ?([(:]|[-–] \D)"
LAY_MARK = r"(?i)^lay(:? +|$)"
FIXTURE = r"(?i)\S\s+(vs?\.?|x|@|at|-|–)\s+\S"
# Outcomes that exclude one another, and the other ways to write each.
_MARKETS = (
    {"home": "h|1|home win", "draw": "d|x|tie|the draw", "away": "a|2|away win"},
    {"yes": "y|true|buy yes|buy_yes", "no": "n|false|buy no|buy_no"},
    {"over": f"{OVER}|{HIGHER}", "under": f"{UNDER}|{LOWER}"},
    {"up": "", "down": ""},
)
_SPELLINGS = {
    word: outcome
    for market in _MARKETS
    for outcome, words in market.items()
    for word in words.split("|")
    if word
}
MARKET_OF = {outcome: at for at, market in enumerate(_MARKETS) for outcome in market}
_WAY_AND_LINE = rf"(?i)\b({WAYS})\.? ?\d"
_NOT_OUTRIGHT = rf"(?i){HANDICAP}|no bet|dnb|double|half|place|line$|each"

# The words that name an outcome in a header.
OUTCOMES = {outcome: outcome for outcome in MARKET_OF} | {"h": "home", "d": "draw", "a": "away"}


def with_names(cells: pl.DataFrame) -> pl.DataFrame:
    """Text cells by field, with `event` and `selection` made from their parts."""
    has = set(cells.columns)
    events = [pl.col("event")] if "event" in has else []
    if has >= {"home", "away"}:
        events.append(pl.col("home") + " v " + pl.col("away"))
    if has >= {"team", "opponent"}:  # In one order, so that bets on either side share the event.
        sides = "team", "opponent"
        both = pl.min_horizontal(sides) + " v " + pl.max_horizontal(sides)
        events.append(pl.when(pl.all_horizontal(pl.col(sides).is_not_null())).then(both))
    if "event_code" in has:
        events.append(pl.col("event_code"))
    made = {"event": pl.coalesce(events)} if has & {"home", "team", "event_code"} and events else {}
    if has >= {"selection", "pick_side"}:
        pick, side = pl.col("selection"), pl.col("pick_side")
        words = pick.str.to_lowercase().str.split(" ")
        is_new = side.str.contains(rf"(?i)(over|under|yes|no|^({WAYS}))$")
        is_new &= ~(pick.str.contains(_WAY_AND_LINE) & side.str.contains(f"(?i)^({WAYS})$"))
        is_new &= ~words.list.contains(side.str.to_lowercase())
        made["selection"] = pl.coalesce(pl.when(is_new).then(pick + " " + side), pick, side)
    return cells.with_columns(**made) if made else cells


def backs_no(cells: pl.DataFrame) -> pl.Series:
    """Which rows are bets on NO."""
    if "selection" not in cells.columns:
        return pl.repeat(False, cells.height, eager=True)
    return cells["selection"].str.contains(BACKS_NO).fill_null(False)


def lowered(cells: pl.DataFrame, name: str) -> pl.Expr:
    return pl.col(name).str.to_lowercase() if name in cells else pl.lit(None, pl.String)


def outcome_of(cells: pl.DataFrame, name: pl.Expr) -> pl.Expr:
    """A name in lower case as one of the usual outcomes, a team by its place in the fixture."""
    sides = (
        lowered(cells, "event").str.extract_groups(r"^(.+?)\s+(vs?\.?|x|@|at|-|–)\s+(.+)$").struct
    )
    away_first = sides[1].is_in(["@", "at"])
    home, away = (pl.when(away_first).then(sides[2 - at]).otherwise(sides[at]) for at in (0, 2))
    named = pl.when(name == home).then(pl.lit("home")).when(name == away).then(pl.lit("away"))
    return named.otherwise(name.replace(_SPELLINGS))


def pick_of(cells: pl.DataFrame) -> pl.Expr:
    bare = (  # "Lower 48" is a name.
        rf"^.+ (yes|no|over|under)$|^({OVER}|{UNDER})[ _]?[\d.]+$|^({WAYS})[ _]?\d+\.\d+$"
        r"|^(.+) (?:ml|moneyline|to win)$"
    )
    pick = lowered(cells, "selection").str.replace(AT_A_PRICE, "")
    return outcome_of(cells, pick.str.replace(bare, "$1$2$3$4"))


def has_line(cells: pl.DataFrame) -> pl.Expr:
    """Whether a bet on a team is on anything but its winning outright."""
    kinds = (lowered(cells, name).str.replace("money.?line", "") for name in ("market", "bet_type"))
    signs = [kind.str.contains(_NOT_OUTRIGHT) for kind in kinds]
    return pl.any_horizontal(lowered(cells, "line").str.contains("[1-9]"), *signs).fill_null(False)


def picked(cells: pl.DataFrame, columns: Mapping[str, pl.Series], with_line: bool) -> pl.Series:
    """From a column for each outcome, the cell of each row's pick."""
    pick = pick_of(cells)
    own = pl.coalesce(pl.when(pick == outcome).then(column) for outcome, column in columns.items())
    if "home" in columns:  # The price of a win is not that of a handicap.
        own = pl.when(has_line(cells) == with_line).then(own)
    return cells.with_columns(own=own)["own"]
