"""Bets in Betfair's line markets, whose price would otherwise be read as odds."""

import polars as pl

from monitor.sources.betfair_lines import A_QUANTITY, NAMED_A_LINE, ODDS_NAMED_A_LINE


def same_amount(one: str, other: str) -> pl.Expr:
    """Whether two cells of a download hold one amount, whatever its sign."""
    first, second = (pl.col(name).str.replace_all(r"[^\d.,]", "") for name in (one, other))
    return first == second


def named_as_one() -> pl.Expr:
    """Whether a download's bet moved exactly its stake, under the names that line markets have."""
    market = pl.col("market")
    named = market.str.contains(NAMED_A_LINE) & ~market.str.contains(ODDS_NAMED_A_LINE)
    return same_amount("profit", "stake") & (named | pl.col("selection").str.contains(A_QUANTITY))


def at_evens(cells: pl.DataFrame, is_line: pl.Expr) -> pl.DataFrame:
    if not (lines := cells.select(is_line.fill_null(False)).to_series()).any():
        return cells
    return cells.with_columns(
        odds=pl.when(lines).then(pl.lit("2")).otherwise("odds"),
        bet_type=pl.when(lines).then(pl.lit("line market")),
    )
