"""Choosing a table's columns and units. Headers propose, and the first rows decide.

A bet log checks itself: profit follows from odds, stake and result, a close lies near the odds,
and fair odds are one over a probability. Each module here settles one group of columns by such a
test, and asks a question where neither the cells nor an earlier read can.
"""

from dataclasses import replace
from datetime import datetime

import numpy as np

from monitor.columns import TAG, Kind
from monitor.sources.tables.fields import KEPT_AS_TAGS
from monitor.sources.tables.inference import (
    by_pick,
    closes,
    dates,
    entries,
    home_lines,
    labels,
    money,
    outcomes,
    two_in_one,
    venues,
    winnings,
)
from monitor.sources.tables.inference.missing import no_column
from monitor.sources.tables.inference.sample import Sample
from monitor.sources.tables.plan import NEEDS, SPREADSHEETS, Plan, ignored_columns, missing_needs
from monitor.sources.tables.proposals import WEAK

__all__ = ["Sample", "infer"]

_SIGNS_OF_BETS = ("stake", "profit", "net_profit", "return", "contracts", "liability")


def infer(plan: Plan, sample: Sample, now: datetime) -> Plan:
    """The plan with its positions and units. Raises `UnclearFile` rather than guess."""
    sample.kind = sample.options.kind or _kind(plan, sample)
    dates.choose(sample, now)
    if sample.kind == "bets":
        entries.offer(sample)
    labels.choose(sample)
    if sample.kind == "bets":
        parts = two_in_one.split(sample)
        shares = outcomes.choose(sample)
        added = by_pick.add_columns(sample)
        with np.errstate(all="ignore"):
            wagers = money.choose(sample, shares)
            venues.choose(sample, wagers)
            winnings.choose(sample, wagers)
            outcomes.choose_non_bets(sample, wagers)
            closes.choose(sample, wagers, now)
            home_lines.choose(sample, wagers)
        by_pick.resolve(sample, added)
        two_in_one.resolve(sample, parts)
        closes.refuse_unread_lines(sample)
    else:
        closes.choose_without_bets(sample)
        labels.tell_closes_apart(sample)
    for name in sample.options.columns:
        sample.take(name)
    present = {*sample.positions, *sample.options.values}
    for need, fields in NEEDS[sample.kind].items():
        if (sample.kind == "closes" or need == "a time") and present.isdisjoint(fields):
            raise no_column(sample, need, fields[0])
    positions = sample.positions | _tags(sample)
    return replace(plan, layout=SPREADSHEETS[sample.kind], positions=positions, units=sample.units)


def _kind(plan: Plan, sample: Sample) -> Kind:
    """Closes have no money. With a price beside the close, they must cover whole markets."""
    has_money = any(sample.candidates(name, WEAK) for name in _SIGNS_OF_BETS)
    missing = missing_needs("closes", plan.proposals["closes"], sample.options)
    if has_money or "stake" in sample.options.values or "closing odds" in missing:
        return "bets"
    offered = list(sample.candidates("odds", WEAK))
    prices = [at for at in offered if "open" not in sample.terms(at)]
    is_log = missing or any(sample.candidates(name, WEAK) for name in ("bet_id", "model"))
    if (offered and is_log) or (prices and sample.candidates("result", WEAK)):
        return "bets"
    if not prices:
        return "closes"
    proposed = plan.proposals["closes"]
    event, pick = (
        sample.text(next(at for name in NEEDS["closes"][need] for at in proposed.get(name, ())))
        for need in ("the event", "the selection")
    )
    picks = pick.to_frame("pick").group_by(event.alias("event")).n_unique()["pick"]
    is_whole = sample.height and (picks > 1).sum() >= 0.9 * len(picks)
    return "closes" if is_whole and not sample.terms(prices[0]) & {"taken", "bet"} else "bets"


def _tags(sample: Sample) -> dict[str, int]:
    """Columns without a field are kept as text, and so are some that only help to make one."""
    used = {
        at
        for name, at in sample.positions.items()
        if name not in KEPT_AS_TAGS or (name == "bet_type" == sample.header[at])
    }
    used |= ignored_columns(sample.header, sample.options)
    tags: dict[str, int] = {}
    for at, name in enumerate(sample.header):
        if name and at not in used:
            tag = TAG + name.removeprefix(TAG)
            tags[f"{tag} ({at + 1})" if tag in tags or tag in sample.positions else tag] = at
    return tags
