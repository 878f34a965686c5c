"""What scoring hands on: a table of scored bets, and a table of events.

Both are caches, rebuilt whenever the code changes, so a column can be added here freely.
"""

import polars as pl

from monitor.columns import TIME, Schema
from monitor.scoring import unstated
from monitor.scoring.reasons import REASONS

_COUNT, _AMOUNT, _TEXT = pl.UInt32(), pl.Float64(), pl.String()

# A row for each bet, followed by its tags. Money is in `currency`; CLV is a share of the risk.
SCORED_BET: Schema = {
    "model": _TEXT,  # The name that it is watched under.
    "at": TIME,  # Its start, else its settlement, else its placing.
    "bet_id": _TEXT,
    "placed_at": TIME,
    "event": _TEXT,
    "market": _TEXT,
    "selection": _TEXT,
    "player": _TEXT,
    "line": _AMOUNT,
    "bet_type": _TEXT,  # "single", "multiple" or "each_way".
    "legs": pl.Int64(),  # Of a multiple, where that is known.
    "sport": _TEXT,
    "venue": _TEXT,
    "account": _TEXT,
    "side": _TEXT,
    "odds": _AMOUNT,
    "stake": _AMOUNT,  # As it was given, in the bet's own currency.
    "result": _TEXT,
    "settled": pl.Boolean(),  # Neither is true of a void or a push.
    "open": pl.Boolean(),
    "currency": _TEXT,
    "risk": _AMOUNT,
    "commission": _AMOUNT,
    "profit": _AMOUNT,  # After commission.
    "closing_odds": _AMOUNT,
    "fair_odds": _AMOUNT,
    "close_source": _TEXT,
    "clv": _AMOUNT,
    "net_clv": _AMOUNT,
    "raw_clv": _AMOUNT,
    "estimated": pl.Boolean(),  # Its CLV rests on more than a close for the very same bet.
    "points_beaten": _AMOUNT,  # How much better its line was than the closing one.
    "unscored": _TEXT,  # Why a settled bet has no CLV: a key of `REASONS`.
    "model_prob": _AMOUNT,
    "claimed_edge": _AMOUNT,  # The return on its risk that `model_prob` implies.
    "hours_to_start": _AMOUNT,  # From when it was matched.
    # Where the ledger keeps it.
    "day": pl.Int64(),
    "event_key": pl.Int64(),
    "origin": pl.Int64(),
    "row": pl.Int64(),
}
INTERNAL = "day", "event_key", "origin", "row"

# Bets of each kind in an event. A free bet counts only under its reason, `free_bet`, so an event
# with `bets` always has money at risk.
EVENT_COUNTS = (
    *("bets", "open", "clv_bets", "priced_bets", "wins", "fee_unknown", "twins"),
    "estimated_clv_bets",  # Among `clv_bets`,
    "bare_fair_bets",  # as are these, whose row has fair odds and no other sign of a close.
    *("lined_bets", "moves_for", "moves_against"),  # With a known closing line, and how it moved.
    *unstated.COUNTS,
    *REASONS,
)
# Sums of money, which a rate of exchange converts. `staked` is the sum of `clv_staked`,
# `by_result_staked` and `missing_staked`, and likewise `profit`.
EVENT_MONEY = (
    *("staked", "profit", "open_staked"),
    "free_profit",  # What free bets won, which is no part of `profit`.
    *("clv_staked", "clv_profit", "clv", "net_clv"),  # Of the bets that have a CLV.
    *("doubt_below", "doubt_above"),  # How much lower or higher their estimated CLV could be.
    *("by_result_staked", "by_result_profit"),  # Of those whose CLV is not missing by chance.
    *("missing_staked", "missing_profit"),  # Of those whose CLV may be missing by chance.
    *("raw_staked", "raw_clv"),
    "profit_doubt",  # How far `profit` could be out, where each-way terms were assumed.
    "unknown_fees",  # The most that its bets could expect to pay where no charge is stated.
    *unstated.MONEY,
)

# A row for each of a model's events that has a settled or an open bet.
EVENT: Schema = {
    "model": _TEXT,
    "event_key": pl.Int64(),
    "fingerprint": pl.Int64(),  # One of its bets', which stays the same if the event is redated.
    "event": _TEXT,
    "day": pl.Int64(),
    "at": TIME,
    "currency": _TEXT,
    "other_currency": _TEXT,  # It differs from `currency` if the event mixes several.
    "close_source": _TEXT,
    "sport": _TEXT,  # As it was spelt.
    # Of a prediction market that only its placing dates, and so may be another day's event too.
    "question": _TEXT,
    "is_game": pl.Boolean(),  # The same question may be asked of a later game.
    "contract": _TEXT,  # One of the outcomes that were bet on,
    "came_true": pl.Boolean(),  # and how that ended, if a result shows it.
    # Of its settled bets; "several" if they differ. A lay's pick starts with "lay ".
    "market": _TEXT,
    "pick": _TEXT,  # "draw", "over", "under" or "other".
    # Means over its bets with a CLV, weighted by risk; null where none has one.
    "claimed_edge": _AMOUNT,
    "hours_to_start": _AMOUNT,
    "roi_variance": _AMOUNT,  # If every price were fair. Null with one selection: see `odds`.
    "odds": _AMOUNT,  # Weighted by risk, with a lay as the back that it amounts to; else 0.
    "clv_odds": _AMOUNT,
    "by_result_odds": _AMOUNT,
    "points_beaten": _AMOUNT,  # Summed over its `lined_bets`.
    "break_even": _AMOUNT,  # How many of its priced bets would win with no edge.
    **dict.fromkeys(EVENT_COUNTS, _COUNT),
    **dict.fromkeys(EVENT_MONEY, _AMOUNT),
}
EVENT_ORDER = "at", "event", "event_key"
