"""Which column of bare figures says where a runner finished."""

import re

import numpy as np

from monitor.errors import SourceError
from monitor.sources.tables.fields import key
from monitor.sources.tables.finishes import (
    FIGURE,
    FINISHES,
    MAY_PAY_A_PLACE,
    NON_FINISHER,
    PLACES_IN_TERMS,
    read_finish,
)
from monitor.sources.tables.header_words import words_of
from monitor.sources.tables.inference.fits import each_way_rows
from monitor.sources.tables.inference.sample import Sample, share_of
from monitor.sources.tables.numbers import EACH_WAY_STAKE
from monitor.sources.tables.questions import Choice, UnclearFile
from monitor.stats.arrays import Floats

IS_HEADER = re.compile(
    "(fin|finish|finished|finishing|final)?(pos|position|place|placing)?"
).fullmatch
_OF_RACING = {"horse", "runner", "dog", "greyhound", "jockey", "course", "racecourse", "race"}
_BARE = r"^\d\d?([.,]0)?$|^\d\d? ?(/|of) ?\d\d?$"
_ONE_OR_NOUGHT = r"^[01]([.,]0)?$"
_MOST_UNSETTLED = 0.2  # The share of finishes that may be rejected one by one.


def column(sample: Sample, profits: list[Floats]) -> int | None:
    """For a log with no other result. Such figures may also be a stall, a rank or a flag."""
    named = sample.candidates("result")
    headed = [at for at in sample.free() if IS_HEADER(key(sample.header[at]))]
    for at in named if sample.is_pinned("result") else [*named, *headed]:
        if not sample.share(at, _BARE) or sample.share(at, _is_position) < 0.6:
            continue
        is_filled = ~sample.blanks(at)
        if any(np.isfinite(profit[is_filled]).all() for profit in profits):
            continue
        header = sample.header[at]
        is_flags = sample.share(at, _ONE_OR_NOUGHT) == sample.share(at, _BARE)
        is_racing = any(_OF_RACING.intersection(words_of(name)) for name in sample.header)
        has_faller = sample.share(at, NON_FINISHER) > 0
        if at in named:
            is_sure = (is_racing and not is_flags) or has_faller or sample.is_pinned("result")
        elif key(header).startswith("fin"):
            is_sure = has_faller or not is_flags
        else:  # A bare "Place" may be the number of places paid.
            is_rank = is_racing and not named and key(header) != "place"
            is_sure = has_faller or (is_rank and not is_flags)
        if sample.decide(f"finishes in {at}", is_sure or None, False):
            _refuse_unclear_cells(sample, at)
            return at
        if not (named or profits):
            meaning = "1 is a bet that won" if is_flags else "it is where the pick finished"
            raise UnclearFile(
                f"the log has no results, unless they are the figures under {header!r}",
                Choice(meaning, {"columns": {"result": header}}),
                Choice("the column holds no results", {"ignore": [header]}),
            )
    return None


def refuse_unknown_places(sample: Sample, results: list[str | None]) -> None:
    """Without the places paid, only the winners among each-way and place bets could be counted."""
    if "behind" not in results or "winners" in sample.options.values:
        return
    for_places = each_way_rows(sample)
    for name in ("bet_type", "market"):
        at = sample.positions.get(name)
        for_places |= sample.rows_where(at, re.compile(MAY_PAY_A_PLACE).search)
    for at in sample.candidates("stake"):
        for_places |= sample.rows_where(at, re.compile(EACH_WAY_STAKE).search)
    for name, pattern in (
        ("winners", r"\d"),
        ("place_terms", PLACES_IN_TERMS),
        ("market", r"(?i)\btop ?\d"),
    ):
        for at in (sample.positions.get(name), *sample.candidates(name)):
            for_places &= ~sample.rows_where(at, re.compile(pattern).search)
    unsettled = (for_places & (np.array(results) == "behind"))[[x in FINISHES for x in results]]
    if unsettled.sum() > 1 and share_of(unsettled) > _MOST_UNSETTLED:
        raise SourceError(
            f"{sample.header[sample.positions['result']]!r} does not settle {unsettled.sum():,} "
            "each-way or place bets, since nothing says how many places were paid. Add a column "
            "headed Places, or one with each bet's profit or return"
        )


def _is_position(cell: str) -> bool:
    return bool(re.match(_ONE_OR_NOUGHT, cell) or re.match(FIGURE, cell) or read_finish(cell, {}))


def _refuse_unclear_cells(sample: Sample, at: int) -> None:
    """To reject these row by row would leave out only losers."""
    for cell in sample.values(at):
        if cell.lower() in ("0", "0.0", "p") and not read_finish(cell, sample.options.results):
            meanings = {"lost": "the bet lost", "placed": "it was placed"}
            if cell[0] == "0":
                meanings = {"lost": "the bet lost", "void": "it did not run", "open": "not run yet"}
            raise UnclearFile(
                f"{sample.header[at]!r} has {cell!r} among its finishing positions",
                *(Choice(label, {"results": {cell: ours}}) for ours, label in meanings.items()),
            )
