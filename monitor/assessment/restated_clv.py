"""Whether a column only sorts bets by their CLV, as a grade of "good" or "bad" does.

Such a column cuts through the thick of the bets and leaves none on the wrong side. A true cause
moves a whole group, whose CLV then either overlaps the rest or stands clear of it.
"""

from itertools import pairwise
from statistics import NormalDist

import numpy as np
import polars as pl

from monitor.assessment.groupings import BLANK, Coded
from monitor.stats.arrays import Floats

_MEASURES = "clv", "net_clv", "raw_clv", "points_beaten"
_FEWEST_BETS = 5
_FEWEST_EXPECTED = 5  # With fewer strays due, to see none could be chance.
_STRAYS_ALLOWED = 0.03  # As a share of those due: a few may have been graded wrongly.
_WIDEST_GAP = 0.6  # Between two groups' nearer deciles, as a share of the width of a group.
_NORMAL = NormalDist()
_QUARTILES_APART = 2 * _NORMAL.inv_cdf(0.75)


def restates_clv(bets: pl.DataFrame, column: Coded) -> bool:
    """A blank may be one of the grades, or a bet that was never graded."""
    codes = np.asarray(column.codes)
    is_blank = (column.values == BLANK).fill_null(True).to_numpy()[codes]
    for name in _MEASURES:
        values = bets[name].to_numpy().round(9)
        known = np.isfinite(values)
        choices = (known, known & ~is_blank) if is_blank.any() else (known,)
        for chosen in choices:
            order = codes[chosen].argsort(kind="stable")
            starts = np.flatnonzero(np.diff(codes[chosen][order])) + 1
            if _are_slices(np.split(values[chosen][order], starts)):
                return True
    return False


def _are_slices(groups: list[Floats]) -> bool:
    ranked = sorted((np.sort(each) for each in groups if len(each) >= _FEWEST_BETS), key=np.median)
    strays, due = 0, 0.0
    for low, high in pairwise(ranked):
        strays += _strays(low, high)
        (bottom, top), (start, end) = (np.quantile(each, (0.1, 0.9)) for each in (low, high))
        if start - top < _WIDEST_GAP * (top - bottom + end - start) / 2 and _touch(low, high):
            due += _due_above(low, high[0].clip(top)) + _due_above(-high, -min(low[-1], start))
    return due >= _FEWEST_EXPECTED and strays <= _STRAYS_ALLOWED * (due - _FEWEST_EXPECTED)


def _touch(low: Floats, high: Floats) -> bool:
    """Whether the gap between two groups is no wider than their nearest few values are spread."""
    below, above = np.unique(low)[-_FEWEST_BETS:], np.unique(high)[:_FEWEST_BETS]
    return bool(above[0] - below[-1] <= np.ptp(below) + np.ptp(above))


def _strays(low: Floats, high: Floats) -> int:
    """The fewest bets that any cut between two sorted groups leaves on the wrong side."""
    above = len(low) - low.searchsorted(low, "right")
    return min(int((above + high.searchsorted(low, "right")).min()), len(low))


def _due_above(group: Floats, limit: float) -> float:
    """How many of a group would pass the limit, if it tailed off as a normal curve does."""
    first, middle, third = np.quantile(group, (0.25, 0.5, 0.75))
    if third == first:
        return 0
    return len(group) * _NORMAL.cdf((middle - limit) * _QUARTILES_APART / (third - first))
