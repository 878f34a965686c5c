"""The folder that holds one daemon's settings, ledger and inbox."""

import os
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from monitor.errors import LastfoldError
from monitor.ledger.database import Ledger
from monitor.settings import Settings, load


@dataclass(frozen=True)
class Home:
    path: Path

    @staticmethod
    def find(path: str | os.PathLike[str] | None = None) -> "Home":
        """The home at `path`, else at $LASTFOLD_HOME, else ~/.lastfold. Checks its settings."""
        home = Home(Path(path or os.environ.get("LASTFOLD_HOME") or "~/.lastfold").expanduser())
        if home.path.is_file():
            raise LastfoldError(f"{home.path} is a file, and a home is a folder.")
        home.settings()
        return home

    @property
    def settings_file(self) -> Path:
        return self.path / "lastfold.toml"

    @property
    def ledger_file(self) -> Path:
        return self.path / "ledger.sqlite"

    @property
    def inbox(self) -> Path:
        return self.path / "inbox"

    def name_for(self, file: Path) -> str:
        """What settings and messages call a file: its path within the inbox, or else its name."""
        inbox, path = self.inbox.resolve(), file.parent.resolve() / file.name
        return path.relative_to(inbox).as_posix() if path.is_relative_to(inbox) else file.name

    def settings(self) -> Settings:
        """As they are now. The same object comes back until the file changes."""
        try:
            status = self.settings_file.stat()
        except OSError:
            return _load(self)
        return _load(self, status.st_ino, status.st_size, status.st_mtime_ns)

    def create(self) -> None:
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.inbox.mkdir(exist_ok=True)

    def open(self) -> Ledger:
        """A connection to the ledger, for one thread at a time. Makes the home if it is new."""
        if not self.ledger_file.exists():
            self.create()
        return Ledger(self.ledger_file)

    def look(self) -> Ledger:
        """Like `open`, but a home that does not exist yet looks empty and is not made."""
        return Ledger(self.ledger_file if self.ledger_file.exists() else None)

    def work_lock(self) -> BaseFileLock:
        """Held from storing rows until they are assessed, so no verdict rests on half a file."""
        return FileLock(self.path / "work.lock")

    def claimed(self) -> AbstractContextManager[object]:
        """Be the home's only daemon, or fail."""
        try:
            return FileLock(self.path / "daemon.lock").acquire(blocking=False)
        except Timeout:
            raise LastfoldError(
                f"Another lastfold is already running on {self.path}. Stop it first, or use "
                "another --home."
            ) from None


@lru_cache(maxsize=4)
def _load(home: Home, *_stamp: int) -> Settings:
    return load(home.settings_file)
