"""The columns that people add by hand to an export of bets."""

from collections.abc import Mapping, Sequence

from monitor.columns import TAG
from monitor.sources.tables.fields import bare_key, names_bsp, usual_names

_FIELDS = "model", "closing_odds", "closing_others"


def find(
    header: Sequence[str], used: Mapping[str, int], pinned: Mapping[str, int | None]
) -> dict[str, int]:
    """The position of each, by field or tag. The export's own columns keep their meanings."""
    spare = {at: name for at, name in enumerate(header) if at not in used.values()}
    found = {
        TAG + name[len(TAG) :].strip(): at
        for at, name in reversed(spare.items())
        if name.lower().startswith(TAG)
    }
    for field in _FIELDS:
        scores = {at: _score(name, field) for at, name in spare.items()}
        best = max(filter(scores.get, scores), key=scores.__getitem__, default=None)
        if (at := pinned.get(field, best)) is not None and at in spare:
            found[field] = at
    return {name: at for name, at in found.items() if name not in used}


def _score(header: str, field: str) -> float:
    """An export's cells are not weighed, so a header that may be a line's, as "Close" may, is 0."""
    name = bare_key(header)
    is_plain = field != "closing_odds" or names_bsp(header) or "odds" in name or "price" in name
    return usual_names("bets").get(name, {}).get(field, 0) if is_plain else 0
