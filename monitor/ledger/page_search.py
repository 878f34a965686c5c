"""Finding the bets that meet some conditions, on pages that are stored by column."""

import math
from collections.abc import Iterable, Iterator
from itertools import accumulate, islice, pairwise
from typing import NamedTuple, TypeAlias

import numpy as np
import polars as pl

from monitor.ledger import joined_texts, page_columns, text_index
from monitor.ledger.bet_filter import BetFilter, Condition, dtype_of, meeting_all
from monitor.ledger.database import Ledger
from monitor.ledger.joined_texts import Truths
from monitor.ledger.page_columns import INDEX, Rows, StoredColumn

_Met: TypeAlias = tuple[StoredColumn, Truths | None]  # For each cell. None is short for no to all.
_MOST_PAGES = 32  # At once.
_BYTES_A_ROW = 8000  # Fetching any row of the ledger takes as long as reading so many more.


class _Remaining(NamedTuple):
    """The bets of a page that have passed so far."""

    passed: Truths
    bets: int


def passing(ledger: Ledger, which: BetFilter, pages: Iterator[tuple[int, int]]) -> Iterator[Rows]:
    """The bets that pass on each page that has any, given each page's id and number of bets."""
    tests, at_once = list(map(_Test, which.by_column)), 1  # A common filter needs few pages.
    while sizes := dict(islice(pages, at_once)):
        every = np.ones(max(sizes.values()), bool)
        left = {page: _Remaining(every[:size], size) for page, size in sizes.items()}
        for test in sorted(tests, key=_Test.cost):
            left = test.among(ledger, left) if left else {}
        yield from (Rows(page, left[page].passed.nonzero()[0]) for page in sizes if page in left)
        at_once = min(2 * at_once, _MOST_PAGES)


class _Test:
    """Some conditions on one column."""

    def __init__(self, conditions: tuple[Condition, ...]) -> None:
        self._conditions, self._name = conditions, conditions[0].column
        self._meeting = self._texts if dtype_of(self._name) == pl.String else self._numbers
        self._needed = text_index.needed(conditions)
        self._pages, self._bytes = 1, 0
        self._tested, self._passed = 2, 1  # Bets, counted from here so no share is 0 or 1.

    def cost(self) -> float:
        """The bytes of a page that it has read, for each halving of the bets that were left."""
        return self._bytes / self._pages / math.log2(self._tested / self._passed)

    def among(self, ledger: Ledger, left: dict[int, _Remaining]) -> dict[int, _Remaining]:
        """Those of these bets that meet the conditions, on the pages that have any."""
        unread, kept = dict(left), {}
        if self._needed:
            for index in page_columns.stored(ledger, [*left], [INDEX + self._name]):
                if not text_index.may_hold(index.cells, self._needed):
                    del unread[index.page]
        columns = page_columns.stored(ledger, [*unread], [self._name])
        for column, met in self._meeting(columns, left):
            before = unread.pop(column.page)
            self._bytes += _BYTES_A_ROW + len(column.cells) + len(column.texts)
            if met is not None and (bets := int(np.count_nonzero(passed := before.passed & met))):
                kept[column.page] = _Remaining(passed, bets)
        if all(each.passes_blanks for each in self._conditions):
            kept |= unread  # Those pages lack the column.
        self._pages += len(left)
        self._tested += sum(each.bets for each in left.values())
        self._passed += sum(each.bets for each in kept.values())
        return kept

    def _numbers(self, columns: Iterable[StoredColumn], _: dict[int, _Remaining]) -> Iterator[_Met]:
        for column in columns:
            yield column, meeting_all(self._conditions, column.array, column.power)

    def _texts(
        self, columns: Iterable[StoredColumn], left: dict[int, _Remaining]
    ) -> Iterator[_Met]:
        """Several pages' texts are searched as one list, since each search has a fixed cost."""
        for batch in _batches(columns):
            lists = [each.searched(minding_case=self._conditions[0].minds_case) for each in batch]
            texts, edges = joined_texts.chained(lists)
            spans = list(pairwise(accumulate((len(own) - 1 for _, own in lists), initial=0)))
            used = None
            if sum(left[each.page].bets for each in batch) <= len(edges) // joined_texts.FEW:
                used = np.zeros(len(edges) - 1, bool)
                for column, (first, _) in zip(batch, spans, strict=True):
                    rows = left[column.page].passed.nonzero()[0]
                    used[first:][column.array.take(rows, mode="clip")] = True
            met = joined_texts.meeting(texts, edges, self._conditions, used)
            for column, (first, end) in zip(batch, spans, strict=True):
                yield column, _for_each_cell(met[first:end], column)


def _for_each_cell(met: Truths, column: StoredColumn) -> Truths | None:
    """Given whether each of the column's texts passes."""
    if (passing := np.count_nonzero(met)) != 1:
        return met.take(column.array, mode="clip") if passing else None
    same: Truths = column.array == int(met.argmax())  # Several times as quick.
    return same


def _batches(columns: Iterable[StoredColumn]) -> Iterator[list[StoredColumn]]:
    batch, size = [], 0
    for column in columns:
        batch.append(column)
        if (size := size + len(column.texts)) >= joined_texts.AT_ONCE // 2:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
