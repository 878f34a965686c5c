"""Rows of a bet log that are no bets. They are counted and passed over, not rejected."""

import polars as pl

from monitor.sources.tables.fields import PAID
from monitor.sources.tables.plan import Plan
from monitor.sources.tables.results import says_not_placed
from monitor.sources.tables.vocabulary import PLACEHOLDER

TRANSFERS, NOT_PLACED = "deposits and withdrawals", "not placed"
_TRANSFER = (
    r"(?i)^\W*(\w+ )?(dep[oó]sit[os]?|withdraw(als?)?|top.?up|transfer|bonus|(starting|opening"
    r"|initial) "
    r"(bank(roll)?|balance)|adjustment|(ein|aus)zahlung|retir[oa]|retirada|saque|d[eé]p[oô]t|"
    r"retrait|prelievo|storting|opname|wpłata|wypłata)\b"
)


def why_no_bet(values: pl.DataFrame, cells: pl.DataFrame, plan: Plan) -> pl.Series:
    """For each row, what it is instead of a bet, or null."""
    has, stake = set(values.columns), pl.col("stake")
    money = pl.coalesce(*(name for name in PAID if name in has), pl.lit(0.0))
    unstaked = stake == 0
    if "result" in has and not plan.units.zero_stake_is_no_bet:  # A formula may have broken.
        unstaked &= ~pl.col("result").is_in(["won", "lost"]).fill_null(False)
    if plan.units.blank_stake_is_no_bet:
        unstaked |= pl.lit(cells["stake"].str.contains(PLACEHOLDER).fill_null(True))
    if "free_bet" in has:
        unstaked &= ~pl.col("free_bet").fill_null(False)
    passed = [unstaked & (money == 0)]
    if "result" in has:
        passed.append(pl.col("result") == "not_placed")
    if "is_placed" in has:
        passed.append(pl.lit(says_not_placed(cells["is_placed"])))
    if "selection" in has:
        passed.append(pl.col("selection").is_in(_NO_PICK) & (money == 0))
    why: pl.Expr = pl.when(pl.any_horizontal(passed)).then(pl.lit(NOT_PLACED))

    if values["odds"].has_nulls() or (values["odds"] <= 1).any():
        priceless = (values["odds"] <= 1).fill_null(True)
        text = cells.filter(priceless).select(pl.col(pl.String).str.contains(_TRANSFER))
        said = text.select(pl.any_horizontal(pl.all())).to_series().fill_null(False)
        is_transfer = pl.lit(priceless.clone().scatter(priceless.arg_true(), said))
        if "bet_type" in has:  # As Kalshi lists a reward.
            is_transfer |= pl.col("bet_type").eq_missing("credit") & (stake.fill_null(0) == 0)
        if "result" in has:  # A bonus bet without its odds still has a result.
            is_transfer &= ~pl.col("result").is_in(["won", "lost"]).fill_null(False)
        why = pl.when(is_transfer).then(pl.lit(TRANSFERS)).otherwise(why)
    return values.select(why).to_series()


_NO_PICK = [
    spelt(word)
    for word in ("no bet", "no_bet", "skip", "pass")
    for spelt in (str, str.upper, str.title, str.capitalize)
]
