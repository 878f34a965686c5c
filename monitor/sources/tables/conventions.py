"""What a cell cannot say for itself is settled by the rest of the file, or by a setting.

Most cells can be read one way only, and are. The first that cannot (01/02/2024, 1,234, odds of
150) sets off a search of the whole file for cells that can, so the order of rows never matters.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

import numpy as np
import polars as pl

from monitor.settings.files import FileOptions
from monitor.sources.tables.fields import MONEY, ODDS, TIMES
from monitor.sources.tables.numbers import read_amounts
from monitor.sources.tables.questions import Choice, UnclearFile
from monitor.sources.tables.shared_chunk import LINES_A_FILE, is_shared

Evidence: TypeAlias = dict[str, str]  # An answer -> the cell that shows it.
NOTICED_ROWS = 10  # At each end of a chunk.


@dataclass(frozen=True)
class Ambiguity:
    setting: str
    answers: Mapping[str, str]  # The setting's value -> the same in words.
    signs: Iterable[tuple[str, tuple[str, ...], str]]  # An answer, where to look, and for what.

    def unsettled(self, label: str, cell: str, why: str, reverse: bool = False) -> UnclearFile:
        """With `reverse`, the last answer is the best guess."""
        answers = list(self.answers.items())[:: -1 if reverse else 1]
        return UnclearFile(
            f"{label} {cell!r} could be {' or '.join(self.answers.values())}, and {why}",
            *(Choice(words, {self.setting: answer}) for answer, words in answers),
        )


def _odds_question(fields: tuple[str, ...]) -> Ambiguity:
    return Ambiguity(
        "odds_format",
        {"decimal": "decimal odds", "american": "American odds"},
        [
            ("decimal", fields, r"^\s*([2-9]|[1-9]\d|[1-9]\d?[.,](\d\d?|\d\d[1-9]|\d{4,}))\s*$"),
            ("american", fields, r"^\s*'?[-+−–]\s*[1-9],?\d\d|^\([1-9]\d\d\)$|^[1-9]\d\d-$"),
        ],
    )


def _mark_signs(mark: str, group: str) -> list[tuple[str, tuple[str, ...], str]]:
    m, g = f"[{mark}]", f"[{group}]"
    anywhere = rf"{m}(\d\d?|\d{{4,}})\D*$|^\D*(0|\d{{4,}}){m}\d|{g}\d{{3}}[.,]\d"
    return [(mark, (*MONEY, *ODDS), anywhere), (mark, ODDS, rf"^\d{m}\d\d[1-9]$")]


DECIMAL_FRACTION = r"\d[.,]\d"
_DAY, _MONTH = r"(1[3-9]|2\d|3[01])", r"(0?[1-9]|1[0-2])"
AMBIGUITIES = {
    "date_order": Ambiguity(
        "date_order",
        {"day_first": "day first", "month_first": "month first"},
        [
            ("day_first", TIMES, rf"^\D*{_DAY}[-/. ]+{_MONTH}[-/. ]+\d\d|^\D*{_DAY}/{_MONTH}$"),
            ("month_first", TIMES, rf"^\D*{_MONTH}[-/. ]+{_DAY}[-/. ]+\d\d|^\D*{_MONTH}/{_DAY}$"),
        ],
    ),
    "decimal_mark": Ambiguity(
        "decimal_mark",
        {".": "written with a decimal point", ",": "written with a decimal comma"},
        [*_mark_signs(".", ","), *_mark_signs(",", "."), (",", ("market_id",), r"^1,\d{6}")],
    ),
    # Bets at American odds may have decimal closes, so the closes do not speak for the bets.
    "odds": _odds_question(("odds",)),
    **{field: _odds_question(("odds", field)) for field in ODDS[1:]},
    "added close": _odds_question(("closing_odds",)),  # An export's odds say nothing of it.
    **{
        f"bare {field}": Ambiguity(
            "odds_format",
            {"decimal": "decimal odds", "fractional": "odds to one"},
            [("decimal", (field,), DECIMAL_FRACTION), ("fractional", (field,), r"\d\s*/\s*\d")],
        )
        for field in ODDS
    },
}


class Conventions:
    def __init__(
        self,
        options: FileOptions,
        cells: Callable[[], Iterator[pl.DataFrame]],
        known: Mapping[str, str],
        is_export: bool = False,
    ) -> None:
        """`cells` passes over the whole file, with its columns named by field.

        `known` has answers from elsewhere, which serve if no cell of this file gives one.
        """
        self.options, self._cells, self._known = options, cells, known
        self.is_export = is_export
        self.found: dict[str, Evidence] = {}

    def answers(self) -> dict[str, str]:
        """All that is settled, for a later read or for a file like this one."""
        own = {
            name: next(iter(found))
            for name, found in self.found.items()
            if len(found) == 1 and not name.startswith("bare")  # No other file goes by those.
        }
        return {**self._known, **own}

    def notice(self, cells: pl.DataFrame) -> None:
        """Learn from cells that raise no question here, since they may answer a sibling's."""
        if cells.height > 2 * NOTICED_ROWS:
            cells = cells.head(NOTICED_ROWS).vstack(cells.tail(NOTICED_ROWS))
        shown = {name: found.pop() for name, found in signs(cells).items() if len(found) == 1}
        self._known = {**self._known, **shown}

    def evidence(self, name: str) -> Evidence:
        if name not in self.found:
            self.found[name] = survey(name, self._cells())
        return self.found[name]

    def answer(self, name: str, label: str, cell: str) -> str:
        """How to read `cell`, which could go either way."""
        question = AMBIGUITIES[name]
        if self.is_export and name == "decimal_mark":
            self.evidence(name)
        if setting := self._setting(name, cell):
            return setting
        evidence = self.evidence(name)
        if len(evidence) == 1:
            return next(iter(evidence))
        if not evidence and name in self._known:
            return self._known[name]
        both = " and ".join(evidence.values())
        why = f"the file has both: {both}" if both else "no other cell settles it"
        is_american = self.answers().get("odds") == "american" and name == "date_order"
        raise question.unsettled(label, cell, why, reverse=is_american or name in ODDS)

    def amounts(self, cells: pl.Series) -> pl.Series:
        """A column of an export as numbers, for a layout that has to compare them."""
        if cells.dtype != pl.String:
            return cells.cast(pl.Float64, strict=False)
        return read_amounts(cells, partial(self.answer, "decimal_mark", cells.name))

    def _setting(self, name: str, cell: str = "") -> str | None:
        """An export has decimal points, unless a spreadsheet has saved it again with commas."""
        if self.is_export and name == "decimal_mark":
            shown = set(self.found.get(name) or self._known.get(name, ""))
            if shown == {","}:
                return None
            if shown == {"."} or not re.search(",|0$", cell):  # No program writes 1,200 or 1.200.
                return "."
        setting: str | None = getattr(self.options, AMBIGUITIES[name].setting)
        return setting

    def bare_odds_are_fractions(self, label: str, cells: pl.Series) -> bool:
        """Among fractions, 5 may be 5/1. One price with a decimal mark shows that it is not."""
        if any(map(re.compile(DECIMAL_FRACTION).search, filter(None, cells.head(100).to_list()))):
            return False
        bare, name = cells.filter(cells.str.contains(r"^\d+$")), f"bare {cells.name}"
        if bare.is_empty() or "decimal" in self.evidence(name):
            return False
        fraction = self.evidence(name).get("fractional")
        if fraction and not self.options.odds_format:
            why = f"the file has fractions, like {fraction}"
            raise AMBIGUITIES[name].unsettled(label, bare[0], why)
        return self.options.odds_format == "fractional"

    def account(self, name: str) -> str | None:
        """The answer in words, with its grounds, if there is one."""
        question = AMBIGUITIES[name]
        if setting := self._setting(name):
            return question.answers.get(setting, f"{setting} odds")
        for answer, example in self.found.get(name, {}).items():
            return f"{question.answers[answer]}, going by {example}"
        if name in self.found and name in self._known:
            return f"{question.answers[self._known[name]]}, going by the other columns or files"
        return None


def signs(cells: pl.DataFrame) -> dict[str, set[str]]:
    """The answers that a few rows show, by question."""
    texts = {
        column.name: {cell[:60] for cell in column.to_list() if cell}
        for column in cells
        if column.name in (*TIMES, *MONEY, "odds") and column.dtype == pl.String
    }
    return {
        name: {
            answer
            for answer, fields, pattern in AMBIGUITIES[name].signs
            if any(any(map(re.compile(pattern).search, texts[f])) for f in fields if f in texts)
        }
        for name in ("date_order", "decimal_mark", "odds")
    }


def survey(name: str, frames: Iterable[pl.DataFrame]) -> Evidence:
    return surveys(name, frames).get(0, {})


def surveys(name: str, frames: Iterable[pl.DataFrame]) -> dict[int, Evidence]:
    """The evidence of each file that has some, by its place in a shared chunk."""
    found: dict[int, Evidence] = {}
    for frame in frames:
        for answer, fields, pattern in AMBIGUITIES[name].signs:
            for field in fields:
                if field not in frame or (answer in found.get(0, ()) and not is_shared(frame)):
                    continue
                hits = frame[field].str.contains(pattern).arg_true().to_numpy()
                files, lines = np.divmod(frame["row"].to_numpy()[hits], LINES_A_FILE)
                for file, first in zip(*np.unique(files, return_index=True), strict=True):
                    cell = frame[field][int(hits[first])].strip()
                    example = f"{cell[:40]!r} on line {lines[first]}"
                    found.setdefault(int(file), {}).setdefault(answer, example)
    return found
