"""One name for each sport, from the usual spellings of it and of its leagues."""

import re
import unicodedata
from functools import lru_cache, partial

import polars as pl

from monitor.settings.scoring import Closes

SOCCER, ICE_HOCKEY, BASEBALL = "soccer", "ice hockey", "baseball"
NFL, COLLEGE_FOOTBALL, AMERICAN_FOOTBALL = "NFL", "college football", "American football"
NBA, COLLEGE_BASKETBALL, BASKETBALL = "NBA", "college basketball", "basketball"
FOOTBALL = "football"  # Soccer to some, and American football to others.

_ANOTHER = "another"  # A sport that is known, and has no name here.

_COLLEGE = "college|ncaa|ncaam|ncaaw"
_SOCCER_LEAGUES = (
    "epl|efl|premier league|english championship|league (one|two)|fa cup|la ?liga|serie [ab]"
    "|bundesliga|ligue [12]|eredivisie|primeira liga|liga mx|mls|nwsl|j ?league|a league|uefa|fifa"
    "|ucl|uel|(champions|europa|conference) league|libertadores|brasileirao|super lig|allsvenskan"
    "|eliteserien|scottish premiership|e[0-3]|sc[0-3]|(d|i|sp)[12]|f2|[nbptg]1"
)
# The first that matches wins. Other sports come first, as they share words and league names.
_SPELLINGS = (
    (
        _ANOTHER,
        "aussie|australian (rules|football)|afl|gaelic|rugby|futsal|beach|field hockey|handball"
        "|volleyball|cricket|ipl|indian premier league|darts|snooker|tennis|softball|lacrosse"
        "|e ?(sports?|soccer|football|basketball|hockey)|2k|virtual|simulated|3x3|racing"
        "|atp|wta|itf|golf|pga|ufc|mma|boxing|greyhounds?|dogs",
    ),
    (NFL, "nfl|national football league|super bowl"),
    (
        COLLEGE_FOOTBALL,
        f"ncaaf|ncaafb|cfb|fbs|({_COLLEGE}) .*(football|fb)|football .*({_COLLEGE})",
    ),
    (AMERICAN_FOOTBALL, "(american|us|canadian) ?football|gridiron|cfl|ufl|xfl|usfl"),
    (NBA, "nba|national basketball association"),
    (
        COLLEGE_BASKETBALL,
        f"w?ncaa[mw]?b|ncaabb|cbb|march madness|({_COLLEGE}) .*(basketball|hoops)"
        f"|basketball .*({_COLLEGE})|ncaam",
    ),
    (BASKETBALL, "basketball|basket|baloncesto|basquete|hoops|wnba|euroleague|nbl"),
    (ICE_HOCKEY, "(ice ?|eis|is)?hockey|nhl|ahl|khl|shl|liiga"),
    (BASEBALL, "baseball|beisbol|mlb|npb|kbo"),
    (SOCCER, f"soccer|association football|futbol|futebol|fussball|calcio|{_SOCCER_LEAGUES}"),
    (FOOTBALL, "football"),
)


def sport_of(text: pl.Expr) -> pl.Expr:
    """One of this module's names, or null for any other sport."""
    return text.map_batches(partial(_sports, another=None), pl.String, is_elementwise=True)


def of_bets(settings: Closes, *columns: str, own: bool = True) -> pl.Expr:
    """Each bet's sport: its `own`, else that in other `columns`, else the one in the settings."""
    return sport_of(as_written(settings, *columns, own=own))


def is_another(settings: Closes, *columns: str) -> pl.Expr:
    """Whether each bet is known to be on a sport that has no name here."""
    return _named_or_another(as_written(settings, *columns)).eq_missing(_ANOTHER)


def is_unknown(settings: Closes, *columns: str) -> pl.Expr:
    """Whether each bet could be on any sport: none is named, or only a league that is not known."""
    return _named_or_another(as_written(settings, *columns)).is_null()


def as_written(settings: Closes, *columns: str, own: bool = True) -> pl.Expr:
    """The text that `of_bets` goes by, which is null if nothing names a sport."""
    if not settings.sports:
        return pl.coalesce(*["sport"] * own, *columns, pl.lit(settings.sport, pl.String))

    def set_for(column: str) -> pl.Expr:
        written = pl.col(column).str.to_lowercase()
        return written.replace_strict(settings.sports, default=None, return_dtype=pl.String)

    said = [set_for("sport"), pl.col("sport")] if own else []
    usual = pl.lit(settings.sport, pl.String)
    return pl.coalesce(*said, *columns, set_for("model"), usual)


def _named_or_another(text: pl.Expr) -> pl.Expr:
    return text.map_batches(partial(_sports, another=_ANOTHER), pl.String, is_elementwise=True)


def _sports(text: pl.Series, another: str | None) -> pl.Series:
    text = text.cast(pl.String)
    named = {spelt: _sport(spelt) for spelt in text.drop_nulls().unique()}
    named = {spelt: another if name == _ANOTHER else name for spelt, name in named.items()}
    if not any(named.values()):
        return text.clear(len(text))
    return text.replace_strict(named, default=None, return_dtype=pl.String)


@lru_cache(maxsize=4096)
def _sport(spelt: str) -> str | None:
    letters = unicodedata.normalize("NFKD", spelt.casefold())
    words = re.sub(r"[\W_]+", " ", "".join(c for c in letters if not unicodedata.combining(c)))
    return next(
        (name for name, pattern in _SPELLINGS if re.search(rf"\b({pattern})\b", words)), None
    )
