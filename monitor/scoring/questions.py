"""What a prediction market is about, from its question or its ticker."""

import polars as pl

from monitor.scoring import names

_ANSWER = r"(?i)^((buy|sell)[ _]?)?(yes|no|up|down)$"
# Kalshi's tickers go series, event, outcome: KXHIGHNY-25MAR03-B45.5.
_MONTH = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_ONE_OUTCOME = rf"^([a-z][a-z0-9]+-[0-9]{{2}}(?:{_MONTH})\w*)-\S+$"
_AMOUNT = r"[0-9][0-9,.]*[km]?"
_LEVEL = (
    rf"\${_AMOUNT}|({_AMOUNT} ?[-–] ?)?{_AMOUNT} ?°"
    rf"|\b(above|below|over|under|between|exceed|reach|at least|more than|less than) {_AMOUNT}"
)
_MAY_HAVE_SIBLINGS = r"[?$°]|^[A-Z][A-Z0-9]+-[0-9]{2}[A-Z]{3}"
_ONE_OF_A_KIND = r"(?i)\?$|^will |^\S*[-_]\S*[0-9]\S*$|^\w+(-\w+){3,}$|^0x\w+$|\s(vs?\.?|@)\s"
# A name that has only these words is a kind of market, which every game has.
_IN_ANY_GAME = (
    r"a|an|and|the|to|in|of|on|or|be|by|go|at|any|either|both|each|there|it|will|who|which|yes|no"
    r"|v|vs|home|away|team|player|game|match|fight|race|win|winner|draw|tie|nil|result|odd|even"
    r"|btt|score|scored|scorer|goal|goalscorer|point|run|touchdown|td|safety|card|red|corner|own"
    r"|penalty|awarded|clean|sheet|keep|overtime|extra|time|anytime|full|distance|break|tiebreak"
    r"|first|second|1st|2nd|half|halve|quarter|period|inning|set|total|over|under|ou|o|u|h|ah"
    r"|spread|handicap|way|line|goe|[0-9]+|[0-9]h|1x2"
)


def of_events(events: pl.Series) -> pl.DataFrame:
    """The `subject` of each different `event` that may be one outcome of a larger one."""
    return _subjects(events.filter(events.str.contains(_MAY_HAVE_SIBLINGS)).unique())


def of_markets(bets: pl.DataFrame) -> pl.DataFrame:
    """The `subject` of each different `market` that names its own event.

    "Will it rain in Leeds?" does, and "Both teams to score" does not.
    """
    market = pl.col("market")
    stated = pl.col("selection").str.contains(_ANSWER) & market.str.contains(r"\S \S+ \S")
    markets = bets.select("market", "selection").unique()
    markets = markets.filter(stated | market.str.contains(_ONE_OF_A_KIND)).select(market.unique())
    words = names.plain(market).str.split(" ")
    usual = pl.element().str.contains(f"^({_IN_ANY_GAME})s?$")
    return _subjects(markets.filter(~words.list.eval(usual).list.all())["market"])


def _subjects(texts: pl.Series) -> pl.DataFrame:
    """Markets that differ only in a price or a temperature ride on the same number."""
    text = pl.col(texts.name).str.to_lowercase()
    subject = text.str.replace(_ONE_OUTCOME, "${1}").str.replace_all(_LEVEL, "#")
    return texts.to_frame().with_columns(subject=subject.str.strip_chars_end("?"))
