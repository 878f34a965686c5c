"""Pikkit's export of transactions."""

from collections.abc import Sequence

import polars as pl

from monitor.sources.tables.conventions import Conventions
from monitor.sources.tables.layouts.layout import PLAIN, Layout, Match, locate

_NEEDED = {
    "placed_at": "time_placed_iso",
    "venue": "sportsbook",
    "selection": "bet_info",
    "result": "status",
    "odds": "odds",
    "stake": "amount",
    "profit": "profit",
}
_OPTIONAL = {
    "bet_id": "bet_id",
    "settled_at": "time_settled_iso",
    "closing_odds": "closing_line",
    "sport": "sports",
    "league": "leagues",
    "bet_type": "type",
    **{f"tag:{name}": name for name in ("type", "tags", "leagues")},
}


def recognise(keys: Sequence[str]) -> Match | None:
    positions = locate(keys, _NEEDED, _OPTIONAL)
    return (LAYOUT, positions) if positions else None


def _translate(cells: pl.DataFrame, conventions: Conventions) -> pl.DataFrame:
    if "bet_type" not in cells.columns:
        return cells
    legs = pl.col("selection").str.count_matches(" | ", literal=True).cast(pl.Int64) + 1
    return cells.with_columns(
        legs=pl.when((pl.col("bet_type") == "parlay") & (legs > 1)).then(legs)
    )


LAYOUT = Layout("Pikkit", "bets", translate=_translate, fixed=PLAIN)
