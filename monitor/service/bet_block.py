"""A run of pages of scored bets, held by column, with the sums that were last asked of it."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from monitor.assessment import group_sums
from monitor.assessment.events import micros
from monitor.assessment.group_sums import Amounts, GroupSums
from monitor.assessment.groupings import Coded, Grouping
from monitor.ledger import scored_bets
from monitor.ledger.bet_filter import BetFilter
from monitor.ledger.database import Ledger
from monitor.ledger.scored_bets import ScoredPage
from monitor.scoring.schema import SCORED_BET
from monitor.service.bet_columns import Column, column_of

_MOST_SUMS = 32  # The filters that a block remembers its sums for.


def listed_columns(ledger: Ledger) -> list[str]:
    """All but the event's key, which a float would not hold exactly, and which no list shows."""
    return [*(name for name in SCORED_BET if name != "event_key"), *scored_bets.tags(ledger)]


class BetBlock:
    """Unless it was `prepared`, it reads each column when that is first needed."""

    def __init__(self, pages: tuple[ScoredPage, ...]) -> None:
        self.pages, self.is_prepared = pages, False
        self._first_at = min(page.first_at for page in pages)
        self._last_at = max(page.last_at for page in pages)
        self._columns: dict[str, Column] = {}
        self._groups: dict[Grouping, Coded] = {}
        self._order = np.zeros(0, np.uint32)  # Where each of its bets is among the pages.
        self._passed: tuple[BetFilter | None, NDArray[np.bool_] | None] = None, None
        self._sums: dict[tuple[BetFilter, tuple[Grouping, ...]], GroupSums] = {}

    @staticmethod
    def prepared(
        ledger: Ledger,
        pages: tuple[ScoredPage, ...],
        filters: Iterable[BetFilter],
        groupings: tuple[Grouping, ...],
    ) -> "BetBlock":
        """With every column read, indexed and grouped, and the sums of these filters worked out."""
        block = BetBlock(pages)
        columns = block.columns(ledger, listed_columns(ledger))
        block._columns = {name: column.indexed() for name, column in columns.items()}
        for each in groupings:
            block._grouped(each)
        for which in filters:
            block.sums(ledger, which, groupings)
        block.is_prepared = True
        return block

    def sums(self, ledger: Ledger, which: BetFilter, groupings: tuple[Grouping, ...]) -> GroupSums:
        which = self._simplified(which)
        if (found := self._sums.pop((which, groupings), None)) is None:
            passed = self.passing(ledger, which, [each.column for each in groupings])
            if passed is None:
                found = GroupSums()
            else:
                groups = {each.name: self._grouped(each) for each in groupings}
                found = GroupSums.of(self._amounts, np.flatnonzero(passed), groups)
        self._sums = dict(list(self._sums.items())[-_MOST_SUMS:]) | {(which, groupings): found}
        return found

    def passing(
        self, ledger: Ledger, which: BetFilter, also: Iterable[str]
    ) -> NDArray[np.bool_] | None:
        """Whether each bet passes, or None if none does. If any does, `also` has been read."""
        which = self._simplified(which)
        if self._passed[0] != which:
            self._passed = which, self._tested(ledger, which, also)
        if self._passed[1] is not None:
            self.columns(ledger, also)
        return self._passed[1]

    def columns(self, ledger: Ledger, names: Iterable[str]) -> dict[str, Column]:
        """The columns that have been read, which include these."""
        if self._columns and self._columns.keys() >= {*names}:
            return self._columns
        wanted = {*names, "at"} - self._columns.keys()
        if self._columns:
            bets = scored_bets.columns(ledger, self.pages, wanted)[self._order]
        else:
            bets = scored_bets.columns(ledger, self.pages, {*wanted, *group_sums.COLUMNS})
            bets = group_sums.in_event_order(bets.with_row_index("stored_at"))
            self._order, self._amounts = bets["stored_at"].to_numpy(), Amounts.of(bets)
        self._columns |= {each.name: column_of(each) for each in bets if each.name in wanted}
        return self._columns

    def _tested(
        self, ledger: Ledger, which: BetFilter, also: Iterable[str]
    ) -> NDArray[np.bool_] | None:
        if not self._columns and not scored_bets.any_passes(ledger, self.pages, which):
            return None
        columns = self.columns(ledger, [*also, *(each.column for each in which.tests)])
        passed = np.ones(len(self._order), bool)
        for conditions in sorted(which.by_column, key=lambda own: columns[own[0].column].size):
            passed = columns[conditions[0].column].among(passed, conditions)
            if not passed.any():
                return None
        return passed

    def _grouped(self, grouping: Grouping) -> Coded:
        if grouping not in self._groups:
            self._groups[grouping] = grouping.groups(self._columns[grouping.column].for_grouping())
        return self._groups[grouping]

    def _simplified(self, which: BetFilter) -> BetFilter:
        """Without dates that take in the whole block, so that most ranges share its sums."""
        if which.since and micros(which.since) <= self._first_at:
            which = replace(which, since=None)
        if which.before and micros(which.before) > self._last_at:
            which = replace(which, before=None)
        return which
