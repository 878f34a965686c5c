"""One spelling for fixtures, markets and selections, so that equal things compare equal.

Only differences that never carry meaning are removed: case, accents, punctuation, a club's "FC"
and a few short forms such as "Utd". "Dundee" and "Dundee United" stay apart unless the user's
aliases join them.
"""

from collections.abc import Callable, Mapping
from functools import lru_cache

import polars as pl

from monitor import each_way
from monitor.columns import complete
from monitor.scoring import market_names, wording
from monitor.scoring.market_names import HANDICAP, MAIN_MARKET, TOTALS

_SHORT_FORMS = {
    " man utd ": " manchester united ",
    " man united ": " manchester united ",
    " man city ": " manchester city ",
    " nottm ": " nottingham ",
    " utd ": " united ",
    " saint ": " st ",
}
_PICKS = {"the draw": "draw", "tie": "draw", "o": "over", "u": "under"}
_PICKS_IN_A_FIXTURE = {"1": "home", "h": "home", "x": "draw", "d": "draw", "2": "away", "a": "away"}
_UNSIGNED = r"[0-9]+(?:\.[0-9]+)?"  # Not \d, which takes digits of any script.
_NUMBER = rf"[+-]?{_UNSIGNED}"
_LINE = rf"{_NUMBER}(?:\s*[,/]\s*{_NUMBER})?"  # A quarter line may be written as its two halves.
# A saddlecloth number or the fixture before it; "ML", "e/w" or an American price after it.
_AROUND_A_PICK = (
    r"(?i)^[0-9]+\.\s+|^.+\s(@|vs?\.?)\s.+:\s+"
    r"|(\s+(ml|money ?line))?\s+\(?[+-][0-9]{3,5}\)?$"
    rf"|\s+(ml|money ?line)$|\s*{each_way.AFTER_A_NAME}"
).replace(r"\b", r"(?-u:\b)")  # Otherwise one accent in a name makes the search far slower.
_GIVEN_LINE = pl.when(pl.col("line") != 0).then("line")  # An exchange writes 0 for no line.
_NAMED_LINE = pl.when(pl.col("pick_line") != 0).then("pick_line")  # A name may just end in 0.
_OWN_LINE = pl.coalesce(_NAMED_LINE, _GIVEN_LINE, "pick_line", "market_line", "line")
_ALIASES = {"old": pl.String, "new": pl.String}
_MARKET = {
    **dict.fromkeys(market_names.MarketName._fields, pl.String),
    "market_line": pl.Float64,
    "unnamed": pl.Boolean,
}
_Namer = Callable[[pl.Expr], pl.Expr]


def plain(text: pl.Expr) -> pl.Expr:
    folded = text.str.normalize("NFKD").str.to_lowercase().str.replace_all(r"[\p{M}'’.]", "")
    words = folded.str.replace_all(r"\b(fc|afc|cf)\b", " ").str.replace_all("&", " and ")
    words = words.str.replace_all(r"[^\p{L}\p{N}]+", " ").str.strip_chars()
    return (" " + words + " ").name.keep().str.replace_many(_SHORT_FORMS).str.strip_chars()


def standardise(rows: pl.DataFrame, aliases: Mapping[str, str]) -> pl.DataFrame:
    """Add the standard names of each bet or close, and any `line` given inside a name.

    - `fixture`, its `home` and `away` sides, and `teams`, which is the same either way round;
    - `market_type`, with any period, and the `rules` on draws and overtime that its name states;
    - `subject`: the player or team whose own figure is bet on, and what a total says is `counted`;
    - `pick`, and whether it is `by_side`: written as "home" or "1", and not as a name.
    """
    known_as = _namer(aliases)
    rows = typed = complete(rows, {"period": pl.String()})
    picks, kinds = rows.select("selection", "player").unique(), markets(rows, aliases)
    if (rows := wording.usual(typed, picks["selection"], kinds["market"], aliases)) is not typed:
        picks, kinds = rows.select("selection", "player").unique(), markets(rows, aliases)
    for names, on in (
        (fixtures(rows["event"], aliases), ["event"]),
        (kinds, ["market", "period"]),
        (_picks(picks, known_as), ["selection", "player"]),
    ):
        rows = rows.join(names, on, "left", nulls_equal=True, maintain_order="left")

    pick, subject, home, away = (pl.col(name) for name in ("pick", "subject", "home", "away"))
    # "Ash v Elm over 2.5" is the game's total.
    both = subject.str.contains(home, literal=True) & subject.str.contains(away, literal=True)
    rows = rows.with_columns(
        typed["selection"],
        typed["market"],
        subject=pl.when(~both.fill_null(False)).then(subject),
        given_line="line",
        line=_OWN_LINE,
        # "Over 2.5 1st half" and "Over 9.5 corners" are not the game's total, whatever the market.
        base=pl.when(base=TOTALS)
        .then(pl.coalesce("counted", "base"))
        .when(~pl.col("unnamed"))
        .then("base")
        .when(pick.is_in(["over", "under"]))
        .then(pl.coalesce("counted", pl.lit(TOTALS)))
        .when(pl.coalesce("pick_line", _GIVEN_LINE).is_not_null())
        .then(pl.lit(HANDICAP))
        .otherwise("base"),
    )
    base = pl.col("base")
    if kinds["base"].str.contains(r"^(player|props?$)").any():
        # Once the player is named, "Player points" is "Points", and "Props" says nothing.
        counted = pl.when(base.str.contains(r"^(player )?props?$")).then("counted")
        own = pl.coalesce(counted, base.str.strip_prefix("player "))
        rows = rows.with_columns(base=pl.when(subject.is_not_null()).then(own).otherwise(base))
    named = pl.when(pick == home).then(pl.lit("home")).when(pick == away).then(pl.lit("away"))
    coded = pl.when(away.is_not_null() & base.is_in([MAIN_MARKET, HANDICAP]))
    own_total = pl.when((subject == home) | (subject == away)).then(pl.lit("team total"))
    return rows.with_columns(
        pick=pl.coalesce(named, coded.then(pick.replace(_PICKS_IN_A_FIXTURE)), pick),
        by_side=named.is_null(),
        market_type=pl.when((base == TOTALS) & subject.is_not_null())
        .then(own_total.otherwise(pl.lit("player total")))
        .otherwise(base)
        + pl.col("suffix"),
    ).drop("unnamed", "suffix")


def fixtures(events: pl.Series, aliases: Mapping[str, str]) -> pl.DataFrame:
    """A row for each different `event`, with its sides as typed and in standard spelling."""
    rows, spell = _sides(events, aliases)
    rest = pl.col("whole").str.strip_prefix(pl.col("first"))
    visitor_first = rest.str.contains(r"(?i)^(\s*@|\s+at\s)")
    rows = rows.with_columns(
        home_name=pl.when(visitor_first)
        .then("second")
        .when(pl.col("second").is_not_null())
        .then("first"),
        away_name=pl.when(visitor_first).then("first").otherwise("second"),
    )
    home, away = pl.col("home"), pl.col("away")
    rows = rows.with_columns(home=spell(pl.col("home_name")), away=spell(pl.col("away_name")))
    rows = rows.with_columns(fixture=pl.coalesce(home + " v " + away, spell(pl.col("first"))))
    teams = pl.when(away < home).then(away + " v " + home).otherwise("fixture")
    return rows.select("event", "home", "away", "home_name", "away_name", "fixture", teams=teams)


def pairings(events: pl.Series, aliases: Mapping[str, str]) -> pl.DataFrame:
    """Each different `event` that has two sides, and a number that its `teams` alone decide."""
    rows, spell = _sides(events, aliases)
    first, second = (spell(pl.col(name)).hash() for name in ("first", "second"))
    return rows.drop_nulls("second").select("event", teams=first // 2 + second // 2)


def _sides(events: pl.Series, aliases: Mapping[str, str]) -> tuple[pl.DataFrame, _Namer]:
    """Each different event's `first` and `second` names, and a quick way to spell those."""
    undated = pl.col("event").str.replace(r"^[0-9]{4}-[0-9]{2}-[0-9]{2}\s+", "")
    rows = events.unique().to_frame("event").with_columns(whole=undated)
    sides = pl.col("whole").str.replace(wording.VERSUS, "\x1f").str.splitn("\x1f", 2)
    rows = rows.hstack(rows.select(sides.struct.rename_fields(["first", "second"])).unnest("whole"))
    typed = pl.concat([rows["first"], rows["second"]]).drop_nulls().unique().to_frame("name")
    spelt = typed.select(_namer(aliases)(pl.col("name"))).to_series()
    return rows, lambda name: name.replace_strict(typed["name"], spelt, return_dtype=pl.String)


def lines_of(rows: pl.DataFrame) -> pl.Series:
    """Each row's line, as `standardise` gives it, without the work of spelling its names."""
    typed, selections, kinds = rows, rows["selection"].unique(), markets(rows, {})
    if (rows := wording.usual(typed, selections, kinds["market"])) is not typed:
        selections, kinds = rows["selection"].unique(), markets(rows, {})
    picks = _parts(selections.to_frame()).select("selection", "pick_line")
    for names, on in ((picks, ["selection"]), (kinds, ["market", "period"])):
        rows = rows.join(names, on, "left", nulls_equal=True, maintain_order="left")
    return rows.select(_OWN_LINE).to_series()


def _namer(aliases: Mapping[str, str]) -> _Namer:
    if not aliases:
        return plain
    table = pl.DataFrame({"old": list(aliases), "new": list(aliases.values())}, _ALIASES)
    table = table.select(plain(pl.all())).unique("old", keep="last", maintain_order=True)
    return lambda text: plain(text).replace(table["old"], table["new"])


def markets(rows: pl.DataFrame, aliases: Mapping[str, str]) -> pl.DataFrame:
    """A row for each different `market` and `period`, with what `market_names` makes of it."""
    if rows["period"].count():
        different = frozenset(rows.select("market", "period").unique().rows())
    else:
        different = frozenset((market, None) for market in rows["market"].unique())
    return _markets(different, tuple(aliases.items()))


@lru_cache(maxsize=32)  # The same few markets come up in batch after batch.
def _markets(
    different: frozenset[tuple[str | None, ...]], aliases: tuple[tuple[str, str], ...]
) -> pl.DataFrame:
    known_as, typed = _namer(dict(aliases)), pl.col("market").fill_null("")
    # A total's line may stand in the market's name. Any other number there is part of the name.
    line = rf"\s({_NUMBER})(\s+(?i:goals|points))?(\s*$|\s+[(-])"
    rows = pl.DataFrame(list(different), {"market": pl.String, "period": pl.String}, orient="row")
    texts = rows.select(
        whole=known_as(typed),
        lineless=known_as(typed.str.replace(line, "${2}${3}")),
        period=plain(pl.col("period").fill_null("")) if rows["period"].count() else pl.lit(""),
        line=typed.str.extract(line).cast(pl.Float64),
    )
    found = []
    for whole, lineless, period, number in texts.rows():
        market = market_names.interpret(lineless, period)
        if market.base != TOTALS:
            market, number = market_names.interpret(whole, period), None
        found.append((*market, number, not whole))
    return rows.hstack(pl.DataFrame(found, _MARKET, orient="row"))


def _parts(picks: pl.DataFrame) -> pl.DataFrame:
    """Add what each `selection` holds, as typed: `pick`, `pick_line`, `whose` and `counted`."""
    name = pl.col("selection").str.replace_many(["−", "½"], ["-", ".5"])
    name = name.str.replace_all(_AROUND_A_PICK, "").str.replace(r"\(0\)$", "0.0")
    total = (
        rf"(?i)^(?:(?<whose>.+?)\s+)?(?:(?<way>over|under|o|u)\s*\(?(?<line>{_LINE})\)?"
        r"(?:\s+(?<counted>.+))?|(?<lone>over|under))$"
    )
    handicap = rf"(?i)^(?<side>.+?)\s+\(?(?<start>[+-]{_UNSIGNED}(?:\s*[,/]\s*{_NUMBER})?"
    handicap += rf"|0\.0|0(?:\.0)?\s*[,/]\s*{_NUMBER}|pk|pick ?'?em)\)?$"
    picks = picks.with_columns(
        name.str.extract_groups(total).struct.unnest(),
        name.str.extract_groups(handicap).struct.unnest(),
        typed=name,
    )
    # A score such as "1 - 0" ends like a handicap of nothing.
    handicapped = pl.col("side").str.contains(r"[^\s\d:-]|^[12]$")
    text = pl.coalesce("line", pl.when(handicapped).then("start")).str.replace(r"(?i)^p.*", "0")
    first, second = (text.str.extract(x) for x in (f"^({_NUMBER})", rf"[,/]\s*({_NUMBER})"))
    low, high = first.cast(pl.Float64), second.cast(pl.Float64)
    # In "-0.5/1" and "-0/0.5", one sign serves both halves.
    high = pl.when(first.str.starts_with("-")).then(-high.abs()).otherwise(high)
    return picks.select(
        pl.exclude("way", "line", "lone", "side", "start", "typed"),
        pick=pl.coalesce("way", "lone", pl.when(handicapped).then("side"), "typed"),
        pick_line=pl.coalesce((low + high) / 2, low) + 0.0,
    )


def _picks(picks: pl.DataFrame, known_as: _Namer) -> pl.DataFrame:
    typed_player = picks["player"]
    picks = _parts(picks).with_columns(
        known_as(pl.col("pick", "player", "whose", "counted")).replace("", None)
    )
    pick, player, whose, counted = (pl.col(n) for n in ("pick", "player", "whose", "counted"))
    of_the_game = r"^((game|match|total|totals|goals|points|runs)( |$))+$"
    whose = pl.when(~whose.str.contains(of_the_game)).then(whose)
    subject = pl.coalesce(pl.when(player.ne_missing(pick)).then(player), whose)
    return picks.select(
        pl.col("pick").replace(_PICKS),
        "pick_line",
        subject=subject,
        counted=pl.when(subject.is_not_null() | ~counted.str.contains(of_the_game)).then(counted),
    ).with_columns(picks["selection"], player=typed_player)
