"""The ways to put bets into groups, and the filters that pick each group out again."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from monitor.columns import TAG
from monitor.scoring.schema import SCORED_BET

BLANK = "(blank)"  # The group of bets that have no value in the column.

_ABOUT_THE_CLOSE = re.compile(
    r"(?i)(?<!expected )(?<!predicted )(?<![a-z])(clv|btcl|beats?\W*_?(the\W)?(cl|b?sp|line|pin))"
)


class Coded(NamedTuple):
    """A column as its distinct values, and each row's place among them."""

    values: pl.Series
    codes: NDArray[np.unsignedinteger]

    @staticmethod
    def of(text: pl.Series) -> "Coded":
        if text.null_count() == len(text):
            return Coded(text.clear(1), np.broadcast_to(np.uint8(0), len(text)))
        values = text.drop_nulls().unique().sort()
        codes = text.cast(pl.Enum(values)).to_physical().cast(pl.UInt32).fill_null(len(values))
        small = codes.to_numpy().astype(np.min_scalar_type(len(values)))
        return Coded(values.extend_constant(None, 1), small)

    @property
    def is_constant(self) -> bool:
        """True only once it has been `shrunk`."""
        return self.codes.strides == (0,)

    def shrunk(self) -> "Coded":
        """With its code held only once, if every row has the same."""
        if not len(self.codes) or self.codes.min() < self.codes.max():
            return self
        return Coded(self.values, np.broadcast_to(self.codes[0], len(self.codes)))

    def is_same_as(self, other: "Coded") -> bool:
        alike = not self.is_constant and len(self.values) == len(other.values)
        return (
            alike and self.values.equals(other.values) and np.array_equal(self.codes, other.codes)
        )


def compact(column: pl.Series) -> pl.Series | Coded:
    return Coded.of(column) if column.dtype == pl.String else column


class Band(NamedTuple):
    name: str
    low: float
    high: float  # Not included.


@dataclass(frozen=True)
class Grouping:
    """Groups by a column's text, whatever its case, or else by bands of its numbers."""

    name: str
    column: str
    bands: tuple[Band, ...] = field(default=(), hash=False)

    @property
    def may_be_hindsight(self) -> bool:
        """Whether it could have been filled in after the bet was placed."""
        return self not in _USUAL

    @property
    def restates_clv(self) -> bool:
        """Going by a name such as "Beat the close?", since a true cause can part CLV as cleanly."""
        return self.column.startswith(TAG) and bool(_ABOUT_THE_CLOSE.search(self.column))

    def groups(self, column: pl.Series | Coded) -> Coded:
        if isinstance(column, Coded):
            spellings = column.values.fill_null(BLANK).to_frame("group")
            group = pl.col("group")
            merged = Coded.of(spellings.select(group.min().over(group.str.to_lowercase()))["group"])
            return Coded(merged.values, merged.codes[column.codes]).shrunk()
        # A blank is NaN here, which sorts after the last band.
        shown = column.to_numpy().round(10)  # As lists show them, and as filters take them.
        codes = np.searchsorted([band.high for band in self.bands], shown, "right")
        names = pl.Series([*(band.name for band in self.bands), BLANK])
        return Coded(names, codes.astype(np.uint8)).shrunk()

    def where(self, group: str) -> list[str]:
        """The filters for a group, as a user would type them."""
        column = self.name if self.column.startswith(TAG) else self.column
        for name, low, high in self.bands:
            if name == group:
                limits = (">=", low), ("<", high)
                return [f"{column}{sign}{x:.12g}" for sign, x in limits if math.isfinite(x)]
        value = "" if group == BLANK else group
        return [f"{column}{'==' if value.startswith('=') else '='}{value}"]


def _bands(edges: Iterable[float], names: Iterable[str] = ()) -> tuple[Band, ...]:
    limits = list(pairwise([-math.inf, *edges, math.inf]))
    plain = [f"{low:,.12g} to {high:,.12g}" for low, high in limits]
    plain[0], plain[-1] = f"under {limits[0][1]:g}", f"{limits[-1][0]:,.12g} and over"
    return tuple(Band(name, *pair) for name, pair in zip(names or plain, limits, strict=True))


_TIMES = "after the start", "under 10 minutes", "10 to 60 minutes", "1 to 24 hours", "a day or more"
_USUAL = (
    *(Grouping(name, name) for name in ("model", "market", "sport")),
    Grouping("bet type", "bet_type"),
    *(Grouping(name, name) for name in ("venue", "account", "side", "currency")),
    Grouping("odds", "odds", _bands((1.5, 2, 3, 5, 10))),
    # Times are whole seconds, so 0.1666 hours divides them at ten minutes.
    Grouping("time to the start", "hours_to_start", _bands((0, 0.1666, 1, 24), _TIMES)),
    Grouping("stake", "stake", _bands([step * 10**n for n in range(6) for step in (1, 2, 5)])),
)


def usual(tags: Iterable[str]) -> list[Grouping]:
    """The groupings that are looked at unless others are asked for."""
    return [*_USUAL, *(grouping for tag in tags if (grouping := of_column(tag)))]


def of_column(column: str) -> Grouping | None:
    """None if the column holds neither text nor numbers that have bands."""
    if column.startswith(TAG):
        name = column.removeprefix(TAG)
        taken = name.lower() in (*SCORED_BET, "file", *(each.name for each in _USUAL))
        return Grouping(column if taken else name, column)
    plain = Grouping(column, column) if SCORED_BET.get(column) == pl.String else None
    return next((each for each in _USUAL if each.column == column), plain)
