"""Columns whose cells hold a line and its price, offered as if they were two."""

from monitor.sources.tables import priced_lines
from monitor.sources.tables.inference.sample import Sample
from monitor.sources.tables.priced_lines import AFTER, AMERICAN, DECIMAL, WAY, line_and_price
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
    for price, line in (("closing_odds", "closing_line"), ("odds", "line")):
        prices = sample.candidates(price)
        for at in {**prices, **sample.candidates(line)}:
            if not (found := _prices(sample, at)):
                continue
            if at not in prices:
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


def _prices(sample: Sample, at: int) -> list[str]:
    """The prices that stand after something else in this column."""
    cells = sample.values(at) if sample.holds(at, _MAY_BE_TWO) else ()
    return [price for _, price in map(line_and_price, cells) if price]
