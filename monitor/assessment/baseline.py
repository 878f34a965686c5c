"""A frozen version of a model: its backtest, its alarm's settings, and where live begins."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Self

import polars as pl
from pydantic import AliasChoices, Field

from monitor.assessment import market_days
from monitor.assessment.charts import AlarmOptions, Tuned, series
from monitor.assessment.events import Events, micros
from monitor.assessment.piece import Piece
from monitor.assessment.snapshot import Fold, Record, Signal
from monitor.assessment.tally import Tally, tidy
from monitor.assessment.validation import Validation
from monitor.scoring.schema import EVENT_MONEY
from monitor.settings import Settings
from monitor.settings.scoring import Closes, Money
from monitor.stats import edge
from monitor.stats.clv_chart import ClvChart
from monitor.stats.edge import EdgeFilter
from monitor.stats.profit_chart import ProfitChart

_LARGEST_UNIT = 5


class ScoringSettings(Record):
    """The settings that bear on what a bet is worth."""

    timezone: str
    money: Money
    closes: Closes

    @classmethod
    def of(cls, settings: Settings) -> Self:
        return cls(**{name: getattr(settings, name) for name in cls.model_fields})


class Freeze(Record):
    """Stored once and never changed, so that an upgrade cannot move a threshold."""

    version: int
    frozen_at: datetime
    live_from: datetime
    last_events: frozenset[int]  # Their fingerprints, in case they are redated into the live fold.
    fingerprint: str
    from_own_bets: bool
    in_sample_roi: float | None
    trials: int | None
    validation: Validation | None
    artifacts: dict[str, str]  # Each file's SHA-256.
    retrains: bool
    margin_rules: dict[str, str | float | None]
    alarm_options: AlarmOptions = Field(validation_alias=AliasChoices("alarm_options", "wishes"))
    clv: ClvChart | None
    profit: ProfitChart | None
    scored_under: ScoringSettings | None = None  # Ledger format 1 did not record them.

    def live(self, events: Events, end: int | None = None) -> Events:
        return events.between(micros(self.live_from), end).without(self.last_events)

    def chart(self, signal: Signal) -> Tuned | None:
        return self.clv if signal == "clv" else self.profit

    def retention(self, backtest: Tally) -> float | None:
        return retention(backtest, self.in_sample_roi)


class Refit(Record):
    at: datetime
    fold_from: datetime
    artifacts: dict[str, str]


@dataclass(frozen=True)
class Backtest:
    """What a frozen version's events add up to."""

    tally: Tally
    folds: list[Fold]
    usual_day: float  # Events on a day that has any,
    busy_day: float  # and on the busiest day in twenty.
    close_source: str | None
    edge_filters: dict[Signal, EdgeFilter]

    @classmethod
    def of(cls, events: pl.DataFrame) -> Self:
        events = market_days.in_frame(events)
        folds = events.group_by("fold", maintain_order=True)
        daily = events["day"].value_counts()["count"].cast(pl.Float64)
        return cls(
            Tally.of(events),
            [fold(str(name), Tally.of(rows), live=False) for (name,), rows in folds],
            events.height / daily.len(),
            daily.quantile(0.95) or 0,
            main_close_source(Piece(events.tail(500)).text("close_source")),
            {
                "clv": edge.for_clv(*series(events, "clv")[:2]),
                "profit": edge.for_roi(*series(events, "profit")[:2]),
            },
        )

    @property
    def in_units(self) -> bool:
        return in_units(self.tally.currencies, self.tally.mean_stake)


def in_units(currencies: Collection[str], mean_stake: float | None) -> bool:
    """Whether stakes look like units of a bank, and not like money."""
    return not currencies and (mean_stake or 0) <= _LARGEST_UNIT


def converted(events: pl.DataFrame, money: Money) -> pl.DataFrame:
    """In the home currency, at today's rates, so that setting a rate needs no new freeze."""
    currency = events["currency"].max()
    if not isinstance(currency, str) or currency == money.currency or currency not in money.rates:
        return events
    home = pl.lit(money.currency)
    amounts = pl.col(EVENT_MONEY) * money.rates[currency]
    return events.with_columns(amounts, currency=home, other_currency=home)


def fold(name: str, tally: Tally, *, live: bool) -> Fold:
    return Fold(fold=name, live=live, **dict(tally.figures()))


def retention(backtest: Tally, in_sample: float | None) -> float | None:
    """The share of its in-sample ROI that the backtest kept out of sample."""
    roi = backtest.profit.mean
    return tidy(roi / in_sample) if roi is not None and in_sample and in_sample > 0 else None


def main_close_source(sources: Iterable[str | None]) -> str | None:
    """The source that scored most of some events, if one did."""
    counts = Counter(filter(None, sources))
    return next((name for name, count in counts.items() if count > counts.total() / 2), None)
