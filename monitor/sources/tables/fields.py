"""The names that people give to columns, and what each holds."""

import re
import unicodedata
from functools import cache, lru_cache

from monitor.columns import SCHEMAS, Kind

TIMES = ("placed_at", "matched_at", "starts_at", "settled_at", "off_at", "quoted_at", "removed_at")
CLOSING_ODDS = ("closing_odds", "fair_odds", "closing_lay_odds", "place_closing_odds")
ODDS = ("odds", *CLOSING_ODDS, "model_odds", "spare_odds")
PROFITS = ("profit", "net_profit")
PAID = (*PROFITS, "return")  # Any of these says what a bet made.
MONEY: tuple[str, ...] = (
    "stake",
    "profit",
    "net_profit",
    "return",
    "commission",
    "market_commission",
)
MONEY += ("tax", "contracts", "liability", "free_stake", "to_win", "full_payout")
FLAGS = ("in_play", "at_close", "paper", "free_bet", "each_way", "is_multiple")
NUMBERS = frozenset((*ODDS, *MONEY))
CLOCK = "_time"  # Ends the name of the column with a date's time of day: "placed_at_time".

# Text that is stored as it is, in the order in which its columns are chosen.
SCHEMA_TEXT: tuple[str, ...] = (
    "bet_id",
    "event_id",
    "market_id",
    "selection_id",
    "id_venue",
    "model",
)
SCHEMA_TEXT += ("model_guess", "fold", "event", "market", "selection", "player", "sport", "period")
SCHEMA_TEXT += ("bet_type", "venue", "account", "currency", "closing_source", "source")
# Columns that are not stored themselves but go to make a field: which field, and how.
HELPERS = {
    "home": ("event", "the home side"),
    "away": ("event", "the away side"),
    "team": ("event", "one side"),
    "opponent": ("event", "the other side"),
    "event_code": ("event", "for rows on which nothing names it better"),
    "league": ("sport", "the league; also kept as a tag"),
    "pick_side": ("selection", "added to the pick's name"),
    "status": ("result", "for bets that are open, void or not placed"),
    "is_settled": ("result", "false for a bet that is open"),
    "is_placed": ("result", "whether there was a bet at all"),
    "spare_odds": ("odds", "used where the other column of odds is blank"),
    "contracts": ("stake", "a number of contracts, times their price"),
    "liability": ("stake", "a lay's liability, over its odds less one"),
    "is_multiple": ("bet_type", "true for a multiple"),
    "stake_type": ("free_bet", "true where it says that the stake was a bonus"),
    "free_stake": ("free_bet", "true where this amount is the whole stake"),
    "exit_price": ("exit_price", "what a contract was sold for, to check or give its profit"),
    "to_win": ("profit", "what the bet pays if it wins"),
    "full_payout": ("odds", "what the bet pays if it wins, over its stake"),
    "tax": ("commission", "a second charge, added to the first"),
    "model_odds": ("model_prob", "one over the model's own odds"),
    "edge": ("model_prob", "the chance that this edge implies at the odds taken"),
    "multiple_id": ("legs", "shared by the rows of one multiple"),
    "leg": ("legs", "numbers the rows of one multiple"),
    "each_way": ("bet_type", "true for an each-way bet"),
}
_CLOSES_HELPERS = ("home", "away", "event_code", "league", "pick_side")
KEPT_AS_TAGS = frozenset(
    (*_CLOSES_HELPERS, "team", "opponent", "status", "edge", "bet_type", "stake_type")
)

_BSP = "bsp, betfair sp, betfair starting price, bf sp, win bsp, bsp win"
# Within a field, an earlier name beats a later one when a file has both.
_SHARED = {
    "event": "event name, match, match name, fixture, game, matchup, race, teams",
    "market": "market name, market type, market key",
    "selection": "selection name, pick, runner, runner name, horse, bet name, pick desc, bet on,"
    " bet, play, team, tip, outcome",
    "sport": "sports, sport key, sport title",
    "reduction_factor": "reduction factor pct, reduction, reduction pct, rf, rf pct,"
    " nr reduction, non runner reduction, nr reduction factor, non runner reduction factor",
    "line": "handicap, hcap, spread, point",
    "starts_at": "start, start date, event date, match date, game date, race date, start time,"
    " event start, event start date, event time, match time, game time, race time, kick off,"
    " kick off time, ko, commence time, market start time",
    "off_at": "off, off time, actual off",
    "winners": "places, places paid, number of winners",
    "fair_odds": "fair close, fair closing odds, no vig close, no vig closing odds, novig odds",
    "closing_odds": "closing price, close odds, close price, closing, close, odds closing,"
    " odds close, pinnacle close, closing line, " + _BSP + ", sp, starting price",
}
_NAMES: dict[Kind, dict[str, str]] = {
    "bets": {
        "bet_id": "id, bet ref, bet reference, ticket id, ticket number, wager id, ticket,"
        " ticket no, slip id, slip, slip no, betslip id",
        "model": "model name, strategy, strategy name, system, tipster",
        "placed_at": "placed, date placed, placed date, bet date, bet placed, placed on,"
        " time placed, placed time, bet time, created at, date, date time, timestamp, time, datum,"
        " fecha",
        "model_guess": "customer strategy ref",
        "matched_at": "matched date, date matched, matched time, last matched date",
        "settled_at": "settled, settled date, date settled, settled on, settlement date,"
        " settled time, time settled",
        "venue": "bookmaker, bookie, sportsbook, book, exchange, bookmaker title, bookmaker key",
        "currency": "ccy, moeda, moneda, devise, währung, valuta",
        "side": "back lay, b l, back or lay, bid type",
        "odds": "avg odds matched, average odds, avg odds, price matched, matched odds, odds taken,"
        " price taken, decimal odds, odds decimal, price, bet odds, american odds, odds american,"
        " us odds, fractional odds, odd, cuota, cote, quota",
        "stake": "size matched, size settled, wager, money wagered, amount wagered, wagered,"
        " staked, bet amount, stake amount, wager amount, bet size, amount, size, risk, risked,"
        " einsatz, mise, units staked, units wagered, units",
        "result": "w l, win loss, won lost, win lose, w l p, w l v, bet result, outcome, status,"
        " bet status, won, win, ergebnis, resultado, resultat",
        "profit": "p l, p and l, pnl, profit loss, profit and loss, gross profit, bet profit,"
        " money net, units net",
        "net_profit": "net p l, net pnl, profit net, net profit loss, net",
        "return": "returns, returned, payout, total return",
        "commission_rate": "commission pct, comm pct, commission rate pct, comm rate",
        "commission": "comm, commission paid",
        "closing_margin": "closing margin pct, close margin, close margin pct",
        "in_play": "is live bet, live bet, is in play, live, is live",
        "rule_4": "r4, rule 4 deduction, deduction, rule 4 pct",
        "place_closing_odds": "place bsp, bsp place, place sp",
        "legs": "number of legs, selections, picks, num selections, num legs, n legs, leg count,"
        " folds",
        "free_bet": "free, bonus bet, free play, gratiswette, apuesta gratis, aposta grátis",
        "stake_type": "promo, promotion, promo type, funds, funding",
        **_SHARED,
        "reduction_factor": _SHARED["reduction_factor"] + ", adjustment factor, adj factor",
    },
    "closes": {
        **_SHARED,
        "starts_at": _SHARED["starts_at"] + ", date, date time, time",
        "quoted_at": "timestamp, last update",
        "source": "bookmaker, bookie, book, sportsbook",
    },
}

SIGNS = {"£": "GBP", "€": "EUR", "₹": "INR", "R$": "BRL", "AU$": "AUD", "A$": "AUD"}
SIGNS |= {"CA$": "CAD", "C$": "CAD", "NZ$": "NZD", "US$": "USD", "zł": "PLN"}
CURRENCY_CODES = (
    "AUD BRL CAD CHF CNY CZK DKK EUR GBP HKD HUF INR JPY MXN NOK NZD PLN RON SEK SGD USD ZAR"
)
SIGNS |= {code: code for code in CURRENCY_CODES.split()}
SIGN = "|".join(rf"\b{sign}" if sign.isalpha() else re.escape(sign) for sign in SIGNS)

_ANY_CURRENCY = r"[a-z]{0,3}[$¥₩₺₽₴₪฿]|kr\.?|lei|S/|ARS|CLP|COP|PEN|ISK|BGN|TRY"
_UNIT = rf"{SIGN}|{_ANY_CURRENCY}|units?|u|pts|points|decimal|american|us|fractional"
_UNIT += r"|utc|gmt|[dmyhs/.:\- ]{5,}"


@lru_cache(maxsize=4096)
def key(text: str) -> str:
    """What is left of a name or a word without its case, accents, spaces and punctuation."""
    text = text.replace("%", "pct").replace("+/-", "pl")
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))


@lru_cache(maxsize=4096)
def bare_key(header: str) -> str:
    """The key of a header without its unit: "Stake (£)" and "stake_gbp" are both "stake"."""
    unit = rf"[(\[]\s*({_UNIT})\s*[)\]]|[ _]({SIGN}|gbp|eur|usd|\$|utc|units)\s*$"
    return key(re.sub(unit, "", header, flags=re.IGNORECASE))


def names_bsp(header: str) -> bool:
    """Whether a header is one of those for Betfair's starting price."""
    return key(header) in map(key, _BSP.split(","))


def currency_in(text: str) -> str | None:
    text = re.sub(r"_([a-zA-Z]{3})$", lambda code: " " + code[1].upper(), text)  # "stake_eur"
    found = re.search(SIGN, text) or re.search(r"(?<=\d)[A-Z]{3}\b", text)
    return SIGNS.get(found[0]) if found else None


@cache
def readable(kind: Kind) -> tuple[str, ...]:
    """The fields that a file of this kind can supply."""
    own = [name for name in SCHEMAS[kind] if name not in ("row", "typed_at", "start_is_day")]
    clocks = [name + CLOCK for name in own if name in TIMES]
    return (*own, *clocks, *(("return", *HELPERS) if kind == "bets" else _CLOSES_HELPERS))


@cache
def usual_names(kind: Kind) -> dict[str, dict[str, float]]:
    """For a header's key, the fields that it may stand for, each with a score of up to 100."""
    own = (name for name in readable(kind) if name not in HELPERS)
    names = {key(field): {field: 100.0} for field in own}
    for field, others in _NAMES[kind].items():
        for rank, name in enumerate(others.split(",")):
            names.setdefault(key(name), {}).setdefault(field, 92 - rank / 10)
    return names
