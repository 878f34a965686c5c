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
        ("Market", "Podium", ["won", "won", "lost"]),
        ("Type", "Top 3", ["won", "won", "lost"]),
        ("Market", "York 3:00 County Show Stakes", ["won", "lost", "lost"]),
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


@pytest.mark.parametrize("row", ["EW,,2", "Win or Each Way,3,2", "Forecast,,1", "Matchup,,12"])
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
        ("Pos,Profit", ["1,", "4,"], [None, None]),
        ("Pos,Profit", ["1,-10", "4,50", "1,", "2,"], [None] * 4),
    ],
)
def test_figures_beside_another_outcome_are_left_alone(header, rows, wanted):
    assert [row.get("result") for row in log(header, *rows).rows] == wanted


def dated(header, *rows, **options):
    lines = [f"2026-03-14,6,10,{row}" for row in rows]
    return read("\n".join([f"Date,Odds,Stake,{header}", *lines]), **options)


@pytest.mark.parametrize(
    ("header", "rows"),
    [
        ("Player,Pick,Pos", ["Al,Over,1", "Bo,Under,5", "Cy,Over,F"]),
        ("Player,Pick,Final", ["Al,Over 20.5,25", "Bo,Under 2.5,1"]),
        ("Race,Side,Position", ["Ohio Senate,Yes,10", "Utah Senate,No,20"]),
        ("Event,Pick,Finish", ["Ash v Elm,Ash,1", "Oak v Fir,Fir,3"]),
        ("Event,Pick,Place", ["Ash v Elm,Ash,1", "Oak v Fir,Fir,3"]),
    ],
)
def test_nothing_finishes_third_in_a_game_a_total_or_a_question(header, rows):
    assert [row.get("result") for row in dated(header, *rows).rows] == [None] * len(rows)


@pytest.mark.parametrize("race", ["Ayr - 2:30", "2:30 at Ayr", "Ayr @ 2:30"])
def test_a_race_is_no_game(race):
    assert dated("Race,Pick,Pos", f"{race},Ash,1", f"{race},Elm,4")["result"] == ["won", "lost"]


@pytest.mark.parametrize(
    ("header", "cells"),
    [("Result", ["50", "-10", "50", "50"]), ("Result", ["60", "0", "60"]), ("Winner", "416")],
)
def test_money_and_the_winners_number_are_no_finishes(header, cells):
    with pytest.raises(UnclearFile, match="not a word that we know"):
        log(header, *cells)


def test_a_result_beside_numbered_picks_may_be_the_winners_number():
    table = "Race,Selection,Result", "R1,4,4", "R2,2,1", "R3,3,6"
    with pytest.raises(UnclearFile, match="the figures under 'Result'") as asked:
        dated(*table)
    got = dated(*table, **asked.value.question.choices[0].settings)
    assert got["result"] == ["lost", "won", "lost"]


def test_places_beside_bets_of_no_type_are_asked_about_rather_than_a_second_dropped():
    table = "Places,Result", "3,1st", "3,2nd", "2,5th"
    with pytest.raises(UnclearFile, match="to win or for a place") as asked:
        log(*table)
    results = [log(*table, **each.settings)["result"] for each in asked.value.question.choices]
    assert results == [["won", second, "lost"] for second in ("lost", "placed", "won")]


def test_a_finish_that_leaves_no_doubt_settles_any_bet():
    rows = "Without fav,1st", "Match bet,1st", "Forecast,Unplaced", "Without fav,PU"
    assert log("Market,Result", *rows)["result"] == ["won", "won", "lost", "lost"]


def test_golfers_bets_are_not_all_on_the_winner():
    got = dated("Pick,Finish", "Al Top 10,4", "Bo Top 20,21", "Cy to win,7")
    assert got["result"] == ["won", "lost", "lost"]
    with pytest.raises(SourceError, match="does not settle 3 bets"):
        log("Market,Finish", "Matchup,12", "Make cut,30", "3-ball,5", "Outright,9", pick="Player")


def test_a_second_at_place_odds_is_no_loser():
    text = "Date,Horse,Place odds,Stake,Pos\n" + "".join(f"2026-03-14,A,2,9,{n}\n" for n in "127")
    with pytest.raises(SourceError, match="Add a column headed Places"):
        read(text, columns={"odds": "Place odds"})


def test_a_nought_beside_its_profit_needs_no_question():
    assert log("Finish,Profit", "1,50", "0,-10", "2,")["profit"] == [50, -10, None]
