"""Pages of scored bets as plain arrays, with a row of the ledger for each column of each page.

One column, or a few bets, can then be read in a small part of the time that a whole page takes.
"""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from monitor.errors import LedgerError
from monitor.ledger import column_encoding, joined_texts, text_index
from monitor.ledger.bet_filter import dtype_of
from monitor.ledger.column_encoding import Encoded, kind_of_edges, widened
from monitor.ledger.database import Ledger
from monitor.stats.arrays import Ints

# A column whose distinct texts take many bytes a bet, as ids do, has a second row under this
# prefix, whose cells are their `text_index`.
INDEX, _INDEXED_BYTES = "index:", 5
_FEW_BETS = 200  # To a page. So few are picked out sooner by plain Python than by NumPy.
_NO_TEXT = pl.Series(dtype=pl.String)


class Rows(NamedTuple):
    """Some of a page's bets, by their positions in it."""

    page: int
    positions: Ints


class StoredColumn(NamedTuple):
    """A row of `scored_columns`, which `migrations/caches.sql` describes."""

    page: int
    name: str
    kind: str
    power: int
    checksum: int
    cells: bytes
    texts: bytes
    edges: bytes
    lowered: bytes

    @property
    def array(self) -> NDArray[Any]:
        return np.frombuffer(self.cells, self.kind)

    @property
    def starts(self) -> memoryview:
        return memoryview(self.edges).cast(kind_of_edges(self.texts))

    def searched(self, *, minding_case: bool) -> tuple[bytes, Ints]:
        """Its texts as a search needs them, and their edges."""
        if self.lowered and not minding_case:
            return self.lowered, joined_texts.edges(np.frombuffer(self.lowered, np.uint8))
        return self.texts, np.frombuffer(self.edges, kind_of_edges(self.texts))


def write(ledger: Ledger, bets: pl.DataFrame, pages: dict[int, slice]) -> None:
    """Store runs of these bets as the pages with these ids."""

    def row(page: int, name: str, encoded: Encoded) -> tuple[object, ...]:
        cells, power, *texts = encoded
        blobs = cells.tobytes(), *texts
        return page, name, cells.dtype.char, power, _checksum(blobs), *blobs

    def rows() -> Iterator[tuple[object, ...]]:
        runs = list(pages.values())
        columns = [(each, column_encoding.in_runs(each, runs)) for each in bets if each.count()]
        for page, run in pages.items():
            for column, encoded in columns:
                own = next(encoded)
                if not column.has_nulls() or column[run].count():
                    yield row(page, column.name, own)
                if len(own.texts) > _INDEXED_BYTES * (run.stop - run.start):
                    index = text_index.of(own.lowered or own.texts)
                    yield row(page, INDEX + column.name, Encoded(index))

    ledger.run_many("INSERT INTO scored_columns VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", rows())


def remove(ledger: Ledger, page: int) -> None:
    ledger.run("DELETE FROM scored_columns WHERE page = ?", page)


def check(ledger: Ledger) -> None:
    """Raise `LedgerError` if any column is damaged."""
    for _ in _checked(ledger.each("SELECT * FROM scored_columns")):
        pass


def read(ledger: Ledger, parts: Sequence[Rows], names: Collection[str]) -> pl.DataFrame:
    """These bets in this order, with those of the named columns that any of their pages has."""
    sizes = {page: len(positions) for page, positions in parts}
    few = sum(sizes.values()) <= _FEW_BETS * len(parts)
    wanted: dict[int, Any] = {page: own.tolist() if few else own for page, own in parts}
    take, join = (_values, _series_of_values) if few else (_array, _series_of_arrays)
    found = defaultdict[str, dict[int, Any]](dict)
    for column in stored(ledger, list(sizes), names):
        found[column.name][column.page] = take(column, wanted[column.page])
    return pl.DataFrame({name: join(dtype_of(name), own, sizes) for name, own in found.items()})


def stored(ledger: Ledger, pages: list[int], names: Collection[str]) -> Iterator[StoredColumn]:
    """The named columns of these pages. A page lacks those that are blank throughout."""
    sql = (
        "SELECT s.* FROM json_each(?) AS p CROSS JOIN scored_columns AS s"
        f" ON page = p.value AND name IN ({', '.join('?' * len(names))})"
    )
    return _checked(ledger.each(sql, json.dumps(pages), *names))


def _values(column: StoredColumn, positions: list[int]) -> list[Any]:
    _, _, kind, power, _, cells, texts, _, _ = column
    view: Any = memoryview(cells).cast(kind)  # type: ignore[call-overload]
    own = [view[n] for n in positions] if len(view) > 1 else [view[0]]
    if texts:
        starts = column.starts
        own = [texts[starts[place] : starts[place + 1]] for place in own]
    elif power:
        own = [n * 10**power for n in own] if power > 0 else [n / 10**-power for n in own]
    return own if len(view) > 1 else own * len(positions)


def _series_of_values(
    dtype: pl.DataType, found: dict[int, list[Any]], sizes: dict[int, int]
) -> pl.Series:
    blank: list[Any] = [joined_texts.BLANK if dtype == pl.String else np.nan]
    cells = [*chain.from_iterable(found.get(page) or blank * n for page, n in sizes.items())]
    if dtype == pl.String:
        return joined_texts.as_series(b"".join(cells))
    return _typed(np.array(cells), dtype)


def _array(column: StoredColumn, positions: Ints) -> NDArray[Any] | pl.Series:
    cells = column.array.take(positions, mode="clip")
    if column.texts:
        return joined_texts.as_series(column.texts)[pl.Series(cells.astype(np.uint32))]
    return widened(cells, column.power)


def _series_of_arrays(
    dtype: pl.DataType, found: dict[int, Any], sizes: dict[int, int]
) -> pl.Series:
    if dtype == pl.String:
        parts = [found[page] if page in found else _NO_TEXT.clear(n) for page, n in sizes.items()]
        return pl.concat(parts) if len(parts) > 1 else parts[0]
    parts = [found[page] if page in found else np.full(n, np.nan) for page, n in sizes.items()]
    return _typed(np.concatenate(parts), dtype)


def _typed(cells: NDArray[Any], dtype: pl.DataType) -> pl.Series:
    numbers = pl.Series(cells, nan_to_null=True)
    return numbers if numbers.dtype == dtype else numbers.cast(dtype)


def _checked(rows: Iterable[Any]) -> Iterator[StoredColumn]:
    for row in rows:
        if _checksum(row[5:]) != row[4]:
            raise LedgerError("The ledger is damaged. Move it aside and restore a backup.")
        yield tuple.__new__(StoredColumn, row)


def _checksum(blobs: tuple[bytes, ...]) -> int:
    """SQLite itself would not notice damage in a blob."""
    checksum = 0
    for blob in blobs:
        if blob:
            checksum = xxh3_64_intdigest(blob, checksum)
    return checksum >> 1  # SQLite's integers are signed.
