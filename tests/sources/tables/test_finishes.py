"""Racing logs whose only outcome is where the runner finished."""

import pytest

from monitor.errors import SourceError
from monitor.sources.tables import UnclearFile
from tests.sources.tables.reading import read


def log(header, *rows, pick="Horse", **options):
    lines = [f"2026-03-14,R{at},6,10,{row}" for at, row in enumerate(rows)]
    return read("\n".join([f"Date,{pick},Odds,Stake,{header}", *lines]), **options)


@pytest.mark.parametrize("header", ["Finish", "Pos", "Fin Pos", "Position", "Result"])
def test_only_the_first_wins(header):
    got = log(header, "1", "2", "5.0", "PU", "F", "3/12", "1/9", "NR", "")
    assert got["result"] == ["won", *["lost"] * 5, "won", "void", None]


def test_a_log_with_no_winner_yet_is_read():
    assert log("Pos", "2", "5")["result"] == ["lost", "lost"]


def test_a_lay_goes_the_other_way():
    assert log("Side,Pos", "lay,1", "lay,4")["result"] == ["lost", "won"]


@pytest.mark.parametrize(
    ("header", "kind", "wanted"),
    [
        ("Type,Places", "EW,3", ["won", "placed", "lost"]),
        ("Terms", "1/5 1-2-3", ["won", "placed", "lost"]),
        ("Type,Places", "Place,3", ["won", "won", "lost"]),
        ("Market", "Top 3 Finish", ["won", "won", "lost"]),
        ("Market,Places,Side", "To Be Placed,3,lay", ["lost", "lost", "won"]),
        ("Type,Places", "Win,3", ["won", "lost", "lost"]),
    ],
)
def test_the_places_paid_settle_a_third(header, kind, wanted):
    assert log(f"{header},Finish", *(f"{kind},{at}" for at in (1, 3, 4)))["result"] == wanted


@pytest.mark.parametrize(
    ("header", "kind"), [("Type", "Each way"), ("EW", "y"), ("Terms", "1/5"), ("Type", "Place")]
)
def test_without_the_places_a_log_is_not_cut_down_to_its_winners(header, kind):
    with pytest.raises(SourceError, match="Add a column headed Places"):
        log(f"{header},Finish", *(f"{kind},{at}" for at in (1, 2, 7)))


@pytest.mark.parametrize("row", ["EW,,2", ",3,2", "Win or Each Way,3,2", "Forecast,,1"])
def test_one_bet_that_its_finish_does_not_settle_is_rejected(row):
    got = log("Market,Places,Finish", "Win,,1", "Win,,2", row)
    assert (got["result"], list(got.rejects)) == (["won", "lost"], [4])


def test_a_finish_settles_the_losers_whose_return_is_blank():
    got = log("Type,Finish,Return", "Win,1,60", "Win,4,", "EW,2,10", "EW,9,0", "Win,,")
    assert got["result"] == ["won", "lost", None, None, None]
    assert got["profit"] == [50, None, 0, -10, None]


@pytest.mark.parametrize(
    ("header", "cells", "pick", "wanted"),
    [
        ("Pos", "10", "Horse", ["won", "lost"]),
        ("Finished", "10", "Horse", ["won", "lost"]),
        ("Pos", "13", "Pick", ["won", "lost"]),
        ("Place", "23", "Horse", ["lost", "lost"]),
        ("Pos", "120", "Horse", ["won", "lost", "lost"]),
        ("Pos", "12P", "Horse", ["won", "lost", "lost"]),
    ],
)
def test_figures_that_may_mean_something_else_are_asked_about(header, cells, pick, wanted):
    with pytest.raises(UnclearFile) as asked:
        log(header, *cells, pick=pick)
    answer = asked.value.question.choices[0].settings
    assert log(header, *cells, pick=pick, **answer)["result"] == wanted


@pytest.mark.parametrize(
    ("header", "rows", "wanted"),
    [
        ("Pos,Result", ["1,L", "4,W"], ["lost", "won"]),
        ("Pos,Won", ["1,0", "4,1"], ["lost", "won"]),
        ("Pos,Result", ["1,", "4,"], [None, None]),
        ("Pos,Profit", ["1,-10", "4,50"], [None, None]),
        ("Draw", ["1", "4"], [None, None]),
    ],
)
def test_figures_beside_another_outcome_are_left_alone(header, rows, wanted):
    assert [row.get("result") for row in log(header, *rows).rows] == wanted
