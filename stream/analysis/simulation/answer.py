"""What a simulation says: each team's chance of each place and stage."""

from typing import TYPE_CHECKING, Any

import msgspec
from msgspec import Struct

from stream.analysis.notebook import as_html

if TYPE_CHECKING:
    import polars as pl

FORMATS = {"played": "d", "points": "g", "expected": ".1f", "mean place": ".1f"}
"""Of the columns of a summary that are not chances."""


class TeamChances(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """`places` are in the league or the group, from first. `stages` are those it reaches.

    Its final points are from `points_low` to `points_high` in 95% of the runs.
    """

    team: str
    title: float
    title_stderr: float
    group: str | None = None
    played: int | None = None
    points: float | None = None
    expected_points: float | None = None
    expected_points_stderr: float | None = None
    points_low: float | None = None
    points_high: float | None = None
    places: list[float] | None = None
    places_stderr: list[float] | None = None
    stages: dict[str, float] | None = None
    stages_stderr: dict[str, float] | None = None


class Simulation(Struct, frozen=True, kw_only=True):
    """Outcomes come from `model`, and their scores from `score_model`.

    `uncertainty_model` says how wrong the ratings may be. Without one they are taken as exact.
    """

    pool: str
    offset: int
    kind: str
    basis: str
    runs: int
    seed: int
    update: bool
    model: str
    score_model: str | None
    uncertainty_model: str | None
    teams: list[TeamChances]

    @property
    def method(self) -> str:
        scores = f"scores from {self.score_model}" if self.score_model else "no scores"
        ratings = "Ratings move within a run." if self.update else "Ratings are taken as exact."
        if self.uncertainty_model:
            ratings = f"Errors in the ratings follow {self.uncertainty_model}'s uncertainty."
        return (
            f"{self.runs:,} runs, with outcomes from {self.model} and {scores}. {ratings} "
            f"No standard error is above {0.5 / self.runs**0.5:.2%}."
        )

    def rows(self) -> list[dict[str, Any]]:
        """A column for each place and stage, and one for its standard error."""
        rows: list[dict[str, Any]] = msgspec.to_builtins(self.teams)
        for row in rows:
            for ending in ("", "_stderr"):
                places = enumerate(row.pop("places" + ending, ()), 1)
                stages = row.pop("stages" + ending, {}).items()
                row |= {f"place_{place}{ending}": p for place, p in places}
                row |= {name.replace(" ", "_").replace("-", "_") + ending: p for name, p in stages}
        return rows

    def summary(self) -> list[dict[str, Any]]:
        """The columns that are worth showing to a reader."""
        teams = self.teams
        stages = [s for s in teams[0].stages or () if any((t.stages or {})[s] < 1 for t in teams)]
        return [_summary_of(team, stages) for team in teams]

    def to_frame(self) -> "pl.DataFrame":
        """The `rows`, best team first."""
        import polars as pl

        return pl.DataFrame(self.rows(), infer_schema_length=None)

    def _repr_html_(self) -> str:
        heading = f'The {self.kind} of pool "{self.pool}", simulated'
        return as_html(heading, self.summary(), FORMATS, [self.basis, self.method])


def _summary_of(team: TeamChances, stages: list[str]) -> dict[str, Any]:
    row: dict[str, Any] = {"team": team.team}
    if team.stages is None and team.places:
        places = team.places
        row |= {"played": team.played, "points": team.points, "expected": team.expected_points}
        row["95% range"] = f"{team.points_low:g} to {team.points_high:g}"
        row["mean place"] = sum(place * p for place, p in enumerate(places, 1))
        ends = {"top 4": sum(places[:4]), "bottom 3": sum(places[-3:])}
        ends = ends if len(places) >= 8 else {"last": places[-1]}
        return row | {"title": team.title, "±": team.title_stderr} | ends
    if team.places:
        row |= {"group": team.group, "wins group": team.places[0]}
    row |= {stage: (team.stages or {})[stage] for stage in stages}
    return row | {"title": team.title, "±": team.title_stderr}
