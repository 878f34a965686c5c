"""Which column of bare figures says where a runner finished."""

import re
from functools import reduce
from itertools import compress
from operator import or_

import numpy as np

from monitor.errors import SourceError
from monitor.sources.tables.fields import PAID, key
from monitor.sources.tables.finishes import (
    FIGURE,
    FINISHES,
    MAY_PAY_A_PLACE,
    NON_FINISHER,
    OPEN_AFTER,
    PICKED_TO_PLACE,
    PLACES_IN_TERMS,
    TOP,
    read_finish,
)
from monitor.sources.tables.header_words import words_of
from monitor.sources.tables.inference.fits import each_way_rows
from monitor.sources.tables.inference.sample import Sample, filled, or_zero, share_of
from monitor.sources.tables.numbers import EACH_WAY_STAKE
from monitor.sources.tables.proposals import WEAK
from monitor.sources.tables.questions import Choice, UnclearFile
from monitor.sources.tables.vocabulary import is_lay
from monitor.stats.arrays import Floats

IS_HEADER = re.compile(
    "(fin|finish|finished|finishing|final)?(pos|position|place|placing)?"
).fullmatch
_OF_RUNNERS = {"horse", "runner", "dog", "greyhound", "jockey", "course", "racecourse"}
_BARE = r"^\d\d?([.,]0)?$|^\d\d? ?(/|of) ?\d\d?$"
_ONE_OR_NOUGHT = r"^[01]([.,]0)?$"
_MONEY = r"^[-+−(]\W?\d|[£$€]|\d[.,]\d*[1-9]"
_A_GAME = r" (vs?\.?|@) \D"
_A_SIDE = r"^(yes|no|up|down)$|(^| )(over|under)( ?[\d.]+|$)"
_KINDS = ("bet_type", "market")
_MOST_UNSETTLED = 0.2  # The share of finishes that may be rejected one by one.


def column(sample: Sample, profits: list[Floats]) -> int | None:
    """For a log with no other result. Such figures may also be a stall, a rank or a flag."""
    named, is_pinned = sample.candidates("result"), sample.is_pinned("result")
    words = {word for name in sample.header for word in words_of(name)}
    has_runners = not words.isdisjoint(_OF_RUNNERS)
    is_racing = has_runners or "race" in words
    headed = [at for at in sample.free() if IS_HEADER(key(sample.header[at]))]
    for at in named if is_pinned else [*named, *headed]:
        if not sample.share(at, _BARE) or sample.share(at, _is_position) < 0.6:
            continue
        is_filled = ~sample.blanks(at)
        if any(np.isfinite(profit[is_filled]).all() for profit in profits):
            continue
        if not (is_pinned or has_runners) and _is_two_sided(sample):
            return None
        if not is_pinned and _holds_other_figures(sample, at, profits):
            continue
        header = sample.header[at]
        is_flags = sample.share(at, _ONE_OR_NOUGHT) == sample.share(at, _BARE)
        has_faller = sample.share(at, NON_FINISHER) > 0
        # An empty column for the result or the money shows that the bets are open.
        awaits = bool(named) or (not profits and any(sample.candidates(x, WEAK) for x in PAID))
        if at in named:  # Beside runners' numbers, it may be the number of the winner.
            pick = sample.positions.get("selection")
            is_numbered = is_racing and pick is not None and sample.share(pick, _BARE) > 0.5
            is_sure = (is_racing and not (is_flags or is_numbered)) or has_faller or is_pinned
            awaits = not is_numbered or is_flags
        elif key(header).startswith("fin") and key(header) != "final":
            is_sure = has_faller or not is_flags
        else:  # A bare "Place" may be the number of places paid.
            is_rank = is_racing and not awaits and key(header) != "place"
            is_sure = has_faller or (is_rank and not is_flags)
        if sample.decide(f"finishes in {at}", is_sure or None, False):
            _refuse_unclear_cells(sample, at, profits)
            return at
        if not (awaits or profits):
            meaning = "1 is a bet that won" if is_flags else "it is where the pick finished"
            raise UnclearFile(
                f"the log has no results, unless they are the figures under {header!r}",
                Choice(meaning, {"columns": {"result": header}}),
                Choice("the column holds no results", {"ignore": [header]}),
            )
    return None


def _is_two_sided(sample: Sample) -> bool:
    """Nothing finishes third in a game, a total or a question."""
    tests = (("event", _A_GAME), ("selection", _A_SIDE), ("pick_side", _A_SIDE))
    return any(
        sample.share(sample.positions[name], pattern) > 0.5
        for name, pattern in tests
        if name in sample.positions
    )


def _holds_other_figures(sample: Sample, at: int, profits: list[Floats]) -> bool:
    """Whether they are a rank that the profits contradict, money, or the winner's number."""
    is_first = sample.numbers(at) == 1
    is_first &= ~sample.rows_where(sample.positions.get("side"), is_lay)
    if any(share_of(filled(profit[is_first]) <= 0) > _MOST_UNSETTLED for profit in profits):
        return True
    if at not in sample.candidates("result"):
        return False
    has_many_noughts = sample.share(at, "^0$") > 0.25 and "0" not in sample.options.results
    return "winner" in sample.terms(at) or has_many_noughts or sample.share(at, _MONEY) > 0


def refuse_unknown_places(sample: Sample, results: list[str | None]) -> None:
    """Without the places paid, only the winners among each-way and place bets could be counted."""
    if set(FINISHES).isdisjoint(results) or "result" not in sample.positions:
        return
    ends = np.array(results)
    header, is_behind = sample.header[sample.positions["result"]], ends == "behind"

    def says(pattern: str, *fields: str) -> np.ndarray:
        columns = {at for x in fields for at in (sample.positions.get(x), *sample.candidates(x))}
        return reduce(or_, (sample.rows_where(at, re.compile(pattern).search) for at in columns))

    def refuse_many(rows: np.ndarray, bets: str, remedy: str) -> None:
        if rows.sum() > 1 and share_of(rows[[x in FINISHES for x in results]]) > _MOST_UNSETTLED:
            raise SourceError(
                f"{header!r} does not settle {rows.sum():,} {bets}. Add {remedy} with each bet's "
                "profit or return"
            )

    others = [(ends == end) & says(bets, *_KINDS) for end, bets in OPEN_AFTER.items()]
    refuse_many(np.any(others, 0), "bets, such as forecasts or match-ups", "a column")
    if "winners" in sample.options.values:
        return
    for_places = each_way_rows(sample) | says(MAY_PAY_A_PLACE, *_KINDS)
    for_places |= says(EACH_WAY_STAKE, "stake") | says(PICKED_TO_PLACE, "selection")
    has_places = says(r"\d", "winners") | says(PLACES_IN_TERMS, "place_terms")
    has_places |= says(f"{TOP}|podium", *_KINDS) | says(TOP, "selection")
    is_untyped = ~for_places & ~says(".", *_KINDS, "each_way")
    if any("place" in sample.terms(at) for at in list(sample.candidates("odds"))[:1]):
        for_places |= is_untyped
    refuse_many(
        for_places & ~has_places & is_behind,
        "each-way or place bets, since nothing says how many places were paid",
        "a column headed Places, or one",
    )
    if not sample.options.values.keys() & {*_KINDS, "each_way"}:
        _ask_type(sample, is_untyped & is_behind)


def _ask_type(sample: Sample, is_behind: np.ndarray) -> None:
    """The places paid may describe the race, or show that the bet was for a place."""
    at = sample.positions["result"]
    for places in list(sample.candidates("winners"))[:1]:
        figures = sample.text(at).str.to_lowercase().str.extract(FIGURE).cast(float).to_numpy()
        if (is_behind & (figures <= sample.numbers(places))).any():
            raise UnclearFile(
                f"some picks finished within the {sample.header[places]!r}, and nothing says "
                "whether those bets were to win or for a place",
                *(
                    Choice(f"bets with no type are {kind} bets", {"values": {"bet_type": kind}})
                    for kind in ("win", "each way", "place")
                ),
            )


def _is_position(cell: str) -> bool:
    return bool(re.match(_ONE_OR_NOUGHT, cell) or re.match(FIGURE, cell) or read_finish(cell, {}))


def _refuse_unclear_cells(sample: Sample, at: int, profits: list[Floats]) -> None:
    """To reject these row by row would leave out only losers."""
    unpaid = sum((abs(or_zero(profit)) for profit in profits), np.zeros(sample.height)) == 0
    for cell in dict.fromkeys(filter(None, compress(sample.cells(at), unpaid))):
        if cell.lower() in ("0", "0.0", "p") and not read_finish(cell, sample.options.results):
            meanings = {"lost": "the bet lost", "placed": "it was placed"}
            if cell[0] == "0":
                meanings = {"lost": "the bet lost", "void": "it did not run", "open": "not run yet"}
            raise UnclearFile(
                f"{sample.header[at]!r} has {cell!r} among its finishing positions",
                *(Choice(label, {"results": {cell: ours}}) for ours, label in meanings.items()),
            )
