"""The checks that any model must pass to be rated live, rewound, scored and valued."""

from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any

import numpy as np
from numba.core.errors import NumbaError

from stream.accel.compiled import Array
from stream.columns.matches import MISSING, UNPLAYED, blank_matches, outcomes_of
from stream.columns.participants import PARTICIPANT, Lineups, bounds_of, no_lineups
from stream.errors import RatingsError
from stream.events.limits import MAX_SCORE, MAX_WEIGHT
from stream.events.times import DAY
from stream.models.contract import PROBABILITIES, Model
from stream.models.loops import Outputs, Rated, Roster, final_teams, rate
from stream.models.registry import MODELS, model_of, register
from stream.models.settings import check_settings

_TEAMS, _MATCHES = 12, 1200
_STRENGTHS = np.linspace(-0.5, 0.5, _TEAMS)


def check_model(model: Model[Any], **settings: Any) -> None:
    """Register a model and try it on made-up results. Raises RatingsError with every fault."""
    if model not in MODELS.values():
        register(model)
    chosen = check_settings({model.name: settings})[model.name]
    samples = [_pairs(), *([_sides()] if model_of(chosen).rates_sides else [])]
    try:
        faults = [fault for sample in samples for fault in _faults(chosen, *sample)]
    except KeyError as error:  # How numba reports a field that a record lacks.
        raise RatingsError(
            f"The step of {model.name} does not compile. It uses the undeclared field {error}."
        ) from None
    except NumbaError as error:
        raise RatingsError(f"The step of {model.name} does not compile. {error}") from None
    if faults:
        listed = "".join(f"\n- {fault}" for fault in dict.fromkeys(faults))
        raise RatingsError(f"{model.name} breaks the model contract:{listed}")


def _faults(settings: Any, matches: Array, roster: Roster) -> Iterator[str]:
    rated = Rated.cold(settings, roster)
    outputs = rated.score(matches, roster)
    if not _is_sound(rated, outputs):
        yield "Its numbers must be finite, and its chances must add up to 1."
        return
    if final_teams(settings, matches, roster).tobytes() != rated.teams.tobytes():
        yield "Its ratings must be the same on every run, whether or not `forecast` is None."
    if not rated.teams["rating"][-3:].mean() > rated.teams["rating"][:3].mean():
        yield "It must rate stronger teams higher."

    sizes = bounds_of(np.diff(roster.lineups.bounds)[matches["lineup"]])
    for i in (0, 1, 2, 50, 51, 52):
        earlier, fixture = rate(settings, matches[:i], roster), matches[i : i + 1].copy()
        fixture[["outcome", "home_score", "away_score"]] = UNPLAYED, MISSING, MISSING
        played = Outputs(outputs.matches[i : i + 1], outputs.players[sizes[i] : sizes[i + 1]])
        if not np.allclose(_chances(earlier.forecast(fixture, roster)), _chances(played), 1e-9):
            yield "It must forecast before it learns, and without reading the result."

    weightless = matches[:50].copy()
    weightless["weight"], weightless["played_at"] = 0, 0
    starts = Rated.cold(settings, roster).teams["rating"]
    if (final_teams(settings, weightless, roster)["rating"] != starts).any():
        yield "A result of weight 0 must move no rating."

    routs = matches[:12].repeat(200)
    routs["weight"] = MAX_WEIGHT
    for side in ("home_score", "away_score"):
        routs[side][routs[side] > 1] = MAX_SCORE
    is_pair = routs["lineup"] == 0
    routs["outcome"][is_pair] = outcomes_of(routs["home_score"], routs["away_score"])[is_pair]
    rated = Rated.cold(settings, roster)
    if not _is_sound(rated, rated.score(routs, roster)):
        yield "Its numbers must stay finite through the largest scores and weights."


def _chances(outputs: Outputs) -> Array:
    """Three for each pair, or else one for each player."""
    if len(outputs.players):
        return outputs.players["p_win"]
    return np.array([outputs.matches[p] for p in PROBABILITIES])


def _is_sound(rated: Rated, outputs: Outputs) -> bool:
    chances = _chances(outputs)
    states = (records.view("f8") for records in (rated.teams, rated.pool, outputs.players))
    adds_up = chances.ndim == 1 or np.allclose(chances.sum(axis=0), 1)
    return bool(adds_up and (chances >= 0).all() and all(np.isfinite(s).all() for s in states))


def _roster(lineups: Lineups) -> Any:
    return SimpleNamespace(teams=[f"team {n}" for n in range(_TEAMS)], labels=[""], lineups=lineups)


def _pairs() -> tuple[Array, Roster]:
    random, matches = np.random.default_rng(0), blank_matches(_MATCHES)
    home = matches["home"] = random.integers(_TEAMS, size=_MATCHES)
    away = matches["away"] = (home + random.integers(1, _TEAMS, size=_MATCHES)) % _TEAMS
    gap = _STRENGTHS[home] - _STRENGTHS[away]
    matches["home_score"], matches["away_score"] = random.poisson(1.3 * np.exp([gap, -gap]))
    matches["outcome"] = outcomes_of(matches["home_score"], matches["away_score"])
    matches["played_at"] = np.arange(1, _MATCHES + 1) * DAY
    return matches, _roster(no_lineups())


def _sides() -> tuple[Array, Roster]:
    """Six players at a time, in two, three or six sides."""
    random, matches = np.random.default_rng(0), blank_matches(_MATCHES)
    players = np.zeros((_MATCHES, 6), PARTICIPANT)
    players["score"], players["share"] = np.nan, 1.0
    for number, (match, own) in enumerate(zip(matches, players, strict=True)):
        size = (3, 2, 1)[number % 3]
        own["team"], own["side"] = random.permutation(_TEAMS)[:6], np.arange(6) // size
        levels = np.round(2 * random.normal(np.bincount(own["side"], _STRENGTHS[own["team"]]), 0.5))
        places = 1 + (levels > levels[:, None]).sum(axis=1)
        own["place"], match["outcome"] = places[own["side"]], 1 + np.sign(places[0] - places[1])
        match["home"], match["away"], match["lineup"] = (
            own["team"][0],
            own["team"][size],
            number + 1,
        )
    matches["played_at"], matches["neutral"] = np.arange(1, _MATCHES + 1) * DAY, True
    return matches, _roster(Lineups(players.ravel(), np.append(0, 6 * np.arange(_MATCHES + 1))))
