"""A model, a close or a tag that is added by hand to a known export is read with it."""

import pytest

from monitor.errors import SourceError
from tests.sources.tables.reading import read

BETFAIR = (
    "Placed,Settled,Description,Type,Odds,Stake (£),Liability (£),Profit/Loss,Status",
    "09-Sep-25 14:40:02,09-Sep-25 16:55:30,Ash v Elm Elm-Match Odds | "
    "Betfair Bet ID 1:412345678901,Back,2.20,10.00,--,12.00,Won",
)
FLUMINE = (
    "market_id,selection_id,date_time_placed,price_matched,size_matched,profit,side,strategy_name",
    "1.234567890,7,2025-09-09 14:40:02,2.2,10,12,BACK,steam",
)
PIKKIT = (
    "sportsbook,status,odds,closing_line,amount,profit,time_placed_iso,bet_info",
    "Novig,SETTLED_WIN,2.2,2.1,10,12,2025-03-01T18:00:00.000Z,Over 5.5",
)
POLYMARKET = (
    "marketName,action,usdcAmount,tokenAmount,tokenName,timestamp,winner",
    "Rain?,Buy,4,10,No,1779016769,No",
)


def bet(export, headers, cells, **options):
    got = read(f"{export[0]},{headers}\n{export[1]},{cells}\n", **options)
    assert got.table.recognised
    [row] = got.rows
    return row


@pytest.mark.parametrize("export", [BETFAIR, PIKKIT, POLYMARKET])
def test_a_model_and_a_tag(export):
    row = bet(export, "Strategy,tag:going,Notes", "value,soft,late")
    assert (row["model"], row["tag:going"], "tag:Notes" in row) == ("value", "soft", False)


@pytest.mark.parametrize("export", [BETFAIR, FLUMINE])
@pytest.mark.parametrize(("header", "source"), [("Closing Odds", None), ("BSP", "bsp")])
def test_a_close(export, header, source):
    row = bet(export, header, '"2,05"')
    assert (row["closing_odds"], row.get("closing_source"), row["profit"]) == (2.05, source, 12)


def test_the_exports_own_columns_keep_their_meanings():
    assert bet(FLUMINE, "Model", "mine")["model"] == "steam"
    assert bet(PIKKIT, "Closing odds", "1.9")["closing_odds"] == 2.1
    assert "model" not in bet(BETFAIR, "Notes", "late", columns={"model": "Status"})


def test_a_header_that_may_be_a_lines_needs_a_setting():
    assert "closing_odds" not in bet(BETFAIR, "Close", "2.5")
    assert bet(BETFAIR, "Close", "2.5", columns={"closing_odds": "Close"})["closing_odds"] == 2.5


@pytest.mark.parametrize("options", [{"ignore": ["System"]}, {"columns": {"model": ""}}])
def test_an_added_column_can_be_left_out(options):
    assert "model" not in bet(BETFAIR, "System", "value", **options)


@pytest.mark.parametrize(("price", "odds"), [("0.5", 2), ("1", None), ("0", None), ("50", None)])
def test_polymarkets_close_is_a_tokens_price_before_it_settles(price, odds):
    row = bet(POLYMARKET, "closing_price", price)
    assert (row.get("closing_odds"), row.get("fair_odds")) == (odds, odds)


def test_a_tags_header_may_be_typed_loosely():
    assert bet(BETFAIR, "Tag: Going", "soft")["tag:Going"] == "soft"


def test_a_close_that_is_not_used_is_named():
    assert read(f"{BETFAIR[0]},Close\n{BETFAIR[1]},2.5\n").table.unused == {"Close": "a close"}
    assert not read("\n".join(BETFAIR) + "\n").table.unused
    got = read(f"{POLYMARKET[0]},Closing price\n{POLYMARKET[1]},45\n{POLYMARKET[1]},\n")
    assert got.table.left_out == {"Closing price": 1}


def test_an_added_close_may_be_american():
    def closes(*cells):
        rows = "".join(f"{BETFAIR[1]},{cell}\n" for cell in cells)
        return read(f"{BETFAIR[0]},Closing odds\n{rows}")["closing_odds"]

    assert closes("120", "-125") == [2.2, 1.8]
    assert closes("120", "1.8") == [120, 1.8]
    assert closes("150", "1.8", "-120")[:2] == [150, 1.8]


def test_the_price_of_yes_is_not_taken_for_that_of_no():
    def closes(price):
        rows = f"Rain?,Buy,2.5,10,No,1779016769,No,{price}\n" * 8
        return set(read(f"{POLYMARKET[0]},Closing price\n{rows}")["fair_odds"])

    assert closes(0.2) == {5}
    with pytest.raises(SourceError, match="price of Yes"):
        closes(0.8)
