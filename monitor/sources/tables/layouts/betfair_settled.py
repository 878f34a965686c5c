"""Betfair's download of settled bets, in English, Portuguese or Italian."""

import re
from collections.abc import Sequence

import polars as pl

from monitor.columns import Rank
from monitor.sources.tables.conventions import Conventions
from monitor.sources.tables.layouts import line_markets
from monitor.sources.tables.layouts.layout import PLAIN, Layout, Match, locate

_COLUMNS = {
    "settled_at": "Settled|Resolvida|Chiuse",
    "description": "Description|Descrição|Dettagli",
    "side": "Type|Tipo",
    "odds": "Odds|Cotações|Quota",
    "stake": "Stake|Valor Apostado|Puntata",
    "profit": "Profit/Loss|Lucro/Perda|Profitto/Perdita",
    "result": "Status|Stato",
    "laid": "Liability|Risco|Responsabilità",  # It tells this file from a sheet with plain names.
}

# Only a space parts the event from the selection, so each shape of selection needs its own rule.
_HANDICAP = r"(?: [-+]?\d[\d.]*(?: & [-+]?\d[\d.]*)?)?"
_COMMON = r"The Draw|Draw|Empate|Pareggio|Yes|No|Sim|Não|Sì|\d+ - \d+"
_OPENERS = r"Over|Under|Mais de|Menos de|Any|Qualquer|Home or|Draw or"
_SHAPES = (
    rf"(?P<event>(?P<home>.+) (?:v|x|@|-) .+?) (?P<selection>(?P=home)(?:/.+|{_HANDICAP}))",
    rf"(?P<event>.+ (?:v|x|@|-) (?P<away>.+)) (?P<selection>(?P=away)(?:/.+|{_HANDICAP}))",
    rf"(?P<event>.+ (?:v|x|@|-) .+?) (?P<selection>(?:{_COMMON})(?:/.+)?|(?:{_OPENERS}) .+)",
    r"(?P<event>\d\d:\d\d .+?) (?P<selection>\d+\. .+)",
    r"(?P<event>\d\d:\d\d \S+(?: (?:Park|Rasen|Abbot|City|Royal|Downs))?) (?P<selection>.+)",
)
_NAMES = {"event": pl.String, "selection": pl.String, "market": pl.String}


def recognise(keys: Sequence[str]) -> Match | None:
    positions = locate(keys, _COLUMNS, {"placed_at": "Placed|Realizada|Piazzata"})
    return (LAYOUT, positions) if positions else None


def _names(description: str | None) -> tuple[str | None, str | None, str | None]:
    """Event, selection and market, from "Foo v Bar Under 2.5 Goals-Over/Under 2.5 Goals"."""
    text = (description or "").partition(" | ")[0][:300]
    found = re.fullmatch(r"(.*\S)-(\S.*)", text)
    rest, market = (found[1], found[2]) if found else (text, None)
    for shape in _SHAPES:
        if names := re.fullmatch(shape, rest):
            return names["event"], names["selection"], market
    return rest or None, None, market


def _translate(cells: pl.DataFrame, conventions: Conventions) -> pl.DataFrame:
    names = pl.DataFrame(map(_names, cells["description"]), schema=_NAMES, orient="row")
    bet_id = pl.col("description").str.extract(r"\|[^|]*Betfair[^|]* 1:(\d+)")
    if "placed_at" not in cells.columns:
        placed = pl.col("description").str.extract(r"\| (?:Placed|Realizada|Piazzata):? ([^|]*\d)")
        cells = cells.with_columns(placed_at=placed)
    cells = cells.with_columns(
        *names,
        bet_id=bet_id,
        id_venue=pl.when(bet_id.is_not_null()).then(pl.lit("betfair")),
        venue=pl.lit("betfair"),
    )
    # Odds are rounded, so a liability of just the stake says nothing at about evens.
    far_from_evens = (pl.col("odds").cast(pl.Float64, strict=False) - 2).abs() > 0.4
    is_line = line_markets.named_as_one() | (
        line_markets.same_amount("laid", "stake") & far_from_evens
    )
    return line_markets.at_evens(cells, is_line).drop("description", "laid")


LAYOUT = Layout(
    "Betfair settled bets",
    "bets",
    Rank.VENUE_EXPORT,
    _translate,
    PLAIN,
    {
        "description": ("event, selection, market, bet_id", "split into its parts"),
        "laid": ("bet_type", "a line market, if it equals the stake"),
    },
)
