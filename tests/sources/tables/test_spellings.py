from datetime import datetime

import pytest

from monitor.errors import SourceError
from tests.sources.tables.reading import bets, read, utc


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("-10", -10),
        (" +12.5 ", 12.5),
        ("1,200.50", 1200.5),
        ("1.200,50 €", 1200.5),
        ("1 200,5", 1200.5),
        ("1'200.50", 1200.5),
        ("1,200,300", 1200300),
        ("-£4.50", -4.5),
        ("£-4.50", -4.5),
        ("($4.50)", -4.5),
        ("$ (4.50)", -4.5),
        ("4.50-", -4.5),
        ("−4,50", -4.5),
        ("0,125", 0.125),
        (".88", 0.88),
        ("1.5E+2", 150),
        ("2u", 2),
        ("12 GBP", 12),
        ("１２", 12),
        ("--", None),
        ("N/A", None),
        ("$ -", None),
    ],
)
def test_money_is_read_however_it_is_spelt(cell, value):
    assert bets({"profit": cell, "result": None})["profit"] == [value]


@pytest.mark.parametrize("cell", ["about 10", "1.2.3", "1,23,4", "10%", "#REF!", "inf", "1e999"])
def test_a_profit_that_is_no_amount_is_rejected_rather_than_computed(cell):
    assert bets({"profit": cell}).rejects == {2: f"profit '{cell}' is not an amount"}


@pytest.mark.parametrize(
    ("cell", "odds"),
    [
        ("2,5", 2.5),
        ("1.333", 1.333),
        ("1,333", 1.333),
        ("$2.50", 2.5),
        ("@ 2.5", 2.5),
        ("6/4", 2.5),
        ("1/4", 1.25),
        ("11/4F", 3.75),
        ("Evens", 2),
        ("+150", 2.5),
        ("-200", 1.5),
        ("−125", 1.8),
        ("(125)", 1.8),
        ("+1,200", 13),
    ],
)
def test_odds_of_any_style_become_decimal(cell, odds):
    assert bets({"odds": cell, "profit": "1.5" if cell == "+1,200" else None})["odds"] == [odds]


@pytest.mark.parametrize(
    ("cell", "time"),
    [
        ("2025-03-14T15:04:05Z", (15, 4, 5)),
        ("2025-03-14 15:04:05.250000+00:00", (15, 4, 5, 250_000)),
        ("2025-03-14T20:34:05+05:30", (15, 4, 5)),
        ("2025-03-14T16:04+0100", (15, 4)),
        ("2025/03/14 15:04", (15, 4)),
        ("20250314", ()),
        ("14/03/2025 15:04", (15, 4)),
        ("14.03.25 15.04", (15, 4)),
        ("3/14/2025 3:04 PM", (15, 4)),
        ("3/14/2025 12:04 am", (0, 4)),
        ("03/14/2025, 11:04 EDT", (15, 4)),
        ("14-Mar-25 15:04:05", (15, 4, 5)),
        ("Friday, March 14th, 2025 at 3pm", (15,)),
        ("Fri, 14 Mar 2025 15:04:05 GMT", (15, 4, 5)),
        ("14 März 2025", ()),
        ("45730.625", (15,)),
        ("1741964645", (15, 4, 5)),
        ("1741964645250", (15, 4, 5, 250_000)),
    ],
)
@pytest.mark.parametrize("first", [True, False])
def test_times_are_read_however_they_are_spelt(cell, time, first):
    rows = [{"placed_at": cell}, {}]
    times = bets(*(rows if first else rows[::-1]))["placed_at"]
    assert set(times) == {utc(2025, 3, 14, *time), utc(2025, 3, 1, 12)}


@pytest.mark.parametrize("cell", ["31/02/2025", "14 March", "15:00", "7"])
def test_a_time_that_does_not_exist_is_rejected(cell):
    got = bets({"placed_at": cell}, {}, {})
    assert got.rejects == {2: f"placed_at '{cell}' is not a date or time"}


def test_times_without_an_offset_are_in_the_configured_zone():
    cells = ["2025-08-15 14:30", "2025-08-15 14:30Z", "2025-03-30 01:30", "2025-10-26 01:30"]
    got = bets(*({"placed_at": cell} for cell in cells), timezone="Europe/London")
    assert got["placed_at"] == [
        utc(2025, 8, 15, 13, 30),
        utc(2025, 8, 15, 14, 30),
        utc(2025, 3, 30, 1, 30),  # An hour that the clocks skipped.
        utc(2025, 10, 26, 0, 30),  # One that they repeated.
    ]


def test_an_abbreviation_with_two_meanings_is_read_only_in_its_own_zone():
    row = {"placed_at": "2025-01-15 09:00 CST"}
    assert bets(row, timezone="America/Chicago")["placed_at"] == [utc(2025, 1, 15, 15)]
    assert (bets(row)["placed_at"], bets(row).table.left_out) == (
        [utc(2025, 1, 15)],
        {"placed_at": 1},
    )


def test_the_typed_time_ignores_the_zone_and_is_kept_only_without_an_id():
    got = bets({"bet_id": None}, {"bet_id": "7"}, timezone="Asia/Tokyo")
    assert got["typed_at"] == [datetime.fromisoformat("2025-03-01 12:00"), None]


def test_a_start_without_a_time_of_day_is_marked():
    got = bets({"starts_at": "2025-03-02"}, {"starts_at": "2025-03-02 00:00"}, {"starts_at": "TBC"})
    assert got["start_is_day"] == [True, False, None]


def test_date_and_time_columns_combine():
    got = read(
        "Date,Time,Kick-off,Odds,Stake,Result\n"
        "14/03/2025,9:30 am,19:45,2,10,W\n"
        "2025-03-15 00:00:00,10:00,,2,10,L\n"
        "2025-03-16 08:00:00,10:00,,2,10,L\n"
        "17/03/2025,,,2,10,L\n"
    )
    days_and_hours = [(14, 9, 30), (15, 10), (16, 8), (17,)]
    assert got["placed_at"] == [utc(2025, 3, *time) for time in days_and_hours]
    assert got["starts_at"][0] == utc(2025, 3, 14, 19, 45)


@pytest.mark.parametrize(
    ("cell", "line"),
    [
        ("+1", 1),
        ("-0,25", -0.25),
        ("PK", 0),
        ("o2.5", 2.5),
        ("-0.5/1", -0.75),
        ("0, +0.5", 0.25),
        ("0.0,-0.5", -0.25),
        ("(+1.5)", 1.5),
    ],
)
def test_lines_are_read_whole_or_split(cell, line):
    assert bets({"line": cell})["line"] == [line]


def test_result_words_and_the_users_own():
    words = ["W", "Loss", "Half-Win", "½ L", "Refunded", "✅", "pending", "Hit", None]
    got = bets(*({"result": word} for word in words), results={"hit": "won"})
    assert got["result"] == [
        *("won", "lost", "half_won", "half_lost", "void", "won", "open", "won", None)
    ]


@pytest.mark.parametrize("header", ["Won?", "Result", "hit", "is_win"])
def test_ones_and_noughts_are_results_but_finishing_places_are_not(header):
    text = "date,odds,stake,{}\n2025-03-01,2,10,1\n2025-03-01,2,10,{}\n"
    assert read(text.format(header, "FALSE"))["result"] == ["won", "lost"]
    with pytest.raises(SourceError, match="not a word that we know"):
        read(text.format(header, "4"))


def test_commission_is_a_rate_or_an_amount_by_how_it_is_written():
    got = bets({"commission": "2%"}, {"commission": "-0.30"})
    assert (got["commission_rate"], got["commission"]) == ([0.02, None], [None, 0.3])
    assert bets({"Commission %": "6.5"}, {"Commission %": "0.02"})["commission_rate"] == [
        0.065,
        0.02,
    ]
    assert "like 2% or 0.02" in bets({"commission_rate": "2"}).rejects[2]


def test_currency_comes_from_a_sign_that_means_one_thing():
    stakes = ["£10", "10 €", "R$ 10", "$10", "10"]
    got = bets(*({"stake": stake} for stake in stakes))
    assert got["currency"] == ["GBP", "EUR", "BRL", "USD", None]
    assert "currency" not in bets({"stake": "$10"}).rows[0]
    assert bets({"currency": "usd", "venue": "Bet365"}).rows[0].items() >= {
        ("currency", "USD"),
        ("venue", "bet365"),
    }


def test_other_closes_become_decimal_odds():
    cells = ["3.17|4.16", "3,5 | 9/2", "+150;-200", "2.5|?", "0|2", "150|2.5"]
    got = bets(*({"closing_others": cell} for cell in cells))
    assert got["closing_others"] == ["3.17|4.16", "3.5|5.5", "2.5|1.5", None, "0|2", "150|2.5"]


def test_the_guard_against_formulas_is_taken_off_once():
    cells = ["'=1+1", "''@home", "'tis", "'\tx", "Cafe\u0301\xa0Noir "]
    got = bets(*({"tag:note": cell} for cell in cells))
    assert got["tag:note"] == ["=1+1", "'@home", "'tis", "\tx", "Café Noir"]


def test_ids_stay_text_unless_a_spreadsheet_has_ruined_them():
    ids = ["007", "300000000001.0", "-", "3.00001E+11"]
    got = bets(*({"bet_id": cell, "market_id": "1.200000100"} for cell in ids))
    assert got["bet_id"] == ["007", "300000000001", None]
    assert got["market_id"][0] == "1.200000100"
    assert "lost digits" in got.rejects[5]


AMBIGUOUS = [
    ("placed_at", "01/02/2025", "date_order", "day_first", "13/02/2025", utc(2025, 2, 1)),
    ("placed_at", "01/02/2025", "date_order", "month_first", "02/13/2025", utc(2025, 1, 2)),
    ("odds", "150", "odds_format", "decimal", "3", 150),
    ("odds", "150", "odds_format", "american", "-110", 2.5),
    ("stake", "1,250", "decimal_mark", ".", "7.50", 1250),
    ("stake", "1,250", "decimal_mark", ",", "7,50", 1.25),
    ("stake", "1.250", "decimal_mark", ",", "7,50", 1250),
]


@pytest.mark.parametrize(("name", "cell", "setting", "answer", "sign", "value"), AMBIGUOUS)
class TestACellThatCouldGoTwoWays:
    @pytest.fixture(autouse=True)
    def rows(self, name, cell, small_blocks):
        self.row = {"odds": "2", name: cell}

    def test_stops_the_file_and_names_the_setting(self, name, cell, setting, answer, sign, value):
        with pytest.raises(SourceError, match=f"{name} '{cell}' could be .* set {setting} = "):
            bets(self.row)
        assert bets(self.row, **{setting: answer})[name] == [value]

    def test_is_settled_by_any_other_row(self, name, cell, setting, answer, sign, value):
        telling = {**self.row, name: sign}
        assert bets(telling, *[self.row] * 40)[name][1:] == [value] * 40
        last = bets(*[self.row] * 40, telling)
        assert last[name][:-1] == [value] * 40
        assert f"going by '{sign}' on line 42" in last.how(name)


def test_a_file_that_has_it_both_ways_is_refused_with_both_lines():
    rows = [{"placed_at": cell} for cell in ("13/02/2025", "02/13/2025", "01/02/2025")]
    with pytest.raises(SourceError, match="'13/02/2025' on line 2 and '02/13/2025' on line 3"):
        bets(*rows)
    assert list(bets(*rows, date_order="day_first").rejects) == [3]


def test_a_header_can_settle_the_question():
    got = read("Date (mm/dd/yyyy),American odds,Stake,Result\n01/02/2025,150,10,won\n")
    assert (got["placed_at"], got["odds"]) == ([utc(2025, 1, 2)], [2.5])


def test_a_whole_number_among_fractions_needs_the_setting():
    rows = [{"odds": "5/2", "closing_odds": "3.4"}, {"odds": "5", "closing_odds": "6"}]
    with pytest.raises(SourceError, match="'5' could be decimal odds or odds to one"):
        bets(*rows)
    got = bets(*rows, odds_format="fractional")
    assert (got["odds"], got["closing_odds"]) == ([3.5, 6], [3.4, 6])


def test_decimal_closes_do_not_make_the_bets_odds_decimal():
    with pytest.raises(SourceError, match="odds_format"):
        bets({"odds": "150", "closing_odds": "2.4"})


@pytest.mark.parametrize("header", ["Date (GMT)", "placed_at_utc"])
def test_a_header_that_says_utc_beats_the_configured_zone(header):
    got = read(f"{header},odds,stake,result\n2025-03-01 12:00,2,10,won\n", timezone="Asia/Tokyo")
    assert got["placed_at"] == [utc(2025, 3, 1, 12)]


def test_a_stray_full_stop_does_not_make_another_bookmaker():
    text = "event,selection,closing_odds,source\nAsh v Elm,Ash,1.9,pinnacle\n"
    assert read(text + "Ash v Elm,Elm,2.0,pinnacle.\n")["source"] == ["pinnacle"] * 2
    got = bets({"venue": "Betfair.", "closing_source": "bsp,"})
    assert (got["venue"], got["closing_source"]) == (["betfair"], ["bsp"])


@pytest.mark.parametrize("favourite", ["(125)", "125-"])
def test_an_accountants_minus_shows_that_odds_are_american(favourite):
    assert bets({"odds": favourite}, {"odds": "120"})["odds"] == [1.8, 2.2]
