"""Finding the header, and the plan that says which column holds what."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import lru_cache

from monitor.columns import TAG, Kind
from monitor.errors import SourceError
from monitor.settings.files import FileOptions
from monitor.sources.tables import limits
from monitor.sources.tables.fields import NUMBERS, TIMES, bare_key, key, readable
from monitor.sources.tables.layouts import added_columns, recognise
from monitor.sources.tables.layouts.layout import Layout, Match
from monitor.sources.tables.proposals import WEAK, Proposals, propose

SPREADSHEETS: Mapping[Kind, Layout] = {
    "bets": Layout("spreadsheet", "bets"),
    "closes": Layout("spreadsheet", "closes"),
}

# What marks a row as a header. Each need is met by any one of its fields.
NEEDS: Mapping[Kind, Mapping[str, tuple[str, ...]]] = {
    "bets": {
        "odds": ("odds",),
        "stake": ("stake", "contracts", "liability"),
        "a time": TIMES[:4],
        "a result or profit": ("result", "profit", "net_profit", "return"),
    },
    "closes": {
        "closing odds": ("closing_odds", "fair_odds"),
        "the selection": ("selection", "selection_id"),
        "the event": ("event", "market_id", "home", "event_code"),
    },
}
_FIGURE = re.compile(r"[-+]?\d[\d.,:/T -]*Z?")


@dataclass
class Units:
    """How the values in the chosen columns are to be understood."""

    formats: dict[str, str] = field(default_factory=dict)  # Of odds, or "percent" for a share.
    scales: dict[str, float] = field(default_factory=dict)  # What a field is multiplied by.
    for_yes: list[str] = field(default_factory=list)  # Fields that describe YES on a NO bet too.
    # Or "flags" (1 and 0), "finishes" (1, 2, PU), "winner", or "profit" (any text is settled).
    results: str = "words"
    level_stake: float | None = None
    profit_per_unit: bool = False  # The profit is that of a stake of 1, whatever was staked.
    fee_is_in: str = ""  # "return" if that has it off already, or "stake" if it came out of that.
    stake_is_each_part: bool = False  # An each-way bet costs twice its stake, as in "5 each way".
    to_win_has_stake: bool = False  # What a bet would pay includes its stake.
    loser_mark: int | None = None  # What the profit or return shows in place of a loss.
    return_is_net: bool = False  # Most winners are paid a little short.
    to_win_is_net: bool = False  # Commission has come off it.
    zero_stake_is_no_bet: bool = False  # Even beside a result.
    zero_stake_is_free: bool = False  # The stake is the cash that was risked.
    blank_stake_is_no_bet: bool = False
    models_at_close: list[str] = field(default_factory=list)  # Whose odds are the close itself.
    # The fields that have a column for each outcome, with whether those are for a handicap.
    by_pick: dict[str, bool] = field(default_factory=dict)
    # The fields that share their cells with another, with how `priced_lines` divides those.
    parts: dict[str, str] = field(default_factory=dict)
    first_day: str | None = None  # Dates without a year fall in the year that starts then.
    models_with_own_fair: list[str] = field(default_factory=list)  # Whose fair odds are no close.
    dollars_are_usd: bool = False  # A bare $ names no currency, unless it is beside another.
    lay_marks: list[str] = field(default_factory=list)  # Fields in which "Lay" marks a lay.
    all_lays: bool = False  # The header of the odds says so.
    # The fields whose handicap is not the pick's, but "home", "away", "favourite" or "named".
    whose_lines: dict[str, str] = field(default_factory=dict)
    game_lines: list[str] = field(default_factory=list)  # Those that have it beside any bet.
    place_column: str | None = None  # The tag that says whether the pick is at home.
    in_goals: bool = False  # Many lines are quarters, which shows the sport to be soccer.
    venue: str | None = None  # That of every bet, in a file with no column for it.
    is_pick_em: bool = False  # An entry's payout depends on how many of its picks stood and won.
    has_legs: bool = False  # A multiple may have a row for each leg.


@dataclass(frozen=True)
class Plan:
    """Without a header, this is the plan for an empty file.

    A recognised export has its positions from its header. Any other table has only proposals,
    until `inference` has looked at its cells.
    """

    header: Sequence[str] = ()
    layout: Layout = SPREADSHEETS["bets"]
    positions: Mapping[str, int] = field(default_factory=dict)  # By field or tag.
    proposals: Mapping[Kind, Proposals] = field(default_factory=dict)
    lacks: int = 0  # How many of the needs no header meets.
    units: Units = field(default_factory=Units)

    def label(self, name: str) -> str:
        """What the file calls a field."""
        return self.header[self.positions[name]] if name in self.positions else name

    def likely_fields(self) -> dict[int, str]:
        """The fields for which it matters that a typed cell is a number, by position."""
        return {at: name for name, at in self.positions.items()} | {
            at: name
            for proposals in self.proposals.values()
            for name in (*NUMBERS, "market_id")
            for at in proposals.get(name, ())
        }


class _NoHeader(SourceError):
    def __init__(self, message: str, known: int) -> None:
        super().__init__(message)
        self.known = known


def find_header(
    rows: Iterable[tuple[int, Sequence[str]]], options: FileOptions
) -> tuple[int, Plan]:
    """The row that is most like a header, by its place among `rows`. Rows above it are titles."""
    best, nearest, lines, has_figures = None, None, set(), False
    for place, (line, cells) in enumerate(rows):
        if not "".join(cells).strip():
            continue
        lines.add(line)
        has_figures |= any(cell[:1].isdigit() for cell in cells)
        if best and any(_FIGURE.fullmatch(cell) for cell in cells):
            continue
        try:
            plan = plan_for(cells, options)
        except _NoHeader as error:
            nearest = error if nearest is None or error.known > nearest.known else nearest
            continue
        best = (place, plan) if best is None or plan.lacks < best[1].lacks else best
        if not plan.lacks:
            break
    if best:
        return best
    if nearest and (len(lines) > 1 or has_figures):
        raise nearest
    return -1, Plan()  # Nothing yet, or only a header, which may itself be half written.


def plan_for(cells: Sequence[str], options: FileOptions) -> Plan:
    if len(cells) > limits.COLUMNS:
        raise SourceError(f"there are {len(cells):,} columns, over the limit of {limits.COLUMNS:,}")
    header = [" ".join(cell.encode(errors="replace").decode().split()) for cell in cells]
    ignored = ignored_columns(header, options)
    names = tuple("" if at in ignored else name for at, name in enumerate(header))
    if options.columns or options.values:
        _check_names(options)
    pinned = {
        name: next(iter(_named(wanted, header)), None) if wanted else None
        for name, wanted in options.columns.items()
    }
    if known := _recognised(names):
        layout, positions = known
        takes_more = positions and layout.kind == "bets"
        added = added_columns.find(names, positions, pinned) if takes_more else {}
        return Plan(header, layout, positions | added)

    proposals = _proposed(names, tuple(pinned.items()))
    missing = {kind: missing_needs(kind, proposals[kind], options) for kind in NEEDS}
    known_columns = len({at for found in proposals["bets"].values() for at in found})
    if absent := [want for name, want in options.columns.items() if want and pinned[name] is None]:
        raise _NoHeader(
            f"no column is headed {absent[0]!r}, which its [[files]] table names; the header has "
            f"{listing(header)}. Correct columns there, or narrow match to the files that it is "
            "meant for",
            known_columns,
        )
    lacks = len(missing["bets"]) if missing["closes"] else 0
    is_closes = "closing odds" not in missing["closes"] and "odds" in missing["bets"]
    figures = sum(bool(_FIGURE.fullmatch(name)) for name in header)
    if lacks and (
        figures > 1 or (known_columns < 2 and sum(map(bool, header)) < 4) or not known_columns
    ):
        kind: Kind = "closes" if is_closes else "bets"
        raise _NoHeader(
            f"found no column for {' or for '.join(missing[kind])} among {listing(header)}. "
            "Rename the columns, or name them in a [[files]] table: "
            f'columns.{NEEDS[kind][missing[kind][0]][0]} = "HEADER"',
            known_columns,
        )
    return Plan(header, proposals=proposals, lacks=lacks)


# The files of a folder mostly share a header. Nothing changes what these two give.
@lru_cache(maxsize=64)
def _recognised(names: tuple[str, ...]) -> Match | None:
    return recognise(names, ["" if name.startswith(TAG) else bare_key(name) for name in names])


@lru_cache(maxsize=64)
def _proposed(
    names: tuple[str, ...], pinned: tuple[tuple[str, int | None], ...]
) -> Mapping[Kind, Proposals]:
    return {kind: propose(names, kind, dict(pinned)) for kind in NEEDS}


def missing_needs(kind: Kind, proposals: Proposals, options: FileOptions) -> list[str]:
    present = {name for name, found in proposals.items() if max(found.values()) >= WEAK}
    present |= options.values.keys()
    return [need for need, fields in NEEDS[kind].items() if present.isdisjoint(fields)]


def ignored_columns(header: Sequence[str], options: FileOptions) -> set[int]:
    return {at for wanted in options.ignore for at in _named(wanted, header)}


def listing(header: Sequence[str]) -> str:
    return ", ".join(repr(name[:40]) for name in header[:30] if name)


def _check_names(options: FileOptions) -> None:
    fields = {*readable("bets"), *readable("closes")}
    for setting, names in (("columns", options.columns), ("values", options.values)):
        for name in names:
            if name not in fields and not name.startswith(TAG):
                hint = "".join(f"; did you mean {n}?" for n in get_close_matches(name, fields, 1))
                raise SourceError(f"{setting}.{name} in its [[files]] table is not a column{hint}")


def _named(wanted: str, header: Sequence[str]) -> list[int]:
    exact = [at for at, name in enumerate(header) if name == wanted.strip()]
    return exact or [at for at, name in enumerate(header) if key(name) == key(wanted) != ""]
