"""How a log says that a bet is each-way. Reading and scoring must agree, so both ask here."""

import re

import polars as pl

_WORDS = r"each[\W_]*way|(\b|_)e[\W_]?w(\b|_)"
WORDS = f"(?i){_WORDS}"
AFTER_A_NAME = rf"\s\(?({_WORDS})\.?\)?$"  # Elsewhere in it, such letters are likelier initials.
PATTERNS = {"bet_type": WORDS, "market": WORDS, "selection": f"(?i){AFTER_A_NAME}"}
_OR_A_WIN = r"(?i)^win ?(or|and|[/&]) ?e"  # Bookmakers list win bets under "Win or Each Way" too.


def says_so(field: str, text: str) -> bool:
    """Whether this text, in one of the fields of `PATTERNS`, makes its bet each-way."""
    found = re.search(PATTERNS[field], text)
    return bool(found and not (field == "market" and re.search(_OR_A_WIN, text)))


def is_each_way(bets: pl.DataFrame) -> pl.Expr:
    """For bets that have any of our columns."""
    signs = [pl.lit(False)]
    for field, pattern in PATTERNS.items():
        if field in bets and bets[field].count():
            texts = bets[field].unique()
            found = [x for x in texts.filter(texts.str.contains(pattern)) if says_so(field, x)]
            signs += [pl.col(field).is_in(found).fill_null(False)] if found else []
    if "place_terms" in bets:
        # A sheet may give a race's terms for its win bets too, so a stated type comes first.
        untyped = pl.col("bet_type").is_null() if "bet_type" in bets else pl.lit(True)
        signs.append(untyped & pl.col("place_terms").is_not_null())
    return pl.any_horizontal(signs)
