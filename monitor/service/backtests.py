"""A backtest from files, read and scored exactly as live bets are."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from monitor import formatting as fmt
from monitor.errors import LastfoldError, UsageError
from monitor.ledger import intake, models, origins
from monitor.model_names import ModelName
from monitor.service.backtest_bets import BacktestBets, take
from monitor.service.cycle import Cycle, Input, scratch
from monitor.service.folders import files_in


def load(
    cycle: Cycle, model: str, files: Sequence[Input], before: datetime | None = None
) -> BacktestBets:
    """The bets in `files`, which may use the closes that `cycle` has; or else the model's own."""
    if not files:
        return _settled(cycle, model, before, own=True)
    with _scored(cycle, files) as (apart, names):
        own = _by_model(names).get(model, model)
        if own not in names and len(names) > 1:
            raise UsageError(f"The backtest has no bets of {model}, only of {', '.join(names)}.")
        named = own if own in names or not names else names[0]
        return _taken(apart, named, before, _notes(apart, names, [named]))


def load_each(cycle: Cycle, live: Sequence[str], files: Sequence[Input]) -> dict[str, BacktestBets]:
    """The backtest of each live model that has one. Among several, only its name can show that."""
    if len(live) < 2:
        return {model: load(cycle, model, files) for model in live}
    with _scored(cycle, files) as (apart, names):
        shared = {model: name for model, name in _by_model(names).items() if model in live}
        if not names:
            raise LastfoldError("The backtest has no bets. Check it with `lastfold analyse`.")
        if not shared:
            raise UsageError(
                f"The backtest does not say which of {', '.join(live)} it is for. "
                "Give it a `model` column with those names."
            )
        notes = _notes(apart, names, list(shared.values()))
        return {model: _taken(apart, name, None, notes) for model, name in shared.items()}


@contextmanager
def _scored(cycle: Cycle, files: Sequence[Input]) -> Iterator[tuple[Cycle, list[str]]]:
    """A scratch ledger with a backtest's bets, and the models that they name."""
    with scratch(cycle.settings, cycle.progress) as apart:
        for file in files_in(each for each in files if isinstance(each, Path)):
            apart.read(file)
        for number, frame in enumerate(each for each in files if not isinstance(each, Path)):
            apart.read_frame(frame, f"frame {number + 1}")
        intake.copy_closes(cycle.ledger, apart.ledger)
        apart.score()
        yield apart, [row.name for row in models.listed(apart.ledger)]


def _by_model(names: list[str]) -> dict[str, str]:
    """The name of each model's real bets, or of its paper bets if it has no others."""
    paper_first = sorted(map(ModelName.parse, names), key=lambda name: not name.paper)
    return {name.model: str(name) for name in paper_first}


def _notes(apart: Cycle, names: list[str], used: list[str]) -> list[str]:
    """What is left out of a backtest: its rejected rows, and the bets of models not `used`."""
    notes = [
        f"{row.file}, line {row.line}: {row.reason}" for row in origins.rejects(apart.ledger, 10)
    ]
    if rejected := sum(origins.rejected_by_source(apart.ledger).values()):
        notes.append(f"{fmt.count(rejected, 'row')} rejected, and left out of the backtest.")
    if others := ", ".join(name for name in names if name not in used):
        whose = " and ".join(f"{name}'s" for name in used)
        notes.append(f"Only {whose} bets are used, and not those of {others}.")
    return notes


def _taken(apart: Cycle, model: str, before: datetime | None, notes: list[str]) -> BacktestBets:
    record = _settled(apart, model, before, own=False)
    return replace(record, notes=(*record.notes, *notes))


def _settled(cycle: Cycle, model: str, before: datetime | None, *, own: bool) -> BacktestBets:
    found = take(cycle.ledger, model, cycle.settings, before=before, own=own)
    if found.events.is_empty():
        when = f" before {fmt.day(before)}" if before else ""
        advice = "Give one with --backtest FILE" if own else "Check it with `lastfold analyse`"
        raise LastfoldError(f"{model} has no settled bets{when} to make a backtest of. {advice}.")
    return found
