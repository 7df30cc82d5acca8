"""The settings of `elo`, and the look-up of those that are keyed by name."""

from collections.abc import Sequence
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from stream.accel.compiled import Array
from stream.models.contract import ModelSettings, Names
from stream.models.patterns import by_pattern
from stream.models.starts import Rating, by_name

Importance = Annotated[float, Meta(ge=0, le=1000)]

MarginStep = Literal["none", "multiplicative", "world-football", "nfl"]
MarginOutcome = Literal["none", "logistic", "linear", "joint-additive"]


class EloSettings(ModelSettings, frozen=True, kw_only=True):
    k: Annotated[float, Meta(ge=0, le=1000, description="Points at stake in a match.")] = 20.0
    scale: Annotated[
        float, Meta(ge=0.01, le=1e5, description="The rating gap that means odds of ten to one.")
    ] = 400.0
    initial: Annotated[Rating, Meta(description="A new team's rating.")] = 1500.0
    initial_ratings: Annotated[
        dict[str, Rating], Meta(description="Starting ratings of named teams.")
    ] = {}  # noqa: RUF012
    home_advantage: Annotated[
        float, Meta(ge=-1e4, le=1e4, description="Points added to the home side's rating.")
    ] = 0.0
    all_neutral: Annotated[bool, Meta(description="Treat every venue as neutral.")] = False
    gap_limit: Annotated[
        float, Meta(ge=0, le=1e5, description="A wider gap counts as this. 0 is no limit.")
    ] = 0.0

    newcomer_matches: Annotated[
        int, Meta(ge=0, le=10_000, description="How many first matches use newcomer_k.")
    ] = 0
    newcomer_k: Annotated[float, Meta(ge=0, le=1000, description="Replaces k in those.")] = 40.0
    elite_rating: Annotated[
        Rating, Meta(description="A team that reaches it uses elite_k for good. 0 is never.")
    ] = 0.0
    elite_k: Annotated[float, Meta(ge=0, le=1000, description="Replaces k for that team.")] = 10.0

    importance: Annotated[
        dict[str, Importance],
        Meta(description="Multiplies k by competition. A name may start or end with *."),
    ] = {}  # noqa: RUF012
    knockout_importance: Annotated[
        dict[str, Importance], Meta(description="Replaces importance in knockout matches.")
    ] = {}  # noqa: RUF012
    no_knockout_loss: Annotated[
        tuple[str, ...], Meta(description="Competitions whose knockout matches cost no points.")
    ] = ()
    shootout_win: Annotated[
        float, Meta(ge=0, le=1, description="The score for a draw won on penalties.")
    ] = 0.5
    shootout_loss: Annotated[
        float, Meta(ge=0, le=1, description="The score for a draw lost on penalties.")
    ] = 0.5

    margin_step: Annotated[MarginStep, Meta(description="How the margin multiplies k.")] = "none"
    margin_outcome: Annotated[
        MarginOutcome, Meta(description="How the margin enters the error.")
    ] = "none"
    margin_scale: Annotated[
        float, Meta(ge=0.01, le=1e5, description="The margin that counts as one unit.")
    ] = 1.0
    margin_power: Annotated[
        float, Meta(ge=0, le=3, description="The exponent of the multiplicative form.")
    ] = 1.0
    margin_gap: Annotated[
        float, Meta(ge=0.01, le=1e5, description="The rating gap worth a unit of margin.")
    ] = 200.0
    margin_weight: Annotated[
        float, Meta(ge=0, le=100, description="The margin's share in the joint additive form.")
    ] = 0.25

    l1: Annotated[float, Meta(ge=0, le=1, description="A constant pull to the start value.")] = 0.0
    l2: Annotated[
        float, Meta(ge=0, le=1, description="A pull in proportion to the distance from the start.")
    ] = 0.0

    season_pull: Annotated[
        float, Meta(ge=0, le=1, description="How far to season_mean a new season moves a team.")
    ] = 0.0
    season_mean: Annotated[Rating, Meta(description="Where the pull leads.")] = 1500.0
    season_start_month: Annotated[
        int, Meta(ge=1, le=12, description="Divides seasons when results do not name one.")
    ] = 7
    season_starts: Annotated[
        dict[str, dict[str, Rating]],
        Meta(description="By team, then season: a rating that replaces the pull."),
    ] = {}  # noqa: RUF012


def start_teams(settings: EloSettings, names: Sequence[str]) -> dict[str, float | Array]:
    return {"rating": by_name(settings.initial_ratings, settings.initial, names)}


def look_up_params(settings: EloSettings, matches: Array, names: Names) -> dict[str, float | Array]:
    params: dict[str, float | Array] = {"importance": 1.0}
    if settings.importance or settings.knockout_importance or settings.no_knockout_loss:
        used, index = np.unique(matches["competition"], return_inverse=True)
        competitions = [names.labels[label] for label in used]
        usual = by_pattern(settings.importance, competitions, 1.0)[index]
        special = by_pattern(settings.knockout_importance, competitions, np.nan)[index]
        protected = by_pattern(dict.fromkeys(settings.no_knockout_loss, 1.0), competitions, 0.0)
        params["importance"] = np.where(matches["knockout"] & ~np.isnan(special), special, usual)
        params["no_loss"] = protected[index] * matches["knockout"]

    for side in ("home", "away"):
        params[f"{side}_initial"] = settings.initial
        params[f"{side}_season_start"] = np.nan
        if settings.initial_ratings and (settings.l1 or settings.l2):
            teams = [names.teams[team] for team in matches[side]]
            params[f"{side}_initial"] = start_teams(settings, teams)["rating"]
        if settings.season_starts:
            params["has_season_starts"] = 1.0
            params[f"{side}_season_start"] = np.array(
                [
                    settings.season_starts.get(names.teams[team], {}).get(
                        names.labels[season], np.nan
                    )
                    for team, season in matches[[side, "season"]].tolist()
                ]
            )
    return params
