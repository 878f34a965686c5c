"""Cells that hold two figures, such as a line and its price: "-0.5 @ 1.9" or "o45.5 (-110)"."""

import re

import polars as pl

from monitor.pick_words import HIGHER, LOWER, OVER, UNDER, WAYS, split_price
from monitor.sources.tables import numbers
from monitor.sources.tables.vocabulary import by_value

# How a column is divided. In the first, a figure by itself is never a price. In the others it is
# told by its look, beside prices of that kind.
AFTER, AMERICAN, DECIMAL = "after", "american", "decimal"
WAY = "way"  # The part is the "o" of "o24.5".
FIRST, SECOND = "first", "second"  # The part is one amount of "110/100" or "110 to win 100".
TWO_AMOUNTS = r"(?i)^(.*?\d.*?)\s*(?:/|to win)\s*(.*\d.*)$"
STARTS_WITH_A_WAY = rf"(?i)^({WAYS})\.? ?\d"

is_american = re.compile(r"[-+−][0-9]{3,5}(\.0)?").fullmatch
_IS_UNSIGNED = re.compile(r"[0-9]+([.,][0-9]+)?").fullmatch
_IS_FRACTION = re.compile(r"[0-9]+/[0-9]+").fullmatch
_TOTAL = rf"(?i)\b({WAYS})(\b|\d)|\d\+"
_LONGEST_TOTAL_PRICE = 5


def line_and_price(text: str) -> tuple[str | None, str | None]:
    """A cell's two parts, if it has a price after something else. "2.5 (+150)" is a price twice."""
    rest, price = split_price(text)
    if not price:
        return None, None
    first, second = (
        numbers.odds(each, None, lambda _: "american", lambda _: ".") or 0 for each in (rest, price)
    )
    if (first > 1 and rest[0] != "+") or is_american(rest):
        if "@" not in text and abs(first - second) < 0.011:
            return None, price
        if _line(rest) is None:  # Either of two prices could be the pick's.
            return None, None
    return None if _line(rest) is None else rest, price


def part(cells: pl.Series, field: str, way: str, picks: pl.Series | None) -> pl.Series:
    """The lines or the prices, whichever the field holds, of a column that may have both."""
    if way == WAY:
        return way_of(cells)
    if way in (FIRST, SECOND):
        return cells.str.replace(TWO_AMOUNTS, "$1" if way == FIRST else "$2")
    is_close = field.startswith("closing")

    def column(*, of_totals: bool) -> pl.Series:
        def read(text: str) -> str | None:
            line, price = line_and_price(text)
            if not price and way != AFTER:
                line, price = _alone(text, way, of_totals) if is_close else (None, text)
            return line if field.endswith("line") else price

        return by_value(cells, read, pl.String())

    if picks is None or not is_close:
        return column(of_totals=False)
    is_total = picks.str.contains(_TOTAL).fill_null(False)
    return column(of_totals=True).zip_with(is_total, column(of_totals=False))


def after(lines: pl.Series) -> pl.Series:
    """Any prices in a column of lines, which may first appear long after its plan was made."""
    if lines.cast(pl.Float64, strict=False).null_count() == lines.null_count():
        return lines.clear(len(lines))
    return by_value(lines, lambda text: line_and_price(text)[1], pl.String())


def way_of(cells: pl.Series) -> pl.Series:
    """Whether each pick or line says "over" or "under"."""

    def read(text: str) -> str | None:
        found = re.search(rf"(?i)\b(?:({OVER}|{HIGHER})|{UNDER}|{LOWER})(?:\.? ?\d|$)", text)
        return found and ("over" if found[1] else "under")

    return by_value(cells, read, pl.String())


def _line(text: str) -> float | None:
    line = None if is_american(text) or _IS_FRACTION(text) else numbers.handicap(text)
    return None if line is None or line % 0.25 else line


def _alone(text: str, way: str, of_a_total: bool) -> tuple[str | None, str | None]:
    """A close of one figure. Among decimal prices, a total's 2.5 could be either, so is neither."""
    if (line := _line(text)) is None:
        return None, text
    if not _IS_UNSIGNED(text) or line <= 1 or (of_a_total and line > _LONGEST_TOTAL_PRICE):
        return text, None
    if way == AMERICAN and line < 100:
        return text, None
    return None, None if of_a_total else text
