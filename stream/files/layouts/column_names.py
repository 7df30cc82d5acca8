"""What files call each field. Names are compared as `plain` gives them, and earlier ones win."""

from typing import NamedTuple


class Sides(NamedTuple):
    first: str
    second: str
    neutral: bool = False
    """The order of the two names means nothing."""


def _pairs(names: str, neutral: bool = False) -> tuple[Sides, ...]:
    return tuple(Sides(a, b, neutral) for a, b in map(str.split, names.split(",")))


HOME_WORDS = ("home", "host", "local", "homeneutral")
AWAY_WORDS = ("away", "visitor", "visitors", "visiting", "guest", "road", "visitorneutral", "vis")
HOME_AND_AWAY = (
    *(Sides(home, away) for home in HOME_WORDS for away in AWAY_WORDS),
    *_pairs(
        "heim gast, heim auswarts, local visitante, mandante visitante, casa fora, casa visitante, "
        "casa trasferta, casa ospite, casa ospiti, casa fuera, local visita, "
        "domicile exterieur, domicile exterieure, "
        "domicile visiteur, recevant visiteur, thuis uit, hemma borta, hjemme borte, hjemme ude, "
        "gospodarz gosc, gospodarze goscie, domaci hoste, koti vieras, teamh teama, h a, h v"
    ),
)
WINNER_FIRST = _pairs(
    "winner loser, winners losers, winnertie losertie, winning losing, wteam lteam, won lost, "
    "winner runnerup, winner opponent, "
    "sieger verlierer, gewinner verlierer, vainqueur perdant, gagnant perdant, "
    "ganador perdedor, vencedor perdedor, vincitore perdente, winnaar verliezer",
    neutral=True,
)
ONE_SIDED = _pairs(
    "team opponent, team opponentteam, teamname opponent, playername opponent, "
    "player opponent, team opp, tm opp, team opposition, club opponent, "
    "school opponent, squad opponent, name opponent, fighter opponent, mannschaft gegner, "
    "spieler gegner, equipe adversaire, joueur adversaire, equipo rival, squadra avversario, "
    "time adversario, equipo oponente, ploeg tegenstander",
    neutral=True,
)
"""Such a file may list every match twice, once for each side."""
CHESS = _pairs("white black, weiss schwarz, blancs noirs, blancas negras, bianco nero, wit zwart")
TEAM_NOUNS = (
    *("team", "club", "side", "mannschaft", "equipe", "equipo", "equipa", "squadra", "time"),
    "ploeg",
)
COLOURS = _pairs("red blue, red yellow, red black, red white, blue orange, blue yellow", True)
PLAYER_NOUNS = (
    *("model", "player", "p", "competitor", "fighter", "name", "pair", "t", "participant"),
    *("spieler", "joueur", "jugador", "jogador", "giocatore", "speler"),
)
SIDES = (
    *HOME_AND_AWAY[:-2],
    *CHESS,
    *_pairs("challenger defender, challenger challenged, challenger opponent, left right", True),
    *(
        Sides(noun + first, noun + second, noun in PLAYER_NOUNS)
        for noun in (*TEAM_NOUNS, *PLAYER_NOUNS)
        for first, second in ("12", "ab", "xy", ("one", "two"))
    ),
    *_pairs("rfighter bfighter, redfighter bluefighter, redcorner bluecorner", True),
    *_pairs("blueteam redteam, teamblue teamred, radiant dire", True),
    *COLOURS,
    *ONE_SIDED,
    *WINNER_FIRST,
    *HOME_AND_AWAY[-2:],
    *_pairs("a b, x y", True),
)
TEAM_FORMS = (
    "{}team {}teamname {}name {} team{} {}player {}club {}clubname {}model {}side teams{}name "
    "teams{}teamname teamname{} {}title {}fullname {}teamfullname {}teamshortname "
    "{}teamlongname teamabbreviation{} {}teamdisplayname {}displayname {}username "
    "{}mannschaft {}verein equipo{} equipe{} time{} squadra{} {}ploeg {}lag {}hold "
    "{}teamabbreviation {}abbr {}abbrev {}teamabbrev {}teamtag {}tag {}teamid {}id teamid{} "
    "squadradi{} {}players {}clubid {}teamapiid {}playerid"
)

# The measures that may be a match's score. One that comes earlier decides a match over a later one.
SCORE, SETS, GOALS, GAMES = range(4)
SCORE_FORMS = {
    SCORE: (
        "{}score score{} {}teamscore {}finalscore finalscore{} {}scorefinal {}scoreft {}ftscore "
        "scorefulltime{} {}scoretotal {}totalscore scores{} scores{}total {}scoredisplay "
        "teams{}score {}teamscoretotalscore {}placar placar{} "
        "marcador{} resultado{} scores{}score result{}score {}final {}"
    ),
    SETS: "{}sets sets{} {}setswon {}frames frames{} {}maps maps{} {}satze satze{}",
    GOALS: (
        "{}goals goals{} {}goal {}teamgoals {}teamgoal {}teamgoalcount {}goalsft {}clubgoals "
        "{}points points{} {}pts pts{} {}teampoints {}runs runs{} {}tore tore{} goles{} {}goles "
        "gols{} {}gols golos{} gol{} buts{} {}buts reti{} doelpunten{} {}doelpunten {}mal "
        "{}punkte punkte{} puntos{} pontos{} punti{}"
    ),
    GAMES: "{}games games{} {}gameswon {}legs legs{}",
}
HOME_SCORE_PAIRS = {SCORE: "fthg ftag, hg ag"}
ONE_SIDED_SCORE_PAIRS = {
    SCORE: (
        "score opponentscore, score oppscore, scorefor scoreagainst, for against, tm opp, "
        "myscore opponentscore, ourscore theirscore, roundsfor roundsagainst"
    ),
    GOALS: (
        "gf ga, goalsfor goalsagainst, pf pa, pointsfor pointsagainst, pts opppts, r ra, "
        "points opponentpoints, goals opponentgoals, scored conceded, goalsscored goalsconceded, "
        "runs runsallowed, tore gegentore, golspro golscontra, golesfavor golescontra, "
        "butspour butscontre, golfatti golsubiti"
    ),
}
PENALTY_FORMS = (
    "{}penalty {}penalties {}pens {}pen penalties{} penalty{} pens{} {}shootout shootout{} {}pso "
    "{}teamscorepenalties {}scorepenalties {}penaltyscore {}shootoutscore {}penaltygoals {}pk "
    "{}teampenalties {}teampenalty scorepenalty{} scorepenalties{} penales{} {}elfmeter {}p "
    "penaltis{} rigori{} {}teampenaltyscore {}pkscore {}scorepk"
)
EXTRA_TIME_FORMS = (
    "{}et et{} {}aet {}extratime extratime{} {}scoreet {}etscore {}goalset {}scoreaet "
    "{}scoreextratime scoreextratime{}"
)
_BOOKMAKERS = ("avg", "bbav", "b365", "ps", "p", "avgc", "psc", "b365c", "wh", "bw", "iw", "odds")
ODDS_TRIPLES = (
    "homeodds drawodds awayodds",
    "oddshome oddsdraw oddsaway",
    "odds1 oddsx odds2",
    *(f"{bookmaker}h {bookmaker}d {bookmaker}a" for bookmaker in _BOOKMAKERS),
)
NAMES = {
    "match_id": "matchid gameid fixtureid battleid",
    "id": "id",
    "played_at": (
        "playedat datetime gamedatetime "
        "utcdate date matchdate gamedate dateplayed playedon dateutc "
        "timestamp tstamp kickoff gameday scheduledate tourneydate eventdate startdate starttime "
        "startedat endtime createdat datum fecha when data dato spieldatum zeitstempel"
    ),
    "time": (
        "utctime time kickoff kickofftime ko starttime gametime matchtime timeutc uhrzeit anstoss "
        "zeit hora horario heure ora orario tijd aanvang tid godzina"
    ),
    "time_zone": "timezone tz",
    "year": "year",
    "month": "month",
    "day": "day",
    "score": (
        "score ft finalscore fulltime ftscore scoreft scoreline fulltimescore scores ergebnis "
        "endstand resultat resultado marcador placar risultato punteggio uitslag wynik"
    ),
    "outcome": (
        "outcome ftr result res winner matchresult fulltimeresult winningteam result1 wl "
        "gameresult winnername winnerteam winningplayer winningside matchwinner winnerid winloss "
        "wdl won win sieger gewinner vainqueur gagnant ganador vencedor vincitore winnaar"
    ),
    "draw": "draw tie isdraw istie drawn winnertie",
    "margin": "margin goaldifference goaldiff goaldif scorediff pointdiff plusminus mov",
    "penalties": "penalties pens pen p pso scorepenalties penaltyscore shootoutscore tab ie",
    "extra_time": "et aet extratime scoreet nv",
    "status": "status matchstatus gamestatus gamestatustext fixturestatus gamestate matchstate",
    "finished": (
        "finished isfinished completed iscompleted complete played isplayed isresult ended "
        "gespielt beendet joue termine jugado finalizado jogado giocata gespeeld"
    ),
    "timestamp": "timestamp starttimestamp tstamp startedat createdat",
    "called_off": (
        "nonmatch forfeit forfeited isforfeit walkover iswalkover cancelled canceled iscancelled "
        "postponed abandoned void voided"
    ),
    "note": "notes note comment comments remarks remark info winconditions bemerkung",
    "neutral": (
        "neutral neutralvenue neutralsite neutralground isneutral stadiumneutral isneutralsite "
        "neutrallocation neutralfield neutralcourt"
    ),
    "venue": (
        "venue location wloc loc site ha han homeaway homeoraway gamelocation ground "
        "where at side host ishome washome athome homegame home hometeam ort lieu "
        "teamhomeaway home1 team1home mando localia"
    ),
    "round": "round stage roundname runde ronda tour",
    "knockout": "knockout playoff playoffs isplayoff isplayoffs postseason scheduleplayoff",
    "shootout": "shootout shootoutwinner penaltywinner",
    "first_shooter": "firstshooter",
    "competition": (
        "competition tournament league div division event comp tourneyname competitionname "
        "leaguename tournamentname wettbewerb liga competicion torneo campeonato competitie"
    ),
    "season": "season scheduleseason saison temporada stagione seizoen",
    "source": "source",
    "pool": "pool",
    "weight": "weight",
    "sequence": "sequence",
    "revision": "revision",
    "home_shots": "homeshots statshomeshots hs",
    "away_shots": "awayshots statsawayshots as",
    "home_shots_on_target": "homeshotsontarget statshomeshotsontarget hst",
    "away_shots_on_target": "awayshotsontarget statsawayshotsontarget ast",
}
FIXTURE_NAMES = "match fixture matchup game teams partido partita jogo begegnung paarung wedstrijd"
"""Both teams in one cell, as in "Oak v Pine"."""
LIKELY_STATUS = "state comment termination estado estatus situacao statut stato etat"
"""These may hold something else, so their values decide."""

# For a file with a row for each player.
ENTRANT_NAMES = {
    "player": (
        "player playername driver drivername competitor athlete participant rider runner horse "
        "horsename username user name spieler joueur jugador giocatore speler model playerid "
        "driverid userid horseid competitorid team teamname club teamabbreviation teamid"
    ),
    "side": "side team teamname teamid pair",
    "place": (
        "place positionorder finishposition finishingposition finish placement placing position "
        "pos rank ranking platz puesto posicion classement"
    ),
    "score": "score points pts goals totalscore finalscore vp teamscore punkte puntos",
    "outcome": "outcome result wl won win winner iswinner teamwinner winstatus",
    "share": "share",
    "match_id": "matchid gameid raceid heatid playid fixtureid battleid contestid",
}
GROUPING = (
    "game match race heat table round event id eventid gamenumber matchnumber gameno racename "
    "grandprix track session spiel partie"
)
"""Rows are one match if they agree in all of these, and in date, season and competition."""

ODDS = ("home_odds", "draw_odds", "away_odds")
WINS = ("home_win", "away_win")
SCORES = ("home_score", "away_score")
PENALTIES = ("home_penalties", "away_penalties")
EXTRA_TIME = ("home_extra_time", "away_extra_time")
FIELDS = (
    *("home", "away", "winner", "loser", "white", "black", "team", "opponent"),
    *("player", "side", "place", "share"),
    *(*SCORES, "reversed_score", *PENALTIES, *EXTRA_TIME, *WINS, *ODDS),
    *(field for field in NAMES if field not in ("id", "first_shooter", "timestamp")),
)
NUMBERED_FIELDS = r"(player|score|place)\d+|(home|away|winner|loser|side\d+)_player\d+"
SPELLINGS = {"date": "played_at", "result": "outcome", "id": "match_id"} | {
    f"{side}_{word}": field
    for sides in (("home", "away"), ("winner", "loser"), ("team", "opponent"))
    for side, same in zip(sides, ("home", "away"), strict=True)
    for word, field in (("team", side), ("score", f"{same}_score"), ("goals", f"{same}_score"))
}
