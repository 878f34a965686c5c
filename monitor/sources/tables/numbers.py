"""Money, odds, rates and handicaps, however they are spelt. What cannot be read is null."""

import math
import re
import unicodedata
from collections.abc import Callable
from typing import TypeAlias

import polars as pl

from monitor.pick_words import WAYS, split_price
from monitor.sources.tables.fields import SIGNS, currency_in
from monitor.sources.tables.vocabulary import by_value

Ask: TypeAlias = Callable[[str], str]  # The file's convention for a cell that could go two ways.

FORMATS = {
    "decimal": "decimal odds",
    "american": "American odds",
    "fractional": "fractional odds",
    "hong_kong": "Hong Kong odds, where 0.90 wins 90 on 100",
    "probability": "prices from 0 to 1, where 0.40 pays 1",
    "cents": "prices in cents, where 40 pays 100",
}
CONTRACT_FORMATS = {"probability": 1, "cents": 100}  # With what one contract pays.
MAX_ODDS = 1e6
_TWO_WAYS = r"[1-9]\d{0,2}[.,]\d{3}"
# Beside an amount, where they can mean nothing else, these name a currency in any case.
_CURRENCIES = {sign.lower(): code for sign, code in SIGNS.items()}
_CURRENCIES |= {code.lower(): code for code in "ARS BGN BTC CLP COP ETH ISK PEN RUB TRY".split()}  # noqa: SIM905
_CURRENCIES |= {"usdc": "USD", "usdt": "USD", "euro": "EUR", "euros": "EUR", "pounds": "GBP"}
_CURRENCIES |= {"₽": "RUB", "руб": "RUB", "₺": "TRY", "tl": "TRY", "₴": "UAH", "грн": "UAH"}
_CURRENCIES |= {"kč": "CZK", "lei": "RON", "zl": "PLN"}
_COUNTED = r"\$|¥|kr\.?|rs\.?|r|dollars?|units?|u|pts?|points?|goals?|contracts?|shares?"
_UNITS = "|".join([*map(re.escape, sorted(_CURRENCIES, key=len, reverse=True)), _COUNTED])
_UNIT = re.compile(rf"(?i)^([-+( ]*)({_UNITS})(?![^\W\d])|({_UNITS})(?=[-) ]*$)")
EACH_WAY_STAKE = r"(?i) (e/?w|each.?way)$"
_KIND_OF_STAKE = re.compile(f"{EACH_WAY_STAKE}| win$")
_REMARK = re.compile(r"^([-+]?\d[\d.,/]*) ?\([^\W\d][\w .]*\)$|^([-+]\d{3,}) [@ ]*[^\W\d][\w .]+$")
CENT_MARK = r"\s*(¢|c|cents?)$"


def read_numbers(
    cells: pl.Series,
    read: Callable[[str], float | None],
    is_plain: Callable[[pl.Series], pl.Series] = pl.Series.is_finite,
) -> pl.Series:
    """Cast the cells, and hand to `read` only those for which that will not do."""
    values = cells.cast(pl.Float64, strict=False)
    plain = is_plain(values)
    if plain.sum() == cells.count():
        return values
    return by_value(cells, read, pl.Float64(), cells.filter(~plain.fill_null(False)), values)


def read_amounts(cells: pl.Series, mark: Ask) -> pl.Series:
    two_ways = cells.str.contains(rf"^[-+]?{_TWO_WAYS}$")
    if not two_ways.any() or mark(cells.filter(two_ways)[0]) == ".":
        return read_numbers(cells, lambda text: number(text, mark))
    return read_numbers(cells, lambda text: number(text, mark), lambda x: x.is_finite() & ~two_ways)


def number(text: str, mark: Ask) -> float | None:
    """£1,200.50, 1.200,50 €, (10.00), 10-, 2pts win and the like."""
    if kind := _KIND_OF_STAKE.search(text[-20:]):
        text = text.removesuffix(kind[0])
    found = re.fullmatch(r"([-+]?)\s*([0-9.,' ]+?)([eE][-+]?[0-9]+)?", _bare(text))
    if not found:
        return None
    sign, digits, exponent = found.groups("")
    marks = mark(text) if re.fullmatch(_TWO_WAYS, digits) and not exponent else ".,"
    for point in marks:
        group = "[, ']" if point == "." else "[. ']"
        parts = re.fullmatch(rf"(\d*|[1-9]\d{{0,2}}(?:{group}\d{{3}})+)(?:[{point}](\d*))?", digits)
        if parts and any(parts.groups()):
            whole = re.sub(group, "", parts[1])
            value = float(f"{sign}0{whole}.{parts[2] or 0}{exponent}")
            return value if math.isfinite(value) else None
    return None


def read_odds(cells: pl.Series, style: str | None, ask: Ask, mark: Ask) -> pl.Series:
    """Decimal odds. Numbers of 1 or less come back as they are, for the caller to judge."""
    if style in CONTRACT_FORMATS:
        pays = CONTRACT_FORMATS[style]
        prices = read_numbers(cells, lambda text: _contract_price(text, pays))
        return (pays / prices).set((prices < pays / MAX_ODDS) | (prices >= pays), None)
    if style == "hong_kong":
        return (read_numbers(cells, lambda text: rate(text, False)) + 1).round(8)
    limit = 0 if style == "fractional" else MAX_ODDS if style == "decimal" else 100
    return read_numbers(cells, lambda text: odds(text, style, ask, mark), lambda x: x.abs() < limit)


def _contract_price(text: str, pays: int) -> float | None:
    """A price in the column's own unit, unless the cell has another: 40%, 40c or $0.40."""
    text = re.sub(CENT_MARK, "%", text)
    if (value := rate(text, False)) is None:
        return None
    is_share = "%" in text or ("$" in text and value <= 1)  # No contract costs $40.
    return value * pays if is_share else value


def quantity(text: str, mark: Ask) -> float | None:
    """Any number, with a percentage as a fraction."""
    return rate(text, False) if text.endswith("%") else number(re.sub(CENT_MARK, "", text), mark)


def odds(text: str, style: str | None, ask: Ask, mark: Ask) -> float | None:
    text = _REMARK.sub(r"\1\2", text[:101])  # The bookmaker, as in "+120 DK".
    text = _bare(text.removeprefix("@").strip("x×")).lower()
    if text in ("evens", "even", "evs", "ev"):
        return 2.0
    if fraction := re.fullmatch(r"([0-9]{1,6})\s*(?:/|⁄|-|to)\s*([1-9][0-9]{0,3}) ?[jc]?f?", text):
        return (int(fraction[1]) + int(fraction[2])) / int(fraction[2])
    value = number(text, (lambda _: ".") if re.fullmatch(r"\d+\.\d+", text) else mark)
    if value is None or abs(value) > MAX_ODDS:
        return None
    signed = text[0] in "+-"
    if style == "fractional" and not signed:
        return value + 1
    if abs(value) >= 100 and (style or ("american" if signed else ask(text))) != "decimal":
        return (value + 100) / 100 if value > 0 else (value - 100) / value
    return value


def read_odds_lists(
    cells: pl.Series, read: Callable[[pl.Series], pl.Series], is_decimal: bool
) -> pl.Series:
    """Several prices in a cell, as decimal odds joined by "|"; null if any is unreadable."""
    plain = cells.str.contains(r"^[0-9]{1,2}(\.[0-9]+)?(\|[0-9]{1,2}(\.[0-9]+)?)*$")
    plain &= is_decimal
    if plain.all():
        return cells
    texts = cells.filter(~plain).unique()
    items = pl.DataFrame({"text": texts, "item": texts.str.extract_all(r"[^|;\s]+")})
    items = items.explode("item")
    price = pl.col("item")
    joined = (
        items.with_columns(read(items["item"]).cast(pl.String).str.strip_suffix(".0"))
        .group_by("text")
        .agg(price.str.join("|", ignore_nulls=False))
    )
    return cells.replace(joined["text"], joined["item"])


def rate(text: str, in_percent: bool) -> float | None:
    """A share. Under a header with "%", 2 is 2%; but so is 0.02, as a workbook stores it."""
    value = number(_ascii(text).removesuffix("%").strip(), lambda _: "," if "," in text else ".")
    if value is not None and ("%" in text or (in_percent and abs(value) >= 0.5)):
        return round(value / 100, 12)
    return value


def share(text: str, in_percent: bool = False) -> float | None:
    """A part of one: 20%, 0.2, a bare 20, or 20p in the pound."""
    value = rate(text.removesuffix("p"), False)
    if value is not None and (in_percent or value > 1) and "%" not in text:
        value = round(value / 100, 12)
    return value if value is not None and 0 <= value < 1 else None


def place_terms(text: str) -> float | None:
    """The share of the odds paid for a place: "1/5 1-2-3", 0.2, or the divisor 5."""
    found = re.search(r"\b1\s*/\s*([1-9])", _ascii(text).replace("⁄", "/"))
    value = float(found[1]) if found else rate(text, False)
    return None if value is None or not 0 < value <= 10 else min(value, 1 / value)


def handicap(text: str) -> float | None:
    """-0.5, +1, "pk", "o2.5", "25+", "Jets +2.5 (-110)", or a split line such as "-0.5/1"."""
    text = _ascii(split_price(text)[0].replace("½", ".5")).lower()
    text = re.sub(rf"^({WAYS}|ah)(?![a-z])(\.? )?\s*|^[a-z\d .]*[a-z.] (?=[-+]\d|pk$)", "", text)
    if milestone := re.fullmatch(r"([0-9]+)\+", text):
        return int(milestone[1]) - 0.5
    if text in ("pk", "pick", "level", "scratch"):
        return 0.0
    parts = [text] if re.fullmatch(r"[-+]?\d+,\d+", text) else re.split(r"\s*[/,]\s*", text)
    values = [rate(part, False) for part in parts]
    match values:
        case [value]:
            return value
        case [float(first), float(second)] if abs(abs(first) - abs(second)) == 0.5:
            return math.copysign((abs(first) + abs(second)) / 2, -1 if "-" in text else 1)
    return None


def currency_of(text: str) -> str | None:
    """The currency that is written beside an amount."""
    units = (found[2] or found[3] for found in _UNIT.finditer(_ascii(text)))
    named = (_CURRENCIES.get(unit.lower()) for unit in units)
    return next(filter(None, named), None) or currency_in(text)


def _bare(text: str) -> str:
    """Without its unit, and with an accountant's minus in the usual place."""
    text = _UNIT.sub(r"\1", _ascii(text)).strip()
    if brackets := re.fullmatch(r"\(\s*([-+]?)([^-+]*?)\s*\)", text):
        return (brackets[1] or "-") + brackets[2]
    return re.sub(r"^([^-+]+?)\s*-$", r"-\1", text)


def _ascii(text: str) -> str:
    if len(text) > 100:  # No number is so long, and the patterns are slow on long text.
        return ""
    if text.isascii():
        return text.strip()
    return re.sub("[−–—‐]", "-", unicodedata.normalize("NFKC", text)).replace("’", "'").strip()
