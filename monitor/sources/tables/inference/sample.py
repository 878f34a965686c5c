"""The first rows of a table, and the state of the choices being made from them."""

import math
import re
from collections import Counter
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, TypeVar

import numpy as np
import polars as pl

from monitor.columns import TAG, Kind
from monitor.settings.files import FileOptions
from monitor.sources.tables import numbers
from monitor.sources.tables.conventions import survey
from monitor.sources.tables.fields import ODDS
from monitor.sources.tables.header_words import terms_of
from monitor.sources.tables.inference.column import Column
from monitor.sources.tables.names import BACKS_NO
from monitor.sources.tables.plan import Plan, Units, ignored_columns
from monitor.sources.tables.proposals import PINNED, USUAL, Candidates, meanings
from monitor.sources.tables.vocabulary import TOTAL
from monitor.stats.arrays import Floats

T = TypeVar("T")
_IS_TOTAL = re.compile(rf"(?i)\s*{TOTAL}\W*").fullmatch


class Sample:
    def __init__(
        self, plan: Plan, cells: pl.DataFrame, options: FileOptions, settled: Mapping[str, Any]
    ) -> None:
        """`settled` has the decisions of earlier reads of this file or of files like it."""
        self.header, self.options, self._proposals = (
            list(plan.header),
            options,
            dict(plan.proposals),
        )
        cells = _without_totals(cells)
        self._rows, self.height = cells["row"], cells.height
        self._raw = cells
        self._columns: dict[int, Column] = {}
        self._ignored = ignored_columns(plan.header, options)
        self._numbers: dict[tuple[int, str | None], Floats] = {}
        self._mark: str | None = options.decimal_mark
        self.kind: Kind = "bets"
        self.positions: dict[str, int] = {}
        self.units = Units()
        self.is_leg = np.zeros(self.height, bool)  # Rows that are only part of a bet.
        self.settled = dict(settled)
        self.answers: dict[str, str] = {}  # To the ambiguities of single cells.
        self.notes: list[str] = []  # What was found, for the user.

    def decide(self, question: str, evidence: T | None, default: T) -> T:
        """Go by evidence, and remember it. Without any, go by what was settled before."""
        if evidence is not None:
            self.settled[question] = evidence
        answer: T = self.settled.get(question, default)
        return answer

    def candidates(self, field: str, least: float = 0) -> Candidates:
        """The columns proposed for a field that have not been given another."""
        if not (found := self._proposals[self.kind].get(field)):
            return {}
        taken = self.positions.values()
        return {at: score for at, score in found.items() if score >= least and at not in taken}

    def add_column(self, name: str, cells: pl.Series) -> int:
        """Offer a column that is made from others, a little less readily than a real one."""
        at = self._append(name, cells)
        for field, score in meanings(name, self.kind).items():
            if field in (*ODDS, "model_prob"):
                self.offer(at, field, min(score, USUAL - 15) - 3)
        return at

    def add_part(self, at: int, cells: pl.Series) -> int:
        """Add a column that holds a part of each cell of another, and is offered for nothing."""
        added = self._append(self.header[at], cells)
        self._ignored.add(added)
        return added

    def _append(self, name: str, cells: pl.Series) -> int:
        self._columns[len(self.header)] = Column(name, cells.to_list())
        self.header.append(name)
        return len(self.header) - 1

    def offer(self, at: int, field: str, score: float) -> None:
        """Make a column a candidate, unless the settings have chosen another."""
        if score == PINNED or not self.is_pinned(field):
            proposals = self._proposals[self.kind]
            scores = {**proposals.get(field, {}), at: score}
            ranked = dict(sorted(scores.items(), key=lambda each: -each[1]))
            self._proposals[self.kind] = {**proposals, field: ranked}

    def withdraw(self, at: int) -> None:
        """Leave a column out of every later choice."""
        self._ignored.add(at)
        for field in self._proposals[self.kind]:
            self._keep(field, lambda other, _: other != at)

    def reserve(self, at: int, field: str, score: float) -> None:
        """Make a column a candidate for this field, and for no other."""
        for other in self._proposals[self.kind]:
            self._keep(other, lambda each, _: each != at)
        self.offer(at, field, score)

    def pass_over(self, field: str, is_unfit: Callable[[int], bool]) -> None:
        """Drop some of a field's candidates, but none with a usual name or from the settings."""
        self._keep(field, lambda at, score: score >= USUAL or not is_unfit(at))

    def _keep(self, field: str, test: Callable[[int, float], bool]) -> None:
        proposals = self._proposals[self.kind]
        if field in proposals:
            kept = {at: score for at, score in proposals[field].items() if test(at, score)}
            self._proposals[self.kind] = {**proposals, field: kept}

    def free(self) -> list[int]:
        """The columns that have no field yet, and that the settings leave to us."""
        proposals = self._proposals[self.kind].values()
        pinned = {at for found in proposals for at, score in found.items() if score == PINNED}
        taken = {*self.positions.values(), *self._ignored, *pinned}
        return [
            at
            for at, name in enumerate(self.header)
            if name and at not in taken and not name.startswith(TAG)
        ]

    def take(
        self, field: str, suits: Callable[[int], object] | None = None, *, sure: float = PINNED
    ) -> int | None:
        """Give a field the best candidate whose cells suit it, or that has none yet.

        From a score of `sure` up, the header is enough.
        """
        if field in self._proposals[self.kind] and field not in self.positions:
            for at, score in self.candidates(field).items():
                if score >= sure or not suits or not self.values(at) or suits(at):
                    self.positions[field] = at
                    break
        return self.positions.get(field)

    @property
    def is_own_format(self) -> bool:
        """Whether the columns have our own names, under which every bet has its stake."""
        return {"placed_at", "odds", "stake"} <= set(self.header)

    def is_pinned(self, field: str) -> bool:
        return field in self.options.columns

    def terms(self, at: int) -> set[str]:
        return set(terms_of(self.header[at]))

    def text(self, at: int) -> pl.Series:
        return pl.Series(self.cells(at), dtype=pl.String)

    def cells(self, at: int) -> list[str | None]:
        """A column's cells without padding, and None for those that stand for no value."""
        return self._column(at).cells

    def _column(self, at: int) -> Column:
        if at not in self._columns:
            self._columns[at] = Column(self.header[at], self._raw.get_column(str(at)).to_list())
        return self._columns[at]

    def models(self) -> np.ndarray:
        """Each row's model, which is empty if it names none."""
        at = self.positions.get("model")
        return np.array(
            [""] * self.height if at is None else [x or "" for x in self.cells(at)], object
        )

    def blanks(self, at: int) -> np.ndarray:
        if not self._column(at).has_blanks:
            return np.zeros(self.height, bool)
        return np.array([cell is None for cell in self.cells(at)], bool)

    @property
    def backs_no(self) -> np.ndarray:
        """Which rows are bets on NO."""
        at = self.positions.get("pick_side", self.positions.get("selection"))
        return self.rows_where(at, re.compile(BACKS_NO).search)

    def fields(self) -> pl.DataFrame:
        """The cells of the columns chosen so far, by field."""
        chosen = {name: self.text(at) for name, at in self.positions.items()}
        return pl.DataFrame({"row": self._rows, **chosen})

    def values(self, at: int) -> Counter[str]:
        return self._column(at).values

    def share(self, at: int, test: str | Callable[[str], object]) -> float:
        """The share of a column's filled cells that pass a test or hold a pattern."""
        return self._column(at).share(test)

    def holds(self, at: int, pattern: str) -> bool:
        return self._column(at).holds(pattern)

    def rows_where(self, at: int | None, test: Callable[[str], object]) -> np.ndarray:
        """Which rows have a cell in this column that passes a test."""
        if at is None or not (passing := set(filter(test, self.values(at)))):
            return np.zeros(self.height, bool)
        return np.array([cell in passing for cell in self.cells(at)], bool)

    def is_numeric(self, at: int) -> bool:
        return self.share(at, r"^\D{0,5}\d[\d.,' ]*(e[-+]?\d+|/\d+)?\D{0,6}$|^ev(en)?s?$") >= 0.5

    def numbers(self, at: int | None) -> Floats:
        """A column as plain numbers, with percentages as fractions and NaN for the rest."""
        if at is None:
            return np.full(self.height, np.nan)
        return self._read(at, "number", math.inf, lambda x: numbers.quantity(x, self._point))

    def amounts(self, at: int | None) -> Floats:
        """A column as money, in whole units even if its header says cents."""
        if at is None:
            return self.numbers(at)
        limit = math.inf if self._has_no_thousands(at) else 0
        return self._read(
            at, "money", limit, lambda x: numbers.number(x.removesuffix("%"), self._point)
        ) * self.scale(at)

    def _has_no_thousands(self, at: int) -> bool:
        return not any(cell[-4:-3] == "." for cell in self.values(at)) or self._point("") == "."

    def scale(self, at: int) -> float:
        return 0.01 if "cents" in self.terms(at) else 1.0

    def odds(self, at: int, style: str | None) -> Floats:
        """A column as decimal odds, with NaN for whatever is no price in that format."""
        if style in (None, "decimal", "american"):
            read_cell = partial(
                numbers.odds, style=style, ask=lambda _: "american", mark=self._point
            )
            odds = self._read(at, style, 100, read_cell)
            return np.where(odds > 1, odds, np.nan)
        if (at, style) not in self._numbers:
            read = numbers.read_odds(self.text(at), style, lambda _: "american", self._point)
            odds = read.to_numpy()
            self._numbers[at, style] = np.where(odds > 1, odds, np.nan)
        return self._numbers[at, style]

    def _read(
        self, at: int, name: str | None, limit: float, read: Callable[[str], float | None]
    ) -> Floats:
        """A column by `read`, but for plain numbers under `limit`, which are quicker to cast."""
        if (at, name) not in self._numbers:
            self._numbers[at, name] = self._column(at).numbers(limit, read)
        return self._numbers[at, name]

    @property
    def decimal_mark(self) -> str:
        """The one by which its amounts were read."""
        return self._point("")

    def _point(self, _: str) -> str:
        """The decimal mark, as far as these rows show it."""
        if self._mark is None:
            numeric = [self.text(at) for at in range(len(self.header)) if self.is_numeric(at)]
            frames = (pl.DataFrame({"row": self._rows, "odds": each}) for each in numeric)
            self._mark = "," if set(survey("decimal_mark", frames)) == {","} else "."
        return self._mark


def _without_totals(cells: pl.DataFrame) -> pl.DataFrame:
    """Drop the rows whose first filled cell, among the first three, is a label like "Total"."""
    first = cells.to_series(1).to_list() if cells.width > 1 else []
    if all(first) and not any(_IS_TOTAL(cell) for cell in first if not cell[-1].isdigit()):
        return cells
    rows = cells[cells.columns[1:4]].iter_rows()
    kept = [not _IS_TOTAL(next(filter(None, row), "")) for row in rows]
    return cells.filter(pl.Series(kept))


def filled(values: Floats) -> Floats:
    return values[np.isfinite(values)]


def or_zero(values: Floats) -> Floats:
    return np.where(np.isnan(values), 0.0, values)


def share_of(flags: np.ndarray) -> float:
    """The share that is true, which is zero if there are none."""
    return int(np.count_nonzero(flags)) / len(flags) if len(flags) else 0.0


def median(values: Floats, default: float = np.nan) -> float:
    values = np.sort(filled(values))  # NumPy's own takes several times as long on so few.
    middle = len(values) // 2
    return float(values[middle] + values[~middle]) / 2 if len(values) else default


def either(yes: object, no: object) -> bool | None:
    """Evidence for `Sample.decide`, from one test for each answer."""
    return True if yes else False if no else None
