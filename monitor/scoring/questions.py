"""What a prediction market is about, from its question or its ticker."""

import polars as pl

from monitor.model_names import WATCHED_AS
from monitor.pick_words import TWO_SIDES
from monitor.scoring import names

_ANSWER = r"(?i)^((buy|sell)[ _]?)?(yes|no|up|down)$"
_IS_ANSWER = pl.col("selection").str.contains(_ANSWER)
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
_A_CONTRACT = rf"{_ASKS}|^\S*[-_]([0-9]{{2}}({_MONTH})|20[0-9]{{2}})\S*$|^0x\w+$"
_ONE_OF_A_KIND = f"{_A_CONTRACT}|{TWO_SIDES}"
_A_GAME = rf"{TWO_SIDES}|\s(beat|defeat|against)\s"
# Beside a name as the pick, "Will Oak passing yards" and "open_2024" are no questions.
_WHATEVER_THE_PICK = r"(?i)\?$|^kx\w+-|^0x\w+$|^\S+-20[0-9]{2}-[0-9]{2}-[0-9]{2}$"
_ONE_EVENT = rf"(?i)^[a-z][a-z0-9]+-[0-9]{{2}}({_MONTH})"
_ASKED_DAILY = r"(?i)\b(today|tonight|tomorrow|daily)\b"
_DATED = rf"\b20[0-9]{{2}}\b|\b({_MONTH})[a-z]* [0-9]|[0-9] ?({_MONTH})"
# Beside a pick that is no answer, these could be a market such as "3-way-moneyline-regulation".
_A_STATEMENT = (
    rf"(?i)^[a-z][a-z0-9]+-[0-9]{{2}}\S*-|^\w+(-\w+){{3,}}$|[$°]|\b20[0-9]{{2}}\b"
    rf"|\b({_MONTH}) [0-9]"
    r"|\b(january|february|march|april|in may|june|july|august|(septem|octo|novem|decem)ber)\b"
)
_NAMES_NOBODY = r"(?i)^to[ -]"  # As in "To make the cut?"
# With no result, a profit shows one if it is about all that could be won or lost.
_WON = pl.coalesce(
    pl.col("result").replace_strict({"won": True, "lost": False}, default=None).cast(pl.Boolean),
    pl.when(pl.col("net") >= 0.85 * pl.col("win")).then(True),
    pl.when(pl.col("net") <= -0.99 * pl.col("risk")).then(False),
)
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
    return _subjects(found.filter(~_in_any_game(market)), "market")


def across_days(bets: pl.DataFrame) -> pl.DataFrame | None:
    """The `question` of each model's event that may be bought on other days too, if any may.

    A start or a settlement would have put all of a market's bets on one day.
    """
    if not (bets["starts_at"].has_nulls() and bets["settled_at"].has_nulls()):
        return None
    signs = ("selection", _ANSWER), ("event", _A_CONTRACT), ("market", _A_CONTRACT)
    if not any(bets[name].unique().str.contains(sign).any() for name, sign in signs):
        return None
    undated = pl.col("starts_at", "settled_at", "player").is_null()
    rows = bets.filter(pl.all_horizontal(undated), "settled", ~pl.col("free"))
    on = "event", "market", "selection"
    rows = rows.select(*on, "event_key", "line", "side", won=_WON, model=WATCHED_AS)
    rows = rows.join(_questions(rows.select(on).unique()), on, nulls_equal=True)
    # A result is the bettor's own, so a lay that won is an outcome that did not come true.
    came_true = pl.col("won").xor(pl.col("is_against")).xor(pl.col("side") == "lay")
    contract = pl.concat_str("contract", "line", separator="|", ignore_nulls=True)
    rows = rows.select(
        "model", "event_key", "question", "is_game", contract=contract, came_true=came_true
    )
    rows = rows.sort("question", "contract", "came_true", nulls_last=True)
    return rows.unique(["model", "event_key"], keep="first")


def _questions(rows: pl.DataFrame) -> pl.DataFrame:
    """Those of these different events, markets and selections that are a prediction market's."""
    event, market, pick = (pl.col(name) for name in ("event", "market", "selection"))
    is_answer = _IS_ANSWER.fill_null(False)
    has_name = pick.is_not_null() & ~is_answer

    def asks(text: pl.Expr) -> pl.Expr:
        says = text.str.contains
        is_named = says(_A_CONTRACT) | (is_answer & says(_A_STATEMENT) & ~says(TWO_SIDES))
        is_named &= ~has_name | says(_WHATEVER_THE_PICK)
        return (is_named & ~says(_NAMES_NOBODY) & ~_in_any_game(text)).fill_null(False)

    in_a_game = event.str.contains(TWO_SIDES).fill_null(False)
    rows = rows.with_columns(by_event=asks(event))
    rows = rows.with_columns(
        text=pl.when("by_event").then(event).when(asks(market) & ~in_a_game).then(market)
    )
    text = pl.col("text").str.to_lowercase().str.strip_chars_end("?")
    rows = _subjects(rows.filter(~text.str.contains(_ASKED_DAILY)), "text")
    # Without a date, the same question at another level or of another name may be another day's.
    named = pl.when(has_name).then(pick.str.to_lowercase())
    exact = pl.concat_str(text, named, separator="|", ignore_nulls=True)
    subject = pl.when(text.str.contains(_DATED)).then("subject").otherwise(exact)
    # An event that asks nothing, such as "NBA 2024-25", may hold any number of unrelated markets.
    holder = pl.when(~event.str.contains(_ASKS) & ~event.str.contains(_ONE_EVENT)).then(market)
    within = pl.when("by_event").then(holder).otherwise(event).str.to_lowercase()
    outcome = event, market, named
    says_no, sells = (pick.str.contains(x) for x in (r"(?i)(no|down)$", r"(?i)^sell"))
    return rows.select(
        *(event, market, pick),
        question=pl.concat_str(within, subject, separator="|", ignore_nulls=True),
        is_game=text.str.contains(_A_GAME) & ~text.str.contains(_DATED),
        contract=pl.concat_str(outcome, separator="|", ignore_nulls=True).str.to_lowercase(),
        is_against=is_answer & says_no.xor(sells),
    )


def _in_any_game(name: pl.Expr) -> pl.Expr:
    usual = pl.element().str.contains(f"^({_IN_ANY_GAME})s?$")
    return names.plain(name).str.split(" ").list.eval(usual).list.all()


def _subjects(rows: pl.DataFrame, column: str) -> pl.DataFrame:
    """Markets that differ only in a price or a temperature ride on the same number."""
    text = pl.col(column).str.to_lowercase()
    subject = text.str.replace(_ONE_OUTCOME, "${1}").str.replace_all(_LEVEL, "#")
    return rows.with_columns(subject=subject.str.strip_chars_end("?"))
