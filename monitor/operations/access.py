"""Getting at a home's ledger, to look or to work, beside a daemon that may be running."""

import difflib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, date, datetime
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

from filelock import BaseFileLock, Timeout

from monitor.errors import UsageError
from monitor.home import Home
from monitor.ledger import models
from monitor.ledger.database import Ledger
from monitor.service.progress import Progress, silent

if TYPE_CHECKING:
    from monitor.service.cycle import Cycle

_PATIENCE = 2  # Seconds.


@contextmanager
def working(home: Home, progress: Progress = silent) -> Iterator["Cycle"]:
    """The home's cycle, once any import that the daemon is in the middle of has finished."""
    # Only looking must stay quick to start.
    from monitor.service.cycle import Cycle
    from monitor.service.polling import pollers

    home.create()
    lock = home.work_lock()
    while not _acquired(lock):
        progress("Waiting for an import to finish", 0)
    try:
        with home.open() as ledger:
            yield Cycle(ledger, home.settings(), pollers(home), progress)
    finally:
        lock.release()


@contextmanager
def looking(home: Home, progress: Progress = silent) -> Iterator[Ledger]:
    """One consistent view of the ledger. After an upgrade, its figures are rebuilt first."""
    with home.look() as ledger:
        if models.outdated(ledger):
            with working(home, progress) as cycle:
                cycle.score()
                cycle.assess()
        with ledger.reading():
            yield ledger


def refresh(home: Home, model: str, progress: Progress = silent) -> bool:
    """Update a model's snapshot now. False if an import is under way, which will do so itself."""
    if not _acquired(lock := home.work_lock()):
        return False
    lock.release()
    with working(home, progress) as cycle:
        cycle.take_in(home.inbox)
        cycle.assess(model)
    return True


def require_model(ledger: Ledger, model: str) -> None:
    if models.row(ledger, model) is None:
        names = [row.name for row in models.listed(ledger)]
        nearest = difflib.get_close_matches(model, names, n=1)
        hint = (
            f"Did you mean {nearest[0]}?" if nearest else f"Models: {', '.join(names) or 'none'}."
        )
        raise UsageError(f"There is no model called {model}. {hint}")


def instant(when: str | date | None, zone: str) -> datetime | None:
    """A date or a time, or its ISO text, in the given zone unless it names its own."""
    if not when:
        return None
    try:
        at = datetime.fromisoformat(str(when))
    except ValueError:
        raise UsageError(f"Write {when!r} like 2026-08-01 or 2026-08-01T14:30.") from None
    # In UTC, because polars will not compare times of different zones.
    return at.replace(tzinfo=at.tzinfo or ZoneInfo(zone)).astimezone(UTC)


def _acquired(lock: BaseFileLock) -> bool:
    try:
        lock.acquire(timeout=_PATIENCE)
    except Timeout:
        return False
    return True
