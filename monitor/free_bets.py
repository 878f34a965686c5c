"""Whether some words say that a bet was free, or only mention a free bet."""

import re

NAME = r"free.?(?:bet|play)s?|bonus.?bets?|snr|gratiswette"
# In a note these may mean anything. "College FB" is football, and a "Parlay bonus" is a boost.
_SHORT_NAME = (
    r"(?<!acca )(?<!parlay )(?<!boost )(?<!win )(?<!college )(bonus|fb)"
    r"(?! (?!stake|wager|bet|fund|cash|money|credit|balance|token|used|single|from)[a-z])|^free$"
)
_QUALIFIER = re.compile(r"\W*qualif(ier|ying( bet)?)\W*").fullmatch
_CLAUSES = r"[;|]|[,.](?!\d)| [-–—] "
# Markets whose names have some of the words below in them.
_MARKETS = r"\b(draw no bet|btts no|to (score|qualify|nil|be placed)|to (win|place)(?= *\())\b"
# Before the name, these make it a bet that is still to come, or that this one is not.
_BEFORE = (
    r"\b(for|to|towards?|as|if|in(?!.?(play|running))|no|not|non|without|risk|qual\w*|a?wait\w*"
    r"|pending|need\w*|sav(e|ing)|get\w*|got|gives?|earn\w*|unlock\w*|trigger\w*|receiv\w*"
    r"|claim\w*|won|wins|refund\w*|(money|cash) ?back)\b|n['’]t\b"
)
_AFTER = (
    r"\b(qual\w*|earn\w*|unlock\w*|trigger\w*|receiv\w*|credited|awarded|a?wait\w*|due|expired"
    r"|refund|insurance|if|to (come|follow)|not (yet|used))\b|^\W*(no|false|pending)\W*$"
)
_SPENT = r"^\W*(used|using|(placed|paid|staked) (with|as))\b(?! (to|for|as)\b)"


def says_so(text: str, *, is_note: bool = False) -> bool:
    """For a type of bet or of stake, or for a note. A qualifier for a free bet stakes money."""
    name = NAME if is_note else f"{NAME}|{_SHORT_NAME}"
    words = re.sub(_MARKETS, "", text[:500].lower().replace("_", " "))
    clauses = re.split(_CLAUSES, words)
    if any(map(_QUALIFIER, clauses)):
        return False
    for clause in clauses:
        if found := re.search(rf"\b({name})\b", clause):
            # What follows "from" says how the free bet was come by.
            before, after = clause[: found.start()], clause[found.end() :]
            after = re.split(r"\bfrom\b", after)[0]
            is_mention = re.search(_BEFORE, before) or re.search(_AFTER, after)
            if re.search(_SPENT, before) or not is_mention:
                return True
    return False
