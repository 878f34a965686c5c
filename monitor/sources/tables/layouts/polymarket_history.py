"""Polymarket's download of transactions, which needs a column added for how each market ended."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from monitor.errors import SourceError
from monitor.sources.tables.conventions import Conventions
from monitor.sources.tables.layouts.layout import PLAIN, Layout, Match, locate

_COLUMNS = {"market": "marketName", "side": "action", "stake": "usdcAmount"}
_TO_SETTLE = {
    "full_payout": "tokenAmount",
    "selection": "tokenName",
    "placed_at": "timestamp",
    "result": "winner",
}
_REFUSAL = (
    "this is Polymarket's history of transactions, in which a position that lost looks like one "
    "that is still open, so its profit would be too high. Add a column headed winner. On each Buy "
    "and Sell row, give the outcome that won as tokenName spells it, such as Yes or No, and leave "
    "it blank while the market is open"
)
_NO_TRADE = "redeem|split|merge|conver|deposit|withdraw|reward|rebate"
_FEWEST_MIRRORED = 6
_PAIRS = (["yes", "no"], ["up", "down"], ["over", "under"])


def recognise(keys: Sequence[str]) -> Match | None:
    if positions := locate(keys, _COLUMNS | _TO_SETTLE):
        return LAYOUT, positions
    is_history = locate(keys, _COLUMNS) and not any("price" in key or "odds" in key for key in keys)
    return (replace(LAYOUT, refusal=_REFUSAL), {}) if is_history else None


def _translate(cells: pl.DataFrame, conventions: Conventions) -> pl.DataFrame:
    """A sale is a lay. To redeem, split or merge changes no position's worth, so those are left."""
    action, pick, winner, market = (
        pl.col(n).str.to_lowercase().str.strip_chars_end(".")
        for n in ("side", "selection", "result", "market")
    )
    # An unknown action on a token is kept, to be rejected.
    is_unknown = pick.is_not_null() & ~action.str.contains(_NO_TRADE).fill_null(False)
    cells = cells.filter(action.is_in(["buy", "sell"]) | is_unknown)
    won = (pick == winner) == (action != "sell")
    # Any other word is left as it is, to be read as a result such as "void" or rejected.
    is_outcome = pl.any_horizontal(
        pick == winner,
        *(pick.is_in(pair) & winner.is_in(pair) for pair in _PAIRS),
        ~pick.is_in([word for pair in _PAIRS for word in pair]) & _is_rival(winner, pick, market),
    )
    if "closing_odds" in cells:
        cells = _with_closes(cells, conventions)
    ended = pl.when(won).then(pl.lit("won")).otherwise(pl.lit("lost"))
    return cells.with_columns(
        side=action.replace("sell", "lay"),
        result=pl.when(is_outcome).then(ended).otherwise("result"),
        venue=pl.lit("polymarket"),
    )


def _with_closes(cells: pl.DataFrame, conventions: Conventions) -> pl.DataFrame:
    """A token's price is a chance, with no margin in it."""
    price, cost, tokens = map(conventions.amounts, cells["closing_odds", "stake", "full_payout"])
    paid = cost / tokens
    is_no = cells["selection"].str.to_lowercase() == "no"
    tells = is_no & ((paid - 0.5).abs() > 0.1) & price.is_between(0.02, 0.98)
    is_mirrored = ((price + paid - 1).abs() < (price - paid).abs() / 2).filter(tells)
    if is_mirrored.sum() >= max(_FEWEST_MIRRORED, 0.8 * len(is_mirrored)):
        raise SourceError(
            "on rows whose token is No, the close looks like the price of Yes. Give the price of "
            "the row's own token, which is one minus that"
        )
    close = (1 / price).set(~price.is_between(0, 1, "none").fill_null(False), None)
    # Over 1 it may be cents or odds, so it is counted among the unreadable cells.
    unclear = pl.when(price.is_null()).then("closing_odds").when(price > 1).then(pl.lit("#NUM!"))
    return cells.with_columns(
        closing_odds=pl.coalesce(close.cast(pl.String), unclear), fair_odds=close
    )


def _is_rival(winner: pl.Expr, pick: pl.Expr, market: pl.Expr) -> pl.Expr:
    """A slip in typing the pick's name must not make it a loser."""

    def holds(text: pl.Expr, part: pl.Expr) -> pl.Expr:
        return text.str.contains(part, literal=True)

    return holds(market, winner) & ~holds(pick, winner) & ~holds(winner, pick)


LAYOUT = Layout(
    "Polymarket history",
    "bets",
    translate=_translate,
    fixed=PLAIN,
    notes={
        "full_payout": ("odds", "the tokens that each dollar bought"),
        "closing_odds": ("closing_odds", "the price of the row's token, between 0 and 1"),
        "result": ("result", "the winner, held against the pick"),
    },
)
