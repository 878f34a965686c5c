"""One column of a table's first rows, and what can be asked of it.

Its cells are a list, since on so few rows each step of a data frame costs more than the work
itself. Every new file is looked at in this way, so loops are left to built-in functions.
"""

import re
from collections import Counter
from collections.abc import Callable
from functools import cached_property, lru_cache
from itertools import compress

import numpy as np

from monitor.sources.tables.vocabulary import PLACEHOLDER
from monitor.stats.arrays import Floats

_PADDING = " \t\r\n\0\xa0\u200b\u202f\ufeff"
_NO_VALUE = re.compile(PLACEHOLDER).match
_PLAIN = re.compile(r"-?[0-9]{1,12}(?:\.[0-9]+)?").fullmatch
_MOST_VALUES = 100  # Different cells that are looked at to see what a column holds.
_MOST_LETTERS = 200
_DIGITS_AS_NINES = str.maketrans("012345678", "9" * 9)


class Column:
    def __init__(self, header: str, cells: list[str | None]) -> None:
        """Padding is dropped, and so are the cells that stand for no value."""
        self.cells = cells
        self._count(header)
        if not _are_tidy(self._shapes):
            tidy = {cell: _tidy(cell) for cell in set(cells)}
            self.cells = list(map(tidy.get, cells))
            self._count(header)
        self._shares: dict[str, float] = {}

    def _count(self, header: str) -> None:
        self.values: Counter[str] = Counter(self.cells)  # type: ignore[arg-type]
        self.has_blanks = bool(self.values.pop(None, 0))  # type: ignore[call-overload]
        # Thousands of dates or prices have a handful of shapes, such as "99.9".
        shapes = "\x1f".join(self.values).translate(_DIGITS_AS_NINES).split("\x1f")
        self._shapes = set(shapes if len(shapes) == len(self.values) else self.values)
        del self.values[header]  # The header may be repeated further down.

    def share(self, test: str | Callable[[str], object]) -> float:
        """The share of the filled cells that pass a test or hold a pattern."""
        if not isinstance(test, str):
            cells, counts = self._commonest
            return sum(compress(counts, map(test, cells))) / max(sum(counts), 1)
        if test not in self._shares:
            search, names_digits = _compiled(test)
            by_shape = not names_digits and len(self._shapes) < len(self.values) / 2
            outcomes = {bool(search(x[:_MOST_LETTERS])) for x in self._shapes} if by_shape else ()
            self._shares[test] = float(*outcomes) if len(outcomes) == 1 else self.share(search)
        return self._shares[test]

    def holds(self, pattern: str) -> bool:
        """Whether any cell holds a pattern that does not tell one digit from another."""
        return any(map(_compiled(pattern)[0], (x[:_MOST_LETTERS] for x in self._shapes)))

    def numbers(self, limit: float, read: Callable[[str], float | None]) -> Floats:
        """Each cell by `read`, but for plain numbers under `limit`, which are quicker to cast."""
        if self._cast is not None and not (abs(self._cast) >= limit).any():
            return self._cast
        known: dict[str | None, float | None] = {
            cell: float(cell) if _PLAIN(cell) and abs(float(cell)) < limit else read(cell)
            for cell in self.values
        }
        return np.array(list(map(known.get, self.cells)), float)

    @cached_property
    def _cast(self) -> Floats | None:
        return np.array(self.cells, float) if all(map(_PLAIN, self._shapes)) else None

    @cached_property
    def _commonest(self) -> tuple[list[str], list[int]]:
        cells = sorted(self.values, key=self.values.__getitem__, reverse=True)[:_MOST_VALUES]
        counts = list(map(self.values.__getitem__, cells))
        if max(map(len, self._shapes), default=0) > _MOST_LETTERS:
            cells = [cell[:_MOST_LETTERS] for cell in cells]
        return cells, counts


@lru_cache(maxsize=256)
def _compiled(pattern: str) -> tuple[Callable[[str], object], bool]:
    """A search for the pattern, and whether it could tell one digit from another."""
    names_digits = re.search(r"\d", re.sub(r"\{[\d,]+\}", "", pattern))
    return re.compile(pattern, re.IGNORECASE).search, bool(names_digits)


def _are_tidy(cells: set[str]) -> bool:
    return all(_tidy(cell) == cell for cell in cells)


def _tidy(cell: str | None) -> str | None:
    text = (cell or "").strip(_PADDING).lstrip("'")
    return None if _NO_VALUE(text) else text
