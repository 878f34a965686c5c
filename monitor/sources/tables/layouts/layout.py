"""What it takes to describe one program's export."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

import polars as pl

from monitor.columns import Kind, Rank
from monitor.sources.tables.conventions import Conventions
from monitor.sources.tables.fields import key

# Exports come from programs, which leave none of this open.
PLAIN = {"odds_format": "decimal"}


@dataclass(frozen=True)
class Layout:
    name: str
    kind: Kind
    rank: Rank = Rank.SHEET
    # From text columns named as in `locate`, to columns of our own format.
    translate: Callable[[pl.DataFrame, Conventions], pl.DataFrame] = lambda cells, _: cells
    fixed: Mapping[str, str] = field(default_factory=dict)  # Settings that the layout decides.
    # For columns that only `translate` understands: what they are read as, and how.
    notes: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    ragged: bool = False  # Cells beyond the header mean nothing.
    # Puts right a row with cells to spare, given the header's positions and width.
    mend: Callable[[list[str], Mapping[str, int], int], list[str]] | None = None
    whole: bool = False  # `translate` needs every row at once.
    refusal: str | None = None  # Why a file with rows in this layout is of no use.


Match: TypeAlias = tuple[Layout, dict[str, int]]


def locate(
    keys: Sequence[str], needed: Mapping[str, str], optional: Mapping[str, str] | None = None
) -> dict[str, int] | None:
    """Each field's position, given its headers as "Odds|Quota"; None if a needed one is absent."""
    positions = {}
    for name, headers in {**needed, **(optional or {})}.items():
        found = [keys.index(known) for known in map(key, headers.split("|")) if known in keys]
        if found:
            positions[name] = found[0]
        elif name in needed:
            return None
    return positions


def with_decimal_points(cells: pl.DataFrame) -> pl.DataFrame:
    """Undo a European spreadsheet's decimal commas, in an export that never groups thousands."""
    texts = (column for column in cells if column.dtype == pl.String)
    return cells.with_columns(
        column.str.replace(r"^(-?\d+),(\d+)$", "$1.$2")
        for column in texts
        if column.str.contains(",", literal=True).any()
    )
