"""One made-up history, written in many layouts, always reads back the same."""

import json
from datetime import date, timedelta
from typing import NamedTuple

import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st

import stream
from stream.events.times import format_time

TEAMS = ["Åby", "Bodø/Glimt", "Brighton & Hove", "1860", "St. Anne's, East", "NA"]


class Game(NamedTuple):
    day: date
    home: str
    away: str
    home_score: int
    away_score: int
    neutral: bool


def turned(game):
    return Game(game.day, game.away, game.home, game.away_score, game.home_score, game.neutral)


def plain(game):
    return [game._asdict()]


def german(game):
    score = f"{game.home_score}:{game.away_score}"
    return [
        {
            "Datum": f"{game.day:%d.%m.%Y}",
            "Heim": game.home,
            "Gast": game.away,
            "Ergebnis": score,
            "Neutral": "ja" if game.neutral else "nein",
        }
    ]


def visitors_first(game):
    day, place = f"{game.day:%a %b %d %Y}", "Neutral" if game.neutral else "Home"
    return [
        {
            "Date": day,
            "Visitor": game.away,
            "Visitor Pts": game.away_score,
            "Home": game.home,
            "Home Pts": game.home_score,
            "Location": place,
        }
    ]


def winner_first(game):
    won, venue = (game, "H") if game.home_score >= game.away_score else (turned(game), "A")
    names = "Date", "Winner", "Loser", "WScore", "LScore", "WLoc"
    return [dict(zip(names, (*won[:5], "N" if game.neutral else venue), strict=True))]


def team_logs(game):
    names = "date", "team", "opponent", "gf", "ga", "venue"
    return [
        dict(zip(names, (*own[:5], "Neutral" if game.neutral else venue), strict=True))
        for own, venue in ((turned(game), "Away"), (game, "Home"))
    ]


def row_for_each_team(game):
    return [
        {"game_id": f"g{game.day}", "date": game.day, "team": own.home, "points": own.home_score}
        | {"home_away": "N" if game.neutral else venue}
        for own, venue in ((game, "H"), (turned(game), "A"))
    ]


def nested(game):
    home, away = ({"name": own.home, "score": own.home_score} for own in (game, turned(game)))
    return [
        {
            "fixture": {"date": game.day},
            "homeTeam": home,
            "awayTeam": away,
            "neutralSite": game.neutral,
            "status": "FT",
        }
    ]


def with_rivals(game):
    points = [3 * (a > b) + (a == b) for a, b in (game[3:5], game[4:2:-1])]
    row = {"date": game.day, "home_points": points[0], "away_points": points[1]}
    row |= {"home_id": TEAMS.index(game.home) + 2, "away_id": TEAMS.index(game.away) + 2}
    row |= {"home_team": game.home, "away_team": game.away, "neutral": game.neutral}
    return [row | {"home_goals": game.home_score, "away_goals": game.away_score}]


LAYOUTS = [plain, german, visitors_first, winner_first, team_logs, row_for_each_team, with_rivals]
WRITERS = {
    "csv": lambda rows: pl.DataFrame(rows).write_csv().encode(),
    "excel csv": lambda rows: (
        pl.DataFrame(rows).write_csv(separator=";", line_terminator="\r\n").encode("utf-16")
    ),
    "frame": pl.DataFrame,
    "json": lambda rows: json.dumps({"games": rows}, default=str).encode(),
}
_games = st.tuples(st.permutations(TEAMS), st.integers(0, 9), st.integers(0, 9), st.booleans())


def as_compared(game):
    """A neutral match may be either way round."""
    return min(game, turned(game)) if game.neutral else game


@settings(max_examples=120, derandomize=True, deadline=None)
@given(
    st.lists(_games, min_size=3, max_size=10),
    st.sampled_from(
        [*((layout, writer) for layout in LAYOUTS for writer in WRITERS), (nested, "json")]
    ),
    st.booleans(),
)
def test_a_history_reads_back_from_any_layout(drawn, form, newest_first):
    history = [
        Game(date(2024, 5, 13) + timedelta(day), *teams[:2], *rest)
        for day, (teams, *rest) in enumerate(drawn)
    ]
    layout, writer = form
    rows = [row for game in history[:: -1 if newest_first else 1] for row in layout(game)]
    [read] = stream.load(WRITERS[writer](rows), warn=lambda _: None)
    found = [
        Game(date.fromisoformat(format_time(time)), read.teams[home], read.teams[away], *rest)
        for time, home, away, *rest in read.matches[["played_at", *Game._fields[1:]]].tolist()
    ]
    assert list(map(as_compared, found)) == list(map(as_compared, history))
