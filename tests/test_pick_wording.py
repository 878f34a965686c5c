"""However a total or a handicap is worded, it is the same bet and gets the same close."""

import pytest

from tests.harness import bet
from tests.test_bet_kinds import scored, values

GAME = {"event": "Ash v Elm", "starts_at": "2024-03-02 15:00", "odds": 2.2}
AL = {"player": "Al One"}


def closes(market, chances, **cells):
    """Fair closes, for each selection and its line."""
    return [
        {**GAME, "odds": "", "market": market, "selection": name, "line": line, **cells}
        | {"closing_odds": 1 / chance, "source": "pinnacle"}
        for (name, line), chance in chances.items()
    ]


def clv(desk, picks, fed=(), **shared):
    bets = [bet(**GAME | shared | {"model": f"m{n}"} | pick) for n, pick in enumerate(picks)]
    fed = [{name: cell for name, cell in row.items() if name != "odds"} for row in fed]
    return values(scored(desk, bets, fed))


def named(*selections, **cells):
    return [{"selection": selection, **cells} for selection in selections]


def test_a_games_total_meets_its_close_in_any_wording(desk):
    overs = named("Ov 8.5", "Ovr. 8.5", "Ov8.5", "8.5 Over", "Über 8,5", "Mais de 8,5")
    overs += named("Over 8,5", "More than 8.5 runs", "Over 8.5 @ 2.2", "**Over 8.5**", "o8.5-110")
    overs += named("Higher", "Ov", line=8.5) + named("over_8.5", "OVER_8_5")
    overs += named("", "Yes", market="Over 8.5") + named("No", market="Under 8.5 Runs")
    unders = named("Un 8.5", "Und 8.5", "Below 8.5", "Moins de 8,5", "Under 8.5 (2.20)")
    unders += named("Lower", "Less", line=8.5)
    fed = closes("totals", {("Over", 8.5): 0.6, ("Under", 8.5): 0.4})
    # 0.6 × 2.2 − 1, and 0.4 × 2.2 − 1.
    assert clv(desk, overs + unders, fed) == [0.32] * len(overs) + [-0.12] * len(unders)


def test_25_or_more_is_over_24_and_a_half(desk):
    overs = named("Al One 25+ Points", "Al One To Score 25+ Points", "Al One 25 or more points")
    overs += named("25+ Points", "At least 25 points", **AL)
    overs += named("Al One 25+", "Al One Higher 24.5", market="Points")
    overs += named("Al One 25+ Points", market="Player Props")
    overs += named("Al One", market="To Score 25+ Points") + named("Yes", market="25+ Points", **AL)
    overs += named("Over", market="Points", line="25+", **AL)
    unders = named("No", market="25+ Points", **AL) + named("Al One 24 or fewer points")
    unders += named("Al One Lower", market="Points", line=24.5)
    fed = closes("player_points", {("Over", 24.5): 0.6, ("Under", 24.5): 0.4}, **AL)
    assert clv(desk, overs + unders, fed) == [0.32] * len(overs) + [-0.12] * len(unders)


def test_a_handicap_in_games_never_takes_the_close_of_one_in_sets(desk):
    games = named("Ash -1.5", market="Games Hcp") + named("Ash -1.5", market="Game Spread")
    games += named("Ash -1.5 Games", "Ash -1.5 Games Hcp", "Ash -1.5 games vs Elm @ 2.2")
    games += named("Ash -1.5 (games)", market="Handicap")
    sets = named("Ash -1.5 Sets") + named("Ash -1.5 sets", market="Sets Handicap")
    fed = closes("Games Handicap", {("Ash", -1.5): 0.6, ("Elm", 1.5): 0.4})
    fed += closes("Set Handicap", {("Ash", -1.5): 0.4, ("Elm", 1.5): 0.6})
    assert clv(desk, games + sets, fed) == [0.32] * len(games) + [-0.12] * len(sets)


def test_a_handicap_may_have_its_market_and_its_price_beside_it(desk):
    picks = named("Ash -0.5 @ 2.2", "Ash AH -0.5", "Ash -0,5", "Ash -0.5 goals", "Ash -0.5 2.20")
    picks += named("Ash -0.5", market="Asian Hcp")
    half = named("Ash -0.5 1st half")
    fed = closes("spreads", {("Ash", -0.5): 0.6, ("Elm", 0.5): 0.4})
    fed += closes("spreads", {("Ash", -0.5): 0.4, ("Elm", 0.5): 0.6}, period="1H")
    assert clv(desk, picks + half, fed) == [0.32] * len(picks) + [-0.12]


def test_an_age_group_is_no_total(desk):
    youth = {"event": "Ash U21 v Elm U21"}
    fed = closes("1X2", {("home", ""): 0.5, ("draw", ""): 0.3, ("away", ""): 0.2}, **youth)
    fed += closes("spreads", {("home", -1.5): 0.4, ("away", 1.5): 0.6}, **youth)
    picks = named("Ash U21", "Ash U21 -1.5", "Elm U21 +1.5 @ 2.2", **youth)
    assert clv(desk, picks, fed) == [0.1, -0.12, 0.32]


@pytest.mark.parametrize(
    ("market", "outcomes"),
    [
        ("Win", ("One More", "Aim Higher", "Higher")),
        ("Winning margin", ("Ash 13+", "Ash 1-12", "Elm")),
        ("Total goals", ("4+ goals", "2-3 goals", "0-1 goals")),
        ("Total goals", ("More than 2", "Exactly 2", "Less than 2")),
    ],
)
def test_names_and_bands_that_look_like_totals_stay_in_their_book(desk, market, outcomes):
    fed = closes(market, dict(zip(((x, "") for x in outcomes), (0.5, 0.3, 0.2), strict=True)))
    assert clv(desk, named(*outcomes, market=market), fed) == [0.1, -0.34, -0.56]


EVEN = {"sport": "NBA", "closing_odds": 1.9, "closing_others": 1.9, "fair_odds": ""}


def test_a_moved_line_is_valued_alike_in_any_wording(desk):
    picks = named("Al One Over 19.5", "Al One 20+", "Al One More than 19.5", market="Points")
    usual, *others = clv(desk, picks, closing_line=21.5, **EVEN)
    assert usual.expected > 0.2  # At the closing line it would be 0.1.
    assert others == [usual.expected] * 2


def test_a_milestone_beside_the_same_whole_closing_line_has_not_moved(desk):
    assert clv(desk, named("Al One 25+ Points"), line=25, closing_line=25, **EVEN) == [0.1]


def test_a_close_at_a_line_is_not_used_for_a_bet_whose_line_or_way_is_unknown(desk):
    picks = named("Al One tops 19.5", market="Points") + named("Al One", market="Points", line=19.5)
    picks += named("Ash", market="Total", line=19.5)
    found = clv(desk, picks, closing_line=21.5, **EVEN)
    assert found == ["line_unknown", "line_moved", "line_moved"]


def test_a_remark_after_a_handicap_leaves_it_the_games(desk):
    picks = named("Ash", "Ash -3.5 (2u)", "Ash -3.5 over Elm", "Ash -3.5 FD")
    picks += named("Ash", market="Side/Total") + named("Ash -3.5 1H")
    usual, *others, half = clv(desk, picks, line=-3.5, closing_line=-5.5, **EVEN)
    assert usual.expected > 0.2  # At the closing line it would be 0.1.
    assert (others, half) == ([usual.expected] * 4, "line_moved")


def test_a_moneyline_needs_no_line_whatever_its_pick_is_called(desk):
    picks = named("Boston U", "Aim Higher", market="Moneyline")
    assert clv(desk, picks, closing_line=-3.5, **EVEN) == [0.1, 0.1]


NAMES = [
    *("Spread Eagle", "Big Spread", "Handicap Harry", "The Handicap King", "Ah Go On", "Al Ah"),
    *("Ats United", "Over Wallop", "Under Armour", "Total Network", "Thin Line", "Aim Higher"),
    *("One More", "Plus Ultra", "Un Amour", "Mas"),
]


@pytest.mark.parametrize("event", ["{} v Elm", "Elm @ {} FC", "Race {}", "Ascot Handicap"])
@pytest.mark.parametrize("line_apart", ["bet", "close"])
def test_a_name_may_hold_a_word_for_a_market(desk, event, line_apart):
    picks, fed = [], []
    for n, name in enumerate(NAMES):
        game = {"event": event.format(n if event.startswith("Race") else name)}
        game["starts_at"] = f"2024-04-{n + 1:02} 15:00"
        ours, theirs = (name, 1), (f"{name} +1", "")
        ours, theirs = (ours, theirs) if line_apart == "bet" else (theirs, ours)
        picks += named(ours[0], line=ours[1], market="Handicap", **game)
        fed += closes("Handicap", {theirs: 0.6, ("Elm", -1): 0.4}, **game)
    assert clv(desk, picks, fed) == [0.32] * len(NAMES)


def test_a_name_keeps_its_own_word_and_loses_the_markets(desk):
    game = {"event": "Spread Eagle v Elm"}
    picks = named("Spread Eagle AH +1", "Spread Eagle +1 spread", "AH Spread Eagle +1", **game)
    picks += named("Spread Eagle Spread +1 @ 2.2", "Elm Spread -1", "Handicap Elm -1", **game)
    fed = closes("spreads", {("home", 1): 0.6, ("away", -1): 0.4}, **game)
    assert clv(desk, picks, fed) == [0.32] * 4 + [-0.12] * 2


def test_a_runner_is_not_taken_for_another_with_a_shorter_name(desk):
    race = {"event": "Ascot 15:00"}
    picks = named("Spread Eagle +1", "Eagle +1", "Eagle AH +1", "Eagle +1 handicap", **race)
    fed = closes("Handicap", {("Spread Eagle", 1): 0.6, ("Eagle", 1): 0.4}, **race)
    fed = [row | {"fair_odds": row["closing_odds"]} for row in fed]
    assert clv(desk, picks, fed) == [0.32, -0.12, -0.12, -0.12]


REMARKS = [
    *(" (2u)", " 2u", " [1.5 units]", ", $50", " - 2u", " (2u, DK)", " at FanDuel", " x2", " 🔒"),
    *(" (+120) 2u", " @ 2.2 (2u)", " +120 (2u)", " (best bet)", " 3*", "(2u)"),
]


def test_a_remark_needs_no_line_column(desk):
    picks = named(
        *(f"Ash -3.5{remark}" for remark in (*REMARKS, " (tailing Bob)", " over Elm", " 2pts"))
    )
    picks += named(*(f"Over 8.5{remark}" for remark in REMARKS), "Ash ML (2u)")
    fed = closes("spreads", {("Ash", -3.5): 0.6, ("Elm", 3.5): 0.4})
    fed += closes("totals", {("Over", 8.5): 0.6, ("Under", 8.5): 0.4})
    fed += closes("h2h", {("Ash", ""): 0.6, ("Elm", ""): 0.4})
    assert clv(desk, picks, fed) == [0.32] * len(picks)


def test_a_remark_leaves_a_moved_line_to_be_valued(desk):
    picks = named("Ash -3.5", *(f"Ash -3.5{remark}" for remark in REMARKS))
    usual, *others = clv(desk, picks, closing_line=-5.5, **EVEN)
    assert usual.expected > 0.2  # At the closing line it would be 0.1.
    assert others == [usual.expected] * len(REMARKS)


def test_what_changes_the_bet_is_no_remark(desk):
    half = named("Ash -3.5 1H (2u)", "Ash -3.5 (2u) 1H", "Ash -3.5 (1st half, 2u)")
    half += named("Ash -3.5 (halftime)")
    others = (
        "aces",
        "(tackles) 2u",
        "(live)",
        "(3-way)",
        "(teaser)",
        "(0:1)",
        "Ecken",
        "& Oak -2 1u",
    )
    others += "(H/T)", "(total bases)", "(primer tiempo)", "(SOG)", "(teased)"
    others += "v Elm 1H", "over Elm first half"
    others = named(*(f"Ash -3.5 {rest}" for rest in others))
    fed = closes("spreads", {("Ash", -3.5): 0.6, ("Elm", 3.5): 0.4})
    fed += closes("spreads", {("Ash", -3.5): 0.4, ("Elm", 3.5): 0.6}, period="1H")
    found = clv(desk, half + others, fed)
    assert found[:4] == [-0.12] * 4
    assert all(isinstance(reason, str) for reason in found[4:])
