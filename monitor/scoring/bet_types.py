"""What kind of bet each one is: a single, a multiple or each-way, and whether it was free."""

import re
from functools import lru_cache
from typing import NamedTuple

import polars as pl

from monitor import each_way, free_bets

SINGLE, MULTIPLE, EACH_WAY = "single", "multiple", "each_way"

_COUNTED = r"\b([0-9]{1,2}) ?(?:x\b|fold|leg|team|pick|sel)"
_NAMED_COUNTS = {"double": 2, "treble": 3, "triple": 3, "quadruple": 4}
_NUMBERS = ["two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
_SPELT_COUNT = rf"\b({'|'.join(_NUMBERS)}) ?(?=fold|leg|team|pick)"
# Several multiples on one ticket, whose legs say nothing of the margin in its close.
_SYSTEM = r"\b(round robin|trixie|yankee|patent|lucky (15|31|63)|heinz|goliath)\b"
_MULTIPLE = (
    r"\b(parlays?|accas?|accumulators?|sg[pm]x?|teasers?|bet ?builders?|kombi\w*)\b"
    r"|\b(same (game|race|match)|sports?) multi"
    r"|^(multi|multiple|combo|combi|combination|express)s? ?(bets?)?( [0-9]+.*)?$"
    r"|^(m[uú]ltipl[ao]s?|combin[eé]e?|combinad[ao]|[0-9]+ ?(picks?|team(er)?)( (power|flex))?)$"
    rf"|^[0-9]+ ?(folds?|legs?)\b|^(win )?({'|'.join(_NAMED_COUNTS)})s?( bet)?$|{_SYSTEM}"
)
_LIVE = r"^(live|in ?play|in ?running)\b|\blive$"
# Types that say how or why a bet was made. Any other names its market.
_NO_MARKET = (
    r"^((singles?|straights?|simple|simples|einzel\w*|back|lay|bets?|standard|normal|regular|main"
    r"|sides?|player|props?|pre|match|game|prematch|pregame|value|positive|ev|arb|arbitrage|hedge"
    r"|odds|boost|boosted|promo|risk|free|paper|real|cash|model|system|manual|auto|exchange|limit"
    r"|sp|bsp|fixed|other|custom)( |$))*$"
)
# What a selection or an event may say of its bet. Any other word there is likelier to be a name.
_IN_A_NAME = r"(?i)\b(parlay|acca|accumulator|sgp|[0-9]+[ -]?(leg|fold)s?)\b"
_LEGS_IN_A_NAME = r"(?i)\b([0-9]{1,2})[ -]?(?:leg|fold)(?:s|ger)?\b"
_HINTS = [" | ", " + ", "parlay", "acca", "accu", "sgp", "leg", "fold"]
_BETWEEN_LEGS = r" \| | \+ \D"
_ONE_PLAYERS_SUM = (
    r"(?i)\b(p(oin)?ts|reb(ound)?s?|ast|assists|runs|rbis?|rush|pass|rec|steals)\w* \+"
)


def classify(bets: pl.DataFrame) -> pl.DataFrame:
    """Add `kind`, `free`, `live`, `multiple` (as an each-way bet may be) and its `leg_count`.

    `market_is_type` says that the market column holds a word such as "parlay". Many logs do
    the opposite, so a bet with no `market` takes its `bet_type` if that can be one.
    """
    typed, market, period = (_meanings(bets[name]) for name in ("bet_type", "market", "period"))
    named_multiple, named_legs = _in_the_names(bets)
    legs = pl.coalesce("legs", typed["legs"], market["legs"], named_legs)
    said = typed["multiple"] | market["multiple"] | named_multiple
    multiple = (legs > 1) | said & legs.ne_missing(1)
    free = (pl.col("free_bet") | typed["free"]) & (pl.col("side") != "lay")
    return bets.with_columns(
        kind=pl.when(each_way.is_each_way(bets))
        .then(pl.lit(EACH_WAY))
        .when(multiple)
        .then(pl.lit(MULTIPLE))
        .otherwise(pl.lit(SINGLE)),
        multiple=multiple.fill_null(False),
        leg_count=pl.when(multiple & ~(typed["system"] | market["system"])).then(legs),
        market=pl.coalesce("market", pl.when(typed["market"]).then("bet_type")),
        market_is_type=market["multiple"],
        free=free.fill_null(False),
        live=typed["live"] | market["live"] | period["live"],
    )


def _in_the_names(bets: pl.DataFrame) -> tuple[pl.Expr, pl.Expr]:
    """Whether the selection or event makes it a multiple, and of how many legs."""

    def of(texts: pl.Series, meanings: pl.Series) -> pl.Expr:
        if not (says := meanings.cast(pl.Boolean).fill_null(False)).any():
            return pl.lit(None, meanings.dtype)
        return pl.col(texts.name).replace_strict(
            texts.filter(says), meanings.filter(says), default=None
        )

    hinted = [_with_a_hint(bets[name]) for name in ("selection", "event")]
    if not any(map(len, hinted)):
        return pl.lit(False), pl.lit(None, pl.Int64)
    picks = hinted[0].filter(~hinted[0].str.contains(_ONE_PLAYERS_SUM))
    parts = of(picks, picks.str.count_matches(_BETWEEN_LEGS))
    # A cup tie has legs too, but the ordinal in "2nd leg" keeps it out.
    worded = pl.any_horizontal(of(each, each.str.contains(_IN_A_NAME)) for each in hinted)
    counted = (of(each, each.str.extract(_LEGS_IN_A_NAME).cast(pl.Int64)) for each in hinted)
    legs = pl.coalesce(*counted, parts + 1)
    return worded.fill_null(False), legs.cast(pl.Int64)


def _with_a_hint(texts: pl.Series) -> pl.Series:
    """The different ones that are worth the slower patterns."""
    texts = texts.unique()
    return texts.filter(texts.str.contains_any(_HINTS, ascii_case_insensitive=True))


class _Meaning(NamedTuple):
    multiple: bool
    system: bool
    free: bool
    live: bool
    market: bool
    legs: int | None


@lru_cache(maxsize=4096)
def _meaning(text: str) -> _Meaning:
    text = re.sub(each_way.WORDS, " ", text)
    words = " ".join(re.findall(r"[^\W_]+", re.sub(r"\((\d+)\)", r" \1 legs", text.lower())))
    rest = re.sub(_SPELT_COUNT, lambda found: f"{_NUMBERS.index(found[1]) + 2} ", words)
    multiple, system, live = (bool(re.search(each, rest)) for each in (_MULTIPLE, _SYSTEM, _LIVE))
    free, is_offer = free_bets.says_so(text), re.search(rf"\b({free_bets.NAME})\b", rest)
    counted = re.search(_COUNTED, rest) if multiple else None
    named = (
        n for name, n in _NAMED_COUNTS.items() if re.fullmatch(rf"(win )?{name}s?( bet)?", rest)
    )
    legs = int(counted[1]) if counted else next(named, None)
    market = not (multiple or free or is_offer or live or re.search(_NO_MARKET, rest))
    return _Meaning(multiple, system, free, live, market, legs)


def _meanings(texts: pl.Series) -> dict[str, pl.Expr]:
    """What each text says, worked out once for each different one."""
    typed = texts.unique().drop_nulls().to_list() if texts.count() else []
    meanings = {text: _meaning(text) for text in typed}
    if texts.name == "market":  # There, these are a baseball player's hits, or a tennis match.
        meanings = {k: v for k, v in meanings.items() if k.lower() not in ("doubles", "triples")}
    found = {}
    for at, name in enumerate(_Meaning._fields):
        usual, dtype = (None, pl.Int64) if name == "legs" else (False, pl.Boolean)
        found[name] = pl.lit(usual, dtype)
        others = {text: said[at] for text, said in meanings.items() if said[at]}
        if others and (name != "market" or texts.name == "bet_type"):
            column = pl.col(texts.name)
            found[name] = column.replace_strict(others, default=usual, return_dtype=dtype)
    return found
