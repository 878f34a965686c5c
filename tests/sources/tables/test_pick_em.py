"""Logs of pick'em entries. The rows are made up, and the figures worked by hand."""

import pytest

from monitor.errors import SourceError
from monitor.sources.tables import UnclearFile
from tests.sources.tables.reading import read


def log(header, *rows, **options):
    return read("\n".join([f"Date,{header}", *(f"2026-03-14,{row}" for row in rows)]), **options)


@pytest.mark.parametrize("fee", ["Entry Fee", "Entry", "Buy-in", "entry_amount", "Wager"])
@pytest.mark.parametrize(
    ("header", "pays"), [("Multiplier", ("5x", "3x")), ("Potential Payout", (50, 60))]
)
def test_an_entry_has_its_stake_and_odds(fee, header, pays):
    got = log(f"Picks,{fee},{header},Result", f"3,10,{pays[0]},Won", f"2,20,{pays[1]},Lost")
    columns = got.frame.select("stake", "odds", "legs", "result")
    assert columns.rows() == [(10, 5, 3, "won"), (20, 3, 2, "lost")]


def test_the_payout_gives_the_profit_of_a_flex_or_a_reduced_entry():
    rows = ["Power,10,6,W,50", "Flex,10,10,W,4", "Flex,10,10,W,20", "Power,20,3,L,0"]
    got = log("Type,Entry Fee,Multiplier,Result,Payout", *rows, "Power,5,3,W,15")
    assert got["profit"] == [40, -6, 10, -20, 10]


def test_a_flex_winner_is_never_paid_in_full_on_its_result_alone():
    header = "Type,Entry Fee,Multiplier,Result"
    with pytest.raises(SourceError, match="Add a column headed Payout"):
        log(header, "Power,10,3,W", "Flex,10,10,W")
    assert list(log(header, *["Power,10,3,W"] * 5, "Flex,10,10,W").rejects) == [7]


@pytest.mark.parametrize("name", ["Entry ID", "Entry #", "Slip ID"])
def test_a_row_for_each_pick(name):
    picks = ["1,Al,Hit", "1,Bo,Hit", "2,Cy,Hit", "2,Di,Miss", "3,Ed,Hit", "3,Fi,Push"]
    got = log(f"{name},Player,Result,Entry Fee,Multiplier", *(f"{x},10,3" for x in picks))
    assert got.frame.select("stake", "odds", "result").rows() == [(10, 3, "won"), (10, 3, "lost")]
    assert list(got.rejects) == [6]


def test_a_flex_entry_with_a_miss_keeps_its_payout():
    picks = ["1,Al,Hit", "1,Bo,Hit", "1,Cy,Miss"]
    header = "Entry ID,Player,Result,Type,Entry Fee,Multiplier,Payout"
    assert log(header, *(f"{x},Flex,10,2.25,12.50" for x in picks))["profit"] == [2.5]


def test_picks_with_no_entry_id_are_not_taken_for_singles():
    with pytest.raises(SourceError, match="Add a column headed Entry ID"):
        log("Player,Result,Entry Fee,Multiplier", "Al,Hit,10,3", "Bo,Miss,10,3")


def test_to_win_may_or_may_not_have_the_stake_in_it():
    table = "Picks,Entry Fee,To Win,Status", "3,$10,$50,Won", "2,$20,$60,Lost"
    with pytest.raises(UnclearFile, match="includes the stake") as asked:
        log(*table)
    odds = [log(*table, **choice.settings)["odds"] for choice in asked.value.question.choices]
    assert odds == [[5, 3], [6, 4]]


def test_entries_with_only_their_payouts_can_be_judged_on_profit():
    table = "Picks,Entry Fee,Payout,Result", "3,10,50,Won", "2,20,0,Lost"
    with pytest.raises(UnclearFile, match="Add a column headed Multiplier") as asked:
        log(*table)
    got = log(*table, **asked.value.question.choices[0].settings)
    assert (got["stake"], got["profit"]) == ([10, 20], [40, -20])


def test_beside_a_price_a_fee_is_a_charge_and_a_multiplier_is_no_odds():
    got = log("side,price,contracts,entry_fee,multiplier,result", "yes,0.4,10,0.17,2,won")
    assert got.frame.select("odds", "stake", "commission").row(0) == (2.5, 4, 0.17)


@pytest.mark.parametrize(
    ("header", "prices", "odds"),
    [("Entry", ("0.4", "0.5"), [2.5, 2]), ("Line", ("+150", "-200"), [2.5, 1.5])],
)
def test_a_multiplier_does_not_displace_a_loosely_named_price(header, prices, odds):
    rows = f"Al,{prices[0]},1.5,10,won", f"Bo,{prices[1]},2,20,lost"
    assert log(f"Player,{header},Multiplier,Stake,Result", *rows)["odds"] == odds


@pytest.mark.parametrize(
    ("header", "rows"),
    [
        ("Horse,SP,Multiplier,Stake,Result", ["Ash,5/1,1.5,10,won", "Elm,3/1,2,20,lost"]),
        ("Pick,Multiplier,Stake,Result", ["Ash,1.5,10,won", "Elm,2,20,lost"]),
        ("Pick,DK,Stake,Potential payout,Result", ["Ash,+150,10,15,won", "Elm,+200,10,20,lost"]),
        ("Pick,Stake,Potential payout,Result", ["Ash,10,15,won", "Elm,22,20,lost"]),
    ],
)
def test_a_multiplier_or_a_payout_that_may_not_be_the_price_is_asked_about(header, rows):
    with pytest.raises(UnclearFile):
        log(header, *rows)


def test_a_bare_entry_may_be_the_price_or_an_id():
    got = log("Legs,Entry,Result,Profit", "2,3.5,won,2.5", "3,6,lost,-1", "3,8,won,7")
    assert (got["odds"], got["stake"]) == ([3.5, 6, 8], [1, 1, 1])
    got = log("Entry,Legs,Multiplier,Result", "101,2,3,won", "105,3,5,lost", "109,3,5,won")
    assert (got["odds"], got["stake"]) == ([3, 5, 5], [1, 1, 1])
    got = log("Entry,Legs,Multiplier,Result", "3,2,3,won", "12,3,5,lost", "7,3,5,won")
    assert got["stake"] == [3, 12, 7]
