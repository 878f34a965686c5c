"""Which columns hold the odds, the stake, the profit and the fees."""

import re

import numpy as np

from monitor.sources.tables.arithmetic import Grade, Wagers
from monitor.sources.tables.fields import PAID
from monitor.sources.tables.header_words import UNKNOWN
from monitor.sources.tables.inference import (
    commission,
    entries,
    formats,
    money_questions,
    money_units,
    returns,
)
from monitor.sources.tables.inference.fits import Candidate, Fit, Search
from monitor.sources.tables.inference.missing import free_columns
from monitor.sources.tables.inference.sample import Sample, filled, or_zero, share_of
from monitor.sources.tables.names import LAY_MARK
from monitor.sources.tables.proposals import PINNED, USUAL, WEAK
from monitor.sources.tables.vocabulary import is_lay
from monitor.stats.arrays import Floats

_ON_SELLING = frozenset(("exit", "close"))
_MOST = 5  # Candidates tried for each of the three, which bounds the search.
_LUCKIEST_RUN = 1000  # A log with no result and no loser is believed up to these odds against it.
_LEVEL = Candidate("stake", None, 30)


def choose(sample: Sample, shares: Floats) -> Wagers:
    """Choose by whether profit follows from odds, stake and result. Return the bets as read."""
    _choose_fees(sample)
    fit = _best(sample, Search(sample, _without_odds(sample, shares)), shares)
    fit = commission.as_charged(sample, fit)
    money_units.take(sample, fit)
    return fit.wagers


def _choose_fees(sample: Sample) -> None:
    for field in ("commission_rate", "market_commission", "commission", "tax", "exit_price"):
        sample.take(field, sample.is_numeric)
    fee = sample.positions.get("commission")
    if fee is None or sample.is_pinned("commission") or "total" in sample.terms(fee):
        return
    for at in sample.candidates("commission"):  # A second charge, unless the first includes it.
        differs = (sample.terms(at) ^ sample.terms(fee)) & {"tax", "commission", *_ON_SELLING}
        is_part = sample.terms(fee) - {"money"} == {"fee"} and sample.terms(at) & _ON_SELLING
        if differs and not is_part:
            sample.positions.setdefault("tax", at)


def _without_odds(sample: Sample, shares: Floats) -> Wagers:
    """All that does not depend on the choice of odds and stake."""
    at = sample.positions.get
    fees = sum(abs(or_zero(sample.amounts(at(name)))) for name in ("commission", "tax"))
    rates = or_zero(sample.numbers(at("commission_rate")))
    rates = np.where(rates >= 0.5, rates / 100, rates)
    exits = sample.numbers(at("exit_price"))
    if (exits > 1).any():
        exits, sample.units.scales["exit_price"] = exits / 100, 0.01
    lay = sample.rows_where(at("side"), is_lay) | sample.rows_where(at("bet_type"), is_lay)
    for field in sample.units.lay_marks:
        lay |= sample.rows_where(at(field), re.compile(LAY_MARK).search)
    blank = sample.numbers(None)
    return Wagers(blank, blank, shares, lay, fees, rates, exits)


def _best(sample: Sample, search: Search, shares: Floats) -> Fit:
    odds, stakes, profits = _sources(sample, "odds"), _stakes(sample), _sources(sample, *PAID)
    for each in [each for each in stakes if _is_signed(sample, each, shares)]:
        stakes = [other for other in stakes if other.at != each.at]
        stakes += [] if _LEVEL in stakes or any(s.score >= USUAL for s in stakes) else [_LEVEL]
        profits.append(Candidate("profit", each.at, WEAK))
    if not odds and "odds" in sample.options.values:
        odds = [Candidate("odds", None, 0)]
    named_stakes = [each for each in stakes if each.score >= WEAK or each is _LEVEL]
    named_profits = [each for each in profits if each.score >= WEAK]
    fits = search.fits(odds, named_stakes, named_profits)

    # Columns whose names say little or nothing may yet prove themselves.
    is_sound = bool(fits) and fits[0].stake.at is not None and not fits[0].fails
    if not (is_sound and fits[0].is_proven):
        wider = (
            odds or _with_unnamed(sample, "odds", odds),
            stakes if is_sound else _with_unnamed(sample, "stake", stakes),
            profits if is_sound and named_profits else _with_unnamed(sample, "profit", profits),
        )
        if wider != (odds, named_stakes, named_profits):
            found = search.fits(*wider)
            if found and found[0].is_proven:
                return returns.as_meant(sample, search, found[0])
    if not (fits or odds) and entries.take_odds_from_payouts(sample):
        odds = [Candidate("odds", None, 0)]
        fits = search.fits(odds, named_stakes, named_profits)
    if not fits:
        unnamed = [Candidate("odds", at, 0) for at in free_columns(sample, "odds")]
        raise money_questions.no_odds(sample, search.fits(unnamed, stakes, named_profits))

    fit = returns.as_meant(sample, search, _with_format(sample, fits, shares))
    if why := _why_results_serve_better(sample, fit):
        sample.notes.append(why)
        fits = search.fits(odds, named_stakes, [])
        fit = _with_format(sample, fits, shares)
    elif fit.fails and not sample.options.trust_profit:
        raise money_questions.disagreement(sample, fit)
    money_questions.refuse_ties(sample, fit, fits)
    money_questions.refuse_sparse_stake(sample, fit, named_stakes)
    if not len(fit.grades) and or_zero(shares).any():
        money_questions.refuse_unknown_stake(sample, fit)
    return fit


def _sources(sample: Sample, *fields: str) -> list[Candidate]:
    found = [
        Candidate(field, at, score)
        for field in fields
        for at, score in sample.candidates(field).items()
        if score >= USUAL or sample.is_numeric(at) or (score >= WEAK and not sample.values(at))
        if score >= WEAK or _is_plausible(sample, field, at)
    ]
    found.sort(key=lambda each: -each.score)
    return [each for each in found if each.score == PINNED][:1] or found[:_MOST]


def _stakes(sample: Sample) -> list[Candidate]:
    """The columns that could be the stake, and a level stake if none has the usual name."""
    stakes = _sources(sample, "stake", "contracts", "liability")
    if "stake" in sample.options.values:
        stakes = [each for each in stakes if each.score >= USUAL]
    is_filled = any(s.at is not None and s.score >= WEAK and sample.values(s.at) for s in stakes)
    may_be_level = sample.height and not sample.is_own_format
    if may_be_level and not sample.decide("has stakes", is_filled or None, False):
        stakes = [each for each in stakes if not WEAK <= each.score < PINNED]
    return stakes + [_LEVEL] * all(each.score < USUAL for each in stakes)


def _is_signed(sample: Sample, stake: Candidate, shares: Floats) -> bool:
    """ "Units" or "Amount" that is below zero for the losers alone is the profit."""
    values = sample.amounts(stake.at)
    is_vague = (
        stake.at is not None and "stake" not in sample.terms(stake.at) and stake.score < PINNED
    )
    return (
        is_vague and share_of(values[shares < 0] < 0) >= 0.8 and not (values[shares > 0] < 0).any()
    )


def _is_plausible(sample: Sample, field: str, at: int) -> bool:
    values = filled(sample.numbers(at))
    has_losses = bool((values < 0).any())
    if field == "odds" and "line" in sample.terms(at):  # American odds, rather than a handicap.
        return has_losses and share_of((abs(values) >= 100) & (values % 1 == 0)) >= 0.9
    return len(values) > 0 and (field == "odds" or has_losses == ("profit" in field))


def _with_unnamed(sample: Sample, field: str, sources: list[Candidate]) -> list[Candidate]:
    """Add the numeric columns whose headers have a word that we do not know."""
    known = {each.at for each in sources}
    unnamed = [
        Candidate(field, at, 0)
        for at in sample.free()
        if at not in known and UNKNOWN in sample.terms(at) and "potential" not in sample.terms(at)
        if sample.is_numeric(at) and _is_plausible(sample, field, at)
    ]
    return sources if sample.is_pinned(field) else sources + unnamed[: 2 * _MOST]


def _why_results_serve_better(sample: Sample, fit: Fit) -> str | None:
    """Why to pass over the profit and work it out from the results, where that is safe."""
    profit = fit.profit
    if not profit or profit.at is None or profit.score == PINNED or sample.options.trust_profit:
        return None
    header, amounts = sample.header[profit.at], sample.amounts(profit.at)
    if profit.field == "return" or profit.score < USUAL:
        paid = amounts if profit.field == "return" else amounts + fit.wagers.stake
        if what := _instead_of_a_return(paid, fit.wagers, may_be_odds=profit.field == "return"):
            return f"{header!r} holds {what}, so it is not taken for money paid back"
    is_settled = profit.field == "return" or sample.units.loser_mark is not None
    if not is_settled and _is_what_bets_would_win(amounts, fit.wagers):
        sample.offer(profit.at, "to_win", WEAK)
        return f"{header!r} {returns.NO_LOSSES}"
    ats = [at for at in (fit.stake.at, profit.at) if at is not None]
    if (
        fit.fails
        and "result" in sample.positions
        and len({"units" in sample.terms(at) for at in ats}) == 2
    ):
        return f"the worth of a unit varies, so the results are used in place of {header!r}"
    return None


def _is_what_bets_would_win(amounts: Floats, wagers: Wagers) -> bool:
    """Whether a column has what the winners made, and an amount above zero for the losers too."""
    wins = wagers.grades(amounts)[(wagers.share > 0) & np.isfinite(amounts)]
    losses = filled(amounts[wagers.share < 0])
    # Commission leaves a winner a little short. So may a dead heat, but not time after time.
    is_winnings = share_of(wins >= (Grade.NEAR if len(wins) >= 3 else Grade.EXACT)) >= 0.8
    return is_winnings and len(losses) > 1 and share_of(losses >= 0) >= 0.8


def _instead_of_a_return(amounts: Floats, wagers: Wagers, *, may_be_odds: bool) -> str | None:
    """What "Payout" or "Winnings" is if it was written down when the bet was placed."""
    paid = (amounts > 0) & np.isfinite(wagers.odds) & (wagers.stake > 0)
    amounts, odds, stakes = amounts[paid], wagers.odds[paid], wagers.stake[paid]
    in_full = abs(amounts / stakes - odds) < 0.011
    per_unit = np.fmin(abs(amounts - odds), abs(amounts - odds + 1)) < 0.011
    per_unit &= (abs(stakes - 1) > 0.1) & ~in_full
    if may_be_odds and len(amounts) > 1 and share_of(per_unit) >= 0.8:
        return "the odds over again"
    has_no_results = not or_zero(wagers.share).any()
    is_too_lucky = len(odds) >= 5 and np.log(odds).sum() > np.log(_LUCKIEST_RUN)
    if has_no_results and is_too_lucky and paid[wagers.stake > 0].all() and in_full.all():
        return "what each bet would pay if it won"
    return None


def _with_format(sample: Sample, fits: list[Fit], shares: Floats) -> Fit:
    """Where no winner shows the format of the odds, go by an earlier read or by their range."""
    fit, at = fits[0], fits[0].odds.at
    if at is None or sample.options.odds_format:
        return fit
    question = f"format of {at}"
    if fit.shows_odds or (fit.stake.field == "contracts" and len(fit.grades)):
        sample.decide(question, fit.style or "", "")
        return fit
    styles = formats.likely(sample, at, shares)
    known = sample.decide(question, styles[0] if len(styles) == 1 else None, "?") or None
    if known in formats.possible(sample, at) and (known or len(styles) == 1 or "cents" in styles):
        styles = [known]
    if len(styles) > 1:
        raise formats.unclear(sample, at, styles)
    matching = [each for each in fits if each.odds == fit.odds and each.style == styles[0]]
    for_yes = "yes" in sample.terms(at)
    return next((each for each in matching if each.for_yes >= for_yes), (matching or fits)[0])
