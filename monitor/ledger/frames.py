"""Frames as bytes."""

import io
from typing import Final

import polars as pl
import xxhash

from monitor.errors import LedgerError

_CHECK = 8
_FEW_ROWS = 500  # Compressing fewer takes several times as long as writing them.
_FEW_CACHED_ROWS = 3000  # A cache's page of fewer is among the newest, and is often written again.
# Left to itself, a later polars may write types that an earlier one cannot read.
_ARROW = pl.CompatLevel.oldest()


def pack(frame: pl.DataFrame, *, cache: bool = False) -> bytes:
    """A checksum, then an Arrow IPC stream. SQLite itself would not notice damage in a blob.

    A `cache` is read only by the release that wrote it, so it keeps polars' own, quicker types.
    """
    level = None if cache else _ARROW
    few = _FEW_CACHED_ROWS if cache else _FEW_ROWS
    compression: Final = "uncompressed" if frame.height < few else "lz4"
    stream = io.BytesIO()
    frame.rechunk().write_ipc_stream(stream, compression=compression, compat_level=level)
    return xxhash.xxh3_64_digest(stream.getbuffer()) + stream.getvalue()


def unpack(blob: bytes, columns: list[str] | None = None) -> pl.DataFrame:
    stream = blob[_CHECK:]
    if xxhash.xxh3_64_digest(stream) != blob[:_CHECK]:
        raise LedgerError("The ledger is damaged. Move it aside and restore a backup.")
    return pl.read_ipc_stream(stream, columns=columns)
