"""Files into the ledger. They are only ever read, and only when they have changed."""

import hashlib
import logging
import os
import posixpath
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from monitor import formatting as fmt
from monitor.errors import LedgerError, SourceError
from monitor.ledger import health, origins
from monitor.service import inbox_entries, rescore
from monitor.service.file_reader import (
    CANNOT_READ,
    INBOX,
    FileReader,
    PassingError,
    file_identity,
    stamp,
)
from monitor.service.small_files import SmallFiles
from monitor.sources.streams import is_stream_path
from monitor.sources.tables import SUFFIXES, UnclearFile

__all__ = ["INBOX", "Inbox", "content_digest"]

logger = logging.getLogger(__name__)

_ASK = "To be asked instead, run:"


@dataclass(frozen=True)
class Inbox(FileReader):
    def sweep(self, folder: Path) -> None:
        """Read every file that is new or changed, oldest first, so that the latest word wins."""
        try:
            entries = inbox_entries.listed(folder)
        except OSError as error:
            health.failed(self.ledger, INBOX, f"cannot list {error.filename}: {error.strerror}")
            return
        found = entries.files
        stamps, faults = origins.stamps(self.ledger, INBOX), origins.faults(self.ledger, INBOX)
        self._note_absences(stamps, entries)
        for name, why in entries.faults.items():
            if faults.get(name) != why:
                self._fail(origins.named(self.ledger, INBOX, name), why)

        changed = [
            name
            for name, status in found.items()
            if stamps.get(name) != self.terms(name, had_faults=name in faults) + stamp(status)
            or (name in faults and faults[name].startswith(CANNOT_READ))
        ]
        changed.sort(key=lambda name: (found[name].st_mtime_ns, name))
        # What a file leaves open, such as day or month first, its siblings may settle.
        unclear = list(self._take_all(folder, [(name, found[name]) for name in changed]))
        read_in = {posixpath.dirname(name) for name in changed}
        unclear += [
            name
            for name in sorted((faults.keys() & found.keys()).difference(changed))
            if _ASK in faults[name] and posixpath.dirname(name) in read_in
        ]
        for name in unclear:
            self._take(folder, name, found[name], last_try=True)
        health.succeeded(self.ledger, INBOX, self.now)

    def _note_absences(self, stamps: dict[str, str | None], entries: inbox_entries.Entries) -> None:
        found = entries.files
        if not (absent := [n for n in stamps if n not in found and n not in entries.faults]):
            return
        new = {
            file_identity(stamp(found[name])): name
            for name in found.keys() - stamps.keys()
            if self._is_new(name)
        }
        unlisted = tuple(name for name in entries.faults if name.endswith("/"))
        for name in absent:
            origin = origins.named(self.ledger, INBOX, name)
            if moved_to := new.pop(file_identity(origin.stamp or ""), None):
                # Its folder may name another model, so it is read as if its settings had changed.
                rescore.note_move(self.ledger, self.settings, name, moved_to)
                origins.rename(self.ledger, origin.id, moved_to, "moved")
            elif not name.startswith(unlisted):
                origins.set_missing(self.ledger, origin.id)

    def _is_new(self, name: str) -> bool:
        return origins.find(self.ledger, INBOX, name) is None

    def _take_all(self, folder: Path, files: list[tuple[str, os.stat_result]]) -> Iterator[str]:
        """Read the files in order, and give the names of those that are unclear."""
        small_files, done = SmallFiles(self, folder), 0
        while done < len(files):
            taken = small_files.take(islice(files, done, None))
            if not (taken or self._take(folder, *files[done], last_try=False)):
                yield files[done][0]
            done += taken or 1

    def _take(self, folder: Path, name: str, status: os.stat_result, *, last_try: bool) -> bool:
        """Read a file or note why not. False if it is unclear, and is to be tried again."""
        origin, path = origins.named(self.ledger, INBOX, name), folder / name
        try:
            if path.suffix.lower() not in SUFFIXES and not is_stream_path(path):
                raise SourceError("only CSV, TSV, xlsx, JSON and Betfair stream files are read")
            if not (origin.undone and origin.undone == content_digest(path)):
                self.read(path, name)
        except LedgerError:
            raise
        except Exception as error:  # One bad file must stop nothing else.
            if isinstance(error, UnclearFile) and not last_try:
                return False
            expected = isinstance(error, SourceError)
            why = str(error) if expected else f"reading it failed unexpectedly: {error!r}"
            if isinstance(error, UnclearFile):
                command = fmt.command("lastfold", "analyse", str(path), "--save")
                why = f"{why.rstrip('.')}. {_ASK} {command}"
            self._fail(origin, why, with_traceback=not expected)
            if isinstance(error, PassingError):
                return True
        origin = origins.numbered(self.ledger, origin.id)
        terms = self.terms(name, had_faults=bool(origin.rejected or origin.error))
        origins.remember(self.ledger, origin.id, terms + stamp(status))
        return True

    def _fail(self, origin: origins.Origin, why: str, *, with_traceback: bool = False) -> None:
        if why != origin.error:
            logger.warning("%s: %s", origin.name, why, exc_info=with_traceback)
        with self.ledger.writing():
            origins.fail_read(self.ledger, origin.id, why, self.now)
            health.failed(self.ledger, INBOX, f"{origin.name}: {why}")


def content_digest(path: Path) -> str | None:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return None
