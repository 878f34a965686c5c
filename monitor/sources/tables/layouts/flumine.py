"""The order log that flumine's logging example writes."""

from collections.abc import Sequence

import polars as pl

from monitor.columns import Rank
from monitor.sources.betfair_lines import NOT_ODDS
from monitor.sources.tables.conventions import Conventions
from monitor.sources.tables.layouts import line_markets
from monitor.sources.tables.layouts.layout import PLAIN, Layout, Match, locate

_NEEDED = {
    "market_id": "market_id",
    "selection_id": "selection_id",
    "placed_at": "date_time_placed",
    "odds": "price_matched",
    "stake": "size_matched",
    "profit": "profit",
    "side": "side",
}
_OPTIONAL = {"bet_id": "bet_id", "model": "strategy_name", "asked": "price"}
_OPTIONAL |= {"size": "size", "order_type": "order_type"}
_NUMBERS = ("stake", "odds", "profit", "asked", "size")

# A simulation numbers its orders from 100000000000 at every start, far below Betfair's own ids.
_SIMULATED = r"^1000\d{8}$"
# Handicap markets have finer odds, and the log does not say which markets those are.
_NOT_ODDS = sorted(price for price in NOT_ODDS if price > 20)
_LONGEST_DEAD_HEAT = 20  # At these odds, ten runners would have to share a place to be paid evens.


def recognise(keys: Sequence[str]) -> Match | None:
    positions = locate(keys, _NEEDED, _OPTIONAL)
    return (LAYOUT, positions) if positions else None


def _translate(cells: pl.DataFrame, conventions: Conventions) -> pl.DataFrame:
    numbers = cells.with_columns(conventions.amounts(cells[n]) for n in _NUMBERS if n in cells)
    # The log says 0.0 when it never saw the settlement, so that is no result.
    has_profit = numbers["profit"].ne_missing(0)
    numbers = numbers.with_columns(profit=pl.when(has_profit).then("profit"))
    cells = cells.with_columns(profit=pl.when(has_profit).then("profit"), venue=pl.lit("betfair"))
    is_line = numbers.select(_in_a_line_market(numbers)).to_series()
    cells = line_markets.at_evens(cells, pl.lit(is_line))
    if signs := _at_starting_price(cells):
        at_close = numbers.select(pl.any_horizontal(signs).fill_null(False)).to_series()
        cells = cells.with_columns(at_close=at_close)
        cells = cells.drop("asked", "size", "order_type", strict=False)
    cells = cells.filter(numbers["stake"].ne_missing(0))
    if "bet_id" in cells.columns:
        simulated = pl.col("bet_id").str.contains(_SIMULATED)
        cells = cells.with_columns(
            bet_id=pl.when(~simulated).then("bet_id"),
            id_venue=pl.when(~simulated).then(pl.lit("betfair")),
            **{} if "paper" in conventions.options.values else {"paper": simulated},
        )
    return cells


def _in_a_line_market(cells: pl.DataFrame) -> pl.Expr:
    """Was it paid evens at a price that no dead heat explains, or is its price no odds?"""
    stake, odds, profit, asked = map(pl.col, ("stake", "odds", "profit", "asked"))
    came_in = (profit > 0) == (pl.col("side") == "BACK")
    shows_it = came_in & ((odds % 1 == 0.5) | (odds > _LONGEST_DEAD_HEAT))
    if "asked" in cells.columns:
        shows_it |= asked.is_in(_NOT_ODDS)
    return (profit.is_null() | (profit.abs() == stake)) & shows_it


def _at_starting_price(cells: pl.DataFrame) -> list[pl.Expr]:
    """Signs of an order at the close. A back with a limit shows none until its BSP is known."""
    size, stake, odds = map(pl.col, ("size", "stake", "odds"))
    # Such an order's size is its liability, which for a lay is not its stake.
    by_liability = ((stake * (odds - 1) / size - 1).abs() < 0.005) & (
        (stake / size - 1).abs() > 0.02
    )
    signs = {
        "asked": pl.col("asked").is_null(),
        "size": by_liability & (pl.col("side") == "LAY"),
        "order_type": pl.col("order_type").str.contains("(?i)on.close"),
    }
    return [sign for name, sign in signs.items() if name in cells.columns]


LAYOUT = Layout(
    "flumine order log",
    "bets",
    Rank.BOT_LOG,
    _translate,
    {**PLAIN, "timezone": "UTC"},
    {
        "asked": ("at_close", "blank for a bet at the starting price"),
        "size": ("at_close", "the liability, for a lay at the starting price"),
        "order_type": ("at_close", "on close, for a bet at the starting price"),
    },
)
