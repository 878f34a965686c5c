"""Totals and handicaps in the one wording that `names` takes apart: "Al One over 24.5 points".

Only the copies that are compared are reworded. What is stored and shown stays as it was typed.
"""

import re
from functools import lru_cache
from typing import NamedTuple

import polars as pl

from monitor.columns import BETS, complete
from monitor.pick_words import AGE_GROUP, HANDICAP, HIGHER, LOWER, OVER, WAYS, split_price
from monitor.scoring.market_names import TOTALS

# A quick test that passes over the usual wordings.
_MILESTONES = r"(?i)[0-9](\+| or (more|fewer|less))|at least [0-9]"
UNUSUAL_MARKET = rf"{_MILESTONES}|^(over|under)[ _][0-9]"
UNUSUAL_PICK = (
    rf"{_MILESTONES}|(over|under)_[0-9]|über|\b(ovr?|und?|unter|{HIGHER}|{LOWER})(\b|[0-9])"
    rf"|{HANDICAP}|\*\*|\bu[12][0-9]( |$)|@ ?[-+]?[0-9e]"
    r"|[0-9](,[0-9]|/?[-+][0-9]{3}|\)? (at )?\(?[0-9]+[.,][0-9]{2})"
    r"|[-+−][0-9][0-9.]*\)? [^-+]|\.[27]?5 ([^ ]+ )*(over|under|o|u)$"
).replace(r"\b", r"(?-u:\b)")  # Otherwise one accent in a name makes the search far slower.
_READ = "selection", "market", "event", "player", "line", "closing_line"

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
_HANDICAP_PICK = re.compile(
    r"(?i)(?P<side>.+?)\s+(?P<line>\(?(?:[-+][\d.]+(?:\s*[,/]\s*[-+]?[\d.]+)?|0(?:\.0)?|pk)\)?)"
    r"(?:\s+(?P<rest>[^-+&|;,/@]*?))??(?:\s+(?:vs?\.?|@|at)\s.+)?"
).fullmatch
_IS_THE_SCORE = re.compile(r"(?i)\(?(goals?|points?|pts|runs?)?\)?").fullmatch
_SAYS_WHICH_SCORE = re.compile(
    r"(?i)\b(game|set|map|frame|leg|corner|card|booking|round|kill|shot|half|quarter|period|inning"
    r"|[1-4][hqp]|[hqp][1-4]|ht|f5)s?\b"
).search
# Where "13+" is one band among others, or one leg, it is no total.
_IS_NO_TOTAL = re.compile(
    r"(?i)\b(by|margin|exact|bands?|ranges?|multi ?goals?)\b|[;|]|\d\+.*\d\+|\s(and|&|\+)\s.*\d"
).search


class _Row(NamedTuple):
    selection: str | None
    market: str | None
    age_group: str | None  # The "u21" in its event's name.
    has_player: bool
    has_line: bool
    closes_whole: bool | None  # Whether its closing line is a whole number, if it has one.


def usual(rows: pl.DataFrame, selections: pl.Series, markets: pl.Series) -> pl.DataFrame:
    """The rows with their `selection` and `market` reworded, given the different ones of each."""
    picks = selections.filter(selections.str.contains(UNUSUAL_PICK))
    markets = markets.filter(markets.str.contains(UNUSUAL_MARKET))
    if picks.is_empty() and markets.is_empty():
        return rows
    keys = complete(rows, {name: BETS[name] for name in _READ}).select(
        "selection",
        "market",
        age_group=pl.col("event").str.to_lowercase().str.extract(AGE_GROUP),
        has_player=pl.col("player").is_not_null(),
        has_line=pl.col("line").fill_null(0) != 0,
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
    if pick.lower() in ("", "yes", "no") and (found := _WAY_FIRST(_spaced(market))):
        is_over = (_way(found) == "over") != (pick.lower() == "no")
        parts = found["whose"], "over" if is_over else "under", found["line"], found["counted"]
        return " ".join(filter(None, parts)), TOTALS
    pick = _DECIMAL_COMMA.sub(r"\1.\2", split_price(pick)[0].replace("−", "-").replace("½", ".5"))
    if not (_IS_NO_TOTAL(pick) or _IS_NO_TOTAL(market)):
        if total := _total(pick, row):
            return total, _without_milestone(market)
        if (found := _MILESTONE(market)) and found["counted"]:
            whose = "" if pick.lower() in ("yes", "no") else pick
            whose = " ".join(filter(None, (found["whose"], whose)))
            if whose or row.has_player or row.closes_whole is not None:
                way = _milestone(found, row, is_against=pick.lower() == "no")
                return f"{whose} {way}".strip(), found["counted"]
    return _handicap(pick, market, has_line=row.has_line) or (pick or None, None)


def _spaced(text: str) -> str:
    """A program's "over_2_5" as "over 2.5". Its "over_25" could be either line, and is left."""
    if not re.search(r"(?i)(over|under)_(?![0-9]5(?![\d_.]))\d", text):
        return text
    return re.sub(r"(?<=\d)_(?=[27]?5(?!\d))", ".", text).replace("_", " ")


def _without_milestone(market: str) -> str | None:
    found = _MILESTONE(market)
    return found["counted"] if found else None


def _total(pick: str, row: _Row) -> str | None:
    if found := _WAY_FIRST(pick) or _WAY_LAST(pick):
        # "More than 2" may be one of three outcomes, beside "Exactly 2".
        is_sure = not _IS_COMPARATIVE(found["way"]) or "." in found["line"]
        is_sure |= row.has_player or bool(found["whose"])
        parts = found["whose"], _way(found), found["line"], found["counted"]
        return " ".join(filter(None, parts)) if is_sure else None
    if (found := _MILESTONE(pick)) and (
        found["whose"] or row.has_player or row.closes_whole is not None
    ):
        return " ".join(filter(None, (found["whose"], _milestone(found, row), found["counted"])))
    if (found := _WAY_ALONE(pick)) and (row.has_line or row.closes_whole is not None):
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


def _handicap(pick: str, market: str, *, has_line: bool) -> tuple[str, str | None] | None:
    """What follows the line, as in "Ash -2.5 Games" or "Ash -1 1st half", is part of the market."""
    bare = " ".join(_HANDICAP_WORD.sub(" ", pick).split())
    if not (found := _HANDICAP_PICK(bare)):
        return None
    line, rest = found["line"], found["rest"] or ""
    if line.strip("()") == "0" and bare == pick:  # A name or a score may have a 0 in it.
        return None
    if re.search(r"[-+]\d{3}", line) or re.search(r"(?i)\b(draw|tie)\b", rest):
        return None
    pick = f"{found['side']} {'0.0' if line.strip('()') == '0' else line}"
    if _IS_THE_SCORE(rest) or rest.strip("()").lower().removesuffix("s") in market.lower():
        return pick, None
    if has_line and not _SAYS_WHICH_SCORE(rest):  # A remark such as "(2u)" changes no market.
        return None
    return pick, f"{rest} {market or 'handicap'}"
