"""Betfair's download of bet history, in English or Portuguese."""

from collections.abc import Sequence

import polars as pl

from monitor.columns import Rank
from monitor.sources.tables.conventions import Conventions
from monitor.sources.tables.layouts import line_markets
from monitor.sources.tables.layouts.layout import PLAIN, Layout, Match, locate

_COLUMNS = {
    "path": "Market|Mercado",
    "selection": "Selection|Seleção",
    "side": "Bid type|Tipo de lance",
    "placed_at": "Bet placed|Placed|Aposta realizada",
    "stake": "Stake|Aposta",
    "odds": "Avg. odds matched|Média de probabilidades correspondidas",
    "profit": "Profit/Loss|Lucro/Prejuízo",
}


def recognise(keys: Sequence[str]) -> Match | None:
    positions = locate(keys, _COLUMNS, {"bet_id": "Bet ID|ID da Aposta"})
    return (LAYOUT, positions) if positions else None


def _translate(cells: pl.DataFrame, conventions: Conventions) -> pl.DataFrame:
    path = pl.col("path")
    parts = path.str.extract_groups(r"^(.+?) / (?:.+ / )?(.+?) [/:] (.+)$").struct
    if "bet_id" in cells.columns:
        cells = cells.with_columns(
            pl.col("bet_id").str.strip_prefix("1:"), id_venue=pl.lit("betfair")
        )
    cells = cells.with_columns(
        parts[0].alias("sport"),
        event=parts[1].fill_null(path),
        market=parts[2],
        venue=pl.lit("betfair"),
    )
    return line_markets.at_evens(cells.drop("path"), line_markets.named_as_one())


LAYOUT = Layout(
    "Betfair bet history",
    "bets",
    Rank.VENUE_EXPORT,
    _translate,
    PLAIN,
    {"path": ("event, market", "split into its parts")},
)
