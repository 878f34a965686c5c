"""Where the edge is: the figures of each group of bets, and the groups that stand out.

Among many groups one always looks bad by chance, so a group is named only if it differs from the
other bets after allowing for the number looked at.
"""

from collections.abc import Sequence
from typing import Literal, TypeAlias

import numpy as np
import polars as pl

from monitor.assessment.group_sums import Amounts, GroupSums, Sums, in_event_order
from monitor.assessment.groupings import BLANK, Grouping, compact, usual
from monitor.assessment.snapshot import Record, Signal, Suspect
from monitor.assessment.tally import tidy
from monitor.columns import TAG
from monitor.stats import sequence
from monitor.stats.groups import Grouped, Key, follow_results, outliers, precisions, standouts
from monitor.stats.ratio import Ratio

Direction: TypeAlias = Literal["better", "worse"]
_MOST_SUSPECTS = 3
# A column with this many values, and so few bets for each, holds remarks rather than groups.
_MANY_GROUPS, _FEWEST_BETS_EACH = 20, 3

# The chance of taking a sound column for one that follows results. On profit it is no stricter
# than naming a group is, or such a column could be named first.
_FALSE_HINDSIGHT: dict[Signal, float] = {"clv": 0.001, "profit": 0.05}


class GroupFigures(Record):
    """Settled bets. Money and returns are None where several currencies would have to be added."""

    bets: int
    events: int
    clv_bets: int
    estimated_clv_bets: int
    staked: float | None = None
    profit: float | None = None
    roi: float | None = None
    roi_t: float | None = None
    roi_low: float | None = None
    roi_high: float | None = None
    net_clv: float | None = None
    net_clv_t: float | None = None
    net_clv_low: float | None = None
    net_clv_high: float | None = None


class Group(GroupFigures):
    by: str
    group: str
    where: list[str]  # The filters that choose its bets.
    stands_out: Direction | None


class Breakdown(Record):
    total: GroupFigures
    currencies: list[str]
    measure: Literal["net_clv", "roi"]  # What the groups are compared on.
    groups: list[Group]
    too_varied: list[str]  # Columns that were left out for having too many values.
    hindsight: list[str]  # Columns that restate the result or the CLV, and get no marks.

    def summary(self) -> str:
        """What the marks on the groups mean, or why there are none."""
        if len(self.currencies) > 1:
            return (
                f"These bets are in {' and '.join(self.currencies)}, which cannot be added up. "
                "Choose one currency, or give rates under [money]."
            )
        left_out = f" Not compared, as they restate how bets ended: {', '.join(self.hindsight)}."
        return self._marks() + left_out * bool(self.hindsight)

    def _marks(self) -> str:
        measure = "net CLV" if self.measure == "net_clv" else "ROI"
        if any(group.stands_out for group in self.groups):
            return (
                f"A group stands out when its {measure} differs from that of the other bets by "
                "more than chance explains, allowing for the number of groups."
            )
        return f"No group stands out: these bets show no clear difference in {measure}."


def breakdown(sums: GroupSums, groupings: Sequence[Grouping], *, every: bool = False) -> Breakdown:
    """Groupings that say nothing new are left out, unless `every` is set."""
    total, mixed = sums.total, _mixed(sums)
    signal: Signal = "clv" if 2 * total.net_clv.s > total.profit.s else "profit"
    usable = _usable(sums, groupings)
    hindsight = [] if mixed else _hindsight(sums, groupings, signal)
    compared = [each for each in groupings if each not in hindsight]
    found = {} if mixed else outliers(_grouped(sums, compared, signal))
    marks: dict[Key, Direction] = {k: "better" if by > 0 else "worse" for k, by in found.items()}
    groups = [
        Group(
            by=grouping.name,
            group=name,
            where=grouping.where(name),
            stands_out=marks.get((grouping.name, name)),
            **dict(_figures(each, addable=not mixed or grouping.column == "currency")),
        )
        for grouping, members in (usable if every else _distinct(usable)).items()
        for name, each in members.items()
    ]
    return Breakdown(
        total=_figures(total, addable=not mixed),
        currencies=_currencies(sums),
        measure="net_clv" if signal == "clv" else "roi",
        groups=groups,
        too_varied=[each.name for each in groupings if total.bets and each not in usable],
        hindsight=[each.name for each in hindsight],
    )


def suspects(
    bets: pl.DataFrame, signal: Signal, healthy: float, before: pl.DataFrame | None = None
) -> list[Suspect]:
    """The groups of these scored bets that did clearly worse than the others, the clearest first.

    A fall that is spread evenly names none. Give the bets from `before` the fall, and a group that
    was always weaker is not blamed. Shares are of the shortfall from the `healthy` return.
    """
    both = [bets.with_columns(earlier=False)]
    if before is not None:
        both.append(before.with_columns(earlier=True))
    rows = pl.concat(both, how="diagonal_relaxed").filter("settled")
    groupings = [
        each
        for each in usual(name for name in bets.columns if name.startswith(TAG))
        if each.column in rows.columns and rows[each.column].n_unique() > 1
    ]
    rows = in_event_order(rows)
    codes = {each.name: each.groups(compact(rows[each.column])) for each in groupings}
    earlier = rows["earlier"].to_numpy()

    def periods(frame: pl.DataFrame) -> list[GroupSums]:
        amounts = Amounts.of(frame)
        return [GroupSums.of(amounts, np.flatnonzero(each), codes) for each in (~earlier, earlier)]

    since, past = periods(rows)
    if _mixed(since):
        return []
    past = GroupSums() if _mixed(past) else past
    hindsight = _hindsight(GroupSums.joined([past, since]), groupings, signal)
    groupings = [each for each in groupings if each not in hindsight]
    grouped, weighted = _grouped(since, groupings, signal), None
    if signal == "clv" and past.total.clv_bets:
        now, then = (_grouped(each, groupings, signal) for each in periods(_by_precision(rows)))
        weighted = now, then
    found = standouts(grouped, before=_grouped(past, groupings, signal), weighted=weighted)
    members = {each.name: groups for each, groups in _usable(since, groupings).items()}

    def shortfall(ratio: Ratio) -> float:
        return max(healthy * ratio.s - ratio.x, 0)

    named = []
    for by, group, *_ in found:
        if own := shortfall(ratio := grouped.groups[by, group]):
            everyone = sum(shortfall(grouped.groups[by, each]) for each in members[by])
            suspect = Suspect(
                by=by,
                group=group,
                bets=members[by][group].bets,
                share_of_stakes=round(ratio.s / grouped.total.s, 4),
                share_of_loss=round(own / everyone, 4),
            )
            named.append(suspect)
    return named[:_MOST_SUSPECTS]


def _hindsight(sums: GroupSums, groupings: Sequence[Grouping], signal: Signal) -> list[Grouping]:
    """The groupings that restate how bets ended, and so can explain nothing."""
    doubtful = [each for each in _usable(sums, groupings) if each.may_be_hindsight]
    found = follow_results(_grouped(sums, doubtful, "profit"), _FALSE_HINDSIGHT[signal])
    return [each for each in doubtful if each.name in found or each.restates_clv]


def _by_precision(bets: pl.DataFrame) -> pl.DataFrame:
    """With the precision of its CLV as each bet's risk. An event's bets share one's weight."""
    odds = pl.col("odds")
    paid = pl.when(pl.col("side") == "lay").then(odds / (odds - 1)).otherwise(odds)
    scored = (
        bets.with_row_index()
        .filter(pl.col("net_clv").is_not_null(), odds > 1, pl.col("risk") > 0)
        .select("index", "net_clv", odds=paid, count=pl.len().over("event_key"))
    )
    rows, clv, paying, count = (column.to_numpy() for column in scored)
    weights = np.zeros(bets.height)
    if len(rows):
        weights[rows] = precisions(clv, paying) / count
    return bets.with_columns(risk=weights)


def _mixed(sums: GroupSums) -> bool:
    return len(_currencies(sums)) > 1


def _currencies(sums: GroupSums) -> list[str]:
    return sorted(name for name in sums.groups.get("currency") or () if name != BLANK)


def _usable(sums: GroupSums, groupings: Sequence[Grouping]) -> dict[Grouping, dict[str, Sums]]:
    """Each grouping's groups: bands in their own order, and others with the most bets first."""
    most, usable = max(_MANY_GROUPS, sums.total.bets / _FEWEST_BETS_EACH), {}
    for grouping in groupings:
        if (rows := sums.groups.get(grouping.name)) and len(rows) <= most:
            members = {name: Sums.of(row) for name, row in rows.items()}
            place = {band.name: n for n, band in enumerate(grouping.bands)}
            order = sorted((n == BLANK, place.get(n, 0), -s.bets, n) for n, s in members.items())
            usable[grouping] = {name: members[name] for *_, name in order}
    return usable


def _distinct(usable: dict[Grouping, dict[str, Sums]]) -> dict[Grouping, dict[str, Sums]]:
    """Without the groupings that have one group, or the very same groups as a tag.

    That happens when a column such as `sport` was filled in from the tag.
    """
    tagged = [members for each, members in usable.items() if each.column.startswith(TAG)]
    return {
        each: members
        for each, members in usable.items()
        if len(members) > 1 and (each.column.startswith(TAG) or members not in tagged)
    }


def _grouped(sums: GroupSums, groupings: Sequence[Grouping], signal: Signal) -> Grouped:
    groups = {
        (grouping.name, name): each
        for grouping, members in _distinct(_usable(sums, groupings)).items()
        for name, each in members.items()
    }
    if signal == "clv":
        return Grouped(sums.total.net_clv, {key: each.net_clv for key, each in groups.items()})
    return Grouped(
        sums.total.profit,
        {key: each.profit for key, each in groups.items()},
        {key: each.fair_variance for key, each in groups.items()},
    )


def _figures(sums: Sums, *, addable: bool) -> GroupFigures:
    profit, clv = sums.profit, sums.net_clv
    roi_range = sequence.interval(profit, least_variance=sums.fair_variance)
    clv_range = sequence.interval(clv, variance_inflation=sequence.LEAST_VARIANCE_INFLATION)
    money = {"staked": tidy(profit.s, 6), "profit": tidy(sums.made, 6)}
    for name, ratio, bounds in (("roi", profit, roi_range), ("net_clv", clv, clv_range)):
        low, high = bounds or (None, None)
        figures = {name: ratio.mean, f"{name}_t": ratio.t, f"{name}_low": low, f"{name}_high": high}
        money |= {key: tidy(value, 8) for key, value in figures.items()}
    return GroupFigures(
        bets=sums.bets,
        events=profit.events,
        clv_bets=sums.clv_bets,
        estimated_clv_bets=sums.estimated_clv_bets,
        **(money if addable and sums.bets else {}),
    )
