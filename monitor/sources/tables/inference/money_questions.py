"""What to ask when a table's money does not settle itself."""

from dataclasses import replace

import numpy as np

from monitor.errors import SourceError
from monitor.sources.tables.arithmetic import Grade
from monitor.sources.tables.header_words import UNKNOWN
from monitor.sources.tables.inference.entries import has_payouts
from monitor.sources.tables.inference.fits import Candidate, Fit, from_returns
from monitor.sources.tables.inference.missing import (
    ODDS_HINTS,
    column_choice,
    free_columns,
    no_column,
)
from monitor.sources.tables.inference.returns import IS_A_RETURN
from monitor.sources.tables.inference.sample import Sample, filled, or_zero, share_of
from monitor.sources.tables.numbers import FORMATS
from monitor.sources.tables.proposals import PINNED, USUAL
from monitor.sources.tables.questions import Choice, UnclearFile


def no_odds(sample: Sample, fits: list[Fit]) -> SourceError:
    """Ask for the odds. Where there are winnings, offer only the columns that explain them."""
    without = Choice("it has no odds, so judge its profits alone", {"values": {"odds": ""}})
    if sample.units.is_pick_em:
        text = "nothing says what each entry was to pay. Add a column headed Multiplier"
        return (
            UnclearFile(f"{text} if you can", without) if has_payouts(sample) else SourceError(text)
        )
    if not any(fit.profit and (fit.profits > 0).any() for fit in fits):
        usual = Choice("it has no odds, and every bet was at -110", {"values": {"odds": "-110"}})
        has_lines = any("line" in sample.terms(at) for at in range(len(sample.header)))
        offered = [usual] if has_lines and "result" in sample.positions else []
        is_hinted = any(sample.terms(at) & ODDS_HINTS for at in free_columns(sample, "odds"))
        first, last = ([], offered) if is_hinted else (offered, [])
        return no_column(sample, "odds", "odds", first=first, last=last)
    fitting = dict.fromkeys(fit.odds.at for fit in fits if share_of(fit.wins >= Grade.NEAR) >= 0.8)
    columns = [at for at in fitting if at is not None]
    return no_column(sample, "odds", "odds", columns=columns, last=[without])


def disagreement(sample: Sample, fit: Fit) -> UnclearFile:
    """The question for a file whose profits do not follow from its odds and stakes."""
    source = fit.profit or fit.odds
    profit = sample.header[source.at or 0]
    odds = "the odds" if fit.odds.at is None else repr(sample.header[fit.odds.at])
    stake = "level stakes" if fit.stake.at is None else repr(sample.header[fit.stake.at])
    choices = []
    # Winners that were paid their stake too fit Hong Kong odds as well, which would be below 1.
    as_returns = fit.wagers.grades(from_returns(fit.profits, fit.wagers.stake))
    if share_of(as_returns[fit.profits > 0] == Grade.EXACT) >= 0.8:
        columns = {source.field: "", "return": profit}
        choices.append(Choice(IS_A_RETURN, {"columns": columns}))
    as_hong_kong = replace(fit.wagers, odds=fit.wagers.odds + 1).grades(fit.profits)
    if (as_hong_kong[fit.wagers.shares(fit.profits) != 0] == Grade.EXACT).all():
        choices.append(Choice(FORMATS["hong_kong"], {"odds_format": "hong_kong"}))
    if "result" in sample.positions:
        unpin = {"columns": {source.field: ""}} if source.score == PINNED else {}
        choices.append(
            Choice("work each profit out from its result", {"ignore": [profit], **unpin})
        )
    if share_of(fit.profits[fit.wagers.share < 0] > 0) < 0.5 and fit.stake.at is not None:
        is_likely = share_of(fit.grades == Grade.IMPOSSIBLE) < 0.2
        trust = Choice("the profits are right as they are", {"trust_profit": True})
        choices.insert(0 if is_likely else len(choices), trust)
    used = fit.odds.at, fit.stake.at, source.at
    others = [
        column_choice(sample, "stake", at) for at in free_columns(sample, "stake") if at not in used
    ]
    others = [replace(each, label=f"the stake is {each.label}") for each in others]
    last = Choice("count every bet as one unit", {"values": {"stake": 1}, "trust_profit": True})
    return UnclearFile(
        f"{profit!r} follows from {odds} and {stake} on only "
        f"{(fit.grades >= Grade.NEAR).sum():,} of {len(fit.grades):,} bets",
        *((others + choices if fit.stake.at is None else choices + others) or [last]),
    )


def refuse_ties(sample: Sample, fit: Fit, fits: list[Fit]) -> None:
    """Ask about two columns that differ, when neither their names nor the profits choose."""
    for other in fits:
        for ours, theirs in zip(fit.sources, other.sources, strict=False):
            if ours.at is None or theirs.at in (None, ours.at) or ours.field != theirs.field:
                continue
            is_tie = abs(fit.worth - other.worth) <= (0.001 if ours.score >= USUAL else 1.5)
            if is_tie and theirs.at is not None and not _have_same_figures(fit, other):
                first, second = (repr(sample.header[at]) for at in (ours.at, theirs.at))
                raise UnclearFile(
                    f"{first} and {second} could both be the {ours.field}",
                    *(column_choice(sample, ours.field, at) for at in (ours.at, theirs.at)),
                )


def refuse_sparse_stake(sample: Sample, fit: Fit, stakes: list[Candidate]) -> None:
    """Unless the profits prove it, a stake that most settled bets lack must have no rival."""
    settled, ours = or_zero(fit.wagers.share) != 0, fit.stake
    if ours.at is None or ours.score >= USUAL or "money" in sample.settled or fit.is_proven:
        return
    if share_of(np.isnan(sample.amounts(ours.at)[settled])) <= 0.5:
        return
    for other in stakes:
        if other.at is not None and share_of(sample.amounts(other.at)[settled] > 0) >= 0.9:
            header = sample.header[ours.at]
            fuller = column_choice(sample, other.field, other.at)
            raise UnclearFile(
                f"{header!r} looks like the stake, but is blank on most bets that won or lost",
                Choice(
                    f"take the {other.field} from {fuller.label}",
                    {**fuller.settings, "ignore": [header]},
                ),
                Choice("no bet was placed on those rows", {"columns": {ours.field: header}}),
            )


def _have_same_figures(fit: Fit, other: Fit) -> bool:
    ours, theirs = ([each.wagers.odds, each.wagers.stake, each.profits] for each in (fit, other))
    return np.allclose(ours, theirs, rtol=0.01, equal_nan=True)


def refuse_unknown_stake(sample: Sample, fit: Fit) -> None:
    """With no profit to show it, the stake must be plain from the header, or have no column."""
    if fit.stake.at is not None:
        header, is_pinned = sample.header[fit.stake.at], fit.stake.score == PINNED
        if (
            fit.wagers.in_cents
            and header.lower() == "size"
            and not is_pinned
            and "money" not in sample.settled
        ):
            raise UnclearFile(
                f"{header!r} could be a number of contracts or the money staked",
                Choice("contracts", {"columns": {"contracts": header}}),
                Choice("money", {"columns": {"stake": header}}),
            )
        return
    hinted = sample.candidates("stake")
    has_blank_stakes = any(score >= USUAL for score in hinted.values())
    if has_blank_stakes or "stake" in sample.options.values or sample.settled.get("level stakes"):
        return
    for at in free_columns(sample, "stake"):
        values = filled(sample.amounts(at))
        is_unknown = sample.terms(at) <= {UNKNOWN, "money", "value", "amount", "bet"}
        is_money = ((values >= 0) & (values < 1e5) & (values.round(2) == values)).all()
        if at != fit.odds.at and (at in hinted or (is_unknown and is_money)):
            sample.positions |= {} if fit.odds.at is None else {"odds": fit.odds.at}
            level = Choice("every bet is one unit", {"values": {"stake": 1}})
            raise no_column(sample, "stake", "stake", first=[level])
