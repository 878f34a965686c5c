"""One model's snapshot, from its events, its freezes and how its feeds are doing."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise

from monitor.assessment import (
    charts,
    data_warnings,
    edge_now,
    evidence,
    market_days,
    staking_warnings,
    verdict,
)
from monitor.assessment.baseline import fold
from monitor.assessment.doubts import Doubt, allow_for, on_clv, on_roi, undecided_by
from monitor.assessment.events import DAY, micros, total
from monitor.assessment.feeds import FeedStatus
from monitor.assessment.model import WatchedModel
from monitor.assessment.readiness import Case
from monitor.assessment.recent import Recent
from monitor.assessment.snapshot import (
    MEASURES,
    SIGNAL_NAMES,
    SIGNALS,
    Alarm,
    Chart,
    Evidence,
    Figures,
    Fold,
    Signal,
    Snapshot,
    Version,
    WarningKind,
)
from monitor.assessment.tally import Tally, tidy
from monitor.scoring.reasons import REASONS
from monitor.stats import sequence
from monitor.stats.cusum import ThinBaseline
from monitor.stats.sequence import Interval

_ALARMS_SHOWN = 10


@dataclass(frozen=True)
class _SinceLastTrip:
    """The live events that a verdict rests on. Old success must not vouch for a dead edge."""

    trip: datetime | None
    tally: Tally
    rest: evidence.Unscored  # What its CLV cannot speak for,
    unsettled: evidence.Unscored  # and what its results cannot.

    @staticmethod
    def of(model: WatchedModel) -> "_SinceLastTrip":
        watches = filter(None, map(model.watch, SIGNALS))
        ends = [t.end.at for each in watches for t in (*each.trips[-1:], *each.unsound_trips[-1:])]
        events = model.live.between(max(ends) + 1) if ends else model.live
        tally = Tally.over(events)
        rejected = model.feeds.rejected_rows / max(1, total(model.events, "bets"))
        trip = model.local(max(ends)) if ends else None
        return _SinceLastTrip(
            trip,
            tally,
            evidence.unscored(events, tally),
            evidence.unsettled(events, tally, rejected),
        )

    def by_chance(self, signal: Signal) -> Interval | None:
        """Bounds that allow for luck and nothing else."""
        tally = self.tally
        return tally.streaky_net_clv.interval() if signal == "clv" else tally.roi_bounds()

    def doubts(self, signal: Signal) -> Iterator[Doubt]:
        if signal == "clv":
            return on_clv(self.tally, self.rest, self.unsettled)
        return on_roi(self.tally, self.unsettled)

    def bounds(self, signal: Signal) -> Interval | None:
        """On the edge of all the money."""
        own = self.by_chance(signal)
        return own and allow_for(self.doubts(signal), own)


def assess(model: WatchedModel, alarms: list[Alarm], now: datetime) -> Snapshot:
    freeze, backtest = model.freeze, model.backtest
    tested = backtest.tally if backtest else Tally()
    live, recent = Tally.over(model.live), _SinceLastTrip.of(model)
    # An open bet on a distant final is no sign of life. Whole days keep the cut pieces few.
    soon = (micros(now) // DAY + 2) * DAY

    no_closes = _why_no_closes(live, tested, model.feeds)
    misread = list(data_warnings.about_results(recent.tally))
    doubts = [
        *data_warnings.about_luck(recent.tally),
        *data_warnings.about_plausibility(recent.tally, tested),
    ]
    why_roi = no_closes or _why_roi(recent, doubted=bool(doubts))
    signal: Signal = "profit" if why_roi or doubts or recent.rest.share > 0.5 else "clv"
    present = edge_now.present(model, signal, recent.doubts(signal))
    factor = 0 if misread else present.stake_factor
    stakes = Recent.of(model.live.between(None, soon))
    edge = None if live.mixed else present.shown
    weekly = edge.mean * stakes.weekly_risk if edge and stakes.days else None
    enough = edge is not None and edge.events >= sequence.FIRST_EVENT and bool(stakes.days)
    case = _evidence(recent, weekly, by_clv=not why_roi)

    alarms = [_with_recovery(model, alarm, recent) for alarm in alarms]
    warnings = [
        *data_warnings.about_feeds(model.feeds),
        *data_warnings.about_money(live, tested + live),
        *([] if no_closes else data_warnings.about_closes(model, micros(now))),
        *doubts,
        *misread,
        *data_warnings.about_open_bets(recent.unsettled, model.feeds),
        *data_warnings.about_unsound_trips(model),
        *staking_warnings.about_staking(model, stakes, signal, alarms),
        *data_warnings.about_idleness(model, soon, micros(now)),
    ]
    crowd = recent.tally.counts["bets"] / max(1, recent.tally.counts["events"])
    judged, reason = verdict.judge(
        case, edge, alarms, warnings, why_roi=why_roi, stake_factor=factor, bets_an_event=crowd
    )
    retention = freeze.retention(tested) if freeze else None
    tests = Case(tested, freeze.validation if freeze else None, retention, model.void, live, judged)
    objection = verdict.objection(
        judged,
        reason,
        retired=model.retired,
        artifact_changed=bool(model.feeds.changed_artifacts),
        has_evidence=(live.roi_bounds() if why_roi else live.clv_bounds()) is not None,
        paper_verdict=model.paper_verdict,
        readiness=tests.readiness(),
    )

    return Snapshot(
        version=model.version,
        verdict=judged,
        reason=reason,
        may_bet=objection is None,
        objection=objection,
        edge_now=edge,
        stake_factor=0 if objection else round(factor, 4),
        staking=edge_now.advice(stakes, present.raw, model.bankroll) if enough else None,
        claims=None if live.mixed else edge_now.claims(model.live),
        idle=any(each.kind == WarningKind.IDLE for each in warnings),
        retired=model.retired,
        readiness=tests.readiness(),
        validation=tests.chain(),
        retention=retention,
        pooled=_pooled_figures(model, tested, live),
        backtest=tested.figures() if backtest else None,
        live=live.figures(),
        folds=[*(backtest.folds if backtest else []), *_live_folds(model)],
        open_bets=live.counts["open"],
        open_risk=None if live.mixed else tidy(live.sums["open_staked"], 6),
        outside_bets=total(model.events, "bets") - live.counts["bets"] if freeze else 0,
        withdrawn_bets=model.feeds.withdrawn_bets,
        withdrawn_stakes=model.feeds.withdrawn_stakes,
        unscored=live.unscored,
        backtest_unscored=tested.unscored,
        cusum={signal: _chart(model.watch(signal), signal, alarms) for signal in SIGNALS},
        cusum_notes=_notes(model),
        evidence=case,
        warnings=warnings,
        alarms=[a for a in alarms if a.state == "open" or a in alarms[-_ALARMS_SHOWN:]],
        versions=_versions(model),
        artifact_changed=bool(model.feeds.changed_artifacts),
        assessed_at=now,
    )


def _why_no_closes(live: Tally, tested: Tally, feeds: FeedStatus) -> str:
    """Why the model cannot be expected to have a CLV; empty if it can."""
    if (
        live.scorable < live.counts["bets"] / 2
        and live.sums["by_result_staked"] > live.profit.s / 2
    ):
        return f"Most of its bets can have no CLV ({REASONS[evidence.main_reason(live)]})"
    expected = feeds.closes_expected
    if expected is None:
        expected = tested.clv.events > 0 or live.counts["unmatched"] > 0
    if expected or live.clv.events >= max(1, live.profit.events / 20):
        return ""
    if live.counts["margin_unknown"] > live.counts["bets"] / 2:
        return "Its closes still hold their margin (set `margin` under [closes] to use them)"
    if live.counts["line_moved"] + live.counts["line_unknown"] > live.counts["bets"] / 2:
        return f"Most of its bets have no CLV ({REASONS[evidence.main_reason(live)]})"
    return "It has no fair closing prices"


def _why_roi(recent: _SinceLastTrip, *, doubted: bool) -> str:
    """Why results must decide although there is CLV; empty if they need not."""
    tally, rest = recent.tally, recent.rest
    if tally.sums["by_result_staked"] > tally.profit.s / 2:
        return f"Most of its money has no CLV ({REASONS[evidence.main_reason(tally)]})"
    allowed = recent.bounds("clv")
    weakened = doubted or (allowed != recent.by_chance("clv") and not evidence.decides(allowed))
    if (weakened or (rest.share and not allowed)) and evidence.decides(recent.bounds("profit")):
        return "Its CLV is in doubt" if doubted else "Its CLV cannot speak for all of its money"
    return ""


def _evidence(recent: _SinceLastTrip, weekly: float | None, *, by_clv: bool) -> Evidence:
    tally = recent.tally
    ratio = tally.net_clv if by_clv else tally.profit
    signal: Signal = "clv" if by_clv else "profit"
    bounds = None if tally.mixed else recent.bounds(signal)
    by_chance = recent.by_chance(signal)
    return Evidence(
        measure=MEASURES[signal],
        since=recent.trip,
        events=ratio.events,
        mean=None if tally.mixed else tidy(ratio.mean),
        low=bounds and tidy(bounds.low),
        high=bounds and tidy(bounds.high),
        events_needed=bounds and by_chance and _events_needed(ratio.events, bounds, by_chance),
        weekly_profit=bounds and tidy(weekly, 2),
        undecided_by=bounds and by_chance and undecided_by(recent.doubts(signal), by_chance),
    )


def _events_needed(events: int, bounds: Interval, by_chance: Interval) -> int | None:
    """Only the part of the interval that is due to chance shrinks with more events."""
    width = by_chance.high - by_chance.low
    return sequence.events_needed(events, Interval(bounds.low, bounds.low + width))


def _with_recovery(model: WatchedModel, alarm: Alarm, recent: _SinceLastTrip) -> Alarm:
    if alarm.state != "open":
        return alarm
    found = edge_now.recovery(model, alarm, recent.doubts(alarm.signal))
    return alarm.model_copy(update={"recovery": found})


def _pooled_figures(model: WatchedModel, tested: Tally, live: Tally) -> Figures:
    """Units cannot be added to money, so such a backtest is weighed as if at the live stakes."""
    if model.units_beside_money and live.mean_stake and tested.mean_stake:
        return (tested.scaled(live.mean_stake / tested.mean_stake) + live).figures(with_money=False)
    return (tested + live).figures()


def _live_folds(model: WatchedModel) -> list[Fold]:
    starts = [None, *(micros(refit.fold_from) for refit in model.refits), None]
    tallies = [Tally.over(model.live.between(start, end)) for start, end in pairwise(starts)]
    return [
        fold("live" if number == 1 else f"live {number}", tally, live=True)
        for number, tally in enumerate(tallies, 1)
        if tally.counts["events"]
    ]


def _chart(watch: charts.Watch | None, signal: Signal, alarms: list[Alarm]) -> Chart | None:
    if watch is None:
        return None
    return Chart(
        level=tidy(watch.state.level) or 0,
        alarm=any(alarm.signal == signal and alarm.state == "open" for alarm in alarms),
        trips=len(watch.trips),
        first_trip_event=watch.trips[0].end.number if watch.trips else None,
        healthy=watch.chart.healthy,
        failed=watch.chart.failed,
        events=watch.state.seen,
        false_alarm_every=watch.chart.false_alarm_every,
        expected_delay=watch.chart.expected_delay,
        calibrated_on="backtest" if watch.from_backtest else "first_live_events",
        baseline_events=watch.chart.baseline_events,
    )


def _notes(model: WatchedModel) -> list[str]:
    notes = []
    for signal, name in SIGNAL_NAMES.items():
        watch = model.watches[signal]
        if isinstance(watch, ThinBaseline):
            notes.append(f"{name} alarm: not watching yet. {watch}")
        elif not watch.from_backtest:
            notes.append(
                f"{name} alarm: with no frozen baseline, it was calibrated on the first "
                f"{charts.FIRST_EVENTS} live events, and its false-alarm rate is approximate."
            )
    return notes


def _versions(model: WatchedModel) -> list[Version]:
    ends = [micros(later.live_from) for later in model.freezes[1:]]
    return [
        Version(
            **freeze.model_dump(include={"version", "frozen_at", "live_from", "fingerprint"}),
            backtest=backtest.tally.figures(),
            live=Tally.over(market_days.joined(freeze.live(model.events, end))).figures(),
        )
        for freeze, backtest, end in zip(
            model.freezes, model.backtests, [*ends, None], strict=False
        )
    ]
