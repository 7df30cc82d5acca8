"""Tuning a model's settings to the log-loss of its forecasts.

The search is Gauss–Newton, with curvature from the outer product of the matches' slopes (Berndt,
Hall, Hall and Hausman, 1974). It needs a few passes for each setting. A weak prior holds each
setting near its start, so that a short history cannot lead far astray.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any

import msgspec
import numpy as np
from msgspec import Struct
from msgspec.inspect import FloatType, Metadata, type_info

from stream.accel.compiled import Array
from stream.analysis.evaluate.backtest import mean_and_stderr, no_model_for_sides, nothing_in_window
from stream.analysis.evaluate.sides import match_losses, surprise
from stream.cores import usable_cores
from stream.errors import RatingsError, UnknownNameError, option
from stream.ledger.history import History
from stream.models.contract import Model
from stream.models.loops import rate
from stream.models.registry import model_of
from stream.models.settings import as_layer

Progress = Callable[[str, int, float], None]
"""Takes the model, the round, and the log-loss so far."""

HELD_OUT_SHARE, WARM_UP_SHARE = 0.2, 0.5
_ROUNDS = 25
_BLOCKS = 4096  # Losses are summed in this many, which bounds memory.
_NUDGE = 1e-4
_NEGLIGIBLE = 0.02  # Of a log-likelihood.
_ELO_LOSS_WEIGHT = 0.25


class Comparison(Struct, frozen=True):
    """Log-loss with the starting settings and the tuned. `stderr` is of their difference."""

    matches: int
    before: float
    after: float
    stderr: float | None


class Tuning(Struct, frozen=True):
    model: str
    changes: dict[str, tuple[float, float]]
    """Each setting that moved, from and to."""
    earlier: Comparison
    later: Comparison | None


class Fit(Struct, frozen=True):
    models: dict[str, dict[str, Any]]
    """What `settings=` takes, and the `models` of a settings event."""
    tunings: list[Tuning]

    def toml(self) -> str:
        """What `--settings` reads."""
        return msgspec.toml.encode(self.models).decode()


@dataclass(frozen=True)
class _Span:
    """Matches before `first` only warm the ratings up."""

    history: History
    first: int
    end: int


def fit(
    histories: Sequence[History],
    start: int | None = None,
    until: int | None = None,
    *,
    tune: Sequence[str] = (),
    progress: Progress | None = None,
) -> Fit:
    """Tune one set of settings for all the pools, on their results from `start` to `until`.

    Without `until`, the last fifth of each pool is held out. Without `start`, the first half of
    the rest only warms up. `tune` lists the only settings to move, each as MODEL.NAME.
    """
    earlier, later = [], []
    for history in histories:
        count = len(history.matches)
        end = count - int(HELD_OUT_SHARE * count) if until is None else history.index_at(until)
        first = int(WARM_UP_SHARE * end) if start is None else history.index_at(start)
        earlier += [_Span(history, first, end)] * (first < end)
        later += [_Span(history, end, count)] * (end < count)
    if not earlier:
        raise nothing_in_window("tune on", histories)
    settings = histories[0].settings
    if other := next((h for h in histories if h.settings != settings), None):
        raise RatingsError(
            f'Pools "{histories[0].pool}" and "{other.pool}" have different settings. '
            f"Choose one with {option('pool')}."
        )
    numeric = [f"{name}.{n}" for name in settings for n in _bounds(model_of(settings[name]))]
    for name in tune:
        if name not in numeric:
            raise UnknownNameError("numeric setting of the chosen models called", name, numeric)

    models, tunings = as_layer(settings), []
    for name, before in settings.items():
        model = model_of(before)
        if not _count(model, earlier):
            continue
        units = {n: unit for n, unit in model.tuned.items() if n not in model.learned(before)}
        if tune:
            named = (setting for setting in _bounds(model) if f"{name}.{setting}" in tune)
            units = {n: model.tuned.get(n, abs(getattr(before, n)) or 0.1) for n in named}
        values = _search(model, before, units, earlier, progress and partial(progress, name))
        after = msgspec.structs.replace(before, **values)
        models[name] |= values
        changes = {setting: (getattr(before, setting), value) for setting, value in values.items()}
        on_later = _compare(model, before, after, later) if _count(model, later) else None
        tunings.append(Tuning(name, changes, _compare(model, before, after, earlier), on_later))
    if not tunings:
        raise no_model_for_sides()
    return Fit(models, tunings)


def _bounds(model: Model[Any]) -> dict[str, tuple[float, float]]:
    kinds = {f.name: type_info(f.type) for f in msgspec.structs.fields(model.settings)}
    kinds = {name: k.type if isinstance(k, Metadata) else k for name, k in kinds.items()}
    return {
        name: (_first(k.ge, k.gt, -np.inf), _first(k.le, k.lt, np.inf))
        for name, k in kinds.items()
        if isinstance(k, FloatType)
    }


def _first(*bounds: float | None) -> float:
    return next(bound for bound in bounds if bound is not None)


def _search(
    model: Model[Any],
    settings: Any,
    units: dict[str, float],
    spans: list[_Span],
    progress: Callable[[int, float], None] | None,
) -> dict[str, float]:
    """The settings that moved. Each is searched as asinh(value/unit): linear, then logarithmic."""
    if not units:
        return {}
    unit, bounds = np.array(list(units.values())), _bounds(model)
    least, most = np.array([bounds[name] for name in units], float).T
    origin = np.arcsinh(np.array([getattr(settings, name) for name in units]) / unit)
    low, high = np.arcsinh(least / unit) - origin, np.arcsinh(most / unit) - origin
    count = _count(model, spans)

    def values_at(x: Array) -> dict[str, float]:
        values = np.clip(unit * np.sinh(origin + x), least, most)
        return dict(zip(units, np.where(x > low, values, least).tolist(), strict=True))

    def losses_at(x: Array) -> Array:
        values = msgspec.structs.replace(settings, **values_at(x))
        return _losses(model, values, spans, min(count, _BLOCKS))

    def cost(losses: Array, x: Array) -> float:
        return float(losses.sum() + 0.5 * x @ x)

    x, live = np.zeros(len(units)), np.arange(len(units))
    losses = losses_at(x)
    with ThreadPoolExecutor(usable_cores()) as threads:
        for done in range(_ROUNDS):
            if progress:
                progress(done, float(losses[0].sum() / count))
            nudges = np.where(x + _NUDGE < high, _NUDGE, -_NUDGE)
            nudged = threads.map(losses_at, x + np.diag(nudges)[live])
            slopes = np.zeros((len(x), losses.shape[1]))
            slopes[live] = [(other - losses).sum(axis=0) for other in nudged] / nudges[live, None]
            live = np.flatnonzero(slopes.any(axis=1))
            step = _newton_step(slopes, x, low, high)

            reached = cost(losses, x)
            for share in (1.0, 0.4, 0.15, 0.05, 0.01):
                trial = np.clip(x + share * step, low, high)
                trial_losses = losses_at(trial)
                if cost(trial_losses, trial) < reached:
                    x, losses = trial, trial_losses
                    break
            if reached - cost(losses, x) < _NEGLIGIBLE:
                break
    moved = zip(values_at(x).items(), np.abs(x) > 0.01, strict=True)
    return {name: float(f"{value:.4g}") for (name, value), has_moved in moved if has_moved}


def _newton_step(slopes: Array, x: Array, low: Array, high: Array) -> Array:
    gradient = slopes.sum(axis=1) + x
    free = ~(((x <= low) & (gradient > 0)) | ((x >= high) & (gradient < 0)))
    centred = slopes[free] - slopes[free].mean(axis=1, keepdims=True)
    curvature = centred @ centred.T + np.eye(free.sum())
    step = np.zeros(len(x))
    step[free] = -np.linalg.lstsq(curvature, gradient[free])[0]
    return step / max(1.0, float(np.abs(step).max()) / 1.5)


def _compare(model: Model[Any], before: Any, after: Any, spans: list[_Span]) -> Comparison:
    count = _count(model, spans)
    old, new = (_losses(model, settings, spans, count)[0] for settings in (before, after))
    return Comparison(count, float(old.mean()), float(new.mean()), mean_and_stderr(new - old)[1])


def _losses(model: Model[Any], settings: Any, spans: list[_Span], blocks: int) -> Array:
    """Two rows of sums: the log-loss, and what else the search must keep low."""
    sums, scored = np.zeros((2, blocks)), 0
    for span in spans:
        history, matches = span.history, span.history.matches[span.first : span.end]
        rated = rate(settings, history.matches[: span.first], history)
        for part, outputs in rated.blocks(matches, history):
            losses = match_losses(matches[part], outputs, history.lineups)
            kept = ~np.isnan(losses)
            places = np.arange(scored, scored := scored + int(kept.sum())) % blocks
            sums[0] += np.bincount(places, losses[kept], blocks)
            # Three chances that recalibrate themselves would let `expected` go wrong unseen.
            if model.has_expected_score:
                lost, expected = 0.5 * matches["outcome"][part], outputs.matches["expected"]
                own = (1.0 - lost) * surprise(expected) + lost * surprise(1.0 - expected)
                own[np.isnan(outputs.matches["p_home"])] = 0.0
                sums[1] += np.bincount(places, _ELO_LOSS_WEIGHT * own[kept], blocks)
    return sums


def _count(model: Model[Any], spans: list[_Span]) -> int:
    """How many of the matches the model rates."""
    lineups = (span.history.matches["lineup"][span.first : span.end] for span in spans)
    return sum(len(n) if model.rates_sides else int((n == 0).sum()) for n in lineups)
