"""Each model's per-event sums, in time order and in pages.

A change rewrites its page and every later one under new ids, which are never reused. So an id
stands for all of a model's events up to that page's end. The latest events are kept in small
pages, so that new or late bets touch little, until there are enough of those to fill a whole one.
"""

from bisect import bisect_left
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import polars as pl

from monitor.assessment.piece import Piece, stack_events, with_every_column, without_empty_columns
from monitor.ledger.database import Ledger
from monitor.ledger.frames import pack, unpack
from monitor.ledger.models import mark_changed
from monitor.scoring.schema import EVENT, EVENT_ORDER

PAGE_EVENTS = 4000
_LARGEST_LAST_PAGE = 500
_LEAST_LAST_PAGE = 100  # Then a look at the latest events seldom needs a large page.
_LEAST_EARLIER_PAGE = 300  # Each page has a fixed cost, so no smaller one is left behind.
_ENOUGH_TO_JOIN = 1.5  # Pages' worth. At 1, a page that was just cut in two would be joined again.
EVENTS_AT_ONCE = 50_000
_NO_EVENTS = pl.DataFrame(schema=EVENT).select("model", "at")


class PageInfo(NamedTuple):
    id: int
    first_day: int
    last_day: int
    first_at: int  # Microseconds since 1970.
    last_at: int
    size: int


def pages(ledger: Ledger, model: str) -> list[PageInfo]:
    rows = ledger.run(
        "SELECT id, first_day, last_day, first_at, last_at, size FROM event_pages"
        " WHERE model = ? ORDER BY position",
        model,
    )
    return list(map(PageInfo._make, rows))


def last_at(ledger: Ledger) -> int | None:
    """When the latest event of any model takes place."""
    at: int | None = ledger.value("SELECT max(last_at) FROM event_pages")
    return at


def stored(ledger: Ledger, page: int) -> pl.DataFrame:
    """The page's events, without the columns that are zero or blank throughout."""
    return unpack(ledger.value("SELECT frame FROM event_pages WHERE id = ?", page))


def read(ledger: Ledger, page: int) -> pl.DataFrame:
    return with_every_column(stored(ledger, page))


def replace(
    ledger: Ledger,
    days: list[int],
    events: Iterable[pl.DataFrame],
    models: list[str] | None = None,
    *,
    more_to_come: bool = False,
) -> None:
    """Drop the events on the sorted `days`, of these models or of all, and put `events` in.

    All of a model's events must be in one frame. While there is `more_to_come`, the latest events
    need no small page of their own.
    """
    known = (name for (name,) in ledger.run("SELECT DISTINCT model FROM event_pages"))
    others = set(models or known)
    for new in events:
        firsts = new.select("model", pl.col("at").dt.epoch()).group_by("model").min()
        _replace(ledger, days, new, dict(firsts.rows()), more_to_come)
        others.difference_update(firsts["model"])
    _replace(ledger, days, _NO_EVENTS, dict.fromkeys(others), more_to_come)


def _replace(
    ledger: Ledger,
    days: list[int],
    new: pl.DataFrame,
    earliest: dict[str, int | None],
    more_to_come: bool,
) -> None:
    """For each model in `earliest`, which has the time of its first new event."""
    # A few models at a time share the fixed cost of each step, and stay small in memory.
    group: dict[str, _Rewrite] = {}
    held = 0
    for model in sorted(earliest):
        old = pages(ledger, model)
        start = _first_affected(old, days, earliest[model])
        if old[start:] or earliest[model] is not None:
            group[model] = _Rewrite(start, [stored(ledger, page.id) for page in old[start:]])
            held += sum(page.size for page in old[start:])
        if held >= EVENTS_AT_ONCE:
            _rewrite(ledger, group, days, new, more_to_come)
            group, held = {}, 0
    if group:
        _rewrite(ledger, group, days, new, more_to_come)


class _Rewrite(NamedTuple):
    start: int  # The position of the first page that may change,
    before: list[pl.DataFrame]  # and the pages from there on.


def _first_affected(old: list[PageInfo], days: list[int], earliest: int | None) -> int:
    def affected(page: PageInfo) -> bool:
        next_stale = days[bisect_left(days, page.first_day) :][:1]
        if next_stale and next_stale[0] <= page.last_day:
            return True
        has_room = page is old[-1] and page.size <= _LARGEST_LAST_PAGE
        return earliest is not None and (has_room or page.last_at >= earliest)

    start = next((position for position, page in enumerate(old) if affected(page)), len(old))
    whole = next((n for n in range(len(old), 0, -1) if old[n - 1].size >= PAGE_EVENTS), 0)
    can_fill_one = sum(page.size for page in old[whole:-1]) >= _ENOUGH_TO_JOIN * PAGE_EVENTS
    changes = start < len(old) or earliest is not None
    return min(start, whole) if can_fill_one and changes else start


def _in_pages(events: pl.DataFrame, changed: list[int], more_to_come: bool) -> list[pl.DataFrame]:
    # A small remainder joins the page before it, or a long import would leave many small pages.
    starts = range(0, max(events.height - PAGE_EVENTS // 2, min(events.height, 1)), PAGE_EVENTS)
    cut = [events.slice(at, None if at == starts[-1] else PAGE_EVENTS) for at in starts]
    if more_to_come or not cut or cut[-1].height <= _LARGEST_LAST_PAGE:
        return cut
    day = cut[-1]["day"].to_numpy()
    size = _LEAST_LAST_PAGE
    if changed:  # More results and closes will come this late, or a little later.
        size = max(size, int((day >= changed[0]).sum() + (day > changed[0]).sum() // 4))
    latest = int((day == day[-min(size, len(day))]).argmax())
    if latest < _LEAST_EARLIER_PAGE:
        return cut
    return [*cut[:-1], cut[-1][:latest], cut[-1][latest:]]


def _rewrite(
    ledger: Ledger,
    group: dict[str, _Rewrite],
    days: list[int],
    new: pl.DataFrame,
    more_to_come: bool,
) -> None:
    numbers = {model: number for number, model in enumerate(group)}
    owner = pl.col("model").replace_strict(numbers, default=None, return_dtype=pl.Int64)
    parts = [new.with_columns(model=owner).drop_nulls("model")]
    if before := [page for each in group.values() for page in each.before]:
        sizes = [sum(page.height for page in each.before) for each in group.values()]
        old = stack_events(before).with_columns(model=np.repeat(np.arange(len(group)), sizes))
        parts.append(old.filter(~pl.col("day").is_in(days)))
    events = stack_events(parts)
    events = events.sort("model", *(name for name in EVENT_ORDER if name in events))
    ends = events["model"].to_numpy().searchsorted(np.arange(len(group) + 1))
    events = events.drop("model")
    for number, (model, rewrite) in enumerate(group.items()):
        own = events.slice(int(ends[number]), int(ends[number + 1] - ends[number]))
        changed = days if rewrite.before else []
        _write(ledger, model, rewrite, _in_pages(own, changed, more_to_come))


def _write(ledger: Ledger, model: str, rewrite: _Rewrite, after: list[pl.DataFrame]) -> None:
    start, before = rewrite
    same = 0
    while same < min(len(before), len(after)) and _same(before[same], after[same]):
        same += 1
    if same == len(before) == len(after):
        return
    ledger.run("DELETE FROM event_pages WHERE model = ? AND position >= ?", model, start + same)
    for position, page in enumerate(after[same:], start + same):
        day, at = page["day"].to_numpy(), Piece(page)["at"]
        span = int(day.min()), int(day.max()), int(at[0]), int(at[-1])
        ledger.run(
            "INSERT INTO event_pages VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
            *(model, position, *span, page.height, pack(page, cache=True)),
        )
    mark_changed(ledger, model)


def _same(one: pl.DataFrame, other: pl.DataFrame) -> bool:
    if one.height != other.height or not one["event_key"].equals(other["event_key"]):
        return False
    if one.columns == other.columns:
        return one.equals(other)
    one, other = without_empty_columns(one), without_empty_columns(other)
    return {*one.columns} == {*other.columns} and one.equals(other.select(one.columns))


def replace_charges(ledger: Ledger, days: list[int], charges: pl.DataFrame) -> None:
    ledger.delete_days("charges", days)
    rows = charges.select("day", "model", "payer", "charged", "winnings").rows()
    ledger.run_many("INSERT INTO charges VALUES (?, ?, ?, ?, ?)", rows)


def replace_scoring_errors(
    ledger: Ledger, days: list[int], found: list[tuple[int, str, str]]
) -> None:
    ledger.delete_days("scoring_errors", days)
    ledger.run_many("INSERT INTO scoring_errors VALUES (?, ?, ?)", found)
    for model in {model for _, model, _ in found}:
        mark_changed(ledger, model)


def scoring_errors(ledger: Ledger) -> dict[str, str]:
    """The models that have bets which could not be scored, and why."""
    return dict(ledger.run("SELECT model, min(error) FROM scoring_errors GROUP BY model"))


def days_with_errors(ledger: Ledger) -> list[int]:
    return [day for (day,) in ledger.run("SELECT DISTINCT day FROM scoring_errors ORDER BY day")]


def commission_rates(ledger: Ledger) -> list[tuple[str, str, float]]:
    """Each model's and payer's rate as its reported amounts imply it, to a tenth of a percent."""
    return ledger.run(
        "SELECT model, payer, round(sum(charged) / sum(winnings), 3) AS rate FROM charges"
        " GROUP BY model, payer HAVING rate > 0 AND rate < 1 ORDER BY model, payer"
    )
