"""Moving what one column says about another to where it belongs, while all is still text."""

import re

import polars as pl

from monitor.settings.files import FileOptions
from monitor.sources.tables import priced_lines
from monitor.sources.tables.fields import CLOCK, PAID, TIMES, currency_in, key, names_bsp
from monitor.sources.tables.finishes import PLACES_IN_TERMS
from monitor.sources.tables.names import LAY_MARK, lowered, picked, with_names
from monitor.sources.tables.numbers import CONTRACT_FORMATS, EACH_WAY_STAKE, currency_of
from monitor.sources.tables.plan import Plan
from monitor.sources.tables.shared_chunk import of_the_file
from monitor.sources.tables.times import with_clock
from monitor.sources.tables.vocabulary import PLACEHOLDER, by_value

_FREE = r"(?i)\(?(free|bonus|fb\b)( ?bet)?\)?"
_IN_SHARES_OF_THE_BANK = pl.col("stake").str.ends_with("%").all()
# Odds under such a name were taken where winnings are charged for.
_CHARGING = re.compile("betfair|betdaq|smarkets|matchbook|kalshi|polymarket|exchange")
_OF_HORSES = frozenset(("horse", "jockey", "racecourse"))  # A greyhound has a trainer too.
_AMOUNTS = "stake", "profit", "net_profit"
_MOVED = {"spare_odds", *(name + CLOCK for name in TIMES)}
_HAS_TIME = r"[T ](0?[1-9]|[12]\d):\d\d|[T ]0?0:([1-5]\d|0[1-9])|^\d{9,}"


def regroup(cells: pl.DataFrame, plan: Plan, options: FileOptions) -> pl.DataFrame:
    if plan.units.parts:
        picks = cells.get_column("pick_side", default=cells.get_column("selection", default=None))
        cells = cells.with_columns(
            priced_lines.part(cells[name], name, way, picks)
            for name, way in plan.units.parts.items()
        )
    present, moved = set(cells.columns), _times(cells)

    def fill(name: str, default: pl.Series) -> None:
        moved[name] = first(moved.get(name, cells.get_column(name, default=None)), default)

    if "commission" in present and (rates := cells["commission"].str.ends_with("%")).any():
        moved["commission"] = cells["commission"].set(rates, None)
        fill("commission_rate", cells["commission"].set(~rates, None))
    if "bet_type" in present:  # A lay taken for a back would turn its money round.
        sides = cells["bet_type"].str.to_lowercase().str.extract(r"^(back|lay)(?: bet)?$")
        if sides.count():
            moved["bet_type"] = cells["bet_type"].set(sides.is_not_null(), None)
            fill("side", sides)
    for name in plan.units.lay_marks:
        fill("side", cells[name].str.extract(LAY_MARK, 0).str.slice(0, 3))
        moved[name] = cells[name].str.replace(LAY_MARK, "").replace("", None)
    if plan.units.all_lays:
        fill("side", pl.repeat("lay", cells.height, eager=True))
    if "side" in present and _sales_are_lays(plan):
        moved["side"] = moved.get("side", cells["side"]).str.replace("(?i)^sell$", "lay")
    if "league" in present:
        moved["sport"] = _sport(cells.get_column("sport", default=None), cells["league"])
    elif (
        "sport" not in {*present, *options.values}
        and plan.layout.kind == "bets"
        and _is_horse_racing(plan)
    ):
        fill("sport", pl.repeat("horse racing", cells.height, eager=True))
    if "place_terms" in present:
        places = cells["place_terms"].str.extract_groups(PLACES_IN_TERMS).struct
        fill("winners", first(*places.unnest()))
    if names_bsp(plan.label("closing_odds")) and plan.layout.kind == "bets":
        fill("closing_source", pl.repeat("bsp", cells.height, eager=True))  # It has no margin.
    if "venue" not in {*present, *options.values}:
        if venue := _CHARGING.search(plan.label("odds").lower()):
            fill("venue", pl.repeat(venue[0], cells.height, eager=True))
        elif plan.units.venue:
            fill("venue", pl.repeat(plan.units.venue, cells.height, eager=True))
    # Plain numbers have no currency or remark to be moved.
    worded = {name for name in present.intersection(_AMOUNTS) if not _is_numbers(cells[name])}
    dollar = options.dollar or ("USD" if plan.units.dollars_are_usd else None)
    for name in _AMOUNTS:
        if name in worded and cells[name].str.contains(r"[\p{L}\p{Sc}]").any():
            fill("currency", by_value(cells[name], currency_of, pl.String()))
        label = plan.label(name)
        if name in present and (code := currency_in(label) or ("$" in label and dollar)):
            fill("currency", pl.repeat(code, cells.height, eager=True))
        elif name in worded and dollar:
            fill("currency", cells[name].str.extract(r"^\P{L}*(\$)").replace("$", dollar))
    if "stake" in worded and (free := cells["stake"].str.contains(_FREE)).any():
        moved["stake"] = cells["stake"].str.replace(_FREE, "").str.strip_chars()
        fill("free_bet", free.cast(pl.String).set(~free, None))
    if "stake" in worded and (both := cells["stake"].str.contains(EACH_WAY_STAKE)).any():
        fill("each_way", both.cast(pl.String).set(~both, None))
    if "stake" in worded and of_the_file(cells, _IN_SHARES_OF_THE_BANK):
        moved |= {name: cells[name].str.strip_suffix("%") for name in worded}
    if "closing_line" in present and (prices := priced_lines.after(cells["closing_line"])).count():
        fill("closing_odds", prices)
    if "spare_odds" in present:
        moved["odds"] = cells["odds"].set(cells["odds"].str.contains(PLACEHOLDER), None)
        fill("odds", cells["spare_odds"])
    cells = with_names(cells.with_columns(**moved) if moved else cells)
    for name in plan.units.by_pick:
        cells = _by_pick(cells, name, plan)
    return cells[[name for name in cells.columns if name not in _MOVED]]


def _sales_are_lays(plan: Plan) -> bool:
    """Selling a contract is laying it, if each fill is settled by how its market ended."""
    has_money = not plan.positions.keys().isdisjoint(PAID)
    is_contracts = plan.units.formats.get("odds") in CONTRACT_FORMATS
    return is_contracts and plan.units.results == "winner" and not has_money


def _is_horse_racing(plan: Plan) -> bool:
    return not _OF_HORSES.isdisjoint(key(name).removesuffix("name") for name in plan.header)


def _is_numbers(cells: pl.Series) -> bool:
    return cells.cast(pl.Float64, strict=False).null_count() == cells.null_count()


def _by_pick(cells: pl.DataFrame, name: str, plan: Plan) -> pl.DataFrame:
    """One field from a column for each outcome. The other outcomes' closes give the margin."""
    with_line = plan.units.by_pick[name]
    members = [column for column in cells if column.name.startswith(f"{name} if ")]
    columns = {column.name.rpartition(" ")[2]: column for column in members}
    made = {name: picked(cells, columns, with_line)}
    if name == "closing_odds" and "closing_others" not in cells:
        others = {
            outcome: pl.select(
                pl.concat_str((c for o, c in columns.items() if o != outcome), separator="|")
            ).to_series()
            for outcome in columns
        }
        made["closing_others"] = picked(cells, others, with_line)
    if total := re.search(r"\d+\.5$", plan.label(name)):  # "PC>2.5" is no price for over 3.5.
        said = (
            lowered(cells, n).str.extract(r"(\d[\d.,]*)") for n in ("line", "selection", "market")
        )
        other = cells.with_columns(
            other=pl.coalesce(said).str.replace(",", ".").cast(pl.Float64, strict=False)
        )["other"]
        made = {
            n: own.set((other != float(total[0])).fill_null(False), None) for n, own in made.items()
        }
    return cells.with_columns(**made).drop(column.name for column in members)


def _times(cells: pl.DataFrame) -> dict[str, pl.Series]:
    """Each time of day put on its date. One that is unreadable is added too, to be counted."""
    moved = {}
    dates = [name for name in TIMES if name in cells.columns]
    for name in dates:
        if name + CLOCK in cells.columns:
            clocks = cells[name + CLOCK]
            clocks = clocks.set(clocks.str.contains(PLACEHOLDER), None)
            timed = cells[name].str.contains(_HAS_TIME).fill_null(False) | clocks.is_null()
            moved[name] = cells[name].zip_with(timed, with_clock(cells[name], clocks, always=True))
        elif len(dates) > 1 and of_the_file(cells, (pl.col(name).str.len_bytes() < 16).any()):
            day = next((each for each in dates if not _is_clocks(cells, each)), name)
            if day != name:  # "Kick-off" beside "Date".
                moved[name] = with_clock(cells[day], cells[name])
    return moved


def _is_clocks(cells: pl.DataFrame, name: str) -> bool:
    some = pl.col(name).drop_nulls().head(20)
    return of_the_file(cells, some.str.contains(r"(?i)^\d\d?(:\d\d|\s*[ap]m)[^/,-]*$").all())


def _sport(sports: pl.Series | None, leagues: pl.Series) -> pl.Series:
    """The sport and its league together, since "Football" or "Basketball" alone says too little."""
    if sports is None:
        return leagues
    named = sports.str.to_lowercase().str.contains(pl.lit(leagues.str.to_lowercase()), literal=True)
    return first((sports + " / " + leagues).set(named.fill_null(True), None), sports, leagues)


def first(*columns: pl.Series | None) -> pl.Series:
    """In each row, the first value that is there."""
    return pl.select(pl.coalesce(column for column in columns if column is not None)).to_series()
