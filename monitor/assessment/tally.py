"""Everything that a run of events adds up to, and the figures that follow from it."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import polars as pl

from monitor.assessment import market_days
from monitor.assessment.events import DAY, Events, moment
from monitor.assessment.piece import Piece
from monitor.assessment.snapshot import Figures
from monitor.scoring import unstated
from monitor.scoring.reasons import REASONS, WANTING_A_CLOSE
from monitor.scoring.schema import EVENT_COUNTS
from monitor.stats import own_prices, running, sequence
from monitor.stats.arrays import Floats, Ints
from monitor.stats.drawdown import Equity
from monitor.stats.ratio import Ratio
from monitor.stats.sequence import StreakyRatio

# Until their results say otherwise, bets with no CLV are taken to gain or lose no more than this.
PLAUSIBLE_EDGE = 0.3
_SQUARES = {name: f"{name}_squared" for name in ("home_moves", "away_moves")}
# The plain sums, each with the power of money that it is in.
_SUMS = {
    **dict.fromkeys(("level_profit", "break_even", "points_beaten"), 0),
    **dict.fromkeys(("free_profit", "open_staked", "raw_clv", "raw_staked"), 1),
    **dict.fromkeys(("by_result_staked", "missing_staked"), 1),
    **dict.fromkeys(("profit_doubt", "unknown_fees", *unstated.MONEY), 1),
    **dict.fromkeys(_SQUARES.values(), 2),
    **dict.fromkeys(own_prices.ByResults._fields, 0),
    # As the odds imply them, whatever has come up so far.
    **dict.fromkeys(("profit_variance", "luck_variance"), 2),
}


@dataclass(frozen=True)
class Timeline:
    first: int | None = None
    last: int | None = None
    longest_gaps: tuple[int, ...] = ()

    @staticmethod
    def of(at: Ints) -> "Timeline":
        return Timeline(int(at[0]), int(at[-1]), tuple(np.sort(np.diff(at))[-2:].tolist()))

    def __add__(self, later: "Timeline") -> "Timeline":
        if self.last is None or later.first is None:
            return later if self.last is None else self
        gaps = sorted((*self.longest_gaps, later.first - self.last, *later.longest_gaps))
        return Timeline(self.first, later.last, tuple(gaps[-2:]))

    @property
    def days(self) -> float:
        """Its length, counting even a single moment as a day."""
        return max(1, ((self.last or 0) - (self.first or 0)) / DAY)


@dataclass(frozen=True)
class Tally:
    """`a + b` pools two folds: a's events, followed by b's."""

    counts: Counter[str] = field(default_factory=Counter)
    sums: Mapping[str, float] = field(default_factory=lambda: dict.fromkeys(_SUMS, 0.0))
    currencies: frozenset[str] = frozenset()
    timeline: Timeline = Timeline()
    equity: Equity = Equity()
    profit: Ratio = Ratio()
    clv: Ratio = Ratio()
    streaky_net_clv: StreakyRatio = StreakyRatio()
    least_net_clv: StreakyRatio = StreakyRatio()  # With every estimate at its worst,
    most_net_clv: StreakyRatio = StreakyRatio()  # and at its best.
    level_clv: Ratio = Ratio()  # Net CLV with one unit on each event.
    luck: Ratio = Ratio()  # Actual less expected profit.

    @staticmethod
    def of(events: pl.DataFrame) -> "Tally":
        return Tally().extended(Piece(market_days.in_frame(events)))

    @staticmethod
    def over(events: Events) -> "Tally":
        return events.reduce(Tally.extended, _NOTHING)

    def extended(self, events: Piece) -> "Tally":
        if not len(events):
            return self
        risk, profit = events["staked"], events["profit"]
        clv_risk, net_clv = events["clv_staked"], events["net_clv"]
        derived = {
            "level_profit": _each_share(profit, risk),
            "profit_variance": risk**2 * (events["odds"] - 1).clip(0),
            "luck_variance": clv_risk**2 * (events["clv_odds"] - 1).clip(0),
        }
        derived |= {_SQUARES[name]: events[name] ** 2 for name in _SQUARES if name in events}
        if "bare_fair_bets" in events:
            returns = (_each_share(each, clv_risk) for each in (net_clv, events["clv_profit"]))
            found = own_prices.by_results(events["clv_odds"], *returns)._asdict()
            derived |= {name: x * (events["bare_fair_bets"] > 0) for name, x in found.items()}
        terms = {name: events[name] for name in _SUMS if name in events} | derived
        sums = running.totals([self.sums[name] for name in terms], [*terms.values()])[:, -1]
        counts = {name: events.total(name) for name in EVENT_COUNTS if name in events}
        counts["events"] = int(np.count_nonzero(events["bets"]))
        counts["events_ahead"] = int(np.count_nonzero(events["clv"] > 0))
        named = (events.frame[name] for name in ("currency", "other_currency") if name in events)
        stated = self.streaky_net_clv.extended(net_clv, clv_risk)

        def doubted(so_far: StreakyRatio, doubt: Floats) -> StreakyRatio:
            same = so_far == self.streaky_net_clv and not doubt.any()
            return stated if same else so_far.extended(net_clv + doubt, clv_risk)

        return Tally(
            counts=self.counts + Counter(counts),
            sums={**self.sums, **dict(zip(terms, sums.tolist(), strict=True))},
            currencies=self.currencies.union(*(each.drop_nulls().unique() for each in named)),
            timeline=self.timeline + Timeline.of(events["at"]),
            equity=self.equity.extended(profit),
            profit=self.profit.extended(profit, risk),
            clv=self.clv.extended(events["clv"], clv_risk),
            streaky_net_clv=stated,
            least_net_clv=doubted(self.least_net_clv, -events["doubt_below"]),
            most_net_clv=doubted(self.most_net_clv, events["doubt_above"]),
            level_clv=self.level_clv.extended(*at_level_stakes(net_clv, clv_risk)),
            luck=self.luck.extended(events["clv_profit"] - net_clv, clv_risk),
        )

    def __add__(self, later: "Tally") -> "Tally":
        if self.timeline.last is None:
            return later
        return Tally(
            counts=self.counts + later.counts,
            sums={name: self.sums[name] + later.sums[name] for name in _SUMS},
            currencies=self.currencies | later.currencies,
            timeline=self.timeline + later.timeline,
            equity=self.equity + later.equity,
            level_clv=self.level_clv + later.level_clv,
            **{name: getattr(self, name) + getattr(later, name) for name in _RATIOS},
        )

    def scaled(self, factor: float) -> "Tally":
        """As if every stake had been multiplied. Its drawdown is left behind."""
        sums = {name: self.sums[name] * factor**power for name, power in _SUMS.items()}
        ratios = {name: getattr(self, name).scaled(factor) for name in _RATIOS}
        return replace(self, sums=sums, equity=Equity(), **ratios)

    @property
    def net_clv(self) -> Ratio:
        return self.streaky_net_clv.events

    @property
    def mean_stake(self) -> float | None:
        return _share(self.profit.s, self.counts["bets"])

    @property
    def mixed(self) -> bool:
        """Its money is in several currencies, so no sum of it means anything."""
        return len(self.currencies) > 1

    @property
    def scorable(self) -> int:
        """The bets that have a CLV, or would if their closes were in order."""
        return self.counts["clv_bets"] + sum(self.counts[reason] for reason in WANTING_A_CLOSE)

    @property
    def unscored(self) -> dict[str, int]:
        """The bets that have no CLV, by reason."""
        return {reason: self.counts[reason] for reason in REASONS if self.counts[reason]}

    @property
    def beats_the_close(self) -> bool:
        """By more than chance, after any fees, and whatever its bets with no CLV are worth."""
        doubt = self.unknown_fees + PLAUSIBLE_EDGE * self.sums["by_result_staked"]
        return (self.clv.t or 0) >= 1.96 and self.least_net_clv.events.x > doubt

    @property
    def unknown_fees(self) -> float:
        """A loser that shows no charge means nothing, unless some winner shows none either."""
        return self.sums["unknown_fees"] if self.counts["fee_unknown"] else 0.0

    @property
    def coverage(self) -> float | None:
        return _share(self.counts["clv_bets"], self.scorable)

    def z_score(self, name: str) -> float:
        """How many standard errors a sum is from zero, if each event's part could go either way."""
        return self.sums[name] / (math.sqrt(self.sums[_SQUARES[name]]) or 1)

    def clv_bounds(self) -> sequence.Interval | None:
        """The confidence sequence of net CLV, widened by the doubt in any that is estimated."""
        least, most = self.least_net_clv.interval(), self.most_net_clv.interval()
        return sequence.Interval(least.low, most.high) if least and most else None

    def with_doubt(self, bounds: sequence.Interval) -> sequence.Interval:
        """Other bounds on net CLV, widened by the doubt in the estimates among these events."""
        ends = self.least_net_clv.events.x, self.most_net_clv.events.x
        below, above = ((end - self.net_clv.x) / (self.net_clv.s or 1) for end in ends)
        return sequence.Interval(bounds.low + below, bounds.high + above)

    def roi_bounds(self) -> sequence.Interval | None:
        return sequence.interval(self.profit, least_variance=self.sums["profit_variance"])

    def luck_bounds(self) -> sequence.Interval | None:
        return sequence.interval(self.luck, least_variance=self.sums["luck_variance"])

    def figures(self, *, with_money: bool = True) -> Figures:
        return self._figures if with_money else self._figures.model_copy(update=_NO_MONEY)

    @cached_property
    def _figures(self) -> Figures:
        sums, counts = self.sums, self.counts
        roi_low, roi_high = self.roi_bounds() or (None, None)
        clv_low, clv_high = self.clv_bounds() or (None, None)
        scored = self.clv.events > 0
        money = {
            "staked": self.profit.s,
            "profit": self.profit.x + sums["free_profit"],
            "free_profit": sums["free_profit"] if counts["free_bet"] else None,
            "drawdown": self.equity.drawdown if counts["events"] else None,
            "expected_profit": self.net_clv.x if scored else None,
            "actual_profit": self.net_clv.x + self.luck.x if scored else None,
        }
        by_stake = {
            "roi": self.profit.mean,
            "roi_t": self.profit.t,
            "roi_low": roi_low,
            "roi_high": roi_high,
            "clv": self.clv.mean,
            "clv_t": self.clv.t,
            "raw_clv": _share(sums["raw_clv"], sums["raw_staked"]),
            "net_clv": self.net_clv.mean,
            "net_clv_t": self.net_clv.t,
            "net_clv_low": clv_low,
            "net_clv_high": clv_high,
        }
        by_count = {
            "level_roi": _share(sums["level_profit"], self.profit.events),
            "level_clv": self.level_clv.mean,
            "strike_rate": _share(counts["wins"], counts["priced_bets"]),
            "break_even_strike_rate": _share(sums["break_even"], counts["priced_bets"]),
            "coverage": self.coverage,
            "points_beaten": _share(sums["points_beaten"], counts["lined_bets"]),
            "favourable_moves": _share(
                counts["moves_for"], counts["moves_for"] + counts["moves_against"]
            ),
        }
        first, last = self.timeline.first, self.timeline.last
        return Figures.model_validate(
            {
                "bets": counts["bets"] + counts["free_bet"],
                "free_bets": counts["free_bet"],
                **{name: counts[name] for name in ("events", "clv_bets", "estimated_clv_bets")},
                "first_at": None if first is None else moment(first),
                "last_at": None if last is None else moment(last),
                "currency": None if self.mixed else next(iter(self.currencies), None),
                **{name: None if self.mixed else tidy(x, 6) for name, x in money.items()},
                **{name: None if self.mixed else tidy(x) for name, x in by_stake.items()},
                **{name: tidy(x) for name, x in by_count.items()},
            }
        )


_NOTHING = Tally()
_NO_MONEY = dict.fromkeys(
    ("currency", "staked", "profit", "free_profit", "drawdown", "expected_profit", "actual_profit")
)
_RATIOS = "profit", "clv", "streaky_net_clv", "least_net_clv", "most_net_clv", "luck"


def tidy(value: float | None, places: int = 10) -> float | None:
    """Drop floating-point dust, which could otherwise differ from one run to the next."""
    return None if value is None else round(value, places) + 0.0


def _share(part: float, whole: float) -> float | None:
    return part / whole if whole else None


def at_level_stakes(returns: Floats, risks: Floats) -> tuple[Floats, Floats]:
    return _each_share(returns, risks), (risks > 0).astype(float)


def _each_share(parts: Floats, wholes: Floats) -> Floats:
    return np.divide(parts, wholes, out=np.zeros(len(parts)), where=wholes > 0)
