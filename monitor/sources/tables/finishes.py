"""Where a runner finished, and what that makes of a bet on it."""

import re
from collections.abc import Mapping

import polars as pl

from monitor.each_way import WORDS, is_each_way
from monitor.sources.tables.fields import PROFITS
from monitor.sources.tables.vocabulary import read_result

FINISHES = ["first", "behind", "unplaced"]
FIGURE = r"^([1-9]\d?)(?:st|nd|rd|th|[.,]0)?(?: ?(?:/|of) ?\d\d?)?$"  # 3, 3rd or 3/12.
NON_FINISHER = r"^(pu|f|u|ur|bd|ro|su|ref|dnf|dq|dsq|mc|cut|fell|unpl(aced)?)$"
PLACES_IN_TERMS = r"(?i)[-,](\d)\)?$|\b(\d) ?pl"
_TIED = r"^[t=]([2-9]|\d\d)$|^([2-9]|\d\d)=$"
TOP = r"(?i)\btop[ -]?(\d\d?)\b"
_FOR_A_PLACE = rf"{TOP}|^t\d\d?$|place|podium|\btbp\b|(^|\bto |/)show( bet)?$"
# "Win or Each Way" does not say which it is.
MAY_PAY_A_PLACE = f"{_FOR_A_PLACE}|{WORDS.removeprefix('(?i)')}"
PICKED_TO_PLACE = r"(?i)(\(place\)|\bto (be )?placed?|\Wtop[ -]?\d\d?( finish)?\)?)$"
_WITHOUT = r"without|\bw/o\b"
_ON_RIVALS = r"match ?(bet|-?up)|head.to.head|\b[23].?ball|points finish|make.(the.)?cut"
_ON_NO_FINISH = r"miss.(the.)?cut|round leader|\bfrl\b"
# For each finish, the bets that it does not settle.
OPEN_AFTER = {
    "first": rf"(?i)forecast|tricast|exacta|trifecta|quinella|{_ON_NO_FINISH}",
    "unplaced": f"(?i){_ON_RIVALS}|{_ON_NO_FINISH}",
}
OPEN_AFTER["behind"] = f"{OPEN_AFTER['first']}|{_ON_RIVALS}|{_WITHOUT}"


def read_finish(text: str, own: Mapping[str, str]) -> str | None:
    """A cell among finishing positions, where "P" could be pulled up or placed, but is no push."""
    word, result = text.lower(), read_result(text, own)
    if result != read_result(text, {}):
        return result
    if figure := re.match(FIGURE, word):
        return "first" if figure[1] == "1" else "behind"
    if re.match(_TIED, word):
        return "behind"
    return "unplaced" if re.match(NON_FINISHER, word) else None if result == "push" else result


def settle(values: pl.DataFrame, cells: pl.DataFrame) -> pl.DataFrame:
    """Results in place of finishes. Where a finish does not settle its bet, the money must."""

    def column(name: str, dtype: type[pl.DataType]) -> pl.Expr:
        return pl.col(name) if name in values else pl.lit(None, dtype)

    def says(pattern: str) -> pl.Expr:
        kinds = (column(name, pl.String).str.contains(pattern) for name in ("bet_type", "market"))
        return pl.any_horizontal(kinds).fill_null(False)

    result, each_way = pl.col("result"), is_each_way(values)
    text = pl.lit(cells["result"]).str.to_lowercase() if "result" in cells else pl.lit("")
    position = text.str.extract(FIGURE).cast(pl.Int64, strict=False)
    pick = column("selection", pl.String)
    picked = pick.str.contains(PICKED_TO_PLACE).fill_null(False)
    named = column("market", pl.String), column("bet_type", pl.String), pl.when(picked).then(pick)
    top = pl.coalesce(name.str.extract(TOP) for name in named)
    places = pl.coalesce(column("winners", pl.Int64), top.cast(pl.Int64, strict=False))
    places = places.fill_null(pl.when(says("(?i)podium")).then(3))
    for_a_place = (says(_FOR_A_PLACE) | picked) & ~says(r"(?i)\bwin(ner)?\b") & ~each_way
    is_untyped = pl.coalesce(column(name, pl.String) for name in ("bet_type", "market")).is_null()
    may_pay = says(MAY_PAY_A_PLACE) | each_way | picked | (is_untyped & (places > 1))
    behind = (result == "behind") & may_pay.fill_null(False) & ~(position > places).fill_null(False)
    in_places = behind & (position <= places).fill_null(False)

    is_lay = column("side", pl.String).eq_missing("lay")
    won = ((result == "first") | (in_places & for_a_place)) != is_lay
    gain = pl.coalesce(*(column(name, pl.Float64) for name in PROFITS), pl.lit(0.0))
    unclear = behind & ~(in_places & for_a_place)
    unclear |= pl.any_horizontal((result == end) & says(bets) for end, bets in OPEN_AFTER.items())
    unclear |= (~won & (gain > 0)) | (won & is_lay & (gain < 0))
    ours = (
        pl.when(in_places & each_way & ~is_lay)
        .then(pl.lit("placed"))
        .when(~unclear)
        .then(pl.when(won).then(pl.lit("won")).otherwise(pl.lit("lost")))
        .when(column("return", pl.Float64).is_not_null())
        .then(pl.lit("settled"))
    )
    return values.with_columns(result=pl.when(result.is_in(FINISHES)).then(ours).otherwise(result))
