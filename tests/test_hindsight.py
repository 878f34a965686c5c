"""A column that restates how a bet ended is never a finding, though a cause beside it is."""

import numpy as np
import pytest

from tests.harness import season
from tests.test_breakdown import broken_down
from tests.test_verdicts import at

OWN = ["colour", "came", "remark"]


def annotated(rows):
    rng = np.random.default_rng(1)
    for row in rows:
        won = row["result"] == "won"
        yield row | {
            "tag:colour": "green" if won else "red",
            "tag:came": 1 if won else rng.integers(2, 9),
            "tag:remark": "unlucky" if not won and rng.random() < 0.1 else "",
            "tag:Beat the close?": "y" if row["odds"] > row["fair_odds"] else "n",
            "tag:desk": row.get("desk", rng.choice(["north", "south"])),
        }


def marked(found):
    return {(each.by, each.group) for each in found.groups if each.stands_out}


@pytest.mark.parametrize("closes", [True, False])
def test_a_breakdown_marks_the_cause_and_not_the_result(desk, closes):
    # A group that is truly a fifth worse at these odds needs a few thousand results to show it.
    rows = [row | {"desk": "north"} for row in season(2000, 0.05, hours=1)]
    rows += [row | {"desk": "south"} for row in season(2000, -0.15, hours=1, first=2000)]
    dropped = {"desk"} if closes else {"desk", "fair_odds"}
    desk.drop("a.csv", [{k: v for k, v in x.items() if k not in dropped} for x in annotated(rows)])
    desk.cycle()
    found = broken_down(desk)
    assert {by for by, _ in marked(found)} - {"odds"} == {"desk"}
    assert set(found.hindsight) == {*OWN, "Beat the close?"}
    assert "restate how bets ended" in found.summary()
    assert not marked(broken_down(desk, by=["result"]))


@pytest.mark.parametrize("seed", range(4))
def test_a_profit_alarm_on_a_loss_that_is_spread_evenly_names_no_such_column(desk, seed):
    rows = annotated(season(900, -0.25, seed=seed))
    desk.drop("a.csv", [row | {"fair_odds": ""} for row in rows])
    (alarm,) = desk.model("m", at(900))["alarms"]
    assert alarm["signal"] == "profit"
    assert not {each["by"] for each in alarm["suspects"]} & set(OWN)


def test_a_clv_alarm_does_not_blame_the_bets_that_failed_to_beat_the_close(desk):
    rows = season(400, 0.05) + [
        row | {"odds": round(row["odds"] * (0.7 if n % 5 == 0 else 1), 3)}
        for n, row in enumerate(season(400, 0.05, first=400))
    ]
    desk.drop("a.csv", list(annotated(rows)))
    alarms = desk.model("m", at(800))["alarms"]
    (alarm,) = (each for each in alarms if each["signal"] == "clv")
    assert {each["by"] for each in alarm["suspects"]} <= {"odds"}
