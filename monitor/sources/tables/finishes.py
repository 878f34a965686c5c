"""Where a runner finished, and what that makes of a bet on it."""

import re
from collections.abc import Mapping

import polars as pl

from monitor.each_way import WORDS, is_each_way
from monitor.sources.tables.vocabulary import read_result

FINISHES = ["first", "behind", "unplaced"]
FIGURE = r"^([1-9]\d?)(?:st|nd|rd|th|[.,]0)?(?: ?(?:/|of) ?\d\d?)?$"  # 3, 3rd or 3/12.
NON_FINISHER = r"^(pu|f|u|ur|bd|ro|su|ref|dnf|dq|dsq|mc|cut|fell|unpl(aced)?)$"
PLACES_IN_TERMS = r"(?i)[-,](\d)\)?$|\b(\d) ?pl"
_TIED = r"^[t=]([2-9]|\d\d)$|^([2-9]|\d\d)=$"
_FOR_A_PLACE = r"(?i)place|\btbp\b|\bshow\b|\btop ?\d"
# "Win or Each Way" does not say which it is.
MAY_PAY_A_PLACE = f"{_FOR_A_PLACE}|{WORDS.removeprefix('(?i)')}"
_PICKED_TO_PLACE = r"(?i)\(place\)$|\bto (be )?placed?$"
_ON_OTHER_RUNNERS = r"(?i)forecast|tricast|exacta|trifecta|quinella|without|\bw/o\b|match bet"
_AMOUNTS = ("profit", "net_profit")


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
    top = column("market", pl.String).str.extract(r"(?i)\btop ?(\d\d?)\b")
    places = pl.coalesce(column("winners", pl.Int64), top.cast(pl.Int64, strict=False))
    picked = column("selection", pl.String).str.contains(_PICKED_TO_PLACE).fill_null(False)
    for_a_place = (says(_FOR_A_PLACE) | picked) & ~says(r"(?i)\bwin\b") & ~each_way
    is_untyped = pl.coalesce(column(name, pl.String) for name in ("bet_type", "market")).is_null()
    may_pay = says(MAY_PAY_A_PLACE) | each_way | picked | (is_untyped & (places > 1))
    behind = (result == "behind") & may_pay.fill_null(False) & ~(position > places).fill_null(False)
    in_places = behind & (position <= places).fill_null(False)

    is_lay = column("side", pl.String).eq_missing("lay")
    won = ((result == "first") | (in_places & for_a_place)) != is_lay
    gain = pl.coalesce(*(column(name, pl.Float64) for name in _AMOUNTS), pl.lit(0.0))
    unclear = (behind & ~(in_places & for_a_place)) | says(_ON_OTHER_RUNNERS)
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
