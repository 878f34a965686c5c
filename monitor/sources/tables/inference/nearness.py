"""Reading a column of prices or chances in the format that brings it nearest the odds taken."""

from dataclasses import dataclass

import numpy as np

from monitor.sources.tables.inference import formats
from monitor.sources.tables.inference.sample import Sample, median, share_of
from monitor.stats.arrays import Floats

_PLAINLY_NEAR = 0.35
_DECISIVE = 4  # A log of odds.


@dataclass(frozen=True)
class Nearest:
    at: int
    style: str | None
    for_yes: bool
    odds: Floats
    gap: float  # The median distance from the odds taken, in logs. Infinite if there is none.

    def take(self, sample: Sample, field: str) -> None:
        sample.positions[field] = self.at
        if self.style == "decimal" and not formats.stated(sample, self.at):
            sample.answers[field] = "decimal"  # A signed cell is still American.
        elif self.style:
            sample.units.formats[field] = self.style
        elif sample.answers.get("odds") == "american" and self.gap < _PLAINLY_NEAR:
            sample.answers[field] = "american"
        sample.units.for_yes += [field] * self.for_yes


def nearest(
    sample: Sample,
    at: int,
    odds: Floats,
    styles: list[str | None] | None = None,
    won: Floats | None = None,
) -> Nearest:
    """For a market's price, `won` is above zero where the pick won and below where it lost."""
    usual = sample.units.formats.get("odds")
    usual = usual if usual in ("probability", "cents", "hong_kong", "fractional") else None
    if styles is None:
        styles = formats.possible(sample, at)
        if not formats.stated(sample, at):
            styles = [usual, *(each for each in styles if each != usual and each != "hong_kong")]
    options = []
    for rank, style in enumerate(styles):
        read = sample.odds(at, style)
        for_yes = False
        if formats.is_contract(style):
            no = sample.backs_no
            flipped = np.where(no, read / (read - 1), read)
            foretold = 0 if won is None else _for_yes_by_results(1 / read[no], won[no])
            gaps = _gaps(read, odds)[no], _gaps(flipped, odds)[no]
            for_yes = _is_for_yes(sample, at, *gaps, foretold)
            read = flipped if for_yes else read
        gap = median(_gaps(read, odds), np.inf)
        # Another format than the bets' own must fit clearly better, and read most of the cells.
        unread = 1 - np.isfinite(read).sum() / max(sample.values(at).total(), 1)
        options.append(
            (min(gap, 9) + 0.3 * (rank > 0) + unread, Nearest(at, style, for_yes, read, gap))
        )
    return min(options, key=lambda option: option[0])[1]


def _for_yes_by_results(chances: Floats, won: Floats) -> float:
    """The evidence that prices beside bets on NO are those of YES. Late prices lie far from the
    odds under either reading, but foretell the results under only one."""
    chances = chances.clip(0.01, 0.99)
    return float(np.nansum(np.sign(won) * np.log((1 - chances) / chances)))


def _is_for_yes(sample: Sample, at: int, own: Floats, flipped: Floats, foretold: float) -> bool:
    """Whether, on bets on NO, the column is nearer the odds when taken as the price of YES."""
    differs = abs(own - flipped) > 0.1
    share = share_of(flipped[differs] < own[differs])
    evidence = share > 0.5 if differs.sum() >= 3 and abs(share - 0.5) > 0.15 else None
    if abs(foretold) > _DECISIVE:
        evidence = foretold > 0
    if "yes" in sample.terms(at):
        evidence = True
    default = "odds" in sample.units.for_yes or bool(
        differs.any() and (own[differs] > 2 * flipped[differs] + 0.2).all()
    )
    return sample.decide(f"{at} is for YES", evidence, default)


def _gaps(read: Floats, odds: Floats) -> Floats:
    return abs(np.log(read / odds))
