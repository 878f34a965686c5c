"""Writing the chosen fit into the plan: its columns, their units, and whether profit is net."""

import re
from dataclasses import replace

import numpy as np

from monitor.sources.tables.inference import formats
from monitor.sources.tables.inference.fits import Candidate, Fit, shows_lays
from monitor.sources.tables.inference.sample import Sample, either, filled, median, share_of
from monitor.sources.tables.numbers import EACH_WAY_STAKE
from monitor.sources.tables.proposals import PINNED, USUAL, WEAK

_PER_PART = re.compile(r"(?i)unit.?stake|stake.?per.?(line|part)").search


def take(sample: Sample, fit: Fit) -> None:
    units, positions, is_level = sample.units, sample.positions, fit.stake.at is None
    if fit.shows_odds:
        sample.settled |= {"money": fit.signature, "scale": fit.scale, "level stakes": is_level}
    profit = fit.profit and replace(fit.profit, field=_profit_field(sample, fit, fit.profit))
    positions |= {s.field: s.at for s in (fit.odds, fit.stake, profit) if s and s.at is not None}
    if fit.odds.at is not None:
        _take_format(sample, fit, fit.odds.at)
    if fit.spare is not None:
        positions["spare_odds"] = fit.spare
    units.for_yes += ["odds", "exit_price"] * fit.for_yes
    units.profit_per_unit = fit.per_unit
    if (at := fit.stake.at) is not None:
        has_other = sample.share(at, "[£€₹]") > 0 and sample.share(at, r"^\W*\$") > 0
        units.dollars_are_usd = sample.decide(
            "dollars beside other money", has_other or None, False
        )
        _take_each_way_stakes(sample, fit, at)
    if not fit.wagers.in_cents:
        positions.pop("exit_price", None)
    if profit and profit.field != "return" and not fit.per_unit:
        _second_profit(sample, fit)
    if profit and profit.field == "return" and "commission" in positions:
        units.fee_is_in = _where_fee_is(sample, fit)
    for field in ("stake", "profit", "net_profit", "return", "commission", "tax"):
        if field in positions and sample.scale(positions[field]) != 1:
            units.scales[field] = sample.scale(positions[field])
    if is_level and "stake" not in sample.options.values:
        units.level_stake = fit.scale if len(fit.grades) else sample.decide("scale", None, 1.0)
        sample.notes.append(f"there is no stake, so every bet is taken as {units.level_stake:g}")
    elif fit.scale != 1:
        _take_scale(sample, fit)


def _take_each_way_stakes(sample: Sample, fit: Fit, at: int) -> None:
    is_named_so = bool(_PER_PART(sample.header[at])) or sample.holds(at, EACH_WAY_STAKE)
    if sample.decide("stakes are for each part", fit.each_part, is_named_so):
        sample.units.stake_is_each_part = True
        sample.notes.append(f"any each-way bet costs twice its {sample.header[at]!r}")


def _take_format(sample: Sample, fit: Fit, at: int) -> None:
    values = sample.numbers(at)
    if (shown := shows_lays(sample, at)) is not None:
        sample.units.all_lays = True
        sample.notes.append(f"every bet is a lay, going by {sample.header[shown]!r}")
    if fit.style == "decimal" and not formats.stated(sample, at):
        sample.answers["odds"] = "decimal"  # A signed cell is still American.
    elif fit.style:
        sample.units.formats["odds"] = fit.style
    elif fit.shows_odds and (values[fit.wagers.shares(fit.profits) > 0] >= 100).any():
        sample.answers["odds"] = "american"
    elif any(
        median(abs(sample.odds(other, None) / fit.wagers.odds - 1)[values >= 100], 1) < 0.02
        for other in sample.candidates("odds")
        if formats.stated(sample, other) == "decimal"
    ):
        sample.answers["odds"] = "american"  # The same prices stand beside them as decimals.
    elif len(set(filled(values))) >= 3 and 100 <= filled(values).min() <= median(values) < 500:
        sample.answers["odds"] = "american"  # Nobody bets only at decimal odds in the low hundreds.


def _take_scale(sample: Sample, fit: Fit) -> None:
    """Bring whichever of stake and profit is in units to the other's money."""
    scales = sample.units.scales
    stake_in_units = fit.stake.at is not None and "units" in sample.terms(fit.stake.at)
    profit_in_cents = fit.wagers.in_cents and fit.scale == 100 and not stake_in_units
    if fit.scale > 1 and not profit_in_cents:
        scales[fit.stake.field] = scales.get(fit.stake.field, 1) * fit.scale
        sample.notes.append(f"stakes are in units, each worth {fit.scale:g} of the profit's money")
        return
    worth = float(f"{1 / fit.scale:.4g}")
    for field in sample.positions.keys() & {"profit", "net_profit"}:
        scales[field] = scales.get(field, 1) * worth
    sample.notes.append(f"profits are in units, each worth {worth:g} of the stake's money")


def _profit_field(sample: Sample, fit: Fit, profit: Candidate) -> str:
    """A profit is net if it has the fees off already, whatever its header says."""
    if profit.field != "profit" or profit.score == PINNED:
        return profit.field
    shares = fit.wagers.shares(fit.profits)
    before, after = fit.wagers.errors(fit.profits)
    # A dead heat or a cash-out is nearer the net figure too, but matches neither.
    matches = np.fmin(before, after) <= 0.011 + 0.006 * fit.wagers.stake + 0.02 * abs(
        before - after
    )
    differs = (shares != 0) & matches & (abs(before - after) > 0.004)
    share = share_of(after[differs] < before[differs])
    evidence = either(share > 0.7, differs.any() and share < 0.3)
    if evidence is None:
        # Every winner short by one small share is a charge: on its winnings, or on its payout.
        gross = fit.wagers.gross(shares)
        for base in (gross, gross + fit.wagers.stake):
            cuts = filled(((gross - fit.profits) / base)[shares > 0])
            is_steady = share_of(abs(cuts - median(cuts)) < 0.004) >= 0.8
            if (
                is_steady
                and len(cuts) >= (5 if profit.score == 100 else 3)
                and 0.009 < median(cuts) < 0.13
            ):
                evidence = True
    return "net_profit" if sample.decide("profit is net", evidence, False) else "profit"


def _where_fee_is(sample: Sample, fit: Fit) -> str:
    """A fee that came out of the stake costs a winner that fee times its odds."""
    wagers = fit.wagers
    shares = wagers.shares(fit.profits)
    short = wagers.gross(shares) - fit.profits
    costs = {"": 0, "return": wagers.fee, "stake": wagers.fee * wagers.odds}
    errors = np.array([abs(short - cost) for cost in costs.values()])
    tells = (shares > 0) & (wagers.fee > 0.004) & (errors.min(0) <= 0.011 + 0.006 * wagers.stake)
    nearest = errors[:, tells].argmin(0)
    shown = next((name for n, name in enumerate(costs) if share_of(nearest == n) > 0.7), None)
    return sample.decide("the fee is in", shown, "")


def _second_profit(sample: Sample, fit: Fit) -> None:
    """A file may have its profit both before and after commission."""
    size = abs(fit.profits) + fit.wagers.stake
    for field in ("net_profit", "profit"):
        for at, score in sample.candidates(field, WEAK).items():
            gaps = filled(abs(sample.amounts(at) - fit.profits) / size)
            is_alike = share_of(gaps < 0.15) >= 0.8 or not len(gaps) or score >= 100
            if is_alike and (
                field == "net_profit" or "gross" in sample.terms(at) or score >= USUAL
            ):
                sample.positions.setdefault(field, at)
                break
