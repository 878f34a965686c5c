"""Logs with no column of odds, such as those of pick'em entries, which have words of their own."""

import re
from itertools import pairwise

import numpy as np

from monitor.errors import SourceError
from monitor.sources.tables.derived import FLEX
from monitor.sources.tables.fields import PAID, PROFITS, bare_key
from monitor.sources.tables.inference.sample import Sample, filled, share_of
from monitor.sources.tables.proposals import USUAL, WEAK
from monitor.sources.tables.questions import Choice, UnclearFile

_FEE = "entry(fee|amount|cost|size)|buyin"
_MULTIPLIER = "(payout|total|entry)?(mult|multiplier)"
_ENTRY_ID = "(entry|lineup)(id|no|number)"
_AMERICAN = r"^[-+−][1-9]\d\d+$"
_HIGHEST_FEE = 10_000
_MOST_FLEX = 0.2  # The share of entries that may be rejected one by one.


def offer(sample: Sample) -> None:
    """Beside a price, an entry fee is a charge and a multiplier sizes the stake."""
    if sample.candidates("odds", WEAK) or sample.candidates("contracts", WEAK):
        return
    multipliers = [at for at in _headed(sample, _MULTIPLIER) if _could_be_odds(sample, at)]
    fees, bare = _headed(sample, _FEE), _headed(sample, "entry")
    if any(_holds_prices(sample, at) for at in bare):
        return
    if not fees and (multipliers or sample.candidates("legs")):
        fees = [at for at in bare if _holds_fees(sample, at)]
    if set(sample.candidates("stake", WEAK)) - set(fees):
        fees = []
    if not (fees or (multipliers and _has_entries(sample) and not _has_unnamed_prices(sample))):
        return
    sample.units.is_pick_em = True
    for field, columns in (("stake", fees), ("odds", multipliers)):
        for at in columns[:1]:
            sample.reserve(at, field, USUAL)
    _join_picks(sample, [*fees[:1], *multipliers[:1]])
    is_flex = any(sample.share(at, FLEX) > _MOST_FLEX for at in sample.free())
    if is_flex and sample.candidates("result") and not has_payouts(sample):
        raise SourceError(
            "a flex entry pays a part if some of its picks miss, so its result does not give its "
            "profit. Add a column headed Payout, with what each entry paid back"
        )


def has_payouts(sample: Sample) -> bool:
    paid = (at for name in PAID for at in sample.candidates(name, WEAK))
    return any((sample.amounts(at) > 0).any() for at in paid)


def _join_picks(sample: Sample, of_the_entry: list[int]) -> None:
    """A row may be one pick, whose hit must not be paid at the whole entry's multiplier."""
    has_picks = sample.candidates("player") or sample.candidates("line")
    ids = [*sample.candidates("multiple_id"), *_headed(sample, _ENTRY_ID)]
    ids += [*sample.candidates("bet_id"), *_headed(sample, "entry")] if has_picks else []
    for at in ids:
        if at not in of_the_entry and sample.values(at).total() > len(sample.values(at)):
            sample.reserve(at, "multiple_id", USUAL)
            return
    rows = list(zip(*map(sample.cells, [*of_the_entry, *sample.positions.values()]), strict=True))
    carries_on = [row == last or not row[0] for last, row in pairwise(rows)]
    if has_picks and not ids and sum(carries_on) >= max(sample.height / 2, 1):
        raise SourceError(
            "each row seems to be one pick, and nothing says which picks make an entry. Add a "
            "column headed Entry ID, with the same id on all of an entry's rows"
        )


def take_odds_from_payouts(sample: Sample) -> bool:
    """Whether what each bet was to pay can stand for its odds."""
    if sample.take("full_payout") is not None or sample.is_pinned("to_win"):
        return True
    if not sample.units.is_pick_em and _has_unnamed_prices(sample):
        return False
    stakes = sample.amounts(next(iter(sample.candidates("stake", WEAK)), None))
    for at in sample.candidates("to_win"):
        if "potential" in sample.terms(at) and sample.is_numeric(at):
            header, payouts = sample.header[at], sample.amounts(at)
            # A payout that is no more than the stake cannot have the stake in it.
            is_short = share_of(payouts[payouts > 0] <= stakes[payouts > 0]) > 0.02
            if "return" in sample.terms(at) and not is_short:
                sample.positions["full_payout"] = at
                return True
            # A bookmaker's "To Win" leaves out the stake, and a pick'em site's has it in.
            choices = [
                Choice("it is the winnings alone", {"columns": {"to_win": header}}),
                Choice("it includes the stake", {"columns": {"full_payout": header}}),
            ]
            raise UnclearFile(
                f"the log has no odds, and {header!r} gives them once it is known whether it "
                "includes the stake",
                *choices[:: -1 if sample.units.is_pick_em else 1],
            )
    return False


def _has_entries(sample: Sample) -> bool:
    """By itself, a multiplier is as likely to be a boost or to size the stake."""
    has_picks = any(sample.candidates(name) for name in ("legs", "player", "multiple_id"))
    return has_picks or bool(_headed(sample, f"{_ENTRY_ID}|entry(type)?|lineup"))


def _has_unnamed_prices(sample: Sample) -> bool:
    """Whether a column under a header such as "Line", "DK" or "SP" may hold the odds."""
    paid = {at for name in PROFITS for at in sample.candidates(name)}
    signed = (at for at in sample.free() if at not in paid and sample.share(at, _AMERICAN) > 0.8)
    return bool([*signed, *_headed(sample, "b?sp")])


def _holds_prices(sample: Sample, at: int) -> bool:
    """A bare "Entry" may be the price taken, which is seldom a round sum."""
    values = filled(sample.amounts(at))
    if not len(values) or not sample.is_numeric(at):
        return False
    is_round = share_of(values % 1 == 0) >= 0.9 or share_of(values % 5 == 0) >= 0.5
    is_money = is_round or sample.share(at, "[£$€]") > 0
    return not is_money or share_of(values < 1) > 0.5 or sample.share(at, _AMERICAN) > 0


def _holds_fees(sample: Sample, at: int) -> bool:
    """A bare "Entry" may also name or number the entries, with gaps where some were left out."""
    values = filled(sample.amounts(at))
    if not (len(values) and sample.is_numeric(at)):
        return False
    steps = np.diff(values)
    counts = (abs(steps) <= 1).all() or (steps >= 0).all() or (steps <= 0).all()
    is_money = sample.share(at, "[£$€]") > 0 or not (values % 5).any()
    is_id = (counts and steps.any()) or values.min() > _HIGHEST_FEE
    return sample.decide(f"{at} holds fees", is_money or not is_id or None, False)


def _headed(sample: Sample, pattern: str) -> list[int]:
    return [at for at in sample.free() if re.fullmatch(pattern, bare_key(sample.header[at]))]


def _could_be_odds(sample: Sample, at: int) -> bool:
    """Multipliers of 1 or less size the stake, or are what the entries came to pay."""
    return share_of(np.isfinite(sample.odds(at, "decimal"))[~sample.blanks(at)]) > 0.9
