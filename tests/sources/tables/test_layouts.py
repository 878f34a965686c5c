import io
import re

import polars as pl
import pytest

from monitor.columns import Rank
from monitor.errors import SourceError
from monitor.sources.tables import football_data_cells
from monitor.sources.tables.questions import UnclearFile
from tests.sources.tables.reading import read, utc

SETTLED = "Placed,Settled,Description,Type,Odds,Stake (£),Liability (£),Profit/Loss,Status\n"


@pytest.mark.parametrize(
    ("text", "currency"),
    [
        (
            SETTLED + "09-Sept-25 14:40:02,09-Sep-25 16:55:30,Ash v Elm Elm-Match Odds | "
            'Betfair Bet ID 1:412345678901,Lay,21.00,60.00," 1,200.00 "," -1,200.00 ",Lost',
            "GBP",
        ),
        (
            "Realizada,Resolvida,Descrição,Tipo,Cotações,Valor Apostado (R$),Risco (R$),"
            "Lucro/Perda,Status\n09-set-25 14:40:02,09-set-25 16:55:30,Ash x Elm Elm-Match Odds | "
            'ID Aposta Betfair 1:412345678901 | Dispositivo web,Contra,21.00,60.00," 1,200.00 ",'
            '" -1,200.00 ",Perdidas',
            "BRL",
        ),
        (
            "Piazzata,Chiuse,Dettagli,Tipo,Quota,Puntata (€),Responsabilità (€),Profitto/Perdita,"
            "Stato\n09-set-25 14:40:02,09-set-25 16:55:30,Ash - Elm Elm-Match Odds | "
            'ID scommessa Betfair 1:412345678901,Banca,21.00,"60,00"," 1.200,00 "," -1.200,00 ",'
            "Persa",
            "EUR",
        ),
    ],
    ids=["English", "Portuguese", "Italian"],
)
def test_betfairs_settled_bets(text, currency):
    got = read(text.encode("utf-8-sig"), timezone="Europe/London")
    assert (got.table.layout, got.table.rank) == ("Betfair settled bets", Rank.VENUE_EXPORT)
    wanted = {
        "bet_id": "412345678901",
        "id_venue": "betfair",
        "venue": "betfair",
        "placed_at": utc(2025, 9, 9, 13, 40, 2),
        "selection": "Elm",
        "market": "Match Odds",
        "side": "lay",
        "odds": 21,
        "stake": 60,
        "profit": -1200,
        "result": "lost",
        "currency": currency,
    }
    assert got.rows[0].items() >= wanted.items()


@pytest.mark.parametrize(
    ("event", "selection", "market"),
    [
        ("Al-Ash v Elm Park", "Under 2.5 Goals", "Over/Under 2.5 Goals"),
        ("Ash Town v Elm Town", "Ash Town", "Match Odds"),
        ("Ash Town v Elm Town", "Elm Town -1.5", "Asian Handicap"),
        ("Ash v Elm", "The Draw", "Match Odds"),
        ("Ash v Elm", "1 - 0", "Correct Score"),
        ("Ash v Elm", "Ash/Elm", "Half Time/Full Time"),
        ("Ash v Elm", "Draw/Ash", "Half Time/Full Time"),
        ("Ash - Elm", "Over 1,5", "1º tempo - Totale goal 1,5"),
        ("21:24 Angle Park", "5. Quick Dog", "Win"),
        ("14:10 Market Rasen", "Slow Horse", "Place"),
        ("Some Open 2026 A Golfer", None, "Winner"),
    ],
)
def test_a_description_is_split_into_its_names(event, selection, market):
    text = " ".join(filter(None, [event, selection])) + f"-{market} | Betfair Bet ID 1:4"
    got = read(SETTLED + f'07-Mar-26 14:41:09,07-Mar-26 16:55:30,"{text}",Back,2,5, -- ,5,Won')
    assert (got["event"], got["selection"], got["market"]) == ([event], [selection], [market])


def test_betfairs_bet_history():
    got = read(
        "Mercado,Seleção,Tipo de lance,ID da Aposta,Aposta realizada,,Persistência,"
        "Probabilidades req.,Aposta (R$),Responsabilidade (R$),"
        "Média de probabilidades correspondidas,Lucro/Prejuízo (R$)\n"
        "Futebol / Ash x Elm / Mais/Menos de 2.5,Mais de 2.5,A favor,412345678902,07-fev-26 14:41,"
        ",C,2.2,8.00,,2.26,(8.00)\n"
    )
    assert got.rows == [
        {
            "bet_id": "412345678902",
            "id_venue": "betfair",
            "venue": "betfair",
            "placed_at": utc(2026, 2, 7, 14, 41),
            "sport": "Futebol",
            "event": "Ash x Elm",
            "market": "Mais/Menos de 2.5",
            "selection": "Mais de 2.5",
            "side": "back",
            "odds": 2.26,
            "stake": 8,
            "profit": -8,
            "currency": "BRL",
        }
    ]


@pytest.mark.parametrize(
    "header",
    [
        "Market,Start time,Settled date,Profit/Loss (£)",
        "Mercado,Hora de inicio,Data da última resolução,Lucro/Perda (R$)",
        "Date,Description,Cash In (£),Bonus In (£),Cash Out (£),Bonus Out (£),Cash Balance (£)",
    ],
)
def test_betfairs_other_downloads_are_refused_with_the_one_to_get(header):
    with pytest.raises(SourceError, match="download the settled bets"):
        read(header + "\n1,2,3,4\n")


def test_starting_prices_know_their_places_but_a_dead_heat_adds_none(small_blocks):
    races = {11: ([1.5] * 2 + [3] * 2, 2), 12: ([4] * 4, 2), 13: ([2, 2, ""], 1)}
    lines = [
        f"2000000{race},UK / Ash,1m,07-08-2025 14:10,{runner},Horse,{int(runner < paid)},{price}\n"
        for race, (prices, paid) in races.items()
        for runner, price in enumerate(prices)
    ]
    header = "event_id,menu_hint,event_name,event_dt,selection_id,selection_name,win_lose,bsp\n"
    got = read(header + "".join(lines[::2] + lines[1::2]), timezone="Australia/Sydney")
    assert set(got.frame.select("market_id", "winners").rows()) == {
        ("1.200000011", 2),
        ("1.200000012", 1),
        ("1.200000013", 1),
    }
    assert set(got.frame.select("starts_at", "source").rows()) == {(utc(2025, 8, 7, 13, 10), "bsp")}
    assert (got.frame.height, got.rejects, got.table.cursor) == (10, {}, None)


def test_starting_prices_survive_commas_in_names():
    got = read(
        "event_id,menu_hint,event_name,event_dt,selection_id,selection_name,win_lose,bsp\n"
        "1,Ash,A1, Final,01-02-2025 13:10,1,Quick,1,2\n"
        "1,Ash,A1, Final,01-02-2025 13:10,2,Go, Go,0,2\n"
    )
    assert (got["market"], got["selection"]) == (["A1, Final"] * 2, ["Quick", "Go, Go"])


def test_real_starting_prices(real_data):
    got = read((real_data / "betfair" / "dwbfpricesauswin10032023.excerpt.csv").read_bytes())
    runner = got.frame.filter(market_id="1.211006011", selection_id="53371642")
    assert runner.select("closing_odds", "starts_at").row(0) == (9.92566825, utc(2023, 3, 9, 6, 45))


FLUMINE = (
    "bet_id,strategy_name,market_id,selection_id,trade_id,date_time_placed,price,price_matched,"
    "size,size_matched,profit,side,order_status\n"
)


def order(bet_id=312345678901, price=3.5, matched=4.0, profit=-9.6):
    return (
        f"{bet_id},Steam,1.200000100,55,t,2025-07-01 13:50:02.123456,{price},3.4,10.0,{matched},"
        f"{profit},LAY,Execution complete\n"
    )


def test_flumines_log_counts_what_was_matched():
    text = FLUMINE + order() + order(matched=0.0) + order(price="") + order(profit=0.0)
    got = read(text, timezone="Europe/London")
    assert (got.table.rank, got["row"], got.rejects) == (Rank.BOT_LOG, [2, 4, 5], {})
    assert (got["at_close"], got["profit"]) == ([False, True, False], [-9.6, -9.6, None])
    wanted = {"model": "Steam", "id_venue": "betfair", "odds": 3.4, "stake": 4, "side": "lay"}
    assert (
        got.rows[0].items() >= {**wanted, "placed_at": utc(2025, 7, 1, 13, 50, 2, 123456)}.items()
    )


def test_a_lay_whose_size_is_its_liability_was_struck_at_the_close():
    assert read(FLUMINE + order(price=5, matched=4.17))["at_close"] == [True]


def test_a_simulated_order_is_a_paper_bet_without_an_id():
    text = FLUMINE + order(bet_id=100000000001)
    row = read(text).rows[0]
    assert row["paper"] and "typed_at" in row and not row.keys() & {"bet_id", "id_venue"}
    assert read(text, values={"paper": False})["paper"] == [False]


def test_oddsjam():
    got = read(
        "created_at,sportsbook,event_name,market_name,bet_name,odds,clv,stake,status,bet_profit\n"
        '"03/04/2026, 12:00 EST",Book,Ash vs Elm,Moneyline,Ash,150,125,10,won,15\n'
    )
    assert (got.table.layout, got["odds"], got["closing_odds"]) == ("OddsJam", [2.5], [2.25])
    assert got["placed_at"] == [utc(2026, 3, 4, 17)]


def test_pikkit():
    got = read(
        "bet_id,sportsbook,type,status,odds,closing_line,ev,amount,profit,time_placed,"
        "time_placed_iso,bet_info,leagues\n"
        "a,Novig,straight,SETTLED_CASH_OUT,2.20,2.00,0.1,10.005,3,03/01/2025 18:00:00 GMT,"
        "2025-03-01T18:00:00.000Z,Over 5.5,NHL\n"
        "b,Novig,parlay,PLACED,150,,,5,0.00,03/01/2025 18:00:00 GMT,2025-03-01T18:00:00.000Z,A,\n"
    )
    columns = got.frame.select("result", "odds", "closing_odds", "stake", "profit", "tag:leagues")
    assert columns.rows() == [
        ("cashed_out", 2.2, 2, 10.005, 3, "NHL"),
        ("open", 150, None, 5, None, None),
    ]


SEASON = (
    "Div,Date,Time,HomeTeam,AwayTeam,PSCH,PSCD,PSCA,AvgCH,AvgCD,AvgCA,PC>2.5,PC<2.5,"
    "AHCh,PCAHH,PCAHA\n"
)


def match(day="17/08/2024", pinnacle="2,3.6,4"):
    return f"E0,{day},15:00,Ash,Elm,{pinnacle},1.9,3.5,3.9,1.8,2.1,-0.25,2.01,1.91\n"


def test_a_football_match_becomes_a_close_for_each_outcome():
    got = read(SEASON + match() + ",,,,,\n")
    assert got.frame.select("market", "selection", "line", "closing_odds").rows() == [
        ("match odds", "home", None, 2),
        ("match odds", "draw", None, 3.6),
        ("match odds", "away", None, 4),
        ("totals", "over", 2.5, 1.8),
        ("totals", "under", 2.5, 2.1),
        ("handicap", "home", -0.25, 2.01),
        ("handicap", "away", 0.25, 1.91),
    ]
    assert set(got.frame.select("row", "event", "starts_at", "start_is_day", "source").rows()) == {
        (2, "Ash v Elm", utc(2024, 8, 17, 14), False, "pinnacle")
    }


@pytest.mark.parametrize(
    ("row", "books"),
    [
        (match(pinnacle="2,,4"), None),
        (match(pinnacle="2,#REF!,4"), None),
        (match(pinnacle="2.4,4,4"), None),
        (match(day="23/07/2025"), None),
        (match(), ["average", "pinnacle"]),
    ],
)
def test_the_first_usable_book_prices_the_whole_market(row, books):
    got = read(SEASON + row, **({"books": books} if books else {}))
    assert got.frame.filter(market="match odds").select("source", "closing_odds").rows() == [
        ("average", 1.9),
        ("average", 3.5),
        ("average", 3.9),
    ]


def test_a_match_with_a_bad_date_is_rejected_once():
    assert list(read(SEASON + match(day="31/02/2024") + match()).rejects) == [2]


def test_every_odd_football_file_is_read_or_refused_with_its_cause(real_data):
    closes = {"1314_T1": 304 * 3, "1819_SC0": 228 * 3, "2223_N1": 306 * 7}
    for path in (real_data / "football-data" / "odd").iterdir():
        if path.stem in closes:
            got = read(path.read_bytes())
            assert (got.frame.height, got.rejects) == (closes[path.stem], {})
        else:
            cause = "web page" if path.stem == "9394_B1" else "has no closing odds"
            with pytest.raises(SourceError, match=cause):
                read(path.read_bytes())


def test_a_ragged_football_files_cells_are_all_there(real_data):
    data = (real_data / "football-data" / "odd" / "0304_E0.csv").read_bytes()
    cells = football_data_cells(io.BytesIO(data))
    assert cells.height == 380
    assert cells.select("HomeTeam", "FTR", "B365H").row(0) == ("Arsenal", "H", "1.4")
    assert set(cells.dtypes) == {pl.String}


def test_an_extra_league_is_read_despite_its_misspelt_header(real_data):
    got = read((real_data / "football-data" / "new" / "JPN.csv").read_bytes(), books=["bet365"])
    assert got.frame.height and set(got["source"]) == {"bet365"}


BSP = (
    "event_id,menu_hint,event_name,event_dt,selection_id,selection_name,win_lose,bsp\n"
    "211006011,Ash,1m,01-02-2025 13:10,1,Quick,1,1.25\n"
    "211006011,Ash,1m,01-02-2025 13:10,2,Slow,1,1.333\n"
)


@pytest.mark.parametrize(
    "text",
    [SEASON + match(), FLUMINE + order(matched=0.0) + order(profit=0.0) + order(profit=1.125), BSP],
)
def test_an_export_saved_again_with_decimal_commas_and_other_capitals(text):
    header, _, rows = text.replace(",", ";").partition("\n")
    again = read(header.swapcase() + "\n" + re.sub(r"(;-?\d+)\.(?=\d+[;\n])", r"\1,", rows))
    assert again.rows == read(text).rows != []


def test_starting_prices_whose_ids_were_floats():
    assert read(BSP.replace("011,", "011.0,"))["market_id"] == ["1.211006011"] * 2


@pytest.mark.parametrize(
    ("odds", "stake", "wanted"),
    [
        ("2,20", "10,005", 10.005),
        ("2,20", "1.100", 1100),
        ("2.20", "10.005", 10.005),
        ("2.20", "1,100", 1100),
        ("2", "10.005", 10.005),
    ],
)
@pytest.mark.parametrize("options", [{}, {"decimal_mark": ","}])
def test_an_exports_own_cells_show_its_decimal_mark(odds, stake, wanted, options):
    header = "sportsbook;status;odds;amount;profit;time_placed_iso;bet_info\n"
    got = read(f"{header}Novig;PLACED;{odds};{stake};0;2025-03-01T18:00:00Z;Ash\n", **options)
    assert (got.table.layout, got["stake"]) == ("Pikkit", [wanted])


@pytest.mark.parametrize("line", ["−0.25", "(0.25)", "0.25-"])
def test_a_football_handicap_with_another_minus_keeps_its_closes(line):
    assert read(SEASON + match().replace("-0.25", line))["line"][-2:] == [-0.25, 0.25]


@pytest.mark.parametrize("marks", [".,", ",."])
def test_thousands_in_an_export_that_a_spreadsheet_has_formatted(marks):
    def written(header, *rows):
        return read(header + "\n" + "\n".join(rows).translate(str.maketrans(".,", marks)) + "\n")

    got = written(
        "market_id;selection_id;date_time_placed;price_matched;size_matched;profit;side",
        "1.234567891;7;2025-09-09 14:40:02;2.5;1,200;1,800;BACK",
        "1.234567892;7;2025-09-09 15:40:02;3;1,000.50;-1,000.50;BACK",
    )
    assert (got["stake"], got["profit"]) == ([1200, 1000.5], [1800, -1000.5])
    got = written(
        "marketName;action;usdcAmount;tokenAmount;tokenName;timestamp;winner",
        "Rain?;Buy;1,200;2,400;No;1779016769;No",
        "Snow?;Buy;2.5;10;No;1779016769;No",
    )
    assert (got["stake"], got["odds"]) == ([1200, 2.5], [2, 4])


@pytest.mark.parametrize(
    ("rows", "odds", "stakes", "profits"),
    [
        (["1.2345678;1,000.00;2;-2", "1.2345679;2.5;11.125;-11.125"], [1000, 2.5], [2, 11.125], []),
        (
            ["1.2345678;3;10,5;-10,5", "1.2345679;3;2,125;4,25"],
            [3, 3],
            [10.5, 2.125],
            [-10.5, 4.25],
        ),
        (["1.2345678;2.5;1,200,000;1,800,000"], [2.5], [1_200_000], [1_800_000]),
        (["1,234567891;3;1.200;2.400"], [3], [1200], [2400]),
    ],
)
def test_the_whole_of_flumines_log_shows_its_decimal_mark(rows, odds, stakes, profits):
    header = "market_id;price_matched;size_matched;profit;selection_id;date_time_placed;side\n"
    got = read(header + "".join(f"{row};7;2025-09-09 14:40:02;BACK\n" for row in rows))
    assert (got["odds"], got["stake"]) == (odds, stakes)
    assert got["profit"] == (profits or [-stake for stake in stakes])


def test_a_comma_in_an_export_that_nothing_explains_is_asked_about():
    header = "marketName;action;usdcAmount;tokenAmount;tokenName;timestamp;winner\n"
    text = header + "Rain?;Buy;1,125;2,250;No;1779016769;No\n"
    with pytest.raises(UnclearFile, match="decimal comma"):
        read(text)
    assert [read(text, decimal_mark=mark)["stake"] for mark in ",."] == [[1.125], [1125]]
    assert read(text.replace("1,125;2,250", "1.125;2.375"))["stake"] == [1.125]
    with pytest.raises(UnclearFile, match="decimal comma"):
        read(text.replace("1,125;2,250", "1.200;2.400"))
