"""Totals and handicaps in the one wording that `names` takes apart: "Al One over 24.5 points".

Only the copies that are compared are reworded. What is stored and shown stays as it was typed.
"""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

import polars as pl

from monitor.columns import BETS, complete
from monitor.pick_words import AGE_GROUP, HANDICAP, HIGHER, LOWER, OVER, WAYS, split_price
from monitor.scoring import remarks
from monitor.scoring.market_names import TOTALS

# A quick test that passes over the usual wordings.
_MILESTONES = r"(?i)[0-9](\+| or (more|fewer|less))|at least [0-9]"
UNUSUAL_MARKET = rf"{_MILESTONES}|^(over|under)[ _][0-9]"
UNUSUAL_PICK = (
    rf"{_MILESTONES}|(over|under)_[0-9]|über|\b(ovr?|und?|unter|{HIGHER}|{LOWER})(\b|[0-9])"
    rf"|{HANDICAP}|\*\*|\bu[12][0-9]( |$)|@ ?[-+]?[0-9e]"
    r"|[0-9](,[0-9]|/?[-+][0-9]{3}|\)? (at )?\(?[0-9]+[.,][0-9]{2})"
    r"|[-+−][0-9][0-9.]*\)? [^-+]|\.[27]?5 ([^ ]+ )*(over|under|o|u)$"
    rf"|{remarks.MAY_HAVE_ONE}"
).replace(r"\b", r"(?-u:\b)")  # Otherwise one accent in a name makes the search far slower.
VERSUS = r"(?i)\s+(?:v|vs|v\.|vs\.|versus|x|-|–|—|at)\s+|\s*@\s*"
_READ = "selection", "market", "market_id", "event", "player", "line", "closing_line"
# Words of ours that a name may hold. `names` reads the plain "over" and "under" alike everywhere.
_IN_A_NAME = rf"(?i)\b(?:{HANDICAP}|ovr?|und?|unter|über|{HIGHER}|{LOWER})\b"
_OUR_WORDS = re.compile(_IN_A_NAME)

_IS_OVER = re.compile(f"(?i){OVER}|{HIGHER}").fullmatch
_IS_COMPARATIVE = re.compile(f"(?i){HIGHER}|{LOWER}").fullmatch
_DECIMAL_COMMA = re.compile(r"(?<![\d.])(\d+),(5|25|75)(?![\d.])")
_WHOSE, _COUNTED = r"(?:(?P<whose>.+?)\s+)??", r"(?:\s+(?P<counted>.+))?"
_WAY_FIRST, _WAY_LAST, _WAY_ALONE, _MILESTONE = (
    re.compile(pattern, re.IGNORECASE).fullmatch
    for pattern in (
        rf"{_WHOSE}(?P<way>{WAYS})\.?(?: than| de)?\s*(?P<line>\(?\d[\d./]*\)?){_COUNTED}",
        rf"{_WHOSE}(?P<line>\d+\.[27]?5){_COUNTED}\s+(?P<way>{WAYS})",
        rf"{_WHOSE}(?P<way>{WAYS})",
        rf"{_WHOSE}(?:to (?:score|record|have|make|get) )?(?P<least>at least )?"
        rf"(?P<line>\d{{1,4}}(?:\.5)?)(?(least)|(?:\+| or more|(?P<most> or (?:fewer|less))))"
        rf"{_COUNTED}",
    )
)
_HANDICAP_WORD = re.compile(rf"(?i)\(?\b(?:asian )?(?:{HANDICAP})\b\)?")
_COULD_BE_IN_A_NAME = re.compile(r"(?i)spread|handicap|ah|ats|\w+ line").fullmatch
_ENDS_NO_NAME = re.compile(r"(AH|ATS|\w+ (?i:line))\s+\(?[-+0]|.*?\w:").match
_HAS_A_LINE = re.compile(r"(?i)\s\(?([-+]\d|0\b|pk\b)").search
_HANDICAP_PICK = re.compile(
    r"(?i)(?P<side>.+?)\s+(?P<line>\(?(?:[-+][\d.]+(?:\s*[,/]\s*[-+]?[\d.]+)?|0(?:\.0)?|pk)\)?)"
    r"(?:\s+(?P<rest>[^-+&|;,/@]*?))??(?:\s+(?:vs?\.?|@|at|over(?= \D))\s(?P<opponent>.+))?"
).fullmatch
_IS_THE_SCORE = re.compile(r"(?i)\(?(goals?|points?|pts|runs?)?\)?").fullmatch
# Where "13+" is one band among others, or one leg, it is no total.
_IS_NO_TOTAL = re.compile(
    r"(?i)\b(by|margin|exact|bands?|ranges?|multi ?goals?)\b|[;|]|\d\+.*\d\+|\s(and|&|\+)\s.*\d"
).search


class _Row(NamedTuple):
    selection: str | None
    market: str | None
    age_group: str | None  # The "u21" in its event's name.
    names: str | None  # Its event and any aliases, a line each, if they hold words of ours.
    is_in_a_field: bool  # Its event has no two sides to show how the pick's name is written.
    has_player: bool
    line_sign: int  # Of its `line`, or 0 if it has none.
    closes_whole: bool | None  # Whether its closing line is a whole number, if it has one.


def usual(
    rows: pl.DataFrame, selections: pl.Series, markets: pl.Series, aliases: Iterable[str] = ()
) -> pl.DataFrame:
    """The rows with their `selection` and `market` reworded, given the different ones of each."""
    picks = selections.filter(selections.str.contains(UNUSUAL_PICK))
    markets = markets.filter(markets.str.contains(UNUSUAL_MARKET))
    if picks.is_empty() and markets.is_empty():
        return rows
    read, event = complete(rows, {name: BETS[name] for name in _READ}), pl.col("event")
    events = read["event"].unique()
    wordy = events.filter(events.str.contains(_IN_A_NAME.replace(r"\b", r"(?-u:\b)")))
    fields = events.filter(~events.str.contains(VERSUS))
    names: pl.Expr = pl.when(event.is_in(wordy.implode())).then(event)
    if known := "\n".join(filter(_OUR_WORDS.search, aliases)):
        names = names.fill_null("") + f"\n{known}"
    keys = read.select(
        "selection",
        "market",
        age_group=event.str.to_lowercase().str.extract(AGE_GROUP),
        names=names,
        is_in_a_field=event.is_in(fields.implode()).fill_null(pl.col("market_id").is_not_null()),
        has_player=pl.col("player").is_not_null(),
        line_sign=pl.col("line").fill_null(0).sign().cast(pl.Int8),
        closes_whole=pl.col("closing_line") % 1 == 0,
    )
    odd = keys.filter(
        pl.col("selection").is_in(picks.implode()) | pl.col("market").is_in(markets.implode())
    ).unique()
    schema = {"new_selection": pl.String, "new_market": pl.String}
    new = pl.DataFrame([_reworded(_Row(*row)) for row in odd.rows()], schema, orient="row")
    both = keys.join(odd.hstack(new), keys.columns, "left", nulls_equal=True, maintain_order="left")
    return rows.with_columns(both.select(pl.coalesce(f"new_{n}", n).alias(n) for n in _READ[:2]))


@lru_cache(maxsize=4096)
def _reworded(row: _Row) -> tuple[str | None, str | None]:
    pick, market = (row.selection or "").replace("**", "").strip(), row.market or ""
    if len(pick) > 200 or len(market) > 200:
        return None, None
    pick = _spaced(pick)
    if row.age_group:  # Names are compared without apostrophes, and "u'21" is no total.
        pick = re.sub(rf"(?i)\b{row.age_group}(?= |$)", f"u'{row.age_group[1:]}", pick)
    if row.names:
        pick = _with_names_kept(pick, row.names)
    if pick.lower() in ("", "yes", "no") and (found := _WAY_FIRST(_spaced(market))):
        is_over = (_way(found) == "over") != (pick.lower() == "no")
        parts = found["whose"], "over" if is_over else "under", found["line"], found["counted"]
        return " ".join(filter(None, parts)), TOTALS
    pick = remarks.without(pick.replace("−", "-").replace("½", ".5"))
    pick = _DECIMAL_COMMA.sub(r"\1.\2", split_price(pick)[0])
    if not (_IS_NO_TOTAL(pick) or _IS_NO_TOTAL(market)):
        if total := _total(pick, row):
            return total, _without_milestone(market)
        if (found := _MILESTONE(market)) and found["counted"]:
            whose = "" if pick.lower() in ("yes", "no") else pick
            whose = " ".join(filter(None, (found["whose"], whose)))
            if whose or row.has_player or row.closes_whole is not None:
                way = _milestone(found, row, is_against=pick.lower() == "no")
                return f"{whose} {way}".strip(), found["counted"]
    return _handicap(pick, row) or (pick or None, None)


def _with_names_kept(pick: str, names: str) -> str:
    """Put an apostrophe in each word of ours that is part of one of the `names`."""
    sides = [_words(side) for name in names.splitlines() for side in re.split(VERSUS, name)]

    def kept(word: re.Match[str]) -> str:
        before, own, after = map(_words, (pick[: word.start()], word[0], pick[word.end() :]))
        # A word alone could be the market, as in "Ash v Elm - Spread", unless it is all the name.
        phrases = [" ".join(x) for x in (before[-1:] + own, own + after[:1]) if x != own]
        is_alone = own in sides and not before and re.match(r"\s*($|\(?[-+−0])", pick[word.end() :])
        is_part = any(f" {x} " in f" {' '.join(side)} " for x in phrases for side in sides)
        return f"{word[0][0]}'{word[0][1:]}" if is_alone or is_part else word[0]

    return _OUR_WORDS.sub(kept, pick)


def _words(text: str) -> list[str]:
    return re.findall(r"(?<![-+−.])\b\d+|\b(?!a?fc\b|cf\b)[^\W\d]+", text.lower())


def _spaced(text: str) -> str:
    """A program's "over_2_5" as "over 2.5". Its "over_25" could be either line, and is left."""
    if not re.search(r"(?i)(over|under)_(?![0-9]5(?![\d_.]))\d", text):
        return text
    return re.sub(r"(?<=\d)_(?=[27]?5(?!\d))", ".", text).replace("_", " ")


def _without_milestone(market: str) -> str | None:
    found = _MILESTONE(market)
    return found["counted"] if found else None


def _total(pick: str, row: _Row) -> str | None:
    market = (row.market or "").lower()
    if _HANDICAP_WORD.search(market) and not re.search("total|over|goal|point|/", market):
        return None  # There, "Aim Higher" is a name.
    if found := _WAY_FIRST(pick) or _WAY_LAST(pick):
        # "More than 2" may be one of three outcomes, beside "Exactly 2".
        is_sure = not _IS_COMPARATIVE(found["way"]) or "." in found["line"]
        is_sure |= row.has_player or bool(found["whose"])
        is_sure &= found["line"].strip("()") not in ("0", "0.0")  # That is a handicap.
        parts = found["whose"], _way(found), found["line"], found["counted"]
        return " ".join(filter(None, parts)) if is_sure else None
    if (found := _MILESTONE(pick)) and (
        found["whose"] or row.has_player or row.closes_whole is not None
    ):
        return " ".join(filter(None, (found["whose"], _milestone(found, row), found["counted"])))
    # With nothing else to say that it is a total, "Aim Higher" in a race is a runner.
    has_line = row.line_sign and (row.market or row.has_player or not row.is_in_a_field)
    has_line = row.line_sign >= 0 and (has_line or row.closes_whole is not None)
    if has_line and (found := _WAY_ALONE(pick)):
        return " ".join(filter(None, (found["whose"], _way(found))))
    return None


def _way(found: re.Match[str]) -> str:
    return "over" if _IS_OVER(found["way"]) else "under"


def _milestone(found: re.Match[str], row: _Row, *, is_against: bool = False) -> str:
    """25 or more is over 24.5, unless the closing line is given as such a whole number too."""
    line, at_most = float(found["line"]), bool(found["most"])
    if line % 1 == 0 and not row.closes_whole:
        line += 0.5 if at_most else -0.5
    return f"{'over' if at_most == is_against else 'under'} {line:g}"


def _without_labels(pick: str, *, is_in_a_field: bool) -> str:
    """Without a word such as "AH" that names the market. In a race, "Spread Eagle" is a runner."""

    def blanked(word: re.Match[str]) -> str:
        is_label = _HAS_A_LINE(pick[: word.start()]) or _ENDS_NO_NAME(pick[word.start() :])
        return word[0] if is_in_a_field and _COULD_BE_IN_A_NAME(word[0]) and not is_label else " "

    return " ".join(_HANDICAP_WORD.sub(blanked, pick).split())


def _handicap(pick: str, row: _Row) -> tuple[str, str | None] | None:
    """What follows the line, as in "Ash -2.5 Games" or "Ash -1 1st half", is part of the market."""
    bare, market = _without_labels(pick, is_in_a_field=row.is_in_a_field), row.market or ""
    if not (found := _HANDICAP_PICK(bare)):
        return None
    line, rest = found["line"], found["rest"] or ""
    if line.strip("()") == "0" and bare == pick:  # A name or a score may have a 0 in it.
        return None
    if re.search(r"[-+]\d{3}", line) or re.search(r"(?i)\b(draw|tie)\b", rest):
        return None
    if found["opponent"] and remarks.says_which_score(found["opponent"].split()[-1]):
        return None  # "Ash -1 v Elm 1H" is no bet on the whole game.
    pick = f"{found['side']} {'0.0' if line.strip('()') == '0' else line}"
    if _IS_THE_SCORE(rest) or rest.strip("()").lower().removesuffix("s") in market.lower():
        return pick, None
    if row.line_sign and not remarks.says_which_score(rest):  # The line column settles the bet.
        return None
    return pick, f"{rest} {market or 'handicap'}"
