"""Which groups of bets differ from the rest, after allowing for the number looked at."""

import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from statistics import NormalDist
from typing import NamedTuple, TypeAlias

import numpy as np

from monitor.stats.arrays import Floats
from monitor.stats.clv_scores import Spread
from monitor.stats.ratio import Ratio

FEWEST_EVENTS = 15  # In a group, and outside it.
FALSE_NAMING = 0.05  # The chance of naming any group when none differs.

_LEAST_SPREAD = 0.15  # Of the deviation of all the bets. Chosen on the tuning prices.
# No edge parts two groups' returns by this much of the risk, and of one event's deviation too.
_BEYOND_AN_EDGE, _BEYOND_IN_DEVIATIONS = 0.3, 0.5

Key: TypeAlias = tuple[str, str]  # A grouping and one of its groups, such as ("venue", "Betfair").


@dataclass(frozen=True)
class Grouped:
    """Sums over some bets. In each `Ratio`, the bets of one event are added up first.

    For profit, give `fair_variances`: each group's sum over events of risk² · (odds − 1). A run of
    losers at long odds has no spread of its own, and would otherwise look certain.
    """

    total: Ratio
    groups: Mapping[Key, Ratio]
    fair_variances: Mapping[Key, float] = field(default_factory=dict)


class Standout(NamedTuple):
    by: str
    group: str
    difference: float  # Its return per unit risked, less that of all the other bets.
    p_value: float  # Multiplied by the number of tests.


class _Contrast(NamedTuple):
    difference: float
    variance: float
    events: float

    @property
    def t(self) -> float:
        return self.difference / math.sqrt(self.variance)

    @property
    def p_value(self) -> float:
        """The chance of so large a difference in its direction."""
        # Half the degrees of freedom, since returns have heavier tails than normal ones.
        return _student_below(-abs(self.t), self.events / 2)

    def since(self, before: "_Contrast") -> "_Contrast":
        """The change in the difference."""
        # A few events can agree by chance, so they are taken to vary at least as the earlier did.
        variance = max(self.variance, before.variance * before.events / self.events)
        return _Contrast(
            self.difference - before.difference, variance + before.variance, self.events
        )


def precisions(clv: Floats, odds: Floats) -> Floats:
    """A weight for each bet: one over the square of CLV's usual spread at its odds.

    CLV is far steadier at some odds than at others, so these show a fall in every price of a group
    on a fraction of the bets that money does. Clipping would be sharper still, but it moves the
    mean of skewed CLV, and would blame a group for its shape.
    """
    noise = clv - np.median(clv)
    return Spread.fit(noise, odds, least=max(_LEAST_SPREAD * noise.std(), 1e-6)).at(odds) ** -2


def standouts(
    bets: Grouped, *, before: Grouped | None = None, weighted: tuple[Grouped, Grouped] | None = None
) -> list[Standout]:
    """The groups that did clearly worse than the other bets, the clearest first.

    To ask where a loss arose, give the bets from `before` it. A group is then judged by the change
    in its difference, so one that was always weaker is not blamed.

    `weighted` is the same two sets of bets with their `precisions` as risks, for a second test.
    Groups that earn alike can differ under those weights, so it judges only changes.
    """
    contrasts = _contrasts(bets)
    tests = [contrasts | _changes(contrasts, before) if before else contrasts]
    if weighted:
        tests.append(_changes(_contrasts(weighted[0]), weighted[1]))
    count, found = sum(map(len, tests)), dict[Key, Standout]()
    for key, each in sorted(
        (x for test in tests for x in test.items()), key=lambda x: x[1].p_value
    ):
        if each.difference < 0 and each.p_value * count < FALSE_NAMING:
            found.setdefault(key, Standout(*key, each.difference, each.p_value * count))
    return list(found.values())


def outliers(bets: Grouped) -> dict[Key, float]:
    """The groups that did clearly better or worse than the other bets, and by how much.

    One bad group makes all the others look good. So a group on the other side from the clearest in
    its grouping must also stand out without the groups on the clearest's side.
    """
    contrasts = _contrasts(bets)
    # Looking both ways doubles the chance of a false name, so each gets half.
    level = FALSE_NAMING / 2 / max(len(contrasts), 1)
    clear = {key: each for key, each in contrasts.items() if each.p_value < level}
    for by in {by for by, _ in clear}:
        own = {key: each.t for key, each in clear.items() if key[0] == by}
        clearest = max(own.values(), key=abs)
        rest = {
            k: r for k, r in bets.groups.items() if k[0] == by and own.get(k, 0) * clearest <= 0
        }
        again = _contrasts(Grouped(sum(rest.values(), Ratio()), rest, bets.fair_variances))
        for key in own.keys() & again.keys():
            if again[key].p_value >= level or again[key].t * clearest > 0:
                del clear[key]
    return {key: each.difference for key, each in clear.items()}


def follow_results(profit: Grouped, level: float) -> set[str]:
    """The groupings that part winners from losers, and so were filled in after the result.

    One of their groups lost every bet, or is further from the rest than any edge could put it.
    `level` is the chance of saying so of a grouping whose groups all earn alike.
    """
    total, found = profit.total, set()
    members = defaultdict[str, list[tuple[Ratio, float]]](list)
    for key, group in profit.groups.items():
        # A group of winners has no spread of its own, so this is what its odds or all bets imply.
        alike = (total.variance or 0) * group.ss / (total.ss or 1)
        members[key[0]].append((group, profit.fair_variances.get(key) or alike))
    for by, groups in members.items():
        variance, events = sum(v for _, v in groups), sum(each.events for each, _ in groups)
        tested = [(each, v) for each, v in groups if FEWEST_EVENTS <= each.events < events]
        for group, own in tested:
            outside = max(total.s - group.s, 1e-9 * total.s)
            gap = abs(group.x / group.s - (total.x - group.x) / outside)
            error = math.sqrt(own / group.s**2 + max(variance - own, 0) / outside**2)
            deviation = error / math.sqrt(1 / group.events + 1 / (events - group.events))
            is_beyond = gap > max(_BEYOND_AN_EDGE, _BEYOND_IN_DEVIATIONS * deviation)
            is_clear = gap > -NormalDist().inv_cdf(level / len(tested)) * error
            if is_clear and (is_beyond or group.x <= -0.999 * group.s):
                found.add(by)
    return found


def _changes(contrasts: dict[Key, _Contrast], before: Grouped) -> dict[Key, _Contrast]:
    usual = _contrasts(before)
    return {key: each.since(usual[key]) for key, each in contrasts.items() if key in usual}


def _contrasts(bets: Grouped) -> dict[Key, _Contrast]:
    """Each group against all the other bets, where both have enough events."""
    total, contrasts = bets.total, {}
    variances = {
        key: max(ratio.variance or 0, bets.fair_variances.get(key, 0))
        for key, ratio in bets.groups.items()
    }
    grouping_variance, grouping_events = defaultdict[str, float](float), defaultdict[str, int](int)
    observed = defaultdict[str, float](float)
    for key, ratio in bets.groups.items():
        observed[key[0]] += ratio.variance or 0
        grouping_variance[key[0]] += variances[key]
        grouping_events[key[0]] += ratio.events
    for key, group in bets.groups.items():
        outside = total.s - group.s
        events = min(group.events, max(total.events, grouping_events[key[0]]) - group.events)
        if events < FEWEST_EVENTS or min(group.s, outside) <= 1e-9 * total.s:
            continue
        own, others = variances[key], grouping_variance[key[0]] - variances[key]
        # An event can have bets in several groups. If the total varies more than its groups do,
        # the excess is put on the other bets; if less, the groups offset each other. Both widen.
        excess = (total.variance or 0) - observed[key[0]]
        variance = own / group.s**2 + (others + max(excess, 0)) / outside**2
        variance += max(-excess, 0) / (group.s * outside)
        if variance > 0:
            difference = group.x / group.s - (total.x - group.x) / outside
            contrasts[key] = _Contrast(difference, variance, events)
    return contrasts


def _student_below(t: float, freedom: float) -> float:
    """Student's distribution function, through an equivalent normal deviate.

    The approximation spares the import of scipy.

    >>> round(_student_below(-3.169, 10), 3)
    0.005
    """
    z = math.sqrt(freedom * math.log1p(t * t / freedom)) * (8 * freedom + 1) / (8 * freedom + 3)
    return math.erfc(-math.copysign(z, t) / math.sqrt(2)) / 2
