"""Scoring the ledger's bets, and keeping its scored bets and events in step with them."""

import json
import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from tempfile import TemporaryFile
from typing import Any

import polars as pl
from xxhash import xxh3_64_hexdigest

from monitor import release
from monitor.assessment.baseline import ScoringSettings
from monitor.assessment.piece import without_empty_columns
from monitor.ledger import caches, events, intake, lookup, origins, scored_bets, stale
from monitor.ledger.database import Ledger
from monitor.model_names import ModelName
from monitor.overlap import overlapped
from monitor.scoring import money, pipeline, relevance, starting_price, unstated
from monitor.scoring.events import per_event
from monitor.service import at_close
from monitor.service.unwritten_events import UnwrittenEvents
from monitor.settings import Settings

logger = logging.getLogger(__name__)

_EVENT_NAMES = "name_key", "market_key"


@dataclass(frozen=True)
class Days:
    """All that the ledger has to say about some days."""

    days: list[int]
    bets: pl.DataFrame
    closes: pl.DataFrame
    rates: money.Rates

    def worked_out(self, settings: Settings) -> pl.DataFrame:
        return pipeline.work_out(self.bets, self.closes, settings, self.rates)


@dataclass(frozen=True)
class _Findings:
    """What scoring some days shows, besides their bets and events."""

    days: list[int]
    charges: pl.DataFrame
    tied_days: list[starting_price.TiedDay]
    errors: list[tuple[int, str, str]]  # A day, a model and the error.


_Scores = tuple[pl.DataFrame, pl.DataFrame, _Findings]  # With the scored bets and the events.


def read(
    ledger: Ledger, days: list[int], model: str | None = None, settings: Settings | None = None
) -> Days:
    """Every model's bets; or one model's, with the bets of others that bear on them.

    Given the settings, it may leave out closes that could not match under their aliases.
    """
    bets = at_close.with_habits(ledger, lookup.bets_on(ledger, days))
    if model is not None:
        ours = pl.col("model") == model
        same_event = (pl.col(n).is_in(pl.col(n).filter(ours).implode()) for n in _EVENT_NAMES)
        bets = bets.filter(ours | pl.any_horizontal(same_event))
    if settings and any(each.handicaps for each in settings.files):
        bets = _with_stated_sides(ledger, bets, settings)
    thin = partial(relevance.bearing_on, aliases=settings.closes.aliases) if settings else None
    return Days(days, bets, lookup.closes_for(ledger, bets, thin), _fact(ledger, "rates"))


def _with_stated_sides(ledger: Ledger, bets: pl.DataFrame, settings: Settings) -> pl.DataFrame:
    given = pl.concat([bets["first_origin"], bets["origin"]]).unique()
    stated = [n for n in given if settings.states_handicaps(origins.numbered(ledger, n).name)]
    is_stated = pl.any_horizontal(pl.col("first_origin", "origin").is_in(stated))
    return bets.with_columns(is_stated.alias(unstated.SIDE_STATED))


def note_move(ledger: Ledger, settings: Settings, old: str, new: str) -> None:
    """A file that moves may be scored differently, though none of its rows changes."""
    if settings.states_handicaps(old) != settings.states_handicaps(new):
        ledger.set_fact("rules", "")


def scored(ledger: Ledger, settings: Settings, days: list[int]) -> pl.DataFrame:
    """Every model's bets on these days, with the whole of their working."""
    return read(ledger, days, None, settings).worked_out(settings)


def in_batches(
    ledger: Ledger, settings: Settings, days: list[int] | None = None
) -> Iterator[pl.DataFrame]:
    """`scored` for many days, or for all, a batch at a time."""
    for batch in stale.in_batches(ledger, days):
        yield scored(ledger, settings, batch)


def rules(settings: Settings) -> str:
    """A digest of everything besides the ledger that a score depends on."""
    text = release.fingerprint() + ScoringSettings.of(settings).model_dump_json()
    # Any table counts, since a file is read by the first that it matches.
    sides = [(each.match, bool(each.handicaps)) for each in settings.files]
    return xxh3_64_hexdigest(f"{text}{any(stated for _, stated in sides) and sides}".encode())


def catch_up(
    ledger: Ledger, settings: Settings, progress: Callable[[float], None] = lambda _: None
) -> None:
    """Rescore the days that have changed, or all of them if the code or the settings have."""
    if ledger.fact("rules") != rules(settings):
        with ledger.writing():
            intake.use_zone(ledger, settings.timezone)
            caches.clear(ledger)
            ledger.set_fact("rules", rules(settings))
    while days := stale.days(ledger):
        _rescore(ledger, settings, days, progress)
    if payers := _fact(ledger, "stale_payers"):
        for model in sorted({model for model, _ in payers}):
            theirs = [payer for each, payer in payers if each == model]
            _rescore(ledger, settings, _days_of(ledger, model, theirs), progress, model)
        ledger.set_fact("stale_payers", "[]")


def _rescore(
    ledger: Ledger,
    settings: Settings,
    days: list[int],
    progress: Callable[[float], None],
    model: str | None = None,
) -> None:
    """Score every model's bets on these days, or one model's."""
    names = _watched_as(model) if model else None
    batches = stale.in_batches(ledger, days)
    reads = (read(ledger, batch, model, settings) for batch in batches)
    scores = overlapped(partial(_score, settings, names), reads)
    with TemporaryFile(dir=ledger.path and ledger.path.parent) as file:
        unwritten, unfinished = UnwrittenEvents(file), []
        for number, (bets, summed, findings) in enumerate(scores, 1):
            unwritten.add(summed)
            unfinished.append(findings)
            with ledger.writing():
                scored_bets.replace(ledger, findings.days, bets, names)
                more = number < len(batches)
                if unwritten.is_enough or not more:
                    events.replace(ledger, days, unwritten.take(), names, more_to_come=more)
                    if model is None:
                        _finish(ledger, unfinished)
                    # That dropped the events of all these days, so later writes simply append.
                    unfinished, days = [], []
            progress(number / len(batches))


def _score(settings: Settings, names: list[str] | None, some: Days) -> _Scores:
    errors: list[tuple[int, str, str]] = []

    def tables(bets: pl.DataFrame) -> _Scores:
        worked = replace(some, bets=bets).worked_out(settings)
        both = pipeline.scored_bets(worked), per_event(worked)
        listed, summed = (t.filter(pl.col("model").is_in(names)) if names else t for t in both)
        tied = starting_price.tied_days(worked)
        findings = _Findings(some.days, money.charges(worked), tied, errors)
        return listed, without_empty_columns(summed) if summed.height else summed, findings

    try:
        return tables(some.bets)
    except Exception:
        # Find the models whose bets cause it, and score the others without them.
        for (model,), own in some.bets.group_by("model"):
            try:
                tables(own)
            except Exception as error:
                logger.exception("Could not score %s", model)
                errors += ((day, str(model), repr(error)[:200]) for day in own["day"].unique())
        return tables(some.bets.filter(~pl.col("model").is_in([model for _, model, _ in errors])))


def _finish(ledger: Ledger, batches: list[_Findings]) -> None:
    done = [day for batch in batches for day in batch.days]
    events.replace_charges(ledger, done, pl.concat(batch.charges for batch in batches))
    events.replace_scoring_errors(
        ledger, done, [each for batch in batches for each in batch.errors]
    )
    at_close.replace(ledger, done, [each for batch in batches for each in batch.tied_days])
    stale.clear(ledger, done)
    if not stale.days(ledger):
        _follow_rates(ledger)
        at_close.follow(ledger)


def _follow_rates(ledger: Ledger) -> None:
    """Adopt the rates that reported commission now implies, and note whose bets they change."""
    rates = events.commission_rates(ledger)
    if changed := {*rates} ^ {*map(tuple, _fact(ledger, "rates"))}:
        payers = {*(each[:2] for each in changed), *map(tuple, _fact(ledger, "stale_payers"))}
        ledger.set_fact("rates", json.dumps(rates))
        ledger.set_fact("stale_payers", json.dumps(sorted(payers)))


def _days_of(ledger: Ledger, model: str, payers: list[str]) -> list[int]:
    """The days on which the model bet through these venues and accounts."""
    theirs = pl.col("model").is_in(_watched_as(model)) & money.PAYER.is_in(payers)
    pages = (scored_bets.read(ledger, page.id) for page in scored_bets.pages(ledger))
    return sorted({day for bets in pages for day in bets.filter(theirs)["day"].unique()})


def _watched_as(model: str) -> list[str]:
    return [str(ModelName(model, paper)) for paper in (False, True)]


def _fact(ledger: Ledger, name: str) -> list[Any]:
    found: list[Any] = json.loads(ledger.fact(name) or "[]")
    return found
