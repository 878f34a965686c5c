"""Text cells to typed columns: which reader serves which field."""

import re
from functools import partial

import polars as pl

from monitor.columns import SCHEMAS, TAG
from monitor.sources.tables import numbers
from monitor.sources.tables.conventions import Conventions
from monitor.sources.tables.fields import CLOCK, FLAGS, MONEY, ODDS, TIMES, currency_in, key
from monitor.sources.tables.plan import Plan
from monitor.sources.tables.regrouping import first
from monitor.sources.tables.results import read_results
from monitor.sources.tables.times import ZONES, DayStyle, read_times
from monitor.sources.tables.vocabulary import (
    PLACEHOLDER,
    by_value,
    read_currency,
    read_flag,
    read_word,
)

_RATES = ("commission_rate", "closing_margin")
_SHARES = ("model_prob", "reduction_factor", "rule_4")
_IDS = ("bet_id", "market_id", "selection_id", "event_id", "multiple_id")
_STRAY_MARKS = " .,;:"  # After a bookmaker's name, these would make it another bookmaker.
# Betfair's 1.234567800, once a spreadsheet has dropped its last zeros or given it a decimal comma.
_MANGLED_MARKET = r"^1(\.[1-9]\d{4,6}[1-9]|,[1-9]\d{5,8})$"
# A formula's #N/A is a placeholder too, but it stands where a value may have been.
_NO_VALUE = rf"{PLACEHOLDER}|^(pending|b?sp)$"


class CellReader:
    def __init__(self, plan: Plan, conventions: Conventions) -> None:
        self.plan, self._conventions, self._options = plan, conventions, conventions.options
        self._schema = SCHEMAS[plan.layout.kind]

    def read(self, cells: pl.DataFrame) -> tuple[pl.DataFrame, dict[str, pl.Series]]:
        """A typed column for each of `cells`, null where a cell is blank or unreadable.

        With them come the rows of the unreadable cells, by field.
        """
        columns = {c.name: self._column(c) for c in cells if c.name not in TIMES}
        if not columns.keys().isdisjoint(("result", "status", "is_settled")):
            columns["result"] = read_results(cells, self.plan.units.results, self._options)
        times = {name: self._times(cells[name]) for name in TIMES if name in cells.columns}
        columns |= {name: parts["utc"] for name, parts in times.items()}
        if (start := times.get("starts_at")) is not None:
            columns["start_is_day"] = start["is_day"].set(start["utc"].is_null(), None)
        ids = columns.get("bet_id")
        if "typed_at" in self._schema and (ids is None or ids.has_nulls()):
            typed = first(*(parts["typed"] for parts in times.values()))
            columns["typed_at"] = typed if ids is None else typed.set(ids.is_not_null(), None)

        unread = {}
        for column in cells:
            name = column.name
            if column.dtype != pl.String or columns[name] is column:
                continue
            lost_clock = name in times and times[name]["lost_clock"].any()
            if not (lost_clock or columns[name].has_nulls()):
                continue
            lost = columns[name].is_null() & column.is_not_null()
            if lost_clock:
                lost |= times[name]["lost_clock"]
            if lost.any():
                text = column.filter(lost)
                is_junk = ~text.str.contains(_NO_VALUE) | text.str.starts_with("#")
                unread[name] = cells["row"].filter(lost).filter(is_junk)
        return pl.DataFrame(columns), unread

    def _times(self, cells: pl.Series) -> pl.DataFrame:
        ask = self._ask("date_order", cells.name)
        style = DayStyle(self._date_order(cells.name), ask, self.plan.units.first_day)
        return read_times(cells, self._zone(cells.name), style)

    def _date_order(self, name: str) -> str | None:
        if shown := re.search(r"\b(dd?\Wmm?|mm?\Wdd?)\Wyy", self.plan.label(name).lower()):
            return "day_first" if shown[1][0] == "d" else "month_first"
        return self._options.date_order

    def _column(self, cells: pl.Series) -> pl.Series:
        name = cells.name
        if cells.dtype != pl.String:
            return cells
        if name in MONEY:
            amounts = numbers.read_amounts(cells, self._ask("decimal_mark", name))
            return amounts.abs() if "commission" in name else amounts
        if name in ODDS:
            return self._odds(name, cells)
        if name in _RATES:
            in_percent = "pct" in key(self.plan.label(name))
            return by_value(cells, partial(numbers.rate, in_percent=in_percent), pl.Float64())
        if self.plan.units.formats.get(name) == "percent":
            return by_value(cells, partial(numbers.share, in_percent=True), pl.Float64())
        if name in _SHARES:
            return numbers.read_numbers(cells, numbers.share, lambda x: x.is_between(0, 1, "left"))
        if name in _IDS:
            return _ids(cells)
        if name in FLAGS:
            return by_value(cells, read_flag if name != "paper" else _is_paper, pl.Boolean())
        match name:
            case "closing_others":
                read = partial(self._odds, "closing_odds")
                is_decimal = self._odds_style("closing_odds") in (None, "decimal", "american")
                return numbers.read_odds_lists(cells, read, is_decimal)
            case "line" | "closing_line":
                return numbers.read_numbers(cells, numbers.handicap)
            case "edge" | "exit_price":
                return numbers.read_numbers(cells, lambda text: numbers.rate(text, False))
            case "place_terms":
                return by_value(cells, numbers.place_terms, pl.Float64())
            case "winners" | "legs":
                count = cells.str.extract(r"^([1-9][0-9]{0,2})(?:[.,]0+)?$")
                return count.cast(pl.Int64)
            case "side":
                return by_value(cells, partial(read_word, vocabulary="side"), pl.String())
            case "currency":
                return by_value(cells, read_currency, pl.String())
            case "venue" | "id_venue":
                return cells.str.to_lowercase().str.strip_chars_end(_STRAY_MARKS)
            case "source" | "closing_source":
                return cells.str.strip_chars_end(_STRAY_MARKS)
        return cells

    def _odds(self, name: str, cells: pl.Series) -> pl.Series:
        style = self._odds_style(name)
        # Bets taken at fractional odds may well have decimal closes.
        if style is None or (style == "fractional" and cells.name != "odds"):
            fractions = cells.name in ODDS and self._conventions.bare_odds_are_fractions(
                self.plan.label(name), cells
            )
            style = "fractional" if fractions else style and "decimal"
        return numbers.read_odds(
            cells, style, self._ask(name, name), self._ask("decimal_mark", name)
        )

    def _odds_style(self, name: str) -> str | None:
        given = self._options.odds_format
        # Whether another column shares an unusual format is for its own cells to show.
        usual = given if given in ("decimal", "american", "fractional") else None
        # A close that was added to an export need not be in the export's format.
        may_be_added = self._conventions.is_export and "odds" in self.plan.positions
        if may_be_added and name == "closing_odds" and usual == "decimal":
            shown = set(self._conventions.evidence("added close"))
            return "american" if shown == {"american"} else usual
        return self.plan.units.formats.get(name, usual)

    def _zone(self, name: str) -> str:
        labels = self.plan.label(name) + " " + self.plan.label(name + CLOCK)
        if named := re.search(r"(?i)[ _(\[](utc|gmt|[ecp]t)\b", labels):
            return ZONES.get(named[1].upper(), "UTC")
        return self._options.timezone or "UTC"

    def _ask(self, question: str, name: str) -> numbers.Ask:
        return partial(self._conventions.answer, question, self.plan.label(name))

    def describe(self, name: str) -> str:
        """How a field is read, in words."""
        account, units = self._conventions.account, self.plan.units
        notes: list[str | None]
        if name.startswith(TAG):
            notes = ["kept as text"]
        elif name.endswith(CLOCK):
            notes = [f"the time of day for {self.plan.label(name.removesuffix(CLOCK))}"]
        elif name in TIMES:
            notes = [
                f"a time, in {self._zone(name)} unless it names its zone",
                account("date_order"),
            ]
        elif name in ODDS:
            style = self._odds_style(name)
            notes = [numbers.FORMATS[style] if style else "odds, each as it is written"]
            notes += [] if style else [account(name)]
        elif name in MONEY:
            what = "money paid back, stake included" if name == "return" else "money"
            notes = [what, currency_in(self.plan.label(name)), account("decimal_mark")]
        else:
            results = {
                "flags": "1 or true for a win",
                "finishes": "where the pick finished",
                "profit": "filled in once a bet is settled",
                "winner": "the winner, held against the pick",
            }
            words = {
                "result": results.get(units.results, "the bet's result"),
                "side": "back or lay",
            }
            types = {pl.Float64(): "a number", pl.Int64(): "a count", pl.Boolean(): "yes or no"}
            words |= {"closing_others": "a list of odds", "line": "a handicap or total"}
            words |= {"closing_line": words["line"], **dict.fromkeys(_RATES + _SHARES, "a share")}
            notes = [words.get(name) or types.get(self._schema.get(name, pl.String()), "text")]
        notes += ["from the column of the outcome picked"] if name in units.by_pick else []
        notes += [f"times {units.scales[name]:g}"] if name in units.scales else []
        notes += ["for YES, so turned round on a bet on NO"] if name in units.for_yes else []
        return "; ".join(filter(None, notes))


def _is_paper(text: str) -> bool | None:
    mode = read_word(text, "mode")
    return mode == "paper" if mode else read_flag(text)


def _ids(cells: pl.Series) -> pl.Series:
    """Ids as the venue gave them, after a spell as numbers; null if that has cost them digits."""
    if cells.name == "market_id" and (cut := cells.str.contains(_MANGLED_MARKET)).any():
        cells = cells.str.replace(",", ".").str.pad_end(11, "0").zip_with(cut, cells)
    if not cells.str.contains(rf"{PLACEHOLDER}|^\d+\.0$|^\d[.,]\d+E\+\d+$").any():
        return cells
    lost = cells.str.contains(rf"{PLACEHOLDER}|^\d[.,]\d+E\+\d+$")
    return cells.set(lost, None).str.replace(r"^(\d+)\.0$", "$1")
