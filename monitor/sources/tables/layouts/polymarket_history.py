"""Polymarket's download of transactions. It is recognised in order to say what it lacks."""

from collections.abc import Sequence

from monitor.sources.tables.layouts.layout import Layout, Match, locate

_COLUMNS = {"market": "marketName", "action": "action", "money": "usdcAmount"}
_REFUSAL = (
    "this is Polymarket's history of transactions, in which a position that lost looks like one "
    "that is still open, so its profit would be too high. Keep a row for each position instead, "
    "with its price, its cost, and its result or profit"
)


def recognise(keys: Sequence[str]) -> Match | None:
    is_history = locate(keys, _COLUMNS) and not any("price" in key or "odds" in key for key in keys)
    return (Layout("Polymarket history", "bets", refusal=_REFUSAL), {}) if is_history else None
