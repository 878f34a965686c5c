"""Kalshi's and Polymarket's downloads. The rows are made up, and the figures worked by hand."""

import pytest

from monitor.errors import SourceError
from tests.sources.tables.reading import read

D = "2026-03-14T07:00:00-05:00"
KALSHI = (
    "type,quantity_fp,market_ticker,side,entry_price_dollars,exit_price_dollars,open_fees_dollars,"
    "close_fees_dollars,realized_pnl_without_fees_dollars,realized_pnl_with_fees_dollars,"
    "close_timestamp,open_timestamp\n"
    f"trade,10.00,INX-26MAR14-B1,yes,0.55,1.00,0.18,0.00,4.50,4.32,{D},{D}\n"
    f"trade,50.00,KXETH-26MAR14-B2,no,0.30,0.19,0.74,0.54,-5.50,-6.78,{D},{D}\n"
    f"credit,0.00,,,0.00,0.00,0.00,0.00,5.00,5.00,{D},{D}\n"
)


def test_kalshis_export_has_its_venue_and_its_credits_are_no_bets():
    got = read(KALSHI)
    assert got["venue"] == ["kalshi"] * 2
    assert (got["stake"], got["net_profit"]) == ([5.5, 15], [4.32, -6.78])
    assert (got.rejects, got.table.skipped) == ({}, {"deposits and withdrawals": 1})


def test_a_venue_in_the_settings_beats_one_that_is_guessed():
    for text in (KALSHI, f"date,Betfair odds,stake\n{D},2.5,10"):
        assert set(read(text, values={"venue": "mine"})["venue"]) == {"mine"}


@pytest.mark.parametrize(
    ("header", "cells", "venue"),
    [
        ("ticker", "KXHIGHNY-26MAR14-B45.5", "kalshi"),
        ("title,ticker", "Rain?,KXRAIN-26MAR14", "kalshi"),
        ("ticker", "will-it-rain", None),
        ("ticker,platform", "KXRAIN-26MAR14,Robinhood", "robinhood"),
        ("ticker,polymarket_slug", "KXRAIN-26MAR14,will-it-rain", None),
    ],
)
def test_a_bots_log_is_at_kalshi_if_its_tickers_are(header, cells, venue):
    got = read(f"date,side,count,price,result,{header}\n{D},yes,10,0.40,won,{cells}")
    assert got.rows[0].get("venue") == venue


@pytest.mark.parametrize(
    "header",
    [
        "type,Amount_In_Dollars,Original_Date,Market_Ticker,Direction,Price_In_Cents",
        "Ticker,Type,Direction,Average_Price,Realized_Revenue,Realized_Cost,Realized_Profit",
    ],
)
def test_kalshis_lists_of_fills_are_refused_with_the_one_to_get(header):
    with pytest.raises(SourceError, match="entry_price_dollars"):
        read(f"{header}\n1,2,3,4,5,6\n")


POLYMARKET = "marketName,action,usdcAmount,tokenAmount,tokenName,timestamp,hash"


def test_polymarkets_history_is_refused_for_having_no_losers():
    with pytest.raises(SourceError, match=r"still open.* Add a column headed winner"):
        read(f"{POLYMARKET}\nWill it rain?,Buy,2,10,Yes,1779016769,0xb8\n")


def test_with_its_winners_polymarkets_history_is_read():
    rows = [
        ("Rain?,Buy,4,10,Yes", "yes"),
        ("Rain?,Sell,3,5,Yes", "Yes"),
        ("Rain?,Redeem,5,5,", ""),
        ("Snow?,Buy,3,4,No", "No"),
        ("Ash vs. Elm,Buy,2,8,Ash", "Elm"),
        ("Ash vs. Elm,Sell,1,2,Ash", "Elm"),
        ("Hail?,Buy,1,2,No", ""),
        ("Fog?,Buy,1,2,No", "Noo"),
        ("Fog?,Byu,1,2,No", "No"),
        ("Ash vs. Elm,Buy,2,8,Ash", "Ahs"),
        ("Ash Town vs. Elm,Buy,2,8,Ash", "Ash Town"),
        ("Spread: Ash (-1.5),Buy,2,4,Ash", "lost"),
        ("Spread: Ash (-2.5),Buy,2,4,Ash", "won"),
    ]
    got = read("\n".join([f"{POLYMARKET},winner", *(f"{a},1779016769,0x,{b}" for a, b in rows)]))
    assert got.frame.select("side", "stake", "odds", "result").rows() == [
        ("back", 4, 2.5, "won"),  # +6
        ("lay", 3, 5 / 3, "lost"),  # -2, which makes the 3 + 5 - 4 that the account gained.
        ("back", 3, 4 / 3, "won"),
        ("back", 2, 4, "lost"),
        ("lay", 1, 2, "won"),
        ("back", 1, 2, None),
        ("back", 2, 2, "lost"),
        ("back", 2, 2, "won"),
    ]
    assert (set(got["venue"]), list(got.rejects)) == ({"polymarket"}, [9, 10, 11, 12])
