"""The words that picks are written in, for the reader and for scoring alike.

Each pattern is for text in lower case, and suits both `re` and polars.
"""

import re

OVER, UNDER = "over|ovr|ov|o|über", "under|und|un|u|unter"
# These are also words in names, such as "One More", so they need a line beside them.
HIGHER = "higher|more|above|más|mas|mais|plus"
LOWER = "lower|less|fewer|below|menos|moins"
WAYS = f"{OVER}|{UNDER}|{HIGHER}|{LOWER}"
HANDICAP = r"handicap|spread|\b(?:hcp|hcap|hdp|ah|ats|(?:run|puck) ?line)\b"
AGE_GROUP = r"\b(u1[5-9]|u2[0-3])\b"  # In an event's name.
TWO_SIDES = r"(?i)\s(vs?\.?|@)\s"  # In an event's name.
AT_A_PRICE = r"\s*@\s*([-+]?[0-9]+(?:[.,/][0-9]+)?|evens?|evs?)$"

_LINE_END = r"(?:[-+ou] ?[0-9]+(?:[.,][0-9]+)?|[0-9][.,](?:5|25|75|0)|(?:^| )(?:0|pk))\)?"
_PRICED = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"(.*?){AT_A_PRICE}",
        r"(.*[^\s,/])[,/]?\s+\(?([-+][0-9]{3,5})\)?",
        rf"(.*{_LINE_END})[/(]?([-+][0-9]{{3,5}})\)?",
        r"(.*[0-9])\s+\(([0-9]{1,3}[.,][0-9]{2,3})\)",
        rf"(.*{_LINE_END})\s+(?:at )?\(?([0-9]{{1,2}}[.,][0-9]{{2,3}}|evens?|evs?)\)?",
    )
]


def split_price(text: str) -> tuple[str, str | None]:
    """A pick or a line, and any price that is written after it.

    >>> split_price("Ash -0.5 @ 1.9"), split_price("o45.5-110"), split_price("-0.5/1")
    (('Ash -0.5', '1.9'), ('o45.5', '-110'), ('-0.5/1', None))
    """
    plain = text.replace("−", "-").replace("½", ".5")
    if len(text) <= 200:
        for pattern in _PRICED:
            if found := pattern.fullmatch(plain):
                return found[1], found[2]
    return text, None
