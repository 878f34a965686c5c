"""Which columns hold the close and the lines, told by how near they lie to the odds taken."""

import re
from collections import Counter
from datetime import datetime

import numpy as np

from monitor.pick_words import WAYS
from monitor.sources.tables import numbers
from monitor.sources.tables.arithmetic import Wagers
from monitor.sources.tables.inference import formats, model_prices
from monitor.sources.tables.inference.nearness import Nearest, nearest
from monitor.sources.tables.inference.sample import Sample, either, filled, median, share_of
from monitor.sources.tables.proposals import PINNED, USUAL, WEAK
from monitor.sources.tables.questions import Choice, UnclearFile
from monitor.stats.arrays import Floats

_NEAR = 0.35  # The usual gap between the logs of a price and its close is well under this.
_CUTS = ("reduction_factor", "rule_4")


def choose(sample: Sample, wagers: Wagers, now: datetime) -> None:
    _line(sample)
    _total(sample)
    lines = [at for at in sample.candidates("closing_line") if _holds_lines(sample, at, wagers)]
    lines = lines or [at for at in sample.candidates("closing_odds") if _follows_lines(sample, at)]
    sample.positions |= {"closing_line": lines[0]} if lines else {}
    sample.pass_over("closing_odds", lambda at: _is_final_but_no_close(sample, at, wagers))
    close = _price(sample, "closing_odds", wagers)
    fair = _price(sample, "fair_odds", wagers)
    for field in ("closing_lay_odds", "place_closing_odds", "closing_margin", "closing_others"):
        sample.take(field, lambda at: sample.share(at, r"\d") > 0)
    if close:
        sample.take("closing_line", lambda at: not sample.share(at, r"^[-+−][1-9]\d\d"))
        _struck_at_close(sample, wagers.odds, close.odds)
    for field in ("winners", "place_terms", *_CUTS):
        sample.take(field, lambda at: sample.share(at, r"\d") > 0)
    _drop_applied_cuts(sample, wagers)
    model_prices.choose(sample, wagers, fair, close, now)
    _percentages(sample)


def refuse_unread_lines(sample: Sample) -> None:
    """Without its line, a closing price would be taken for the price at the bet's own line."""
    used = sample.positions.keys()
    if any(name.startswith("closing_line") for name in used):
        return
    spare = {at: sample.terms(at) for at in sample.free() if sample.terms(at) & {"line", "total"}}
    for at, terms in spare.items():
        values = filled(sample.numbers(at)) if "close" in terms else np.zeros(0)
        is_lines = (values % 1).any() and not (values % 0.25).any()
        has_own = is_lines and (
            terms - {"close"} in spare.values() or filled(_own_lines(sample)).size
        )
        if has_own and used & {"closing_odds", "fair_odds"}:
            header = sample.header[at]
            raise UnclearFile(
                f"{header!r} may be the line that the closing odds are for",
                Choice("it is the pick's closing line", {"columns": {"closing_line": header}}),
                Choice("the closing odds are at each bet's own line", {"ignore": [header]}),
            )


def choose_without_bets(sample: Sample) -> None:
    _line(sample)
    for field in ("fair_odds", "closing_odds", "closing_lay_odds"):
        if (at := sample.take(field)) is not None:
            is_chances = share_of(filled(sample.numbers(at)) < 1) > 0.8
            style = formats.stated(sample, at) or sample.options.odds_format
            if style := style or ("probability" if is_chances else None):
                sample.units.formats[field] = style
    for field in ("winners", "reduction_factor"):
        sample.take(field)
    _percentages(sample)


def _percentages(sample: Sample) -> None:
    """One bare share above 1 shows that the whole column is in per cent, 0.8 included."""
    for field in sample.positions.keys() & {*_CUTS, "model_prob"}:
        at = sample.positions[field]
        is_above = 0.05 * (field == "model_prob") < share_of(filled(sample.numbers(at)) > 1)
        if sample.decide(f"{at} is in per cent", is_above or None, False):
            sample.units.formats[field] = "percent"


def _line(sample: Sample) -> None:
    def is_lines(at: int) -> bool:
        is_odds = sample.share(at, r"^[-+−][1-9]\d\d+(\.0)?$") > 0.5
        return sample.share(at, lambda x: numbers.handicap(x) is not None) >= 0.2 and not is_odds

    sample.take("line", is_lines)


def _total(sample: Sample) -> None:
    """A bare "Total" is often money, but beside a closing total it is an over or under's line."""
    closing = any("total" in sample.terms(at) for at in sample.candidates("closing_line"))
    if not closing or "line" in sample.positions or sample.is_pinned("line"):
        return
    pick = sample.positions.get("pick_side", sample.positions.get("selection"))
    if pick is None or sample.share(pick, f"^({WAYS})$") < 0.9:
        return
    for at in sample.free():
        named = sample.terms(at) - {"bet", "taken", "pick", "my"} == {"total"}
        if named and (filled(sample.numbers(at)) % 0.25 == 0).all():
            sample.positions["line"] = at
            return


def _holds_lines(sample: Sample, at: int, wagers: Wagers) -> bool:
    """To us a closing line is a handicap. To most trackers it is the closing price."""
    if sample.is_pinned("closing_line"):
        return True
    is_named = re.search("(?i)^closing_line$|spread|h.*cap|point", sample.header[at])
    is_ours = bool(is_named) or not sample.candidates("closing_odds").get(at)
    cells = [cell for cell in sample.values(at) if numbers.handicap(cell) is not None]
    values = np.array([numbers.handicap(cell) for cell in cells], float)
    own = _own_lines(sample)
    # Handicaps go in quarters, and are never as far below zero as American odds.
    is_price = (
        (values % 0.25 != 0)
        | (values <= -100)
        | np.array([c[0] == "+" for c in cells], bool) & (values >= 100)
    )
    no_price = (values <= 1) | ((values >= 100) & (values % 1 != 0))
    gaps = abs(abs(sample.numbers(at)) - abs(own)) / np.fmax(abs(own), 10)
    evidence = None
    if share_of(is_price) > 0.2 or sample.share(at, r"^\d+/\d+$") > 0.5:
        evidence = False
    elif len(values) and (
        share_of(no_price) > 0.2 or median(gaps, 1) < 0.35 or _is_american(sample, values)
    ):
        evidence = True
    elif len(values) >= 10:
        evidence = nearest(sample, at, wagers.odds).gap > _NEAR or (
            "line" in sample.terms(at) and "line" in sample.positions
        )
    if evidence is None and len(values) and nearest(sample, at, wagers.odds).gap > 2 * _NEAR:
        is_ours |= "line" in sample.terms(at)
    beside_lines = "line" in sample.positions and "line" in sample.terms(at)
    if "line" not in sample.terms(at) and "total" not in sample.terms(at):
        evidence = evidence and bool(np.isfinite(own).any())  # A bare "Close" of 0 or 1 is no line.
    return sample.decide(f"{at} holds lines", evidence, is_ours or beside_lines)


def _follows_lines(sample: Sample, at: int) -> bool:
    """Whatever its name, a close in quarters that lies near each bet's own line is a line."""
    if sample.is_pinned("closing_odds") or not len(values := filled(sample.numbers(at))):
        return False
    if share_of(values % 0.25 == 0) < 1 or share_of((values <= 1) | (values > 20)) < 0.3:
        return False
    own = abs(_own_lines(sample))
    gaps = abs(abs(sample.numbers(at)) - own)
    if "clv" in sample.terms(at) and not median(gaps) < median(abs(values)) / 2:
        return False  # It is how far the line moved.
    return median(gaps / np.fmax(own, 10), 1) < 0.2 and not (sample.share(at, r"^[-+−][1-9]\d\d"))


def _is_american(sample: Sample, values: Floats) -> bool:
    """Beside American odds, a small number in halves is a line."""
    at = sample.positions.get("odds")
    in_halves = share_of((abs(values) < 100) & (values % 0.5 == 0)) == 1
    return at is not None and in_halves and sample.share(at, r"^[-+−]\d{3}") > 0.3


def _own_lines(sample: Sample) -> Floats:
    """Each bet's line, from its column or from the end of its pick."""
    lines = sample.numbers(sample.positions.get("line"))
    if (at := sample.positions.get("selection")) is None:
        return lines
    found = (
        re.search(r"(?:[-+ ]|\b[ouOU])(\d+(\.\d+)?)\b", cell or "") for cell in sample.text(at)
    )
    return np.where(np.isnan(lines), [float(each[1]) if each else np.nan for each in found], lines)


def _is_final_but_no_close(sample: Sample, at: int, wagers: Wagers) -> bool:
    """A "final" price may be the one that was taken in the end, or what a contract settled at."""
    terms = sample.terms(at)
    if "final" not in terms or "close" in terms:
        return False
    own = sample.terms(sample.positions["odds"]) if "odds" in sample.positions else set()
    if terms.isdisjoint(("yes", "market", "sharp")) and "taken" not in own:
        return True
    # After boosts, cuts or slow fills, most bets still have the price that was taken.
    gaps = filled(nearest(sample, at, wagers.odds).odds - wagers.odds)
    is_same = share_of(abs(gaps) < 0.005) > 0.5 if len(gaps) else None
    if (
        is_taken := sample.decide(f"{at} is the price taken", is_same, False)
    ) or not wagers.in_cents:
        return is_taken
    # If the bets that reached 0 or 1 were left out, the closes of the rest would be biased.
    chances = sample.numbers(at) / (100 if (filled(sample.numbers(at)) > 1).any() else 1)
    was_open = np.isfinite(chances) & (abs(1 / wagers.odds - 0.5) < 0.4)
    ended = share_of(abs(chances[was_open] - 0.5) >= 0.47) > 0.05
    return sample.decide(f"{at} is a settlement", ended or None, False)


def _price(sample: Sample, field: str, wagers: Wagers) -> Nearest | None:
    """Choose a close. One with a usual name may lie anywhere, and any other must be near."""
    options = []
    for at, score in sample.candidates(field).items():
        found = nearest(sample, at, wagers.odds, won=np.where(wagers.lay, -1, 1) * wagers.share)
        # A contract's last price is its result, 0 or 1, and no close.
        is_final = (abs(1 / found.odds - 0.5) < 0.47).sum() < 0.3 * sample.values(at).total()
        if formats.is_contract(found.style) and is_final and score < PINNED:
            continue
        is_blank = not np.isfinite(found.odds).any()
        is_clv = "clv" in sample.terms(at) and not sample.terms(at) & {"odds", "price"}
        if is_clv or score < WEAK:  # It is more often a percentage, which may look like odds.
            fits = found.gap < 0.15 and sample.share(at, r"^[-+]?\d{3,}(\.0)?$") > 0.9
        else:
            fits = found.gap < 2 * _NEAR or (is_blank and not sample.values(at))
        is_near = sample.decide(
            f"{at} is a close", fits if sample.values(at) else None, score >= WEAK
        )
        if score >= USUAL or is_near:
            coverage = share_of(np.isfinite(found.odds))
            is_far = _NEAR < found.gap < np.inf and score < PINNED
            options.append((score + 50 * (coverage > 0) + 10 * coverage - 40 * is_far, found))
    if not options:
        return None
    best = max(options, key=lambda option: option[0])[1]
    best.take(sample, field)
    return best


def _struck_at_close(sample: Sample, odds: Floats, closes: Floats) -> None:
    """Find the models whose odds are the close on nearly every bet, as at the starting price."""
    if sample.positions.keys() & {"at_close", "closing_line"}:
        return
    both = np.isfinite(odds + closes) & np.isnan(sample.numbers(sample.positions.get("line")))
    same = abs(odds - closes) <= np.where(odds.round(1) == odds, 0.0501, 0.00501)  # As typed.
    models = sample.models()
    known: list[str] = sample.decide("at the close", None, [])
    tied = (model for model, count in Counter(models[both & same]).items() if count >= 3)
    for model in {*known, *tied}.intersection(models[both]):
        theirs = both & (models == model)
        share = share_of(same[theirs])
        if share >= 0.95 and theirs.sum() >= 3 and len(set(odds[theirs])) > 1:
            known = [*known, str(model)]
        elif share < 0.8:
            known = [each for each in known if each != model]
    sample.units.models_at_close = sample.decide("at the close", sorted(set(known)), [])


def _drop_applied_cuts(sample: Sample, wagers: Wagers) -> None:
    """If winners with a cut were paid in full, the odds have the cut in them already."""
    paid_at = sample.positions.get("profit", sample.positions.get("return"))
    paid = sample.amounts(paid_at) - ("profit" not in sample.positions) * wagers.stake
    for field in sample.positions.keys() & set(_CUTS):
        cut = sample.text(sample.positions[field]).str.contains("[1-9]").fill_null(False).to_numpy()
        gaps = filled((paid / wagers.gross(wagers.share))[cut & (wagers.share > 0) & ~wagers.lay])
        share = share_of(abs(gaps - 1) < 0.01)
        if sample.decide(
            f"{field} is applied", either(share > 0.8, len(gaps) and share < 0.5), False
        ):
            header = sample.header[sample.positions.pop(field)]
            sample.notes.append(f"winners were paid in full, so the odds allow for {header!r}")
