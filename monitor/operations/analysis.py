"""Scoring and judging bets without storing anything."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from monitor.ledger import models
from monitor.model_names import ModelName
from monitor.operations.lifecycle import freeze_on
from monitor.service import backtests
from monitor.service.cycle import Cycle, Input, scratch
from monitor.service.freezing import FreezeRequest
from monitor.service.overview import Overview, overview
from monitor.service.progress import Progress, silent
from monitor.settings import Settings
from monitor.sources.tables import Table


@dataclass(frozen=True)
class Analysis:
    overview: Overview
    tables: dict[str, Table]  # How each input was read, in the order given.
    notes: tuple[str, ...]  # What the user should know about how the backtest was read.


@contextmanager
def scored(
    inputs: Sequence[tuple[str, Input]], settings: Settings, progress: Progress = silent
) -> Iterator[tuple[Cycle, dict[str, Table]]]:
    """A scratch ledger with these bets and closes in it, each under the name beside it."""
    with scratch(settings, progress) as cycle:
        tables = {
            str(each) if isinstance(each, Path) else name: (
                cycle.read(each, name) if isinstance(each, Path) else cycle.read_frame(each, name)
            )
            for name, each in inputs
        }
        cycle.score()
        yield cycle, tables


def analyse(
    inputs: Sequence[tuple[str, Input]],
    settings: Settings,
    backtest: Sequence[Input] = (),
    progress: Progress = silent,
) -> Analysis:
    """What a daemon would say of these inputs, with each model of `backtest` frozen on it."""
    with scored(inputs, settings, progress) as (cycle, tables):
        names = {ModelName.parse(row.name).model for row in models.listed(cycle.ledger)}
        found = backtests.load_each(cycle, sorted(names), backtest) if backtest else {}
        frozen = [freeze_on(cycle, FreezeRequest(name), bets) for name, bets in found.items()]
        cycle.assess()
        notes = dict.fromkeys(note for each in frozen for note in each.notes)
        return Analysis(overview(cycle.ledger), tables, tuple(notes))
