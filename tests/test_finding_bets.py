"""Searching by column, in the ledger or in memory, must find what a plain search finds."""

import threading
from datetime import timedelta

import numpy as np
import pytest

import lastfold
from monitor.ledger import page_columns, scored_bets
from monitor.ledger.bet_filter import EVERY_BET
from monitor.operations import queries
from monitor.service import bet_cache, breakdowns
from monitor.service.bet_cache import BetCache
from monitor.web import contents, mapped_file, preparing
from monitor.web.contents import Pages
from monitor.web.view import View
from tests.harness import START, Desk, eventually, season, write

ODD = {
    3: {"venue": "İzmir ΣΟΣ", "league": "Cup", "odds": 41.5, "mark": "10"},
    9: {"odds": 32.24, "result": "won", "mark": "9"},
    20: {"mark": "-0,5"},
    21: {"mark": "$1,200.50"},
    22: {"mark": "5.2%"},
    23: {"mark": "0.06"},
    24: {"mark": "good"},
    70: {"venue": "Shop", "bet_id": "Odd-One", "result": "open"},
    131: {"venue": "SHOP", "note": "a|b", "fair_odds": "", "model": "M"},
}
# Each filter, with the numbers of the bets that pass it, or a plain test of a row.
CASES = {
    "bet_id=B0": [0],
    "bet_id=odd-one": [70],
    "bet_id~dd-": [70],
    "bet_id=b": [],
    "event=match 13": [13],
    "event~CH 13": [13, *range(130, 140)],
    "event~nobody": [],
    "event>=match 98": [98, 99],
    "venue=shop": [70, 131],
    "venue=İZMIR ΣΟΣ": [3],
    "venue~οσ": [],  # The last letter of a Greek word has a form of its own.
    "venue!=": [3, 70, 131],
    "venue=": lambda n, _: n not in (3, 70, 131),
    "venue!=shop": lambda n, _: n not in (70, 131),
    "league!=main": [3],
    "note~|": [131],
    "mark>9": [3, 21],
    "mark>=1200.5": [21],
    "mark<0": [20],
    "mark>5&mark<=9.0": [9, 22],
    "mark>5%&mark<7%": [22, 23],
    "mark>f": [24],
    "player=x": [],
    "odds=41.5": [3],
    "odds=2.0001": [],
    "odds>41": [3],
    "odds<=2": lambda _, row: row["odds"] <= 2,
    "stake!=10": [],
    "line!=1": lambda *_: True,
    "line>0": [],
    "open=true": [70],
    "fair_odds=": [131],
    "placed_at=2024-01-01T18:00": [1],
    "placed_at=2024-01-02": [2, 3, 4, 5],
    "placed_at<=2024-01-02": [0, 1, 2, 3, 4, 5],
    "at>2024-02-19": [198, 199],
    "at!=2024-01-01": lambda n, _: n > 1,
    "profit=312.4": [9],  # 10 x (32.24 - 1) is a little more than that, in floating point.
    "profit>312.4&odds<40": [],
    "file=BETS.csv&row=5": [3],  # The header is row 1.
    "file~late": [198, 199],
    "file!=bets.csv": [198, 199],
    "file=none.csv": [],
    "league=main&venue~o": [70, 131],
    "result=lost&event~5&odds>3": lambda n, r: (
        r["result"] == "lost" and "5" in str(n) and r["odds"] > 3
    ),
}


@pytest.fixture(scope="module")
def rows():
    usual = {"league": "Main", "venue": "", "note": ""}
    return [row | usual | ODD.get(n, {}) for n, row in enumerate(season(200, 0.02))]


@pytest.fixture(scope="module")
def paged(tmp_path_factory, rows):
    """Read-only. Its bets are in ten pages, which make several blocks."""
    desk = Desk(tmp_path_factory.mktemp("paged"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(scored_bets, "PAGE_BETS", 20)
        patch.setattr(bet_cache, "_BLOCK_BYTES", 20_000)
        patch.setattr(contents, "_LONG_HISTORY", 100)
        patch.setattr(preparing, "_PAUSE", 0.01)
        desk.drop("bets.csv", rows[:198])
        desk.drop("late.csv", rows[198:])
        desk.cycle()
        yield desk


@pytest.fixture(scope="module")
def prepared(paged):
    """The pages of a daemon that has prepared them in the background."""

    def left():
        with paged.home.open() as ledger:
            return pages.to_redraw(ledger), len(pages.bets.unprepared(ledger))

    pages = Pages(paged.home)
    assert left()[0] == ["m"]
    assert left()[1] > 1
    with paged.home.work_lock():
        assert not preparing.prepare(paged.home, pages, threading.Event())
    with preparing.in_the_background(paged.home, pages):
        eventually(lambda: left() == ([], 0))
    return pages


def test_every_way_of_searching_finds_the_same_bets(paged, prepared, rows):
    filed = prepared.bets
    with paged.home.open() as ledger, ledger.reading():
        for tests, passing in CASES.items():
            if callable(passing):
                passing = [n for n, row in enumerate(rows) if passing(n, row)]
            which = queries.bet_filter(ledger, "UTC", where=tests.split("&"))
            found = scored_bets.latest(ledger, which).drop("event_key")
            assert found["event"].to_list() == [f"match {n}" for n in passing[::-1]], tests
            listed = filed.listing(ledger, which, "at", descending=True, rows=range(200))
            assert listed.matching == len(passing), tests
            assert listed.bets.select(found.columns).equals(found), tests
        for cache in (filed, BetCache(0)):
            which = queries.bet_filter(ledger, "UTC", "M")
            assert breakdowns.of_bets(ledger, which, (), cache)[0].total.bets == 1


@pytest.mark.parametrize("column", ["odds", "net_clv", "stake", "placed_at"])
@pytest.mark.parametrize("descending", [False, True])
def test_a_sorted_list_has_blanks_last_and_ties_by_age(paged, prepared, column, descending):
    with paged.home.open() as ledger, ledger.reading():
        bets = scored_bets.latest(ledger, EVERY_BET)
        bets = bets.sort(column, descending=descending, nulls_last=True, maintain_order=True)
        for rows in (range(7), range(30, 50), range(190, 210)):
            found = prepared.bets.listing(
                ledger, EVERY_BET, column, descending=descending, rows=rows
            )
            assert found.bets["bet_id"].equals(bets["bet_id"][rows.start : rows.stop])


def test_a_search_reads_other_columns_only_where_it_finds_a_bet(paged, monkeypatch):
    def noting(*asked):
        for column in stored(*asked):
            read.setdefault(column.page, set()).add(column.name)
            yield column

    read, stored = {}, page_columns.stored
    monkeypatch.setattr(page_columns, "stored", noting)
    with paged.home.open() as ledger:
        which = queries.bet_filter(ledger, "UTC", where=["odds>1", "league=cup"])
        assert scored_bets.latest(ledger, which).height == 1
        first, *between, _ = (page.id for page in scored_bets.pages(ledger))
    assert "profit" in read[first]
    assert {name for page in between for name in read[page]} == {"odds", "tag:league"}


@pytest.mark.parametrize("asked", [{"last": -1}, {"where": "event~\udcff"}])
def test_a_list_that_makes_no_sense_is_refused(paged, asked):
    with pytest.raises(lastfold.LastfoldError):
        lastfold.open(paged.home.path).bets(**asked)


def test_an_edit_to_an_old_page_is_found(desk, monkeypatch):
    monkeypatch.setattr(scored_bets, "PAGE_BETS", 5)
    rows = season(20, 0.02)
    for venue in ("Here", "There"):
        desk.drop("bets.csv", [row | {"venue": "" if n else venue} for n, row in enumerate(rows)])
        desk.cycle()
        with desk.home.open() as ledger:
            which = queries.bet_filter(ledger, "UTC", where=[f"venue={venue}"])
            assert scored_bets.latest(ledger, which)["bet_id"].to_list() == ["b0"]


def test_a_prepared_page_is_the_same_page(paged, prepared):
    with paged.home.open() as ledger, ledger.reading():
        asked = ledger, View("m"), START + timedelta(days=50), None
        assert prepared.live(*asked) == Pages(paged.home).live(*asked)
    assert not list(paged.home.path.glob("tmp*"))


def test_arrays_of_any_layout_come_back_from_a_file(tmp_path):
    table = np.arange(9000.0).reshape(-1, 3)
    arrays = [np.ones(4099, np.uint8), table, table.T, table[:, 1], np.broadcast_to(7.0, 10**6)]
    with (tmp_path / "file").open("w+b") as file:
        mapped_file.write(file, [arrays, "and more"])
        read, more = mapped_file.read(file)
        assert file.tell() < 200_000
    assert more == "and more"
    assert all(np.array_equal(*pair) for pair in zip(read, arrays, strict=True))


def test_a_long_history_may_lack_new_bets_but_never_a_freeze(desk, monkeypatch):
    def drawn():
        with desk.home.open() as ledger, ledger.reading():
            return len(pages.drawn.of(ledger, "m", max_age=60))

    monkeypatch.setattr("monitor.ledger.events.PAGE_EVENTS", 4)
    desk.drop("bets.csv", season(81, 0.02, first=40))
    desk.cycle()
    pages = Pages(desk.home)
    assert drawn() == 81
    desk.drop("more.csv", season(1, 0.02, first=121))
    desk.cycle()
    assert drawn() == 81
    desk.freeze("m", write(desk.home.path / "tested.csv", season(40, 0.02)))
    desk.cycle()
    assert drawn() == 122
