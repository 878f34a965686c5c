"""The days whose bets must be scored again.

Bets affect each other only within an event, and an event belongs to one day. So a change marks
days, in the transaction that stores it, and the next cycle rescores just those.
"""

import json
from collections.abc import Iterable

import polars as pl

from monitor.columns import Kind, complete, stack
from monitor.ledger.database import Ledger
from monitor.ledger.identity import STORED
from monitor.ledger.page_store import PageStore
from monitor.ledger.settlement_lines import with_other_lines

# From a bet's day to its close's: it may have settled days late, or have only a placing time.
CLOSE_REACH = range(-4, 9)
DAYS_AHEAD = range(1, CLOSE_REACH.stop)
BATCH_ROWS = 50_000
_CLOSES_A_BET = 2
_NEEDED = "day", "name_key", "market_key"
_NO_KEYS = pl.Series(dtype=pl.Int64)
_NO_NAMES = pl.DataFrame({"name_key": _NO_KEYS, "day": _NO_KEYS})


def mark(ledger: Ledger, kind: Kind, changed: pl.DataFrame) -> None:
    """Mark the days that `changed` bears on. It holds every version of the rows concerned."""
    if changed.is_empty():
        return
    bets = PageStore(ledger, "bets")
    changed = with_other_lines(bets, changed) if kind == "bets" else changed
    rows = complete(changed, {name: STORED[kind][name] for name in _NEEDED})
    if kind == "bets":
        # A name that gains a second day no longer identifies its undated closes.
        closes = undated_closes(ledger, rows["name_key"])
        namesakes = bets.find("name_key", _undated_names(closes))
        # Nor is the next game of a series surely the one that an earlier bet was on.
        if (placed := only_placed(ledger, changed)).height:
            before = pl.concat([placed["day"].unique() - offset for offset in DAYS_AHEAD])
            earlier = only_placed(ledger, bets.find("day", before))
            add(ledger, earlier.join(placed, "name_key", "semi")["day"].unique())
        if namesakes.height:
            rows = stack([rows, _with_versions(bets, namesakes)])
    else:
        near = pl.concat([rows["day"].unique() - offset for offset in CLOSE_REACH])
        by_name = bets.find("name_key", _undated_names(rows))
        touched = [bets.find("day", near), by_name, bets.find("market_key", rows["market_key"])]
        rows = with_other_lines(bets, _with_versions(bets, stack(touched)))
    add(ledger, event_days(ledger, rows))


def only_placed(ledger: Ledger, bets: pl.DataFrame) -> pl.DataFrame:
    """The names and days of the bets with no start or settlement, if there are closes to match."""
    if not PageStore(ledger, "closes").has_any("key"):
        return _NO_NAMES
    needed = "name_key", "day", "starts_at", "settled_at"
    rows = complete(bets, {name: STORED["bets"][name] for name in needed})[list(needed)]
    return rows.filter(pl.all_horizontal(pl.col(needed[2:]).is_null()))[
        list(needed[:2])
    ].drop_nulls()


def event_days(ledger: Ledger, versions: pl.DataFrame) -> list[int]:
    """The days that these bets' events might belong to, given all their versions."""
    if versions.is_empty():
        return []
    days = versions["day"]
    if versions["venue_event"].any():
        bets = PageStore(ledger, "bets")
        ids = versions.filter("venue_event").get_column("name_key", default=_NO_KEYS)
        siblings = _with_versions(bets, bets.find("name_key", ids))
        days = pl.concat([days, siblings.get_column("day", default=_NO_KEYS)])
    return days.unique().to_list()


def _with_versions(bets: PageStore, rows: pl.DataFrame) -> pl.DataFrame:
    return rows if rows.is_empty() else bets.find("key", rows["key"])


def undated_closes(ledger: Ledger, names: pl.Series) -> pl.DataFrame:
    found = PageStore(ledger, "closes").matching("name_key", names)
    return stack(
        [rows.filter(pl.col("day").is_null()) if "day" in rows else rows for rows in found]
    )


def _undated_names(closes: pl.DataFrame) -> pl.Series:
    undated = closes.filter(pl.col("day").is_null()) if "day" in closes else closes
    return undated.get_column("name_key", default=_NO_KEYS)


def mark_around(ledger: Ledger, kind: Kind, rows: pl.DataFrame) -> None:
    """Mark the days of these stored rows and of their other versions."""
    mark(ledger, kind, PageStore(ledger, kind).find("key", rows["key"]))


def mark_all(ledger: Ledger) -> None:
    add(ledger, PageStore(ledger, "bets").rows_per_day()["day"])


def days(ledger: Ledger) -> list[int]:
    return [day for (day,) in ledger.run("SELECT day FROM stale_days ORDER BY day")]


def in_batches(
    ledger: Ledger, wanted: list[int] | None = None, kind: Kind = "bets"
) -> list[list[int]]:
    """The wanted days, or all, in order, in groups whose rows fit comfortably in memory."""
    if wanted and len(wanted) == 1:  # As in most updates. A day is never divided.
        return [wanted]
    sizes = PageStore(ledger, kind).rows_per_day()
    if wanted is not None:
        sizes = pl.DataFrame({"day": wanted}, {"day": pl.Int64}).join(sizes, "day", how="left")
    sizes = sizes.sort("day").with_columns(load=pl.col("rows").fill_null(0).cum_sum())
    if kind == "bets" and sizes.height > 1:
        # A day's closes are loaded with its bets, and are lighter.
        closes = PageStore(ledger, "closes").rows_per_day()
        sizes = sizes.join(closes, "day", "left", suffix="_closed", maintain_order="left")
        load = pl.col("rows_closed").fill_null(0).cum_sum() / _CLOSES_A_BET
        sizes = sizes.with_columns(load=pl.max_horizontal("load", load))
    batch = (pl.col("load") // BATCH_ROWS).alias("batch")
    return sizes.group_by(batch, maintain_order=True).agg("day")["day"].to_list()


def clear(ledger: Ledger, done: list[int]) -> None:
    ledger.delete_days("stale_days", done)


def add(ledger: Ledger, new: Iterable[int]) -> None:
    ledger.run(
        "INSERT OR IGNORE INTO stale_days SELECT value FROM json_each(?)", json.dumps(list(new))
    )
