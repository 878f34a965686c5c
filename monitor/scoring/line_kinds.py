"""What a bet with a line is a bet on: which way it goes, and which distribution its score has."""

import polars as pl

from monitor.pick_words import HANDICAP
from monitor.scoring import names, sports
from monitor.scoring.market_names import MAIN_MARKET
from monitor.scoring.sport_figures import MODELS
from monitor.settings.scoring import Closes

# A market named with these words alone is the whole game's: "NFL spread", or just "Straight".
_USUAL_WORDS = (
    r"^((match odds|handicap|spreads?|totals?|over|under|ou|sides?|straight|single|bet|game|match"
    r"|main|asian|alt|alternate|alternative|lines?|points?|goals?|runs?|nfl|nba|mlb|nhl|ncaa[bf]"
    r"|\d+)( |$))+$"
)
_OF_A_TOTAL = r"\b(totals?|over|under|ou)\b"
_A_COUNT = r"^(points?|goals?|runs?)$"
_THREE_WAY = r"european|\b(3|three) ?way"
_PART = r"\b(half|quarter|period|innings?|f5|season|[hq]\d|\d[hq])\b"
# The first that matches wins. Parts of a game and longest plays have other distributions.
_PROPS = (
    (None, rf"{_PART}|\b(teams?|longest|fantasy)\b"),
    ("yards", r"\b(yards|yds)\b"),
    ("total bases", r"\b(total bases|rbis?)\b"),
    ("points", r"\b(points|pts|pra)\b"),
    ("frequent counts", r"\b(rebounds|rebs?|assists|asts?|attempts|completions|saves|tackles)\b"),
    (
        "rare counts",
        r"\b(strikeouts|ks|receptions|threes|3pm|3 pointers|shots|sog|goals|hits|walks|blocks"
        r"|steals|turnovers|touchdowns|tds?|interceptions|home runs)\b",
    ),
)
# Without a player's name, only these words say that a total is not a team's or the game's.
_OF_A_PLAYER = (
    r"\b(players?|props?|batter|pitcher|pass(ing)?|rush(ing)?|receiving|rec|receptions|strikeouts"
    r"|total bases|rebounds|assists|pra|saves)\b"
)


def lined(bets: pl.DataFrame, settings: Closes) -> pl.DataFrame:
    """The handicaps and totals among the bets, each as a bet on a score and a `mark`.

    `sign` is 1 if the selection needs the score over the mark, and −1 if under. A handicap is a
    bet that its side's margin ends over minus its line.
    """
    bets = names.standardise(bets, settings.aliases).filter(pl.col("line").is_not_null())
    subject = pl.col("subject")
    of_a_side = (" " + pl.col("fixture") + " ").str.contains(" " + subject + " ", literal=True)
    bets = bets.with_columns(
        whose=pl.when(of_a_side)
        .then(pl.lit("team"))
        .when(subject.is_not_null())
        .then(pl.lit("player"))
    )
    # Few markets and selections are distinct, and patterns are slow.
    keys = ["market_type", "selection", "pick", "whose"]
    kinds = _kinds(bets.select(keys).unique())
    bets = bets.join(kinds, keys, nulls_equal=True, maintain_order="left")
    # An exchange gives a line of 0 to every bet that has none.
    placeholder = (pl.col("line") == 0) & pl.col("closing_line").is_null()
    placeholder &= ~pl.col("market_type").str.contains(HANDICAP)
    no_line = (pl.col("market_type") == MAIN_MARKET) & pl.col("market").is_not_null()
    # "Al One" at 24.5 in "Points" is a total that does not say which way it goes.
    no_line |= pl.col("count_only") & (pl.col("line") > 0) & pl.col("pick_line").is_null()
    return bets.filter(pl.col("sign").is_not_null(), ~placeholder, ~no_line).with_columns(
        mark=mark("line"), closing_mark=mark("closing_line")
    )


def mark(line: str) -> pl.Expr:
    """The score that decides a bet at this line."""
    return pl.when("total").then(line).otherwise(0 - pl.col(line))


def with_sport(bets: pl.DataFrame, settings: Closes) -> pl.DataFrame:
    """Replace `sport` by its standard name, from the bet, else its closes, else the settings."""
    bets = bets.with_columns(
        sport=sports.of_bets(settings, "closes_sport"),
        other_sport=sports.is_another(settings, "closes_sport"),
    )
    # What "football" means may be plain from the closes or the settings.
    bets = bets.with_columns(otherwise=sports.of_bets(settings, "closes_sport", own=False))
    others = pl.col("otherwise")
    points = pl.when("total").then("line").otherwise("total_line")
    quarter = pl.any_horizontal(pl.col("line", "closing_line") % 0.5 == 0.25)
    football = (
        pl.when(others.is_in([sports.SOCCER, sports.NFL, sports.COLLEGE_FOOTBALL]))
        .then(others)
        .when(quarter | (points < 7) | pl.col("draw").is_between(0.05, 0.5))
        .then(pl.lit(sports.SOCCER))
        .when((points > 20) | (pl.col("line").abs() >= 4))
        .then(pl.lit(sports.AMERICAN_FOOTBALL))
    )
    sport = pl.col("sport")
    # Soccer has more leagues than any list, and other sports hardly use quarter lines.
    unnamed = pl.when(quarter, ~pl.col("other_sport")).then(pl.lit(sports.SOCCER))
    return bets.with_columns(
        sport=pl.when(sport == sports.FOOTBALL).then(football).otherwise(sport.fill_null(unnamed))
    )


def model_name() -> pl.Expr:
    """A key of `MODELS`, or null where no distribution is known."""
    score = pl.when("total").then(pl.lit(" totals")).otherwise(pl.lit(" margins"))
    # A hockey player's points and assists are as rare as goals.
    rare = pl.col("sport").is_in([sports.ICE_HOCKEY, sports.SOCCER]) & (pl.col("line") < 5)
    prop = (
        pl.when(rare & pl.col("prop").is_not_null()).then(pl.lit("rare counts")).otherwise("prop")
    )
    name = pl.when("whole_game").then(pl.col("sport") + score).otherwise("players' " + prop)
    return pl.when(name.is_in(list(MODELS))).then(name)


def _kinds(rows: pl.DataFrame) -> pl.DataFrame:
    """Add `total`, `sign` (null if it is neither kind of bet), `whole_game` and the like."""
    market, pick = pl.col("market_type"), pl.col("pick")
    rows = rows.with_columns(
        words=market + " " + names.plain(pl.col("selection").fill_null("")),
        total=pick.is_in(["over", "under"]).fill_null(False),
    )
    words, total, alone = pl.col("words"), pl.col("total"), pl.col("whose").is_null()
    usual = market.str.contains(_USUAL_WORDS) & ~words.str.contains(_PART)
    totals_only = market.str.contains(_OF_A_TOTAL) & ~market.str.contains("side")
    handicap = (usual & ~totals_only) | market.str.contains(HANDICAP)
    handicap &= ~market.str.contains(_THREE_WAY)
    handicap &= pick.ne_missing("draw") & alone
    prop = pl.lit(None, pl.String)
    for name, pattern in reversed(_PROPS):
        prop = pl.when(words.str.contains(pattern)).then(pl.lit(name, pl.String)).otherwise(prop)
    of_a_player = (pl.col("whose") == "player") | (alone & words.str.contains(_OF_A_PLAYER))
    return rows.with_columns(
        sign=pl.when(pick == "under").then(-1.0).when(total | handicap).then(1.0),
        count_only=market.str.contains(_A_COUNT) & ~total & ~pick.is_in(["home", "away"]),
        whole_game=usual & alone,
        part=words.str.contains(_PART),
        prop=pl.when(total & of_a_player).then(prop),
    ).drop("words")
