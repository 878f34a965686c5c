"""Which columns say how a bet ended, and whether it was placed at all."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import repeat

import numpy as np

from monitor import free_bets
from monitor.sources.tables.arithmetic import SHARES, Wagers
from monitor.sources.tables.fields import FLAGS, PAID, key
from monitor.sources.tables.finishes import FINISHES
from monitor.sources.tables.inference import finishes
from monitor.sources.tables.inference.sample import Sample, either, or_zero, share_of
from monitor.sources.tables.names import with_names
from monitor.sources.tables.proposals import USUAL, WEAK, Candidates
from monitor.sources.tables.questions import Choice, UnclearFile
from monitor.sources.tables.results import read_results, says_not_placed, word_question
from monitor.sources.tables.vocabulary import is_lay, read_flag, read_result, read_word
from monitor.stats.arrays import Floats


@dataclass(frozen=True)
class _Option:
    at: int
    style: str
    score: float
    understood: float  # The share of filled cells.
    decided: int  # Bets won or lost.
    agreement: float | None  # With the sign of a profit, if there is one.

    @property
    def worth(self) -> float:
        agreement = 0.9 if self.agreement is None else self.agreement
        return self.score / 10 + 100 * agreement * self.understood * bool(self.decided)


def choose(sample: Sample) -> Floats:
    """Choose the result and the status beside it, and return each bet's share (see SHARES)."""
    profits = [
        sample.amounts(at)
        for name in PAID
        for at in sample.candidates(name, WEAK)
        if sample.values(at)
    ]
    named = sample.candidates("result")
    options = [o for at in named for o in _options(sample, at, named[at], profits)]
    if not any(option.decided for option in options):
        for at in sample.free():
            # Under any other header, "2nd" may be a half, a stall or a rank in the betting.
            tells = _is_a_finish if finishes.IS_HEADER(key(sample.header[at])) else _is_win_or_loss
            if at not in named and sample.share(at, tells) >= 0.6:
                options += _options(sample, at, 0, profits)
    usable = [o for o in options if o.understood >= 0.3 or not sample.values(o.at)]
    usable = [o for o in usable if o.style == "words" or o.agreement is None or o.agreement >= 0.8]
    usable = [o for o in usable if o.style == "words" or o.decided]
    if sample.rows_where(sample.positions.get("side"), is_lay).any() or any(
        "lay" in sample.terms(at) for at in sample.candidates("odds")
    ):
        # A layer may note how the horse did, which is the opposite of how the bet did.
        usable = [o for o in usable if o.agreement is None or o.agreement > 0.2 or o.decided < 2]
    best = max(usable or options * sample.is_pinned("result"), key=lambda o: o.worth, default=None)
    is_told = best and best.decided and best.understood >= 0.9
    is_told = is_told or any(o.decided and not sample.share(o.at, r"^\d") for o in usable)
    if not is_told and (position := finishes.column(sample, profits)) is not None:
        sample.positions["result"], sample.units.results = position, "finishes"
        _take_status(sample, position, usable)
    elif best:
        _take(sample, best, usable)
    elif profits and (
        scores := [
            at
            for at in sample.candidates("result", USUAL)
            if not (sample.is_numeric(at) or sample.share(at, _is_win_or_loss))
        ]
    ):
        sample.positions["result"], sample.units.results = scores[0], "profit"
    sample.take("is_settled", lambda at: _is_flags(sample, at))
    for field in FLAGS:
        sample.take(field, partial(_suits, sample, field))
    is_free = _free_bets(sample, profits)
    results = _results(sample, sample.positions.get("result"), sample.units.results)
    if not profits:
        _refuse_unknown_words(sample, named, results)
        finishes.refuse_unknown_places(sample, results)
    # The money of a free bet or of one leg does not follow from its row in the usual way.
    sample.take("stake_type", lambda at: sample.rows_where(at, free_bets.says_so).any())
    for field in ("bet_type", "stake_type"):
        is_free |= sample.rows_where(sample.positions.get(field), free_bets.says_so)
    return np.where(is_free | sample.is_leg, 0, _shares(results))


def _results(sample: Sample, at: int | None, style: str) -> list[str | None]:
    if (
        at is not None
        and style == "words"
        and not sample.positions.keys() & {"status", "is_settled"}
    ):
        known: dict[str | None, str | None] = {
            cell: read_result(cell, sample.options.results) for cell in sample.values(at)
        }
        return list(map(known.get, sample.cells(at)))
    cells = with_names(sample.fields())
    cells = cells if at is None else cells.with_columns(result=sample.text(at))
    return read_results(cells, style, sample.options).to_list()


def _options(sample: Sample, at: int, score: float, profits: list[Floats]) -> Iterator[_Option]:
    terms, count = sample.terms(at), sample.values(at).total()
    if terms == {"settled"} and not sample.share(at, _is_win_or_loss):
        # "Resolved" is how a market of YES and NO ended, if nothing else could say so.
        is_alone = len(sample.candidates("result")) == 1 and not profits
        has_exits = bool(sample.candidates("exit_price"))
        if not (is_alone and sample.backs_no.any() and sample.share(at, "^no$")) or has_exits:
            return
    styles = ["words"]
    if "price" in terms and not sample.is_pinned("result"):  # What YES was settled at.
        styles = ["winner"] * (sample.share(at, r"^\$?(0|1|100)([.,]0+)?[c¢%]?$") > 0.9)
        styles *= "selection" in sample.positions
    elif sample.options.result_is == "winner":
        styles = ["winner"]
    elif sample.share(at, lambda x: read_result(x, sample.options.results)) < 0.9:
        # A 2 among the figures shows that they are places or sides rather than ones and noughts.
        is_flags = not sample.share(at, r"^([2-9]|\d\d+)(\.0)?$|^x$")
        styles += ["flags"] if is_flags and "status" not in terms else []
        is_own = sample.options.result_is == "bet" or terms & {"won", "status"}
        styles += [] if is_own or "selection" not in sample.positions else ["winner"]
    for style in styles:
        results = _results(sample, at, style)
        shares = _shares(results)
        decided = or_zero(shares) != 0
        agreements = [
            share_of((profit[known] > 0) == (shares[known] > 0))
            for profit in profits
            if (known := decided & np.isfinite(profit) & ~sample.is_leg).any()
        ]
        understood = (sample.height - results.count(None)) / max(count, 1)
        agreement = max(agreements, default=None)
        yield _Option(at, style, score, min(understood, 1), int(decided.sum()), agreement)


def _take(sample: Sample, best: _Option, usable: list[_Option]) -> None:
    style, question = best.style, f"results in {best.at}"
    rivals = [
        o for o in usable if o.at == best.at and o.style != style and o.worth > best.worth - 1
    ]
    if {style, *(o.style for o in rivals)} >= {"flags", "winner"}:
        # Both fit. They differ only for bets on NO, where 1 or "yes" may be how the market ended.
        in_words = sample.share(best.at, "^(yes|no)$") > 0.5
        style = sample.decide(question, None, "winner" if in_words else "")
        if not style and sample.backs_no.any() and best.agreement is None:
            raise UnclearFile(
                f"{sample.header[best.at]!r} could say whether the bet won, or whether the market "
                "ended as YES",
                Choice("1 means that the bet won", {"result_is": "bet"}),
                Choice("1 means that YES won", {"result_is": "winner"}),
            )
    elif best.decided:
        sample.decide(question, style, style)
    sample.positions["result"] = best.at
    sample.units.results = style or "flags"
    _take_status(sample, best.at, usable)


def _take_status(sample: Sample, result: int, usable: list[_Option]) -> None:
    others = [o for o in usable if o.at != result and o.style == "words" and o.score]
    others = [o for o in others if "status" in sample.terms(o.at) or o.score >= USUAL]
    if others and not sample.is_pinned("status"):
        sample.positions["status"] = max(others, key=lambda o: bool(sample.values(o.at))).at
    sample.take("status")


def _refuse_unknown_words(sample: Sample, named: Candidates, results: list[str | None]) -> None:
    """Words that we cannot read must not leave all bets open, or only winners or losers."""
    kinds = set(results) & {"won", "lost"}
    if sample.units.results == "finishes":
        return
    for at in named:
        is_chosen = at == sample.positions.get("result")
        if is_chosen:
            unknown = [
                x for x, ours in zip(sample.cells(at), results, strict=True) if x and not ours
            ]
        elif "price" in sample.terms(at):
            continue
        elif not kinds and at not in sample.positions.values() and sample.terms(at) != {"settled"}:
            unknown = [
                x
                for x in sample.values(at).elements()
                if not read_result(x, sample.options.results)
            ]
        else:
            continue
        unknown = [cell for cell in unknown if cell != sample.header[at]]
        is_few = is_chosen and kinds and len(unknown) < 2 and not sample.options.results
        if unknown and len(kinds) < 2 and not is_few:
            word = Counter(unknown).most_common(1)[0][0]
            question = word_question(sample.header[at], word)
            is_place = word.isdigit() and int(word) > 1
            seen = {"won"} if is_place else kinds
            choices = sorted(question.choices, key=lambda each: each.label in seen)
            ignore = Choice("the column holds no results", {"ignore": [sample.header[at]]})
            raise UnclearFile(
                question.text, *([*choices, ignore] if is_chosen else [ignore, *choices])
            )


def choose_non_bets(sample: Sample, wagers: Wagers) -> None:
    """See how the file marks the rows on which no bet was placed."""
    for at in sample.candidates("is_placed"):
        if sample.is_pinned("is_placed") or _marks_placed(sample, at, wagers):
            sample.positions["is_placed"] = at
            break
    priced = np.isfinite(wagers.odds)
    zero = wagers.stake[priced] == 0
    is_broken = len(zero) >= 5 and zero.all()
    sample.units.zero_stake_is_no_bet = (
        _is_habit(sample, "zero stakes", zero, zero.any()) and not is_broken
    )
    sample.units.zero_stake_is_free = _is_habit(
        sample, "free bets have no stake", wagers.stake[priced] == 0, _pays_unstaked(sample, wagers)
    )
    stake = sample.positions.get("stake")
    if stake is not None and "stake" not in sample.options.values and not sample.is_own_format:
        blank = sample.blanks(stake)[priced]
        is_common = blank.sum() >= 5 and share_of(blank) >= 0.2
        sample.units.blank_stake_is_no_bet = _is_habit(sample, "blank stakes", blank, is_common)


def _pays_unstaked(sample: Sample, wagers: Wagers) -> bool:
    """Whether rows with a stake of zero are paid when they win, and cost nothing when they lose."""
    paid_at = [sample.positions[n] for n in PAID if n in sample.positions]
    unstaked = wagers.stake == 0
    if sample.is_own_format or not (paid_at and unstaked.any()):
        return False
    paid = sample.amounts(paid_at[0])[unstaked]
    results = _shares(_results(sample, sample.positions.get("result"), sample.units.results))
    is_unpaid = (results[unstaked] > 0) & ~(paid > 0)
    return bool((paid > 0).any() and not (paid < 0).any() and not is_unpaid.any())


def _is_habit(sample: Sample, question: str, unstaked: np.ndarray, is_common: object) -> bool:
    """Whether a file keeps rows without a stake. Once it is known not to, one is an accident."""
    evidence = either(is_common and not unstaked.all(), len(unstaked) >= 20 and not unstaked.any())
    return sample.decide(question, None if question in sample.settled else evidence, False)


def _marks_placed(sample: Sample, at: int, wagers: Wagers) -> bool:
    passed = says_not_placed(sample.text(at)).to_numpy()
    is_words = sample.share(at, lambda x: read_word(x, "result") == "not_placed") > 0
    if not (is_words or (_is_flags(sample, at) and "decision" not in sample.terms(at))):
        return False
    if "verdict" in sample.terms(at) and not sample.share(at, r"^(strong |small )?(bet|play)$"):
        return False  # Beside "Fail", a "Pass" is a bet that was made.
    # A horse that was not "Placed" lost, whereas a bet that was not placed may go either way.
    shares = wagers.share[passed]
    is_racing = sample.terms(at) == {"taken"} and (shares < 0).any() and not (shares > 0).any()
    evidence = either(passed.any() and not passed.all() and not is_racing, is_racing)
    return sample.decide(f"{at} marks bets placed", evidence, is_words)


def _free_bets(sample: Sample, profits: list[Floats]) -> np.ndarray:
    """Which rows are marked as free bets, by a flag or by the amount that was free.

    A plain "Bonus" may mark a boost, and an amount may be a free bet that the row earned. The stake
    of such a row can be lost.
    """
    if (at := sample.take("free_stake")) is not None:
        return sample.amounts(at) > 0
    at = sample.positions.get("free_bet")
    marked = sample.rows_where(at, read_flag)
    if at is None or sample.is_pinned("free_bet"):
        return marked
    cells, is_bonus = sample.values(at), key(sample.header[at]) == "bonus"
    is_money = "stake" in sample.terms(at)
    if cells:
        is_money = sample.is_numeric(at) and any(read_flag(cell) is None for cell in cells)
    if not (is_bonus or is_money):
        return marked
    marked = sample.amounts(at) > 0 if is_money else marked
    has_lost = any((profit[marked] < 0).any() for profit in profits)
    if (is_bonus and is_money) or sample.decide(f"{at} marks boosts", has_lost or None, False):
        del sample.positions["free_bet"]
        return np.zeros(sample.height, bool)
    if is_money:
        sample.positions["free_stake"] = sample.positions.pop("free_bet")
    return marked


def _suits(sample: Sample, field: str, at: int) -> bool:
    if "mode" in sample.terms(at):
        return sample.share(at, lambda x: read_word(x, "mode")) > 0.9
    if sample.header[at].lower() in ("live", "is_live"):  # To a bot it means real money.
        return sample.share(at, "^(y|n|yes|no)$") > 0.9
    if field == "free_bet" and sample.is_numeric(at):
        return True
    return sample.candidates(field)[at] >= USUAL or _is_flags(sample, at)


def _is_flags(sample: Sample, at: int) -> bool:
    return sample.share(at, lambda cell: read_flag(cell) is not None) >= 0.9


def _is_a_finish(cell: str) -> bool:
    return read_result(cell, {}) in ("won", "lost", *FINISHES)


def _is_win_or_loss(cell: str) -> bool:
    return len(cell) > 1 and read_word(cell, "result") in SHARES


def _shares(results: list[str | None]) -> Floats:
    """NaN where it is for the profit to tell how the bet ended."""
    shares: dict[str | None, float] = dict.fromkeys((None, "settled", "struck", "behind"), np.nan)
    shares.update((SHARES | {"first": 1, "unplaced": -1}).items())
    return np.array(list(map(shares.get, results, repeat(0))), float)
