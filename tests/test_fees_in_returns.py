"""A fee beside a return is charged once, whether or not the return has it off already."""

import pytest

import lastfold
from tests.harness import write


@pytest.mark.parametrize(
    ("returns", "profits"),
    [
        pytest.param((30, 40), [19, 28.5, -11], id="the fee is still to pay"),
        pytest.param((29, 38.5), [19, 28.5, -11], id="it came off the return"),
        pytest.param((27, 34), [17, 24, -10], id="it came out of the stake"),
    ],
)
def test_a_fee_is_charged_once(tmp_path, returns, profits):
    bets = zip((3, 4, 3), (1, 1.5, 1), ("won", "won", "lost"), (*returns, 0), strict=True)
    rows = [
        {"Date": f"2025-03-0{n}", "Odds": odds, "Stake": 10, "Fee": fee}
        | {"Result": result, "Payout": paid}
        for n, (odds, fee, result, paid) in enumerate(bets, 1)
    ]
    scored = lastfold.score(write(tmp_path / "a.csv", rows), home=tmp_path)
    assert scored["profit"].tolist() == pytest.approx(profits)
