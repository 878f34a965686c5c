"""The rules that a row must pass before anything counts it."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import polars as pl

from monitor.columns import BETS, CLOSES, RESULTS
from monitor.each_way import is_each_way
from monitor.sources.tables.arithmetic import SHARES
from monitor.sources.tables.derived import paid_back, with_profit
from monitor.sources.tables.fields import CLOSING_ODDS, MONEY, TIMES
from monitor.sources.tables.finishes import FIGURE
from monitor.sources.tables.plan import Plan
from monitor.sources.tables.vocabulary import PLACE, PLACEHOLDER

EARLIEST = datetime(1990, 1, 1, tzinfo=UTC)
SLACK = timedelta(days=2)  # A wrong zone is out by a day at most.
MIN_ODDS = 1.0001
MIN_STAKE, MAX_MONEY = 1e-6, 1e10
MAX_LINE = 1e5
IN_FUTURE = "is in the future"

_SETTING = "in a [[files]] table"
UNKNOWN_RESULT = f"is not one of {', '.join(RESULTS)}; add the word to results {_SETTING}"
_PLACE = "may or may not be in the places; give the profit, or the places paid and the type of bet"
_SALE = (
    "is a sale, without which its purchase counts as held to the end; add a column that says how "
    "each market ended, or give the sale as an exit_price on the purchase's row"
)
# A row cannot do without these. Any other cell that is unreadable is left out.
_UNREADABLE = {
    **{name: "is not an amount" for name in MONEY if name != "to_win"},
    **dict.fromkeys(("bet_id", "market_id"), "has lost digits in a spreadsheet; store ids as text"),
    "commission_rate": "is not a rate like 2% or 0.02",
    "side": "is not back or lay",
    "result": UNKNOWN_RESULT,
}


@dataclass(frozen=True)
class Rule:
    broken: pl.Expr
    field: str  # Its header and cell begin the reason.
    complaint: str


class Checks:
    """One batch under inspection: `cells` as text, and `values` as they were read."""

    def __init__(self, cells: pl.DataFrame, values: pl.DataFrame, plan: Plan, now: datetime):
        self._cells, self._values, self._plan, self._now = cells, values, plan, now
        self._has = set(values.columns)

    def apply(self) -> tuple[pl.DataFrame, pl.DataFrame]:
        """The rows that pass, and the `row` and `reason` of those that do not."""
        rules = list(self._unreadable())
        is_bets = self._plan.layout.kind == "bets"
        values = with_profit(self._values, self._plan) if is_bets else self._values
        self._values, self._has = values, set(values.columns)
        rules += self._bet_rules() if is_bets else self._close_rules()
        rules = [rule for rule in rules if rule.field in self._has]
        passed = values.select(~pl.any_horizontal(r.broken for r in rules).fill_null(False))
        good = passed.to_series()
        faults = pl.DataFrame(schema={"row": pl.Int64, "reason": pl.String})
        if not good.all():
            reason = pl.coalesce(pl.when(rule.broken).then(self._reason(rule)) for rule in rules)
            faults = values.select("row", reason=reason).filter(~good)
            values = values.filter(good)
        return self._finished(values), faults

    def _col(self, name: str) -> pl.Expr:
        return pl.col(name) if name in self._has else pl.lit(None, {**BETS, **CLOSES}[name])

    def _reported(self) -> pl.Expr:
        return pl.coalesce(self._col("profit"), self._col("net_profit"))

    def _reason(self, rule: Rule) -> pl.Expr:
        """The complaint, after the cell that the field came from."""
        sources = (
            rule.field,
            *{"profit": ["return"], "stake": ["contracts", "liability"]}.get(rule.field, ()),
        )
        name = next((each for each in sources if each in self._cells), rule.field)
        label = self._plan.label(name)
        cell = pl.lit(self._cells.get_column(name, default=self._values[rule.field]))
        quoted = f"{label} '" + cell.cast(pl.String).str.slice(0, 60) + f"' {rule.complaint}"
        return quoted.fill_null(f"{label} is blank")

    def _unreadable(self) -> Iterator[Rule]:
        for name, complaint in _UNREADABLE.items():
            if name in self._has and name in self._cells and self._values[name].has_nulls():
                filled = ~self._cells[name].str.contains(PLACEHOLDER)
                broken = pl.lit(filled & self._values[name].is_null())
                if name == "result":  # The profit may say all that matters.
                    broken &= self._reported().fill_null(0) == 0
                    place = FIGURE if self._plan.units.results == "finishes" else PLACE
                    yield Rule(broken & pl.lit(self._cells[name].str.contains(place)), name, _PLACE)
                if name == "side":
                    sold = pl.lit(self._cells[name].str.contains("(?i)^s(ell|old)$"))
                    yield Rule(broken & sold, name, _SALE)
                yield Rule(broken, name, complaint)

    def _bet_rules(self) -> Iterator[Rule]:
        odds, stake, result = pl.col("odds"), pl.col("stake"), self._col("result")
        reported, is_lay = self._reported(), self._col("side").eq_missing("lay")
        times = [name for name in TIMES[:4] if name in self._has]
        yield Rule(pl.all_horizontal(pl.col(times).is_null()), times[0], "is not a date or time")
        is_free = self._col("free_bet").fill_null(False)
        yield Rule((stake < MIN_STAKE) & ~(is_free & (stake == 0)), "stake", "is not above zero")
        if "free_bet" in self._has:
            unpaid = (stake == 0) & (result == "won") & (reported.fill_null(0) == 0)
            yield Rule(unpaid, "stake", "says nothing of what this free bet won; give its profit")
        bad_odds = (odds < MIN_ODDS).fill_null(True)
        if "at_close" in self._has:  # A starting price is not known before the race.
            unpriced = odds.is_null() & pl.col("at_close").fill_null(False)
            unrun = result.is_in(["open", "void"]).fill_null(reported.is_null())
            bad_odds &= ~(unpriced & unrun)
            needs = "is not a price; give the price that it came to, or a back bet's profit"
            yield Rule(unpriced & ~unrun & (is_lay | reported.is_null()), "odds", needs)
        yield Rule(bad_odds & (reported.is_null() | is_lay), "odds", "is not a price above 1")
        yield Rule(stake.is_null(), "stake", "is not an amount")
        if "free_stake" in self._has:
            partly = (pl.col("free_stake") > 0) & ~is_free & result.is_in(list(SHARES))
            needs = "is not the whole stake, so the row needs a profit"
            yield Rule(partly & reported.is_null(), "free_stake", needs)
        for name in self._has.intersection(MONEY):
            yield Rule(pl.col(name).abs() > MAX_MONEY, name, "is too large to be true")
        rate = self._col("commission_rate")
        yield Rule((rate < 0) | (rate >= 1), "commission_rate", _UNREADABLE["commission_rate"])
        needs_profit = result.is_in(["cashed_out", "settled"])
        yield Rule(needs_profit & reported.is_null(), "result", "needs a profit beside it")
        if self._has & {"profit", "net_profit"}:
            unsigned = (result == "lost") & (reported == stake) & (stake > 0) & ~is_lay
            yield Rule(unsigned, "result", "has the stake as its profit; write a loss with a minus")
            gained = (result == "lost") & (reported > 0)
            if self._values.select(gained.any()).item():
                # The place half of an each-way bet can pay when the win half loses.
                gained &= ~is_each_way(self._values)
            yield Rule(gained, "result", "is a loss, yet has a profit above zero")
            risk = pl.when(is_lay).then(stake * (odds - 1)).otherwise(stake)
            all_lost = (reported < 0) & (reported <= -0.999 * risk)
            yield Rule(
                (result == "won") & all_lost, "result", "is a win, yet the whole stake was lost"
            )
            yield Rule(
                (result == "void") & all_lost, "result", "is void, yet the whole stake was lost"
            )
            yield Rule(
                (result == "push") & (reported != 0), "result", "is a push, yet has a profit"
            )
        if "return" in self._has and (self._values["return"] < 0).any():
            left = paid_back(self._values) / stake
            is_partial = (result == "lost") & (left > 0.01) & ~is_each_way(self._values)
            is_wrong = is_partial | (left < -0.1) | result.is_in(["void", "push"])
            complaint = "is below zero, yet is not what this bet lost"
            yield Rule((pl.col("return") < 0) & ~is_lay & is_wrong, "return", complaint)
        ran = result.is_in(RESULTS[:6]).fill_null(reported.is_not_null())
        yield from self._shared_rules(ran)

    def _close_rules(self) -> Iterator[Rule]:
        prices = (*CLOSING_ODDS[:2], "reduction_factor")  # A non-runner has only the last.
        for fields in (("selection", "selection_id"), ("event", "market_id"), prices):
            present = [name for name in fields if name in self._has]
            complaint = "is not a price" if "fair_odds" in fields else "says nothing"
            yield Rule(pl.all_horizontal(pl.col(present).is_null()), present[0], complaint)
        if "starts_at" in self._has:  # Without its day, a close could meet another game's bets.
            given = ~self._cells["starts_at"].str.contains(PLACEHOLDER)
            yield Rule(
                pl.lit(given) & pl.col("starts_at").is_null(), "starts_at", "is not a date or time"
            )
        yield from self._shared_rules(pl.lit(False))

    def _shared_rules(self, ran: pl.Expr) -> Iterator[Rule]:
        yield Rule(self._col("line").abs() > MAX_LINE, "line", "is not a handicap or total")
        for name in TIMES:
            if name not in self._has:
                continue
            time, column = pl.col(name), self._values[name]
            first, last = column.min(), column.max()
            if isinstance(first, datetime) and first < EARLIEST:
                yield Rule(time < EARLIEST, name, f"is before {EARLIEST.year}")
            if isinstance(last, datetime) and last > self._now + SLACK:
                # An open bet may be dated by its event, and struck years before the start.
                ante_post = name == "starts_at" and self._plan.layout.kind == "bets"
                ahead = timedelta(days=3 * 365 if ante_post else 31)
                late = (ran & (time > self._now + SLACK)) | (time > self._now + ahead)
                yield Rule(late, name, IN_FUTURE)

    def _finished(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Blank what is unusable but no reason to lose the row."""
        usable = {
            "odds": pl.col("odds") >= MIN_ODDS,
            "result": pl.col("result") != "settled",
            "closing_line": pl.col("closing_line").abs() <= MAX_LINE,
            "closing_margin": pl.col("closing_margin").abs() < 1,
        }
        return rows.with_columns(
            pl.when(test).then(name).alias(name)
            for name, test in usable.items()
            if name in self._has
        )
