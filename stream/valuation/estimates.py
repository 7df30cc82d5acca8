"""What every way of valuing returns, and when a sampler has done enough."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from stream.accel.compiled import Array
from stream.events.valuations import Core
from stream.valuation.deadline import Watch

FEWEST_ROUNDS = 5  # Fewer can agree by chance, which makes their intervals too narrow.
_FEWEST_ROUNDS_FOR_PRECISION = 16


@dataclass(frozen=True)
class Estimate:
    estimator: Literal["enumeration", "closed-form", "sampling", "backward-pass"]
    total: float
    values: Array
    stderr: Array | None = None
    samples: int | None = None
    by_size: Array | None = None
    """[player, size]; NaN where unknown."""
    core: Core | None = None
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Target:
    """Sampling ends when the precision is reached, and takes no more than `samples`."""

    precision: float | None = None
    samples: int | None = None
    seed: int = 0


@dataclass(frozen=True)
class Averaged:
    values: Array
    stderr: Array
    samples: int
    notes: list[str]
    rounds: int


def average(
    rounds: Iterator[Array], target: Target, watch: Watch, *, round_size: int, spent: int = 0
) -> Averaged:
    """The mean of independent estimates, taken until they run out, the target is met or the time
    is up. With fewer than two, all that is known of an error is that it may be as large as the
    value."""
    mean = squares = stderr = np.zeros(0)
    count, samples, cut = 0, spent, True
    for count, estimate in enumerate(rounds, 1):
        if count == 1:
            mean, squares, stderr = estimate, np.zeros_like(estimate), np.abs(estimate)
        else:
            offset = estimate - mean
            mean = mean + offset / count
            squares += offset * (estimate - mean)
            stderr = np.sqrt(squares / (count * (count - 1))) * widening(count - 1)
        samples, reached = samples + round_size, relative_error(mean, stderr)

        done = (samples + round_size - 1) / target.samples if target.samples else 0.0
        if target.precision:
            by_error = (target.precision / reached) ** 2 if reached else 1.0
            done = max(done, min(by_error, count / _FEWEST_ROUNDS_FOR_PRECISION))
        watch.report(min(done, count / FEWEST_ROUNDS))
        cut = done < 1.0
        if count >= FEWEST_ROUNDS and (not cut or watch.stop()):
            break
    reached = relative_error(mean, stderr)
    notes = [f"The time limit ended the sampling, at a precision of {reached:.2%}."] if cut else []
    return Averaged(mean, stderr, samples, notes, count)


def relative_error(values: Array, stderr: Array) -> float:
    """The length of the errors over that of the values. It is 1 if the errors are the longer."""
    error = float(np.sqrt(np.sum(stderr**2)))
    return error / max(float(np.sqrt(np.sum(values**2))), error) if error else 0.0


def widening(freedom: Array | int) -> Array:
    """Student's t over the normal at 97.5%, so that ±1.96 errors is 95% after few rounds too."""
    from scipy.special import stdtrit

    return np.asarray(stdtrit(freedom, 0.975) / 1.96)
