"""Measuring a backtest. `examine` is quick and light, because every freeze runs it."""

import math
from collections.abc import Sequence
from importlib.util import find_spec

import numpy as np
import polars as pl

from monitor.assessment import market_days
from monitor.assessment.readiness import FEWEST_DAYS, FEWEST_LOSING_DAYS
from monitor.assessment.tally import tidy
from monitor.assessment.validation import FoldSharpes, Studies, Validation, Variants
from monitor.ledger.database import Ledger
from monitor.service.backtest_bets import BacktestBets
from monitor.settings.gate import Gate
from monitor.stats import overfitting
from monitor.stats.arrays import Floats
from monitor.stats.sharpe import Sharpe, student_95
from monitor.walkforward import research

_YEAR = 365  # Days without a bet count, with no profit.


def examine(ledger: Ledger, record: BacktestBets, stated: Studies, gate: Gate) -> Validation:
    """What the bets show, with what their owner has `stated` and the research log knows."""
    logged, altered = research.origin(ledger, record.settled)
    known = Studies(in_sample_roi=logged.walk.in_sample_roi if logged else None)
    known = known.updated(research.studies(ledger, record.events)).updated(stated)
    tried = known.variants
    counts = known.trials, tried and tried.count, logged and research.trials(ledger, logged)
    trials = max((count for count in counts if isinstance(count, int)), default=None)

    events = market_days.in_frame(record.events)
    days = daily(events, record.events)
    sharpe = Sharpe.of(days)
    enough = events["day"].n_unique() >= FEWEST_DAYS
    testable = sharpe if enough and (days < 0).sum() >= FEWEST_LOSING_DAYS else None
    folds = events.select("fold", "day", "profit").group_by("fold", maintain_order=True)
    by_fold = {str(name): Sharpe.of(daily(rows, rows)) for (name,), rows in folds}
    return Validation(
        **dict(known) | {"trials": trials},
        walk=logged.number if logged else None,
        altered=altered,
        sharpe=_annual(sharpe),
        sharpe_by_fold={name: _annual(each) for name, each in by_fold.items()},
        fold_sharpes=across([each for each in by_fold.values() if each]),
        probabilistic_sharpe=tidy(testable.probabilistic()) if testable else None,
        deflated_sharpe=tidy(_deflated(testable, trials or 1, tried)) if testable else None,
        required=gate.deflated_sharpe,
    )


def daily(events: pl.DataFrame, span: pl.DataFrame) -> Floats:
    """The profit of `events` on each day from the first of `span`'s events to its last."""
    covered = span["day"].to_numpy()
    first, length = covered.min(), np.ptp(covered) + 1
    if events.is_empty():
        return np.zeros(length)
    within = events.select(pl.col("day") - first, "profit").filter(
        pl.col("day").is_between(0, length - 1)
    )
    return np.bincount(within["day"].to_numpy(), within["profit"].to_numpy(), length).astype(float)


def across(folds: Sequence[Sharpe]) -> FoldSharpes | None:
    if len(folds) < 2:
        return None
    annual = np.array([each.ratio for each in folds]) * math.sqrt(_YEAR)
    mean, spread = annual.mean(), annual.std(ddof=1)
    error = spread / math.sqrt(len(folds))
    reach = student_95(len(folds) - 1) * error
    return FoldSharpes(
        folds=len(folds),
        mean=mean,
        spread=spread,
        chance_spread=math.sqrt(np.mean([_YEAR / each.periods for each in folds])),
        error=error,
        low=mean - reach,
        high=mean + reach,
        best=annual.max(),
        worst=annual.min(),
        hit_rate=(annual > 0).mean(),
    )


def among(variants: Sequence[pl.DataFrame], backtest: pl.DataFrame) -> Variants:
    """Compare the events of every variant tried, the backtest's among them, over its days."""
    days = [daily(market_days.in_frame(events), backtest) for events in variants]
    ratios = [Sharpe.of(each) for each in days]
    varying = [each for each, ratio in zip(days, ratios, strict=True) if ratio]
    pbo = snooping = why_not = None
    if len(varying) < 2 or len(days[0]) < FEWEST_DAYS:
        why_not = f"It needs two variants that bet over the same {FEWEST_DAYS} days or more."
    else:
        profits = np.column_stack(varying)
        pbo = overfitting.pbo(profits)
        if find_spec("arch"):
            snooping = overfitting.snooping(profits, np.random.default_rng(0))
        else:
            why_not = "It needs an extra. In lastfold's source folder: pip install '.[validate]'"
    return Variants(
        count=len(variants),
        sharpe_variance=np.var([_annual(each) or 0 for each in ratios], ddof=1),
        pbo=pbo,
        reality_check_p=snooping.reality_check if snooping else None,
        spa_p=snooping.spa if snooping else None,
        why_not=why_not,
    )


def _deflated(sharpe: Sharpe, trials: int, tried: Variants | None) -> float:
    if tried is None:
        return sharpe.deflated(trials)
    variance = tried.sharpe_variance / _YEAR
    # A few variants that are much alike say nothing of the trials that were not shown.
    return sharpe.deflated(
        trials, variance if trials == tried.count else max(variance, sharpe.variance)
    )


def _annual(sharpe: Sharpe | None) -> float | None:
    return tidy(sharpe.ratio * math.sqrt(_YEAR)) if sharpe else None
