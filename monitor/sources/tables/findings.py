"""What reading a table showed, counted as its rows go by, for telling the user."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from monitor.sources.tables.arithmetic import SHARES, Grade, Wagers
from monitor.sources.tables.header_words import terms_of
from monitor.sources.tables.numbers import CONTRACT_FORMATS
from monitor.sources.tables.plan import Plan
from monitor.stats.arrays import Floats

CLOSE = "a close"
_IMPORTANT = {
    CLOSE: {"close", "clv"},
    "a fee": {"fee", "commission", "tax"},
    "money": {"profit", "stake", "return", "net"},
}


@dataclass
class ReadCounts:
    grades: Counter[int] = field(default_factory=Counter)  # Of the profits that could be checked.
    closes: int = 0
    near_closes: int = 0
    left_out: Counter[str] = field(default_factory=Counter)  # Unreadable cells, by field.
    skipped: Counter[str] = field(
        default_factory=Counter
    )  # Rows that are no bets, by what they are.
    unknown_results: Counter[str] = field(default_factory=Counter)

    def add_bets(self, bets: pl.DataFrame, plan: Plan) -> None:
        def numbers(*names: str) -> Floats:
            present = [bets[name].to_numpy() for name in names if name in bets]
            return present[0] if present else np.full(bets.height, np.nan)

        with np.errstate(all="ignore"):
            gaps = abs(np.log(numbers("closing_odds", "fair_odds") / numbers("odds")))
            self.closes += int(np.isfinite(gaps).sum())
            self.near_closes += int((gaps < np.log(2)).sum())
            profit = numbers("profit", "net_profit")
            if np.isnan(profit).all():
                return
            share, lay = numbers(), np.zeros(bets.height, bool)
            if "result" in bets:
                shares = bets["result"].replace_strict(SHARES | {"placed": 0.0}, default=0.0)
                share = np.where(bets["result"].is_null(), np.nan, shares.to_numpy())
            if "side" in bets:
                lay = bets["side"].eq_missing("lay").to_numpy()
            charges = (
                np.nan_to_num(numbers("commission")),
                np.nan_to_num(numbers("commission_rate")),
            )
            in_cents = plan.units.formats.get("odds") in CONTRACT_FORMATS
            wagers = Wagers(
                numbers("odds"),
                numbers("stake"),
                share,
                lay,
                *charges,
                numbers("exit_price"),
                in_cents,
            )
            checked = (
                (wagers.shares(profit) != 0) & (numbers("free_bet") != 1) & np.isfinite(wagers.odds)
            )
            self.grades.update(
                dict(enumerate(np.bincount(wagers.grades(profit)[checked]).tolist()))
            )

    def sentences(self) -> list[str]:
        found = []
        if total := self.grades.total():
            agreeing, near = self.grades[Grade.EXACT], self.grades[Grade.NEAR]
            text = f"profit agrees with odds and stake on {agreeing + near:,} of {total:,} bets"
            found.append(text + (f" ({near:,} of them less a small charge)" if near else ""))
        if self.closes:
            found.append(
                f"the close is between half and twice the odds on {self.near_closes:,} of "
                f"{self.closes:,} bets"
            )
        return found


def looks_important(header: str, plan: Plan) -> str | None:
    """What a column seems to hold, if it is something that should not be dropped in silence."""
    terms = set(terms_of(header))
    if terms & {
        "running",
        "time",
        "date",
        "zone",
        "id",
        "type",
        "note",
        "potential",
        "status",
        "edge",
    }:
        return None
    used = plan.positions.keys()
    if used & {"closing_odds", "fair_odds"}:  # These follow from what is used.
        terms -= {"clv"}
    if used & {"profit", "net_profit"}:
        terms -= {"return"}
    return next((what for what, signs in _IMPORTANT.items() if terms & signs), None)
