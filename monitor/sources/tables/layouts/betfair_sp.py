"""Betfair's daily files of starting prices."""

import re
from collections.abc import Mapping, Sequence

import polars as pl

from monitor.columns import Rank
from monitor.sources.tables.conventions import Conventions
from monitor.sources.tables.layouts.layout import PLAIN, Layout, Match, locate, with_decimal_points

_COLUMNS = {
    "market_id": "EVENT_ID",
    "event": "MENU_HINT",
    "market": "EVENT_NAME",
    "starts_at": "EVENT_DT",
    "selection_id": "SELECTION_ID",
    "selection": "SELECTION_NAME",
    "won": "WIN_LOSE",
    "closing_odds": "BSP",
}


def recognise(keys: Sequence[str]) -> Match | None:
    positions = locate(keys, _COLUMNS)
    return (LAYOUT, positions) if positions else None


def _mend(cells: list[str], positions: Mapping[str, int], width: int) -> list[str]:
    """Commas in names have no quotes. The start shows whether one is the race's or the runner's."""
    starts = [at for at, cell in enumerate(cells) if re.fullmatch(r"[\d-]{10} \d\d:\d\d", cell)]
    in_race = starts[0] - positions["starts_at"] if starts else -1
    if not 0 <= in_race <= len(cells) - width:
        return cells
    for name, spare in (("market", in_race), ("selection", len(cells) - width - in_race)):
        at = positions[name]
        cells = [*cells[:at], ", ".join(cells[at : at + spare + 1]), *cells[at + spare + 1 :]]
    return cells


def _translate(cells: pl.DataFrame, conventions: Conventions) -> pl.DataFrame:
    price = pl.col("closing_odds").cast(pl.Float64, strict=False)
    paid = (pl.col("won").cast(pl.Float64, strict=False) > 0).sum()
    # A dead heat pays more runners than there are places, but the prices still sum to the places.
    priced = (1 / price).sum().round().cast(pl.Int64, strict=False)
    places = pl.when((price > 1).fill_null(False).all()).then(pl.min_horizontal(paid, priced))
    # The menu names the meeting. Its time makes it a race.
    race = pl.col("starts_at").str.extract(r"\d\d:\d\d", 0), pl.col("event")
    return (
        with_decimal_points(cells)
        .with_columns(
            winners=places.otherwise(paid).over("market_id").cast(pl.Int64).clip(1),
            market_id="1." + pl.col("market_id").str.strip_suffix(".0"),
            event=pl.concat_str(race, separator=" "),
            source=pl.lit("bsp"),
        )
        .filter(pl.col("closing_odds").is_not_null())
        .drop("won")
    )


LAYOUT = Layout(
    "Betfair starting prices",
    "closes",
    Rank.VENUE_EXPORT,
    _translate,
    {**PLAIN, "timezone": "Europe/London", "date_order": "day_first"},
    {"won": ("winners", "counted in each market")},
    mend=_mend,
    whole=True,
)
