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
