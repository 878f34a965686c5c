"""`import lastfold`, and the list of scored bets that it shares with `lastfold bets`."""

import doctest
import io
import subprocess
import sys
from datetime import date
from pathlib import Path

import pandas as pd
import polars as pl
import pytest

import lastfold
from tests.harness import bet, season
from tests.test_verdicts import DEAD, HEALTHY, TESTED

approx = pytest.approx


def test_the_examples_in_the_manual_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = (Path(__file__).parents[1] / "docs" / "python.md").read_text().replace("```", "")
    examples = doctest.DocTestParser().get_doctest(page, {}, "python.md", None, 0)
    result = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(examples)
    assert (result.failed, result.attempted > 15) == (0, True)


def test_importing_it_loads_neither_pandas_nor_polars():
    script = "import sys, lastfold; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"pandas", "polars", "numpy"} & set(loaded)


def dated(path):
    return pd.read_csv(path, parse_dates=["placed_at", "settled_at"])


@pytest.mark.parametrize("load", [Path, str, pd.read_csv, dated, pl.read_csv])
def test_real_bets_give_the_reference_figures_in_any_form(real_data, load):
    live, backtest = (load(real_data / "value-bets" / f"{n}.csv") for n in ("live", "backtest"))
    scored = lastfold.score(live)
    assert (len(scored), scored["profit"].sum()) == (4114, approx(778.50))
    assert scored["clv"].mean() == approx(0.029792, abs=5e-7)
    pooled = lastfold.analyse(live, backtest=backtest)["value"].pooled
    assert (pooled.bets, pooled.events, pooled.profit) == (11907, 11134, 5887.90)
    assert (pooled.roi_t, pooled.clv_t) == approx((3.0250, 37.500), abs=5e-4)


def test_it_agrees_with_the_daemon_and_stores_nothing(desk, tmp_path):
    desk.settings('[money.commission]\ndefault = "2%"')
    file = desk.drop("a.csv", HEALTHY + DEAD)
    alone = lastfold.analyse(pd.read_csv(file), home=desk.home.path).to_dict()["models"]["m"]
    assert not desk.home.ledger_file.exists()
    daemon = desk.model("m")
    for part in ("verdict", "live", "cusum", "edge_now"):
        assert alone[part] == daemon[part]
    listed = lastfold.open(desk.home.path).bets("m")
    pd.testing.assert_frame_equal(
        listed[::-1].reset_index(drop=True), lastfold.score(file, home=desk.home.path)
    )


def test_scores_keep_the_frames_index_and_a_bad_row_is_not_lost_in_silence():
    rows = [bet(fair_odds=1.6), bet(stake=-1), bet(result="lost", placed_at="2023-01-01T00:00Z")]
    frame = pd.DataFrame(rows, index=["c", "b", "a"])
    with pytest.warns(UserWarning, match="1 row left out, such as row 2"):
        scored = lastfold.score(frame)
    assert scored["profit"].to_dict() == {"c": 10, "a": -10}
    assert (scored.loc["c", "clv"], scored.loc["a", "unscored"]) == (0.25, "no_close")


def test_a_named_index_and_nullable_types_are_read():
    frame = pd.DataFrame([bet(bet_id=7, odds=1.234), bet(bet_id=8, result=None)]).convert_dtypes()
    frame["placed_at"] = pd.to_datetime(frame["placed_at"]).dt.tz_convert("Asia/Tokyo")
    scored = lastfold.score(frame.set_index("placed_at"))
    assert scored["bet_id"].tolist() == ["7", "8"]
    assert (scored["profit"].iloc[0], scored["open"].tolist()) == (approx(2.34), [False, True])
    assert scored["at"].iloc[0] == pd.Timestamp("2024-03-02T12:00Z")


def test_a_home_can_be_frozen_and_acknowledged(desk):
    home = lastfold.open(desk.home.path)
    frozen = home.freeze("m", pd.DataFrame(season(TESTED, 0.04)), in_sample_roi=0.09)
    assert (frozen["m"].version, frozen["m"].backtest.bets) == (1, TESTED)
    desk.drop("a.csv", HEALTHY + DEAD)
    assert home.update()["m"].verdict == "alarm"
    assert home.ack("m", "prices were cut")["m"].alarms[0].note == "prices were cut"
    assert home.status().to_dict()["models"] == desk.json("status")["models"]
    with pytest.raises(lastfold.LastfoldError, match="Did you mean m"):
        home.bets("mm")


def test_a_notebook_shows_names_as_text():
    shown = lastfold.analyse(pl.DataFrame([bet(model="<script>x")]))._repr_html_()
    assert "&lt;script&gt;x" in shown
    assert "<script>" not in shown


class TestListingBets:
    @pytest.fixture
    def home(self, desk):
        rows = [
            bet(bet_id=1, odds=3, venue="Betfair", fair_odds=2.5, league_stage="Cup"),
            bet(bet_id=2, event="=Arsenal v Hull", placed_at="2024-03-04T23:30:00Z"),
            bet(bet_id=3, result="open", placed_at="2024-03-06T12:00:00Z"),
            bet(bet_id=4, paper=True, placed_at="2024-03-07T12:00:00Z"),
        ]
        desk.settings('timezone = "Europe/Paris"')
        desk.drop("m/a.csv", rows)
        desk.cycle()
        return lastfold.open(desk.home.path)

    @pytest.mark.parametrize(
        ("asked", "ids"),
        [
            ({}, "4321"),
            ({"model": "m", "last": 2}, "32"),
            ({"model": "m (paper)"}, "4"),
            ({"since": date(2024, 3, 5), "before": "2024-03-07"}, "32"),
            ({"where": "venue=BETFAIR"}, "1"),
            ({"where": ["odds<3", "open=no"]}, "42"),
            ({"where": "clv>=20%"}, "1"),
            ({"where": "clv="}, "432"),
            ({"where": "event~arsenal"}, "2"),
            ({"where": "league_stage!=cup"}, "432"),
            ({"where": "event=.*"}, ""),
        ],
    )
    def test_filters(self, home, asked, ids):
        assert "".join(home.bets(**asked)["bet_id"]) == ids

    @pytest.mark.parametrize(
        ("where", "advice"),
        [("ods>2", "Did you mean odds"), ("odds>high", "a number"), ("odds", "like odds>=3")],
    )
    def test_a_wrong_filter_is_explained(self, home, where, advice):
        with pytest.raises(lastfold.LastfoldError, match=advice):
            home.bets(where=where)

    def test_the_command_gives_a_table_json_and_csv(self, desk, home):
        assert "+20.00%" in desk.run("bets", "m").stdout
        listed = desk.json("bets", "m", "--where", "settled=true")["bets"]
        assert [(each["at"], each["clv"], each["unscored"]) for each in listed] == [
            ("2024-03-05T00:30:00+01:00", None, "no_close"),
            ("2024-03-02T13:00:00+01:00", 0.2, None),
        ]
        assert desk.json("bets", "--where", "odds>9") == {"bets": []}
        table = pl.read_csv(io.StringIO(desk.run("bets", "--csv").stdout))
        assert table.select("event", "file", "row").row(2) == ("'=Arsenal v Hull", "m/a.csv", 3)


def test_a_backtest_is_only_that_of_the_model_that_it_names():
    def frame(model, month, count):
        times = pd.date_range(f"2025-{month}-01", periods=count, freq="6h")
        cells = {"odds": 2.1, "stake": 10, "result": "won", "fair_odds": 2.0}
        return pd.DataFrame(
            {"model": model, "placed_at": times, "event": times.astype(str)} | cells
        )

    live = [frame("value", "06", 3), frame("other", "07", 4)]
    status = lastfold.analyse(live, backtest=frame("value", "01", 20))
    assert [status[name].pooled.bets for name in ("value", "other")] == [23, 4]
    status = lastfold.analyse(live, backtest=[frame("value", "01", 20), frame("other", "02", 10)])
    assert [status[name].pooled.bets for name in ("value", "other")] == [23, 14]
    on_paper = frame("value", "01", 20).assign(paper=True)
    with pytest.warns(UserWarning, match="it is taken as value"):
        assert lastfold.analyse(live, backtest=on_paper)["value"].pooled.bets == 23
    both_on_paper = [on_paper, frame("other", "02", 10).assign(paper=True)]
    with pytest.warns(UserWarning, match="paper"):
        assert lastfold.analyse(live[0], backtest=both_on_paper)["value"].pooled.bets == 23
    three = [frame("value", "01", 20), frame("other", "02", 10), frame("old", "03", 10)]
    with pytest.warns(UserWarning, match="Only other's and value's bets are used, and not .* old"):
        lastfold.analyse(live, backtest=three)
    with pytest.raises(lastfold.LastfoldError, match="backtest has no bets"):
        lastfold.analyse(live, backtest=frame("value", "01", 20).assign(stake=0))
    with pytest.raises(lastfold.LastfoldError, match="which of other, value"):
        lastfold.analyse(live, backtest=frame("value", "01", 20).drop(columns="model"))
    with pytest.warns(UserWarning, match="calls its model old"):
        assert lastfold.analyse(live[0], backtest=frame("old", "01", 20))["value"].pooled.bets == 23


def test_a_home_is_no_file_and_a_time_may_be_numpys(tmp_path):
    (tmp_path / "bets.csv").touch()
    with pytest.raises(lastfold.LastfoldError, match="is a file"):
        lastfold.open(tmp_path / "bets.csv")
    assert lastfold.open(tmp_path).bets(since=pd.Timestamp("2026-05-01").to_datetime64()).empty
