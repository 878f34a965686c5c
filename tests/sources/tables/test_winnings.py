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


def made(header, *rows):
    """What the file says of each bet, before or after commission."""
    text = f"Date,Odds,Stake,{header}\n" + "".join(f"2025-03-01,{row}\n" for row in rows)
    got = read(text)
    return [row.get("net_profit", row.get("profit")) for row in got.rows], got


@pytest.mark.parametrize("header", ["Return", "Payout"])
@pytest.mark.parametrize(
    ("result", "rows"),
    [
        ("Result,", ["2,10,cashed out,2", "2,10,cashed out,-3", "3,10,cashed out,4"]),
        ("Result,", ["2.5,10,won,14.25", "3,10,won,19", "2,10,lost,-10", "2,10,cashed out,-3"]),
        ("Result,", ["11,10,won,95", "13,10,won,114", "2,10,lost,-10"]),
        ("", ["2.5,10,15", "3,10,20", "2,10,-10", "2,10,-3"]),
    ],
)
def test_a_return_with_losses_is_the_profit_unless_winners_get_their_stakes(header, result, rows):
    assert made(result + header, *rows)[0] == [float(row.split(",")[-1]) for row in rows]


@pytest.mark.parametrize("row", ["lost,-3", "lost,-100", "push,-10", "void,-10", "cashed out,-30"])
def test_a_return_below_zero_must_agree_with_the_result(row):
    sound = "2.5,10,won,25", "3,10,won,30", "1.8,10,won,18", "2,10,lost,-10"
    amounts, got = made("Result,Return", *sound, f"2,10,{row}")
    assert amounts == [15, 20, 8, -10]
    assert "is not what this bet lost" in got.rejects[6]


def test_a_fee_that_is_in_a_loss_is_charged_once():
    rows = "2.5,100,won,250,2", "3,100,won,300,2", "2,100,lost,-102,2", "2,100,lost,-100,2"
    amounts, got = made("Result,Return,Fee", *rows)
    assert (amounts, got["commission"]) == ([150, 200, -100, -100], [2] * 4)


@pytest.mark.parametrize("header", ["Profit", "P/L", "Return", "Winnings"])
@pytest.mark.parametrize("loss", [0, -1])
@pytest.mark.parametrize("kept", [1, 0.95])
def test_a_column_that_only_marks_the_losers_gives_the_winners_profits(header, loss, kept):
    wins = [(2.5, 10, 15), (3, 20, 40), (1.8, 25, 20)]
    rows = [f"{odds},{stake},won,{kept * won:.2f}" for odds, stake, won in wins]
    amounts, got = made(f"Result,{header}", *rows, f"2,10,lost,{loss}", f"4,20,lost,{loss}")
    assert amounts == [*([15, 40, 20] if kept == 1 else [14.25, 38, 19]), None, None]
    assert got["result"][3:] == ["lost", "lost"]


def test_so_does_one_with_the_winners_stakes_in_it():
    rows = "2.5,10,won,25", "3,20,won,60", "2,10,lost,-1", "4,20,lost,-1"
    assert made("Result,Payout", *rows)[0] == [15, 40, None, None]


@pytest.mark.parametrize("header", ["Profit", "Return"])
def test_marked_losers_leave_half_results_and_cash_outs_as_written(header):
    rows = ["2.5,10,won,15", "3,10,won,20", "2,10,half lost,-5", "2,10,cashed out,3"]
    rows += ["2,10,lost,0", "4,20,lost,0"]
    assert made(f"Result,{header}", *rows)[0] == [15, 20, -5, 3, None, None]


def test_without_results_a_return_of_nothing_is_a_loss_whatever_the_winners_show():
    assert made("Return", "2.5,10,15", "3,10,20", "2,10,0", "4,5,0")[0] == [15, 20, -10, -5]


@pytest.mark.parametrize("header", ["Return", "Winnings"])
@pytest.mark.parametrize("stake", [0, 10], ids=["without the stake", "with it"])
def test_commission_at_long_odds_is_not_taken_for_the_stake(header, stake):
    # At 21, five per cent of the winnings is just the stake.
    wins = {9: 76, 13: 114, 21: 190, 26: 237.5}
    rows = [f"{odds},10,won,{net + stake}" for odds, net in wins.items()]
    amounts, _ = made(f"Result,{header}", *rows, "9,10,lost,0", "11,10,lost,0")
    assert amounts[:4] == list(wins.values())


def test_each_way_winners_show_that_a_payout_has_the_stake():
    # Half of 20 at the odds, and half at a fifth of them.
    rows = "6,20,each way,won,80", "11,20,each way,won,140", "9,20,each way,lost,-20"
    assert made("Type,Result,Payout", *rows)[0] == [60, 120, -20]
    # As profits, these winners would look only a little short of their odds.
    rows = "5,10,each way,won,34", "7,10,each way,won,46", *["9,20,each way,lost,-20"] * 8
    assert made("Type,Result,Return", *rows)[0][:3] == [24, 36, -20]


def test_what_a_bet_was_to_win_may_have_commission_off():
    rows = "2.5,10,won,14.25", "3,20,won,38", "1.8,25,lost,19"
    assert made("Result,To Win", *rows)[1]["net_profit"] == [14.25, 38, None]


def test_a_file_with_one_marked_loser_is_read_as_its_siblings_were():
    _, first = made("Result,Profit", "2.5,10,won,15", "2,10,lost,0", "4,20,lost,0")
    text = "Date,Odds,Stake,Result,Profit\n2025-03-02,3,10,won,20\n2025-03-02,2,10,lost,0\n"
    assert read(text, memories=[first.table.memory])["profit"] == [20, None]
    assert read(text)["profit"] == [20, 0]


def test_winners_that_fit_a_return_and_a_profit_alike_are_asked_about():
    # Either 2% came off winnings of 400, or 4.5% did.
    rows = "41,10,won,392", "21,10,lost,-10"
    with pytest.raises(UnclearFile, match="whether it has their stakes") as unclear:
        profits("Return", *rows)
    answers = [choice.settings for choice in unclear.value.question.choices]
    assert [profits("Return", *rows, **each)[0] for each in answers] == [392, 382]
