"""Leagues, knockouts and tournaments, played out many times."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from stream.analysis.leaderboard.seeding import into_bracket, seeds
from stream.analysis.simulation import simulate as analysis
from stream.analysis.simulation.answer import Simulation
from stream.analysis.simulation.brackets import BYE
from stream.analysis.simulation.league import league_plan
from stream.analysis.simulation.simulate import DEFAULT_RUNS, Progress
from stream.analysis.simulation.spec import Scoring
from stream.analysis.simulation.tournament import check_tournament, tournament_plan
from stream.errors import RatingsError, option
from stream.files.formats.toml import read_toml
from stream.library.dates import When, end_of, time_of
from stream.library.sources import Results, choose, load_for, only_one
from stream.models.settings import Overrides


def simulate(
    results: Results,
    *,
    knockout: Sequence[str] | None = None,
    seeded: bool = False,
    tournament: str | Path | Mapping[str, Any] | None = None,
    legs: int | Sequence[int] | None = None,
    best_of: int | Sequence[int] | None = None,
    away_goals: bool = False,
    neutral: bool = False,
    runs: int = DEFAULT_RUNS,
    seed: int = 0,
    update: bool = False,
    start: When | None = None,
    competition: str | None = None,
    league: str | None = None,
    meetings: int | None = None,
    points: Sequence[float] | None = None,
    tie_breaks: Sequence[str] | None = None,
    adjustments: Mapping[str, float] | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
    pool: str | None = None,
    model: str | Sequence[str] | None = None,
    preset: str | None = None,
    settings: Overrides | None = None,
    as_of: When | None = None,
    **reading: Any,
) -> Simulation:
    """The current league season, a `knockout` of named teams, or a `tournament` file or mapping.

    Results from `start` on count in the table or the tournament. `seeded` lays a knockout out
    by rating. Its ties have two `legs` or are a `best_of` series, in every round or by a list of
    rounds. `league` names any team of the one that is wanted, in a pool that holds several. With
    `update`, ratings move inside each run.
    """
    if knockout is not None and tournament is not None:
        raise RatingsError(f"Give {option('knockout')} or {option('tournament')}, not both.")
    if seeded and knockout is None:
        raise RatingsError(f"{option('seeded')} lays out a {option('knockout')}. Name its teams.")
    if isinstance(knockout, str):
        raise RatingsError('A knockout is a list of teams, as in ["A", "B", "C", "D"].')
    if isinstance(tournament, str | Path):
        tournament = read_toml(tournament, "tournament")
    rules = dict(tournament or {})
    given = {"meetings": meetings, "points": points, "tie_breaks": tie_breaks}
    of_ties = {"legs": legs, "best_of": best_of}
    of_ties |= {"away_goals": away_goals or None, "neutral": neutral or None}
    for name in (name for name, value in of_ties.items() if value is not None):
        if knockout is None and tournament is None:
            raise RatingsError(
                f"{option(name)} is a rule of ties. Give {option('knockout')} or "
                f"{option('tournament')}."
            )
    rules |= {key: value for key, value in (given | of_ties).items() if value is not None}
    if knockout is not None:
        rules["bracket"] = list(knockout)
    first = None if start is None else time_of(start, option("start"))
    until = None if as_of is None else end_of(as_of)

    history = only_one(load_for(settings, results, pool=pool, **reading))
    history = history.choosing(choose(model, preset, settings))
    known = history if until is None else history.until(until)
    if knockout is not None and seeded:
        ties = into_bracket(seeds(known, knockout))
        rules["bracket"] = [team or BYE for tie in ties for team in (tie.home, tie.away)]
    checked = check_tournament(rules)
    scoring = Scoring(checked.points, checked.tie_breaks, adjustments or {})
    if knockout is None and tournament is None:
        plan = league_plan(
            history,
            start=first,
            until=until,
            competition=competition,
            league=league,
            meetings=meetings,
            scoring=scoring,
        )
    else:
        plan = tournament_plan(
            known, checked, start=first, competition=competition, scoring=scoring
        )
    return analysis.simulate(
        plan, runs=runs, seed=seed, update=update, threads=threads, progress=progress
    )
