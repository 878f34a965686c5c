"""Calibrating the two CUSUMs on a baseline, and running them over the live fold."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import filterfalse
from typing import NamedTuple, TypeAlias

import numpy as np
import polars as pl

from monitor.assessment import market_days
from monitor.assessment.events import DAY, Events, first, total
from monitor.assessment.piece import Piece
from monitor.assessment.snapshot import Signal
from monitor.assessment.tally import Tally
from monitor.scoring.reasons import MISSING_BY_CHANCE, WANTING_A_CLOSE
from monitor.stats import clv_chart, cusum, profit_chart, running
from monitor.stats.arrays import Floats, Ints
from monitor.stats.facts import FACTS
from monitor.stats.sequence import Interval

Tuned: TypeAlias = clv_chart.ClvChart | profit_chart.ProfitChart

FIRST_EVENTS = 200  # What a model with no baseline calibrates on.
YEARS_A_FALSE_ALARM = 20  # For each of two signals, so one in ten years for the model.
FEWEST_EVENTS_A_FALSE_ALARM = 100
MOST_EVENTS_A_FALSE_ALARM = 10_000_000
_COLUMNS = {"clv": ("net_clv", "clv_staked", "clv_odds"), "profit": ("profit", "staked", "odds")}
_SELECTED_OUT = [reason for reason in WANTING_A_CLOSE if reason not in MISSING_BY_CHANCE]
_UNLIKE = 0.15  # A change in the share of those that makes CLV incomparable.
_CLV_MONEY = "clv_staked", "net_clv", "doubt_below", "doubt_above"
_FACTS = {"clv": FACTS, "profit": ("roi_variance",)}
_BETS = {"clv": "clv_bets", "profit": "priced_bets"}


class Series(NamedTuple):
    """The events that a signal watches. `number` counts all settled events, from 1."""

    returns: Floats
    odds: Floats
    at: Ints
    number: Ints
    piece: Piece
    rows: Ints  # Where they are in it.

    def after(self, count: int) -> "Series":
        returns, odds, at, number, piece, rows = self
        return Series(
            returns[count:], odds[count:], at[count:], number[count:], piece, rows[count:]
        )

    def at_best(self, *, cuts_are_stated: bool) -> "Series":
        """With each event's profit at the most that its record leaves possible.

        Results that were worked out too low would otherwise trip the alarm at break-even.
        """
        piece, rows = self.piece, self.rows
        if "unseen_cuts" not in piece and "profit_doubt" not in piece:
            return self
        risk, gain = piece["staked"][rows], piece["profit_doubt"][rows]
        if not cuts_are_stated:
            gain = gain + (-piece["unseen_cuts"][rows]).clip(0, risk)
        return self._replace(returns=self.returns + gain / risk)

    def facts(self, signal: Signal) -> pl.DataFrame:
        """What else is known of each event, which may predict its return or its spread."""
        return self.piece.select(*_FACTS[signal])[self.rows]

    def run(self, chart: Tuned, state: cusum.State = cusum.FRESH) -> cusum.Run:
        if isinstance(chart, clv_chart.ClvChart):
            facts = self.facts("clv") if chart.fact_model else None
        elif "roi_variance" in self.piece:
            facts = pl.DataFrame(
                {"roi_variance": self.piece["roi_variance"][self.rows]}, nan_to_null=True
            )
        else:
            facts = None
        return chart.run(self.returns, self.odds, state, facts)


class Point(NamedTuple):
    number: int  # In the live fold, from 1.
    at: int
    # Up to here: the bets that want a close, and those of them whose price kept them from a CLV.
    scorable: int = 0
    selected_out: int = 0
    money: tuple[float, ...] = (0, 0, 0, 0)  # Up to here, the sums of `_CLV_MONEY`.


class Footing(NamedTuple):
    """How well some bets' CLV is known. It can be compared only while that stays about the same."""

    selected_out: float = 0  # The share of bets with no CLV, for a reason that bears on it.
    doubt_below: float = 0  # As shares of the risk.
    doubt_above: float = 0

    @staticmethod
    def of(tally: Tally) -> "Footing":
        selected_out = sum(tally.counts[reason] for reason in _SELECTED_OUT)
        below, above = tally.with_doubt(Interval(0, 0))
        return Footing(selected_out / max(1, tally.scorable), -below, above)


class DatedTrip(NamedTuple):
    start: Point
    end: Point


@dataclass(frozen=True)
class AlarmOptions:
    """What the user asked of the CLV chart."""

    expect_retention: float = 0.6
    false_alarm_every: float | None = None


@dataclass(frozen=True)
class Watch:
    """Where a chart stands after the live fold."""

    chart: Tuned
    from_backtest: bool
    to_skip: int  # Events still to pass before it starts to watch.
    cuts_are_stated: bool = False  # Then a bet that gives no cut for non-runners had none.
    state: cusum.State = cusum.FRESH
    trips: tuple[DatedTrip, ...] = ()
    unsound_trips: tuple[DatedTrip, ...] = ()  # They compare unlike bets, and open no alarm.
    climbs: Mapping[int, Point] = field(default_factory=dict)  # Where each present climb began.
    end: Point = Point(0, 0)  # Its latest settled event.

    def series(self, events: Piece | pl.DataFrame) -> Series:
        """These events as its chart is given them."""
        if isinstance(self.chart, clv_chart.ClvChart):
            return series(events, "clv")
        return series(events, "profit").at_best(cuts_are_stated=self.cuts_are_stated)


def series(events: Piece | pl.DataFrame, signal: Signal) -> Series:
    piece = events if isinstance(events, Piece) else Piece(market_days.in_frame(events))
    returns, odds, at, number, rows = piece.once(_usable, signal)
    return Series(returns, odds, at, number, piece, rows)


def _usable(piece: Piece, signal: Signal) -> tuple[Floats, Floats, Ints, Ints, Ints]:
    amount, risk, odds = (piece[name] for name in _COLUMNS[signal])
    rows = np.flatnonzero((odds > 1) & (risk > 0))
    number = np.cumsum(piece["bets"] > 0, dtype=np.int64)
    return amount[rows] / risk[rows], odds[rows], piece["at"][rows], number[rows], rows


def events_a_day(at: Ints) -> float:
    return len(at) / max(1, float(at[-1] - at[0]) / DAY) if len(at) else 0


def calibrate(baseline: Series, signal: Signal, options: AlarmOptions) -> Tuned:
    """Raises `ThinBaseline` if the events cannot carry a chart."""
    budget = events_a_day(baseline.at) * 365.25 * YEARS_A_FALSE_ALARM
    budget = min(max(budget, FEWEST_EVENTS_A_FALSE_ALARM), MOST_EVENTS_A_FALSE_ALARM)
    facts = baseline.facts(signal)
    if signal == "profit":
        return profit_chart.calibrate(baseline.odds, false_alarm_every=budget, facts=facts)
    return clv_chart.calibrate(
        baseline.returns,
        baseline.odds,
        false_alarm_every=options.false_alarm_every or budget,
        expect_retention=options.expect_retention,
        facts=facts,
    )


def chart_for(live: Events, signal: Signal, frozen: Tuned | None, options: AlarmOptions) -> Tuned:
    """The frozen chart, or else one calibrated on the first live events.

    Raises `ThinBaseline` if there is neither.
    """
    if frozen:
        return frozen
    opening = first(live, FIRST_EVENTS, _COLUMNS[signal][2])
    if len(opening) < FIRST_EVENTS:
        raise cusum.ThinBaseline(
            f"It calibrates on the first {FIRST_EVENTS} events that it can use, and has "
            f"{len(opening)}."
        )
    return opening.once(_calibrated_on, signal, options)


def watch(
    live: Events, signal: Signal, chart: Tuned, usual: Footing, *, from_backtest: bool
) -> Watch:
    """Run a chart over the live events. `usual` is the baseline's."""
    stated = signal == "profit" and Tally.over(live).counts["stated_cuts"] > 0
    start = Watch(chart, from_backtest, unwatched(signal, from_backtest=from_backtest), stated)
    return live.reduce(_watched, start, chart, usual, (from_backtest, stated))


def events_in(events: Events, signal: Signal) -> int:
    """How many of these events the signal can use."""
    tally = Tally.over(events)
    return (tally.net_clv if signal == "clv" else tally.profit).events


def unwatched(signal: Signal, *, from_backtest: bool) -> int:
    """A chart cannot judge the CLV that it was calibrated on. The profit chart saw only odds."""
    return FIRST_EVENTS if signal == "clv" and not from_backtest else 0


def bets_until(live: Events, signal: Signal, end: int) -> int:
    """How many bets the signal rests on, up to and including the time `end`."""
    return total(live.between(None, end + 1), _BETS[signal])


def _watched(
    before: Watch,
    events: Piece,
    chart: Tuned,
    usual: Footing,
    _start: object,  # What else the first state depends on.
) -> Watch:
    usable = before.series(events)
    watched = usable.after(before.to_skip)
    run = watched.run(chart, before.state)

    settled = events["bets"] > 0
    at = events["at"][settled]
    scorable = events.added("clv_bets", *WANTING_A_CLOSE)[settled].cumsum()
    selected_out = events.added(*_SELECTED_OUT)[settled].cumsum()
    money = running.totals(before.end.money, [events[name][settled] for name in _CLV_MONEY])

    def settled_event(number: int) -> Point:
        last, n = before.end, number - 1
        totals = last.scorable + int(scorable[n]), last.selected_out + int(selected_out[n])
        return Point(last.number + number, int(at[n]), *totals, tuple(money[:, number].tolist()))

    def point(position: int) -> Point:
        here = position - before.state.seen
        return before.climbs[position] if here < 0 else settled_event(int(watched.number[here]))

    def is_sound(trip: DatedTrip) -> bool:
        return not isinstance(chart, clv_chart.ClvChart) or _is_comparable(trip, chart, usual)

    found = [DatedTrip(point(trip.start), point(trip.event)) for trip in run.trips]
    return replace(
        before,
        to_skip=max(0, before.to_skip - len(usable.at)),
        state=run.state,
        trips=(*before.trips, *filter(is_sound, found)),
        unsound_trips=(*before.unsound_trips, *filterfalse(is_sound, found)),
        climbs={start: point(start) for start in run.state.starts if start < run.state.seen},
        end=settled_event(len(at)) if len(at) else before.end,
    )


def _is_comparable(trip: DatedTrip, chart: clv_chart.ClvChart, usual: Footing) -> bool:
    """Whether the fall stands, whatever changed in how closes are recorded."""
    start, end = trip
    bets = end.scorable - start.scorable
    if bets and abs((end.selected_out - start.selected_out) / bets - usual.selected_out) > _UNLIKE:
        return False
    risk, *sums = np.subtract(end.money, start.money)
    if risk <= 0:
        return True
    mean, below, above = (each / risk for each in sums)
    # An error that the baseline shares cancels out, so only a change in the doubt counts.
    shift = max(0, above - usual.doubt_above) + max(0, usual.doubt_below - below)
    fall = chart.healthy - chart.failed
    return bool(shift < fall / 4 or mean + shift < chart.healthy - fall / 2)


def _calibrated_on(opening: Piece, signal: Signal, options: AlarmOptions) -> Tuned:
    # Rounded, so that floating-point dust cannot make a second calibration.
    needed = opening.select("at", "bets", *_COLUMNS[signal], *_FACTS[signal])
    return _calibrate_once(
        _Opening(needed.with_columns(pl.col(pl.Float64).round(10))), signal, options
    )


class _Opening:
    """A model's first events, which compare by their contents."""

    def __init__(self, events: pl.DataFrame) -> None:
        self.events, self._key = events, events.hash_rows().to_numpy().tobytes()

    def __hash__(self) -> int:
        return hash(self._key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Opening) and self._key == other._key


@lru_cache(maxsize=2048)
def _calibrate_once(opening: _Opening, signal: Signal, options: AlarmOptions) -> Tuned:
    return calibrate(series(opening.events, signal), signal, options)
