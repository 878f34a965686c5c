"""Scoring and judging bets, storing nothing."""

import os
import warnings
from pathlib import Path

import pandas as pd

from lastfold.frames import Tables, inputs, to_pandas
from lastfold.results import Status
from monitor import formatting as fmt
from monitor.home import Home
from monitor.ledger import origins
from monitor.ledger.bet_filter import EVERY_BET
from monitor.operations import analysis, queries
from monitor.service.cycle import Input
from monitor.service.folders import files_in


def score(
    bets: Tables, closes: Tables | None = None, *, home: str | os.PathLike[str] | None = None
) -> pd.DataFrame:
    """A row for each bet, with its `risk`, `profit`, `clv` and `net_clv`, or why it is `unscored`.

    The bets stay in their order. Given one pandas frame, the result has that frame's index, so
    its columns can be assigned straight back. A row that cannot be read is left out with a warning.

    Args:
        bets: A frame, the path of a file or a folder, or a list of those.
        closes: Closing prices that are not on the bets' own rows, in the same forms.
        home: Whose settings to use. The default is that of the `lastfold` command.
    """
    place = Home.find(home)
    settings = place.settings()
    with analysis.scored(_named(place, bets, closes), settings) as (cycle, _):
        scored = queries.bets(cycle.ledger, settings.timezone, EVERY_BET).sort("file", "row")
        if rejected := origins.rejects(cycle.ledger, -1):
            first, rows = rejected[0], fmt.count(len(rejected), "row")
            warnings.warn(
                f"{rows} left out, such as row {first.line} of {first.file}: {first.reason}",
                stacklevel=2,
            )
    result = to_pandas(scored)
    if isinstance(bets, pd.DataFrame):
        result.index = bets.index[(scored["row"] - 1).to_numpy()]
    return result


def analyse(
    bets: Tables,
    closes: Tables | None = None,
    backtest: Tables | None = None,
    *,
    home: str | os.PathLike[str] | None = None,
) -> Status:
    """The figures and verdicts that a daemon would give for these bets.

    Args:
        bets: A frame, the path of a file or a folder, or a list of those.
        closes: Closing prices that are not on the bets' own rows, in the same forms.
        backtest: Out-of-sample bets to take as frozen. Later `bets` are then its live fold.
            With several models, each takes the bets that have its name.
        home: Whose settings to use. The default is that of the `lastfold` command.
    """
    place = Home.find(home)
    found = analysis.analyse(_named(place, bets, closes), place.settings(), inputs(backtest))
    for note in found.notes:
        warnings.warn(note, stacklevel=2)
    return Status(found.overview)


def _named(home: Home, bets: Tables, closes: Tables | None) -> list[tuple[str, Input]]:
    """Files go by their names, and frames are called `bets`, `bets 2` and so on."""
    named: list[tuple[str, Input]] = []
    for kind, given in ("bets", bets), ("closes", closes):
        for number, each in enumerate(inputs(given), 1):
            if isinstance(each, Path):
                named += ((home.name_for(file), file) for file in files_in([each]))
            else:
                named.append((f"{kind} {number}" if number > 1 else kind, each))
    return named
