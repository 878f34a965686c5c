"""Text cells, and the words for results, sides and yes or no."""

import re
from collections.abc import Callable, Mapping
from functools import cache

import polars as pl

from monitor.sources.tables.fields import SIGNS, key

# What people and programs put in a cell that has no value.
PLACEHOLDER = r"(?i)^[£€$\s]*([-–—?.]*|#?n/?a|nan|nat|null|none|nil|tb[acd]|\\n)[£€$\s]*$"
PLACE = r"(?i)^\d\d?(st|nd|rd|th)$"  # Where a runner finished.
TOTAL = r"(grand |sub-? ?)?(totals?|totale|totaal|sum|summe|gesamt)\b"  # Labels a row of sums.

_RESULTS = {
    "won": "win, w, winner, green, hit, correct, success, ✅, ✓, ✔, 🟢, gewonnen, gewinn, ganada,"
    " ganado, acierto, acertada, ganha, ganhas, ganho, ganhou, vitória, gagné, gagnant, vinta,"
    " vinto, wygrana, wygrany, vinst, выигрыш",
    "lost": "loss, lose, l, loser, red, miss, incorrect, wrong, ❌, ✗, ✘, 🔴, verloren, verlust,"
    " perdida, perdidas, perdido, fallo, fallada, perdeu, derrota, perdu, perdant, persa, perso,"
    " przegrana, przegrany, förlust, проигрыш",
    "half_won": "half win, won half, win half, hw, ½ win, ½ won, ½w, half green, meio green,"
    " medio ganada, media ganada, meio ganha",
    "half_lost": "half loss, half lose, lost half, lose half, loss half, hl, ½ loss, ½ lost, ½l,"
    " half red, meio red, medio perdida, media perdida, meio perdida",
    "push": "pushed, p, tie",
    "placed": "place",
    "void": "voided, v, refund, refunded, cancelled, canceled, non runner, nr, no action,"
    " postponed, abandoned, scratched, dnp, anulada, anulado, nula, nulo, devolvida, reembolso,"
    " annulé, remboursé, annullata, rimborsata, storniert, zwrot, возврат",
    "cashed_out": "cash out, cashed, co, sold, exited, stop loss, take profit",
    "open": "pending, unsettled, unresolved, running, active, in progress, upcoming, waiting,"
    " awaiting, not settled, ⏳, offen, pendiente, abierta, pendente, aberta, en cours,"
    " en attente, in corso, aperta",
    # These say only that the profit is final, or that there is a bet.
    "settled": "closed, resolved, graded, finished, complete, completed, final, done",
    "struck": "filled, matched, executed, submitted, accepted, confirmed",
    # Where a runner finished, which says how the bet ended only once its kind is known.
    "first": "1st",
    "unplaced": "unpl, pu, pulled up, fell, ur, unseated, also ran",
    "not_placed": "no bet, skip, skipped, pass, passed, considered, rejected, declined, unmatched,"
    " unfilled, not filled, no fill, lapsed, no play, watch, watchlist",
}
_SIDES = {"back": "b, buy, a favor, punta", "lay": "l, contra, banca"}
_FLAGS = {
    "true": "yes, y, t, x, ✅, ✓, ✔, wahr, vrai, verdadero, verdadeiro, vero, ja, oui, sí, sim",
    "false": "no, n, f, ❌, falsch, faux, falso, nein, non, não, nee",
}
_MODES = {"paper": "dry, dry run, sim, simulated, simulation, demo, shadow", "real": "live"}
_VOCABULARIES = {"result": _RESULTS, "side": _SIDES, "flag": _FLAGS, "mode": _MODES}


def by_value(
    cells: pl.Series,
    read: Callable[[str], object],
    dtype: pl.DataType,
    among: pl.Series | None = None,
    default: pl.Series | None = None,
) -> pl.Series:
    """Read each different cell once, in Python; or only those `among`, the rest being `default`."""
    texts = (cells if among is None else among).unique().drop_nulls()
    values = pl.Series([read(text) for text in texts.to_list()], dtype=dtype)
    return cells.replace_strict(texts, values, default=default, return_dtype=dtype)


def tidy(cells: pl.DataFrame) -> pl.DataFrame:
    """Text without padding or the apostrophe that guards against formulas. Blanks are null."""
    text = pl.col(pl.String)
    plain = text.str.strip_chars(" \t\r\n\0'").str.len_chars() == text.str.len_bytes()
    clean = cells.select((plain & (text != "")).all()).to_dicts()
    return cells.with_columns(
        pl.col(name)
        .str.normalize("NFC")
        .str.replace_many(["\0", "\ufeff", "\u200b", "\xa0", "\u202f"], ["", "", "", " ", " "])
        .str.strip_chars()
        .str.replace(r"^'('*[-=+@\t\r])", "$1")
        .replace("", None)
        for flags in clean
        for name, is_clean in flags.items()
        if not is_clean
    )


def read_word(text: str, vocabulary: str) -> str | None:
    return _meanings(vocabulary).get(key(text) or text.rstrip("\ufe0f"))


def read_result(text: str, own: Mapping[str, str]) -> str | None:
    """What a result means, also with more around it, as in "SETTLED_WIN" or "Won (2-1)"."""
    for word, meaning in own.items():
        if word.strip().casefold() == text.casefold():
            return meaning
    if "?" in text:  # Whoever wrote it was not sure.
        return None
    if result := read_word(text, "result"):
        return result
    if re.fullmatch(PLACE, text):
        return "behind"
    words = re.findall(r"[^\W\d_]+", re.sub(r"(?i)(?<=\d) ?(u|units?|pts?)\b", "", text[:60]))
    rest = "".join(word for word in words if read_word(word, "result") != "settled")
    is_half = re.search(r"½|1/2|50 ?%", text)
    return None if is_half or not rest else read_word(rest, "result")


def is_lay(text: str) -> bool:
    return read_word(text, "side") == "lay"


def read_flag(text: str) -> bool | None:
    if any(map(str.isdigit, text)):  # Without its punctuation, a score of 1-0 would be 1.0.
        return text[0] == "1" if re.fullmatch(r"[01]([.,]0+)?", text) else None
    word = read_word(text, "flag")
    return None if word is None else word == "true"


def read_currency(text: str) -> str | None:
    return SIGNS.get(text, text.upper() if text.isalpha() else None)


@cache
def _meanings(vocabulary: str) -> dict[str, str]:
    return {
        key(word) or word.strip(): meaning
        for meaning, words in _VOCABULARIES[vocabulary].items()
        for word in (meaning, *words.split(","))
        if word
    }
