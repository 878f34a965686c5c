"""Which bets ride on the same piece of luck, and so count as one event."""

from collections.abc import Mapping

import polars as pl

from monitor.columns import EVENT_TIMES
from monitor.scoring import names, questions
from monitor.scoring.matching import TIMED_START

# Picks that every game has, and which so name none.
_COMMON_PICK = (
    r"^(home|away|draw|over|under|((buy|sell) )?(yes|no|up|down)|btts( yes| no)?|corners|cards"
    r"|[hdax]|[\d x]+)$"
)
_SHOPPING = pl.duration(minutes=30)  # From one bookmaker to the next.
_MOST_BOOKS = 12
# How far one pick's next price may be at another bookmaker, and its next close, in probability.
_ODDS_APART, _CLOSES_APART = 0.04, 0.02


def with_event_keys(bets: pl.DataFrame, aliases: Mapping[str, str]) -> pl.DataFrame:
    """Add `event_key` to bets numbered by `bet_no`. Bets that share one also share their `day`.

    `named_key` is shared only by bets that name their event alike, as one venue's do.
    """
    event = pl.coalesce("name_key", pl.col("key").xor(pl.col("occurrence") * 2**20))
    bets = bets.with_columns(named_key=event.xor("day"))
    if bets["market_key"].count():
        # A bet that knows only its market joins the event that the market's other bets name.
        unnamed = pl.all_horizontal(pl.col("event", "event_id").is_null())
        named = pl.when(~unnamed).then("named_key").min().over("market_key", "day")
        adopted = pl.when(unnamed & pl.col("market_key").is_not_null()).then(named)
        bets = bets.with_columns(named_key=pl.coalesce(adopted, "named_key"))
    bets = _by_fixture(bets.with_columns(event_key="named_key"), aliases)
    if (asked := questions.of_events(bets)).height:
        on = "event", "selection"
        rows = bets.select("bet_no", "day", *on).join(asked, on, nulls_equal=True)
        bets = _by_subject(bets, rows)
    if not bets["name_key"].has_nulls():
        return bets
    rows = bets.filter(pl.col("name_key").is_null()).with_columns(
        at=pl.coalesce(EVENT_TIMES), has_subject=False
    )
    # Where a player is named, the same question is asked of many.
    about = rows.filter(pl.col("player").is_null()).select("bet_no", "day", "market", "selection")
    if (asked := questions.of_markets(about)).is_empty():
        return _by_pick(bets, rows, aliases)
    about = about.join(asked, ["market", "selection"], nulls_equal=True)
    rows = rows.with_columns(has_subject=pl.col("bet_no").is_in(about["bet_no"].implode()))
    return _by_subject(_by_pick(bets, rows, aliases), about)


def _by_subject(bets: pl.DataFrame, rows: pl.DataFrame) -> pl.DataFrame:
    """Join the events of those `rows` that ask about one `subject` on one day."""
    keys = bets["event_key"]
    rows = rows.select("subject", "day", key=keys.gather(rows["bet_no"]))
    moves = rows.with_columns(first=pl.col("key").min().over("subject", "day"))
    moves = moves.group_by("key").agg(pl.col("first").min())
    return bets.with_columns(keys.replace(moves["key"], moves["first"]))


def _by_fixture(bets: pl.DataFrame, aliases: Mapping[str, str]) -> pl.DataFrame:
    """Join the spellings of one game, such as "Ash v Elm" and "Elm @ Ash"."""
    fixtures = names.pairings(bets["event"], aliases)
    if bets["event_id"].null_count() in (0, bets.height):
        fixtures = fixtures.filter(pl.col("teams").is_duplicated())
    if fixtures.is_empty():
        return bets
    teams = pl.col("event").replace_strict(fixtures["event"], fixtures["teams"], default=None)
    game = "teams", "day"
    # A venue's ids tell apart two games between the same sides.
    one_game = pl.col("event_id").drop_nulls().n_unique() <= 1
    first = pl.when(one_game).then(pl.col("named_key").min())
    keys = bets.with_columns(teams=teams).select(
        "named_key", first=pl.when(pl.col("teams").is_not_null()).then(first.over(game))
    )
    shared = pl.coalesce(pl.col("first").min().over("named_key"), "named_key")
    return bets.with_columns(keys.select(event_key=shared))


def _by_pick(bets: pl.DataFrame, rows: pl.DataFrame, aliases: Mapping[str, str]) -> pl.DataFrame:
    """Join the `rows`, which name no event, by their runner, team or player, and their day.

    A pick such as "over" might be in any game, so its bets must be near in time as well. Bets that
    name no pick must also be near in price. Neither guess is made for a bet that `has_subject`.
    """
    vague = ~pl.col("has_subject")
    has_pick = pl.coalesce("selection", "player").is_not_null()
    if (nameless := rows.filter(~has_pick, vague)).height:
        bets = _by_sitting(bets, _by_price(nameless))
    if (rows := rows.filter(has_pick)).is_empty():
        return bets
    rows = names.standardise(rows, aliases).select(
        *("bet_no", "named_key", "day", "at", "venue", "has_subject"),
        who=pl.coalesce("subject", "counted", "pick"),
        start=TIMED_START,
        close=pl.lit(None, pl.Float64),
    )
    who, common = pl.col("who"), pl.col("who").str.contains(_COMMON_PICK).fill_null(False)
    if (unsure := rows.filter(common, vague)).height:
        bets = _by_sitting(bets, unsure.with_columns(kind=pl.struct("who", "day").hash()))
    # One bookmaker's "Chiefs" are another's "Kansas City Chiefs".
    last_word = who.str.extract(r"(\S+)$")
    short = (who == last_word).any().over(last_word, "day")
    rows = rows.filter(~common).with_columns(who=pl.when(short).then(last_word).otherwise(who))
    return _joined(bets, rows, "who", "day", "start")


def _by_price(rows: pl.DataFrame) -> pl.DataFrame:
    """Give one `kind` to a model's bets whose closes, or else odds, could be those of one pick.

    Results have no say: joining only bets that ended alike would join more losers than winners.
    """
    close = pl.coalesce("fair_odds", "closing_odds")
    rows = rows.select(
        *("bet_no", "named_key", "at", "venue"),
        kind=pl.struct("model", "day", "sport", "market", "side", "selection_id").hash(),
        close=close,
        chance=(1 / pl.coalesce(close, "odds")).fill_null(-1),
    )
    apart = pl.when(pl.col("close").is_null()).then(_ODDS_APART).otherwise(_CLOSES_APART)
    return rows.sort("kind", "chance", "close").with_columns(
        kind=_runs("kind", pl.col("chance").diff() > apart)
    )


def _by_sitting(bets: pl.DataFrame, rows: pl.DataFrame) -> pl.DataFrame:
    """Join those of `rows` that are of one `kind`, and look like a round of the bookmakers."""
    rows = rows.sort("kind", "at").with_columns(
        sitting=_runs("kind", pl.col("at").diff() > _SHOPPING)
    )
    # At one bookmaker, or in a long run that names none, bets must share a close or a time.
    venue = pl.col("venue")
    shopped = (venue.min() != venue.max()).fill_null(pl.len() <= _MOST_BOOKS)
    alike = pl.coalesce("close", pl.col("at").dt.epoch())
    rows = rows.with_columns(part=pl.when(~shopped.over("sitting")).then(alike))
    return _joined(bets, rows, "sitting", "part")


def _runs(group: str, gap: pl.Expr) -> pl.Expr:
    """Number the runs of sorted rows that have no gap within their group."""
    return (pl.col(group).ne_missing(pl.col(group).shift()) | gap.fill_null(True)).cum_sum()


def _joined(bets: pl.DataFrame, rows: pl.DataFrame, *shared: str) -> pl.DataFrame:
    """Give one event to those of `rows` that agree in the `shared` columns."""
    keys = rows.select(pl.col("named_key").min().over(shared))
    return bets.with_columns(bets["event_key"].clone().scatter(rows["bet_no"], keys.to_series()))
