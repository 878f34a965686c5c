"""Saying whose handicaps a file holds ends the doubt about that file, and about no other."""

from tests.test_doubts import in_short_files, spreads, verdicts

STATED = '[[files]]\nmatch = "stated/*"\nhandicaps = "pick"'


def away_favourites(model):
    """They beat the close, unless these are the home side's lines."""
    return spreads(model, -2, -1)


def test_a_setting_for_one_folder_leaves_the_others_in_doubt(desk):
    in_short_files(desk, "stated/a", away_favourites("stated"))
    in_short_files(desk, "other/a", away_favourites("other"))
    desk.settings(STATED)
    assert verdicts(desk.cycle()["models"]) == {"stated": "proven", "other": "unproven"}
    desk.settings(STATED.replace("stated/", "other/"))
    assert verdicts(desk.cycle()["models"]) == {"stated": "unproven", "other": "proven"}


def test_files_that_move_out_from_under_the_setting_are_doubted_again(desk):
    desk.settings(STATED)
    in_short_files(desk, "stated/a", away_favourites("m"))
    assert desk.model("m")["verdict"] == "proven"
    (desk.home.inbox / "stated").rename(desk.home.inbox / "other")
    assert desk.model("m")["verdict"] == "unproven"
