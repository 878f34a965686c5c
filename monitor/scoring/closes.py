"""Each bet's closing price: the one on its own row, or else the best that a feed has for it."""

import numpy as np
import polars as pl

from monitor.pick_words import AT_A_PRICE, HANDICAP, WAYS
from monitor.scoring import books, margins, matching, names, overtime, parts
from monitor.scoring.bet_types import SINGLE
from monitor.scoring.feed import FOUND, MATCH, Feed
from monitor.scoring.market_names import MAIN_MARKET, PLACE
from monitor.settings import Settings

# A place bet that would return less than this has the win market's close beside it.
_LEAST_PLACE_RETURN = 0.7


def attach(bets: pl.DataFrame, feed: Feed, settings: Settings) -> pl.DataFrame:
    """Add `fair` (a probability), `quoted` (odds), `close_source`, and `trouble` if not fair.

    - `row_fair` is the chance in the row's own prices, even if they are for another line;
    - `lone_margin` is the margin taken out of a price that came without the rest of its book,
      and `margin_assumed` says that the row did not state it;
    - `start`, `off` and `fed_cut` are what a feed says of the event and of its non-runners;
    - `feed.MATCH`, if there is a feed, tells how each close in it was found.
    """
    bets = bets.with_columns(
        *_on_own_row(bets, settings),
        start=matching.TIMED_START,
        off="off_at",
        margin_assumed=pl.col("closing_margin").is_null(),
        fed_cut=pl.lit(None, pl.Float64),
    )
    if not feed.is_empty and not bets.is_empty():
        bets = _with_fed(bets, feed)
    if "line market" in bets["bet_type"]:
        lacking = (pl.col("bet_type") == "line market") & (pl.col("trouble") != "line_moved")
        bets = bets.with_columns(
            trouble=pl.when(lacking).then(pl.lit("line_market")).otherwise("trouble")
        )
    return parts.with_leg_closes(parts.with_place_closes(bets, feed, settings), feed)


def _with_fed(bets: pl.DataFrame, feed: Feed) -> pl.DataFrame:
    asked = pl.col("settled") & (pl.col("kind") == SINGLE)
    fed = feed.best(feed.wanting(bets.filter(asked)))
    fed = bets.select("bet_no").join(fed, "bet_no", "left", maintain_order="left")
    better = pl.col("fair").is_null() & (
        pl.lit(fed["fair"]).is_not_null() | (pl.col("trouble") == "no_close")
    )
    return bets.with_columns(
        *(pl.when(better & asked).then(fed[n]).otherwise(n).alias(n) for n in FOUND),
        *(pl.coalesce(n, fed[n]) for n in ("start", "off", "winners", "fed_cut")),
        *(pl.when(better & asked).then(fed[n]).alias(n) for n in MATCH),
    )


def _on_own_row(bets: pl.DataFrame, settings: Settings) -> pl.DataFrame:
    source = pl.col("closing_source").str.to_lowercase()
    assumed = margins.compounded(margins.assumed(bets, source, settings.closes))
    place = _on_a_place(bets)
    if place is not None and bets["place_closing_odds"].count():
        own_close = place & pl.col("place_closing_odds").is_not_null()
        bets = bets.with_columns(
            closing_odds=pl.when(own_close).then("place_closing_odds").otherwise("closing_odds")
        )
    own = bets.select(
        "closing_odds",
        "closing_lay_odds",
        # An each-way bet's places are not those of its win close.
        winners=pl.when(kind=SINGLE).then("winners"),
        book=pl.int_range(pl.len(), dtype=pl.Int64),
        exchange=pl.coalesce(source, "venue").is_in(settings.money.exchanges).fill_null(False),
        margin=pl.coalesce(margins.compounded(pl.col("closing_margin")), assumed),
    )
    quotes, counts = own, None
    if bets["closing_others"].count():
        rest = bets["closing_others"].str.split("|")
        counts = rest.list.len().fill_null(0)
        others = own[np.repeat(np.arange(own.height), counts)].with_columns(
            closing_odds=rest.drop_nulls().explode().cast(pl.Float64, strict=False),
            closing_lay_odds=pl.lit(None, pl.Float64),
        )
        quotes = pl.concat([own, others])
    priced = books.price(quotes, settings.closes).head(own.height)
    found = books.given_fair(bets.with_columns(priced))
    absent = pl.all_horizontal(pl.col("closing_odds", "fair_odds").is_null())
    lone = pl.all_horizontal(pl.col("closing_others", "fair_odds").is_null())
    moved, lineless = _against_closing_line(bets)
    other = pl.repeat(False, pl.len())
    if len(wrong := overtime.on_own_row(found, counts, settings.closes)):
        other = pl.col("bet_no").is_in(wrong.implode())
    if place is not None:
        other |= (place & (pl.col("odds") * pl.col("fair") < _LEAST_PLACE_RETURN)).fill_null(False)
    return found.select(
        fair=pl.when(~moved & ~lineless & ~other).then("fair"),
        row_fair="fair",
        quoted=pl.when(~moved & ~lineless & ~other).then("closing_odds"),
        close_source=source,
        lone_margin=pl.when(lone & ~absent).then(own["margin"]),
        trouble=pl.when(lineless)
        .then(pl.lit("line_unknown"))
        .when(absent)
        .then(pl.lit("no_close"))
        .when(other)
        .then(pl.lit("other_rules"))
        .when(moved)
        .then(pl.lit("line_moved"))
        .otherwise("trouble"),
    )


def _on_a_place(bets: pl.DataFrame) -> pl.Expr | None:
    """Which bets are singles in a place market, if any are."""
    markets = names.markets(bets, {}).filter(base=PLACE)["market"]
    place = pl.col("market").is_in(markets.implode()) & (pl.col("kind") == SINGLE)
    return place if len(markets) else None


def _against_closing_line(bets: pl.DataFrame) -> tuple[pl.Expr, pl.Expr]:
    """Whether a row's close is for another line than the bet's, and whether the bet lacks its line.

    A sheet may give the closing spread beside a moneyline too, which needs no line.
    """
    if not bets["closing_line"].count():
        return pl.repeat(False, pl.len()), pl.repeat(False, pl.len())
    line = names.lines_of(
        bets["event", "market", "period", "selection", "player", "line", "closing_line"]
    )
    lineless = (bets["closing_line"] != 0) & line.is_null() & (bets["kind"] == SINGLE)
    if lineless.any():
        pick = bets["selection"].fill_null("").str.replace(f"(?i){AT_A_PRICE}", "")
        market = bets["market"]
        outright = names.markets(bets, {}).filter(base=MAIN_MARKET)["market"].drop_nulls()
        lineless &= ~market.is_in(outright.implode()).fill_null(False)
        lineless &= (
            pick.str.contains(rf"(?i)\b({WAYS})$|\d[.,][27]?5\b|\d\+|\s[-+−]\d\d?\b")
            | market.str.contains(rf"(?i){HANDICAP}|total|\d[.,]5\b|\d\+")
            | (market.is_null() & ~pick.str.contains(r"(?i)\b(ml|money ?line|win|draw)\b"))
        )
    return (pl.col("closing_line") != line).fill_null(False), pl.lit(lineless.fill_null(False))
