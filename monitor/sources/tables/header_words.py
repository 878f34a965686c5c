"""The words that headers are made of, each reduced to the term that it stands for."""

import re
from functools import cache, lru_cache

from monitor.sources.tables.fields import CURRENCY_CODES, key

UNKNOWN = "?"

# A term, and the other words for it in English and the main European languages.
_TERMS = {
    "odds": "odd coeff coef coefficient koef kf cuota cuotas cote cotes quota quote quoten"
    " quotering kurs kurz cotação cotações momio oran kerroin коэффициент коэф кф wettquote",
    "price": "prices px prix precio preço prezzo preis prijs ask",
    "moneyline": "ml juice",
    "line": "linea linha ligne linie spread handicap hcap hcp hdp point",
    "prob": "probability probabilities probs proba p chance probabilidad probabilidade probabilité"
    " probabilità wahrscheinlichkeit kans",
    "stake": "stakes staked wager wagered risk risked outlay cost spent invested investment einsatz"
    " mise puntata inzet stawka insats innsats indsats vklad panos apostado apostada investido"
    " inversión investimento ставка",
    "amount": "amt amnt size sizing notional importe monto montant importo betrag bedrag valor"
    " kwota cantidad сумма",
    "liability": "exposure responsabilidade responsabilità haftung",
    "contracts": "contract shares qty quantity count tokens",
    "profit": "profits pnl pl gain gains winnings earnings gewinn lucro beneficio ganancia"
    " ganancias bénéfice profitto guadagno utile winst zysk vinst прибыль",
    "return": "returns returned payout paid proceeds revenue auszahlung retorno retour vincita"
    " uitbetaling wypłata выплата",
    "fee": "fees charges gebühr gebühren frais taxa",
    "commission": "comm comisión comissão commissione provision prowizja",
    "tax": "taxes steuer wettsteuer impuesto imposto tassa podatek",
    "edge": "ev",
    "roi": "yield",
    "clv": "",
    "result": "results outcome res grade wl ergebnis resultado résultat risultato esito resultaat"
    " uitslag wynik результат исход",
    "status": "state estado statut stato situação",
    "won": "win hit correct success gewonnen acierto acertou",
    "loss": "lost lose verlust pérdida perda prejuízo perte perdita verlies",
    "winner": "winning resolution ftr ganador vencedor sieger",
    "time": "timestamp ts datetime hora horário heure ora uhrzeit zeit tijd время",
    "date": "day dt datum fecha data dia jour дата",
    "zone": "utc gmt iso local et ct pt ms unix epoch",
    "start": "starts commence kickoff kick ko tipoff scheduled anstoss inicio",
    "settled": "settle settlement resolved graded closed",
    "logged": "created recorded added saved generated detected scan scanned run snapshot alert"
    " made observed registered found sent posted registro",
    "event": "match game fixture matchup race fight spiel partie begegnung partido partida jogo"
    " evento événement rencontre partita wedstrijd mecz матч событие",
    "question": "title",
    "slug": "ticker",
    "market": "mkt markt mercado marché mercato rynek рынок stat prop feed",
    "pick": "picks sel selections picked selection selected chosen choice tip tipp selección"
    " seleção selezione"
    " auswahl pronóstico pronostic pronostico palpite keuze прогноз horse runner",
    "side": "direction lado",
    "team": "equipo equipe squadra mannschaft",
    "player": "athlete pitcher batter fighter jugador jogador joueur spieler giocatore",
    "opponent": "opp opposite other others",
    "home": "heim casa mandante domicile thuis",
    "away": "visitor road gast auswärts visitante fora extérieur ospite trasferta uit",
    "draw": "tie empate",
    "first": "1 a",
    "second": "2 b",
    "venue": "book books bookmaker bookie sportsbook bk exchange platform buchmacher soft",
    "sharp": "pinnacle pinny pin ps betfair",
    "sport": "sports deporte esporte sportart",
    "league": "leagues div division competition tournament liga ligue lega campeonato",
    "my": "our",
    "model": "predicted pred prediction estimated est forecast predicción previsão modelo"
    " modell modèle",
    "strategy": "strat system tipster estrategia strategie",
    "fair": "justa justo juste true novig devig devigged vigfree",
    "implied": "imp",
    "close": "closing cl cierre fechamento clôture chiusura schluss schlussquote",
    "open": "opening opened opener",
    "taken": "placed placement entry entered fill filled executed execution matched obtained"
    " bought buy purchase locked actual real slip boosted cravada",
    "exit": "sell sold",
    "bet": "bets trade order position ticket signal aposta apuesta wette pari scommessa zakład",
    "multiple": "parlay acca accumulator combo multi express",
    "leg": "legs",
    "type": "kind tipo typ",
    "paper": "dry simulated sim virtual",
    "decision": "action",
    "id": "ref pk uuid",
    "name": "desc description descrição descripción label",
    "note": "notes comment comments remark remarks reason reasoning rationale memo notas notiz",
    "best": "max",
    "avg": "average mean consensus",
    "suggested": "kelly recommended rec suggestion recommendation recomendación",
    "decimal": "dec eu",
    "american": "us amer",
    "hongkong": "hk",
    "cents": "c cent",
    "pct": "percent percentage fraction frac",
    "units": "unit u pts points unidades unidade einheiten unités flat",
    "money": "usdc dollars dollar euro euros cash " + CURRENCY_CODES,
    "net": "netto neto líquido",
    "gross": "brutto bruto",
    "realised": "realized",
    # Words that make a column something other than what its other words suggest.
    "running": "cum cumulative cumul acumulado bankroll bank balance equity daily rolling",
    "potential": "possible expected exp unrealized unrealised projected hypothetical if min"
    " minimum current live last diff delta change move movement beat score goals volume",
    **dict.fromkeys(
        "yes no over under total final lay back place rate margin free mode value period"  # noqa: SIM905
        " terms eachway verdict".split(),
        "",
    ),
}
_FILLERS = frozenset(
    ("at", "of", "the", "on", "in", "is", "was", "de", "da", "do", "or", "del", "and")
)
_PHRASES = {
    r"\bp ?[&/n ] ?l\b|\+/-|\bg/v\b": "pnl",
    r"\bw ?/ ?l\b": "wl",
    r"\bno[ -]vig\b|\bvig[ -]free\b": "novig",
    r"\b(after|less) (comm(ission)?|fees?|tax(es)?)\b": "net",
    r"(?<=pnl |fit )(with|incl?|including) (comm(ission)?|fees?)\b": "net",
    r"(?<=pnl |fit )(without|excl?|excluding) (comm(ission)?|fees?)\b": "gross",
    r"\b(odds|price) at (the )?(kick|tip|start|off)(.?off)?$": "closing price",
    r"^(kick|tip).?off (odds|price)$": "closing price",
    r"\bbefore (comm(ission)?|fees?|tax(es)?)\b": "gross",
    r"^(is )?bonus( bet)?\W*$": "free bet",
    r"\bbonus (?=stake|wager|bet )|(?<=stake |wager )bonus\b": "free ",
    # football-data.co.uk's names for closes: a bookmaker, C, and an outcome.
    r"^ps?c(?=(ah)?[hda]$|[<>])": "pinnacle close ",
    r"^(avg|max) ?c(?=(ah)?[hda]$|[<>])": r"\1 close ",
    r"^(b365|bfe?|bw|iw|vc|wh)c(?=(ah)?[hda]$|[<>])": "book close ",
    r"(?<=close )ah(?=[ha]$)": "handicap odds ",
    r"(close (handicap odds )?)h$": r"\1home",
    r"(?<=close )d$": "draw",
    r"(?<=close )>2\.5$": "over",
    r"(?<=close )<2\.5$": "under",
    r"\bfinal line\b|\bclosing number\b": "closing line",
    r"(^|(?<=^closing )|(?<=^close ))ah(?=( close| closing)?$)": "handicap",
    r"\bfirst pitch\b|\bpuck drop\b": "kickoff",
    r"\bto win\b": "potential profit",
    r"\bexpected value\b": "ev",
    r"\beach[ -]?way\b|\be/?w\b": "eachway",
    r"\bo ?/ ?u\b|^ou$|\b(over[ /]+under|higher[ /]+lower|more[ /]+less)\b": "side",
    r"^(target|pick|selected|chosen|recommended|betting) (?=book|sportsbook|venue|exchange)": "",
    r"^(book\w*|sportsbook|venue|exchange) (key|used)$": r"\1",
    r"(?<=quantity) fp$|(?<=count) fp$": "",  # Kalshi's fixed-point numbers.
    r"\bhong kong\b": "hk",
    r"\bmoney line\b": "moneyline",
    r"\b(kick|tip)[ -]off\b": "kickoff",
    r"\bdry run\b": "dry",
    r"\bp ?([12])\b": r"player \1",
    r"\bat$|(?<!bet )\bon$": "time",
    r"%": " pct ",
    r"(?<=\w) ?(#|\b(nr|num|number)$)": " id ",
    r"r?[$£€]": " usd ",
    r"¢": " cents ",
}


@lru_cache(maxsize=4096)
def terms_of(header: str) -> tuple[str, ...]:
    """The terms in a header. "entryPrice_usd" is taken, price and money."""
    return tuple(term for word in words_of(header) if word not in _FILLERS for term in _terms(word))


@lru_cache(maxsize=4096)
def words_of(header: str) -> tuple[str, ...]:
    text = re.sub(r"(?<=[a-z]{2})(?=[A-Z])|(?<=[a-z]{2})(?=\d)|_", " ", header[:100]).lower()
    for phrase, word in _PHRASES.items():
        text = re.sub(phrase, word, text)
    return tuple(filter(None, map(key, re.findall(r"[\w\u0300-\u036f]+", text))))


def _terms(word: str) -> tuple[str, ...]:
    known = _by_word()
    if word in known:
        return (known[word],)
    for cut in range(3, len(word) - 1):  # Two words run together, as in "hometeam".
        if word[:cut] in known and word[cut:] in known:
            return known[word[:cut]], known[word[cut:]]
    return (UNKNOWN,)


@cache
def _by_word() -> dict[str, str]:
    return {key(word): term for term, words in _TERMS.items() for word in (term, *words.split())}
