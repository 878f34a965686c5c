"""Kalshi's downloads with a row for each fill. They are recognised in order to name a better one.

Its download of closed positions is read like any other table.
"""

from collections.abc import Sequence

from monitor.sources.tables.layouts.layout import Layout, Match, locate

_DOWNLOADS = {
    "activity": ("Market_Ticker", "Original_Date", "Amount_In_Dollars", "Price_In_Cents"),
    "older list of transactions": (
        *("Ticker", "Type", "Direction", "Average_Price"),
        *("Realized_Revenue", "Realized_Cost", "Realized_Profit"),
    ),
}


def recognise(keys: Sequence[str]) -> Match | None:
    for name, headers in _DOWNLOADS.items():
        if locate(keys, {header: header for header in headers}):
            refusal = (
                f"this is Kalshi's {name}, in which a position is opened on one row and closed on "
                "another, so its stake would count twice; download the transactions that have the "
                "columns entry_price_dollars and exit_price_dollars instead"
            )
            return Layout(f"Kalshi {name}", "bets", refusal=refusal), {}
    return None
