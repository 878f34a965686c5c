"""One name for each market, with the part of the game and the overtime rule that it covers."""

import re
from functools import lru_cache
from typing import NamedTuple

MAIN_MARKET, TOTALS, HANDICAP, PLACE = "match odds", "totals", "handicap", "place"
# What a name says of a draw and of overtime. A moneyline has two ways, except in soccer.
THREE_WAY, TWO_WAY, MONEYLINE, HEAD_TO_HEAD = "three way", "two way", "moneyline", "h2h"
RESULT = "result"  # It has three ways in a sport with draws.
EITHER = "either"  # In ice hockey, some bookmakers mean two ways by it and some three.

_MARKETS = {
    MAIN_MARKET: "|h2h|head to head|moneyline|money line|ml|match result|result"
    "|match winner|game winner|match betting|winner|win|to win|ml home|ml away",
    TOTALS: "total|over under|ou|o u|over under goals|total goals|total points|goal line"
    "|goal lines|goals over under|total runs|game total|alternate total|alternate totals"
    "|alt total|asian total|asian totals|total over under|over|under",
    HANDICAP: "asian handicap|ah|spread|spreads|point spread|handicaps|run line|runline|puck line"
    "|puckline|ats|alternate spread|alternate spreads|alt spread|spread home|spread away",
    PLACE: "to be placed|to place|tbp",
    **{
        f"{unit} handicap": f"{unit}s handicap|handicap {unit}s|{unit} spread|{unit}s spread"
        f"|{unit}s asian handicap|asian handicap {unit}s"
        for unit in ("game", "set", "map", "frame", "leg", "corner", "card")
    },
    "team total": "team totals|team total points|team total goals|team total runs",
}
_NAMES = {other: name for name, others in _MARKETS.items() for other in others.split("|")}

_ORDINALS = {1: "1st|first", 2: "2nd|second", 3: "3rd|third", 4: "4th|fourth"}
_PERIODS = {
    "1st half": "(1st|first) ?half|half 1|1h|h1|1 h|half ?time|ht",
    "2nd half": "(2nd|second) ?half|half 2|2h|h2|2 h",
    "1st 5 innings": "f5( innings)?|(1st|first) ?(5|five)( ?innings)?",
    **{
        f"{words[:3]} {part}": f"({words}) ?{part}|{part} {n}|{n}{letter}|{letter}{n}"
        for part, letter in (("quarter", "q"), ("period", "p"))
        for n, words in _ORDINALS.items()
    },
}
_NO_PERIOD = ["", "game", "match", "full", "all", "0", "whole game"]
_OVERTIME = r"(ot|overtime|extra time|extra innings)( (and )?(so|shootouts?|penalties))?"


def _either(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b({pattern})\b")


_PERIOD_WORDS = {name: _either(words) for name, words in _PERIODS.items()}
_RULES = {
    THREE_WAY: _either(
        "1x2|(3|three) ?way|(in )?(regulation|regular|reg|normal) time|(in )?regulation"
        f"|[69]0 ?min(ute)?s?|(excl|excluding|exc|no|without) {_OVERTIME}"
    ),
    TWO_WAY: _either(
        f"(2|two) ?way|(inc|incl|including|includes|with) {_OVERTIME}|{_OVERTIME} included"
    ),
    MONEYLINE: _either("money ?line|ml"),
    HEAD_TO_HEAD: _either("h2h|head to head"),
    RESULT: _either("result"),
    EITHER: _either("match (odds|betting|winner)"),
}
_QUALIFIERS = (*_PERIOD_WORDS.values(), _RULES[THREE_WAY], _RULES[TWO_WAY])
_SHORT_HANDICAP = _either("hcp|hcap|hdp")
_WHOLE_GAME = _either("full ?(time|game|match)|ft|fg")


class MarketName(NamedTuple):
    base: str  # Without its period or its rule.
    rules: str | None
    suffix: str  # What a bet and its close must share besides the base.


@lru_cache(maxsize=4096)
def interpret(name: str, period: str) -> MarketName:
    """Read a market's plain name and its period, either of which may state a period or a rule.

    >>> interpret("1h ml", "")
    MarketName(base='match odds', rules='moneyline', suffix=' 1st half')
    """
    both = f"{name} {period}"
    parts = [part for part, words in _PERIOD_WORDS.items() if words.search(both)]
    rules = next((rule for rule, words in _RULES.items() if words.search(both)), None)

    def bare(text: str) -> str:
        # "Half time/full time" is no bet on the first half.
        for words in _QUALIFIERS if parts else (*_QUALIFIERS, _WHOLE_GAME):
            text = words.sub(" ", text)
        return " ".join(_SHORT_HANDICAP.sub(HANDICAP, text).split())

    base, rest = _NAMES.get(bare(name), bare(name)), bare(period)
    parts += [rest] * (rest not in _NO_PERIOD)
    # The main market's rule is checked against its close's prices too: see `overtime`.
    parts += [THREE_WAY] * (rules == THREE_WAY and base != MAIN_MARKET)
    return MarketName(base, rules, "".join(f" {part}" for part in parts))
