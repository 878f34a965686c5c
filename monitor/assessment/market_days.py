"""The days on which one prediction market was bought, which all ride on its one outcome.

Scoring works a day at a time, so where only its placing dates a bet, each day is an event. Only a
run of events shows which of them belong together.
"""

import polars as pl

from monitor.assessment.events import DAY
from monitor.assessment.piece import Piece

_SUMS = (
    *("bets", "staked", "profit", "clv_staked", "clv_profit", "clv", "net_clv"),
    *("doubt_below", "doubt_above"),
)
_MEANS = {"odds": "staked", "clv_odds": "clv_staked"}
_NEXT_GAME = 6 * DAY


def of(events: Piece) -> pl.DataFrame:
    """What is needed of those events that have a `question`."""
    rows = events.select("at", "question", "contract", "came_true", "is_game", *_SUMS, *_MEANS)
    return rows.drop_nulls("question").with_columns(pl.col("question", "contract").hash())


def apart_and_joined(days: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The days that share a market with another, and then a row for each of those markets.

    A question that is asked anew each day changes its answer about as often as chance would have
    it, and its days stay apart. Otherwise a market ends where its answer changes.
    """
    days = days.filter(pl.col("question").is_duplicated())
    answer = pl.col("came_true").cast(pl.Int64)
    earlier = answer.forward_fill().shift().over("contract")
    share = answer.mean().over("contract")
    days = days.with_columns(
        changed=(answer != earlier).fill_null(False),
        by_chance=(2 * share * (1 - share) * answer.is_not_null()).fill_null(0),
        rematch=pl.col("is_game") & (pl.col("at").dt.epoch().diff().over("question") >= _NEXT_GAME),
    )
    lasts = pl.col("changed").sum() <= pl.col("by_chance").sum().round(9) / 2
    ends = pl.col("changed") | pl.col("rematch").fill_null(False)
    days = days.filter(lasts.over("question")).with_columns(run=ends.cum_sum().over("question"))
    days = days.filter(pl.len().over("question", "run") > 1)
    weighted = days.with_columns(pl.col(name) * pl.col(risk) for name, risk in _MEANS.items())
    markets = weighted.group_by("question", "run", maintain_order=True).agg(
        pl.col("at").first(), pl.col(*_SUMS, *_MEANS).sum()
    )
    means = ((pl.col(name) / pl.col(risk)).fill_nan(0) for name, risk in _MEANS.items())
    return days, markets.with_columns(means)
