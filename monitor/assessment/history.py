"""How a model's figures moved, event by event, through its backtest and its live fold."""

import math
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import chain, repeat
from typing import NamedTuple

import numpy as np
import polars as pl

from monitor.assessment import charts, market_days, thinning
from monitor.assessment.edge_now import stake_drag
from monitor.assessment.events import NO_EVENTS, micros, moment
from monitor.assessment.model import WatchedModel
from monitor.assessment.piece import Piece
from monitor.assessment.snapshot import SIGNALS, Signal
from monitor.assessment.tally import Tally, at_level_stakes, tidy
from monitor.stats.arrays import Floats, Ints
from monitor.stats.facts import FACTS
from monitor.stats.ratio import Ratio
from monitor.stats.sequence import StreakyRatio

MOST_ROWS = 1500
_MOST_TRIPS = 200  # Of a signal. Beyond that they merge on any screen, and the peaks show them.
_CONE = 1.96  # Standard errors: 95% of outcomes at any one event.
_COLUMNS = (
    *("at", "bets", "staked", "profit", "odds"),
    *("clv_bets", "clv_staked", "clv", "net_clv", "clv_profit", "clv_odds"),
    *FACTS,
    "roi_variance",
)


class Row(NamedTuple):
    """The figures once an event had settled. From `live_profit` on, they cover the live fold."""

    event: int  # From 1, through the backtest and on into live.
    at: datetime
    fold: str
    live: bool
    profit: float | None
    roi_t: float | None
    clv_t: float | None
    backtest_profit: float | None = None
    live_profit: float | None = None
    cone_low: float | None = None
    cone_high: float | None = None
    expected_profit: float | None = None
    actual_profit: float | None = None
    net_clv: float | None = None
    net_clv_low: float | None = None
    net_clv_high: float | None = None
    clv_cusum: float | None = None
    profit_cusum: float | None = None
    edge_now: float | None = None
    edge_now_low: float | None = None
    edge_now_high: float | None = None


def history(
    model: WatchedModel, backtest: pl.DataFrame, edge_on: Signal, most: int = MOST_ROWS
) -> list[Row]:
    """About `most` rows at most, with every fold's ends, the trips, and the peaks and troughs.

    `backtest` holds the events of the model's last freeze, each with its `fold`. `edge_on` is
    what its edge now is judged on.
    """
    backtest = market_days.in_frame(backtest)
    tested, live = _settled([Piece(backtest)]), _settled(model.live.pieces())
    pooled = pl.concat([tested, live])
    if pooled.is_empty():
        return []

    first_live = tested.height
    named = backtest.get_column("fold", default=pl.Series(dtype=pl.String))
    folds = pl.concat([named, _live_folds(model, live)])
    levels = {signal: _levels(model, live, signal) for signal in SIGNALS}
    kept = _worth_keeping(pooled, folds, first_live, levels, most)

    profits = _running(pooled, "profit", "staked", kept)
    clvs = _running(pooled, "clv", "clv_staked", kept)
    kept_live = kept[kept >= first_live] - first_live
    live_tally = Tally.over(model.live)
    lives = repeat({}) if live_tally.mixed else _live_figures(live, kept_live)
    edges = repeat({}) if live_tally.mixed else _edges(model, live, edge_on, kept_live)
    cones = _cone(tested, live, kept_live)
    # Sums of several currencies mean nothing, and nor do sums of units and money.
    both = live_tally + model.backtest.tally if model.backtest else live_tally
    addable = not (both.mixed or model.units_beside_money)
    times = pooled["at"].gather(kept).dt.epoch()
    rows = []
    for n, at, fold, profit, clv in zip(
        kept.tolist(), times, folds.gather(kept), profits, clvs, strict=True
    ):
        is_live = n >= first_live
        known = addable or not is_live
        total, roi_t, clv_t = (
            (tidy(profit.x, 6), tidy(profit.t), tidy(clv.t)) if known else (None, None, None)
        )
        figures: dict[str, float | None] = {"backtest_profit": total}
        if is_live:
            cone = next(cones)
            figures = {"live_profit": total, **(cone if addable else {}), **next(lives)}
            figures |= next(edges)
            for signal, level in levels.items():
                value = float(level[n - first_live])
                figures[f"{signal}_cusum"] = None if math.isnan(value) else tidy(value)
        rows.append(Row(n + 1, moment(at), fold, is_live, total, roi_t, clv_t, **figures))
    return rows


def _settled(pieces: Iterable[Piece]) -> pl.DataFrame:
    """In one frame, with only the columns that a history needs."""
    parts = (piece.select(*_COLUMNS) for piece in chain([Piece(NO_EVENTS)], pieces))
    return pl.concat(parts).filter(pl.col("bets") > 0).rechunk()


def _live_folds(model: WatchedModel, live: pl.DataFrame) -> pl.Series:
    starts = np.array([micros(refit.fold_from) for refit in model.refits], np.int64)
    names = pl.Series(["live", *(f"live {n + 2}" for n in range(len(starts)))])
    return names.gather(starts.searchsorted(live["at"].dt.epoch().to_numpy(), "right"))


def _levels(model: WatchedModel, live: pl.DataFrame, signal: Signal) -> Floats:
    """The chart's level after each live event; NaN until it is watching."""
    levels = np.full(live.height, np.nan)
    if (watch := model.watch(signal)) is None:
        return levels
    chart, skip = watch.chart, charts.unwatched(signal, from_backtest=watch.from_backtest)
    watched = watch.series(live).after(skip)
    if len(numbers := watched.number):
        found = watched.run(chart).levels
        # An event that the chart cannot use leaves it where it was, which after a trip is zero.
        levels[numbers[0] - 1 :] = np.where(found < 1, found, 0).repeat(
            np.diff(numbers, append=live.height + 1)
        )
        levels[numbers - 1] = found
    return levels


def _edges(
    model: WatchedModel, live: pl.DataFrame, signal: Signal, kept: Ints
) -> Iterator[dict[str, float | None]]:
    """The edge now as it stood at each kept event; nothing before the first that it can use."""
    usable = charts.series(live, signal)
    counts = usable.number.searchsorted(kept + 1, "right")
    run = model.edge_filter(signal).run(usable.returns, usable.odds)
    found = run.intervals(counts[counts > 0] - 1)
    if signal == "clv":
        clv, risk = (live[name].to_numpy() for name in ("net_clv", "clv_staked"))
        ends = kept[counts > 0] + 1
        level = Ratio().running(*at_level_stakes(clv, risk), ends)
        found += list(map(stake_drag, Ratio().running(clv, risk, ends), level))
    known = (
        {"edge_now": tidy(mean, 8), "edge_now_low": tidy(low, 8), "edge_now_high": tidy(high, 8)}
        for mean, low, high in found.T.tolist()
    )
    return chain(repeat({}, int((counts == 0).sum())), known)


def _worth_keeping(
    pooled: pl.DataFrame, folds: pl.Series, first_live: int, levels: dict[Signal, Floats], most: int
) -> Ints:
    ends = [(folds.is_first_distinct() | folds.is_last_distinct()).arg_true().to_numpy()]
    ends.append(np.array([first_live - 1, first_live]))
    for level in levels.values():
        trips = first_live + np.flatnonzero(level >= 1)
        some = np.concatenate([trips[: _MOST_TRIPS // 2], trips[-_MOST_TRIPS // 2 :]])
        ends += [some, some + 1]  # The event after a trip shows the restart.
    certain = np.unique(np.concatenate(ends).clip(0, pooled.height - 1))

    # However long the backtest, most of the detail goes to the live fold.
    room = max(most - len(certain), most // 3)
    for_tested = min(first_live, max(room // 3, room - (pooled.height - first_live)))
    tested, live = np.split(pooled["profit"].to_numpy().cumsum(), [first_live])
    actual = pooled["clv_profit"].to_numpy()[first_live:].cumsum()
    curves = [live, -live, *(level for level in levels.values() if not np.isnan(level).all())]
    if actual.any() and not pooled["clv_bets"][first_live:].equals(pooled["bets"][first_live:]):
        curves += [actual, -actual]
    chosen = (
        thinning.peaks([tested, -tested], for_tested),
        first_live + thinning.peaks(curves, room - for_tested),
    )
    return np.unique(np.concatenate([certain, *chosen]))


def _running(events: pl.DataFrame, amount: str, risk: str, kept: Ints) -> list[Ratio]:
    """The ratio of two columns up to each kept event."""
    return Ratio().running(events[amount].to_numpy(), events[risk].to_numpy(), kept + 1)


def _live_figures(live: pl.DataFrame, kept: Ints) -> Iterator[dict[str, float | None]]:
    clv, risk, actual = (live[name].to_numpy() for name in ("net_clv", "clv_staked", "clv_profit"))
    for so_far, made in zip(
        StreakyRatio().running(clv, risk, kept + 1), actual.cumsum()[kept].tolist(), strict=True
    ):
        if not so_far.events.events:
            yield {}
            continue
        low, high = so_far.interval() or (None, None)
        yield {
            "expected_profit": tidy(so_far.events.x, 6),
            "actual_profit": tidy(made, 6),
            "net_clv": tidy(so_far.events.mean),
            "net_clv_low": tidy(low),
            "net_clv_high": tidy(high),
        }


def _cone(
    tested: pl.DataFrame, live: pl.DataFrame, kept: Ints
) -> Iterator[dict[str, float | None]]:
    """Where stitched profit should be, if the live stakes earn what the backtest's did.

    Its width is the luck of the live events, which vary as the backtest's did for their size,
    together with the error in the backtest's own ROI.
    """
    past = Ratio.of(tested["profit"].to_numpy(), tested["staked"].to_numpy())
    roi, variance = past.mean, past.variance
    for ratio in _running(live, "profit", "staked", kept):
        if roi is None or not variance:
            yield {}
            continue
        half = _CONE * math.sqrt(variance * (ratio.ss / past.ss + (ratio.s / past.s) ** 2))
        middle = past.x + roi * ratio.s
        yield {"cone_low": tidy(middle - half, 6), "cone_high": tidy(middle + half, 6)}
