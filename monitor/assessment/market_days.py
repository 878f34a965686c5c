"""The days on which one prediction market was bought, which all ride on its one outcome.

Scoring works a day at a time, so where only its placing dates a bet, each day is an event. Only a
run of events shows which of them belong together. Those become one event on the last of the days,
much as a settlement time would have made them.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self
from weakref import WeakKeyDictionary, proxy

import polars as pl

from monitor.assessment.events import DAY, Events, S
from monitor.assessment.piece import Args, Piece, stack_events
from monitor.scoring.schema import EVENT_COUNTS, EVENT_MONEY

_ASKED = "question", "contract", "came_true", "is_game"
_SUMS = *EVENT_COUNTS, *EVENT_MONEY, "points_beaten", "break_even"
# Each mean, and the risk that it is weighted by.
_ODDS = {"odds": "staked", "clv_odds": "clv_staked", "by_result_odds": "by_result_staked"}
_MEANS = _ODDS | {"claimed_edge": "clv_staked"}
_CURRENCIES = "currency", "other_currency"
_READ = "fingerprint", "at", *_ASKED, *_SUMS, *_MEANS, *_CURRENCIES
_NEXT_GAME = 6 * DAY
_BEYOND_CHANCE = 4  # Expected changes of answer. To see none is then about a 1 in 50 chance.


def joined(events: Events) -> Events:
    """With one event for each market. A cut that is made afterwards never splits one."""
    markets = events.reduce(_with_days, _Days()).markets
    return events if markets is None else _Joined(events, _Joiner(markets))


def in_frame(events: pl.DataFrame) -> pl.DataFrame:
    """The same for events that are all in one frame."""
    piece = Piece(events)
    markets = _with_days(_Days(), piece).markets
    return events if markets is None else markets.within(piece).frame


@dataclass(frozen=True, eq=False)
class _Markets:
    days: pl.Series  # The fingerprints of the events that are joined.
    rows: pl.DataFrame  # A row for each market, with the fingerprint of its last day.

    @cached_property
    def digest(self) -> int:
        hashes = self.days, self.rows.hash_rows()
        return hash((*self.rows.columns, *(each.to_numpy().tobytes() for each in hashes)))

    def within(self, events: Piece) -> Piece:
        """Without their `question`, so that joining them again changes nothing."""
        frame = events.frame.drop(_ASKED, strict=False).with_row_index("place")
        is_day = frame["fingerprint"].is_in(self.days.implode())
        days = frame.filter(is_day).drop({*self.rows.columns} - {"fingerprint"}, strict=False)
        # A day's own variance is not the market's, which is left to follow from its odds.
        markets = days.drop("roi_variance", strict=False).join(self.rows, "fingerprint")
        return Piece(stack_events([frame.filter(~is_day), markets]).sort("place").drop("place"))


@dataclass(frozen=True, eq=False)
class _Days:
    """The events that have a `question`."""

    frames: tuple[pl.DataFrame, ...] = ()

    @cached_property
    def markets(self) -> _Markets | None:
        if not self.frames or (days := _sharing(stack_events([*self.frames]).rechunk())).is_empty():
            return None
        return _Markets(days["fingerprint"], _added_up(days))


def _with_days(so_far: _Days, events: Piece) -> _Days:
    if "question" not in events or not events.frame["question"].count():
        return so_far
    rows = events.select(*(name for name in _READ if name in events or name in (*_ASKED, "odds")))
    rows = rows.drop_nulls("question").with_columns(pl.col("question", "contract").hash())
    return _Days((*so_far.frames, rows))


def _sharing(days: pl.DataFrame) -> pl.DataFrame:
    """The days that share a market with another. Its `question` and `run` identify it.

    A question that is asked anew each day changes its answer about as often as its odds imply, and
    its days stay apart. Otherwise a market ends where its answer changes.
    """
    days = days.filter(pl.col("question").is_duplicated())
    answer, chance = pl.col("came_true"), 1 / pl.col("odds").clip(1)
    earlier = answer.forward_fill().shift().over("contract")
    days = days.with_columns(
        changed=(answer != earlier).fill_null(False),
        by_chance=2 * chance * (1 - chance) * (answer != earlier).is_not_null(),
        rematch=pl.col("is_game") & (pl.col("at").dt.epoch().diff().over("question") >= _NEXT_GAME),
    )
    changes, expected = pl.col("changed").sum(), pl.col("by_chance").sum().round(9)
    lasts = changes <= expected / 2
    each = days.group_by("question").agg(did=changes > 0, might=1 - (-expected).exp())
    if each["did"].sum() > float(each["might"].sum()) / 2:
        # Most come round again. To join the short runs that do not would join mostly losers.
        lasts &= expected >= _BEYOND_CHANCE
    ends = pl.col("changed") | pl.col("rematch").fill_null(False)
    days = days.filter(lasts.over("question")).with_columns(run=ends.cum_sum().over("question"))
    return days.filter(pl.len().over("question", "run") > 1)


def _added_up(days: pl.DataFrame) -> pl.DataFrame:
    names = set(days.columns)
    means = {name: risk for name, risk in _MEANS.items() if {name, risk} <= names}
    weights = {
        f"{name}_weight": pl.col(risk) * (pl.col(name) > (0 if name in _ODDS else float("-inf")))
        for name, risk in means.items()
    }
    days = days.with_columns(*(pl.col(n) * pl.col(risk) for n, risk in means.items()), **weights)
    markets = days.group_by("question", "run", maintain_order=True).agg(
        pl.col("fingerprint").last(),
        pl.col([name for name in (*_SUMS, *means, *weights) if name in names | {*weights}]).sum(),
        *(pl.col(name).min() for name in _CURRENCIES[:1] if name in names),
        *(pl.col(name).max() for name in _CURRENCIES[1:] if name in names),
    )
    return markets.with_columns(
        (pl.col(name) / pl.col(f"{name}_weight")).fill_nan(0 if name in _ODDS else None)
        for name in means
    ).drop("question", "run", *weights)


class _Joiner:
    """Joins each piece once."""

    def __init__(self, markets: _Markets) -> None:
        self.markets = markets
        self._done: WeakKeyDictionary[Piece, Piece] = WeakKeyDictionary()

    def __call__(self, events: Piece) -> Piece:
        if "question" not in events:
            return events
        if events not in self._done:
            self._done[events] = self.markets.within(events)
        return self._done[events]


@dataclass(frozen=True)
class _Step:
    """A step over joined events. Its states are remembered for as long as no market changes."""

    step: Callable[..., Any]
    digest: int
    # Held weakly, or a remembered state would keep its pieces in memory.
    join: Callable[[Piece], Piece] = field(compare=False)

    def __call__(self, state: Any, events: Piece, *args: Any) -> Any:
        return self.step(state, piece, *args) if len(piece := self.join(events)) else state


@dataclass(frozen=True, eq=False)
class _Joined:
    days: Events
    join: _Joiner

    def between(self, start: int | None, end: int | None = None) -> Self:
        return replace(self, days=self.days.between(start, end))

    def without(self, fingerprints: frozenset[int]) -> Self:
        return replace(self, days=self.days.without(fingerprints))

    def pieces(self, *, newest_first: bool = False) -> Iterator[Piece]:
        return map(self.join, self.days.pieces(newest_first=newest_first))

    def reduce(
        self,
        step: Callable[[S, Piece, *Args], S],
        start: S,
        *args: *Args,
        until: Callable[[S], bool] | None = None,
    ) -> S:
        through: Any = _Step(step, self.join.markets.digest, proxy(self.join))
        return self.days.reduce(through, start, *args, until=until)
