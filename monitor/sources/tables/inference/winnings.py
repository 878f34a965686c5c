"""The column that says what each bet pays if it wins, for a log that has no profits."""

import re

import numpy as np

from monitor.sources.tables.arithmetic import Grade, Wagers
from monitor.sources.tables.fields import PAID
from monitor.sources.tables.inference.sample import Sample, either, share_of

_FEWEST_TO_REFUTE = 3  # One or two bets may both have had a boost or a dead heat.
_EXACT_OR_NEAR = Grade.EXACT, Grade.NEAR
_COULD_BE_THOUSANDS = re.compile(r"\d[.,]\d{3}\D*$").search


def choose(sample: Sample, wagers: Wagers) -> None:
    """Such a column may have the stake in it, whatever its header says, so the cells decide."""
    if not sample.positions.keys().isdisjoint(PAID):
        return
    for at in sample.candidates("to_win"):
        amounts = sample.amounts(at)
        known = (amounts > 0) & np.isfinite(wagers.odds) & (wagers.stake > 0) & ~wagers.lay
        amounts, stakes, count = amounts[known], wagers.stake[known], int(known.sum())
        won = Wagers(
            wagers.odds[known], stakes, np.ones(count), wagers.lay[known], in_cents=wagers.in_cents
        )
        grades = [won.grades(profits) for profits in (amounts, amounts - stakes)]
        exact, close = (max(share_of(each >= g) for each in grades) for g in _EXACT_OR_NEAR)
        is_net = sample.decide(
            f"{at} is net", either(exact < 0.5 and close >= 0.8 and count >= 3, exact >= 0.5), False
        )
        fits = [each >= (Grade.NEAR if is_net else Grade.EXACT) for each in grades]
        without, within = map(share_of, fits)
        is_named = "return" in sample.terms(at)
        has_stake = sample.decide(
            f"{at} has the stake", either(within > without, without > within), is_named
        )
        agrees = max(without, within) >= 0.5
        is_plain = "potential" in sample.terms(at)
        evidence = either(agrees, count >= _FEWEST_TO_REFUTE)
        if sample.is_pinned("to_win") or sample.decide(f"{at} is winnings", evidence, is_plain):
            sample.positions["to_win"], sample.units.to_win_has_stake = at, has_stake
            sample.units.to_win_is_net = is_net
            sample.units.scales |= {"to_win": sample.scale(at)} if sample.scale(at) != 1 else {}
            if ((fits[0] | fits[1]) & sample.rows_where(at, _COULD_BE_THOUSANDS)[known]).any():
                sample.answers["decimal_mark"] = sample.decimal_mark  # The odds bear it out.
            return
