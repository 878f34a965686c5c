"""One chunk's way from cells of text to a batch of checked rows."""

from datetime import datetime

import polars as pl

from monitor.columns import SCHEMAS, TAG, UNREAD
from monitor.settings.files import FileOptions
from monitor.sources.batch import Batch
from monitor.sources.tables import derived
from monitor.sources.tables.cells import CellReader
from monitor.sources.tables.checks import UNKNOWN_RESULT, Checks
from monitor.sources.tables.conventions import Conventions
from monitor.sources.tables.fields import readable
from monitor.sources.tables.findings import ReadCounts
from monitor.sources.tables.grid import EXCERPT, Chunk
from monitor.sources.tables.multiples import fold_legs
from monitor.sources.tables.non_bets import why_no_bet
from monitor.sources.tables.plan import Plan
from monitor.sources.tables.regrouping import regroup
from monitor.sources.tables.shared_chunk import FILE
from monitor.sources.tables.vocabulary import TOTAL, tidy

# A row of nothing or of units, a rule, a Markdown fence, or a label like "Total" among figures.
_NOT_A_ROW = (
    r"(?i)^[\s,\-=_£€$%]*$|^```\w*,*$|^#[^,]*,*$|"
    rf"^[\s,]*{TOTAL}"
    r"[^,]{0,20}(,(\P{L}|R\$|GBP|EUR|USD)*)?$"
)
_SIGNS_OF_LEGS = frozenset(("multiple_id", "leg", "legs", "bet_type"))


def by_field(cells: pl.DataFrame, plan: Plan) -> pl.DataFrame:
    columns = {name: cells[str(at)] for name, at in plan.positions.items()}
    return pl.DataFrame({"row": cells["row"], **columns})


class RowReader:
    def __init__(
        self, plan: Plan, conventions: Conventions, options: FileOptions, now: datetime
    ) -> None:
        self._plan, self._conventions, self._options, self._now = plan, conventions, options, now
        self._kind, self._cells = plan.layout.kind, CellReader(plan, conventions)
        self.counts = ReadCounts()
        # The files, by their places in a chunk, whose later rows could not be read by themselves.
        self.ending_in_a_leg: set[int] = set()
        self.constants = {
            name: str(value)
            for name, value in options.values.items()
            if name in readable(self._kind) or name.startswith(TAG)
        }

    def describe(self, name: str) -> str:
        """How a field is read, in words."""
        count = self.counts.left_out[name]
        return self._cells.describe(name) + (f"; unreadable cells: {count:,}" if count else "")

    def read(self, chunk: Chunk) -> Batch:
        plan, rank = self._plan, self._plan.layout.rank
        if not plan.header:
            return Batch(self._kind, chunk.cells.clear(), rank, chunk.rejects)
        cells = self._text(chunk)
        values, unread = self._cells.read(cells)
        values = derived.in_our_terms(values, cells, plan)
        if self._kind == "bets":
            values, cells = self._bets_only(values, cells)
        rows, faults = Checks(cells, values, plan, self._now).apply()
        if self._kind == "bets":
            self.counts.add_bets(rows, plan)
        rows = rows[[n for n in rows.columns if n in SCHEMAS[self._kind] or n.startswith(TAG)]]
        rows = self._mark_unread(rows, unread)
        if not faults.height:
            return Batch(self._kind, rows, rank, chunk.rejects)
        rejects = self._rejects(chunk, faults)
        unknown = rejects.filter(pl.col("reason").str.ends_with(UNKNOWN_RESULT))
        if unknown.height:
            self.counts.unknown_results.update(cells.join(unknown, on="row", how="semi")["result"])
        return Batch(self._kind, rows, rank, pl.concat([chunk.rejects, rejects]).sort("row"))

    def _text(self, chunk: Chunk) -> pl.DataFrame:
        cells = tidy(by_field(chunk.cells, self._plan))
        cells = self._plan.layout.translate(cells, self._conventions)
        cells = regroup(cells, self._plan, self._options)
        for name, text in self.constants.items():
            given = pl.col(name) if name in cells.columns else pl.lit(None, pl.String)
            cells = cells.with_columns(given.cast(pl.String).fill_null(text).alias(name))
        self._conventions.notice(cells)
        return cells

    def _bets_only(
        self, values: pl.DataFrame, cells: pl.DataFrame
    ) -> tuple[pl.DataFrame, pl.DataFrame]:
        """One row for each bet, and its cells."""
        if values.height and not _SIGNS_OF_LEGS.isdisjoint(values.columns):
            ids = derived.multiple_ids(values)
            bets = fold_legs(values, ids)
            ends = values.select(FILE.filter(FILE.is_last_distinct() & ids.is_not_null()))
            self.ending_in_a_leg = set(ends.to_series())
            if bets.height < values.height:
                values, cells = bets, cells.filter(pl.col("row").is_in(bets["row"].implode()))
        why = why_no_bet(values, cells, self._plan)
        if why.count():
            self.counts.skipped.update(dict(why.drop_nulls().value_counts().rows()))
            values, cells = values.filter(why.is_null()), cells.filter(why.is_null())
        return values, cells

    def _mark_unread(self, rows: pl.DataFrame, unread: dict[str, pl.Series]) -> pl.DataFrame:
        """Count the cells that were left out of rows that passed, and mark those rows."""
        marks = {name: rows["row"].is_in(lines.implode()) for name, lines in unread.items()}
        marks = {name: mark for name, mark in marks.items() if mark.any()}
        self.counts.left_out.update({name: int(mark.sum()) for name, mark in marks.items()})
        if not marks or self._kind != "bets":
            return rows
        return rows.with_columns(pl.any_horizontal(*marks.values()).alias(UNREAD))

    def _rejects(self, chunk: Chunk, faults: pl.DataFrame) -> pl.DataFrame:
        row_text = pl.concat_str(pl.exclude("row").fill_null(""), separator=",")
        return (
            chunk.cells.join(faults, on="row", how="semi")
            .select("row", text=row_text)
            .filter(~pl.col("text").str.contains(_NOT_A_ROW))
            .filter(pl.col("text") != ",".join(self._plan.header))
            .join(faults.unique("row", keep="first"), on="row")
            .select("row", "reason", pl.col("text").str.slice(0, EXCERPT))
        )
