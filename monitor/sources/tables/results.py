"""How each bet ended, from words, from ones and noughts, or from the name of the winner."""

import polars as pl

from monitor.settings.files import FileOptions
from monitor.sources.tables.finishes import read_finish
from monitor.sources.tables.names import FIXTURE, MARKET_OF, has_line, lowered, outcome_of, pick_of
from monitor.sources.tables.questions import Choice, Question
from monitor.sources.tables.shared_chunk import FILE
from monitor.sources.tables.vocabulary import by_value, read_flag, read_result, read_word

_NO_MONEY = ["open", "void", "not_placed", "cashed_out"]  # A status of these beats a bare 0.
_AGAINST = r"^(lay( bet)?|l|contra|banca|sell)$"
_FIGURES = {"-1": "lost", "-1.0": "lost", "0.5": "push"}


def read_results(cells: pl.DataFrame, style: str, options: FileOptions) -> pl.Series:
    """Our word for each row, or null.

    Besides our results there are "settled" and "struck", which leave it to the profit, and
    "not_placed", and a runner's "first", "behind" and "unplaced".
    """

    def words(name: str) -> pl.Series:
        read = read_finish if (name, style) == ("result", "finishes") else read_result
        return by_value(cells[name], lambda text: read(text, options.results), pl.String())

    if "result" not in cells.columns:
        results = pl.Series("result", dtype=pl.String).clear(cells.height)
        is_blank = results.is_null()
    else:
        results, is_blank = words("result"), cells["result"].is_null()
        if style == "flags":
            results = results.fill_null(by_value(cells["result"], _flag, pl.String()))
        elif style == "profit":
            results = results.fill_null("settled").set(is_blank, None)
        elif style == "winner":
            results = _by_winner(cells).fill_null(results)
    states = [words("status")] if "status" in cells.columns else []
    if "is_settled" in cells.columns:
        flags = by_value(cells["is_settled"], read_flag, pl.Boolean())
        states.append(flags.replace_strict({False: "open"}, default=None, return_dtype=pl.String))
    for state in states:
        is_weak = (
            results.is_null()
            | results.is_in(["settled", "struck"])
            | (style in ("flags", "winner", "finishes"))
        )
        wins = (is_blank & results.is_null()) | (is_weak & state.is_in(_NO_MONEY))
        wins |= (state == "not_placed") | (results.is_null() & state.is_in(["won", "lost"]))
        results = state.zip_with(wins.fill_null(False), results)
    return results.alias("result")


def says_not_placed(cells: pl.Series) -> pl.Series:
    """Which cells of a column such as "Bet placed?" or "Decision" say that there was no bet."""

    def read(text: str) -> bool:
        return read_flag(text) is False or read_word(text, "result") == "not_placed"

    return by_value(cells, read, pl.Boolean()).fill_null(False)


def word_question(header: str, word: str) -> Question:
    """Ask what an unknown result word means."""
    meanings = {
        "won": "won",
        "lost": "lost",
        "void": "the stake came back",
        "open": "not settled yet",
        "not_placed": "no bet was placed",
    }
    return Question(
        f"{header!r} has the result {word[:40]!r}, which is not a word that we know",
        tuple(Choice(label, {"results": {word: ours}}) for ours, label in meanings.items()),
    )


def _flag(text: str) -> str | None:
    return _FIGURES.get(text) or {True: "won", False: "lost", None: None}[read_flag(text)]


def _by_winner(cells: pl.DataFrame) -> pl.Series:
    """A back won if the result names the pick, and a lay if it names a rival.

    Handicaps are left null.
    """
    paid = lowered(cells, "result").str.replace(r"^\$?([01])(?:00)?(?:[.,]0+)?[c¢%]?$", "$1")
    answer = paid.replace({"1": "yes", "0": "no"})

    def market(name: str) -> pl.Expr:
        return pl.col(name).replace_strict(MARKET_OF, default=-1, return_dtype=pl.Int8)

    named = (
        pl.when(market("pick") == MARKET_OF["yes"]).then(answer).otherwise(lowered(cells, "result"))
    )
    frame = cells.with_columns(pick=pick_of(cells)).with_columns(winner=outcome_of(cells, named))
    comparable = (market("pick") == market("winner")) & ((market("pick") > 0) | ~has_line(cells))
    same = pl.col("pick") == pl.col("winner")
    # Runners' names can be told from other words only where some of them are the pick.
    is_runner = (
        ~lowered(cells, "event").str.contains(FIXTURE).fill_null(False)
        & pl.col("winner").str.contains(r"^\D{3,}$")
        & (same & (market("pick") < 0)).any().over(FILE)
    )
    lost = comparable & ((market("pick") >= 0) | is_runner)
    sides = (lowered(cells, name).str.contains(_AGAINST) for name in ("side", "bet_type"))
    won = same != pl.any_horizontal(sides).fill_null(False)
    result = pl.when((comparable & same) | lost).then(
        pl.when(won).then(pl.lit("won")).otherwise(pl.lit("lost"))
    )
    return frame.select(result).to_series()
