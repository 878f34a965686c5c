"""Which bets on prediction markets count as one event, in logs with no column for it."""

from datetime import date, timedelta

import numpy as np
import pytest

from monitor.ledger import events as stored_events
from monitor.service.cycle import Cycle
from monitor.service.overview import overview
from tests.harness import Desk, bet, write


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


def bought(name, results, header="market", first=0, every=1, **cells):
    """A bet on YES on each of some days. `results` has a W or an L for each."""
    return [
        bet(placed_at=f"{date(2025, 1, 1) + timedelta(first + every * n)}", side="YES")
        | {header: name, "result": "won" if result == "W" else "lost", **cells}
        for n, result in enumerate(results)
    ]


def analysed(desk, rows):
    return desk.json("analyse", write(desk.home.path / "a.csv", rows))["models"]["default"]


@pytest.mark.parametrize("header", ["market", "question", "event"])
def test_one_market_bought_on_several_days_is_one_event(desk, header):
    rows = bought("Will the bill pass?", "WW", header, every=40)
    rows += bought("Will the bill pass?", "L", header, first=2, side="NO")
    rows += bought("KXFED-25MAR19-T4.25", "L", header)
    rows += bought("KXFED-25MAR19-T4.50", "L", header, first=1)
    rows += bought("Will it snow in Oslo?", "W", header)
    live = analysed(desk, rows)["live"]
    # +10 on 30, −20 on 20 and +10 on 10: the mean is 0, and level stakes make (1/3 − 1 + 1) / 3.
    assert (live["bets"], live["events"], live["profit"]) == (6, 3, 0)
    assert live["level_roi"] == pytest.approx(1 / 9)


@pytest.mark.parametrize(
    ("name", "results", "every", "count"),
    [
        ("Will it rain in Leeds?", "WLWWLLWL", 1, 8),
        ("Will it rain in Leeds today?", "WWW", 1, 3),
        ("Will the Fed cut at its next meeting?", "WWWWWLLLLL", 7, 2),
        ("Ash vs. Elm", "WWW", 1, 3),
        ("Will Ash beat Elm?", "WWW", 21, 3),
        ("Will Ash beat Elm?", "WWW", 1, 1),
        ("Both teams to score?", "WWW", 1, 3),
    ],
)
def test_a_question_that_comes_round_again_is_several_events(desk, name, results, every, count):
    assert analysed(desk, bought(name, results, every=every))["live"]["events"] == count


def test_an_undated_question_at_a_new_level_each_day_is_an_event_each_day(desk):
    rows = [bought(f"Bitcoin above ${90 + n},000?", "W", first=n)[0] for n in range(4)]
    assert analysed(desk, rows)["live"]["events"] == 4


@pytest.mark.parametrize(
    ("header", "name", "picks"),
    [
        ("market", "Will Oak Passing Yards", ["Over"] * 3),
        ("event", "open_2024", ["Ash"] * 3),
        ("market", "Top scorer?", ["Ash", "Elm", "Oak"]),
    ],
)
def test_a_sportsbooks_bets_on_different_days_stay_apart(desk, header, name, picks):
    rows = [bought(name, "W", header, first=n, side=pick)[0] for n, pick in enumerate(picks)]
    assert analysed(desk, rows)["live"]["events"] == 3


def lucky_markets():
    """Of 60 markets at evens, 39 won. Each was bought on ten days."""
    return [
        row | {"bet_id": f"{n}-{row['placed_at']}", "commission": 0}
        for n in range(60)
        for row in bought(f"Will bill {n} pass?", "WL"[n % 20 >= 13] * 10, first=n, every=3)
    ]


def test_buying_again_proves_no_more_than_buying_once(desk):
    model = analysed(desk, lucky_markets())
    assert (model["verdict"], model["evidence"]["events"]) == ("unproven", 60)
    # Returns of ±100 about a mean of 30 have squares that add up to 60 × 9,100.
    assert model["live"]["roi_t"] == pytest.approx(1800 / (60 * 9100 * 60 / 59) ** 0.5)


@pytest.mark.parametrize("closes", [{}, {"fair_odds": 1.9}])
def test_the_figures_are_those_with_a_settlement_in_any_order_of_arrival(desk, closes):
    rows = [row | closes | {"odds": 2 + n // 10 % 7 / 50} for n, row in enumerate(lucky_markets())]
    dated = [row | {"settled_at": "2025-04-01 12:00"} for row in rows]
    expected = analysed(desk, dated)["live"]
    for n in (2, 0, 1):
        desk.drop(f"{n}.csv", [row | {"model": "m"} for row in rows[n::3]])
        live = desk.cycle()["models"]["m"]["live"]
    for name in expected.keys() - {"first_at", "last_at", "drawdown"}:
        assert live[name] == pytest.approx(expected[name]), name


def test_a_season_in_the_event_column_joins_no_markets(desk):
    rows = [
        bought(f"{name} double-double", "W", first=n, event="NBA 2024-25")[0]
        for n, name in enumerate(["Al Ash", "Bo Elm", "Cy Oak"])
    ]
    assert analysed(desk, rows)["live"]["events"] == 3


@pytest.mark.parametrize(("results", "count"), [("WLWWLLWL", 8), ("LLLLLLLL", 1)])
def test_a_profit_shows_the_answer_where_there_is_no_result(desk, results, count):
    rows = bought("Will it rain in Leeds?", results)
    for row in rows:
        row["profit"] = 10 if row.pop("result") == "won" else -10
    assert analysed(desk, rows)["live"]["events"] == count


def test_among_questions_that_come_round_again_a_few_losers_are_not_joined(desk):
    runs = {"Ash": "LLL", "Elm": "LWL", "Oak": "LLL", "Fir": "WLL"}
    rows = [row for who, run in runs.items() for row in bought(f"Will {who} score?", run, odds=6)]
    live = analysed(desk, rows)["live"]
    assert (live["events"], live["level_roi"]) == (12, 0)  # Two wins of 5, and ten losses.


def steady_markets(count, *, settled=False, first=0):
    """A model with an edge of 3%, which buys each market on eight days at about one price."""
    rng, rows = np.random.default_rng(first), []
    for n in range(first, first + count):
        odds, result = round(rng.normal(2.06, 0.2), 2), "WL"[rng.random() < 0.5]
        days = bought(f"Will bill {n} pass?", result * 8, first=n - 700, odds=odds, fair_odds=2)
        cells = {"model": "m", "commission": 0}
        cells |= {"settled_at": days[-1]["placed_at"]} if settled else {}
        rows += [row | cells | {"bet_id": f"{n}-{day}"} for day, row in enumerate(days)]
    return rows


@pytest.mark.parametrize("frozen", [False, True])
def test_the_alarms_and_the_edge_now_count_a_market_once(tmp_path, monkeypatch, frozen):
    monkeypatch.setattr(stored_events, "PAGE_EVENTS", 700)  # So markets lie across pages.
    found = []
    for settled in (True, False):
        desk = Desk(tmp_path / str(settled))
        if frozen:
            desk.freeze("m", write(tmp_path / "b.csv", steady_markets(250, settled=settled)))
        rows = steady_markets(300, settled=settled, first=300)
        with desk.home.open() as ledger:
            running = Cycle(ledger, desk.home.settings())
            for n in (2, 0, 1):
                desk.drop(f"{n}.csv", rows[n::3])
                running.run(desk.home.inbox)
            found.append(overview(ledger).model_dump(mode="json")["models"]["m"])
    dated, undated = found
    assert (undated["alarms"], undated["edge_now"]["events"]) == ([], 300)
    assert undated["edge_now"] == pytest.approx(dated["edge_now"])
    for signal in ("clv", "profit"):
        assert undated["cusum"][signal] == pytest.approx(dated["cusum"][signal])


def test_the_total_counts_a_market_once(desk):
    rows = [row | {"model": f"m{n // 300}"} for n, row in enumerate(lucky_markets())]
    total = desk.json("analyse", write(desk.home.path / "a.csv", rows))["total"]
    assert total["events"] == 60
    assert total["roi_t"] == pytest.approx(1800 / (60 * 9100 * 60 / 59) ** 0.5)


def test_buying_again_flatters_no_backtest(desk):
    found = []
    for settled in (True, False):
        rows = steady_markets(250, settled=settled)
        desk.run("freeze", "m", "--backtest", write(desk.home.path / f"{settled}.csv", rows))
        found.append(desk.model("m")["validation"])
    assert found[0] == found[1]
