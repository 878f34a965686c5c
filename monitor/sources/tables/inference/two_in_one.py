"""Columns whose cells hold a line and its price, or a stake and its winnings, offered as two."""

from monitor.sources.tables import priced_lines
from monitor.sources.tables.header_words import terms_of
from monitor.sources.tables.inference.sample import Sample
from monitor.sources.tables.priced_lines import (
    AFTER,
    AMERICAN,
    DECIMAL,
    FIRST,
    SECOND,
    WAY,
    line_and_price,
)
from monitor.sources.tables.proposals import USUAL, WEAK

Parts = dict[int, tuple[int, str]]  # An added column -> the real one, and how that is divided.

_MAY_BE_TWO = r"@|[\dk½)][\s/(]+[-+−(\de]|\d[-+]\d{3}$|\d at "  # A quick test.


def split(sample: Sample) -> Parts:
    parts: Parts = {}
    pick = sample.positions.get("selection")

    def add(at: int, field: str, way: str) -> int:
        picks = None if pick is None else sample.text(sample.positions.get("pick_side", pick))
        added = sample.add_part(at, priced_lines.part(sample.text(at), field, way, picks))
        parts[added] = at, way
        return added

    for at in {**sample.candidates("line"), **sample.candidates("odds")}:
        field = "selection" if pick is None else "pick_side"
        if field not in sample.positions and sample.holds(at, priced_lines.STARTS_WITH_A_WAY):
            sample.offer(add(at, field, WAY), field, USUAL)
            sample.take(field)
    for at in sample.free():
        if way := _stake_beside_winnings(sample, at):
            score = max(sample.candidates("stake").get(at, 0), WEAK)
            sample.withdraw(at)
            sample.offer(add(at, "stake", way), "stake", score)
    for price, line in (("closing_odds", "closing_line"), ("odds", "line")):
        prices, named = sample.candidates(price), sample.candidates(line)
        best = max(prices.values(), default=0)
        for at in {**prices, **named}:
            if not (found := _prices(sample, at)):
                continue
            if at in named and prices.get(at, 0) < max(best, 1):  # A lone figure is a line.
                sample.offer(add(at, price, AFTER), price, WEAK)
                continue
            way = AMERICAN if any(map(priced_lines.is_american, found)) else DECIMAL
            sample.withdraw(at)
            sample.offer(add(at, price, way), price, max(prices[at], WEAK))
            lines = add(at, line, way)
            if sample.values(lines) and not sample.candidates(line, USUAL):
                sample.offer(lines, line, USUAL)
                sample.take(line)
    if pick is not None and not sample.candidates("odds", WEAK) and _prices(sample, pick):
        sample.offer(add(pick, "odds", AFTER), "odds", WEAK)
    return parts


def resolve(sample: Sample, parts: Parts) -> None:
    """Put each part that was chosen back in its own column, and note how to find it there."""
    for field, added in list(sample.positions.items()):
        if added in parts:
            sample.positions[field], sample.units.parts[field] = parts[added]
            name = field.replace("_", " ")
            sample.notes.append(f"a part of each cell of {sample.header[added]!r} is the {name}")
    del sample.header[len(sample.header) - len(parts) :]


def _stake_beside_winnings(sample: Sample, at: int) -> str | None:
    """Where the stake is in cells such as "110/100". Under a plain "Stake", 1/2 may be a half."""
    terms = terms_of(sample.header[at])
    if "stake" not in terms or (sample.is_pinned("stake") and at not in sample.candidates("stake")):
        return None
    won = [n for n, term in enumerate(terms) if term in ("won", "profit", "return")]
    if won and sample.share(at, priced_lines.TWO_AMOUNTS) > 0.5:
        return FIRST if terms.index("stake") < won[0] else SECOND
    return FIRST if sample.holds(at, r"^\W*[\d.,]+ ?u? to win \W*\d") else None


def _prices(sample: Sample, at: int) -> list[str]:
    """The prices that stand after something else in this column."""
    cells = sample.values(at) if sample.holds(at, _MAY_BE_TWO) else ()
    return [price for _, price in map(line_and_price, cells) if price]
