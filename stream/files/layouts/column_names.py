"""What files call each field. One table serves every layout."""

from typing import NamedTuple


class Sides(NamedTuple):
    first: str
    second: str
    neutral: bool = False
    """The order of the two names means nothing."""


WINNER_FIRST = (
    Sides("winner", "loser", True),
    Sides("winnertie", "losertie", True),
    Sides("winning", "losing", True),
    Sides("wteam", "lteam", True),
)
ONE_SIDED = (Sides("player", "opponent", True), Sides("team", "opponent", True))
"""Such a file may list every match twice, once for each side."""
CHESS = Sides("white", "black")
# Names are compared in lower case, with only their letters and digits. Earlier ones win.
SIDES = (
    Sides("home", "away"),
    *(
        Sides(home, away)
        for home in ("home", "host", "local", "homeneutral")
        for away in ("visitor", "visitors", "visiting", "guest", "road", "visitorneutral")
    ),
    Sides("heim", "gast"),
    Sides("local", "visitante"),
    CHESS,
    *(Sides("challenger", other, True) for other in ("defender", "challenged", "opponent")),
    Sides("left", "right", True),
    *(
        Sides(noun + first, noun + second, noun not in ("team", "club", "side"))
        for noun in (
            "team",
            "club",
            "side",
            "model",
            "player",
            "p",
            "competitor",
            "fighter",
            "name",
        )
        for first, second in ("12", "ab", "xy", ("one", "two"))
    ),
    *WINNER_FIRST,
    *ONE_SIDED,
    Sides("h", "a"),
    Sides("a", "b", True),
    Sides("x", "y", True),
)
TEAM_FORMS = (
    "{}team {}teamname {}name {} team{} {}player {}club {}model {}side teams{}name {}teamid {}id"
)
SCORE_FORMS = (
    "{}score score{} {}goals goals{} {}goal {}points points{} {}pts pts{} {}runs {}teamscore "
    "{}teamgoals {}teamgoal {}teampoints {}teamgoalcount scorefulltime{} {}scoreft {}goalsft {}"
)
SCORE_PAIRS = (
    "fthg ftag, hg ag, homescore awayscore, homegoals awaygoals, hgoal vgoal, hgoals agoals, "
    "hscore ascore, score1 score2, goals1 goals2, points1 points2, scorea scoreb, goalsa goalsb, "
    "p1score p2score, gf ga, goalsfor goalsagainst, score opponentscore"
)
# These are the scores only where no other column says how a match ended.
SET_FORMS = "{}sets sets{} {}games games{} {}frames frames{} {}legs legs{}"
SET_PAIRS = "sets1 sets2, setsa setsb, p1sets p2sets, games1 games2, gamesa gamesb, p1games p2games"
WINNER_SCORE_PAIRS = "wscore lscore, ptsw ptsl, wpts lpts, winnerscore loserscore"
_ODDS = "{}h {}d {}a"
_BOOKMAKERS = ("avg", "bbav", "b365", "ps", "p", "avgc", "psc", "b365c", "wh", "bw", "iw", "odds")
ODDS_TRIPLES = (
    "homeodds drawodds awayodds",
    "oddshome oddsdraw oddsaway",
    "odds1 oddsx odds2",
    *(_ODDS.replace("{}", bookmaker) for bookmaker in _BOOKMAKERS),
)
ODDS = ("home_odds", "draw_odds", "away_odds")
NAMES = {
    "match_id": "matchid gameid fixtureid battleid",
    "id": "id",
    "played_at": (
        "playedat datetime utcdate date matchdate gamedate dateplayed playedon dateutc "
        "timestamp tstamp kickoff gameday scheduledate tourneydate eventdate startdate starttime "
        "startedat endtime createdat datum fecha when"
    ),
    "time": "utctime time kickoff kickofftime ko starttime gametime matchtime timeutc",
    "year": "year",
    "month": "month",
    "day": "day",
    "score": "score ft finalscore fulltime ftscore scoreft scoreline fulltimescore ergebnis",
    "outcome": "outcome ftr result res winner matchresult fulltimeresult winningteam result1",
    "draw": "draw tie isdraw istie drawn winnertie",
    "status": "status",
    "neutral": "neutral neutralvenue neutralsite neutralground isneutral stadiumneutral",
    "knockout": "knockout playoff playoffs isplayoff postseason scheduleplayoff",
    "shootout": "shootout shootoutwinner",
    "first_shooter": "firstshooter",
    "competition": "competition tournament league div division event comp tourneyname",
    "season": "season scheduleseason",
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
WINS = ("home_win", "away_win")
SCORES = ("home_score", "away_score")
_INNER = ("id", "first_shooter")
FIELDS = (
    *("home", "away", "winner", "loser", *SCORES, *WINS, *ODDS),
    *(field for field in NAMES if field not in _INNER),
)
SPELLINGS = {"date": "played_at", "result": "outcome", "id": "match_id"} | {
    f"{side}_{word}": field
    for side, same in (("home", "home"), ("away", "away"), ("winner", "home"), ("loser", "away"))
    for word, field in (("team", side), ("score", f"{same}_score"), ("goals", f"{same}_score"))
}
