"""All the models together: their money, and where their bets overlap or oppose each other."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime
from itertools import compress, islice
from typing import Any, Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from monitor import formatting as fmt
from monitor.assessment.events import moment
from monitor.assessment.piece import Piece
from monitor.assessment.snapshot import Figures, Record
from monitor.assessment.tally import Tally, tidy

OVERLAP_DAYS = 30
MOST_LISTED = 20
# The columns of scored bets that `live_bets` and `shared_events` need.
SUMMED = (
    *("model", "day", "event_key", "at", "settled", "unscored"),
    *("side", "odds", "risk", "profit", "clv", "net_clv"),
)
_MOST_BETS_LISTED = 1000
_SHOWN = "at", "event", "market", "selection", "model", "risk", "open"
COMPARED = (*_SHOWN, "event_key", "player", "side", "settled")  # What `overlapping` needs.
_CLUSTERED = (
    *("events", "drawdown", "roi_t", "roi_low", "roi_high", "level_roi"),
    *("clv_t", "net_clv_t", "net_clv_low", "net_clv_high", "level_clv"),
)


class Overlap(Record):
    """Bets of several models on one market: on the same side, or against each other."""

    relation: Literal["same", "opposed"]
    at: datetime
    event: str | None
    market: str | None
    selections: list[str]
    models: list[str]
    risk: float
    open: bool


class Total(Figures):
    """The figures of all real-money live bets. Models that share an event share its luck."""

    open_bets: int
    open_risk: float | None
    overlapping_bets: int  # From the last 30 days of betting on.
    opposing_bets: int
    overlaps: list[Overlap]  # The latest few markets.

    def sentence(self) -> str:
        parts = [f"Together their worst drawdown is {fmt.money(self.drawdown, signed=False)}"]
        if self.open_bets:
            risk = fmt.money(self.open_risk, signed=False)
            parts.append(f"{risk} is at risk on {fmt.count(self.open_bets, 'open bet')}")
        if self.overlapping_bets or self.opposing_bets:
            parts.append(
                f"in {OVERLAP_DAYS} days {fmt.count(self.overlapping_bets, 'bet')} overlapped "
                f"another model's and {self.opposing_bets:,} opposed one"
            )
        return "; ".join(parts) + "."


def live_bets(bets: pl.DataFrame, live_from: Mapping[str, int | None]) -> pl.DataFrame:
    """Those of the scored bets that these models placed in their live folds."""
    if not live_from.keys() >= set(bets["model"].unique()):
        bets = bets.filter(pl.col("model").is_in(list(live_from)))
    if not (frozen := {name: at for name, at in live_from.items() if at is not None}):
        return bets
    start = pl.col("model").replace_strict(frozen, default=None, return_dtype=pl.Int64)
    at = pl.col("at").dt.epoch().min().over("model", "event_key")
    return bets.filter((at >= start).fill_null(True))


def shared_events(bets: pl.DataFrame) -> Piece:
    """The events of whole days of live bets. Each counts once, whoever bet on it."""
    risk = pl.col("risk")
    amounts = {
        "staked": risk,
        "profit": pl.col("profit"),
        "odds": risk
        * pl.when(pl.col("side") == "lay").then(1 + 1 / (pl.col("odds") - 1)).otherwise("odds"),
        "clv_staked": pl.when(pl.col("clv").is_not_null()).then(risk),
        "clv": pl.col("clv") * risk,
        "net_clv": pl.col("net_clv") * risk,
    }
    events = (
        bets.lazy()
        .filter("settled", risk > 0, pl.col("unscored").ne_missing("free_bet"))
        .select("day", "event_key", "at", **amounts)
        .group_by("event_key")
        .agg(pl.col("day", "at").min(), pl.col(*amounts).sum(), bets=pl.len())
        .with_columns(pl.col("odds") / pl.col("staked"))
        .sort("day", "at", "event_key")
    )
    return Piece(events.collect())


def overlapping(bets: pl.DataFrame) -> pl.DataFrame:
    """The live bets that meet another model's in a market: on the `same` side, or `opposed`."""
    bets = bets.select(COMPARED)
    bets = bets.filter((bets["settled"] | bets["open"]) & bets["selection"].is_not_null())
    names = pl.col("market", "selection").str.to_lowercase().hash()
    keys = bets.select(
        names, pl.col("event_key", "player", "model").hash(), lay=pl.col("side") == "lay"
    )
    market, pick, event, player, model, lay = (column.to_numpy() for column in keys)
    # Odd multipliers keep one hash from cancelling another.
    market = event + 3 * market + 5 * player
    on_pick, on_side = market + 7 * pick, market + lay
    same = _differs(model, on_pick + lay)
    opposed = (_differs(model, on_pick) & _differs(lay, on_pick)) | (
        ~lay & _differs(model, on_side) & _differs(pick, on_side)
    )
    found = bets.select(_SHOWN).hstack(
        [pl.Series("market_no", market), pl.Series("same", same), pl.Series("opposed", opposed)]
    )
    return found.filter(same | opposed)


def _differs(values: NDArray[Any], groups: NDArray[np.uint64]) -> NDArray[np.bool_]:
    """For each row, whether its group holds more than one value."""
    _, first, group = np.unique(groups, return_index=True, return_inverse=True)
    return (np.bincount(group, values != values[first][group]) > 0)[group]


def _latest(meeting: pl.DataFrame) -> list[Overlap]:
    at = meeting["at"].to_physical().to_numpy()
    if len(at) > _MOST_BETS_LISTED:
        meeting = meeting.filter(at >= np.sort(at)[-_MOST_BETS_LISTED])
    meeting = meeting.sort("at", "event", "market", "model", "selection", "risk")
    found = defaultdict(list)
    for row, (market, same, opposed) in enumerate(meeting["market_no", "same", "opposed"].rows()):
        for relation in compress(("same", "opposed"), (same, opposed)):
            found[market, relation].append(row)
    listed = list(found.items())[: -MOST_LISTED - 1 : -1]
    bets = meeting[[row for _, rows in listed for row in rows]].iter_rows(named=True)
    return [_overlap(relation, list(islice(bets, len(rows)))) for (_, relation), rows in listed]


def _overlap(relation: str, bets: list[dict[str, Any]]) -> Overlap:
    together = {
        "relation": relation,
        "selections": sorted({bet["selection"] for bet in bets}),
        "models": sorted({bet["model"] for bet in bets}),
        "risk": round(sum(bet["risk"] or 0 for bet in bets), 6),
        "open": any(bet["open"] for bet in bets),
    }
    return Overlap.model_validate(bets[0] | together)


def total(tallies: Sequence[Tally], shared: Tally | None, meeting: pl.DataFrame) -> Total:
    """From each model's live tally, that of the `shared_events`, and the `overlapping` bets."""
    summed = sum(tallies, Tally())
    figures = dict(summed.figures())
    if shared and shared.counts["events"] > summed.counts["events"]:
        # Only the models' own tallies count a market once that was bought on several days.
        figures["drawdown"] = None if summed.mixed else shared.figures().drawdown
    elif shared and not summed.mixed:
        clustered = dict(shared.figures())
        figures |= {name: clustered[name] for name in _CLUSTERED}
        if bounds := shared.clv_bounds():
            figures["net_clv_low"], figures["net_clv_high"] = map(tidy, summed.with_doubt(bounds))
    elif shared:
        figures["events"] = shared.counts["events"]
    spans = [(t.timeline.first, t.timeline.last) for t in tallies]
    if times := [moment(at) for span in spans for at in span if at is not None]:
        figures |= {"first_at": min(times), "last_at": max(times)}
    return Total(
        **figures,
        open_bets=summed.counts["open"],
        open_risk=None if summed.mixed else tidy(summed.sums["open_staked"], 6),
        overlapping_bets=int(meeting["same"].sum()),
        opposing_bets=int(meeting["opposed"].sum()),
        overlaps=_latest(meeting),
    )
