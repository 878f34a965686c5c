"""One opened table: what it is, how its columns are read, and its rows in checked batches."""

from collections import ChainMap
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property, partial
from itertools import islice

import polars as pl

from monitor.columns import TAG
from monitor.errors import SourceError
from monitor.settings.files import FileOptions
from monitor.sources.batch import Batch
from monitor.sources.tables import limits
from monitor.sources.tables.checks import IN_FUTURE
from monitor.sources.tables.conventions import Conventions, survey
from monitor.sources.tables.fields import CLOCK, HELPERS
from monitor.sources.tables.findings import CLOSE, looks_important
from monitor.sources.tables.grid import Chunk, Grid
from monitor.sources.tables.inference import Sample, infer
from monitor.sources.tables.lines import Checkpoint
from monitor.sources.tables.memory import Cursor, Memory, fingerprint, recall
from monitor.sources.tables.plan import SPREADSHEETS, Plan, Units, ignored_columns
from monitor.sources.tables.questions import Question
from monitor.sources.tables.results import word_question
from monitor.sources.tables.rows import RowReader, by_field


@dataclass(frozen=True)
class ColumnUse:
    header: str
    read_as: str
    how: str


class Table:
    """What a table says about itself is complete once its batches have been read."""

    def __init__(
        self,
        grid: Grid,
        options: FileOptions,
        now: datetime,
        resumed: tuple[Cursor, Checkpoint] | None = None,
        memories: Iterable[str] = (),
        notes: Iterable[str] = (),
    ) -> None:
        self._notes = notes
        self._grid, self._plan, self._options, self._now = grid, grid.plan, options, now
        if self._plan.layout.refusal:
            raise SourceError(self._plan.layout.refusal)
        self.recognised = bool(self._plan.positions)
        header = list(self._plan.header)
        own = recall([resumed[0].memory] if resumed else [], header)
        earlier = own + recall(memories, header)
        self._memory = own[0] if own and own[0].is_final else self._interpret(earlier, now)
        if not self.recognised:
            layout, units = SPREADSHEETS[self._memory.kind], Units(**self._memory.units)
            self._plan = replace(
                self._plan, layout=layout, positions=self._memory.positions, units=units
            )
        layout = self._plan.layout
        self.kind, self.rank, self.layout = layout.kind, layout.rank, layout.name
        self.reinterpreted = bool(earlier) and not self._memory.reads_like(earlier[0])

        fixed = options.model_copy(update=layout.fixed) if layout.fixed else options
        # Not a method: in a cycle of references, a table's cells would outlive it.
        cells = partial(_fields, grid, self._plan)
        self.conventions = Conventions(fixed, cells, self._memory.answers, bool(layout.fixed))
        self._rows = self.row_reader(self.conventions)
        self._dumped = ""
        self._held: list[Chunk] | None = None
        self._accepted: Batch | None = None
        self._start = None
        if resumed and own and not self.reinterpreted and self._explains_new_rows(*resumed):
            self.conventions.found, self._start = dict(resumed[0].evidence), resumed[1]
        self.appended = self._start is not None
        self.first_row = self._start.line + 1 if self._start else 1
        self.progress = 0.0
        self.cursor: str | None = None

    @property
    def memory(self) -> str | None:
        """What is settled about this file, for `open_table` to be given another time."""
        if not self._plan.positions:
            return None
        answers = self.conventions.answers()
        if not self._dumped or answers != self._memory.answers:
            self._memory.answers = answers
            self._dumped = self._memory.dump()
        return self._dumped

    @property
    def readings(self) -> list[ColumnUse]:
        """How each column is read."""
        fields = {at: name for name, at in reversed(list(self._plan.positions.items()))}
        readings = []
        for at, header in enumerate(self._plan.header):
            name = fields.get(at)
            name = name.partition(" if ")[0] if name and not name.startswith(TAG) else name
            if name is None:
                readings += [ColumnUse(header, "", "not used")] if header else []
            elif use := self._plan.layout.notes.get(name) or HELPERS.get(name):
                readings.append(ColumnUse(header, *use))
            else:
                read_as = "tag" if name.startswith(TAG) else name.removesuffix(CLOCK)
                readings.append(ColumnUse(header, read_as, self._rows.describe(name)))
        return readings + [
            ColumnUse("", name, f"{text!r} where the file says nothing, from the settings")
            for name, text in self._rows.constants.items()
        ]

    @property
    def checked(self) -> list[str]:
        """What the file's own arithmetic showed, in sentences."""
        return [*self._rows.counts.sentences(), *self._memory.notes, *self._notes]

    @property
    def unused(self) -> dict[str, str]:
        """The columns that look like money, a fee or a close and are not used, with which it is."""
        ignored = {
            self._plan.header[at] for at in ignored_columns(self._plan.header, self._options)
        }
        spare = (use.header for use in self.readings if use.read_as in ("", "tag"))
        looks = {
            header: looks_important(header, self._plan) for header in spare if header not in ignored
        }
        # An export has many amounts to spare, but its owner may have added the close that it lacks.
        lacks_close = self.kind == "bets" and "closing_odds" not in self._plan.positions
        return {
            header: what
            for header, what in looks.items()
            if what and (not self.recognised or (lacks_close and what == CLOSE))
        }

    @property
    def left_out(self) -> dict[str, int]:
        """How many optional cells could not be read, by header."""
        positions, counts = self._plan.positions, self._rows.counts.left_out
        return {
            self._plan.label(name + CLOCK * (name + CLOCK in positions)): n
            for name, n in counts.items()
        }

    @property
    def skipped(self) -> dict[str, int]:
        """How many rows are no bets, by what they are instead."""
        return dict(self._rows.counts.skipped)

    @property
    def questions(self) -> list[Question]:
        """What is unclear about rows that were rejected."""
        words = [word for word, _ in self._rows.counts.unknown_results.most_common(10)]
        return [word_question(self._plan.label("result"), word) for word in words]

    @property
    def needs_every_row(self) -> bool:
        """Whether its rows must be read all at once, and with no others."""
        return self._plan.layout.whole or self._plan.units.has_legs

    @property
    def way_of_reading(self) -> str:
        """The same for tables that would make the same of the same rows."""
        plan, answers = self._plan, sorted(self.conventions.answers().items())
        columns = plan.header, plan.layout.name, self.kind, plan.positions, plan.units
        return repr((columns, answers, fingerprint(self._options), self._now))

    @cached_property
    def only_chunk(self) -> Chunk | None:
        """All of its cells, if it has a header and they are few. They stay in memory."""
        chunks = list(islice(self._grid.chunks(self._start), 2)) if self._plan.header else []
        self._held = chunks if len(chunks) == 1 else None
        return chunks[0] if self._held else None

    def by_field(self, cells: pl.DataFrame) -> pl.DataFrame:
        return by_field(cells, self._plan)

    def row_reader(self, conventions: Conventions) -> RowReader:
        return RowReader(self._plan, conventions, self._options, self._now)

    def accept(self, batch: Batch, *, may_end_in_a_leg: bool) -> None:
        """Take what was made of `only_chunk` in a pass over several tables. Nothing is counted."""
        self._accepted, self._rows.ending_in_a_leg = batch, {0} if may_end_in_a_leg else set()

    def batches(self) -> Iterator[Batch]:
        chunks = self._held or self._grid.chunks(self._start)
        end, resumable = None, True
        for chunk in [_joined(list(chunks))] if self.needs_every_row else chunks:
            batch = self._accepted or self._rows.read(chunk)
            # If it is our clock that is wrong, these rows must be read again once it is right.
            if batch.rejects.height:
                resumable &= not batch.rejects["reason"].str.ends_with(IN_FUTURE).any()
            end, self.progress = chunk.end, min(chunk.progress, 1.0)
            del chunk
            if batch.rows.height or batch.rejects.height:
                yield batch
            del batch
        self.progress = 1.0
        if end and resumable and not self._rows.ending_in_a_leg and (memory := self.memory):
            place = end.offset, end.line, end.digest.hexdigest()
            decided = fingerprint(self._options), self._memory.header, self.conventions.found
            self.cursor = Cursor(*place, *decided, memory).dump()

    def _interpret(self, earlier: list[Memory], now: datetime) -> Memory:
        header = list(self._plan.header)
        answers = dict(ChainMap(*(memory.answers for memory in earlier)))
        if not self._plan.proposals:
            return Memory(header, answers=answers)
        settled = ChainMap(*(memory.settled for memory in earlier))
        sample = Sample(self._plan, self._grid.head(limits.SAMPLE_ROWS), self._options, settled)
        try:
            plan = infer(self._plan, sample, now)
        except SourceError:
            if sample.height:
                raise
            self._plan = Plan()  # A header by itself may be half written.
            return Memory(header)
        choices = plan.layout.kind, dict(plan.positions), vars(plan.units), sample.settled
        is_final = sample.height >= limits.SAMPLE_ROWS
        return Memory(header, *choices, answers | sample.answers, sample.notes, is_final)

    def _explains_new_rows(self, cursor: Cursor, start: Checkpoint) -> bool:
        return all(
            survey(name, _fields(self._grid, self._plan, start)).keys() <= evidence.keys()
            for name, evidence in cursor.evidence.items()
        )


def _fields(grid: Grid, plan: Plan, start: Checkpoint | None = None) -> Iterator[pl.DataFrame]:
    return (by_field(chunk.cells, plan) for chunk in grid.chunks(start))


def _joined(chunks: list[Chunk]) -> Chunk:
    cells, rejects = zip(*((chunk.cells, chunk.rejects) for chunk in chunks), strict=True)
    return Chunk(pl.concat(cells), pl.concat(rejects), 1.0)
