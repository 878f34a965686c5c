"""Words that make a bet free, and words that only mention a free bet."""

import pytest

from tests.sources.tables.reading import bets

FREE = [
    *("free bet", "£5 FREE BET", "Freebet", "free_bet", "Coral free bet", "SNR", "Bonus Bet"),
    *("£2.50 free bet for Cheltenham", "free bet from Monday's qualifier", "In-play free bet"),
    *("used the free bet earned on Monday", "not much value, free bet", "Free bet (no risk)"),
    *("free bet to win 40", "Placed with a free bet", "in play free bet", "Win free bet"),
    *("Free bet (from qualifier)", "Draw no bet free bet", "To qualify (free bet)"),
    *("Ash to win (free bet)", "Both teams to score free bet"),
]
MENTIONS = [
    *("wait for free bet", "Waiting on free bet", "qualifier for £10 free bet", "not a free bet"),
    *("Free bet qualifier", "earned a free bet", "free bet earned", "Bet 10 get 30 in free bets"),
    *("2nd place refund as free bet", "Risk-free bet", "used to unlock free bet", "no free bet"),
    *("free bet if it loses", "free bet: no", "free bet pending", "didn't use free bet"),
    *("to qualify for a free bet", "staked to win free bet"),
]


@pytest.mark.parametrize("words", FREE)
def test_words_that_make_a_bet_free(words):
    assert bets({}, {"stake": "0", "result": "lost", "notes": words})["free_bet"] == [None, True]
    assert bets({}, {"Promo": words})["free_bet"] == [None, True]


@pytest.mark.parametrize("words", MENTIONS)
def test_a_mention_makes_no_bet_free(words):
    got = bets({}, {"stake": "0", "result": None, "notes": words})
    assert (got["stake"], got.rejects, got.table.skipped) == ([10], {}, {"not placed": 1})
    for header in ("Promo", "Type"):
        assert "free_bet" not in bets({header: words, "result": "lost"}).rows[0]


def test_a_bonus_is_a_free_stake_unless_it_is_a_boost_or_a_refund():
    kinds = ["Bonus", "FB", "free", "Parlay (bonus)", "Acca bonus", "Bonus back"]
    assert bets(*({"Promo": kind} for kind in kinds))["free_bet"] == [True] * 4 + [None] * 2
