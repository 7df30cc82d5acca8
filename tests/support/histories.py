"""Histories made straight from rows or from a seed."""

from types import SimpleNamespace

import numpy as np

from stream.columns.matches import MISSING, SHOT_COUNTS, blank_matches, outcomes_of
from stream.events.times import DAY
from stream.ledger.history import History
from stream.models.loops import Rated
from stream.models.settings import ModelSelection, default_settings
from tests.support.events import Run, result


def played(*rows):
    """From (home, away, x, y) or (home, away, x, y, more fields of the event), in that order."""
    events = [
        result(f"m{n:04}", *row[:4]) | (row[4] if row[4:] else {}) for n, row in enumerate(rows)
    ]
    run = Run(events)
    assert run.reasons() == []
    return run.view().history()


def rated(history, model, preset=None, **settings):
    choice = ModelSelection((model,), preset, ({model: settings},))
    state = Rated.cold(history.choosing(choice).settings[model], history)
    outputs, players = state.score(history.matches, history)
    return SimpleNamespace(**vars(state), forecast=state.forecast, outputs=outputs, players=players)


def season(count, *, teams=12, mean=1.3, spread=0.25, unit=1, dated=True, scores=True, seed=0):
    """Poisson scores in multiples of `unit`. Team 0 is the weakest and the last the strongest."""
    random = np.random.default_rng(seed)
    strengths = np.linspace(-1.7, 1.7, teams) * spread
    matches = blank_matches(count)
    matches["home"] = random.integers(teams, size=count)
    matches["away"] = (matches["home"] + random.integers(1, teams, size=count)) % teams
    gap = strengths[matches["home"]] - strengths[matches["away"]] + spread / 2
    matches["home_score"] = unit * random.poisson(mean * np.exp(gap))
    matches["away_score"] = unit * random.poisson(mean * np.exp(-gap))
    matches["outcome"] = outcomes_of(matches["home_score"], matches["away_score"])
    for column, level, sign in zip(SHOT_COUNTS, (12, 12, 4, 4), (1, -1, 1, -1), strict=True):
        matches[column] = random.poisson(level * np.exp(0.7 * sign * gap))
    if dated:
        matches["played_at"] = (18262 + np.arange(count)) * DAY  # Daily from 2020-01-01.
    if not scores:
        matches[["home_score", "away_score", *SHOT_COUNTS]] = MISSING
    return History(
        pool="default",
        settings=default_settings(),
        matches=matches,
        fixtures=matches[:0],
        teams=[f"team {n}" for n in range(teams)],
        labels=[""],
        match_ids=lambda indices: [str(index) for index in indices],
        fixture_ids=[],
    )
