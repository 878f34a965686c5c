"""What kind of bet an event's bets are, for the alarms to compare like with like."""

import polars as pl

from monitor.scoring import names
from monitor.scoring.market_names import MAIN_MARKET, TOTALS
from monitor.scoring.money import LAY

SEVERAL = "several"
HOURS_TO_START = (
    pl.col("start") - pl.coalesce("matched_at", "placed_at")
).dt.total_seconds() / 3600
# The model's chance is from before any non-runner, like the odds that it was compared with.
_BACKERS_EDGE = pl.col("model_prob") * pl.col("odds") - 1
CLAIMED_EDGE = pl.when(LAY).then(-_BACKERS_EDGE / (pl.col("odds") - 1)).otherwise(_BACKERS_EDGE)

_PICKS = {
    "draw": r"(?i)^((the )?draw|tie|x)$",
    "over": r"(?i-u)\b(over\b|(o|ovr?\.?|higher|more than) ?[0-9])|^(higher|more)$|[0-9]\+( |$)",
    "under": r"(?i-u)\b(under\b|(u|und?\.?|lower|less than) ?[0-9]+\.)|^(lower|less)$",
}
_ANY_PICK = "|".join(f"(?:{words})" for words in _PICKS.values())
_RACE = r"^(r[0-9]+|[a-z][0-9]*|or|hp)? ?[0-9]+[mf]"  # Betfair names a win market for its distance.
_ONE_WINNER = 1.05  # The most that the chances of outcomes which exclude each other add up to.


def pick_of(selection: pl.Series) -> pl.Expr:
    """Each bet's kind of pick: the draw, over, under or any other."""
    column = pl.col(selection.name)
    kinds = (pl.when(column.str.contains(words)).then(pl.lit(n)) for n, words in _PICKS.items())
    texts = selection.unique()
    texts = texts.filter(texts.str.contains(_ANY_PICK))  # One pass, since most are plain names.
    found = texts.to_frame().with_columns(kind=pl.coalesce(kinds))
    return column.replace_strict(*found, default="other", return_dtype=pl.String)


def market_of(events: pl.DataFrame) -> pl.Expr:
    """The standard name of the `market` of each of these rows, which also have a `pick`."""
    found = names.markets(events.select("market", period=pl.lit(None, pl.String)), {})
    base = pl.when(pl.col("base").str.contains(_RACE)).then(pl.lit(MAIN_MARKET)).otherwise("base")
    found = found.drop_nulls("market").select("market", name=base + pl.col("suffix"))
    named = pl.col("market").replace_strict(*found, default=None, return_dtype=pl.String)
    total = pl.col("pick").str.contains("over|under")
    return named.fill_null(pl.when(total).then(pl.lit(TOTALS)))


def profit_variances(bets: pl.DataFrame) -> pl.DataFrame:
    """The `variance` of each event's profit, if every price were fair.

    Takes `event_no`, `book`, `outcome`, `winners`, `side`, `risk` and `win` for each bet. Outcomes
    of one book offset each other. Different books of one event are taken to move together.
    """
    stake = pl.when(LAY).then("win").otherwise("risk")
    payout = pl.col("risk") + pl.col("win")
    outcomes = (
        bets.with_columns(stake=stake, payout=payout, swing=payout * (1 - 2 * LAY.cast(pl.Int8)))
        .group_by("event_no", "book", "outcome")
        .agg(pl.col("stake", "payout", "swing").sum(), pl.col("winners").max())
    )
    chance, swing = pl.col("stake") / pl.col("payout"), pl.col("swing")
    books = (
        outcomes.with_columns(chance=chance, mean=chance * swing, square=chance * swing**2)
        .with_columns(apart=pl.col("square") - pl.col("mean") ** 2)
        .group_by("event_no", "book")
        .agg(pl.col("chance", "mean", "square", "apart").sum(), pl.col("winners").max())
    )
    exclusive = (pl.col("winners").fill_null(1) == 1) & (pl.col("chance") <= _ONE_WINNER)
    variance = pl.when(exclusive).then(pl.col("square") - pl.col("mean") ** 2).otherwise("apart")
    spreads = books.select("event_no", spread=variance.clip(0).sqrt())
    return spreads.group_by("event_no").agg(variance=pl.col("spread").sum() ** 2)
