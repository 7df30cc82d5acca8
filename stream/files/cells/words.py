"""Words for how a match stands, where it was played, and in which round."""

import re
import unicodedata
from functools import lru_cache

from stream.columns.matches import MISSING
from stream.events import statuses
from stream.files.cells.values import CALLED_OFF, UNREADABLE, absence_in, is_blank

FINAL, DRAWN, RETIRED, WAITING, IN_PLAY = range(5)
AT_HOME, AT_NEUTRAL, AT_AWAY = range(3)

_STATUSES = {
    FINAL: (
        "final finished complete completed ended closed done over played result official fulltime "
        "ft aet ap pen ftpen ot so fot fso finalot finalso finalpen finalaet afterextratime "
        "afterpenalties aftershootout afterovertime matchfinished gamefinished gameover fullterm "
        "completedearly post confirmed approved verified valid ok normal regular decided won win "
        "lost loss mate checkmate checkmated resign resigned resignation timeout outoftime "
        "timeforfeit variantend beendet abgeschlossen gespielt termine fini joue finalizado "
        "terminado jugado encerrado finita terminata conclusa giocata gespeeld afgelopen "
        "uitgespeeld zakonczony slut avslutad concluded finalised finalized finalizada concluido "
        "realizado aot"
    ),
    DRAWN: "draw drawn tie tied stalemate agreed repetition remis",
    RETIRED: "retired ret retirement default def disqualified dq",
    WAITING: (
        "sched notplayed unplayed upcoming open pending pre preview "
        "pregame future fut fixture created planned new delayed incomplete geplant programado "
        "programme avenir agendado programmata gepland pendiente pendente ausstehend offen"
    ),
    IN_PLAY: (
        "running ongoing underway active break "
        "1sthalf 2ndhalf bt penaltyshootout "
        "penlive q1 q2 q3 q4 int envivo enjuego aovivo encours incorso lauft"
    ),
    CALLED_OFF: (
        "cancl aban susp awd awarded wo aborted nostart deleted annulled voided matchvoid "
        "forfeit forfeited unplayedforfeit unterminated matchpostponed matchcancelled "
        "matchabandoned matchsuspended abgesagt abgebrochen verlegt annule reporte forfait "
        "aplazado suspendido cancelado adiado rinviata annullata afgelast uitgesteld"
    ),
}
_STATUS = {word: status for status, words in _STATUSES.items() for word in words.split()}
_STATUS |= dict.fromkeys(statuses.UNFINISHED, IN_PLAY) | dict.fromkeys(
    statuses.NOT_STARTED, WAITING
)
_STATUS |= dict.fromkeys(statuses.CALLED_OFF | {"suspended"}, CALLED_OFF)
_VENUES = {
    AT_HOME: "h home vs v host hometeam heim local casa domicile thuis hemma mandante",
    AT_NEUTRAL: "n neutral neutralsite neutralvenue neutralground neutre neutro neutraal",
    AT_AWAY: (
        "a away at road visitor awayteam auswarts visitante fuera fora exterieur trasferta "
        "uit borta"
    ),
}
_VENUE = {word: venue for venue, words in _VENUES.items() for word in words.split()}
# In order of play. A number after the word, as in Q2 or "Round 3", orders a stage's rounds.
_STAGES = (
    r"q\d|qual\w*?",
    r"rr|roundrobin|group\w*?|pool\w*?",
    r"(?:round|r|week|)\d\d?|\d\d?(?:st|nd|rd|th)round",
    *(rf"(?:r|roundof|last){left}" for left in (256, 128, 64, 32, 16)),
    r"eighthfinals?",
    r"qf\d?|quarterfinals?\d?",
    r"sf\d?|semis?\d?|semifinals?\d?",
    r"br|bronze\w*|(?:third|3rd)place\w*",
    r"f|finals?|thefinal|grandfinals?",
)
_PLACE = re.compile(r"[t=p#]?\s*([-+]?\d{1,9}(?:\.\d+)?)(?:st|nd|rd|th|\.|=|º|e|er)?")
_UNPLACED = {"dnf", "dq", "dsq", "ret", "retired", "nc", "out", "cut", "mc", "wd", "disqualified"}
_UNPLACED |= {"pu", "f", "ur", "bd", "su", "ro"}  # Horses that pulled up, fell and so on.
NOT_FINISHED, NOT_STARTED, NO_PLACE = 1e15, -1e15, -2e15


@lru_cache(maxsize=4096)
def plain(text: str) -> str:
    """As words are compared: in lower case, with no accents, spaces or punctuation."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", text[:300].casefold()))


def status_in(text: str) -> int:
    """MISSING for an empty cell, and UNREADABLE for a word that is not known."""
    word = plain(text).removeprefix("status")
    if re.fullmatch(r"f(inal)?\d+(ot)?", word):  # Such as Final/10, after ten innings.
        return FINAL
    if re.fullmatch(r"\d+(st|nd|rd|th)(qtr|quarter|half|period|inning|set)", word):
        return IN_PLAY
    return _STATUS.get(word, absence_in(text))


def venue_in(text: str) -> int:
    """Where the first side played."""
    if text == "@":
        return AT_AWAY
    return MISSING if is_blank(text) else _VENUE.get(plain(text), UNREADABLE)


def round_in(text: str) -> int:
    """A number that is higher for a later round, or MISSING."""
    word = plain(text)
    for stage in range(len(_STAGES) - 1, -1, -1):
        if re.fullmatch(_STAGES[stage], word):
            number = re.search(r"\d{1,2}", word) if stage in (0, 2) else None
            return 100 * stage + (int(number[0]) if number else 0)
    return MISSING


def place_in(text: str) -> float:
    """NaN for an empty cell. Those who did not finish tie for last."""
    text = text.lower()
    if found := _PLACE.fullmatch(text):
        return float(found[1])
    if text == "e":  # Level par.
        return 0.0
    if text in ("dns", "dnp", "dnq"):
        return NOT_STARTED
    return NOT_FINISHED if text in _UNPLACED else float("nan") if is_blank(text) else NO_PLACE
