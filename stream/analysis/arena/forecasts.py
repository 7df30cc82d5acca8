"""A pool's forecasts when `bradley-terry` is among its models."""

from dataclasses import dataclass

import numpy as np

from stream.accel.compiled import Array
from stream.analysis.arena.fit import Fit, three_way
from stream.models.blend.forecaster import Forecaster, Forecasts
from stream.models.bradley_terry import BRADLEY_TERRY
from stream.models.contract import PROBABILITIES
from stream.models.loops import Outputs, Rated, Roster
from stream.models.scores.grid import CHANCES
from stream.models.scores.shape import NEW_SHAPE, SHAPE
from stream.models.sides.records import PLAYER_OUTPUT

FIT_FIELDS = ("expected", *PROBABILITIES)


@dataclass(frozen=True)
class FitForecaster:
    """Stands in for a `Forecaster`. Unless the fit is on trial, the top-level chances are its."""

    fitted: Fit
    streamed: Forecaster | None

    @property
    def models(self) -> dict[str, Rated]:
        return self.streamed.models if self.streamed else {}

    @property
    def name(self) -> str:
        return self._leader.name if self._leader else BRADLEY_TERRY

    @property
    def score_model(self) -> str | None:
        return self._leader.score_model if self._leader else None

    def forecast(self, fixtures: Array, roster: Roster) -> Forecasts:
        own = np.zeros(len(fixtures), [(field, "f8") for field in FIT_FIELDS])
        own["expected"] = np.where(fixtures["lineup"], np.nan, self.fitted.expected_in(fixtures))
        own["p_home"], own["p_draw"], own["p_away"] = three_way(
            own["expected"], self.fitted.draw_rate
        )
        if self.streamed:
            found = self.streamed.forecast(fixtures, roster)
        else:
            shapes = np.zeros(1, SHAPE)
            shapes[:] = NEW_SHAPE
            found = Forecasts(np.zeros(len(fixtures), CHANCES), shapes, {})
        if not self._leader:
            led = (fixtures["lineup"] == 0) | (self.streamed is None)
            found.chances[led] = 0  # It knows nothing of scores.
            for field in PROBABILITIES:
                found.chances[field][led] = own[field][led]
        found.outputs[BRADLEY_TERRY] = Outputs(own, np.zeros(0, PLAYER_OUTPUT))
        return found

    @property
    def _leader(self) -> Forecaster | None:
        return self.streamed if self.fitted.settings.trial else None
