"""Which bets on prediction markets count as one event, in logs with no column for it."""

import pytest

from tests.harness import bet, write


def events(desk, names, picks=("YES", "NO"), header="market", cells=lambda _: {}):
    rows = [
        bet(placed_at="2025-03-02", stake=10 + n, side=picks[n % len(picks)], **{header: name})
        | cells(n)
        for n, name in enumerate(names)
    ]
    found = desk.json("analyse", write(desk.home.path / "a.csv", rows))
    return found["models"]["default"]["live"]["events"]


@pytest.mark.parametrize("header", ["market", "contract", "symbol", "question"])
def test_different_questions_and_tickers_are_different_events(desk, header):
    names = [
        *("Will it snow in Oslo?", "Will it snow in Bern?", "Fed cuts rates in March"),
        *("KXHIGHNY-25MAR03-B45.5", "KXHIGHNY-25MAR04-B45.5", "KXHIGHCHI-25MAR03-B45.5"),
        *("will-the-bill-pass-the-senate", "Ash vs. Elm"),
    ]
    assert events(desk, names, header=header) == 8


@pytest.mark.parametrize("picks", [("Up", "Down"), ("Buy Yes", "Buy No")])
def test_other_answers_name_no_event_either(desk, picks):
    names = [f"Bitcoin Up or Down - March 2, {hour}PM ET" for hour in range(1, 7)]
    assert events(desk, names, picks) == 6


@pytest.mark.parametrize("header", ["market", "question"])
@pytest.mark.parametrize(
    "names",
    [
        ["Will it snow in Oslo?"] * 2,
        ["KXHIGHNY-25MAR03-B45.5", "KXHIGHNY-25MAR03-B47.5", "KXHIGHNY-25MAR03-T49"],
        ["Bitcoin above $90,000 on March 3?", "Bitcoin above $95k on March 3?"],
        ["Will the high in NYC be 45-46° on Mar 3?", "Will the high in NYC be 47-48° on Mar 3?"],
    ],
)
def test_bets_that_ride_on_one_number_are_one_event(desk, names, header):
    assert events(desk, [*names, "Will it snow in Bern?"], header=header) == 2


def test_both_sides_of_a_game_are_one_event(desk):
    assert events(desk, ["Ash vs. Elm"] * 3, ("Ash", "Elm", "Over")) == 1


def test_a_market_that_every_game_has_is_one_pick_however_it_is_spelt(desk):
    names = ["Both teams to score", "BTTS", "Both Teams To Score?", "Will both teams score?"]
    assert events(desk, names, ("Yes",)) == 1


@pytest.mark.parametrize(
    "market", ["h2h_3_way", "player_points_q1", "Top-10", "To qualify?", "Head vs Head"]
)
def test_a_kind_of_market_does_not_join_bets_on_different_teams(desk, market):
    assert events(desk, [market] * 3, ("Ash", "Elm", "Oak")) == 3


@pytest.mark.parametrize("market", ["To Hit A Home Run", "Will he be booked?"])
def test_one_question_about_different_players_is_different_events(desk, market):
    players = "Al One", "Bo Two", "Cy Three"
    assert events(desk, [market] * 3, ("Yes",), cells=lambda n: {"player": players[n]}) == 3


@pytest.mark.parametrize("market", ["Ambos equipos marcan", "Player to be booked"])
def test_a_yes_in_any_games_market_hours_later_is_another_event(desk, market):
    times = [{"placed_at": f"2025-03-02 {hour}:00"} for hour in (12, 15, 18)]
    assert events(desk, [market] * 3, ("Yes",), cells=times.__getitem__) == 3


def test_races_and_games_that_differ_only_in_a_prize_or_a_code_are_not_joined(desk):
    names = ["Ash Park Claiming $10000", "Ash Park Claiming $25000", "1° Elm", "2° Elm"]
    names += ["EPL-14MAR26-ASHELM", "EPL-14MAR26-OAKFIR"]
    assert events(desk, names, ("Yew", "Box"), header="event") == 6
