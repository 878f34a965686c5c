"""Columns of scored bets as plain arrays, which are quick to test and can live in a file."""

from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import polars as pl
from numpy.typing import NDArray

from monitor.assessment.groupings import Coded
from monitor.ledger import joined_texts, text_index
from monitor.ledger.bet_filter import Condition, dtype_of, meeting_all
from monitor.ledger.joined_texts import Bytes, Truths
from monitor.stats.arrays import Ints

_RUN_BYTES = 2**17  # Of texts that share an index.


class IndexedRun(NamedTuple):
    first: int
    end: int  # The place after its last.
    bits: Bytes


class NumberColumn(NamedTuple):
    """Numbers, times or truths as floats, with NaN for a blank."""

    numbers: NDArray[np.floating]

    @property
    def size(self) -> int:
        """How many cells, and bytes of text, a search goes through."""
        return len(self.numbers)

    def among(self, passed: Truths, conditions: tuple[Condition, ...]) -> Truths:
        """Those of these bets that meet the conditions."""
        return passed & meeting_all(conditions, self.numbers)

    def indexed(self) -> "NumberColumn":
        return self

    def for_grouping(self) -> pl.Series:
        return pl.Series(self.numbers)

    def cells(self, rows: Ints) -> NDArray[np.floating]:
        return self.numbers[rows]


class TextColumn(NamedTuple):
    """Each bet's place among some texts, or after them all for a blank.

    They are `joined_texts`, as they were given and as a search in any case needs them.
    """

    codes: NDArray[np.unsignedinteger]
    texts: Bytes
    edges: Ints
    lowered: Bytes
    lowered_edges: Ints
    runs: Sequence[IndexedRun] = ()

    def indexed(self) -> "TextColumn":
        texts, edges = self.lowered, self.lowered_edges
        cuts = np.unique(edges.searchsorted([*range(0, len(texts), _RUN_BYTES), len(texts)]))
        runs = [
            IndexedRun(first, end, text_index.of(texts[edges[first] : edges[end] + 1].tobytes()))
            for first, end in pairwise(cuts.tolist())
        ]
        return self._replace(runs=runs)

    @property
    def size(self) -> int:
        return len(self.codes) + len(self.texts)

    def among(self, passed: Truths, conditions: tuple[Condition, ...]) -> Truths:
        texts, edges = self.lowered, self.lowered_edges
        if conditions[0].minds_case:
            texts, edges = self.texts, self.edges
        met, used = np.zeros(len(edges) - 1, bool), None
        if np.count_nonzero(passed) <= len(met) // joined_texts.FEW:
            (used := met.copy())[self.codes[passed]] = True
        for first, end in self._worth_searching(text_index.needed(conditions)):
            own = texts[edges[first] : edges[end] + 1], edges[first : end + 1] - edges[first]
            left = None if used is None else used[first:end]
            met[first:end] = joined_texts.meeting(*own, conditions, left)
        if self.codes.strides == (0,) or not met.any():  # Every bet has the same answer.
            return passed if met[self.codes[0]] else np.zeros_like(passed)
        return passed & met.take(self.codes)

    def for_grouping(self) -> Coded:
        return Coded(joined_texts.as_series(self.texts.tobytes()), self.codes)

    def cells(self, rows: Ints) -> bytes:
        if self.codes.strides == (0,):
            start, end = self.edges[(place := int(self.codes[0])) : place + 2]
            return self.texts[start:end].tobytes() * len(rows)
        return joined_texts.picked(self.texts, self.edges, self.codes[rows].astype(int))

    def _worth_searching(self, needed: tuple[int, ...]) -> Iterator[tuple[int, int]]:
        """The ranges of places that the index does not rule out."""
        if not self.runs:
            yield 0, len(self.edges) - 1
        held = groupby(self.runs, lambda run: text_index.may_hold(run.bits.data, needed))
        for may, alike in held:
            if may:
                runs = list(alike)
                yield runs[0].first, runs[-1].end


Column: TypeAlias = NumberColumn | TextColumn


def column_of(cells: pl.Series) -> Column:
    if cells.dtype != pl.String:
        if cells.null_count() == len(cells):
            return NumberColumn(np.broadcast_to(np.nan, len(cells)))
        width = pl.Float32 if cells.dtype == pl.Boolean else pl.Float64
        return NumberColumn(cells.to_physical().cast(width).to_numpy())
    if cells.name == "bet_id" and not cells.has_nulls():  # Looking for repeats would be in vain.
        coded = Coded(cells, np.arange(len(cells), dtype=np.uint32))
    else:
        coded = Coded.of(cells).shrunk()
    distinct = coded.values.drop_nulls()
    texts = joined_texts.joined(distinct)
    given, lowered = _searchable(texts), joined_texts.lowered(distinct, texts)
    in_any_case = _searchable(lowered) if lowered else given
    return TextColumn(coded.codes, *given, *in_any_case)


def gathered(name: str, parts: Sequence[tuple[Column, Ints]]) -> pl.Series:
    """Some cells from each part of one column, in the column's own type."""
    cells: list[Any] = [column.cells(rows) for column, rows in parts]
    if dtype_of(name) == pl.String:
        return joined_texts.as_series(b"".join(cells)).alias(name)
    return pl.Series(name, np.concatenate(cells), nan_to_null=True).cast(dtype_of(name))


def _searchable(joined: bytes) -> tuple[Bytes, Ints]:
    texts = np.frombuffer(joined, np.uint8)
    return texts, joined_texts.edges(texts)
