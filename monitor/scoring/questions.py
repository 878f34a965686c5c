"""What a prediction market is about, from its question or its ticker."""

import polars as pl

from monitor.scoring import names

_IS_ANSWER = pl.col("selection").str.contains(r"(?i)^((buy|sell)[ _]?)?(yes|no|up|down)$")
# Kalshi's tickers go series, event, outcome: KXHIGHNY-25MAR03-B45.5.
_MONTH = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_ONE_OUTCOME = rf"^([a-z][a-z0-9]+-[0-9]{{2}}(?:{_MONTH})\w*)-\S+$"
_AMOUNT = r"[0-9][0-9,.]*[km]?"
_LEVEL = (
    rf"\${_AMOUNT}|({_AMOUNT} ?[-–] ?)?{_AMOUNT} ?°"
    rf"|\b(above|below|over|under|between|exceed|reach|at least|more than|less than) {_AMOUNT}"
)
_MAY_HAVE_SIBLINGS = r"[?$°]|^[A-Z][A-Z0-9]+-[0-9]{2}[A-Z]{3}"
_ASKS = r"(?i)\?$|^will |^kx\w+-"
_ONE_OF_A_KIND = rf"{_ASKS}|^\S*[-_]([0-9]{{2}}({_MONTH})|20[0-9]{{2}})\S*$|^0x\w+$|\s(vs?\.?|@)\s"
# Beside a pick that is no answer, these could be a market such as "3-way-moneyline-regulation".
_A_STATEMENT = (
    rf"(?i)^[a-z][a-z0-9]+-[0-9]{{2}}\S*-|^\w+(-\w+){{3,}}$|[$°]|\b20[0-9]{{2}}\b"
    rf"|\b({_MONTH}) [0-9]"
    r"|\b(january|february|march|april|in may|june|july|august|(septem|octo|novem|decem)ber)\b"
)
_NAMES_NOBODY = r"(?i)^to[ -]"  # As in "To make the cut?"
# A name that has only these words is a kind of market, which every game has.
_IN_ANY_GAME = (
    r"a|an|and|the|to|in|of|on|or|be|by|go|at|any|either|both|each|there|it|will|who|which|yes|no"
    r"|v|vs|home|away|team|player|game|match|fight|race|win|winner|draw|tie|nil|result|odd|even"
    r"|btt|score|scored|scorer|goal|goalscorer|point|run|touchdown|td|safety|card|red|corner|own"
    r"|penalty|awarded|clean|sheet|keep|overtime|extra|time|anytime|full|distance|break|tiebreak"
    r"|first|second|1st|2nd|half|halve|quarter|period|inning|set|total|over|under|ou|o|u|h|ah"
    r"|spread|handicap|way|line|goe|head|[0-9]+|[0-9]h|1x2"
)


def of_events(bets: pl.DataFrame) -> pl.DataFrame:
    """The `subject` of each different `event` and `selection` that may be part of a larger event.

    A race is named for its prize too, so an amount alone shows nothing.
    """
    event = pl.col("event")
    found = bets.select("event", "selection").filter(event.str.contains(_MAY_HAVE_SIBLINGS))
    return _subjects(found.unique().filter(event.str.contains(_ASKS) | _IS_ANSWER), "event")


def of_markets(bets: pl.DataFrame) -> pl.DataFrame:
    """The `subject` of each different `market` and `selection` that names its own event.

    "Will it rain in Leeds?" does, and "Both teams to score" does not.
    """
    market = pl.col("market")
    says = market.str.contains
    is_named = says(_ONE_OF_A_KIND) | (_IS_ANSWER & says(_A_STATEMENT))
    found = bets.select("market", "selection").unique().filter(is_named, ~says(_NAMES_NOBODY))
    usual = pl.element().str.contains(f"^({_IN_ANY_GAME})s?$")
    in_any_game = names.plain(market).str.split(" ").list.eval(usual).list.all()
    return _subjects(found.filter(~in_any_game), "market")


def _subjects(rows: pl.DataFrame, column: str) -> pl.DataFrame:
    """Markets that differ only in a price or a temperature ride on the same number."""
    text = pl.col(column).str.to_lowercase()
    subject = text.str.replace(_ONE_OUTCOME, "${1}").str.replace_all(_LEVEL, "#")
    return rows.with_columns(subject=subject.str.strip_chars_end("?"))
