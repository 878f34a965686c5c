"""What each header might mean, going by its words alone. The cells then choose among these."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import TypeAlias

from monitor.columns import TAG, Kind
from monitor.sources.tables.fields import bare_key, readable, usual_names
from monitor.sources.tables.header_words import UNKNOWN, terms_of

Candidates: TypeAlias = dict[int, float]  # A column's position -> its score, the best first.
Proposals: TypeAlias = Mapping[str, Candidates]  # By field.

PINNED = 1000.0  # The settings name this column.
USUAL = 80.0  # Scores from here up are for our own names and the usual ones.
WEAK = 45.0  # Below this a header is only a hint, which the cells must bear out.

_FORMAT = "decimal:2 american hongkong cents money pct"
_PRICE = f"{_FORMAT} bet:8 pick:6 side:4 venue:2 market:-3 avg:-2 best:-3 moneyline team ?:-6"
_CLOSE = f"{_FORMAT} bet pick side venue market avg best:-3 moneyline sharp:5 final value:-25 ?:-6"
_MONEY = "my money:4 units:-4 cents bet amount total:-8 taken:4 value"
_PROFIT = f"{_MONEY} realised:3 result won loss final settled paper:-5 suggested:-8 ?:-12"
_MODEL = "pct won pick bet side taken final value decimal american ?:-8"
_WHEN = "time date zone"

# A field, a score, the terms that a header needs, and the others that it may have, with what each
# adds to the score. Any other term rules the field out; "?" stands for words that we do not know.
_RULES = (
    (
        "odds",
        60,
        "odds|price",
        f"{_PRICE} taken:12 logged line sharp:-10 open:-12 back lay:-8 yes:-5 return:-8"
        " my:-2 suggested:-10 total:-8",
    ),
    ("odds", 50, "moneyline|american|decimal", f"{_PRICE} taken:12 open:-12"),
    ("odds", 46, "leg odds|price", _FORMAT),
    ("odds", 40, "line", "taken:4 bet:3 pick venue market american"),
    ("odds", 40, "taken", "avg cents"),
    ("odds", 36, "implied|market|taken prob", "implied market taken:4 venue pct bet pick ?:-2"),
    ("stake", 64, "stake", f"{_MONEY} suggested:-12 pct:-14 paper final back lay:-8 ?:-10"),
    ("stake", 58, "amount|units", f"{_MONEY} suggested:-8 pct:-14 paper final"),
    ("stake", 52, "bet money", f"{_MONEY} suggested:-4"),
    ("stake", 35, "suggested|bet|money", f"{_MONEY} pct ?:-5"),
    ("liability", 50, "liability", f"{_MONEY} lay"),
    ("contracts", 60, "contracts", "taken:4 bet amount total ?:-10"),
    ("contracts", 40, "amount", "taken bet"),
    ("profit", 62, "profit", f"{_PROFIT} gross return pct:-25"),
    ("profit", 55, "result|won|loss money|units|amount", _PROFIT),
    ("profit", 35, "result|won|loss|roi|return", f"{_PROFIT} pct"),
    ("net_profit", 64, "net", f"{_PROFIT} profit return fee tax commission"),
    ("return", 35, "profit", f"{_MONEY} gross"),
    ("return", 55, "return", f"{_PROFIT} gross net"),
    ("to_win", 40, "profit|return|won", f"{_MONEY} potential:3 return won gross best"),
    ("commission", 60, "fee|commission|tax", f"{_MONEY} total:8 return exit venue fee open close"),
    ("commission_rate", 60, "commission rate|pct", "rate pct venue"),
    ("exit_price", 60, "exit|settled price", "cents money avg"),
    ("result", 62, "result", "bet:6 pick:4 final taken settled won loss status name ?:-10"),
    ("result", 58, "won", "bet:6 pick:4 loss model ?:-14"),
    ("result", 54, "status", "bet:4 settled:2 ?:-10"),
    ("result", 50, "winner|settled", "taken event team side result final name market"),
    ("result", 46, "event|market result", "final taken"),
    ("result", 46, "leg result|status", ""),
    ("result", 40, "final|settled yes price", "cents"),
    ("is_settled", 60, "settled", "bet"),
    ("is_placed", 60, "taken|decision|verdict", "bet:5 final"),
    ("is_placed", 50, "bet", ""),
    ("closing_odds", 62, "close odds|price", f"{_CLOSE} line yes:-5"),
    ("closing_odds", 54, "close", f"{_CLOSE} line implied:-6 prob:-4 yes:-5"),
    ("closing_odds", 50, "clv odds|price", _CLOSE),
    ("closing_odds", 48, "final odds|price", f"{_FORMAT} yes market sharp"),
    ("closing_odds", 48, "final yes|market prob", "pct"),
    ("closing_odds", 40, "clv", "line"),
    ("fair_odds", 62, "close fair", f"{_CLOSE} odds price line implied prob"),
    ("closing_others", 60, "close opponent", f"{_CLOSE} odds price"),
    ("closing_line", 60, "close line|total", "line total bet pick venue market sharp"),
    ("closing_line", 40, "close", ""),
    ("place_closing_odds", 60, "place close", "odds price"),
    ("model_prob", 64, "model|my prob", f"{_MODEL} fair implied yes:-2"),
    ("model_prob", 56, "prob", f"{_MODEL} fair:2 yes:-2"),
    ("model_prob", 50, "model|fair won|value|pct", "pct"),
    ("model_odds", 60, "model|my|fair odds|price", f"{_MODEL} model fair cents"),
    ("edge", 60, "edge", "pct model bet taken pick"),
    ("placed_at", 66, "taken|bet|pick|open time|date|zone", f"{_WHEN} taken bet pick"),
    ("placed_at", 55, "model time|date", _WHEN),
    ("placed_at", 60, "time|date", f"{_WHEN} logged"),
    ("placed_at", 56, "logged", _WHEN),
    ("placed_at", 30, "time|date", f"{_WHEN} close last ?"),
    ("starts_at", 62, "start", f"{_WHEN} event market"),
    ("starts_at", 60, "event time|date", _WHEN),
    ("settled_at", 60, "settled|exit", f"{_WHEN} bet"),
    ("settled_at", 55, "result time|date", _WHEN),
    ("event", 60, "event|question", "name question market"),
    ("event_code", 60, "event id|slug", ""),
    ("event_code", 50, "slug", "market"),
    ("home", 60, "home", "team name player"),
    ("away", 60, "away", "team name player"),
    ("home", 55, "team|player first", "name"),
    ("away", 55, "team|player second", "name"),
    ("home", 40, "zone", "team"),  # "Local", in Spanish.
    ("opponent", 60, "opponent", "team name"),
    ("market", 60, "market", "type name"),
    ("selection", 62, "pick", "name team side bet player result model my suggested"),
    ("selection", 58, "bet|model|my team|player|winner|result|name", ""),
    ("selection", 54, "result name", ""),
    ("selection", 50, "bet|model|suggested", ""),
    ("selection", 46, "name", ""),
    ("side", 60, "side", "bet:2 taken pick my model suggested best"),
    ("legs", 50, "leg", "contracts total multiple"),
    ("side", 50, "decision", "bet"),
    ("line", 60, "line", "bet taken pick market total value venue"),
    ("player", 60, "player", "name"),
    ("sport", 60, "sport", "name"),
    ("league", 60, "league", "name"),
    ("period", 60, "period", "name"),
    ("venue", 60, "venue", "name best bet taken my question"),
    ("model", 60, "strategy", "name"),
    ("bet_id", 60, "bet id", ""),
    ("multiple_id", 60, "multiple id", ""),
    ("leg", 60, "leg", "id ?:-5"),
    ("bet_type", 60, "type", "bet:5 stake:3"),
    ("stake_type", 60, "type", "stake:5 bet money ?:-5"),
    ("is_multiple", 60, "multiple", "bet"),
    ("each_way", 60, "eachway", "bet"),
    ("place_terms", 60, "terms", "place eachway"),
    ("place_terms", 60, "eachway|place pct", ""),
    ("free_bet", 60, "free bet|stake", "bet stake amount money"),
    ("paper", 60, "paper", "bet mode"),
    ("paper", 40, "mode", "bet ?"),
)
# Our own name for a field means that field, but for these, which people use for others too.
_LOOSELY_USED = ("result", "profit", "return", "line", "closing_line", "side", "fair_odds")
_FOR_CLOSES = {"placed_at": "starts_at", "venue": "source", "side": "selection"}


@dataclass(frozen=True)
class _Rule:
    field: str
    score: float
    needs: tuple[frozenset[str], ...]
    extras: Mapping[str, float]

    def rate(self, terms: Sequence[str]) -> float | None:
        if any(need.isdisjoint(terms) for need in self.needs):
            return None
        others = [term for term in terms if not any(term in need for need in self.needs)]
        if others.count(UNKNOWN) > 2 or not self.extras.keys() >= set(others):
            return None
        return min(self.score + sum(self.extras[term] for term in others), USUAL - 1)


def propose(header: Sequence[str], kind: Kind, pinned: Mapping[str, int | None]) -> Proposals:
    """The candidates for each field. A field that is pinned to None has no column."""
    found: dict[str, Candidates] = {}
    for at, name in enumerate(header):
        if name and not name.startswith(TAG) and at not in pinned.values():
            for field, score in meanings(name, kind).items():
                found.setdefault(field, {})[at] = score
    found |= {field: {} if at is None else {at: PINNED} for field, at in pinned.items()}
    return {
        field: dict(sorted(scores.items(), key=lambda each: -each[1]))
        for field, scores in found.items()
        if scores
    }


@lru_cache(maxsize=4096)
def meanings(header: str, kind: Kind) -> dict[str, float]:
    terms, scores = terms_of(header), dict[str, float]()
    for rule in _rules():
        field = _FOR_CLOSES.get(rule.field, rule.field) if kind == "closes" else rule.field
        if field in readable(kind) and (score := rule.rate(terms)) is not None:
            scores[field] = max(score, scores.get(field, 0))
    # Of two columns with one name, money comes before units, and decimal before other odds.
    lesser = "units" in terms or "american" in terms or "fraction" in header.lower()
    for field, score in usual_names(kind).get(bare_key(header), {}).items():
        scores[field] = score - 5 * lesser
    own = [field for field, score in scores.items() if score == 100]
    return scores if not own or own[0] in _LOOSELY_USED else {own[0]: 100.0}


@cache
def _rules() -> list[_Rule]:
    return [
        _Rule(
            field,
            score,
            tuple(frozenset(need.split("|")) for need in needs.split()),
            {
                term: float(points or 0)
                for term, _, points in (extra.partition(":") for extra in extras.split())
            },
        )
        for field, score, needs, extras in _RULES
    ]
