"""Reading and scoring agree on which bets are each-way, wherever and however a log says it."""

import pytest

from tests.harness import bet

WAYS = [
    *({"bet_type": text} for text in ("each way", "E/W", "E.W.", "e-w", "EW_single", "EACH_WAY")),
    *({"market": text} for text in ("Each Way", "E/W")),
    *({"selection": text} for text in ("Arkle e/w", "Arkle (E.W.)", "Arkle each-way")),
    {"place_terms": "1/5"},
]


def figures(desk, rows):
    desk.drop("a.csv", [row | {"event": f"14:{n}0 Ascot"} for n, row in enumerate(rows)])
    live = desk.model()["live"]
    return live["bets"], live["staked"], live["profit"]


@pytest.mark.parametrize("cells", WAYS, ids=str)
def test_a_placed_horse_is_paid_and_a_unit_stake_is_doubled(desk, cells):
    rows = [bet(odds=11, result=result, **cells) for result in ("won", "placed", "lost")]
    rows = [{"Unit Stake" if k == "stake" else k: v for k, v in row.items()} for row in rows]
    # 10 at 11.0 and 10 at 3.0: +100 +20, then −10 +20, then −20.
    assert figures(desk, rows) == (3, 60, 110)


@pytest.mark.parametrize("cells", WAYS, ids=str)
def test_profits_show_a_stake_for_each_part_and_a_loser_may_gain(desk, cells):
    ends = [("won", 120), ("lost", 10), *[("lost", -20)] * 4]
    rows = [bet(odds=11, result=result, profit=profit, **cells) for result, profit in ends]
    assert figures(desk, rows) == (6, 120, 50)


@pytest.mark.parametrize(
    "cells", [{"market": "Win or Each Way"}, {"market": "Win/EW"}, {"selection": "E W Swanton"}]
)
def test_a_win_bet_is_not_taken_for_one(desk, cells):
    assert figures(desk, [bet(odds=11, **cells)]) == (1, 10, 100)
