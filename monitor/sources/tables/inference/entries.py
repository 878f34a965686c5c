"""Logs with no column of odds, such as those of pick'em entries, which have words of their own."""

import re
from itertools import pairwise

import numpy as np

from monitor.errors import SourceError
from monitor.sources.tables.derived import FLEX, PROFITS
from monitor.sources.tables.fields import bare_key
from monitor.sources.tables.inference.sample import Sample, share_of
from monitor.sources.tables.proposals import USUAL, WEAK
from monitor.sources.tables.questions import Choice, UnclearFile

_FEE = "entry(fee|amount|cost|size)|buyin"
_MULTIPLIER = "(payout|total|entry)?(mult|multiplier)"
_ENTRY_ID = "(entry|lineup)(id|no|number)"
_MOST_FLEX = 0.2  # The share of entries that may be rejected one by one.


def offer(sample: Sample) -> None:
    """Beside a price, an entry fee is a charge and a multiplier sizes the stake."""
    if sample.candidates("odds", WEAK) or sample.candidates("contracts", WEAK):
        return
    multipliers = [at for at in _headed(sample, _MULTIPLIER) if _could_be_odds(sample, at)]
    fees = _headed(sample, _FEE)
    if not fees and (multipliers or sample.candidates("legs")):
        # A bare "Entry" may only number the rows.
        counts = {at: np.diff(sample.amounts(at)) for at in _headed(sample, "entry")}
        fees = [
            at for at, steps in counts.items() if share_of(abs(steps) <= 1) < 1 or not any(steps)
        ]
    if set(sample.candidates("stake", WEAK)) - set(fees):
        fees = []
    if not (fees or multipliers):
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
    paid = (at for name in (*PROFITS, "return") for at in sample.candidates(name, WEAK))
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
    for at in sample.candidates("to_win"):
        if "potential" in sample.terms(at) and sample.is_numeric(at):
            header = sample.header[at]
            if "return" in sample.terms(at):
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


def _headed(sample: Sample, pattern: str) -> list[int]:
    return [at for at in sample.free() if re.fullmatch(pattern, bare_key(sample.header[at]))]


def _could_be_odds(sample: Sample, at: int) -> bool:
    """Multipliers of 1 or less size the stake, or are what the entries came to pay."""
    return share_of(np.isfinite(sample.odds(at, "decimal"))[~sample.blanks(at)]) > 0.9
