"""Whatever is kept between cycles, and however it is cut into pages, the figures are the same."""

import logging
from datetime import timedelta

import numpy as np
import polars as pl
import pytest

from monitor.ledger import events, page_store, scored_bets, stale
from monitor.scoring import pipeline
from monitor.service.cycle import Cycle
from monitor.service.overview import overview
from monitor.service.watched import WatchedModels
from tests.harness import START, Desk, bet, season, write

FIRST_LIVE = 1000
NOW = START + timedelta(hours=6 * 1700)


def streaky_bets(seed):
    """Two models on shared events, with runs of good and bad prices and bets of every state."""
    rng = np.random.default_rng(seed)
    rows = []
    for run, clv in enumerate([*rng.normal(0.03, 0.03, 5), -0.06, 0.04]):
        rows += season(100, clv, seed=seed, first=FIRST_LIVE + 100 * run)
    rows += season(250, 0.03, seed=seed + 9, first=FIRST_LIVE + 400, model="other")
    oddities = [{"fair_odds": ""}, {"result": "open"}, {"in_play": True}, {"result": "void"}]
    return [
        row
        | {"stake": round(rng.uniform(2, 40), 2), "venue": "book", "model_prob": 0.5}
        | (oddities[n] if (n := rng.integers(50)) < len(oddities) else {})
        for row in rows
    ]


def outcome(desk, files):
    """The snapshots and a history, from one daemon that is given the files one at a time."""
    desk.freeze("m", write(desk.home.path / "b.csv", season(300, 0.04, first=FIRST_LIVE - 300)))
    with desk.home.open() as ledger:
        cycle = Cycle(ledger, desk.home.settings(), clock=lambda: NOW)
        for number, rows in enumerate(files):
            desk.drop(f"{number}.csv", rows)
            cycle.run(desk.home.inbox)
        state = overview(ledger).model_dump()
        history = WatchedModels(ledger, cycle.settings).history("m")
    del state["models"]["m"]["outside_bets"], state["models"]["m"]["versions"][0]["frozen_at"]
    return state["models"]["m"], state["models"]["other"], state["total"], history


def test_no_figure_depends_on_where_a_page_ends_or_on_unrelated_bets(tmp_path, monkeypatch):
    rows, earlier = streaky_bets(1), season(333, -0.2, first=0)
    found = []
    for size in (7, 100, 4096):
        for module, name in (
            (events, "PAGE_EVENTS"),
            (scored_bets, "PAGE_BETS"),
            (page_store, "PAGE_ROWS"),
        ):
            monkeypatch.setattr(module, name, size)
        for files in ([rows], [rows, earlier]):
            found.append(outcome(Desk(tmp_path / str(len(found))), files))
    assert found[0][0]["cusum"]["clv"]["trips"] > 0
    assert found[0][0]["live"]["clv_bets"] > 600  # Enough for its streaks to be measured.
    for other in found[1:]:
        assert other == found[0]


def test_events_that_wait_for_several_batches_are_stored_whole_and_once(tmp_path, monkeypatch):
    rows = streaky_bets(2)
    at_once = outcome(Desk(tmp_path / "a"), [rows])
    monkeypatch.setattr(stale, "BATCH_ROWS", 130)
    monkeypatch.setattr(events, "EVENTS_AT_ONCE", 100)
    desk = Desk(tmp_path / "b")
    assert outcome(desk, [rows]) == at_once
    with desk.home.open() as ledger:
        assert len(events.pages(ledger, "other")) == 1


def test_carrying_on_from_earlier_cycles_gives_what_a_fresh_start_gives(tmp_path, monkeypatch):
    monkeypatch.setattr(events, "PAGE_EVENTS", 90)
    monkeypatch.setattr(scored_bets, "PAGE_BETS", 90)
    rows = streaky_bets(3)
    at_once = outcome(Desk(tmp_path / "a"), [rows])
    piecemeal = outcome(Desk(tmp_path / "b"), [rows[:200], rows[400:], rows[200:400]])
    for model in (*at_once[:2], *piecemeal[:2]):
        del model["alarms"], model["reason"], model["objection"]  # They tell of when it opened.
    assert piecemeal == at_once


def test_bets_that_keep_coming_late_leave_the_older_events_where_they_are(desk):
    def first_page():
        desk.cycle()
        with desk.home.open() as ledger:
            return events.pages(ledger, "m")[0].id

    rows = season(4400, 0.02)
    desk.drop("most.csv", rows[:4000] + rows[4003:4398])
    first_page()
    desk.drop("late.csv", [rows[4001]])
    kept = first_page()
    for number in (4398, 4000, 4399, 4002):
        desk.drop(f"{number}.csv", [rows[number]])
        assert first_page() == kept
    assert desk.model("m")["live"]["bets"] == 4400


def test_a_passing_error_in_scoring_is_tried_again(desk, monkeypatch, caplog):
    caplog.set_level(logging.CRITICAL)
    desk.drop("a.csv", season(300, 0.04))
    work_out = pipeline.work_out

    def short_of_memory(bets, *rest):
        if bets.height:
            raise MemoryError
        return work_out(bets, *rest)

    with desk.home.open() as ledger:
        cycle = Cycle(ledger, desk.home.settings())
        with monkeypatch.context() as patched:
            patched.setattr(pipeline, "work_out", short_of_memory)
            cycle.run(desk.home.inbox)
        assert overview(ledger).models["m"].verdict == "blind"
        cycle.run(desk.home.inbox)
        model = overview(ledger).models["m"]
    assert (model.verdict, model.live.bets) == ("proven", 300)


def test_a_new_inferred_commission_rescores_only_that_payers_bets(desk, monkeypatch):
    def charged(day, fee):
        cells = {"model": "x", "venue": "betfair", "event": f"race {day}", "fair_odds": 2}
        return bet(**cells, placed_at=f"2024-01-{day}T12:00Z", stake=100, commission=fee)

    desk.drop("others.csv", season(200, 0.03))
    desk.drop("a.csv", [charged(10, 2)])
    assert desk.model("x")["live"]["net_clv"] == pytest.approx(-0.5 * 0.02)

    scored, work_out = [], pipeline.work_out

    def noting(bets, *rest):
        scored.append(bets.select("model", "placed_at"))
        return work_out(bets, *rest)

    monkeypatch.setattr(pipeline, "work_out", noting)
    desk.drop("b.csv", [charged(20, 6)])
    assert desk.model("x")["live"]["net_clv"] == pytest.approx(-0.5 * 0.04)
    others = pl.concat(scored).filter(model="m")
    assert others["placed_at"].dt.day().to_list() == [20] * 4  # They share the new bet's day.
    assert [each["net_clv"] for each in desk.json("bets", "x")["bets"]] == [-0.02, -0.02]
