"""Sums for each event. Bets on one event are not independent, so it counts as one observation."""

import polars as pl

from monitor.columns import EVENT_TIMES, FIRST_TIME, complete, stack
from monitor.model_names import WATCHED_AS
from monitor.scoring import event_traits, questions, unstated
from monitor.scoring.event_traits import SEVERAL
from monitor.scoring.money import LAY, TERMS_DOUBT
from monitor.scoring.reasons import MISSING_BY_CHANCE
from monitor.scoring.schema import EVENT, EVENT_COUNTS, EVENT_MONEY
from monitor.scoring.twins import is_twin
from monitor.scoring.unknown_fees import MOST_FEE

_RISK = pl.col("risk")
_SETTLED = pl.col("settled") & ~pl.col("free")
_SCORED = pl.col("clv").is_not_null()
_PRICED = _SETTLED & pl.col("win").is_not_null()
# Each mean, and the risk that it is weighted by.
_MEANS = {
    "odds": "priced_staked",
    "clv_odds": "clv_staked",
    "by_result_odds": "by_result_priced",
    "claimed_edge": "claimed_staked",
    "hours_to_start": "timed_staked",
}
_ZERO_IF_NONE = (
    *EVENT_COUNTS,
    *EVENT_MONEY,
    *("odds", "clv_odds", "by_result_odds", "break_even", "points_beaten"),
)
_ZEROS = {name: pl.lit(0, EVENT[name]).alias(name) for name in _ZERO_IF_NONE}


def per_event(bets: pl.DataFrame) -> pl.DataFrame:
    """A row for each model's event that has a settled or an open bet, in the shape of `EVENT`.

    `at` is its start, else its settlement, else its placing.
    """
    sums = _sums(bets)
    pick = event_traits.pick_of(bets["selection"])
    rows = bets.select(
        *("event_key", "day", "starts_at", "settled_at", "placed_at", "matched_at", "currency"),
        *("sport", "market", "side", "winners", "risk", "win"),
        model=WATCHED_AS,
        event=pl.coalesce("event", "event_id", "market_id", "bet_id"),
        close_source=_only(_SCORED, pl.col("close_source")),
        other_currency="currency",
        # Known by one of its bets, it stays recognisable when a later time redates it.
        fingerprint=pl.col("key").xor(FIRST_TIME.dt.epoch() + pl.col("occurrence")),
        counted=pl.col("settled") | pl.col("open"),
        pick=pl.when(LAY).then("lay " + pick).otherwise(pick) if "lay" in bets["side"] else pick,
        book=_hash(pl.coalesce("market_id", "market"), pl.col("line").abs(), pl.col("player")),
        outcome=_hash(pl.coalesce("selection_id", "selection"), pl.col("line")),
        **sums,
    ).filter("counted")
    rows = rows.with_columns(
        market=event_traits.market_of(rows),
        event_no=pl.struct("model", "event_key").hash(),
    )
    # Most events are one bet, and need no adding up.
    shared = rows["event_no"].is_duplicated()
    events = rows.filter(~shared).with_columns(pl.col(pl.Boolean).cast(pl.UInt32))
    if shared.any():
        events = stack([events, _added_up(rows.filter(shared), list(sums))])

    # A bet that was cashed out months before its final took place when it was settled.
    long_before = pl.col("settled_at") < pl.col("starts_at") - pl.duration(days=1)
    means = {name: weight for name, weight in _MEANS.items() if name in sums}
    events = events.with_columns(
        *((pl.col(name) / pl.col(weight)).fill_nan(None) for name, weight in means.items()),
        pl.when(pl.col("bets") > 0).then(pl.col("market", "pick")),
        at=pl.when(long_before).then("settled_at").otherwise(pl.coalesce(EVENT_TIMES)),
    )
    if (asked := questions.across_days(bets)) is not None:
        events = events.join(asked, ["model", "event_key"], "left", maintain_order="left")
    given = pl.col(name for name in _ZERO_IF_NONE if name in sums).fill_null(0)
    absent = (zero for name, zero in _ZEROS.items() if name not in sums)
    return complete(events.with_columns(given, *absent), EVENT)[list(EVENT)]


def _hash(*parts: pl.Expr) -> pl.Expr:
    """A number for each different combination of the parts."""
    return pl.struct(part.alias(str(n)) for n, part in enumerate(parts)).hash()


def _added_up(rows: pl.DataFrame, sums: list[str]) -> pl.DataFrame:
    """The events of several bets."""

    def present(*names: str) -> pl.Expr:
        return pl.col(name for name in names if rows[name].count())

    def differs(name: str) -> pl.Expr:
        return pl.col(name).min() != pl.col(name).max()

    settled = pl.col("bets")
    rows = rows.with_columns(
        _only(settled, pl.col("market", "pick")),
        market_no=_only(settled, pl.col("market").hash()),
        position=_only(settled, pl.col("book") ^ pl.col("outcome") ^ LAY.hash()),
    )
    events = rows.group_by("event_no").agg(
        pl.col("model", "event_key", "day").first(),
        pl.col("market", "pick").first(ignore_nulls=True),
        present("event", "starts_at", "placed_at", "matched_at", "currency", "sport").min(),
        present("settled_at", "close_source", "other_currency").max(),
        pl.col("fingerprint").min(),
        pl.col(sums).sum(),
        markets=differs("market_no"),
        picks=differs("position"),
    )
    several = pl.col("event_no").is_in(events.filter("picks")["event_no"].implode())
    variances = event_traits.profit_variances(rows.filter("priced_bets", several))
    return events.join(variances, "event_no", "left").with_columns(
        market=pl.when("markets").then(pl.lit(SEVERAL)).otherwise("market"),
        pick=pl.when("picks").then(pl.lit(SEVERAL)).otherwise("pick"),
        roi_variance=(pl.col("variance") / pl.col("priced_staked") ** 2).round(12),
    )


def _only(condition: pl.Expr, amount: pl.Expr) -> pl.Expr:
    return pl.when(condition).then(amount)


def _sums(bets: pl.DataFrame) -> dict[str, pl.Expr]:
    """Each bet's part in the counts and amounts of its event. Those left out are nothing."""
    reason, net, payout = pl.col("reason"), pl.col("net"), _RISK + pl.col("win")
    # A loser that cost nothing had a free stake. Its like among the winners cannot be told from
    # the rest, so only by counting it as lost does the record show what real stakes would make.
    spared = _only(pl.col("result").eq_missing("lost") & (net == 0), _RISK).fill_null(0)
    free_profit, net = pl.when("free").then(net).otherwise(spared), net - spared
    sums = {
        "free_profit": free_profit,
        "bets": _SETTLED,
        "open": pl.col("open"),
        "clv_bets": _SCORED,
        "priced_bets": _PRICED,
        "wins": _PRICED & (pl.col("gross") > 0),
        "fee_unknown": pl.col("fee_unknown") & _SETTLED,
        "twins": is_twin(bets),
        "estimated_clv_bets": pl.col("estimated"),
        "staked": _only(_SETTLED, _RISK),
        "profit": _only(_SETTLED, net),
        "open_staked": _only(pl.col("open"), _RISK),
        "priced_staked": _only(_PRICED, _RISK),
        "odds": _only(_PRICED, payout),
        "break_even": _only(_PRICED, _RISK / (_RISK + pl.col("win") * (1 - pl.col("rate")))),
        "clv_staked": _only(_SCORED, _RISK),
        "clv_profit": _only(_SCORED, net),
        "clv_odds": _only(_SCORED, payout),
        "raw_staked": _only(pl.col("raw_clv").is_not_null(), _RISK),
        **{n: pl.col(n) for n in ("clv", "net_clv", "raw_clv", "doubt_below", "doubt_above")},
    }
    if found := bets["reason"].unique().drop_nulls().to_list():
        missing = reason.is_in(MISSING_BY_CHANCE)
        by_result = _SETTLED & ~missing
        sums |= {name: reason == name for name in found} | {
            "by_result_staked": _only(by_result, _RISK),
            "by_result_profit": _only(by_result, net),
            "by_result_priced": _only(by_result & _PRICED, _RISK),
            "by_result_odds": _only(by_result, payout),
            "missing_staked": _only(missing, _RISK),
            "missing_profit": _only(missing, net),
        }
    if bets["fair_odds"].count():
        bare = pl.all_horizontal(pl.col("closing_odds", "closing_line", "close_source").is_null())
        sums["bare_fair_bets"] = _SCORED & pl.col("fair_odds").is_not_null() & bare
    sums |= {name: pl.col(name) for name in (*unstated.COUNTS, *unstated.MONEY) if name in bets}
    if bets["most_rate"].count():
        sums["unknown_fees"] = _only(_SETTLED, MOST_FEE)
    if "each_way" in found:
        sums["profit_doubt"] = _only(_SETTLED, TERMS_DOUBT)
    if bets["points_beaten"].count():
        points = pl.col("points_beaten")
        sums |= {"lined_bets": points.is_not_null(), "points_beaten": points}
        sums |= {"moves_for": points > 0, "moves_against": points < 0}
    for name, source, trait in (
        ("claimed_edge", "model_prob", event_traits.CLAIMED_EDGE),
        ("hours_to_start", "start", event_traits.HOURS_TO_START),
    ):
        if bets[source].count():
            weight = _only(_SCORED & trait.is_not_null(), _RISK)
            sums |= {name: weight * trait, _MEANS[name]: weight}
    return sums
