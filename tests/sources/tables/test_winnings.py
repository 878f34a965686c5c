"""A column of what each bet pays if it wins gives the winners' profits, where nothing else does."""

import pytest

from monitor.sources.tables.questions import UnclearFile
from tests.sources.tables.reading import read


def profits(header, *rows, **options):
    text = f"Date,Odds,Risk,Result,{header}\n" + "".join(f"2025-03-01,{row}\n" for row in rows)
    got = read(text, **options)
    assert not got.rejects
    return [row.get("profit") for row in got.rows]


@pytest.mark.parametrize(
    ("header", "stakes"),
    [("To Win", 0), ("Potential profit", 0), ("To Win", 1), ("Potential payout", 1)],
)
def test_a_dead_heat_or_a_boost_is_paid_as_written(header, stakes):
    bets = [("+325", 100, "won", 325), ("-250", 1250, "won", 250), ("+200", 10, "won", 25)]
    bets += [("+400", 10, "lost", 40), ("-130", 130, "push", 100), ("+150", 10, "pending", 15)]
    rows = (f"{odds},{risk},{result},{pays + stakes * risk}" for odds, risk, result, pays in bets)
    assert profits(header, *rows) == [325, 250, 25, None, None, None]


def test_so_is_one_in_a_file_by_itself_or_under_winnings():
    assert profits("To Win", "-250,1250,won,250") == [250]
    rows = [*["2.5,10,won,15"] * 5, "5.0,10,won,15", *["2.5,10,lost,0"] * 2]
    assert profits("Winnings", *rows) == [*[15] * 6, None, None]


def test_the_odds_serve_where_the_amount_cannot():
    rows = ["3.0,10,won,20,,", "3.0,10,won,,,", "3.0,10,won,30,,", "3.0,10,won,20,25p,"]
    rows += ["3.0,10,won,20,,each way", "3.0,10,won,20,,lay", "3.0,10,half won,20,,"]
    rows += ["3.0,10,won,#VALUE!,,"]
    assert profits("To Win,Rule 4,Type", *rows) == [20, *[None] * 7]


def test_amounts_in_another_unit_are_not_used():
    assert profits("To Win", "2.5,100,won,1.5", "3.0,100,won,2", "4.0,100,lost,3") == [None] * 3


def test_a_profit_comes_first():
    assert profits("To Win,P/L", "2.5,10,won,15,7.5", "2.5,10,lost,15,-10") == [7.5, -10]


def test_the_odds_show_what_a_comma_in_the_amount_means():
    assert profits("To Win", '+250,500,won,"1,250"', "-110,110,lost,100") == [1250, None]


@pytest.mark.parametrize("paid", [(25, 18), (15, 8)], ids=["with the stake", "without it"])
def test_a_payout_may_show_a_loser_as_minus_its_stake(paid):
    rows = f"2.5,10,won,{paid[0]}", "3,20,lost,-20", f"1.8,10,won,{paid[1]}", "2,5,lost,-5"
    assert profits("Payout", *rows) == [15, -20, 8, -5]
    assert profits("Payout", *rows[:2]) == [15, -20]


@pytest.mark.parametrize(
    ("result", "paid", "profit"),
    [("half lost", -5, -5), ("cashed out", -3.5, -3.5), ("lost", -10.2, -10.2), ("push", 0, 0)],
)
def test_any_payout_below_zero_is_what_was_lost(result, paid, profit):
    rows = "2.5,10,won,25", "3,20,lost,-20", "1.8,10,won,18", f"2,10,{result},{paid}"
    assert profits("Payout", *rows) == [15, -20, 8, profit]


@pytest.mark.parametrize("header", ["Winnings", "P/L"])
@pytest.mark.parametrize("is_pinned", [False, True])
def test_winners_that_have_their_stake_in_them_are_first_taken_for_returns(header, is_pinned):
    rows = ["2.5,10,won,25", "3,20,lost,-20", "1.8,10,won,18", "4,5,won,20"] * 3
    with pytest.raises(UnclearFile) as unclear:
        profits(header, *rows, columns={"profit": header} if is_pinned else {})
    assert profits(header, *rows, **unclear.value.question.choices[0].settings)[:4] == [
        15,
        -20,
        8,
        15,
    ]
