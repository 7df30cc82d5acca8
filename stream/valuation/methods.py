"""Shapley, Banzhaf, Beta Shapley and leave-one-out, as one formula.

Each is a player's mean marginal contribution to a coalition that holds every other player with
chance q. They differ only in how q is drawn: uniformly, at ½, from Beta(β, α), or at 1.
"""

from dataclasses import dataclass

import numpy as np

from stream.accel.compiled import Array


@dataclass(frozen=True)
class Semivalue:
    alpha: float = 1.0
    beta: float = 1.0
    fixed: float | None = None
    """The only q, for the methods that have just one."""

    @property
    def efficient(self) -> bool:
        """Whether the values always add up to the worth of all."""
        return self == SHAPLEY

    def quantile(self, u: Array) -> Array:
        if self.fixed is not None:
            return np.full_like(u, self.fixed)
        if self.efficient:
            return u

        from scipy.special import betaincinv

        return np.asarray(betaincinv(self.beta, self.alpha, u))

    def chance_of_none(self, count: int) -> Array:
        """That a coalition has none of 0, 1, … `count` given players."""
        return np.cumprod(np.append(1.0, 1.0 - self._chance_of_next(0, np.arange(count))))

    def size_weights(self, others: int) -> Array:
        """That a coalition has 0, 1, … of the other players, who join one by one."""
        weights = np.ones(1)
        for seen in range(others):
            joining = weights * self._chance_of_next(np.arange(seen + 1), seen)
            weights = np.append(weights - joining, 0.0) + np.append(0.0, joining)
        return weights

    def _chance_of_next(self, joined: Array | int, seen: Array | int) -> Array:
        chance = np.asarray((self.beta + joined) / (self.alpha + self.beta + seen))
        return chance if self.fixed is None else np.full_like(chance, self.fixed)


SHAPLEY = Semivalue()
BANZHAF = Semivalue(fixed=0.5)
LEAVE_ONE_OUT = Semivalue(fixed=1.0)
