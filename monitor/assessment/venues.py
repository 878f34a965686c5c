"""How much each model stakes at each venue, lately and before that."""

from typing import NamedTuple

import polars as pl

from monitor.assessment.events import DAY

_LATE_BETS, _EARLIER_BETS, _FEWEST_EARLIER_BETS = 15, 150, 30
_STILL_USED_DAYS = 30
READ = "model", "venue", "day", "stake"  # The columns of scored bets that `daily_stakes` needs.


class VenueStakes(NamedTuple):
    venue: str
    before: float  # A typical stake: the geometric mean, which a few large ones hardly move.
    now: float
    start: int  # The span of the late bets, in microseconds since 1970.
    end: int


def daily_stakes(bets: pl.DataFrame) -> pl.DataFrame:
    """Sums of scored bets for each model, venue and day."""
    if not bets["venue"].count():
        return pl.DataFrame()
    known = bets.select(READ).drop_nulls().filter(pl.col("stake") > 0)
    return known.group_by("model", "venue", "day").agg(
        bets=pl.len(), logs=pl.col("stake").log().sum()
    )


def by_model(daily: pl.DataFrame) -> dict[str, tuple[VenueStakes, ...]]:
    """For each venue that a model still uses, and has used enough to tell."""
    venue, bets, day = ("model", "venue"), pl.col("bets"), pl.col("day")
    later = (bets.cum_sum() - bets).over(venue)
    rows = daily.sort("day", descending=True).with_columns(
        later=later, last_day=day.max().over("model")
    )
    late = pl.col("later") < _LATE_BETS
    rows = rows.filter(pl.col("later") < (bets.filter(late).sum() + _EARLIER_BETS).over(venue))
    # A fall may have begun before the late bets. Going back in time, the shortfall against the mean
    # stake grows until the day on which it began.
    shortfall = (bets * pl.col("logs").sum() / bets.sum() - pl.col("logs")).cum_sum().round(6)
    leaves_enough = bets.sum() - bets.cum_sum() >= _FEWEST_EARLIER_BETS
    began = pl.col("later").get((shortfall * leaves_enough).arg_max())
    earlier = ~late & (pl.col("later") > began)

    def typical(which: pl.Expr) -> pl.Expr:
        return (pl.col("logs").filter(which).sum() / bets.filter(which).sum()).exp().round(6)

    found = rows.group_by(venue).agg(
        before=typical(earlier),
        now=typical(late),
        start=(day.filter(late).min() - 1) * DAY,
        end=(day.max() + 1) * DAY,
        usable=(bets.filter(earlier).sum() >= _FEWEST_EARLIER_BETS)
        & (day.max() >= pl.col("last_day").first() - _STILL_USED_DAYS),
    )
    return {
        str(model): tuple(map(VenueStakes._make, own.select(VenueStakes._fields).rows()))
        for (model,), own in found.filter("usable").sort(venue).group_by("model")
    }
