"""Exports that are recognised by their header, one module each."""

from collections.abc import Sequence

from monitor.sources.tables.layouts import (
    betfair_history,
    betfair_settled,
    betfair_sp,
    betfair_totals,
    flumine,
    football_data,
    kalshi_fills,
    oddsjam,
    pikkit,
    polymarket_history,
)
from monitor.sources.tables.layouts.layout import Match

_KNOWN = (
    betfair_settled,
    betfair_history,
    betfair_totals,
    betfair_sp,
    flumine,
    kalshi_fills,
    oddsjam,
    pikkit,
    polymarket_history,
)


def recognise(header: Sequence[str], keys: Sequence[str]) -> Match | None:
    for module in _KNOWN:
        match: Match | None = module.recognise(keys)
        if match:
            return match
    return football_data.recognise(header, keys)
