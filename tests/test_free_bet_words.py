"""A type of bet that only looks like a free one must leave its loss standing."""

from tests.harness import bet, write


def test_a_loss_stands_unless_the_type_says_that_its_stake_was_free(desk):
    staked = ["FB Spread", "College FB", "Parlay bonus", "Profit boost bonus", "Try bonus point"]
    staked += ["Qualifier - free bet", "Qualifying bet, free bet offer"]
    free = ["FB", "£5 FB", "Coral bonus", "Bonus funds", "Parlay (bonus)", "Bonus bet"]
    rows = [bet(model=kind, bet_type=kind, result="lost") for kind in staked + free]
    models = desk.json("analyse", write(desk.home.path / "a.csv", rows))["models"]
    assert {name: model["live"]["profit"] for name, model in models.items()} == (
        dict.fromkeys(staked, -10) | dict.fromkeys(free, 0)
    )
