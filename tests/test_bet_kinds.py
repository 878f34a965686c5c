"""Racing, multiples and free bets. The expected values are worked by hand."""

import polars as pl
import pytest

from monitor.scoring import pipeline
from monitor.scoring.events import per_event
from monitor.service import explanation_text, rescore
from monitor.service.explain import explain_row
from tests.harness import bet

approx = pytest.approx
START = "2024-03-02T15:00:00Z"


def worked(desk, bets, closes=()):
    desk.drop("bets.csv", bets)
    if closes:
        desk.drop("closes.csv", closes)
    state = desk.cycle()
    assert state["rejected"] == state["unreadable_files"] == []
    with desk.home.open() as ledger:
        return pl.concat(rescore.in_batches(ledger, desk.home.settings())).sort("row")


def scored(desk, bets, closes=()):
    """The scored bets, in the order of the file."""
    return pipeline.scored_bets(worked(desk, bets, closes))


def values(bets):
    """Each bet's CLV, or its reason for having none."""
    return [why or approx(clv, abs=2e-4) for clv, why in bets.select("clv", "unscored").rows()]


def runner(race, name="Arkle", **cells):
    return bet(event=f"Ascot {race}", selection=name, **cells)


class TestStartingPrices:
    def test_a_days_prices_that_all_equal_the_bsp_were_struck_at_it(self, desk):
        bets = [runner(n, model="sp", odds=odds, bsp=odds) for n, odds in enumerate((4, 6.2))]
        bets += [runner(n, model="early", odds=4, bsp=bsp) for n, bsp in enumerate((4, 3.2, 5))]
        bets += [runner(n, model="odd", odds=4.37, bsp=bsp) for n, bsp in enumerate((4.37, 3.8))]
        assert values(scored(desk, bets)) == ["at_close", "at_close", 0, 0.25, -0.2, 0, 0.15]

    def test_a_price_that_no_offer_could_have_is_the_bsp(self, desk):
        ids = {"market_id": "1.200000100", "selection_id": "1"}
        bets = [bet(**ids, model="limit", odds=7.43), bet(**ids, model="offer", odds=7.4)]
        closes = [{**ids, "closing_odds": 7.4321, "source": "bsp"}]
        assert values(scored(desk, bets, closes)) == ["at_close", 7.4 / 7.4321 - 1]


class TestNonRunners:
    def test_a_stated_cut_is_of_the_price_at_an_exchange_and_else_of_the_winnings(self, desk):
        cut = {"odds": 10, "bsp": 7.5, "reduction_factor": "25%"}
        bets = scored(
            desk,
            [
                runner(1, **cut),
                runner(2, **cut, result="lost"),
                runner(3, **cut, side="lay", result="lost"),
                runner(4, **cut, venue="Coral"),
                runner(5, **cut, market="To Be Placed"),
                runner(6, odds=10, bsp=7.5, rule_4=0.25),
            ],
        )
        assert bets["profit"].to_list() == [65, -10, -65, 67.5, 67.5, 67.5]
        assert values(bets) == [0, 0, 0, *[7.75 / 7.5 - 1] * 3]

    def test_a_price_that_was_paid_in_full_is_not_cut_again(self, desk):
        cut = {"reduction_factor": "25%", "bsp": 7}
        bets = [
            runner(1, **cut, odds=7.5, profit=65),
            runner(1, "Denman", **cut, odds=7.7, result="lost", profit=-10),
            runner(2, **cut, odds=10, profit=65),
            runner(3, **cut, odds=10, profit=65),
        ]
        assert values(scored(desk, bets)) == [7.5 / 7 - 1, 0.1, 7.5 / 7 - 1, 7.5 / 7 - 1]

    def test_a_short_payout_cuts_its_race_and_casts_doubt_on_the_others(self, desk):
        lost = {"result": "lost", "profit": -10}
        bets = worked(
            desk,
            [
                runner(1, odds=10, profit=70, bsp=7.9),
                runner(1, "Denman", odds=5, **lost, bsp=4.1),
                runner(2, odds=5, **lost, bsp=4),
                runner(3, odds=10, profit=40, bsp=8),  # A dead heat.
                runner(4, odds=10, profit=90, bsp=8),
            ],
        )
        assert values(pipeline.scored_bets(bets)) == [8 / 7.9 - 1, 4 / 4.1 - 1, 0.25, 0.25, 0.25]
        assert bets["estimated"].to_list() == [True, True, False, False, False]
        # The winner was paid 20 short, of which the race's own bets account for 20/7.9 + 10/4.1.
        assert per_event(bets)["doubt_below"].sum() == approx(1.5 * (20 - 20 / 7.9 - 10 / 4.1))

    def test_betfairs_factors_cut_only_bets_matched_before_the_withdrawal(self, desk):
        ids = {"market_id": "1.200000100", "selection_id": "1", "venue": "betfair"}
        closes = [
            {"market_id": "1.200000100", "selection_id": runner, "source": source, **cells}
            for source in ("bsp", "betfair")
            for runner, cells in {
                "1": {"closing_odds": 5},
                "2": {"closing_odds": 1.25},
                "3": {"reduction_factor": 0.162, "removed_at": "2024-03-02T13:00Z"},
                "4": {"reduction_factor": 0.02, "removed_at": "2024-03-02T13:00Z"},
            }.items()
        ]
        bets = [
            bet(**ids, odds=8.6, result="lost"),
            bet(**ids, odds=7.21, result="lost"),  # As Betfair reports it, once cut.
            bet(**ids, odds=5.5, result="lost", placed_at="2024-03-02T14:00Z"),
        ]
        assert values(scored(desk, bets, closes)) == [8.6 * 0.838 / 5 - 1, 7.21 / 5 - 1, 0.1]


class TestEachWay:
    TERMS = {"bet_type": "Each way", "odds": 11, "stake": 20, "place_terms": 0.2}

    def test_both_halves_are_settled_and_valued(self, desk):
        closes = {"bsp": 10, "place_closing_odds": 2.5}
        bets = [
            *(
                runner(n, **self.TERMS, **closes, result=result)
                for n, result in enumerate(("won", "placed", "lost"))
            ),
            runner(4, **self.TERMS, bsp=10, result="lost"),
            runner(5, **self.TERMS, result="lost"),
        ]
        bets = scored(desk, bets)
        assert bets["profit"].to_list() == [120, 10, -20, -20, -20]
        assert values(bets) == [0.15, 0.15, 0.15, "each_way", "each_way"]  # Of +10% and +20%.

    def test_the_place_close_must_be_for_as_many_places(self, desk):
        race = {"event": "Ascot 1", "selection": "Arkle", "starts_at": START, "source": "bsp"}
        closes = [
            {**race, "market": "win", "closing_odds": 10},
            {**race, "market": "place", "closing_odds": 2.5, "winners": 3},
        ]
        bets = [runner(1, **self.TERMS, winners=places) for places in (3, 2)]
        bets[1]["stake"] = 10
        assert values(scored(desk, bets, closes)) == [0.15, "each_way"]

    def test_an_exchanges_markets_are_joined_by_the_runners_id(self, desk):
        horse = {"selection_id": "7", "starts_at": START}
        closes = [
            {**horse, "market_id": f"1.20000010{n}", "market": name, "source": "bsp"}
            | {"closing_odds": odds, "winners": n}
            for n, name, odds in ((1, "2m Hcap", 10), (2, "2 TBP", 4), (3, "To Be Placed", 2.5))
        ]
        bets = [bet(**self.TERMS, **horse, market_id="1.200000109", winners=3)]
        assert values(scored(desk, bets, closes)) == [0.15]


class TestMultiples:
    def test_each_leg_has_its_margin(self, desk):
        desk.settings('[closes]\nmargin = "4.76%"')
        kinds = [
            {"legs": 4},
            {"bet_type": "4-fold"},
            {"market": "4 Leg Parlay"},
            {"legs": 4, "closing_margin": "20.44%"},
            {"bet_type": "Parlay"},
            {"bet_type": "Yankee", "legs": 4},
            {"bet_type": "Treble", "closing_odds": ""},
            {"market": "Double chance"},
        ]
        bets = [
            runner(n, **{"odds": 15.0, "closing_odds": 13.28, "profit": 140} | k)
            for n, k in enumerate(kinds)
        ]
        bets = scored(desk, bets)
        assert values(bets) == [*[-0.0622] * 4, "legs_unknown", "legs_unknown", "multiple", 0.0782]
        assert bets["legs"].to_list() == [4, 4, 4, 4, None, None, 3, None]

    def test_legs_take_their_closes_from_a_feed(self, desk):
        closes = [
            {"event": event, "selection": side, "closing_odds": 1.9, "starts_at": start}
            for event, start in (("A v B", START), ("C v D", "2024-03-03T15:00Z"))
            for side in ("home", "away")
        ]
        bets = [
            bet(event="A v B | C v D", selection="A | D", legs=2, odds=4.2),
            bet(event="A v B | E v F", selection="A | F", legs=2, odds=4.2),
            bet(event="A v B", selection="A", bet_type="parlay", odds=4.2),
        ]
        assert values(scored(desk, bets, closes)) == [0.05, "multiple", "multiple"]

    def test_margins_are_set_by_market_or_bet_type(self, desk):
        desk.settings(
            '[closes]\nmargin = "1%"\n[closes.margins]\nspreads = "2%"\nprops = "8%"\n'
            '"passing yards" = "6%"\nparlays = "5%"\nteaser = "10%"'
        )
        kinds = [
            {"market": "Point Spread", "line": -3},
            {"market": "Rebounds", "player": "Al One"},
            {"market": "Passing Yards", "player": "Al One"},
            {"legs": 2},
            {"legs": 2, "bet_type": "Teaser"},
            {"market": "moneyline"},
        ]
        bets = worked(desk, [runner(n, closing_odds=1.9, **k) for n, k in enumerate(kinds)])
        margins = 1.02, 1.08, 1.06, 1.05**2, 1.1**2, 1.01
        assert values(pipeline.scored_bets(bets)) == [2 / 1.9 / margin - 1 for margin in margins]
        # A fifth of the margin, on an expected return of about 10.
        assert bets["doubt_below"][0] == approx(0.04, abs=0.002)


def test_a_free_bet_risks_nothing_and_proves_nothing(desk):
    free = {"free_bet": "yes", "odds": 4, "fair_odds": 3}
    bets = worked(
        desk,
        [
            runner(1, **free),
            runner(2, **free, result="lost"),
            runner(3, **free, result="lost", profit=-10),
            runner(4, odds=4, bet_type="Free bet", result="lost"),
            runner(5, odds=4, fair_odds=5),
        ],
    )
    assert bets["net"].to_list() == [30, 0, 0, 0, 30]
    sums = per_event(bets).select("bets", "free_bet", "staked", "profit", "free_profit", "clv")
    assert sums.sum().row(0) == approx((1, 4, 10, 30, 30, -2))


def test_commission_is_found_within_a_net_profit(desk):
    cells = {"venue": "Betfair", "odds": 5, "fair_odds": 4.9, "result": ""}
    bets = [
        runner(n, **cells, model=column, **{column: amount})
        for column in ("net_profit", "profit")
        for n, amount in enumerate((38, -10), len(column))
    ]
    bets = scored(desk, bets)
    assert bets["profit"].to_list() == [38, -10] * 2
    assert bets["net_clv"].to_list() == approx([-0.0204] * 4, abs=1e-4)


def test_a_fee_on_every_bet_comes_off_clv_in_full(desk):
    paid = [("won", {"commission": 0.35}), ("lost", {"commission": 0.35})]
    paid += [("won", {"net_profit": 9.65}), ("lost", {"net_profit": -10.35})]
    bets = [runner(n, fair_odds=1.96, result=r, **cells) for n, (r, cells) in enumerate(paid)]
    bets = scored(desk, bets)
    assert (bets["clv"] - bets["net_clv"]).mean() == approx(0.035, abs=0.001)


def test_a_kind_of_bet_is_known_wherever_it_is_written(desk):
    cells = [
        {"selection": "4-leg parlay"},
        {"event": "Parlay #12"},
        {"selection": "Ash ML + Oak ML + Yew -3"},
        {"selection": "Ash | Oak"},
        {"bet_type": "Múltipla"},
        {"selection": "Arkle e/w"},
        {"selection": "Al One over 30.5 Points + Rebounds"},
        {"event": "Ash v Elm, 2nd leg", "selection": "Ash + 1.5"},
        {"bet_type": "Risk Free Bet"},
        {"bet_type": "Free Play"},
        {"bet_type": "Live"},
        {"market": "Place", "fair_odds": 5},
    ]
    usual = {"odds": 2.1, "fair_odds": 2}
    bets = scored(desk, [runner(n, **usual) | each for n, each in enumerate(cells)])
    assert bets["bet_type"].to_list() == ["multiple"] * 5 + ["each_way"] + ["single"] * 6
    assert bets["legs"][:5].to_list() == [4, None, 3, 2, None]
    assert values(bets)[8:] == [0.05, "free_bet", "in_play", "other_rules"]


def test_a_qualifier_for_a_free_bet_loses_its_own_stake(desk):
    kinds = "Free bet qualifier", "Qualifying bet for free bet", "Free-bet", "FB"
    bets = [runner(n, bet_type=kind, stake=10, result="lost") for n, kind in enumerate(kinds)]
    assert scored(desk, bets)["profit"].to_list() == [-10, -10, 0, 0]


def test_a_multiples_legs_are_counted_however_they_are_written(desk):
    legs = {"Four-fold": 4, "Parlay (4)": 4, "4x parlay": 4, "Parlay - 5 picks": 5, "Doubles": 2}
    legs |= {"Same Race Multi": None, "Combo bet": None, "6 pt teaser": None}
    bets = [runner(n, bet_type=name) for n, name in enumerate([*legs, "Double chance"])]
    bets.append(runner(99, market="Doubles"))
    found = scored(desk, bets).select("bet_type", "legs").rows()
    assert found == [*(("multiple", count) for count in legs.values()), *[("single", None)] * 2]


def test_an_exchange_is_known_by_any_of_its_names_and_a_cash_out_costs(desk):
    desk.settings('[money.commission]\nbetfair = "5%"')
    venues = "Betfair Exchange", "Betfair Sportsbook", "Orbit"
    bets = [runner(n, venue=venue) for n, venue in enumerate(venues)]
    bets = worked(desk, [*bets, runner(3, result="cashed_out", profit=2, fair_odds=1.9)])
    assert bets["net"].to_list() == [9.5, 10, 10, 2]
    assert bets["fee_unknown"].to_list() == [False, False, True, False]
    assert bets["doubt_below"][3] == approx(0.8)


def test_a_charge_that_nothing_names_is_found_in_what_winners_were_paid(desk):
    def match(n, model, profit, result="won"):
        return bet(event=f"A{n} v B", model=model, fair_odds=1.96, profit=profit, result=result)

    bets = [match(n, "fee", 9.8) for n in range(3)] + [match(n, "tax", 9.03) for n in range(3)]
    bets += [match(3, "tax", -10, "lost"), *(match(n, "none", 10) for n in range(9))]
    bets += [runner(1, model="cash", odds=2.04, fair_odds=2, profit=7, result="")]
    found = scored(desk, bets).group_by("model").agg(pl.col("net_clv").mean())
    expected = {"fee": 1.98 / 1.96, "tax": 1.903 / 1.96, "none": 2 / 1.96, "cash": 1.02}
    assert dict(found.rows()) == approx({name: x - 1 for name, x in expected.items()})


def test_a_loser_that_cost_nothing_is_no_evidence_of_an_edge(desk):
    bets = [runner(1, profit=10), runner(2, result="lost", profit=0), runner(3, profit=10)]
    sums = per_event(worked(desk, bets)).select("staked", "profit", "free_profit").sum()
    assert sums.row(0) == (30, 10, 10)


def test_explain_gives_the_arithmetic_and_marks_an_estimate(desk):
    desk.settings('[closes]\nmargin = "4.76%"')
    bets = [
        runner(1, odds=10, profit=65, bsp=7),
        runner(2, odds=15, legs=4, bsp=13.28, closing_source="book"),
        runner(3, **TestEachWay.TERMS, bsp=10, place_closing_odds=2.5),
    ]
    texts = []
    places = worked(desk, bets).select("day", "origin", "row")
    with desk.home.open() as ledger:
        for place in places.rows():
            (each,) = explain_row(ledger, desk.home.settings(), *place)
            figures = [" ".join(row) for row in explanation_text.arithmetic(each)]
            texts.append(" ".join([*figures, *explanation_text.steps(each)]))
    assert "Estimated CLV +7.14%" in texts[0]
    assert "from 10 to 7.50, by 25.0% of the price" in texts[0]
    assert "1 / (13.28 × 1.2044) = 0.0625" in texts[1]
    assert "(0.1000 × 11.00 + 0.4000 × 3.00) / 2 = 1.1500" in texts[2]


def test_a_number_before_a_name_is_no_count_of_legs(desk):
    events = "2025-04-12 Leganes v Barcelona", "Schalke 04 Legia", "Sunday 4-fold"
    found = worked(desk, [bet(event=event) for event in events])
    assert dict(found["event", "leg_count"].rows()) == dict(
        zip(events, (None, None, 4), strict=True)
    )
