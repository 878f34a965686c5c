"""One model as the assessment is given it: its events, its freezes and how its feeds are doing."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from functools import cached_property

from monitor.assessment import baseline, charts, doubts, market_days
from monitor.assessment.baseline import Backtest, Freeze, Refit
from monitor.assessment.events import (
    NO_EVENTS,
    EventFrame,
    Events,
    first,
    last_settled,
    moment,
    total,
)
from monitor.assessment.feeds import FeedStatus
from monitor.assessment.snapshot import (
    SIGNALS,
    Signal,
)
from monitor.assessment.tally import Tally
from monitor.assessment.venues import VenueStakes
from monitor.stats import edge
from monitor.stats.cusum import ThinBaseline
from monitor.stats.edge import EdgeFilter

_NO_BASELINE: dict[Signal, EdgeFilter] = {"clv": edge.for_clv(), "profit": edge.for_roi()}
_MISREAD = "Its CLV is below zero, but what its record leaves unknown could reverse that."


@dataclass(frozen=True)
class WatchedModel:
    """Everything that an assessment depends on, but for the stored alarms and the time."""

    events: Events = EventFrame(NO_EVENTS)
    freezes: Sequence[Freeze] = ()
    backtests: Sequence[Backtest] = ()  # One for each freeze.
    refits: Sequence[Refit] = ()  # Of the last freeze.
    feeds: FeedStatus = FeedStatus()
    retired: bool = False
    zone: tzinfo = UTC
    void: str | None = None  # Why the walk behind the last freeze no longer counts.
    paper_events: Events = EventFrame(NO_EVENTS)
    paper_verdict: str | None = None  # On its paper bets, if it has any.
    venue_stakes: Sequence[VenueStakes] = ()
    bankroll: float | None = None
    idle_is_urgent: bool = False

    @property
    def freeze(self) -> Freeze | None:
        return self.freezes[-1] if self.freezes else None

    @property
    def version(self) -> int | None:
        return self.freeze.version if self.freeze else None

    @property
    def backtest(self) -> Backtest | None:
        return self.backtests[-1] if self.backtests else None

    @property
    def artifacts(self) -> dict[str, str]:
        """The fingerprints that its files should have."""
        if self.refits:
            return self.refits[-1].artifacts
        return self.freeze.artifacts if self.freeze else {}

    @cached_property
    def live(self) -> Events:
        return self._live(self.events)

    @cached_property
    def watches(self) -> dict[Signal, charts.Watch | ThinBaseline]:
        """Each signal's chart over the live fold, or why it has none yet."""
        found: dict[Signal, charts.Watch | ThinBaseline] = {}
        freeze = self.freeze
        for signal in SIGNALS:
            frozen = freeze.chart(signal) if freeze else None
            options = freeze.alarm_options if freeze else charts.AlarmOptions()
            try:
                chart = charts.chart_for(self.live, signal, frozen, options)
            except ThinBaseline as why:
                found[signal] = why
                continue
            base = self._calibration(from_backtest=bool(frozen)) if signal == "clv" else None
            usual = charts.Footing.of(base) if base else charts.Footing()
            watch = charts.watch(self.live, signal, chart, usual, from_backtest=bool(frozen))
            misread = base and watch.trips and self._may_be_misread(base, chart.healthy)
            found[signal] = ThinBaseline(_MISREAD) if misread else watch
        return found

    @cached_property
    def units_beside_money(self) -> bool:
        """Whether the backtest's stakes are units while the live ones are money."""
        if not (self.freeze and self.backtest and self.backtest.in_units):
            return False
        live = Tally.over(self.live)
        return not (
            self.freeze.from_own_bets or baseline.in_units(live.currencies, live.mean_stake)
        )

    @cached_property
    def paper_since_last_bet(self) -> Events:
        """The paper bets that stand in for real ones while real stakes are off."""
        paper = self._live(self.paper_events)
        return paper.between(last_settled(self.live) + 1) if total(paper, "bets") else paper

    def edge_filter(self, signal: Signal) -> EdgeFilter:
        return (self.backtest.edge_filters if self.backtest else _NO_BASELINE)[signal]

    def _live(self, events: Events) -> Events:
        return market_days.joined(self.freeze.live(events) if self.freeze else events)

    def _calibration(self, *, from_backtest: bool) -> Tally:
        """The bets that the CLV chart was calibrated on."""
        if from_backtest and self.backtest:
            return self.backtest.tally
        opening = first(self.live, charts.FIRST_EVENTS, "clv_bets")["at"]
        return Tally.over(self.live.between(None, int(opening[-1]) + 1))

    def _may_be_misread(self, base: Tally, healthy: float) -> bool:
        """Whether CLV that is below zero could be a winner's, for all that the record shows."""
        live = Tally.over(self.live)
        if (mean := live.net_clv.mean or 0) >= 0:
            return False
        # An error that the baseline shares cancels out.
        return mean + doubts.understated_by(live) - doubts.understated_by(base) > max(healthy, 0)

    def local(self, at: int) -> datetime:
        """In the zone that its owner's dates are in."""
        return moment(at).astimezone(self.zone)

    def watch(self, signal: Signal) -> charts.Watch | None:
        found = self.watches[signal]
        return found if isinstance(found, charts.Watch) else None
