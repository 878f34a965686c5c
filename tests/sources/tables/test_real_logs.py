"""Kinds of log that bettors really keep. Every row is made up, and every figure worked by hand."""

# ruff: noqa: E501 - a log is easier to read with its rows unbroken.

import csv
import io
import json
import re

import openpyxl
import pytest

from monitor.sources.tables import UnclearFile
from tests.sources.tables.reading import read, utc

D = "2026-03-14"
# The text, and what its columns must hold.
LOGS = {
    "stakes in units, profit in money": (
        f"date,odds,stake,result,profit\n{D},+130,1,won,65\n{D},-110,2,lost,-100\n{D},+200,1,won,100",
        {"stake": [50, 100, 50], "profit": [65, -100, 100]},
    ),
    "stakes in money, profit in units": (
        f"date,soft_odds,bet_size_usd,won,pnl_units\n{D},2.5,40,1,3\n{D},1.8,20,0,-1\n{D},3,10,0,-0.5",
        {"stake": [40, 20, 10], "profit": [60, -20, -10], "currency": ["USD"] * 3},
    ),
    "no stake, where profit shows a level one": (
        f"date,coeff,P_L\n{D},2.5,30\n{D},1.8,-20\n{D},3,-20",
        {"stake": [20, 20, 20], "odds": [2.5, 1.8, 3]},
    ),
    "a line and its price in the pick, and in the close": (
        f"date,pick,stake,result,close\n{D},Ash -0.5 @ 2.2,10,W,-0.75 @ 1.9\n{D},Elm @ 3.5,10,L,3.25\n"
        f"{D},Over 2.5 @ 1.8,10,L,3 @ 2.05\n{D},Under 2.5 @ 1.8,10,L,2.25",
        {
            "odds": [2.2, 3.5, 1.8, 1.8],
            "closing_odds": [1.9, 3.25, 2.05, None],
            "closing_line": [-0.75, None, 3, None],
        },
    ),
    "lines and American prices, among moneylines": (
        f"date,pick,odds,stake,result,closing line\n{D},Ash,-3.5 (+120),10,W,-4 -125\n"
        f"{D},Elm,+150,10,L,+100\n{D},Over,o45.5-125,10,L,47\n{D},Oak,+7/-200,10,L,6.5",
        {
            "odds": [2.2, 2.5, 1.8, 1.5],
            "line": [-3.5, None, 45.5, 7],
            "closing_odds": [1.8, 2, None, None],
            "closing_line": [-4, None, 47, 6.5],
        },
    ),
    "a price after the handicap": (
        f"date,pick,handicap,stake,result\n{D},Ash,-0.5 @ 2.2,10,W\n{D},Elm,0/0.5 @ 1.85,10,L",
        {"odds": [2.2, 1.85], "line": [-0.5, 0.25]},
    ),
    "one price written in two ways": (
        f"date,pick,odds,stake,result\n{D},Ash,2.5 (+150),10,W\n{D},Elm,1.8 (-125),10,L",
        {"odds": [2.5, 1.8], "line": None},
    ),
    "higher or lower, under any header": (
        f"date,pick,call,line,odds,stake,result\n{D},Al One,Higher,24.5,1.8,10,W\n{D},Bo Two,Lower,5.5,1.8,10,L",
        {"selection": ["Al One Higher", "Bo Two Lower"], "line": [24.5, 5.5]},
    ),
    "a close that gives the other side's line and price": (
        f"date,game,bet,odds,stake,result,close\n{D},Ash @ Elm,Ash +3.5,2,1,L,Elm -3.5 (-150)\n"
        f"{D},Oak @ Fir,Fir -3,2,1,L,Fir -3 (-125)\n{D},Yew @ Box,Under 44,2,1,L,o44.5 (-150)",
        {"closing_line": [3.5, -3, 44.5], "closing_odds": [None, 1.8, None]},
    ),
    "a close with both sides' prices": (
        f"date,pick,odds,stake,result,close\n{D},Ash,+120,10,W,-125/+105\n{D},Elm,-125,10,L,-200",
        {"closing_odds": [None, 1.5]},
    ),
    "a line that says which way": (
        f"date,pick,line,odds,stake,result\n{D},Al One,o24.5,1.8,10,W\n{D},Bo Two,U 5.5,1.8,10,L\n"
        f"{D},Ash,-3,1.8,10,L\n{D},Cy Three o9.5,o9.5,1.8,10,L",
        {"selection": ["Al One over", "Bo Two under", "Ash", "Cy Three o9.5"]},
    ),
    "a bookmaker after the price, and units after the result": (
        f"date,odds,units,result,close\n{D},+120 DK,1,W (+1.2u),2.10 (Pinnacle)\n{D},5/2 (3.50),2,L (-2u),3.1",
        {"odds": [2.2, 3.5], "result": ["won", "lost"], "closing_odds": [2.1, 3.1]},
    ),
    "a tipster's points, to win or each way": (
        f"date,horse,odds,stake,result,P/L\n{D},Ash,10/1,1pt EW,Won,12\n{D},Elm,8/1,0.5pt e/w,Lost,-1\n"
        f"{D},Oak,3/1,2pts win,Lost,-2",
        {"stake": [2, 1, 2], "bet_type": ["each way", "each way", "single"]},
    ),
    "lays beside the winner's name": (
        f"date,event,selection,side,odds,stake,winner\n{D},Ash v Elm,Ash,lay,3,10,Ash\n"
        f"{D},Oak v Fir,Oak,lay,3,10,Fir\n{D},Yew v Box,Yew,back,3,10,Yew",
        {"result": ["lost", "won", "won"]},
    ),
    "lay odds beside the winner's name": (
        f"date,event,selection,lay odds,stake,winner\n{D},Ash v Elm,Ash,3,10,Ash\n{D},Oak v Fir,Oak,3,10,Fir",
        {"side": ["lay", "lay"], "result": ["lost", "won"]},
    ),
    "fills that buy and sell, beside how the market ended": (
        f"created_time,ticker,side,action,count,yes_price,result\n{D},A,yes,buy,10,40,yes\n"
        f"{D},A,yes,sell,10,50,yes\n{D},B,no,buy,10,20,yes\n{D},C,no,sell,10,20,yes",
        {  # The first two make 6 − 5, which is 10 contracts sold for 10 cents more.
            "side": ["back", "lay", "back", "lay"],
            "stake": [4, 5, 8, 8],
            "result": ["won", "lost", "lost", "won"],
        },
    ),
    "fees on opening and on closing": (
        "quantity,market_ticker,side,entry_price_cents,exit_price_cents,open_fees_cents,close_fees_cents,"
        "realized_pnl_without_fees_cents,realized_pnl_with_fees_cents,open_timestamp\n"
        f"10,A,yes,30,100,15,0,700,685,{D}\n20,B,no,70,50,20,30,-400,-450,{D}",
        {"stake": [3, 14], "net_profit": [6.85, -4.5], "commission": [0.15, 0.5]},
    ),
    "a final price of YES": (
        f"Date,Side,Entry price,Stake,Result,Final YES price\n{D},YES,0.4,10,Won,0.5\n"
        f"{D},NO,0.5,10,Lost,0.6\n{D},NO (Elm),0.5,10,Won,0.2",
        {"fair_odds": [2, 2.5, 1.25]},
    ),
    "a final price that has reached the result on some rows": (
        f"Date,Side,Entry price,Stake,Result,Final YES price\n{D},YES,40c,10,Won,99\n"
        f"{D},NO,50c,10,Lost,60\n{D},NO,50c,10,Won,45",
        {"closing_odds": None, "fair_odds": None},
    ),
    "a final price that is the only result": (
        f"Date,Side,Entry price,Stake,Final YES price\n{D},YES,40c,10,100\n{D},NO,50c,10,100\n"
        f"{D},NO,50c,10,0\n{D},NO,50c,10,",
        {"result": ["won", "lost", "won", None], "closing_odds": None},
    ),
    "final odds beside those taken": (
        f"date,odds taken,stake,result,final odds\n{D},2.2,10,W,2.1\n{D},1.9,10,L,2.05",
        {"closing_odds": [2.1, 2.05]},
    ),
    "final odds that may be a boost": (
        f"date,odds,stake,result,final odds\n{D},2.2,10,W,2.4\n{D},1.9,10,L,2.05",
        {"closing_odds": None},
    ),
    "late prices of YES, which the results tell from those of NO": (
        f"date,side,price,stake,result,closing_price\n{D},no,0.5,10,won,0.05\n{D},no,0.3,10,lost,0.9\n"
        f"{D},no,0.4,10,lost,0.8\n{D},no,0.5,10,lost,0.75",
        {"fair_odds": [1 / 0.95, 10, 5, 4]},
    ),
    "how far the line moved, under the name of CLV": (
        f"date,pick,odds,stake,close,clv line,result\n{D},Ash -0.5,2.3,10,2.1,0,W\n{D},Oak +0.25,1.9,10,2.1,0,L",
        {"closing_line": None, "closing_odds": [2.1, 2.1]},
    ),
    "closes without a plus, beside odds that the profits show to be American": (
        f"date,price,stake,pnl,close_price\n{D},120,1,-1,100\n{D},300,1,3,220",
        {"odds": [2.2, 4], "closing_odds": [2, 3.2]},
    ),
    "a verdict of bet or pass": (
        f"date,odds,stake,verdict,result\n{D},2.2,2,Bet,W\n{D},2.8,1,Pass,W\n{D},1.9,1,Bet,L",
        {"odds": [2.2, 1.9]},
    ),
    "the bookmaker that was bet with, beside the one that it was compared with": (
        f"date,odds,stake,result,reference_bookmaker,bookmaker_region,target_bookmaker\n{D},2.2,2,W,Pinnacle,uk,Coral",
        {"venue": ["coral"]},
    ),
    "only the bookmaker that it was compared with": (
        f"date,odds,stake,result,reference_bookmaker,bookmaker_region\n{D},2.2,2,W,Pinnacle,uk",
        {"venue": None},
    ),
    "a free bet that lost, at a stake of zero": (
        f"date,odds,stake,result,profit,type,notes\n{D},2.2,10,W,12,,\n{D},3,0,L,0,free bet,\n"
        f"{D},4,0,L,0,,£5 FREE BET\n{D},5,0,L,0,,too short",
        {"odds": [2.2, 3, 4], "free_bet": [None, True, True]},
    ),
    "stakes of zero that are paid when they win": (
        f"date,odds,stake,result,profit\n{D},2.2,10,W,12\n{D},3,0,L,0\n{D},3,0,W,10\n{D},4,0,,",
        {"free_bet": [None, True, True], "profit": [12, 0, 10]},
    ),
    "a verdict of pass or fail": (
        f"date,odds,stake,verdict,result\n{D},2.2,2,Pass,W\n{D},2.8,1,Fail,L",
        {"odds": [2.2, 2.8]},
    ),
    "a verdict that is neither the side nor the pick": (
        f"date,pick,odds,stake,verdict,result\n{D},Ash,2.2,2,Back,W\n{D},Elm,2.8,1,Lay,L\n{D},Oak,3,1,No,L",
        {"side": None, "selection": ["Ash", "Elm", "Oak"]},
    ),
    "a final price that differs only after a cut": (
        f"date,price taken,final price,stake,result\n{D},5,4.2,10,L\n{D},4,4,10,L\n{D},3,3,10,W",
        {"closing_odds": None},
    ),
    "a note of how the price moved": (
        f"date,pick,odds,stake,result,drift\n{D},Ash,2,10,W,Higher\n{D},Elm,2,10,L,Lower",
        {"selection": ["Ash", "Elm"]},
    ),
    "a view on the total beside handicaps": (
        f"date,pick,line,odds,stake,result,lean\n{D},Ash,-3.5,2,10,W,Over\n{D},Elm,2,2,10,L,Under",
        {"selection": ["Ash", "Elm"]},
    ),
    "columns that only end like a venue": (
        f"date,odds,stake,result,comp book,device platform,book pick\n{D},2.2,2,W,Betfair,web,Ash",
        {"venue": None},
    ),
    "a price in some lines, beside columns of prices": (
        f"date,pick,line,odds,stake,closing_line,closing_odds\n{D},Ash,-3.5 (+100),+100,10,-4 (-125),\n"
        f"{D},Over,45.5,+100,10,46.5,-200\n{D},Under,44,+100,10,o44.5 (-150),",
        {"line": [-3.5, 45.5, 44], "closing_odds": [1.8, 1.5, None]},
    ),
    "a unit stake that says each way": (
        f"date,horse,odds,unit stake,result\n{D},Ash,11,1pt EW,Won\n{D},Elm,5,1pt win,Lost",
        {"stake": [2, 1]},
    ),
    "an each-way stake that the profits show to be the whole outlay": (
        f"date,horse,odds,stake,result,P/L\n{D},Ash,10/1,10 ew,Won,60\n{D},Elm,8/1,10 ew,Lost,-10\n"
        f"{D},Oak,3/1,4 win,Lost,-4",
        {"stake": [10, 10, 4], "profit": [60, -10, -4]},
    ),
    "finishing positions under a header of their own": (
        f"date,horse,odds,stake,Fin Pos\n{D},Ash,4,1,1st\n{D},Elm,4,1,3rd\n{D},Oak,4,1,PU",
        {"result": ["won", "lost", "lost"]},
    ),
    "each-way stakes beside returns": (
        f"date,horse,odds,stake,result,return\n{D},Ash,10/1,5 e/w,Won,70\n{D},Elm,8/1,5 e/w,Lost,0",
        {"stake": [10, 10], "profit": [60, -10]},
    ),
    "a void with its refund as the profit": (
        f"date,odds,stake,result,profit\n{D},3,10,W,20\n{D},3,10,void,10\n{D},3,10,void,4",
        {"profit": [20, 0, 4]},
    ),
    "a void with no return": (
        f"date,odds,stake,result,return\n{D},3,10,W,30\n{D},3,10,void,0\n{D},3,10,L,0",
        {"profit": [20, 0, -10]},
    ),
    "the risk and the win in one cell": (
        f"date,odds,Risk/Win,result\n{D},-110,110/100,W\n{D},+150,$100 / $150,L\n{D},+100,50,L",
        {"stake": [110, 100, 50]},
    ),
    "the win before the risk": (
        f"date,odds,To Win/Risk,result\n{D},-110,100/110,W\n{D},+150,150/100,L",
        {"stake": [110, 100]},
    ),
    "a stake to win an amount": (
        f"date,odds,stake,result\n{D},-110,110 to win 100,W\n{D},+150,20,L",
        {"stake": [110, 20]},
    ),
    "a final price that is what the order was filled at": (
        f"date,side,entry price,final price,stake,result\n{D},YES,0.4,0.4,10,W\n{D},YES,0.3,0.3,10,L\n{D},YES,0.6,0.61,10,W",
        {"closing_odds": None, "fair_odds": None},
    ),
    "a winner whose name looks like a total": (
        f"date,event,pick,odds,stake,winner\n{D},R1,Lower 48,3,10,Lower 48\n{D},R2,Ash,3,10,Ash",
        {"result": ["won", "won"]},
    ),
    "prices in cents": (
        f"date,price,stake,result,pnl,closing_price\n{D},20,10,won,40,25\n{D},50,30,lost,-30,40",
        {"odds": [5, 2], "closing_odds": [4, 2.5], "fair_odds": [4, 2.5]},
    ),
    "prices as probabilities": (
        f"date,price,stake,result,pnl,closing_price\n{D},0.2,10,won,40,0.25\n{D},0.5,30,lost,-30,0.4",
        {"odds": [5, 2], "fair_odds": [4, 2.5]},
    ),
    "a bet on NO": (
        f"date,event,side,price,stake,result,closing_price\n{D},Will it?,NO,0.8,40,won,0.88",
        {"selection": ["NO"], "odds": [1.25], "fair_odds": [1 / 0.88]},
    ),
    "the price of YES beside a bet on NO": (
        "date,ticker,side,price,contracts,fees,outcome,pnl,close\n"
        f"{D},A,no,20,10,0.1,no,1.9,10\n{D},B,yes,40,10,0.2,no,-4.2,50\n{D},C,no,75,8,0.1,yes,-2.1,80",
        {
            "odds": [1.25, 2.5, 4],
            "stake": [8, 4, 2],
            "result": ["won", "lost", "lost"],
            "net_profit": [1.9, -4.2, -2.1],
            "fair_odds": [1 / 0.9, 2, 5],
            "event": ["A", "B", "C"],
        },
    ),
    "a position of NO, and how the market resolved": (
        f"Date,Question,Position,Avg Price,Shares,Resolved\n{D},A?,Yes,0.4,10,No\n{D},B?,No,0.5,10,No\n{D},C?,No,0.2,10,Yes",
        {"stake": [4, 5, 2], "result": ["lost", "won", "lost"]},
    ),
    "lays that the picks' header shows": (
        f"Date,Lay Selection,Price,Stake,Result\n{D},Ash,4,10,Won\n{D},Elm,3,10,Lost",
        {"side": ["lay", "lay"], "result": ["won", "lost"]},
    ),
    "lays that their liability shows": (
        f"Date,Horse,Price,Stake,Liability,Result\n{D},Ash,4,10,30,Won\n{D},Elm,3,10,20,Lost",
        {"side": ["lay", "lay"], "stake": [10, 10]},
    ),
    "handicaps headed AH": (
        f"Date,Pick,AH,Odds,Stake,Result,Closing AH\n{D},Ash,-0.25,1.9,10,Won,-0.5",
        {"line": [-0.25], "closing_line": [-0.5]},
    ),
    "the home side's handicaps, at long odds that were half won": (
        "date,home,away,side,home_hcp,odds,stake,result,home_hcp_close\n"
        f"{D},Ash,Elm,home,0.25,2.6,10,Half Win,0.5\n{D},Oak,Yew,away,-0.5,1.5,10,Win,-0.75",
        {"line": [0.25, 0.5], "closing_line": [0.5, 0.75]},
    ),
    "handicaps headed HDP": (
        f"Date,Pick,HDP,Odds,Stake,Result,Closing HDP\n{D},Ash,-0.25,1.9,10,Won,-0.5",
        {"line": [-0.25], "closing_line": [-0.5]},
    ),
    "contracts sold early": (
        f"date,side,entry_price,exit_price,shares\n{D},YES,0.4,0.5,100\n{D},NO,0.5,0.25,20",
        {"stake": [40, 10], "profit": [10, -5]},
    ),
    "Hong Kong odds that the profit shows": (
        f"date,odds,stake,result,profit\n{D},1.1,50,won,55\n{D},0.8,50,won,40\n{D},0.95,50,lost,-50",
        {"odds": [2.1, 1.8, 1.95]},
    ),
    "zones without their daylight saving": (
        "date,game_time,odds,stake,result\n2026-01-10,7:30 PM ET,2,10,W\n2026-04-10,7:30 PM CT,2,10,L"
        "\n2026-04-10,1 PM PT,2,10,L",
        {"starts_at": [utc(2026, 1, 11, 0, 30), utc(2026, 4, 11, 0, 30), utc(2026, 4, 10, 20)]},
    ),
    "an unreadable time of day": (
        f"date,time,horse,odds,stake,result\n{D},13:05,Ash,3,5,Lost\n{D},13:05/13:40,Ash + Elm,9,5,Lost",
        {"placed_at": [utc(2026, 3, 14, 13, 5), utc(2026, 3, 14)]},
    ),
    "a settled flag": (
        f"date,odds,stake,won,settled\n{D},2,10,True,True\n{D},2,10,False,False\n{D},2,10,False,True",
        {"result": ["won", "open", "lost"]},
    ),
    "open bets with a profit of zero": (
        f"date,odds,stake,status,result,profit\n{D},2,10,OPEN,,0\n{D},2,10,SETTLED,won,10",
        {"result": ["open", "won"], "profit": [None, 10]},
    ),
    "open bets and no result column yet": (
        f"logged_at,pick,price,stake\n{D},Ash,2.5,10\n{D},Elm,3,5",
        {"stake": [10, 5], "selection": ["Ash", "Elm"]},
    ),
    "the side is the pick": (
        f"date,event,side,line,odds,stake,result\n{D},A v B,under,2.5,1.9,10,won",
        {"selection": ["under"], "line": [2.5]},
    ),
    "the side adds to the pick": (
        f"date,pick,side,line,odds,stake,result\n{D},Al One,over,2.5,1.9,10,won",
        {"selection": ["Al One over"]},
    ),
    "results as ones and noughts": (
        f"date,odds,stake,result,profit\n{D},2.5,10,1,15\n{D},2,10,0,-10",
        {"result": ["won", "lost"]},
    ),
    "the result is the winner": (
        f"date,event,pick,odds,stake,result\n{D},Ash v Elm,Ash,2,10,Ash\n{D},Oak v Fir,Oak,2,10,Draw"
        f"\n{D},Yew @ Box,Yew,2,10,A\n{D},Ivy v Rye,Ivy,2,10,",
        {"result": ["won", "lost", "won", None]},
    ),
    "results under a name that says nothing": (
        f"date,odds,stake,fin\n{D},2,10,Green\n{D},2,10,Red",
        {"result": ["won", "lost"]},
    ),
    "unusual headers": (
        f"timestamp,team_home,team_away,odds_at_pick,kelly_stake,outcome\n{D},Ash,Elm,2.1,10,1"
        f"\n{D},Oak,Fir,1.9,10,0",
        {"event": ["Ash v Elm", "Oak v Fir"], "odds": [2.1, 1.9], "result": ["won", "lost"]},
    ),
    "German headers": (
        f"Datum,Spiel,Tipp,Quote,Einsatz,Gewinn\n{D},A - B,A,2.5,10,15\n{D},C - D,D,2,10,-10",
        {"selection": ["A", "D"], "profit": [15, -10]},
    ),
    "a header that hides a return": (
        f"date,odds,stake,result,winnings\n{D},2.5,10,won,25\n{D},2,10,lost,0\n{D},3,5,won,15",
        {"profit": [15, -10, 10]},
    ),
    "a profit that shows no losses": (
        f"date,odds,stake,result,profit\n{D},3,10,won,20\n{D},2,10,lost,0\n{D},4,10,lost,0",
        {"result": ["won", "lost", "lost"], "profit": [20, None, None]},
    ),
    "a multiple's own row above its legs": (
        f"date,parlay_id,kind,pick,odds,stake,result\n{D},p,parlay,Boost,6.5,10,won\n{D},p,leg,A,2,,won\n{D},p,leg,B,3,,won\n{D},q,,C + D,5,20,lost\n{D},q,,C,2,,won\n{D},q,,D,2.5,,lost\n{D},r,,E,4,5,won\n{D},r,,F,2,,won\n{D},r,,G,2,,won",
        {"odds": [6.5, 5, 16], "stake": [10, 20, 5], "legs": [2, 2, 3]},
    ),
    "a commission that is a rate, as the profit shows": (
        f"date,bookmaker_title,market_key,price,commission,stake,status,profit\n{D},Betfair,h2h,6,0.06,10,won,47\n{D},Coral,h2h,2,0,10,lost,-10",
        {
            "commission_rate": [0.06, 0],
            "commission": None,
            "net_profit": [47, -10],
            "venue": ["betfair", "coral"],
            "market": ["h2h"] * 2,
        },
    ),
    "a commission in per cent that is the same on every bet": (
        f"date,odds,stake,comm,result\n{D},6,10,2,won\n{D},2,10,2,lost\n{D},3,20,2,won",
        {"commission_rate": [0.02] * 3, "commission": None},
    ),
    "a flat commission, as the profit shows": (
        f"date,odds,stake,commission,result,profit\n{D},6,10,2,won,48\n{D},2,10,2,won,8\n{D},3,20,2,won,38",
        {"commission": [2] * 3, "commission_rate": None},
    ),
    "small amounts of commission that round to the same": (
        f"date,odds,stake,commission,result\n{D},2,1,0.02,won\n{D},2.1,1,0.02,won\n{D},1.9,1,0.02,won",
        {"commission": [0.02] * 3, "commission_rate": None},
    ),
    "buys on a prediction market": (
        f"time,title,side,outcome,price,shares,resolution\n{D},Will it?,BUY,No,0.25,40,No\n{D},Will she?,BUY,Yes,0.5,10,No",
        {"selection": ["No", "Yes"], "stake": [10, 5], "result": ["won", "lost"]},
    ),
    "legs with their own odds beside the ticket's profit": (
        f"bet_id,date,type,pick,odds,stake,result,profit\n9,{D},acca,A,2,10,won,40\n9,{D},acca,B,2.5,10,won,40",
        {"odds": [5], "profit": [40]},
    ),
    "American odds that are all above evens": (
        f"date,odds,stake,result\n{D},150,1,W\n{D},200,1,L\n{D},125,1,L",
        {"odds": [2.5, 3, 2.25]},
    ),
    "the profit picks the odds": (
        f"date,odds,fill_odds,stake,pnl\n{D},2.5,2.2,10,12\n{D},2,1.9,10,-10\n{D},3,2.7,10,17",
        {"odds": [2.2, 1.9, 2.7]},
    ),
    "boosted odds on some rows": (
        f"date,price,boosted_price,stake,pnl\n{D},2,2.5,10,15\n{D},3,,10,20\n{D},3,4,10,30",
        {"odds": [2.5, 3, 4]},
    ),
    "a tournament as the event": (
        f"date,event,team1,team2,odds,stake,result\n{D},Major,Ash,Elm,2,1,W\n{D},Major,Oak,Fir,2,1,L",
        {"event": ["Ash v Elm", "Oak v Fir"]},
    ),
    "a column for each side": (
        "date,home,away,pick,home_odds,away_odds,close_home,close_away,stake,result\n"
        f"{D},Ash,Elm,Elm,1.5,2.8,1.6,2.5,10,won\n{D},Oak,Fir,home,1.9,2.1,1.8,2.2,10,lost",
        {"odds": [2.8, 1.9], "closing_odds": [2.5, 1.8], "closing_others": ["1.6", "2.2"]},
    ),
    "rows typed in afterwards": (
        "Date,Odds,Stake,Result,CreatedAt\n2026-03-01,2,1,won,2026-03-30T20:00:00",
        {"placed_at": [utc(2026, 3, 1)]},
    ),
    "dates without a year": (
        "day,odds,stake,result\nDec 30,2,1,W\nJan 2,2,1,L",
        {"placed_at": [utc(2025, 12, 30), utc(2026, 1, 2)]},
    ),
    "a close under another name": (
        f"date,odds,stake,result,close_coeff\n{D},2.1,10,won,2",
        {"closing_odds": [2]},
    ),
    "a close as a fair chance": (
        f"date,odds,stake,result,p_fair_close\n{D},+120,10,won,0.5",
        {"fair_odds": [2]},
    ),
    "the clv column is the close": (
        f"created_at,bet_name,odds,clv,stake,potential_payout,status,bet_profit\n"
        f"{D},Ash,150,125,10,25,won,15\n{D},Oak,-110,-125,11,21,lost,-11",
        {"closing_odds": [2.25, 1.8]},
    ),
    "closing lines that are lines": (
        f"Date,Pick,Odds,Risk,Result,Closing Line\n{D},Over 221.5,-110,11,W,224\n{D},Ash +7,-110,11,L,6.5",
        {"closing_line": [224, 6.5]},
    ),
    "net of tax": (
        f"date,odds,stake,status,net_result_pln\n{D},2.5,10,won,12\n{D},2,10,lost,-10",
        {"net_profit": [12, -10], "currency": ["PLN", "PLN"]},
    ),
    "a fee and a tax": (
        f"date,odds,stake,fee,tax,result\n{D},2,100,1.5,5,won\n{D},2,100,1.5,,lost",
        {"commission": [6.5, 1.5]},
    ),
    "a deposit and a withdrawal": (
        f"date,type,odds,amount,result,profit\n{D},deposit,,200,,200\n{D},bet,2,10,lost,-10"
        f"\n{D},Withdrawal,,-50,,-50",
        {"profit": [-10]},
    ),
    "rows that were only considered": (
        f"date,odds,stake,decision,result\n{D},2,10,BET,won\n{D},3,10,NO BET,won\n{D},4,0,BET,lost",
        {"odds": [2]},
    ),
    "free bets": (
        f"date,odds,stake,free_bet,result,return\n{D},5,10,yes,won,40\n{D},5,10,yes,lost,0"
        f"\n{D},5,10,no,won,50\n{D},5,0,yes,won,40",
        {"profit": [40, 0, 40, 40], "free_bet": [True, True, False, True]},
    ),
    "a row for each leg, with the ticket's odds": (
        f"bet_id,date,type,event,pick,odds,stake,result,profit\n7,{D},parlay,A v B,A,5,10,won,40"
        f"\n7,{D},parlay,C v D,C,5,10,won,40\n8,{D},single,E v F,E,2,10,lost,-10",
        {"legs": [2, None], "odds": [5, 2], "profit": [40, -10], "selection": ["A | C", "E"]},
    ),
    "a row for each leg, with its own odds": (
        f"parlay_id,date,pick,odds,closing_odds,stake,result,profit\np,{D},A,2,1.5,10,won,-10"
        f"\np,,B,3,2,,lost,\nq,{D},C,1.5,1.5,10,won,20\nq,,D,2,2,,won,\nq,,E,4,4,,void,"
        f"\nr,{D},F,2,2,10,won,50\nr,,G,3,3,,won,\ns,{D},H,2,2,10,won,30\ns,,I,2,2,,won,",
        {"odds": [6, 3, 6, 4], "closing_odds": [3, 3, 6, 4], "result": ["lost"] + ["won"] * 3},
    ),
    "each way": (
        f"date,odds,stake,e/w,terms,result,rule 4\n{D},11,10,y,1/5 1-2-3,placed,25p",
        {"bet_type": ["each way"], "place_terms": [0.2], "winners": [3], "rule_4": [0.25]},
    ),
    "bets at the starting price": (
        f"date,odds,BSP,stake,result\n{D},4,4,1,W\n{D},6.5,6.5,1,L\n{D},9,9,1,L\n{D},SP,3,1,L",
        {"at_close": [True] * 4, "odds": [4, 6.5, 9, 3]},
    ),
    "an open lay at the starting price, with its liability": (
        f"date,side,odds,liability,result\n{D},lay,3,20,W\n{D},lay,BSP,30,",
        {"at_close": [None, True], "odds": [3, None], "stake": [10, 30]},
    ),
    "a close under CL": (
        f"date,odds,stake,result,CL\n{D},2.1,1,W,2.05\n{D},4,1,L,4.2",
        {"closing_odds": [2.05, 4.2]},
    ),
    "football-data's closes beside the pick": (
        f"date,pick,odds,stake,result,PSCH,PSCD,PSCA\n{D},H,2.1,1,W,2.05,3.5,4\n{D},A,4,1,L,2,3.4,4.2",
        {"closing_odds": [2.05, 4.2]},
    ),
    "football-data's totals, which are for 2.5 goals alone": (
        f"date,pick,odds,stake,result,PC>2.5,PC<2.5\n{D},Under 2.5,2.1,1,W,1.8,2.05\n{D},Over 3.5,2.4,1,L,1.6,2.5",
        {"closing_odds": [2.05, None]},
    ),
    "football-data's handicaps": (
        "date,pick,line,odds,stake,result,AHCh,PCAHH,PCAHA\n"
        f"{D},Home,-0.5,2.1,1,W,-0.75,2.05,1.85\n{D},Away,0.5,1.9,1,L,-1,1.9,2",
        {"closing_odds": [2.05, 2]},
    ),
    "one outcome's close, which is not every pick's": (
        f"date,pick,odds,stake,result,PCAHH\n{D},Home,2.1,1,W,2.05\n{D},Away,1.9,1,L,2.1",
        {"closing_odds": None},
    ),
    "free stakes as flags": (
        f"date,odds,stake,result,Free Stake\n{D},2,10,W,N\n{D},4,5,L,Y",
        {"free_bet": [False, True], "stake": [10, 5]},
    ),
    "free stakes as amounts": (
        f"date,odds,stake,result,Free Stake\n{D},2,10,W,0\n{D},4,,L,5\n{D},3,20,W,20",
        {"free_bet": [None, True, True], "stake": [10, 5, 20]},
    ),
    "cash and bonus stakes side by side": (
        f"date,odds,stake_cash,stake_bonus,result,cash_profit\n{D},2,20,0,W,20\n{D},3,0,25,L,0\n{D},2,0,25,W,25",
        {"free_bet": [None, True, True], "stake": [20, 25, 25]},
    ),
    "a payout for each unit staked": (
        f"date,odds,bet_amnt,payout,result\n{D},+115,7,1.15,W\n{D},-180,9,0.56,L\n{D},-225,10,0.44,",
        {"profit": None, "stake": [7, 9, 10], "result": ["won", "lost", None]},
    ),
    "a payout that every bet would have, and no results": (
        "date,odds,stake,payout" + "".join(f"\n{D},{n},10,{n}0" for n in range(3, 8)),
        {"profit": None, "odds": [3, 4, 5, 6, 7]},
    ),
    "winnings that every bet would have, and no results": (
        "date,odds,stake,winnings" + "".join(f"\n{D},{n + 1},10,{n}0" for n in range(3, 8)),
        {"profit": None, "odds": [4, 5, 6, 7, 8]},
    ),
    "a payout that a run of favourites did have": (
        "date,odds,stake,payout" + f"\n{D},1.5,10,15" * 5,
        {"profit": [5] * 5},
    ),
    "a horse, which shows the sport": (
        f"date,Horse Name,odds,stake,result\n{D},Quick,2,10,W",
        {"sport": ["horse racing"]},
    ),
    "market ids that a spreadsheet took for numbers": (
        f"date,market_id,odds,stake\n{D},1.2345678,2,1\n{D},1.23456789,2,1\n{D},1.234567891,2,1",
        {"market_id": ["1.234567800", "1.234567890", "1.234567891"]},
    ),
    "a free bet that a real one earned": (
        f"date,odds,stake,profit,Free bet\n{D},2,10,-10,10\n{D},4,5,15,",
        {"free_bet": None, "profit": [-10, 15]},
    ),
    "the model's chance, as a percentage": (
        f"date,odds,stake,result,win_prob\n{D},2,1,W,55\n{D},4,1,L,27.5",
        {"model_prob": [0.55, 0.275]},
    ),
    "the model's chance, from its edge": (
        f"date,odds,stake,result,edge_pct\n{D},2,1,W,10\n{D},4,1,L,4",
        {"model_prob": [0.55, 0.26]},
    ),
    "the model's own fair odds beside a close": (
        f"date,model_prob,fair_odds,odds,closing_odds,stake,result\n{D},0.625,1.6,1.9,1.95,10,lost",
        {"model_prob": [0.625], "closing_odds": [1.95], "fair_odds": None},
    ),
    "fair odds that are now and then well short of the close": (
        "date,odds,fair_odds,closing_odds,stake,result\n"
        + "".join(
            f"{D},{o},{f},2,10,lost\n"
            for o, f in [(2, 2.05)] * 4 + [(2.1, 2.06)] * 4 + [(1.8, 1.88)] * 2
        ),
        {"fair_odds": None, "closing_odds": [2] * 10},
    ),
    "fair odds that are filled in before the start": (
        "placed_at,starts_at,odds,fair_odds,stake,result\n2026-05-30,2026-06-04,2.2,2,10,",
        {"model_prob": [0.5], "fair_odds": None},
    ),
    "a pick that looks like a date, and long odds": (
        f"starts_at,selection,odds,stake,result\n{D},May 2,15,1,won\n{D},May 3,15,1,won",
        {"selection": ["May 2", "May 3"], "odds": [15, 15]},
    ),
    "long odds in whole numbers": (
        f"date,odds,stake,result\n{D},34,1,won\n{D},51,1,won\n{D},26,1,won",
        {"odds": [34, 51, 26]},
    ),
    "the result is the score": (
        f"date,odds,stake,result,profit\n{D},2,10,1-0,-10\n{D},2,10,0-0,10\n{D},2,10,,0",
        {"profit": [-10, 10, None]},
    ),
    "stakes as shares of the bank, and a row of totals": (
        f"date,market_prob,stake,correct\n{D},0.5,2%,True\n{D},0.4,1.5%,False\nTotal,0.9,3.5%,",
        {"stake": [2, 1.5], "odds": [2, 2.5]},
    ),
    "a parlay's row written twice, and tags that look like more": (
        f"id,date,type,pick,odds,stake,tag:form\n7,{D},parlay,A + B,4,10,won\n7,{D},parlay,A + B,4,10,lost",
        {"odds": [4, 4], "legs": None, "result": None},
    ),
    "lays that only the headers show": (
        f"Date,Horse,Lay Odds,Liability,Result,P/L\n{D},Ash,4,30,won,10\n{D},Elm,5,20,lost,-20",
        {"side": ["lay", "lay"], "stake": [10, 5]},
    ),
    "reductions in per cent": (
        f"date,odds,stake,result,RF\n{D},10,1,won,25\n{D},10,1,won,0.8",
        {"reduction_factor": [0.25, 0.008]},
    ),
    "flags and counts for multiples and live bets": (
        f"date,pick,odds,stake,result,Parlay?,Selections,Live?\n{D},A,9,1,L,Yes,3,N\n{D},B,2,1,W,No,1,Y",
        {"bet_type": ["multiple", None], "legs": [3, 1], "in_play": [False, True]},
    ),
    "a closing line with its team and its price": (
        f"Date,Player,O/U,Odds,Risk,Result,Closing Line\n{D},Al,Over,-110,11,W,22.5 (-125)\n{D},Bo,Under,-110,11,L,Bo +2.5",
        {"closing_line": [22.5, 2.5], "closing_odds": [1.8, None], "selection": ["Over", "Under"]},
    ),
    "a fair price from when the bet was placed, beside a real close": (
        f"date,odds,fair_odds,close_odds,stake,result\n{D},2.1,2,2.25,1,W\n{D},1.9,1.6,1.5,1,L",
        {"fair_odds": None, "model_prob": [0.5, 0.625]},
    ),
    "a bookmaker's closing chance, which has its margin in it": (
        f"date,odds,closing_prob,stake,result\n{D},-110,0.5,1,W",
        {"fair_odds": None, "closing_odds": [2]},
    ),
    "bonus stakes marked in words": (
        f"date,bet_type,odds,wager,wager_type,result\n{D},single,2,10,bonus bet,Won\n{D},single,2,5,cash,Lost",
        {"free_bet": [True, None]},
    ),
    "dollars beside pounds": (
        f"date,odds,stake,result\n{D},2,£10,W\n{D},2,$100,L",
        {"currency": ["GBP", "USD"]},
    ),
    "picks with an opening price and no stake": (
        f"bet_id,logged_at,player_team,opponent_team,player_name,direction,odds_open,closing_odds,hit\n1,{D},Oak,Ash,Al,over,-125,-150,True",
        {"odds": [1.8], "event": ["Ash v Oak"], "result": ["won"]},
    ),
    "American odds that the profit in units shows": (
        f"date,odds,units,unit_size,result,result_units\n{D},100.0,1,25,won,1.0\n{D},140.0,1,25,lost,-1",
        {"odds": [2, 2.4], "stake": [1, 1]},
    ),
    "American odds beside the same as decimals": (
        f"date,odds,decimal_odds,stake\n{D},220,3.2,1",
        {"odds": [3.2]},
    ),
    "units that are the profit": (
        f"Date,Pick,Odds,Result,Units\n{D},A,+150,W,+1.5\n{D},B,-110,L,-1",
        {"stake": [1, 1], "profit": [1.5, -1]},
    ),
    "the horse's result beside a layer's profit": (
        f"Date,Lay Odds,Stake,Horse Result,P/L\n{D},4,10,Lost,10\n{D},5,10,Won,-40",
        {"profit": [10, -40], "side": ["lay", "lay"], "result": None},
    ),
    "my odds beside the opening ones": (
        f"Date,Opening Odds,My Odds,Stake,Result\n{D},2.4,2.1,10,W",
        {"odds": [2.1]},
    ),
    "legs that share a number": (
        f"Date,Parlay #,Pick,Odds,Stake,Result\n{D},1,A,2,10,W\n{D},1,B,2.5,10,L",
        {"odds": [5], "stake": [10], "result": ["lost"]},
    ),
    "where the horse finished": (
        f"date,odds,stake,result\n{D},4,1,1st\n{D},4,1,2nd\n{D},4,1,PU\n{D},4,1,Unplaced",
        {"result": ["won", "lost", "lost", "lost"]},
    ),
    "where a laid horse finished": (
        f"date,side,odds,stake,result\n{D},lay,4,1,1st\n{D},lay,4,1,2nd\n{D},lay,4,1,PU\n{D},back,4,1,1st",
        {"result": ["lost", "won", "won", "won"]},
    ),
    "an unmarked free winner, whose return lacks its stake": (
        f"Date,Odds,Stake,Result,Returned\n{D},3,10,Won,30\n{D},4,10,Won,30\n{D},2.5,10,Won,25\n{D},3,10,Lost,0\n{D},2,10,Won,10",
        {"profit": [20, 30, 15, -10, 0]},
    ),
    "five each way, as its losses show": (
        f"Date,Odds,E/W,Stake,Result,Profit\n{D},11,Y,5,Lost,-10\n{D},11,Y,5,Won,60\n{D},3,N,5,Lost,-5\n{D},3,N,5,Won,10\n{D},4,N,5,Lost,-5",
        {"stake": [10, 10, 5, 5, 5], "profit": [-10, 60, -5, 10, -5]},
    ),
    "five each way on most bets": (
        "Date,Odds,E/W,Stake,Result,Profit"
        + f"\n{D},11,Y,5,Lost,-10" * 4
        + f"\n{D},11,Y,5,Won,60\n{D},3,N,5,Lost,-5\n{D},3,N,5,Won,10",
        {"stake": [10, 10, 10, 10, 10, 5, 5]},
    ),
    "five each way, as its returns show": (
        f"Date,Odds,Bet Type,Stake,Result,Return\n{D},11,E/W,5,Won,70\n{D},11,E/W,5,Lost,0\n{D},3,Win,5,Won,15\n{D},4,Win,5,Won,20",
        {"stake": [10, 10, 5, 5], "profit": [60, -10, 10, 15]},
    ),
    "five each way, mostly placed": (
        "Date,Odds,E/W,Stake,Result,Return"
        + f"\n{D},11,Y,5,Placed,15" * 3
        + f"\n{D},11,Y,5,Won,70\n{D},11,Y,5,Lost,0",
        {"stake": [10] * 5, "profit": [5, 5, 5, 60, -10]},
    ),
    "half results in Spanish": (
        f"date,odds,stake,result\n{D},2,10,Medio ganada\n{D},2,10,Medio perdida",
        {"result": ["half_won", "half_lost"]},
    ),
    "a unit stake each way": (
        f"Date,Odds,E/W,Unit Stake,Result\n{D},11,Y,5,Lost\n{D},3,N,5,Won",
        {"stake": [10, 5]},
    ),
    "a unit stake that its losses show to be the whole outlay": (
        f"Date,Odds,E/W,Unit Stake,Result,Profit\n{D},11,Y,10,Lost,-10\n{D},3,N,5,Won,10",
        {"stake": [10, 5]},
    ),
    "a dead heat beside a commission rate": (
        f"date,odds,stake,result,profit,commission_rate\n{D},3,10,won,5,0.05",
        {"profit": [5], "net_profit": None},
    ),
    "a commission that only the winners show": (
        "date,odds,stake,result,profit" + f"\n{D},3,10,won,19\n{D},5,10,won,38" * 3,
        {"net_profit": [19, 38] * 3, "profit": None},
    ),
    "boosts on every winner": (
        "date,odds,stake,result,profit" + f"\n{D},3,10,won,26\n{D},3,10,lost,-10" * 3,
        {"profit": [26, -10] * 3},
    ),
    "lays marked before the pick, with the runner's status": (
        f"date,horse,odds,stake,result\n{D},Lay Ash,4,1,LOSER\n{D},Elm,4,1,LOSER",
        {"side": ["lay", None], "selection": ["Ash", "Elm"], "result": ["won", "lost"]},
    ),
    "a sport, its league and a player": (
        f"date,sport,league,player,odds,stake,result\n{D},Football,NFL,Al One,2,1,W",
        {"sport": ["Football / NFL"], "tag:league": ["NFL"], "player": ["Al One"]},
    ),
}


def typed(cell):
    return float(cell) if re.fullmatch(r"-?\d+(\.\d+)?", cell) else cell or None


def as_workbook(rows):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in [["My bets"], *rows]:
        book.active.append(list(map(typed, row)))
    book.save(file)
    return file.getvalue()


def as_european(rows):
    lines = (";".join(re.sub(r"^(-?\d+)\.(\d+)$", r"\1,\2", cell) for cell in row) for row in rows)
    return ("\r\n".join(lines) + "\r\n").encode("utf-16")


def as_json(rows):
    return json.dumps([dict(zip(rows[0], map(typed, row), strict=True)) for row in rows[1:]])


@pytest.mark.parametrize("kind", LOGS)
def test_a_log_is_read_without_settings_however_it_is_saved(kind):
    text, wanted = LOGS[kind]
    rows = list(csv.reader(text.splitlines()))
    for data in (text, as_european(rows), as_workbook(rows), as_json(rows)):
        got = read(data)
        assert (got.table.kind, got.rejects) == ("bets", {})
        for name, values in wanted.items():
            if values is None:
                assert name not in got.frame
            else:
                is_numbers = got.frame[name].dtype.is_float()
                assert got[name] == (pytest.approx(values) if is_numbers else values), name


# The text, the right answer, and what the columns must then hold.
UNCLEAR = {
    "cents without a profit": (
        f"date,price,stake,result\n{D},50,10,won\n{D},20,10,lost",
        {"odds_format": "cents"},
        {"odds": [2, 5]},
    ),
    "Hong Kong odds without a profit": (
        f"date,odds,stake,result\n{D},1.1,10,won\n{D},0.85,10,lost",
        {"odds_format": "hong_kong"},
        {"odds": [2.1, 1.85]},
    ),
    "a column that may be the stake": (
        f"date,odds,dosh,result\n{D},2,25,won\n{D},3,10,lost",
        {"columns": {"stake": "dosh"}},
        {"stake": [25, 10]},
    ),
    "a profit that counts the stake on wins": (
        "date,odds,stake,result,profit" + f"\n{D},3,10,lost,-10\n{D},3,10,won,45" * 3,
        {"ignore": ["profit"]},
        {"result": ["lost", "won"] * 3},
    ),
    "profits that follow from nothing": (
        "date,odds,stake,profit" + f"\n{D},3,10,1.5\n{D},3,10,-2\n{D},4,10,-7" * 2,
        {"trust_profit": True},
        {"profit": [1.5, -2, -7] * 2},
    ),
    "a size that may be contracts": (
        f"date,side,price,size,result\n{D},YES,0.25,40,won",
        {"columns": {"contracts": "size"}},
        {"stake": [10]},
    ),
    "how the market ended, or the bet": (
        f"date,side,price,stake,outcome\n{D},NO,0.5,10,1\n{D},YES,0.5,10,1",
        {"result_is": "winner"},
        {"result": ["lost", "won"]},
    ),
    "bets without stakes, and words that are not results": (
        "market_id,question,direction,entry_price,entry_timestamp,closing_price,outcome\n"
        f"1,Will it?,YES,0.4,{D},0.5,BEAT\n2,Will she?,YES,0.5,{D},0.4,MISSED",
        {"ignore": ["outcome"]},
        {"stake": [1, 1], "odds": [2.5, 2], "fair_odds": [2, 2.5]},
    ),
}


@pytest.mark.parametrize("kind", UNCLEAR)
def test_what_is_unclear_is_asked_and_the_answer_leads_to_the_right_figures(kind):
    text, answer, wanted = UNCLEAR[kind]
    with pytest.raises(UnclearFile) as refusal:
        read(text)
    assert answer in [choice.settings for choice in refusal.value.question.choices[:2]]
    got = read(text, **answer)
    assert ({name: got[name] for name in wanted}, got.rejects) == (wanted, {})


def test_a_cost_that_only_sales_have_does_not_make_the_other_rows_no_bets():
    text = "date,side,price,qty,cost_basis,realized_pnl,result\n" + f"{D},yes,0.4,10,,,WIN\n" * 5
    text += f"{D},yes,0.47,20,9.76,3.01,\n{D},yes,0.18,10,0.45,-0.28,WIN\n"
    with pytest.raises(UnclearFile, match=r"'cost_basis' .* is blank on most bets") as asked:
        read(text)
    got = read(text, **asked.value.question.choices[0].settings)
    assert (got["stake"], got.rejects) == ([4] * 5 + [9.4, 1.8], {})


def test_a_last_line_as_short_as_the_others_is_not_half_written():
    text = "date,odds,stake,result,notes" + f"\n{D},2,10,W" * 4
    assert (read(text)["stake"], list(read(text[:-3]).rejects)) == ([10] * 4, [5])


def test_a_stake_that_is_partly_free_needs_a_profit():
    got = read(f"date,odds,stake,result,Free Stake\n{D},2,10,W,\n{D},4,10,L,4")
    assert got.rejects == {3: "Free Stake '4' is not the whole stake, so the row needs a profit"}


def test_one_result_word_answered_does_not_load_the_winners_alone():
    text = f"date,odds,stake,result\n{D},2,1,Yay\n{D},2,1,Boo"
    with pytest.raises(UnclearFile, match="'Boo'") as refusal:
        read(text, results={"Yay": "won"})
    assert refusal.value.question.choices[0].settings == {"results": {"Boo": "lost"}}


def test_a_table_says_what_it_checked_left_out_skipped_and_did_not_use():
    got = read(
        "date,odds,stake,result,profit,in_play,fee_bps,secret\n"
        f"{D},2,10,won,10,maybe,20,x\n{D},3,10,won,7,no,20,x\n{D},2,10,lost,-10,no,20,x\n"
        f"{D},2,0,,,no,20,x\n{D},2,10,odd,,no,20,x\n",
        ignore=["secret"],
    )
    table = got.table
    assert table.checked == ["profit agrees with odds and stake on 2 of 3 bets"]
    assert (table.left_out, table.skipped) == ({"in_play": 1}, {"not placed": 1})
    assert (table.unused, got["unread"]) == ({"fee_bps": "a fee"}, [True, False, False])
    assert "'odd'" in table.questions[0].text and "tag:secret" not in got.frame


def test_a_comma_in_a_note_costs_no_row_but_one_elsewhere_is_not_mended():
    got = read(
        f"date,odds,stake,result,notes\n{D},2,10,won,red card, late goal\n{D},2,5,10,won,ok\n"
    )
    assert (got["tag:notes"], list(got.rejects)) == (["red card, late goal"], [3])


@pytest.mark.parametrize(("picks", "kind"), [("AB", "closes"), ("A", "bets")])
def test_prices_beside_closes_are_bets_unless_they_cover_whole_markets(picks, kind):
    rows = "".join(f"\n{D},{event},{pick},2.1,2" for event in "XY" for pick in picks)
    assert read("date,event,selection,odds,closing_odds" + rows).table.kind == kind


@pytest.mark.parametrize(("beaten", "field"), [(30, "model_prob"), (22, "fair_odds")])
def test_fair_odds_that_nearly_every_bet_beats_are_no_close(beaten, field):
    rows = (
        f"\n{D},{2 + n / 10 + (0.1 if n < beaten else -0.1):.1f},{2 + n / 10:.1f},1,W"
        for n in range(30)
    )
    got = read("date,odds,fair_odds,stake,result" + "".join(rows))
    assert {"model_prob", "fair_odds"}.intersection(got.frame.columns) == {field}


def test_one_models_own_fair_odds_leave_anothers_closes_alone():
    rows = "".join(
        f"\n{D},own,{n + 2.2},{n + 2},1,W\n{D},true,{n + 2},{n + 2.2},1,L" for n in range(20)
    )
    got = read("date,model,odds,fair_odds,stake,result" + rows)
    assert (got["fair_odds"][:2], got["model_prob"][:2]) == ([None, 2.2], [0.5, None])


@pytest.mark.parametrize(("profit", "is_kept"), [(65, True), (90, False)])
def test_a_reduction_is_dropped_if_the_odds_have_it_already(profit, is_kept):
    got = read(f"date,odds,stake,result,profit,reduction_factor\n{D},10,10,won,{profit},25%")
    assert ("reduction_factor" in got.frame) == is_kept


def test_betfairs_export_in_another_currency_and_without_its_first_column():
    got = read(
        "Settled;Description;Type;Odds;Stake (kr);Liability (kr);Profit/Loss (kr);Status\n"
        "14-Mar-26 17:00:00;Oak v Fir Oak-Match Odds | Betfair Bet ID 1:7 | Placed 14-Mar-26 08:00:00;"
        "Lay;2,5;10;15;-15;Lost\n"
    )
    assert (got.table.recognised, got["bet_id"], got["event"]) == (True, ["7"], ["Oak v Fir"])
    assert (got["placed_at"], got["odds"]) == ([utc(2026, 3, 14, 8)], [2.5])


def test_json_may_hold_bets_under_their_ids_or_in_a_list_for_each_state():
    bet = {"date": D, "odds": 2, "stake": 10}
    assert read(json.dumps({"b1": bet, "b2": bet | {"odds": 3}}))["odds"] == [2, 3]
    got = read(json.dumps({"open": [bet], "settled": [bet | {"result": "won"}]}))
    assert got["result"] == [None, "won"]


def answered(text, choice=0):
    """The file as read with one answer to its question, and how many answers were offered."""
    with pytest.raises(UnclearFile) as refusal:
        read(text)
    choices = refusal.value.question.choices
    return read(text, **choices[choice].settings), len(choices)


@pytest.mark.parametrize(
    ("text", "stakes", "profits"),
    [
        (
            f"date,race_no,bet_amount,refund_amount,profit\n{D},3,100,250,150\n{D},4,100,0,-100\n{D},7,200,120,-80",
            [100, 100, 200],
            [150, -100, -80],
        ),
        (
            f"date,market_home_prob,side,pnl\n{D},0.40,home,15\n{D},0.75,away,30\n{D},0.60,away,-10",
            [10, 10, 10],
            [15, 30, -10],
        ),
    ],
)
def test_no_column_is_offered_as_the_odds_unless_it_explains_the_winnings(text, stakes, profits):
    got, offered = answered(text)
    assert (offered, got["stake"], got["profit"], got["odds"]) == (1, stakes, profits, [None] * 3)


def test_a_numbered_pair_of_closes_is_asked_about():
    text = (
        f"date,game,pick,odds,stake,result,close_odds,close_odds2\n{D},A v B,under,2,1,lost,1.8,2.1"
    )
    assert answered(text)[0]["closing_odds"] == [1.8]
    assert "closing_odds" not in answered(text, 1)[0].rows[0]
    renamed = text.replace("close_odds,close_odds2", "close_over,close_under")
    assert read(renamed)["closing_odds"] == [2.1]


class TestWhatIsSettled:
    HEADER = "date,price,stake,result,pnl\n"
    SETTLED = HEADER + "25/10/2025,40,20,won,30\n25/10/2025,25,10,lost,-10\n"
    OPEN = HEADER + "01/11/2025,50,10,,\n"

    def test_serves_a_file_with_the_same_header(self):
        with pytest.raises(UnclearFile):
            read(self.OPEN)
        got = read(self.OPEN, memories=["not JSON", read(self.SETTLED).table.memory])
        assert (got["placed_at"], got["odds"]) == ([utc(2025, 11, 1)], [2])
        assert not got.table.reinterpreted

    def test_does_not_serve_one_with_another(self):
        with pytest.raises(UnclearFile):
            read(self.OPEN.replace("pnl", "profit"), memories=[read(self.SETTLED).table.memory])

    def test_yields_to_cells_that_prove_otherwise(self):
        text = self.HEADER + "10/25/2025,40,1,won,39\n01/11/2025,25,1,lost,-1\n"
        got = read(text, memories=[read(self.SETTLED).table.memory])
        assert (got["odds"], got["placed_at"][1]) == ([40, 25], utc(2025, 1, 11))
        assert got.table.reinterpreted

    def test_holds_as_a_file_grows(self):
        got = read(self.SETTLED + "01/11/2025,3,10,,\n", cursor=read(self.SETTLED).table.cursor)
        assert (got.table.appended, got["odds"]) == (True, [pytest.approx(100 / 3)])

    def test_stakes_that_turn_to_zero_are_rejected_rather_than_skipped(self):
        header, sound, broken = "date,odds,stake,result", f"\n{D},2,10,W", f"\n{D},2,0,L"
        assert read(header + sound + broken).table.skipped == {"not placed": 1}
        assert len(read(header + broken * 5).rejects) == 5
        known = read(header + sound * 20).table.memory
        assert list(read(header + sound + broken, memories=[known]).rejects) == [3]

    def test_a_leg_added_later_joins_its_multiple(self):
        first = f"bet_id,date,type,pick,odds,stake\n7,{D},parlay,A,4,10\n"
        got = read(first + f"7,{D},parlay,B,4,10\n", cursor=read(first).table.cursor)
        assert (got.table.appended, got["legs"]) == (False, [2])


def test_one_winner_does_not_prove_an_unknown_column_to_be_the_odds():
    with pytest.raises(UnclearFile, match="no column for odds"):
        read(f"date,p7,result,profit\n{D},0.4943,W,1.01\n{D},0.4687,L,-1\n{D},0.4716,L,-1")


def test_a_log_of_lines_without_odds_is_offered_the_usual_price():
    text = f"date,player,line,projection,pick,result\n{D},Al,14.5,19.6,over,win\n{D},Bo,8.5,6.2,under,loss"
    with pytest.raises(UnclearFile) as asked:
        read(text)
    values = asked.value.question.choices[0].settings["values"] | {"stake": 1}
    assert read(text, values=values)["odds"] == pytest.approx([1 + 100 / 110] * 2)


def test_closing_odds_are_not_scored_without_a_closing_line_that_stands_beside_them():
    rows = f"\n{D},Ash -3.5,1.91,10,won,1.95,-4.5\n{D},Elm +7,1.91,10,lost,1.87,8"
    text = "date,pick,odds,stake,result,closing_odds,Westgate opp consensus spread close" + rows
    with pytest.raises(UnclearFile, match="may be the line that the closing odds are for") as asked:
        read(text)
    assert read(text, **asked.value.question.choices[0].settings)["closing_line"] == [-4.5, 8]
    assert "closing_line" not in read(text, **asked.value.question.choices[1].settings).rows


def test_picks_with_no_stake_that_can_lose_money_are_not_free_bets():
    got = read(f"date,odds,stake,result,profit\n{D},2.2,10,W,12\n{D},3,0,L,-1\n{D},3,0,W,2")
    assert (got["profit"], sorted(got.rejects)) == ([12], [3, 4])


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ("0.5,0,won,,free bet,buy", "give its profit"),
        ("0.5,10,void,-10,,buy", "the whole stake was lost"),
        ("0.5,10,won,,,sell", "its purchase counts as held to the end"),
    ],
)
def test_a_row_whose_money_cannot_be_known_says_why(row, reason):
    got = read(f"date,price,stake,result,profit,type,side\n{D},0.4,10,won,15,,buy\n{D},{row}")
    assert reason in got.rejects[3]


def test_the_home_sides_handicap_is_turned_for_a_youth_team_too():
    text = f"date,event,pick,line,odds,stake\n{D},Ash U21 v Elm U21,Elm U21,-0.5,2,10"
    assert read(text, handicaps="home")["line"] == [0.5]


def test_a_price_beside_a_closing_line_is_read_however_late_it_first_appears():
    rows = [f"{D},Ash,-3.5,2,10,{close}" for close in ["-4"] * 1200 + ["-4 (-125)"]]
    got = read("\n".join(["placed_at,selection,line,odds,stake,closing_line", *rows]))
    assert (got["closing_line"][-1], got["closing_odds"][-2:]) == (-4, [None, 1.8])


@pytest.mark.parametrize("market", ["Win or Each Way", "Each Way", "To Be Placed"])
def test_a_second_place_that_may_have_paid_is_not_taken_for_a_loss(market):
    got = read(f"date,market,odds,stake,finish\n{D},{market},4,1,1st\n{D},{market},4,1,2nd")
    assert list(got.rejects) == [3]
    assert "may or may not be in the places" in got.rejects[3]
