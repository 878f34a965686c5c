"""Trying every way to read the odds, the stake and the profit against one another."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import product

import numpy as np

from monitor import each_way
from monitor.sources.tables.arithmetic import Grade, Wagers
from monitor.sources.tables.inference import formats
from monitor.sources.tables.inference.sample import Sample, filled, median, share_of
from monitor.sources.tables.numbers import EACH_WAY_STAKE
from monitor.sources.tables.proposals import USUAL, WEAK
from monitor.sources.tables.vocabulary import read_flag
from monitor.stats.arrays import Floats, Ints

_CREDIT = np.array([0, 0.15, 0.7, 1])  # By grade.
_SAYS_EACH_WAY = re.compile(EACH_WAY_STAKE).search
_FIT = 400  # Points for a perfect fit. A header's name is worth a hundred at most.


def _no_grades() -> Ints:
    return np.zeros(0, np.int64)


@dataclass(frozen=True)
class Candidate:
    """A column, and the field that it would be read as."""

    field: str
    at: int | None  # None for a level stake.
    score: float


@dataclass(frozen=True)
class Fit:
    """One way to read a table's money, and how well the profits bear it out."""

    odds: Candidate
    style: str | None
    for_yes: bool
    stake: Candidate
    profit: Candidate | None
    wagers: Wagers
    profits: Floats
    scale: float = 1.0  # Of the profit's unit to the stake's.
    per_unit: bool = False
    each_part: bool | None = None  # Whether the profits show an each-way bet to cost two stakes.
    spare: int | None = None  # The column that has the odds where the chosen one is blank.
    wins: Ints = field(default_factory=_no_grades)  # The grades of the bets that were checked.
    losses: Ints = field(default_factory=_no_grades)
    worth: float = 0.0

    @property
    def sources(self) -> list[Candidate]:
        return [each for each in (self.odds, self.stake, self.profit) if each]

    @property
    def grades(self) -> Ints:
        return np.concatenate((self.wins, self.losses))

    @property
    def shows_odds(self) -> bool:
        return share_of(self.wins >= Grade.NEAR) >= 0.5

    @property
    def is_proven(self) -> bool:
        """Whether it fits well enough to be believed without help from the headers."""
        least = 2 if all(each.score for each in self.sources) else 3
        both_agree = self.shows_odds and share_of(self.losses >= Grade.NEAR) >= 0.8
        is_exact = share_of(self.grades == Grade.EXACT) >= 0.6
        # Losers say nothing of the odds, and one winner may fit some column or other by chance.
        both_agree &= bool(self.odds.score) or len(self.wins) > 1
        return both_agree and is_exact and len(self.grades) >= least and not self.fails

    @property
    def fails(self) -> bool:
        """Whether the profits contradict the rest throughout, or for all winners or all losers."""
        # A stake that was itself worked out from the profits has to explain nearly all of them.
        is_inferred = self.stake.at is None or self.scale != 1
        least, share = (2, 0.8) if is_inferred else (5, 0.2)
        if len(self.grades) >= least and share_of(self.grades >= Grade.NEAR) < share:
            return True
        return any(
            len(grades) >= least and share_of(grades == Grade.IMPOSSIBLE) >= 0.8
            for grades, least in ((self.wins, 3), (self.losses, 3), (self.grades, 2))
        )

    @property
    def signature(self) -> list[object]:
        profit = self.profit and self.profit.at
        return [self.odds.at, self.style, self.for_yes, self.stake.field, self.stake.at, profit]


def from_returns(returns: Floats, stakes: Floats) -> Floats:
    """The profits. A return below zero is what the bet lost."""
    return np.where(returns < 0, returns, returns - stakes)


def shows_lays(sample: Sample, odds: int) -> int | None:
    """The column that shows every bet to be a lay, by its header or by holding a lay's risk."""
    if "side" in sample.positions:
        return None
    if "lay" in sample.terms(odds):
        return odds
    for at in range(len(sample.header)):
        if sample.terms(at) == {"lay", "pick"} and not sample.blanks(at).any():
            return at

    def columns(name: str) -> list[int]:
        return [sample.positions[name]] if name in sample.positions else [*sample.candidates(name)]

    for at, stake in product(columns("liability"), columns("stake")):
        risks, stakes = sample.amounts(at), sample.amounts(stake)
        fits = abs(risks - stakes * (sample.numbers(odds) - 1)) < 0.011
        # At evens a back risks as much as a lay.
        if share_of(fits) > 0.9 and (abs(risks - stakes)[fits] > 0.011).any():
            return at
    return None


def lays_only(sample: Sample, odds: int) -> bool:
    return shows_lays(sample, odds) is not None


def each_way_rows(sample: Sample) -> np.ndarray:
    at = sample.positions.get
    found = sample.rows_where(at("each_way"), read_flag)
    for name in each_way.PATTERNS:
        found |= sample.rows_where(at(name), partial(each_way.says_so, name))
        found |= each_way.says_so(name, str(sample.options.values.get(name, "")))
    if at("each_way") is None:
        terms = sample.rows_where(next(iter(sample.candidates("place_terms")), None), bool)
        found |= terms & ~sample.rows_where(at("bet_type"), bool) if terms.any() else False
    return found


class Search:
    def __init__(self, sample: Sample, base: Wagers) -> None:
        """`base` has all that is known before the odds and the stake are chosen."""
        self._sample, self._base = sample, base
        self._no = sample.backs_no
        self._is_each_way = each_way_rows(sample)

    def fits(
        self, odds: list[Candidate], stakes: list[Candidate], profits: list[Candidate]
    ) -> list[Fit]:
        """Every way to combine these columns, the best first."""
        maybe_profits: list[Candidate | None] = [*profits] or [None]
        found = [
            self.graded(each)
            for price in odds
            for priced in self._prices(price)
            for stake, profit in product(stakes, maybe_profits)
            if stake.field != "contracts" or priced.wagers.in_cents
            if stake.field != "liability" or priced.wagers.lay.all()
            if len(ats := [s.at for s in (price, stake, profit) if s and s.at is not None])
            == len(set(ats))
            for each in self._scaled(self._each_way(self._staked(priced, stake, profit)))
        ]
        return sorted(found, key=lambda fit: -fit.worth)

    def _prices(self, price: Candidate) -> Iterator[Fit]:
        """A fit for each format of one column of odds, as yet with no stake or profit."""
        sample, at, base = self._sample, price.at, self._base
        plain = Fit(price, None, False, price, None, base, base.odds)
        if at is None:  # The settings give every bet's odds.
            yield plain
            return
        styles = formats.possible(sample, at)
        if sample.options.odds_format and not formats.stated(sample, at):
            styles = [sample.options.odds_format]
        for style in styles:
            is_contract, (odds, spare) = formats.is_contract(style), self._odds(at, style)
            wagers = replace(
                base, odds=odds, in_cents=is_contract, lay=base.lay | lays_only(sample, at)
            )
            fit = replace(plain, style=style, spare=spare, wagers=wagers)
            given = sample.options.yes_prices if is_contract else False
            if not given:
                yield fit
            if given or (given is None and self._no.any()):
                exits = np.where(self._no, 1 - wagers.exit_price, wagers.exit_price)
                flipped = np.where(self._no, odds / (odds - 1), odds)
                yield replace(
                    fit, for_yes=True, wagers=replace(wagers, odds=flipped, exit_price=exits)
                )

    def _odds(self, at: int, style: str | None) -> tuple[Floats, int | None]:
        """Odds that are filled in on some rows only, such as boosted ones, stand beside others."""
        sample, odds = self._sample, self._sample.odds(at, style)
        is_blank = sample.blanks(at)
        for spare in sample.candidates("odds", WEAK) if 0 < is_blank.sum() < len(odds) else ():
            other = sample.odds(spare, style)
            if np.isfinite(other[is_blank]).any() and median(abs(np.log(other / odds)), 0) < 0.4:
                return np.where(is_blank, other, odds), spare
        return odds, None

    def _staked(self, fit: Fit, stake: Candidate, profit: Candidate | None) -> Fit:
        sample, wagers = self._sample, fit.wagers
        per_stake = {"contracts": wagers.odds, "liability": wagers.odds - 1}
        stakes = sample.amounts(stake.at) / per_stake.get(stake.field, 1)
        given = sample.options.values.get("stake", np.nan if stake.at is not None else 1)
        stakes = np.where(np.isnan(stakes), given if isinstance(given, int | float) else 1, stakes)
        share = np.where(stakes <= 0, 0, wagers.share)
        profits = sample.amounts(profit.at if profit else None)
        if profit and profit.field == "return":
            # Some sheets show what a bet would have paid, whatever became of it.
            would_pay = (abs(profits - stakes * wagers.odds) < 0.011) & (share < 0)
            profits = np.where(would_pay | wagers.lay, np.nan, from_returns(profits, stakes))
        wagers = replace(wagers, stake=stakes, share=share)
        return replace(fit, stake=stake, profit=profit, wagers=wagers, profits=profits)

    def _each_way(self, fit: Fit) -> Fit:
        """Out of its whole outlay, an each-way bet wins or loses no more than a single would."""
        if not fit.profit or fit.stake.at is None:
            return fit
        is_each_way = self._is_each_way
        if self._sample.holds(fit.stake.at, EACH_WAY_STAKE):
            is_each_way = is_each_way | self._sample.rows_where(fit.stake.at, _SAYS_EACH_WAY)
        if not is_each_way.any():
            return fit
        wagers, is_return = fit.wagers, fit.profit.field == "return"
        share = wagers.shares(fit.profits)
        # A return tells only if it is a winner's. One that was only placed is smaller.
        tells = fit.profits + wagers.stake > wagers.stake * wagers.odds / 2 if is_return else share
        sizes = np.where(tells, fit.profits / wagers.gross(share), np.nan)
        if not len(own := filled(sizes[is_each_way])):
            return fit
        size = np.quantile(own, 0.9, method="higher")
        if not median(sizes[~is_each_way], 1) < 1.05 < size < 2.01:
            return replace(fit, each_part=False)
        extra = np.where(is_each_way, wagers.stake, 0)
        wagers = replace(wagers, stake=wagers.stake + extra)
        return replace(fit, each_part=True, wagers=wagers, profits=fit.profits - is_return * extra)

    def _scaled(self, fit: Fit) -> Iterator[Fit]:
        """The fit as it is, and with the stake in another unit than the profit."""
        yield fit
        is_as_given = self._sample.options.trust_profit and fit.stake.at is not None
        if not fit.profit or fit.profit.field == "return" or is_as_given:
            return
        sample, wagers = self._sample, fit.wagers
        terms = [sample.terms(s.at) if s.at is not None else set() for s in (fit.stake, fit.profit)]
        share = wagers.shares(fit.profits)
        ratios = np.where(share != 0, fit.profits / wagers.gross(share), np.nan)
        lost = ratios[share < 0]
        scale = float(f"{median(lost, median(ratios, 1)):.4g}")
        is_level = fit.stake.at is None and "stake" not in sample.options.values
        is_shown = (len(lost) and np.isfinite(ratios).sum() > 1) or np.isfinite(ratios).sum() > 2
        if not (is_shown or is_level or ("units" in terms[0]) != ("units" in terms[1])):
            scale = sample.decide("scale", None, 1.0)
        if scale > 0 and abs(np.log(scale)) > (0 if is_level else 0.4):
            yield replace(fit, scale=scale, wagers=replace(wagers, stake=wagers.stake * scale))
        if terms[1] & {"units", "roi"} and fit.stake.at is not None:
            yield replace(fit, per_unit=True, profits=fit.profits * wagers.stake)

    def graded(self, fit: Fit) -> Fit:
        sample, wagers = self._sample, fit.wagers
        worth = sum(min(each.score, 100) for each in fit.sources)
        worth += 100 * share_of(np.isfinite(wagers.odds)) + 40 * share_of(wagers.stake > 0)
        worth -= 12 * (fit.scale != 1 and fit.stake.at is not None) + 25 * fit.per_unit
        worth -= 90 * bool(fit.profit and fit.profit.field == "return")  # A profit says more.
        worth -= 2 * (fit.spare is not None) + 1 * fit.for_yes + 0.5 * (fit.style is not None)
        worth += 30 * (fit.signature == sample.settled.get("money"))
        if fit.wagers.in_cents and fit.stake.at is not None and fit.stake.score >= USUAL:
            # On a prediction market a plain "size" is as often a number of contracts.
            worth -= 35 * (sample.header[fit.stake.at].lower() == "size")
        if not fit.profit:
            return replace(fit, worth=worth)
        share, grades = wagers.shares(fit.profits), wagers.grades(fit.profits)
        # A row without a stake is no bet if another column has one, and shows nothing if none has.
        checked = np.isfinite(wagers.stake) | (fit.profits != 0)
        masks = checked & (share > 0), checked & (share < 0)
        credits = [_CREDIT[grades[mask]].mean() for mask in masks if mask.any()]
        # A blank price or stake counts against its column, but contradicts nothing.
        is_whole = np.isfinite(wagers.stake) & (np.isfinite(wagers.odds) | (share < 0))
        sides = [grades[mask & is_whole] for mask in masks]
        settled = np.nan_to_num(wagers.share) != 0
        coverage = share_of(np.isfinite(fit.profits[settled])) if settled.any() else 1
        unchecked = 0.3 if np.isfinite(fit.profits).any() else 0.25
        worth += _FIT * (np.mean(credits) * (0.7 + 0.3 * coverage) if credits else unchecked)
        return replace(fit, wins=sides[0], losses=sides[1], worth=float(worth))
