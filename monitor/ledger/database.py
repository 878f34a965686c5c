"""Opening the ledger, and transactions on it."""

import json
import os
import sqlite3
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from pathlib import Path
from threading import Thread
from typing import Any, Self

from monitor.errors import LedgerError
from monitor.ledger import migrate

APPLICATION_ID = 0x4C464C44  # "LFLD"
LOG = "-wal"  # Ends the name of the file in which SQLite keeps a database's latest writes.
_CHECKPOINT_EVERY = 64 * 2**20  # Bytes of that log.
_LONG_WRITE = 0.02  # Seconds. A shorter transaction leaves too little to be worth flushing early.
_PATIENCE = 30  # Seconds to wait for another writer.
_ADVICE = {
    "SQLITE_FULL": "The disk is full. Free some space; nothing was lost.",
    "SQLITE_IOERR": "Check that the disk is sound and has room; nothing was lost.",
    "SQLITE_READONLY": "Give this user write access to it and to its folder.",
    "SQLITE_CANTOPEN": "Give this user read and write access to it and to its folder.",
    "SQLITE_BUSY": "Another program is writing to it. Try again shortly.",
    "SQLITE_CORRUPT": "It is damaged. Move it aside and restore a backup.",
    "SQLITE_NOTADB": "It is damaged, or not a ledger. Move it aside and restore a backup.",
}


class Ledger:
    """One connection. Without a path the ledger is a scratch one, gone when it is closed.

    Opening a ledger of an earlier format upgrades it, after keeping a copy beside it.
    """

    def __init__(self, path: Path | None = None, *, keep_a_copy: bool = True) -> None:
        self.path, self._keep_a_copy = path, keep_a_copy
        self._log_left = 0  # The bytes that the last checkpoint could not clear.
        self._flushing = Thread()
        if sqlite3.sqlite_version_info < (3, 35):  # The first with RETURNING.
            raise LedgerError(
                f"lastfold needs SQLite 3.35 or later, and this Python has "
                f"{sqlite3.sqlite_version}. Use a newer Python."
            )
        if path and not path.exists():
            path.touch(mode=0o600)  # SQLite gives its side files the same mode.
        with self._explaining():
            self._db = sqlite3.connect(
                path or "", timeout=_PATIENCE, isolation_level=None, check_same_thread=False
            )
        try:
            self._prepare()
        except BaseException:
            self.close()
            raise

    def _prepare(self) -> None:
        if not self.value("SELECT count(*) FROM sqlite_master"):
            self.run("PRAGMA page_size = 16384")
            self._upgrade()
        if self.value("PRAGMA application_id") != APPLICATION_ID:
            raise LedgerError(f"{self.path} is not a lastfold ledger. It was left untouched.")
        if (found := self.value("PRAGMA user_version")) > migrate.FORMAT:
            raise LedgerError(
                f"{self.path} has format {found}, and this lastfold reads up to {migrate.FORMAT}. "
                "Upgrade lastfold. The ledger was left untouched."
            )
        self.run("PRAGMA journal_mode = WAL")
        self.run("PRAGMA wal_autocheckpoint = 0")  # See `checkpoint`.
        self.run(f"PRAGMA journal_size_limit = {_CHECKPOINT_EVERY}")
        self.run("PRAGMA secure_delete = OFF")
        if not self._is_up_to_date(found):
            self._upgrade()

    def _is_up_to_date(self, found: int) -> bool:
        return found == migrate.FORMAT and self.fact("cache_tables") == migrate.CACHE_TABLES

    def _upgrade(self) -> None:
        """One transaction, so a kill leaves the old format whole for the next try."""
        with self.writing():
            found = self.value("PRAGMA user_version")
            if self._is_up_to_date(found):  # Another process got here first.
                return
            if 0 < found < migrate.FORMAT and self.path and self._keep_a_copy:
                with self._explaining():
                    copy_file(self.path, self.path.with_name(f"{self.path.name}.format-{found}"))
            # executescript() would commit first, and so let two processes both do the work.
            for statement in migrate.statements(found):
                self.run(statement)
            self.run(f"PRAGMA application_id = {APPLICATION_ID}")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._db.close()

    def run(self, sql: str, *values: object) -> list[Any]:
        return list(self.each(sql, *values))

    def each(self, sql: str, *values: object) -> Iterator[Any]:
        with self._explaining():
            yield from self._db.execute(sql, values)

    def run_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        with self._explaining():
            self._db.executemany(sql, rows)

    def value(self, sql: str, *values: object) -> Any:
        rows = self.run(sql, *values)
        return rows[0][0] if rows else None

    def delete_days(self, table: str, days: list[int]) -> None:
        self.run(
            f"DELETE FROM {table} WHERE day IN (SELECT value FROM json_each(?))", json.dumps(days)
        )

    def fact(self, name: str) -> str | None:
        value: str | None = self.value("SELECT value FROM facts WHERE name = ?", name)
        return value

    def set_fact(self, name: str, value: str) -> None:
        self.run("REPLACE INTO facts VALUES (?, ?)", name, value)

    def reading(self) -> AbstractContextManager[None]:
        """See one consistent state, without holding up a writer."""
        return self._transaction("BEGIN")

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Store everything or nothing."""
        started = time.monotonic()
        with self._transaction("BEGIN IMMEDIATE"):
            yield
        grown = 0 if self._db.in_transaction else self._log_size() - self._log_left
        was_long = time.monotonic() - started > _LONG_WRITE
        if grown > _CHECKPOINT_EVERY:
            self.checkpoint(more_to_come=True)
        elif was_long and grown > _CHECKPOINT_EVERY / 8 and not self._flushing.is_alive():
            self._flushing = Thread(target=self._flush_log)
            self._flushing.start()

    def checkpoint(self, *, more_to_come: bool = False) -> None:
        """Move the latest writes into the ledger's own file, unless that would mean a long wait.

        It shuts other writers out first. SQLite's automatic checkpoints run beside them, and before
        3.51.3 that is a race which can damage the file.
        """
        self.run("PRAGMA busy_timeout = 200")  # Not nought, or it would give up shutting them out.
        try:
            # Writing over the log is quicker than growing it again.
            busy = self.value(f"PRAGMA wal_checkpoint({'RESTART' if more_to_come else 'TRUNCATE'})")
        finally:
            self.run(f"PRAGMA busy_timeout = {1000 * _PATIENCE}")
        self._log_left = self._log_size() if busy else 0

    def _flush_log(self) -> None:
        """So that a checkpoint has less to wait for. SQLite keeps no locks on this file."""
        with suppress(OSError), Path(f"{self.path}{LOG}").open("r+b") as log:
            os.fsync(log.fileno())

    def _log_size(self) -> int:
        with suppress(OSError):
            return Path(f"{self.path}{LOG}").stat().st_size if self.path else 0
        return 0

    def stop_waiting_for_the_disk(self) -> None:
        """For work that can be done again: a power cut may undo its last moments, and no more."""
        self.run("PRAGMA synchronous = NORMAL")

    def copy_to(self, path: Path) -> None:
        """Write a consistent copy, even while the daemon is writing."""
        with self._explaining(), closing(sqlite3.connect(path)) as copy:
            self._db.backup(copy)

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[None]:
        if self._db.in_transaction:
            yield
            return
        self.run(begin)
        try:
            yield
            self.run("COMMIT")
        finally:
            self._db.rollback()

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            family = "_".join(getattr(error, "sqlite_errorname", "").split("_")[:2])
            if family not in _ADVICE:
                raise
            where = self.path or "in the temporary folder"
            raise LedgerError(
                f"Cannot use the ledger {where}: {error}. {_ADVICE[family]}"
            ) from error


def copy_file(source: Path, target: Path) -> None:
    """Copy a ledger as it is, whatever its format. The copy takes its name once it is whole."""
    partial = target.with_name(f".{target.name}.partial")
    try:
        partial.unlink(missing_ok=True)
        partial.touch(mode=0o600)
        with closing(sqlite3.connect(source)) as old, closing(sqlite3.connect(partial)) as copy:
            old.backup(copy)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
