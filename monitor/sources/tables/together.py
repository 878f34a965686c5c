"""Reading small files of one layout in one pass, which costs little more than one of them does."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

import polars as pl

from monitor.sources.batch import NO_REJECTS, Batch
from monitor.sources.tables.conventions import NOTICED_ROWS, Conventions, Evidence, signs, surveys
from monitor.sources.tables.grid import Chunk
from monitor.sources.tables.shared_chunk import FILE, ReadApart, joined, parted
from monitor.sources.tables.table import Table

_FEWEST_TO_HALVE = 8  # Among fewer, finding the odd file costs as much as reading each.


def read_together(tables: Iterable[Table]) -> None:
    """Make ready the batches of those that are alike. The others will read their own rows."""
    alike = defaultdict(list)
    for table in tables:
        if table.only_chunk and not table.needs_every_row:
            alike[table.way_of_reading].append(table)
    groups = [group for group in alike.values() if len(group) > 1]
    while groups:
        group = groups.pop()
        try:
            _read(group)
        except Exception:  # Whatever is wrong with a file shows again when it is read by itself.
            half = len(group) // 2
            groups += [group[:half], group[half:]] if len(group) >= _FEWEST_TO_HALVE else []


def _read(tables: list[Table]) -> None:
    chunks = [table.only_chunk for table in tables if table.only_chunk]
    cells, rejects = joined([c.cells for c in chunks]), joined([c.rejects for c in chunks])
    first = tables[0]
    shared = _SharedConventions(
        first.conventions.options,
        lambda: iter([first.by_field(cells)]),
        first.conventions.answers(),
        first.conventions.is_export,
    )
    reader = first.row_reader(shared)
    batch = reader.read(Chunk(cells, rejects, 1.0))
    parts = zip(parted(batch.rows, len(tables)), parted(batch.rejects, len(tables)), strict=True)
    for place, (table, (rows, faults)) in enumerate(zip(tables, parts, strict=True)):
        table.conventions.found = {name: by.get(place, {}) for name, by in shared.by_file.items()}
        table.accept(
            Batch(batch.kind, rows, batch.rank, faults if faults.height else NO_REJECTS),
            may_end_in_a_leg=place in reader.ending_in_a_leg,
        )


class _SharedConventions(Conventions):
    """What every file knew before its rows were read. No file's cells may show anything else."""

    @cached_property
    def by_file(self) -> dict[str, dict[int, Evidence]]:
        """For each question that has come up, the evidence of the file in each place."""
        return {}

    def notice(self, cells: pl.DataFrame) -> None:
        place = pl.int_range(pl.len())
        at_an_end = (place < NOTICED_ROWS) | (place >= pl.len().cast(pl.Int64) - NOTICED_ROWS)
        for name, shown in signs(cells.filter(at_an_end.over(FILE))).items():
            if shown - {self._known.get(name)}:
                raise ReadApart

    def evidence(self, name: str) -> Evidence:
        if self._shown(name) - {self._known.get(name)}:
            raise ReadApart
        return {}

    def bare_odds_are_fractions(self, label: str, cells: pl.Series) -> bool:
        has_bare = cells.str.contains(r"^\d+$").any()
        if has_bare and "fractional" in {
            self.options.odds_format,
            *self._shown(f"bare {cells.name}"),
        }:
            raise ReadApart
        return False

    def _shown(self, name: str) -> set[str]:
        if name not in self.by_file:
            self.by_file[name] = surveys(name, self._cells())
        return set().union(*self.by_file[name].values())
