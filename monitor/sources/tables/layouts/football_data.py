"""football-data.co.uk's season and extra-league files, as closes."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date

import polars as pl

from monitor.settings.files import Book
from monitor.sources.tables.conventions import Conventions
from monitor.sources.tables.layouts.layout import PLAIN, Layout, Match, locate, with_decimal_points
from monitor.sources.tables.numbers import handicap, read_numbers

NAME = "football-data.co.uk"
PINNACLE_STALE_FROM = date(2025, 7, 23)  # By the site's own warning.
# Outside these, a book's implied probabilities are a misprint or an empty market.
_MIN_SUM, _MAX_SUM, _MAX_EXCHANGE_SUM = 0.98, 1.2, 1.1

_FIXTURE = {"starts_at": "Date", "home": "HomeTeam|Home|HT", "away": "AwayTeam|Away|AT"}
_OPTIONAL = {"starts_at_time": "Time", "home_line": "AHCh"}
_PREFIXES: Mapping[Book, str] = {
    "pinnacle": "PC",
    "betfair": "BFEC",
    "average": "AvgC",
    "bet365": "B365C",
}


@dataclass(frozen=True)
class _Market:
    name: str
    endings: Mapping[str, str]  # Of the headers, by selection.

    def headers(self, book: Book) -> list[str]:
        prefix = "PSC" if (book, self.name) == ("pinnacle", "match odds") else _PREFIXES[book]
        return [prefix + ending for ending in self.endings.values()]

    def line(self, selection: str) -> pl.Expr:
        if self.name == "handicap":
            home = pl.col("home_line")
            return pl.when(home.is_finite()).then(home if selection == "home" else 0.0 - home)
        return pl.lit(2.5 if self.name == "totals" else None, pl.Float64)


_MARKETS = (
    _Market("match odds", {"home": "H", "draw": "D", "away": "A"}),
    _Market("totals", {"over": ">2.5", "under": "<2.5"}),
    _Market("handicap", {"home": "AHH", "away": "AHA"}),
)
_PRICES = {
    header: ("closing_odds", f"{book}, {market.name}, {selection}")
    for market in _MARKETS
    for book in _PREFIXES
    for selection, header in zip(market.endings, market.headers(book), strict=True)
}


def recognise(header: Sequence[str], keys: Sequence[str]) -> Match | None:
    present = set(keys)
    if not ("div" in present or {"country", "league", "season", "res"} <= present):
        return None
    positions = locate(keys, _FIXTURE, _OPTIONAL)
    if not positions or present & {"stake", "wager", "odds"}:  # Someone's bets, beside the data.
        return None
    # Not by their keys, which lose the < and >. Japan's file has "B36CA".
    header = [name.upper().replace("B36CA", "B365CA") for name in header]
    prices = {name: header.index(name.upper()) for name in _PRICES if name.upper() in header}
    refusal = f"this {NAME} file has no closing odds; the site has them from the 2012/13 season on"
    return (LAYOUT if prices else replace(LAYOUT, refusal=refusal)), positions | prices


def _translate(cells: pl.DataFrame, conventions: Conventions) -> pl.DataFrame:
    day = (
        pl.col("starts_at").str.replace(r"/(\d\d)$", "/20$1").str.to_date("%d/%m/%Y", strict=False)
    )
    cells = with_decimal_points(cells).with_columns(
        pl.col(name for name in _PRICES if name in cells.columns).cast(pl.Float64, strict=False),
        pl.col("starts_at").fill_null("no date"),
        event=pl.col("home") + " v " + pl.col("away"),
        stale=(day >= PINNACLE_STALE_FROM).fill_null(False),
    )
    if "home_line" in cells:
        cells = cells.with_columns(read_numbers(cells["home_line"], handicap))
    fixture = [name for name in ("row", "event", "starts_at", "starts_at_time") if name in cells]
    outcomes = [
        cells.select(*fixture, **columns)
        for market in _MARKETS
        for columns in _outcomes(market, conventions.options.books, cells.columns)
    ]
    if not outcomes:
        return cells.select(*fixture, selection="event", closing_odds="event").clear()
    return pl.concat(outcomes).drop_nulls("source").sort("row", maintain_order=True)


def _outcomes(
    market: _Market, books: Sequence[Book], columns: Sequence[str]
) -> Iterator[dict[str, pl.Expr]]:
    """Each selection's columns, from the first book that has the whole market."""
    needed = ["home_line"] if market.name == "handicap" else []
    books = [book for book in books if {*needed, *market.headers(book)} <= set(columns)]
    usable = {book: _usable(market, book) for book in books}
    for at, selection in enumerate(market.endings if books else ()):
        prices = (pl.when(usable[book]).then(market.headers(book)[at]) for book in books)
        yield {
            "sport": pl.lit("soccer"),
            "market": pl.lit(market.name),
            "selection": pl.lit(selection),
            "line": market.line(selection),
            "closing_odds": pl.coalesce(prices),
            "source": pl.coalesce(pl.when(usable[book]).then(pl.lit(book)) for book in books),
        }


def _usable(market: _Market, book: Book) -> pl.Expr:
    prices = [pl.col(header) for header in market.headers(book)]
    total = pl.sum_horizontal(1 / price for price in prices)
    tests = [price.is_between(1, 1000, closed="right") for price in prices]
    tests.append(total.is_between(_MIN_SUM, _MAX_EXCHANGE_SUM if book == "betfair" else _MAX_SUM))
    if book == "pinnacle":
        tests.append(~pl.col("stale"))
    if market.name == "handicap":
        tests.append(market.line("home").is_not_null())
    return pl.all_horizontal(tests)


LAYOUT = Layout(
    NAME,
    "closes",
    translate=_translate,
    fixed={**PLAIN, "timezone": "Europe/London", "date_order": "day_first"},
    notes={
        "home": ("event", "the home side"),
        "away": ("event", "the away side"),
        "home_line": ("line", "the home side's closing handicap"),
        **_PRICES,
    },
    ragged=True,
)
