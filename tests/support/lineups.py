"""Histories of matches between sides of players, straight from lists or from a seed."""

from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from stream.columns.matches import blank_matches
from stream.columns.participants import PARTICIPANT, Lineups
from stream.events.times import DAY
from stream.models.settings import default_settings
from tests.support.histories import season


def history_of(games, scores=None):
    """A game is (day, sides), and a side is (place, {player's number: share})."""
    matches, rows, bounds = blank_matches(len(games)), [], [0, 0]
    for n, (match, (day, sides)) in enumerate(zip(matches, games, strict=True)):
        for side, (place, players) in enumerate(sides):
            score = scores[n][side] if scores else np.nan
            rows += [(p, side, place, p, score, share) for p, share in players.items()]
        bounds.append(len(rows))
        match["home"], match["away"] = (next(iter(players)) for _, players in sides[:2])
        match["outcome"] = 1 + np.sign(sides[0][0] - sides[1][0])
        match["played_at"], match["lineup"], match["neutral"] = day * DAY, n + 1, True
    lineups = Lineups(np.array(rows, PARTICIPANT), np.array(bounds))
    blank = season(1, teams=int(lineups.participants["team"].max()) + 1)
    return replace(blank, settings=default_settings(sides=True), matches=matches, lineups=lineups)


def games(count, sizes, *, players=30, spread=0.6, step=1e-9, shares=(1.0,), crashes=0.0, seed=0):
    """The last player is the best. `sizes` are those of the sides, or a list of choices of them.

    Performances are rounded to a `step`, which makes ties, and a side that `crashes` comes last.
    """
    random, made = np.random.default_rng(seed), []
    skills = spread * ndtri((np.arange(players) + 0.5) / players)
    for n in range(count):
        chosen = sizes[n % len(sizes)] if isinstance(sizes, list) else sizes
        who = iter(random.permutation(players).tolist())
        parts = iter(random.choice(shares, sum(chosen)).tolist())
        sides = [{next(who): next(parts) for _ in range(size)} for size in chosen]
        levels = [sum(share * (skills[p] + 0.8) for p, share in side.items()) for side in sides]
        levels = np.round(random.normal(levels, 0.7) / step)
        levels[random.random(len(sides)) < crashes] = -100 / step
        places = 1 + len(levels) - np.searchsorted(np.sort(levels), levels, "right")
        made.append((18262 + n, list(zip(places.tolist(), sides, strict=True))))
    return made


def in_order(*sides, places=None):
    """One game between new players, whose sides have these sizes."""
    numbers = iter(range(sum(sides)))
    listed = [{next(numbers): 1.0 for _ in range(size)} for size in sides]
    return history_of([(1, list(zip(places or range(1, len(sides) + 1), listed, strict=True)))])
