"""What a bettor notes after a pick's line, such as a stake or a bookmaker, and which is no market.

A word that is not known stays, since "Ash -2.5 aces" must never take the close of the game.
"""

import re

from monitor.pick_words import WAYS

MAY_HAVE_ONE = (  # A quick test.
    r"((\b(over|under|o|u) ?|\s[-+])[0-9][0-9./]*|\b(ml|pk|0\.0))"
    r"([\[(]|, ?([^-+0-9 ]|[0-9.]+ ?u)| .*[\[(,$£€%*@]| [^a-z]| [a-z]{2}$| x[0-9]| (at|on) "
    r"| .*[0-9] ?u(nits?)?$)"
)
_AMOUNT = r"\d*[.,]?\d+"
_STAKE = (
    rf"(?:(?:stake|risk|to win):? )?(?:{_AMOUNT} ?(?:u|units?|stars?|[$£€%*x]|usd|gbp|eur)"
    rf"|(?:[$£€]|x) ?{_AMOUNT})(?: play| bet)?|stake:? {_AMOUNT}"
)
_BOOKMAKER = (
    r"(?:(?:at|on|via|@) ?)?(?:dk|fd|czr|b365|draft ?kings|fan ?duel|(?:bet ?)?mgm|caesars|circa"
    r"|bet ?(?:365|fair|online|rivers|way)|pinn(?:y|acle)|bovada|espn ?bet|fanatics|unibet)"
)
_POINTS_STAKED = re.compile(rf"(?i)(?<![\w.+-]){_AMOUNT} ?pts?(?: win)?\b")  # Never after a total.
_PRAISE = r"(?:best|max) (?:bet|play)|lock|potd|lean|alt(?: line)?|tailing \w+"
_KNOWN = re.compile(rf"(?i)(?<![\w.+-])(?:{_STAKE}|{_BOOKMAKER}|{_PRAISE})(?!\w)")
_BRACKETS = re.compile(r"[\[(]([^\[\]()]*)[\])]")
_FILLER = re.compile(r"(?<!\S)[^\w\s@&+]+(?!\S)|[,;]+(?!\d)")
_UP_TO_THE_LINE = re.compile(
    r"(?i)(.*?(?:(?P<handicap>\s\(?(?:[-+]\d[\d.]*(?: ?[,/] ?[-+]?[\d.]+)?|0\.0|pk))"
    rf"|\sml|\b(?:{WAYS})\.? ?\(?\d[\d.]*(?:[,/][\d.]+)?)\)?)([\s,;\[(].*)"
).fullmatch
_COUNTED = (
    r"game|set|map|frame|leg|corner|card|booking|round|kill|shot|half|quarter|period|inning|ace"
    r"|foul|offside|rebound|assist|yard|hit|strikeout|touchdown|td|180|serie|halbzeit|ecken"
    r"|[1-4][hqp]|[hqp][1-4]|ht|fh|f5"
)
says_which_score = re.compile(rf"(?i)\b({_COUNTED})s?\b").search


def without(pick: str) -> str:
    """The pick without the remarks after its line.

    >>> without("Ash -3.5 (2u)"), without("Ash -1.5 sets, $50 at DK"), without("Al o2.5 (aces)")
    ('Ash -3.5', 'Ash -1.5 sets', 'Al o2.5 (aces)')
    """
    if not (found := _UP_TO_THE_LINE(pick)):
        return pick

    def tidied(brackets: re.Match[str]) -> str:
        text = " ".join(_FILLER.sub(" ", brackets[1]).split())
        if not text:
            return " "
        return brackets[0] if text == brackets[1] else f"({text})"

    rest = _POINTS_STAKED.sub(" ", found[3]) if found["handicap"] else found[3]
    rest = _BRACKETS.sub(tidied, _KNOWN.sub(" ", rest))
    if rest == found[3] and re.search(r"\w", rest):
        return pick
    return " ".join([found[1], *_FILLER.sub(" ", rest).split()])
