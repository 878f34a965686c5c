"""Columns of scored bets as compact arrays, cut into the runs that make pages.

A column is encoded whole wherever it can be, since most of the cost of encoding a page is fixed.
"""

from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple, cast

import numpy as np
import polars as pl
from numpy.typing import NDArray

from monitor.columns import TIME
from monitor.ledger import joined_texts

_SLOTS = 2**16
_FEW_TEXTS = 64  # So few are listed in every run, whether or not it has them all.


class Encoded(NamedTuple):
    """Its fields are those of `scored_columns`, which `migrations/caches.sql` describes."""

    cells: NDArray[Any]
    power: int = 0
    texts: bytes = b""
    edges: bytes = b""
    lowered: bytes = b""

    def cut(self, run: slice) -> "Encoded":
        return self if len(self.cells) == 1 else Encoded(self.cells[run], *self[1:])


def in_runs(column: pl.Series, runs: Sequence[slice]) -> Iterator[Encoded]:
    """Each run of a column that is not blank throughout."""
    if column.dtype != pl.String:
        return map(Encoded(*_numbers(column)).cut, runs)
    hashes = column.hash()
    if cast(int, hashes.approx_n_unique()) < _FEW_TEXTS:
        return map(_texts(column, hashes.to_numpy()).cut, runs)
    return (_texts(column[run], hashes.to_numpy()[run]) for run in runs)


def widened(cells: NDArray[Any], power: int) -> NDArray[Any]:
    """The numbers themselves, from cells that count in a power of ten."""
    if not power:
        return cells
    scale = np.float64(10 ** abs(power))
    wide: NDArray[np.float64] = cells * scale if power > 0 else cells / scale
    return wide


def kind_of_edges(texts: bytes) -> Literal["H", "I"]:
    return "H" if len(texts) < 2**16 else "I"


def _texts(column: pl.Series, hashes: NDArray[np.uint64]) -> Encoded:
    codes, distinct = _coded(column, hashes)
    texts = joined_texts.joined(distinct)
    lengths = distinct.str.len_bytes().to_numpy() + 1  # With the edge before each.
    edges = np.concatenate([[0], lengths.cumsum(dtype=int), [len(texts)]])
    edges = edges.astype(kind_of_edges(texts))
    return Encoded(codes, 0, texts, edges.tobytes(), joined_texts.lowered(distinct, texts))


def _numbers(column: pl.Series) -> tuple[NDArray[Any], int]:
    """Narrow cells that hold the column exactly, and the power of ten that they count in.

    A blank is NaN. Most prices and stakes are whole hundredths, and most times whole seconds.
    """
    dtype = column.dtype
    numbers = column.to_physical() if dtype == TIME else column
    cells = (numbers.cast(pl.Float64) if column.has_nulls() else numbers).to_numpy()
    cells = cells[:1] if cells[0] == cells[-1] and (cells == cells[0]).all() else cells
    power = -2 if dtype == pl.Float64 else 6 if dtype == TIME else 0
    if cells.dtype == bool or abs((first := cells[0].item()) - round(first, -power)) > 0:
        return cells, 0
    with np.errstate(over="ignore"):
        counts = np.rint(cells * 10.0**-power) if power else cells
    known = counts[~np.isnan(counts)] if column.has_nulls() else counts
    low, high = known.min().item(), known.max().item()
    if not max(-low, high) < 2**32:
        return cells, 0
    narrow = counts.astype("f" if low < 0 or known is not counts else np.min_scalar_type(int(high)))
    exact = np.count_nonzero(widened(narrow, power) == cells) == len(known)
    return (narrow, power) if exact else (cells, 0)


def _coded(column: pl.Series, hashes: NDArray[np.uint64]) -> tuple[NDArray[Any], pl.Series]:
    """Each cell's place among some texts, or after them for a blank, and those texts.

    A text whose hash shares its slot with another's is listed for each of its cells. That wastes a
    little room, and spares sorting the column.
    """
    if hashes[0] == hashes[-1] and (hashes == hashes[0]).all():
        return np.zeros(1, np.uint8), column[:1].drop_nulls()
    rows, slots = np.arange(len(column)), hashes.view(np.int64) & (_SLOTS - 1)
    table = np.empty(_SLOTS, np.int32)
    table[slots] = rows
    alike = table.take(slots)
    alike = np.where(hashes.take(alike) == hashes, alike, rows)
    listed = alike == rows
    if column.has_nulls():
        listed &= column.is_not_null().to_numpy()
    if len(examples := listed.nonzero()[0]) == len(rows):
        return rows.astype(np.min_scalar_type(len(rows))), column
    texts = column[pl.Series(examples.astype(np.uint32))]
    places = np.full(len(rows), len(examples), np.min_scalar_type(len(examples)))
    places[examples] = rows[: len(examples)]
    return places.take(alike), texts
