"""Every model's scored bets, in pages of whole days.

Working them out on demand would make a rare filter, or a breakdown of the whole history, as slow
as an import. A page's id is never reused, so whatever is worked out from it can be kept by its id.

Nearly every update writes the newest page again, so that one is a frame, which is quicker to read
and write whole. The others are stored by `page_columns`, where they are quicker to search.
"""

import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import polars as pl

from monitor.columns import TAG, complete, stack, without_blank_columns
from monitor.ledger import page_columns, page_search
from monitor.ledger.bet_filter import EVERY_BET, BetFilter, Condition, dtype_of
from monitor.ledger.database import Ledger
from monitor.ledger.frames import pack, unpack
from monitor.ledger.page_columns import Rows
from monitor.scoring.schema import SCORED_BET

PAGE_BETS = 4096
_ORDER = "day", "at", "model", "event", "bet_id", "selection", "odds", "stake", "row"
_NO_BETS = pl.DataFrame(schema=SCORED_BET)
_Part: TypeAlias = pl.DataFrame | Rows  # Some bets of one page.


class ScoredPage(NamedTuple):
    id: int
    first_day: int
    first_at: int  # Microseconds since 1970.
    last_at: int
    bets: int
    size: int  # The bytes that it takes in memory.
    is_frame: bool


def pages(ledger: Ledger, which: BetFilter = EVERY_BET) -> list[ScoredPage]:
    """The pages that may hold such bets, oldest first."""
    since, before = (at and at.timestamp() * 1e6 for at in (which.since, which.before))
    rows = ledger.run(
        "SELECT id, first_day, first_at, last_at, bets, size, frame IS NOT NULL FROM scored_pages"
        " WHERE (?1 IS NULL OR last_at >= ?1 - 1) AND (?2 IS NULL OR first_at <= ?2 + 1)"
        " ORDER BY first_day",
        *(since, before),
    )
    return list(map(ScoredPage._make, rows))


def read(ledger: Ledger, page: int) -> pl.DataFrame:
    """The page's bets, in the shape of `SCORED_BET` with their tags."""
    return complete(_whole(ledger, page), SCORED_BET)


def columns(ledger: Ledger, some: Iterable[ScoredPage], names: Iterable[str]) -> pl.DataFrame:
    """These columns of every bet on some pages."""
    schema = {name: dtype_of(name) for name in names}
    parts = [
        _whole(ledger, page.id) if page.is_frame else Rows(page.id, np.arange(page.bets))
        for page in some
    ]
    bets = _stacked(ledger, parts, {*schema, "day"})  # Every page has a day.
    return complete(bets, schema).select(pl.selectors.by_name(schema))


def any_passes(ledger: Ledger, some: Iterable[ScoredPage], which: BetFilter) -> bool:
    return next(_passing(ledger, some, which), None) is not None


def newest_first(ledger: Ledger, which: BetFilter) -> Iterator[pl.DataFrame]:
    """The bets that pass the filter, a page's worth at a time. None is read until it is needed."""
    parts = _passing(ledger, reversed(pages(ledger, which)), which)
    while found := _enough(parts, PAGE_BETS):
        yield _in_order(ledger, found)


def latest(ledger: Ledger, which: BetFilter, most: int | None = None) -> pl.DataFrame:
    """The newest bets that pass the filter, or all of them, newest first."""
    found = _enough(_passing(ledger, reversed(pages(ledger, which)), which), most)
    return stack([_NO_BETS, _in_order(ledger, found)[:most]]) if found else _NO_BETS


def tags(ledger: Ledger) -> list[str]:
    """The columns that users added, which any of their bets has."""
    lists = ledger.run("SELECT DISTINCT tags FROM scored_pages")
    return sorted({name for (own,) in lists for name in json.loads(own)})


def files(ledger: Ledger, bets: pl.DataFrame) -> dict[int, str]:
    """The name of each `origin` among these bets."""
    sql = "SELECT id, name FROM origins WHERE id IN (SELECT value FROM json_each(?))"
    return dict(ledger.run(sql, json.dumps(bets["origin"].unique().to_list())))


def as_stored(ledger: Ledger, condition: Condition) -> Condition:
    """A test of `file` becomes one of `origin`, and any other stays as it is."""
    if condition.column != "file":
        return condition
    schema = {"origin": pl.Int64, "file": pl.String}
    names = pl.DataFrame(ledger.run("SELECT id, name FROM origins"), schema, orient="row")
    return Condition("origin", "=", tuple(names.filter(condition.test(pl.col("file")))["origin"]))


def replace(
    ledger: Ledger, days: list[int], bets: pl.DataFrame, models: list[str] | None = None
) -> None:
    """Drop the bets on these days, of these models or of all, and put `bets` in."""
    old = pages(ledger)
    starts = np.array([page.first_day for page in old], np.int64)

    def place(some_days: pl.Series) -> pl.Series:
        return pl.Series((starts.searchsorted(some_days.to_numpy(), "right") - 1).clip(0))

    outdated = pl.col("day").is_in(days) & (pl.col("model").is_in(models) if models else True)
    places = place(bets["day"])
    for number in place(pl.Series(days, dtype=pl.Int64)).unique().sort():
        rows = bets.filter(places == number)
        if old:
            rows = stack([_whole(ledger, old[number].id).filter(~outdated), rows])
            ledger.run("DELETE FROM scored_pages WHERE id = ?", old[number].id)
            page_columns.remove(ledger, old[number].id)
        _write(ledger, rows, newest=number >= len(old) - 1)


def _whole(ledger: Ledger, page: int) -> pl.DataFrame:
    sql = "SELECT bets, tags, frame FROM scored_pages WHERE id = ?"
    [(bets, own_tags, frame)] = ledger.run(sql, page)
    if frame:
        return unpack(frame)
    names = [*SCORED_BET, *json.loads(own_tags)]
    return page_columns.read(ledger, [Rows(page, np.arange(bets))], names)


def _passing(ledger: Ledger, some: Iterable[ScoredPage], which: BetFilter) -> Iterator[_Part]:
    """The bets that pass the filter on each page that has any."""
    for are_frames, alike in groupby(some, lambda page: page.is_frame):
        if are_frames:
            found = (which.apply(_whole(ledger, page.id)) for page in alike)
            yield from (bets for bets in found if bets.height)
        else:
            yield from page_search.passing(ledger, which, ((page.id, page.bets) for page in alike))


def _enough(parts: Iterator[_Part], bets: int | None) -> list[_Part]:
    """The next parts, until they hold so many bets."""
    found, count = [], 0
    for part in parts:
        found.append(part)
        count += len(part.positions if isinstance(part, Rows) else part)
        if bets is not None and count >= bets:
            break
    return found


def _stacked(ledger: Ledger, parts: Sequence[_Part], names: Collection[str]) -> pl.DataFrame:
    """One frame of them all. It has at least the named columns that any of their pages has."""
    frames: list[pl.DataFrame] = []
    for are_frames, alike in groupby(parts, lambda part: isinstance(part, pl.DataFrame)):
        run: list[Any] = list(alike)
        frames += run if are_frames else [page_columns.read(ledger, run, names)]
    return stack(frames)


def _in_order(ledger: Ledger, parts: Sequence[_Part]) -> pl.DataFrame:
    bets = _stacked(ledger, parts, [*SCORED_BET, *tags(ledger)])
    return complete(bets, SCORED_BET).sort(_ORDER, descending=True, nulls_last=True)


def _write(ledger: Ledger, bets: pl.DataFrame, *, newest: bool) -> None:
    if bets.is_empty():
        return
    bets = without_blank_columns(bets if bets["day"].is_sorted() else bets.sort("day"))
    days, times = bets["day"].to_numpy(), bets["at"].to_physical().to_numpy()
    own_tags = [bets[name] for name in bets.columns if name.startswith(TAG)]
    each_takes, start, runs = bets.estimated_size() / bets.height, 0, dict[int, slice]()
    while start < len(days):
        end = int(days.searchsorted(days[min(start + PAGE_BETS, len(days)) - 1], "right"))
        run, is_frame = slice(start, end), newest and end == len(days)
        page = ledger.value(
            "INSERT INTO scored_pages VALUES (NULL, ?, ?, ?, ?, ?, ?, ?) RETURNING id",
            *(int(days[start]), int(times[run].min()), int(times[run].max())),
            *(end - start, int(each_takes * (end - start))),
            json.dumps([tag.name for tag in own_tags if tag[run].count()]),
            pack(without_blank_columns(bets[run]), cache=True) if is_frame else None,
        )
        runs |= {} if is_frame else {page: run}
        start = end
    if runs:
        page_columns.write(ledger, bets, runs)
