"""Choosing scored bets by model, time and any column."""

import difflib
import math
import operator
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from functools import cached_property, lru_cache, reduce
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from monitor.columns import TAG, TIME
from monitor.errors import UsageError
from monitor.model_names import ModelName
from monitor.scoring.schema import INTERNAL, SCORED_BET

_OF_TEXT: dict[str, Callable[[pl.Expr, pl.Expr], pl.Expr]] = {
    "!=": pl.Expr.ne_missing,
    ">=": operator.ge,
    "<=": operator.le,
    "=": pl.Expr.eq_missing,
    ">": operator.gt,
    "<": operator.lt,
    "~": lambda text, part: text.str.contains(part, literal=True),
}
_ORDERS = "<", "<=", ">", ">="
_OF_NAMES: dict[str, Callable[[pl.Expr, pl.Expr], pl.Expr]] = {
    "is": operator.eq,
    "lacks ending": lambda name, end: ~name.str.ends_with(end),
}
_TEST = rf"\s*({'|'.join(_OF_TEXT)})=?\s*(.*)"
# As people type a number in a column of their own: 7, -0,5, 5.2%, $1,200.50 or 1e-05.
_GROUPED = r"^[-+]?[1-9][0-9]{0,2}(,[0-9]{3})+(\.[0-9]*)?%?$"
_ORNAMENTS = r"[$£€\s]"
_NOT_TEXT = re.compile("[\ud800-\udfff]")  # What Python makes of an argument in another encoding.
PLACE = "file", "row"  # Where a bet was read. The ledger holds the file as its `origin`.
_DUST = 5e-11  # Lists show ten decimal places.
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_PAPER = str(ModelName("", paper=True))
_TRUTHS = {"true": True, "yes": True, "false": False, "no": False}


@dataclass(frozen=True)
class Condition:
    """A test of one column. Text is compared without case, and a value of None means blank.

    Two comparisons are for a model's name alone, and do mind its case: `is` and `lacks ending`.
    A tuple of whole numbers is met by any of them.
    """

    column: str
    comparison: str
    value: str | float | bool | datetime | tuple[int, ...] | None
    until: datetime | None = None  # A date stands for its whole day, which ends then.

    @classmethod
    def parse(cls, text: str, tags: Sequence[str], zone: tzinfo) -> Self:
        """Read text such as `odds>=3`, `venue=betfair`, `event~arsenal` or `clv=`."""
        # A tag's own name may hold a sign such as <, so the known names are tried first.
        names = sorted((n for tag in tags for n in (tag, tag.removeprefix(TAG))), key=len)
        pattern = "|".join([*map(re.escape, reversed(names)), ".+?"])
        if not (parts := re.fullmatch(f"(?is)({pattern}){_TEST}", text.strip())):
            raise UsageError(f"Write the filter {text!r} like odds>=3 or venue=betfair.")
        name, comparison, given = parts.groups()
        column = column_called(name, tags)
        if _NOT_TEXT.search(given):
            raise UsageError(f"The filter {text!r} holds bytes that are not text.")
        dtype = dtype_of(column)
        if comparison == "~" and dtype != pl.String:
            raise UsageError(f"~ looks for text within text, and {name} is not text.")
        if not given and comparison not in ("=", "!="):
            raise UsageError(f"The filter {text!r} needs a value.")
        try:
            value = _value(given, dtype, zone) if given else None
            return cls(
                column, comparison, value, _end_of_day(given, zone) if dtype == TIME else None
            )
        except (ValueError, KeyError, OverflowError):
            form = {TIME: "a date such as 2026-08-01", pl.Boolean(): "true or false"}
            raise UsageError(
                f"In the filter {text!r}, {name} takes {form.get(dtype, 'a number')}."
            ) from None

    def test(self, cell: pl.Expr) -> pl.Expr:
        if self.bound is not None:
            number = _number_in(cell, as_share=str(self.value).endswith("%"))
            return number.is_between(*self.bound.span, "left").fill_null(False)
        if dtype_of(self.column) == pl.String:
            value = pl.lit(self.value, pl.String)
            if self.minds_case:
                return _OF_NAMES[self.comparison](cell, value)
            return _OF_TEXT[self.comparison](cell.str.to_lowercase(), value.str.to_lowercase())
        if isinstance(self.value, tuple):
            return cell.is_in(pl.Series(self.value, dtype=pl.Int64).implode())
        number = cell.to_physical().cast(pl.Float64)
        met = cell.is_null() if self.value is None else number.is_between(*self.span, "left")
        return ~met.fill_null(False) if self.comparison == "!=" else met

    def met_by(self, numbers: NDArray[np.number], power: int = 0) -> NDArray[np.bool_]:
        """The same test of an array that counts in a power of ten, with NaN for a blank."""
        if self.value is None:
            met: NDArray[np.bool_] = np.isnan(numbers)
        elif isinstance(self.value, tuple):
            met = np.isin(numbers, self.value)
        else:
            low, high = _limits(self.span, power, whole=numbers.dtype.kind == "u")
            met = (numbers >= low) & (numbers < high)
        return ~met if self.comparison == "!=" else met

    @cached_property
    def bound(self) -> "Condition | None":
        """A user's own column is stored as text, but `rating>9` must compare numbers."""
        if not (self.column.startswith(TAG) and self.comparison in _ORDERS):
            return None
        number = pl.select(_number_in(pl.lit(self.value, pl.String), as_share=True)).item()
        return None if number is None else replace(self, value=number)

    @cached_property
    def span(self) -> tuple[float, float]:
        """The numbers that pass, or for `!=` those that fail: from the first up to the second.

        A time is in microseconds since 1970. A number stands for all that a list shows as it.
        """
        if isinstance(self.value, datetime):
            ends = self.value, self.until or self.value + timedelta.resolution
            low, high = ((each - _EPOCH) / timedelta.resolution for each in ends)
        else:
            assert not isinstance(self.value, tuple)
            number = float(self.value or 0)
            dust = max(_DUST, 4 * math.ulp(number))
            low, high = number - dust, number + dust
        below = {"<": (-math.inf, low), "<=": (-math.inf, high)}
        above = {">": (high, math.inf), ">=": (low, math.inf)}
        return (below | above).get(self.comparison, (low, high))

    @property
    def passes_blanks(self) -> bool:
        return self.comparison == ("=" if self.value is None else "!=")

    @property
    def minds_case(self) -> bool:
        return self.comparison in _OF_NAMES

    @cached_property
    def sought(self) -> bytes | None:
        """The value for a column of text, in UTF-8. Its case is lowered as the column's is."""
        text = pl.Series([self.value], dtype=pl.String)
        value: str | None = (text if self.minds_case else text.str.to_lowercase()).item()
        return None if value is None else value.encode()


@dataclass(frozen=True)
class BetFilter:
    model: str | None = None
    since: datetime | None = None
    before: datetime | None = None
    conditions: tuple[Condition, ...] = ()
    with_paper: bool = True

    @cached_property
    def tests(self) -> tuple[Condition, ...]:
        """Everything that a bet must meet."""
        dates = (">=", self.since), ("<", self.before)
        tests = [*self.conditions, *(Condition("at", sign, at) for sign, at in dates if at)]
        if self.model is not None:
            tests.append(Condition("model", "is", self.model))
        if not self.with_paper:
            tests.append(Condition("model", "lacks ending", _PAPER))
        return tuple(tests)

    @cached_property
    def by_column(self) -> list[tuple[Condition, ...]]:
        """The `tests` in groups, each of which needs one reading of one column."""
        groups = defaultdict[tuple[str, bool], tuple[Condition, ...]](tuple)
        for each in self.tests:
            groups[each.column, each.minds_case] += (each,)
        return list(groups.values())

    def apply(self, bets: pl.DataFrame) -> pl.DataFrame:
        """The bets that pass. A column that the frame lacks is taken as blank."""
        if not self.tests:
            return bets
        if lacking := {each.column for each in self.tests}.difference(bets.columns):
            return bets.with_columns(map(_blank, lacking)).filter(self._expression)[bets.columns]
        return bets.filter(self._expression)

    @cached_property
    def _expression(self) -> pl.Expr:
        by_name = pl.selectors.by_name
        return pl.all_horizontal(each.test(by_name(each.column).as_expr()) for each in self.tests)


EVERY_BET = BetFilter()


def meeting_all(
    conditions: Iterable[Condition], numbers: NDArray[np.number], power: int = 0
) -> NDArray[np.bool_]:
    """`Condition.met_by` for several at once."""
    return reduce(operator.and_, [each.met_by(numbers, power) for each in conditions])


def dtype_of(column: str) -> pl.DataType:
    """The type of one of our columns, or of a tag."""
    return SCORED_BET.get(column, pl.String())


@lru_cache(maxsize=64)
def _limits(span: tuple[float, float], power: int, *, whole: bool) -> list[Any]:
    """A span in a power of ten. Whole limits spare turning every whole number into a float."""
    limits = np.array(span) / 10.0**power if power > 0 else np.array(span) * 10.0**-power
    return [math.ceil(each) for each in limits.clip(-1, 2**33)] if whole else [*limits]


def _number_in(text: pl.Expr, *, as_share: bool) -> pl.Expr:
    """Null if it holds none. 5% is 5, or `as_share` 0.05."""
    text = text.str.replace_all(_ORNAMENTS, "").str.replace("−", "-")
    text = pl.when(text.str.contains(_GROUPED)).then(text.str.replace_all(",", "")).otherwise(text)
    number = text.str.strip_suffix("%").str.replace(",", ".").cast(pl.Float64, strict=False)
    number = number / pl.when(text.str.ends_with("%") & as_share).then(100).otherwise(1)
    return pl.when(number.is_finite()).then(number)


def _blank(column: str) -> pl.Expr:
    return pl.lit(None, dtype_of(column)).alias(column)


def column_called(name: str, tags: Iterable[str]) -> str:
    """The column that a user means by a name. Raises `UsageError` if there is none."""
    known = {tag.removeprefix(TAG).lower(): tag for tag in tags}
    known |= {tag.lower(): tag for tag in known.values()}
    known |= {each: each for each in SCORED_BET if each not in INTERNAL}
    known |= {each: each for each in PLACE}
    if name.lower() in known:
        return known[name.lower()]
    nearest = difflib.get_close_matches(name.lower(), known, n=1)
    listed = ", ".join(each for each in known if not each.startswith(TAG))
    hint = f"Did you mean {nearest[0]}?" if nearest else f"The columns are: {listed}."
    renamed = "`lastfold analyse FILE` shows what each of your own headers was read as."
    raise UsageError(f"Bets have no column called {name}. {hint} {renamed}")


def _end_of_day(text: str, zone: tzinfo) -> datetime | None:
    try:
        day = date.fromisoformat(text)
    except ValueError:
        return None
    return datetime.combine(day + timedelta(days=1), time(), zone).astimezone(UTC)


def _value(text: str, dtype: pl.DataType, zone: tzinfo) -> str | float | bool | datetime:
    if dtype == TIME:
        at = datetime.fromisoformat(text)
        return at.replace(tzinfo=at.tzinfo or zone).astimezone(UTC)
    if dtype == pl.Boolean:
        return _TRUTHS[text.lower()]
    if dtype.is_numeric():
        if not math.isfinite(number := float(text.removesuffix("%"))):
            raise ValueError(text)
        return number / (100 if text.endswith("%") else 1)
    return text
