"""What takes every model's scored bets at once: the total, and the stakes at each venue.

What is worked out from a page of scored bets is kept under its id, so a cycle with new bets reads
only the pages that changed.
"""

from collections.abc import Callable, Mapping
from functools import cache
from itertools import pairwise, takewhile
from operator import eq

import polars as pl

from monitor.assessment import portfolio, venues
from monitor.assessment.events import DAY, moment
from monitor.assessment.tally import Tally
from monitor.columns import stack
from monitor.ledger import scored_bets
from monitor.ledger.bet_filter import BetFilter
from monitor.ledger.database import Ledger
from monitor.overlap import overlapped
from monitor.scoring.schema import SCORED_BET

_PAGES_AT_ONCE = 12
_VENUE_DAYS = 180
_NO_BETS = pl.DataFrame(schema=SCORED_BET)
_Kept = dict[int, pl.DataFrame]


class AcrossModels:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._live_from: Mapping[str, int | None] = {}
        self._tallied: list[int] = []  # The pages that were last added up,
        self._tallies: dict[int, Tally] = {}  # and the tally after the first so many of them.
        self._overlaps: _Kept = {}
        self._daily_stakes: _Kept = {}

    def venue_stakes(self, until: int) -> dict[str, tuple[venues.VenueStakes, ...]]:
        """From the half year of betting that ends at `until`."""
        start = until - _VENUE_DAYS * DAY
        daily = self._from_pages(self._daily_stakes, start, venues.READ, venues.daily_stakes)
        return (
            venues.by_model(daily.filter(pl.col("day") > start // DAY + 1)) if daily.height else {}
        )

    def total(self, live: Mapping[str, tuple[int | None, Tally]], until: int) -> portfolio.Total:
        """`live` has each real-money model, with the start and the tally of its live fold."""
        live_from = {name: start for name, (start, _) in live.items()}
        if live_from != self._live_from:
            self._live_from, self._tallied, self._overlaps = live_from, [], {}
        tallies = [tally for _, tally in live.values() if tally.timeline.last is not None]
        if len(tallies) < 2:
            return portfolio.total(tallies, None, _no_overlaps())
        start = until - portfolio.OVERLAP_DAYS * DAY
        meeting = self._from_pages(
            self._overlaps,
            start,
            portfolio.COMPARED,
            lambda bets: portfolio.overlapping(self._live(bets)),
        )
        return portfolio.total(
            tallies, self._shared(), meeting.filter(pl.col("at") >= moment(start))
        )

    def _shared(self) -> Tally:
        stored = scored_bets.pages(self._ledger)
        pages = [page.id for page in stored]
        same = len([*takewhile(bool, map(eq, pages, self._tallied))])
        self._tallies = {0: Tally()} | {n: each for n, each in self._tallies.items() if n <= same}
        self._tallied = pages
        done = max(self._tallies)
        # Keep a tally from before the last page and the first changed one: both may change again.
        ends = sorted({*range(done, len(pages), _PAGES_AT_ONCE), same, len(pages) - 1, len(pages)})
        spans = [(start, end) for start, end in pairwise(ends) if start >= done]
        reads = (scored_bets.columns(self._ledger, stored[a:b], portfolio.SUMMED) for a, b in spans)
        summed = overlapped(lambda bets: portfolio.shared_events(self._live(bets)), reads)
        for (start, end), events in zip(spans, summed, strict=True):
            self._tallies[end] = self._tallies[start].extended(events)
        return self._tallies[len(pages)]

    def _live(self, bets: pl.DataFrame) -> pl.DataFrame:
        return portfolio.live_bets(bets, self._live_from)

    def _from_pages(
        self,
        kept: _Kept,
        since: int,
        columns: tuple[str, ...],
        work_out: Callable[[pl.DataFrame], pl.DataFrame],
    ) -> pl.DataFrame:
        found = {
            page.id: kept[page.id]
            if page.id in kept
            else work_out(scored_bets.columns(self._ledger, [page], columns))
            for page in scored_bets.pages(self._ledger, BetFilter(since=moment(since)))
        }
        kept.clear()
        kept |= found
        return stack(list(found.values())) if found else work_out(_NO_BETS)


@cache
def _no_overlaps() -> pl.DataFrame:
    return portfolio.overlapping(_NO_BETS)
