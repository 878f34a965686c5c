"""Operations that change what is on record about a model."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime

from monitor.assessment.snapshot import Signal
from monitor.assessment.validation import Studies
from monitor.home import Home
from monitor.operations.access import instant, require_model, working
from monitor.service import alarms, backtests, baselines, freezing
from monitor.service.backtest_bets import BacktestBets
from monitor.service.cycle import Cycle, Input, utc_now
from monitor.service.freezing import FreezeRequest, Frozen
from monitor.service.progress import Progress, silent
from monitor.walkforward.judging import examine


def freeze(
    home: Home, request: FreezeRequest, backtest: Sequence[Input], progress: Progress = silent
) -> Frozen:
    """Record a new version from these files or frames, or else from the model's bets so far."""
    with working(home, progress) as cycle:
        cycle.take_in(home.inbox)
        frozen = freeze_in(cycle, request, backtest)
        cycle.assess(request.model)
    return frozen


def freeze_in(
    cycle: Cycle, request: FreezeRequest, backtest: Sequence[Input], now: datetime | None = None
) -> Frozen:
    """The same in any cycle's ledger, a scratch one too."""
    bets = backtests.load(cycle, request.model, backtest, request.live_from)
    return freeze_on(cycle, request, bets, now)


def freeze_on(
    cycle: Cycle, request: FreezeRequest, bets: BacktestBets, now: datetime | None = None
) -> Frozen:
    """The same, on a backtest that has been read."""
    stated = Studies(in_sample_roi=request.in_sample_roi, trials=request.trials)
    found = examine(cycle.ledger, bets, stated, cycle.settings.gate)
    notes = list(bets.notes)
    if bets.model not in (request.model, "default"):
        notes.append(f"The backtest calls its model {bets.model}; it is taken as {request.model}.")
    earlier = baselines.versions(cycle.ledger, request.model)
    if earlier and earlier[-1].artifacts and not request.artifacts:
        notes.append("The last version's artifacts are no longer watched; --artifact names them.")
    request = replace(
        request, in_sample_roi=found.in_sample_roi, trials=found.trials, validation=found
    )
    bets = replace(bets, notes=tuple(notes))
    return freezing.freeze(cycle.ledger, request, bets, cycle.settings, now or utc_now())


def refit(home: Home, model: str, start: str | date | None, progress: Progress = silent) -> int:
    """Start the model's next live fold, and give its number."""
    with working(home, progress) as cycle:
        cycle.take_in(home.inbox)
        require_model(cycle.ledger, model)
        since = instant(start, cycle.settings.timezone)
        fold = freezing.refit(cycle.ledger, model, utc_now(), since)
        cycle.assess(model)
    return fold


def acknowledge(home: Home, model: str, note: str) -> list[Signal]:
    """Close the model's open alarms at once, and say which signals they were on."""
    with home.look() as ledger, ledger.writing():
        require_model(ledger, model)
        return alarms.acknowledge(ledger, model, note, utc_now())


def retire(home: Home, model: str, *, resume: bool = False) -> None:
    with home.look() as ledger:
        require_model(ledger, model)
        freezing.retire(ledger, model, utc_now(), resume=resume)
