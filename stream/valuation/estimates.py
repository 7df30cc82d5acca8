"""What every way of valuing returns, and when a sampler has done enough."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from stream.accel.compiled import Array
from stream.events.valuations import Core
from stream.valuation.deadline import OutOfTime, Watch

FEWEST_ROUNDS = 4  # Fewer can agree by chance, which makes their intervals too narrow.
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
    """Sampling ends when either is reached."""

    precision: float | None = None
    samples: int | None = None
    seed: int = 0


@dataclass(frozen=True)
class Averaged:
    values: Array
    stderr: Array
    samples: int
    notes: list[str]


def average(
    rounds: Iterator[Array], target: Target, watch: Watch, *, round_size: int, spent: int = 0
) -> Averaged:
    """The mean of independent estimates, taken until the target is met or the time is up."""
    mean = next(rounds)
    squares = np.zeros_like(mean)
    count = 1
    with suppress(OutOfTime):
        for count, estimate in enumerate(rounds, 2):
            offset = estimate - mean
            mean = mean + offset / count
            squares += offset * (estimate - mean)
            stderr = np.sqrt(squares / (count * (count - 1))) * _widening(count - 1)
            samples, reached = spent + count * round_size, relative_error(mean, stderr)

            done = samples / target.samples if target.samples else 0.0
            if target.precision:
                by_error = (target.precision / reached) ** 2 if reached else 1.0
                done = max(done, min(by_error, count / _FEWEST_ROUNDS_FOR_PRECISION))
            watch.report(min(done, count / FEWEST_ROUNDS))
            if count >= FEWEST_ROUNDS and done >= 1.0:
                return Averaged(mean, stderr, samples, [])
            if count >= FEWEST_ROUNDS and watch.stop():
                break
    if count < FEWEST_ROUNDS:
        raise OutOfTime
    note = f"The time limit ended the sampling, at a precision of {reached:.2%}."
    return Averaged(mean, stderr, samples, [note])


def relative_error(values: Array, stderr: Array) -> float:
    """The length of the errors over that of the values. It is 1 if the errors are the longer."""
    error = float(np.sqrt(np.sum(stderr**2)))
    return error / max(float(np.sqrt(np.sum(values**2))), error) if error else 0.0


def _widening(freedom: int) -> float:
    """Student's t over the normal at 97.5%, so that ±1.96 errors is 95% after few rounds too."""
    from scipy.special import stdtrit

    return float(stdtrit(freedom, 0.975)) / 1.96
