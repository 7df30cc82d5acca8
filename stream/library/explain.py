"""Why a team's rating is what it is."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import replace

from stream.analysis.leaderboard import explain as analysis
from stream.analysis.leaderboard.explain import Explanation, Influence
from stream.columns.matches import OUTCOMES
from stream.events.times import format_time, parse_times
from stream.ledger.history import History
from stream.library.dates import When
from stream.library.plotting.figure import COLOURS, plot_format, plotting
from stream.library.replay import history_as_of
from stream.library.sources import Results, choose, load_for, only_one
from stream.models.registry import model_of
from stream.models.settings import Overrides

_FEW_MATCHES = 80


def explain(
    results: Results,
    team: str,
    *,
    plot: str | Path | None = None,
    influences: int = 5,
    pool: str | None = None,
    model: str | Sequence[str] | None = None,
    preset: str | None = None,
    settings: Overrides | None = None,
    as_of: When | None = None,
    **reading: Any,
) -> Explanation:
    """Each match's change to a rating, and the pool's inflation.

    `plot` names a file to draw, and `influences` is how many of the most telling matches to list.
    """
    if plot is not None:
        plot_format(plot)
    history = only_one(load_for(settings, results, pool=pool, **reading))
    history = history_as_of(history, choose(model, preset, settings), as_of)
    explanation = analysis.explain(history, team)
    if influences > 0:
        found = _influences(history, explanation.model, history.team(team), influences)
        explanation = replace(explanation, influences=found)
    if plot is not None:
        plot_rating(explanation, plot)
    return explanation


def _influences(history: History, model: str, team: int, count: int) -> list[Influence]:
    from stream.valuation.data.influence import influence

    if not model_of(history.settings[model]).learns_only_ratings or not history.played[team]:
        return []
    if history.matches["lineup"].any():  # The backward pass follows only pairs.
        return []
    values = influence(history, model, team)
    largest = np.argsort(-np.abs(values), kind="stable")[: min(count, np.count_nonzero(values))]
    rows = history.matches[largest][["played_at", "home", "away", "outcome"]].tolist()
    names = history.teams
    return [
        Influence(match_id, format_time(time), names[home], names[away], OUTCOMES[outcome], value)
        for match_id, (time, home, away, outcome), value in zip(
            history.match_ids(largest), rows, values[largest].tolist(), strict=True
        )
    ]


def plot_rating(explanation: Explanation, path: str | Path) -> None:
    """Over time, or over its matches where they have no dates."""
    matches = explanation.matches
    times = np.array(parse_times(match.played_at for match in matches), "M8[us]")
    # The axis cannot draw a margin beyond the years 1 and 9999.
    is_dated = (
        len(set(times)) > 1
        and times[0] > np.datetime64("1000")
        and times[-1] < np.datetime64("9000")
    )
    steps = np.concatenate([times[:1], times]) if is_dated else np.arange(len(matches) + 1)
    ratings = np.array([explanation.start, *(match.after for match in matches)])

    with plotting(path) as figure:
        axes = figure.subplots()
        axes.axhline(explanation.start, color=COLOURS[-1], linewidth=0.8, linestyle="--")
        axes.step(steps, ratings, where="post", linewidth=1.2)
        if 0 < len(matches) <= _FEW_MATCHES:
            for result, marker, colour in (("win", "^", 2), ("draw", "o", -1), ("loss", "v", 1)):
                at = 1 + np.flatnonzero([match.result == result for match in matches])
                axes.scatter(
                    steps[at],
                    ratings[at],
                    24,
                    COLOURS[colour],
                    marker=marker,
                    label=result,
                    zorder=3,
                )
            axes.legend(ncols=3, loc="lower right", bbox_to_anchor=(1, 1), borderaxespad=0)
        if not is_dated:
            axes.set_xlabel("Matches played")
            axes.locator_params("x", integer=True)
        axes.set_ylabel(f"Rating ({explanation.model})")
        axes.set_title(f"{explanation.team[:40]}: {explanation.rating:.5g}")
