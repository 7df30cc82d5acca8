"""Random numbers. Each run has its own dice, so no thread affects another."""

from statistics import NormalDist

import numpy as np

from stream.accel.compiled import Array, inline

# SplitMix64, of Steele, Lea and Flood (2014).
_STRIDE = np.uint64(0x9E3779B97F4A7C15)
_FIRST, _SECOND = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)

# The normal distribution and its inverse are read from tables, between whose points they are
# straight. Each is within 1e-4 of a chance, and several times faster than working it out.
_POINTS, _REACH = 2_048, 6.0
_CDF = np.array([NormalDist().cdf(z) for z in np.linspace(-_REACH, _REACH, _POINTS + 1)])
_PROBITS = np.array([-3.9, *map(NormalDist().inv_cdf, np.arange(1, _POINTS) / _POINTS), 3.9])


@inline
def _mixed(bits: np.uint64) -> np.uint64:
    bits = (bits ^ (bits >> np.uint64(30))) * _FIRST
    bits = (bits ^ (bits >> np.uint64(27))) * _SECOND
    return bits ^ (bits >> np.uint64(31))


@inline
def start_run(dice: Array, seed: int, run: int) -> None:
    dice[0] = _mixed(_mixed(np.uint64(seed) + _STRIDE) + np.uint64(run) * _STRIDE)


@inline
def roll(dice: Array) -> np.uint64:
    dice[0] += _STRIDE
    return _mixed(dice[0])


@inline
def uniform(dice: Array) -> float:
    return float(np.int64(roll(dice) >> np.uint64(11))) / 2.0**53


@inline
def normal(dice: Array) -> float:
    return probit(uniform(dice))


@inline
def probit(chance: float) -> float:
    return _read(_PROBITS, chance)


@inline
def normal_cdf(z: float) -> float:
    return _read(_CDF, 0.5 + z * (0.5 / _REACH))


@inline
def _read(table: Array, share: float) -> float:
    place = max(0.0, min(share * _POINTS, _POINTS - 1e-6))
    at = np.uint64(int(place))
    low: float = table[at]
    return low + (place - int(place)) * float(table[at + np.uint64(1)] - low)
