"""Whether a column of amounts has the winners' stakes in it, and what it shows for losers."""

from dataclasses import replace

import numpy as np

from monitor.sources.tables.arithmetic import Grade, Wagers
from monitor.sources.tables.inference.fits import Fit, Search, from_returns
from monitor.sources.tables.inference.sample import Sample, either, share_of
from monitor.sources.tables.proposals import PINNED, WEAK
from monitor.sources.tables.questions import Choice, UnclearFile
from monitor.stats.arrays import Floats

_MOST_COMPARED = 200  # Winners, each with every other.
_PENNY = 0.011
IS_A_RETURN = "it is what was paid back, stake included"
NO_LOSSES = "shows no losses, so those are worked out from the results"


def as_meant(sample: Sample, search: Search, fit: Fit) -> Fit:
    """People write "Return" over profits and "Winnings" over returns, so the cells decide."""
    if not fit.profit or fit.profit.at is None or sample.options.trust_profit:
        return fit
    amounts, header = sample.amounts(fit.profit.at), sample.header[fit.profit.at]
    # One loser that cost nothing may have been a free bet, but one that returned nothing was not.
    fewest = 1 if fit.profit.field == "return" else 2
    if fit.profit.score < PINNED and fit.scale == 1 and not fit.per_unit:
        fit = _as_profit_or_return(sample, search, fit, amounts)
    if fit.profit and fit.profit.field == "return":
        is_short = either((fit.wins == Grade.NEAR).sum() > len(fit.wins) / 2, len(fit.wins))
        sample.units.return_is_net = sample.decide("the return is net", is_short, False)
    lost = fit.wagers.shares(amounts) == -1
    if not (mark := sample.decide("a loser shows", _loser_mark(amounts, lost, fit, fewest), "")):
        return fit
    sample.units.loser_mark = int(mark)
    sample.notes.append(f"{header!r} {NO_LOSSES}")
    is_marked = lost & (amounts == int(mark))
    return search.graded(replace(fit, profits=np.where(is_marked, np.nan, fit.profits)))


def _loser_mark(amounts: Floats, lost: np.ndarray, fit: Fit, fewest: int) -> str | None:
    """What stands for most losses, whatever their size, or "" if nothing does. None if unsure."""
    for mark in (0, -1):
        is_marked = amounts == mark
        if share_of(is_marked[lost]) >= 0.7:
            is_marked &= fit.wagers.grades(fit.profits) < Grade.NEAR
            if share_of(is_marked[lost]) >= 0.7:
                return str(mark) if lost.sum() >= fewest else None
    return "" if lost.any() else None


def _as_profit_or_return(sample: Sample, search: Search, fit: Fit, amounts: Floats) -> Fit:
    assert fit.profit
    is_return, has_losses = fit.profit.field == "return", bool((amounts < 0).any())
    is_named = fit.profit.at in sample.candidates("return", WEAK)
    if not is_named and (has_losses or not (amounts == 0).any()):
        return fit  # If the winners of such a column have their stakes in it, we ask.
    evidence = _has_stakes(amounts, fit.wagers, by_size=is_named)
    if evidence is None and has_losses and len(fit.wins):
        won = (fit.wagers.shares(amounts) > 0) & ~fit.wagers.lay
        readings = from_returns(amounts, fit.wagers.stake), amounts
        within, without = (share_of(fit.wagers.grades(x)[won] >= Grade.NEAR) for x in readings)
        evidence = either(within > without, without > within)
    usual = None if has_losses and len(fit.wins) else is_return and not has_losses
    has_stakes = sample.decide(f"{fit.profit.at} has the stakes", evidence, usual)
    if has_stakes is None:
        raise _unclear(sample.header[fit.profit.at or 0])
    if has_stakes == is_return:
        return fit
    other = replace(fit.profit, field="profit" if is_return else "return")
    for each in search.fits([fit.odds], [fit.stake], [other]):
        if (each.style, each.for_yes, each.scale) == (fit.style, fit.for_yes, 1):
            if is_return and not has_losses and "result" not in sample.positions:
                sample.units.loser_mark = 0
            return each
    return fit


def _unclear(header: str) -> UnclearFile:
    return UnclearFile(
        f"{header!r} has losses in it, and its winners do not show whether it has their stakes",
        Choice("it is the profit", {"columns": {"profit": header}}),
        Choice(IS_A_RETURN, {"columns": {"return": header}}),
    )


def _has_stakes(amounts: Floats, wagers: Wagers, *, by_size: bool) -> bool | None:
    """Commission, tax and each-way terms leave winners one share of their due, at any odds.

    So the right reading is the one under which more of them agree. Where neither is, `by_size`
    lets amounts that are larger than the winnings count as returns.
    """
    ones = np.ones(len(amounts))
    winnings, risks = wagers.gross(ones), -wagers.gross(-ones)
    is_winner = (wagers.shares(amounts) == 1) & (amounts > 0) & (winnings > 0) & (risks > 0)
    if not len(won := np.flatnonzero(is_winner)[:_MOST_COMPARED]):
        return None
    at_other_odds = wagers.odds[won] != wagers.odds[won, None]

    def one_share(got: Floats, due: Floats) -> int:
        """How many have the commonest share, if bets at different odds have it."""
        got, due = got[won], due[won]
        alike = abs(got - (got / due)[:, None] * due) < _PENNY * (1 + due / due[:, None])
        return int((alike.sum(1) * (alike & at_other_odds).any(1)).max())

    def agreeing(profits: Floats) -> tuple[int, int]:
        in_full = int((wagers.grades(profits)[won] == Grade.EXACT).sum())
        of_return = one_share(profits + risks, winnings + risks)
        return max(one_share(profits, winnings), of_return, in_full), in_full

    within, without = agreeing(amounts - risks), agreeing(amounts)
    if max(*within, *without) >= len(won) / 2 and within != without:
        return within > without
    return either(by_size and share_of((amounts > 1.02 * winnings + _PENNY)[won]) > 0.5, False)
