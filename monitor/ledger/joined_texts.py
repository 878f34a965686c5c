"""Many texts joined end to end, which are quick to store and to search without being decoded.

A column of text is held as its distinct texts and then a blank, and each row's place among them.
Polars could test them, but making a Series of each page's texts takes
many times as long as searching their bytes.
"""

import operator
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
import polars as pl
from numpy.typing import NDArray

from monitor.ledger.bet_filter import Condition
from monitor.stats.arrays import Ints

Bytes: TypeAlias = NDArray[np.uint8]
Truths: TypeAlias = NDArray[np.bool_]
_EDGE, _NOTHING = b"\xff", b"\xfe"  # An edge stands before each text. UTF-8 holds neither byte.
BLANK = _EDGE + _NOTHING
_ORDERS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
_LOWER = np.frombuffer(bytes(range(256)).lower(), np.uint8)
# How each byte sorts, in any case. A text ends at an edge, and sorts before any longer one.
_RANKS = np.array([*_LOWER[: ord(_NOTHING)], np.nan, -1], np.float32)
_SAMPLE = 2000  # The first bytes of a list, which show what is rare in it.
_SPARSE = 2  # Once fewer of those may start a match, only the possible starts are checked.
AT_ONCE = 2**19  # Bytes. More would not stay in the processor's cache between probes.
FEW = 8  # Once only one text in so many may pass, those are picked out and searched alone.
CASE = 0x20  # The one bit by which an ASCII letter differs from its capital.


def joined(texts: pl.Series) -> bytes:
    """A list of these texts, none of which is blank, and then a blank."""
    return _EDGE.join([b"", *texts.cast(pl.Binary).to_list(), _NOTHING])


def lowered(texts: pl.Series, as_joined: bytes) -> bytes:
    """The list in lower case, as polars would put it. It is empty if only ASCII letters change."""
    if np.count_nonzero(np.frombuffer(as_joined, np.uint8) > 127) == len(texts) + len(BLANK):
        return b""
    lower = joined(texts.str.to_lowercase())
    return b"" if lower == as_joined.lower() else lower


def as_series(texts: bytes) -> pl.Series:
    """What stands at each place."""
    cells: list[Any] = texts.split(_EDGE)[1:]
    if _NOTHING in texts:
        cells = [None if each == _NOTHING else each for each in cells]
    return pl.Series(cells, dtype=pl.Binary).cast(pl.String)


def edges(texts: Bytes) -> Ints:
    """Where each place starts, and then where the last ends."""
    return np.concatenate([(texts == ord(_EDGE)).nonzero()[0], [len(texts)]])


def chained(lists: Sequence[tuple[bytes, Ints]]) -> tuple[Bytes, Ints]:
    """One list of the texts of several, and its `edges`, given theirs."""
    texts = np.frombuffer(b"".join([own for own, _ in lists]), np.uint8)
    starts, place, offset = np.empty(sum(len(own) - 1 for _, own in lists) + 1, int), 0, 0
    for own, its_edges in lists:
        np.add(its_edges, offset, out=starts[place : place + len(its_edges)], dtype=int)
        place, offset = place + len(its_edges) - 1, offset + len(own)
    return texts, starts


def picked(texts: Bytes, starts: Ints, places: Ints) -> bytes:
    """What stands at some places, joined in their order. `starts` are the `edges`."""
    firsts = starts[places]
    lengths = starts[places + 1] - firsts
    shifts = np.repeat(firsts - (lengths.cumsum() - lengths), lengths)
    return bytes(texts[shifts + np.arange(len(shifts))].data)


def meeting(
    texts: Bytes, starts: Ints, conditions: Sequence[Condition], among: Truths | None = None
) -> Truths:
    """Whether each place is `among` some and meets all the conditions. `starts` are the `edges`.

    Unless the conditions mind case, give the texts `lowered` wherever that changes them.
    """
    if among is None or np.count_nonzero(among) > len(among) // FEW:
        met = _meeting(texts, starts, conditions[0])
        met = met if among is None else met & among
        return meeting(texts, starts, conditions[1:], met) if conditions[1:] else met
    met = among.copy()
    if len(places := among.nonzero()[0]):
        own = np.frombuffer(picked(texts, starts, places) + _EDGE, np.uint8)
        met[places] = meeting(own, edges(own)[:-1], conditions)
    return met


def part_sought(condition: Condition) -> bytes:
    """What joined texts hold wherever one is or contains the condition's value."""
    if (value := condition.sought) is None:
        return BLANK
    parts = {"~": value, "lacks ending": value + _EDGE}
    return parts.get(condition.comparison, _EDGE + value + _EDGE)


def _meeting(texts: Bytes, starts: Ints, condition: Condition) -> Truths:
    comparison, value = condition.comparison, condition.sought
    if condition.bound is not None:
        cells = as_series(texts[: starts[-1]].tobytes())
        return pl.select(condition.test(pl.lit(cells))).to_series().to_numpy(writable=True)
    if value is not None and comparison in _ORDERS:
        ordered: Truths = _ORDERS[comparison](_compared(texts, starts, value), 0)
        return ordered
    met = np.zeros(len(starts) - 1, bool)
    if len(found := _occurrences(texts, part_sought(condition), minding_case=condition.minds_case)):
        met[starts.searchsorted(found, "right") - 1] = True
    return ~met if comparison in ("!=", "lacks ending") else met


def _compared(texts: Bytes, starts: Ints, value: bytes) -> NDArray[np.float32]:
    """Below zero where a text sorts before the value, above it where after, and NaN for a blank."""
    places = starts[:-1].astype(int) + 1
    own = _RANKS.take(texts.take(places))
    signs: NDArray[np.float32] = own - np.float32(value[0] if value else -1)
    tied = (signs == 0).nonzero()[0]
    for n, byte in enumerate([*value, -1][1:], 1):
        if not len(tied):
            break
        signs[tied] = own = _RANKS.take(texts.take(places.take(tied) + n)) - byte
        tied = tied[own == 0]
    return signs


def _occurrences(text: Bytes, part: bytes, *, minding_case: bool) -> Ints:
    """Where the part starts. Its rarest bytes are looked for first."""
    sample = text[:_SAMPLE].tobytes().lower()
    order = sorted(range(len(part)), key=lambda n: sample.count(part[n]))
    probes = [(n, part[n], not minding_case and part[n : n + 1].islower()) for n in order]
    firsts = range(0, len(text) - len(part) + 1, AT_ONCE)
    found = [_probed(text[n : n + AT_ONCE + len(part) - 1], probes) + n for n in firsts]
    return found[0] if len(found) == 1 else np.concatenate([np.zeros(0, int), *found])


def _probed(text: Bytes, probes: list[tuple[int, int, bool]]) -> Ints:
    """Each probe is an offset, the byte to find there, and whether its capital will do."""
    room, versions, left = len(text) - len(probes) + 1, (text, text | CASE), iter(probes)
    likely = np.ones(room, bool)
    for n, byte, any_case in left:
        likely &= versions[any_case][n : n + room] == byte
        if np.count_nonzero(likely[:_SAMPLE]) < _SPARSE:
            break
    starts: Ints = likely.nonzero()[0]
    for n, byte, any_case in left:
        if len(starts):
            starts = starts[versions[any_case][n:].take(starts) == byte]
    return starts
