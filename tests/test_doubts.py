"""Records that leave out something which could reverse the verdict, beside ones that state it."""

from datetime import timedelta

import numpy as np
import pytest

from tests.harness import START, bet, season, write
from tests.test_unstated import claiming, scattered
from tests.test_verdicts import at


def named(rows, model, **cells):
    return [row | {"model": model, "bet_id": ""} | cells for row in rows]


def verdicts(models):
    return {name: model["verdict"] for name, model in models.items()}


def widened(model):
    """How far the doubts move each end of the interval of CLV."""
    return [model["evidence"][end] - model["live"][f"net_clv_{end}"] for end in ("low", "high")]


def races(count, clv):
    rows = claiming(clv + np.resize([-0.06, -0.02, 0.02, 0.06], count), real=True)
    return [row | {"selection": "Arkle", "closing_source": "bsp"} for row in rows]


def laid(rows, **cells):
    other = {"won": "lost", "lost": "won"}
    cells |= {"side": "lay", "commission_rate": 0}
    return [row | {"result": other[row["result"]], **cells} for row in rows]


def test_racing_with_neither_cuts_nor_profits_must_clear_what_cuts_could_take(desk):
    backs = [row | {"venue": "Coral"} for row in races(100, 0.04)]
    paid = [
        row | {"profit": round(10 * (row["odds"] * (row["result"] == "won") - 1), 2)}
        for row in backs
    ]
    late = [
        row | {"starts_at": (START + timedelta(hours=6 * n, seconds=864)).isoformat()}
        for n, row in enumerate(backs)
    ]
    desk.drop("a.csv", named(backs, "silent") + named(backs, "dogs", sport="greyhounds"))
    desk.drop("b.csv", named(backs, "stated", reduction_factor=0) + named(late, "late"))
    desk.drop("c.csv", named(paid, "paid"))
    desk.drop("d.csv", named(laid(backs), "lays"))
    desk.drop("e.csv", named(laid(backs), "uncut lays", reduction_factor=0))
    models = desk.cycle(at(100))["models"]
    assert verdicts(models) == {
        **dict.fromkeys(("silent", "lays"), "unproven"),
        **dict.fromkeys(("dogs", "stated", "late", "paid"), "proven"),
        "uncut lays": "losing",
    }
    returned = np.mean([row["odds"] * (row["result"] == "won") for row in backs])
    assert widened(models["silent"]) == pytest.approx([-0.07 * returned, 0])
    # A hundredth of a day before the start, the doubt is a tenth as large.
    assert widened(models["late"]) == pytest.approx([-0.007 * returned, 0])
    assert "cuts for non-runners" in models["silent"]["reason"]

    silent, stated = (models[name]["edge_now"] for name in ("silent", "stated"))
    assert silent["low"] - stated["low"] == pytest.approx(-0.07 * returned)
    assert models["silent"]["stake_factor"] < models["stated"]["stake_factor"] / 2


def test_no_alarm_opens_on_a_fall_that_unseen_cuts_would_explain(desk, tmp_path):
    tested = write(tmp_path / "tested.csv", laid(races(250, -0.03), reduction_factor=0))
    live = laid(races(450, 0.03)[250:])
    for model, cells in (("silent", {}), ("stated", {"reduction_factor": 0})):
        desk.freeze(model, tested, at(249))
        desk.drop(f"{model}.csv", named(live, model, **cells))
    models = desk.cycle(at(450))["models"]
    assert verdicts(models) == {"silent": "unproven", "stated": "alarm"}
    assert "could reverse that" in models["silent"]["cusum_notes"][0]


def test_the_profit_alarm_does_not_trip_on_a_loss_that_the_record_may_not_have_made(desk):
    def results(*cycle, **cells):
        rows = season(1500, 0)
        ends = np.resize(cycle, len(rows))
        return [
            row | {"result": end, "fair_odds": "", "sport": "horse racing"} | cells
            for row, end in zip(rows, ends, strict=True)
        ]

    # Five lays in nine lose at evens, which is −11%. Cut by 7%, each loses 0.86, which is −3%.
    lay = {"side": "lay", "odds": 2, "commission_rate": 0}
    lays = results(*["lost", "won"] * 4, "lost", **lay)
    desk.drop("a.csv", named(lays, "silent") + named(lays, "stated", reduction_factor=0))
    desk.drop("b.csv", named(results("lost", "lost", "won", **lay), "ruinous"))
    # At 11.0, a placed bet returns 1.5 at a fifth and 1.75 at a quarter: −13% or +1% on 11 in 19.
    placed = results(*["placed", "lost"] * 8, *["placed"] * 3, odds=11, bet_type="each way")
    desk.drop("c.csv", named(placed, "no terms") + named(placed, "a fifth", place_terms="1/5"))
    models = desk.cycle(at(1500))["models"]
    tripped = {name for name, model in models.items() if model["cusum"]["profit"]["trips"]}
    assert tripped == {"stated", "ruinous", "a fifth"}


def test_a_baseball_close_found_without_a_start_may_be_the_other_games(desk):
    bets, closes = [], []
    for n in range(60):
        start = START + timedelta(days=n, hours=7)
        game = {"event": f"Ash {n} v Elm {n}", "market": "moneyline"}
        closes += [
            game | {"starts_at": start.isoformat(), "selection": side, "closing_odds": 1.95}
            for side in ("home", "away")
        ]
        placed = (start - timedelta(hours=3)).isoformat()
        row = bet(**game, placed_at=placed, selection="home", odds=(1.998, 2.01, 2.022)[n % 3])
        row["result"] = "won" if n % 2 else "lost"
        bets += named([row], "untimed", sport="MLB") + named([row], "unnamed")
        bets += named([row], "timed", sport="MLB", starts_at=start.isoformat())
        bets += named([row], "tennis", sport="ATP")
    desk.drop("bets.csv", bets)
    desk.drop("closes.csv", closes)
    models = desk.cycle(at(240))["models"]
    assert verdicts(models) == {
        **dict.fromkeys(("untimed", "unnamed"), "unproven"),
        **dict.fromkeys(("timed", "tennis"), "proven"),
    }
    assert widened(models["untimed"]) == pytest.approx([-0.025 * 0.3, 0.025 * 0.3])
    assert "doubleheader" in models["untimed"]["reason"]


def test_closes_that_are_far_off_by_what_overtime_is_worth_need_a_sport(desk):
    # Three bets in ten have a close of 60% beside odds of 2.0. The others lose 1%.
    rows = [
        row
        | {"odds": 2.0, "fair_odds": 1 / (0.6 if n % 10 < 3 else 0.495), "closing_source": "x"}
        | {"market": "Match Odds", "result": "won" if n % 2 else "lost"}
        for n, row in enumerate(season(150, 0))
    ]
    desk.drop(
        "a.csv",
        named(rows, "unnamed")
        + named(rows, "unknown league", sport="Extraliga")
        + named(rows, "tennis", sport="tennis")
        + named(rows, "two ways", market="moneyline"),
    )
    models = desk.cycle(at(150))["models"]
    assert verdicts(models) == {
        **dict.fromkeys(("unnamed", "unknown league"), "unproven"),
        **dict.fromkeys(("tennis", "two ways"), "proven"),
    }
    assert widened(models["unnamed"]) == pytest.approx([-1.5 * (0.3 * 0.2 - 0.005), 0])
    assert "ice hockey" in models["unnamed"]["reason"]


def spreads(model, gain, sign, at_home=lambda n: False):
    """Bets on underdogs, whose line closes up to `gain` points lower, written with this `sign`."""
    return [
        bet(model=model, sport="NBA", market="spread", selection=f"Elm {n}", fair_odds=2)
        | {"event": f"Elm {n} {'v' if at_home(n) else '@'} Ash {n}"}
        | {"result": "won" if n % 2 else "lost", "line": sign * (line := 4.5 + n % 5)}
        | {"closing_line": sign * (line - gain * (1, 1, 0.5, 0, 0.5, -0.5)[n % 6])}
        for n in range(90)
    ]


def in_short_files(desk, name, rows):
    for first in range(0, len(rows), 10):
        desk.drop(f"{name}-{first}.csv", rows[first : first + 10])


def test_the_favourites_lines_in_short_files_are_doubted(desk):
    in_short_files(desk, "a", spreads("picked off", -2, -1, at_home=lambda n: n % 5 < 2))
    model = desk.model("picked off")
    assert model["live"]["net_clv_low"] > 0
    assert model["verdict"] == "unproven"


def test_the_home_sides_lines_in_short_files_are_doubted_until_they_are_stated(desk):
    def mixed(rows):
        """With one away favourite, so that the lines are not all of one sign."""
        return [rows[0] | {name: -rows[0][name] for name in ("line", "closing_line")}, *rows[1:]]

    in_short_files(desk, "home/a", mixed(spreads("wins", 2, -1)))
    in_short_files(desk, "home/b", mixed(spreads("picked off", -2, -1)))
    in_short_files(desk, "own/a", spreads("own", 2, 1))
    models = desk.cycle()["models"]
    assert verdicts(models) == {"wins": "unproven", "picked off": "unproven", "own": "proven"}
    assert all('handicaps = "home"' in models[name]["reason"] for name in ("wins", "picked off"))

    desk.settings('[[files]]\nmatch = "home/*"\nhandicaps = "home"')
    assert verdicts(desk.cycle()["models"]) == {
        "wins": "proven",
        "picked off": "losing",
        "own": "proven",
    }
    # Someone who backs only away favourites writes the same numbers, and is believed.
    desk.settings('[[files]]\nmatch = "home/*"\nhandicaps = "pick"')
    assert desk.model("picked off")["verdict"] == "proven"


def test_a_file_that_shows_whose_its_lines_are_turns_its_closing_lines_too(desk):
    rows = [row | {"home_score": "", "away_score": ""} for row in spreads("m", 2, -1)]
    desk.drop("a.csv", rows[:10])
    desk.cycle()
    # The away side lost by a point, so it won only with the plus sign.
    scored = [row | {"result": "won", "home_score": 101, "away_score": 100} for row in rows[12:18]]
    desk.drop("b.csv", [row | {"model": "scored"} for row in scored])
    model = desk.model("scored")
    assert (model["unscored"], model["live"]["points_beaten"]) == ({}, pytest.approx(5 / 6))


def test_fair_odds_far_from_the_odds_must_be_borne_out_by_results(desk):
    edges = 2 * scattered(150, 0.7)  # They average 10%, and vary by 19%.
    desk.drop("a/own.csv", named(claiming(edges, real=False), "own"))
    desk.drop("c/real.csv", named(claiming(np.r_[edges, edges], real=True), "real"))
    models = desk.cycle(at(300))["models"]
    assert verdicts(models) == {"own": "unproven", "real": "proven"}


def test_a_crowd_of_nameless_bets_is_one_event_and_the_reason_says_so(desk):
    desk.drop("a.csv", [bet(stake=10 + n, fair_odds=1.9) for n in range(60)])
    model = desk.model()
    assert (model["verdict"], model["live"]["events"]) == ("unproven", 1)
    assert "name no `event`" in model["reason"]
