"""Which columns name the event, the pick and the rest of what is only text."""

from functools import partial

import polars as pl

from monitor.pick_words import WAYS
from monitor.sources.tables.fields import NUMBERS, SCHEMA_TEXT, key
from monitor.sources.tables.header_words import UNKNOWN
from monitor.sources.tables.inference.sample import Sample, either
from monitor.sources.tables.multiples import MULTIPLE
from monitor.sources.tables.names import FIXTURE, LAY_MARK, lowered
from monitor.sources.tables.proposals import USUAL
from monitor.sources.tables.questions import Choice, UnclearFile
from monitor.sources.tables.vocabulary import read_flag, read_word

_QUALIFIER = rf"^(buy[ _]?)?({WAYS}|yes|no)$"
_A_TOTAL = r"^\D*(?<![-+−])\b\d+([.,]\d+)?\b"  # A handicap has a sign.


def choose(sample: Sample) -> None:
    def is_words(at: int) -> bool:
        return sample.share(at, r"^[-+]?[\d.,]+%?$|^(true|false)$") < 0.5

    _side(sample)
    for field in SCHEMA_TEXT:
        if field.endswith("_id"):
            sample.take(field, partial(_is_id, sample), sure=USUAL)
        elif field == "selection":
            _selection(sample)
        else:
            sample.take(field, is_words, sure=USUAL)
    sample.take("league", is_words)
    _event(sample, *(sample.take(field, is_words) for field in ("home", "away")))
    if sample.kind == "bets":
        _multiples(sample)
        _lay_marks(sample)


def tell_closes_apart(sample: Sample) -> None:
    """Of two closes for one outcome the later counts, so a column that parts them must be used."""
    positions = sample.positions
    naming = [sample.cells(at) for name, at in positions.items() if name not in NUMBERS]
    outcomes = list(zip(*naming, strict=True))
    parting = [at for at in sample.free() if _parts(sample, at, outcomes)]
    for at in sample.free():
        is_player = key(sample.header[at]) in ("description", "participant")
        if is_player and sample.decide(f"{at} names players", at in parting or None, False):
            positions.setdefault("player", at)
            return
    for at in parting:
        header = sample.header[at]
        meanings = {"player": "a player", "source": "a bookmaker", "market": "a market"}
        raise UnclearFile(
            f"one outcome has several closes, which differ in {header!r}",
            *(
                Choice(f"it names {what}", {"columns": {field: header}})
                for field, what in meanings.items()
                if field not in positions
            ),
            Choice("it does not matter, and the last of them counts", {"ignore": [header]}),
        )


def _parts(sample: Sample, at: int, outcomes: list[tuple[str | None, ...]]) -> bool:
    """Whether a column of words differs among most of the rows that repeat an outcome."""
    if sample.share(at, r"\d") > 0.5 or sample.terms(at) & {"note", "status", "result"}:
        return False
    distinct = len(set(outcomes))
    named = {(outcome, cell) for outcome, cell in zip(outcomes, sample.cells(at), strict=True)}
    return len(named) - distinct > (len(outcomes) - distinct) / 2


def _lay_marks(sample: Sample) -> None:
    """Without a column for the side, a lay may be marked in its market or before its pick."""
    # A horse's name may start with the word too, so one pick shows nothing.
    for field, least in (("market", 0), ("selection", 0.1)):
        at = None if "side" in sample.positions else sample.positions.get(field)
        is_marked = at is not None and sample.share(at, LAY_MARK) > least
        if (
            sample.decide(f"lays are marked in the {field}", is_marked or None, False)
            and at is not None
        ):
            sample.units.lay_marks.append(field)


def _is_id(sample: Sample, at: int) -> bool:
    """A name that only suggests a bet's id must differ on every row, and not just count them."""
    return max(sample.values(at).values()) == 1 and sample.share(at, r"^\d{1,4}$") < 0.5


def _side(sample: Sample) -> None:
    """Back or lay may be under any of several names, and "Side" is as often the pick."""
    for at in sample.candidates("side"):
        # A "B" beside an "A" is a team, not a back.
        if sample.is_pinned("side") or (
            sample.share(at, lambda x: read_word(x, "side")) >= 0.3 and not sample.share(at, "^a$")
        ):
            sample.positions["side"] = at
            return
    for at, score in sample.candidates("side").items():
        if score >= USUAL and not sample.values(at):
            sample.positions["side"] = at
            return


def _selection(sample: Sample) -> None:
    def is_pick(at: int) -> bool:
        if sample.terms(at) <= {"model", "suggested"} or at in sample.candidates("legs"):
            return sample.share(at, r"^[-+]?[\d.,]+%?$") < 0.5
        if not sample.terms(at) & {"result", "bet"}:
            return True
        if key(sample.header[at]) == "position" and sample.share(at, "^(yes|no)$") > 0.9:
            return True  # A contract that is held, not whether there was a bet.
        # "Outcome" may be the result, and "Bet" the stake or whether there was one.
        unlike = sample.share(at, lambda x: read_word(x, "result") or x[-1].isdigit() > (" " in x))
        return unlike < 0.5 and not ("bet" in sample.terms(at) and sample.share(at, read_flag))

    sides = [at for at in sample.candidates("side") if sample.values(at)]
    sides = [at for at in sides if not sample.share(at, r"^\d+[.,]\d")]  # "O/U" may be the total.
    sides = [at for at in sides if "side" in sample.terms(at) or sample.share(at, _QUALIFIER)]
    named = sample.take("selection", is_pick)
    is_weak = named is not None and sample.terms(named) <= {"result", "model", "suggested", "name"}
    if (
        named is not None
        and is_weak
        and not sample.values(named)
        and not sample.is_pinned("selection")
    ):
        del sample.positions["selection"]
    sides = [at for at in sides if at != named] or _unheaded_ways(sample, named)
    if not sides or sample.is_pinned("selection"):
        return
    if named is None or is_weak or not sample.values(named):
        sample.positions["selection"] = sides[0]
    elif sample.share(sides[0], _QUALIFIER):
        sample.positions["pick_side"] = sides[0]


def _unheaded_ways(sample: Sample, named: int | None) -> list[int]:
    """Under a header such as "Call", a column of overs and unders may complete a pick's name.

    Unless the bets have totals for lines, it is only a note, such as how the price moved.
    """
    if named is not None and sample.share(named, rf"\b({WAYS})(\b|\d)") > 0.1:
        return []
    lines = [*sample.candidates("line"), named, sample.positions.get("market")]
    if not any(at is not None and sample.share(at, _A_TOTAL) > 0.9 for at in lines):
        return []
    return [
        at
        for at in sample.free()
        if sample.terms(at) <= {UNKNOWN, "type", "bet", "pick", "line", "total", "over", "under"}
        and sample.share(at, f"^({WAYS})$") > 0.9
    ]


def _event(sample: Sample, home: int | None, away: int | None) -> None:
    """Two teams make the event, unless a column names it already rather than its tournament."""
    positions, event = sample.positions, sample.positions.get("event")
    if home is None or away is None:
        positions.pop("home", None), positions.pop("away", None)
        if event is None and positions.keys() & {"selection", "player"}:
            _opponents(sample)
    elif event is not None and not sample.is_pinned("home"):
        cells = sample.fields()
        has_team = lowered(cells, "event").str.contains(lowered(cells, "home"), literal=True)
        named = (
            cells.select(has_team | pl.col("event").str.contains(FIXTURE)).to_series().drop_nulls()
        )
        share = named.sum() / max(len(named), 1)
        evidence = either(share > 0.7, len(named) and share < 0.3)
        if sample.is_pinned("event") or sample.decide("event is named", evidence, len(named) > 0):
            del positions["home"], positions["away"]
        else:
            positions["event_code"] = positions.pop("event")
    if not positions.keys() & {"event", "home", "opponent", "event_id"}:
        sample.take("event_code")
        _contract(sample)


def _contract(sample: Sample) -> None:
    """Beside picks of YES and NO, a `Contract` or `Symbol` that holds text names the market."""
    positions = sample.positions
    if "selection" not in positions or positions.keys() & {"event_code", "market", "market_id"}:
        return
    for at in sample.free():
        is_named_so = key(sample.header[at]) in ("contract", "contractname", "symbol", "instrument")
        is_text = is_named_so and sample.share(at, r"[a-z]{2}.*[- ]") > 0.9
        if is_text and sample.share(positions["selection"], _QUALIFIER) > 0.9:
            positions.setdefault("event_code", at)


def _opponents(sample: Sample) -> None:
    teams = [
        at
        for at, _ in enumerate(sample.header)
        if sample.terms(at) - {"name", "player"} == {"team"}
    ]
    if teams and not sample.candidates("event_code") and sample.take("opponent") is not None:
        sample.positions["team"] = teams[0]


def _multiples(sample: Sample) -> None:
    """Rows are legs of one bet if they share an id and something says that they are a multiple."""
    positions = sample.positions
    sample.take("legs", lambda at: sample.share(at, r"^\d\d?([.,]0)?$") >= 0.5)
    sample.take("leg", lambda at: sample.share(at, r"^\d\d?$") > 0.9)
    ids = sample.take("multiple_id")
    if ids is None and (ids := positions.get("bet_id")) is None:
        return
    marks = [
        sample.text(positions[name]).is_not_null()
        for name in ("multiple_id", "leg")
        if name in positions
    ]
    if "legs" in positions:
        marks.append(pl.Series(sample.numbers(positions["legs"]) > 1))
    if "bet_type" in positions:
        marks.append(sample.text(positions["bet_type"]).str.contains(MULTIPLE))
    for mark in marks:
        shared = mark & sample.text(ids).is_not_null() & sample.text(ids).is_duplicated()
        sample.is_leg |= (
            sample.text(ids)
            .is_in(sample.text(ids).filter(shared).implode())
            .fill_null(False)
            .to_numpy()
        )
    sample.units.has_legs = sample.decide(
        "a row for each leg", bool(sample.is_leg.any()) or None, False
    )
