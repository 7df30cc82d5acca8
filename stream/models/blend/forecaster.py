"""Which of a pool's models have what say, and the pool's whole state for forecasting."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from stream.accel.compiled import Array
from stream.models.blend.step import POOL, START_VARIANCE, blend_matches
from stream.models.contract import PROBABILITIES
from stream.models.loops import Outputs, Rated, Roster
from stream.models.registry import model_of
from stream.models.scores.grid import CHANCES
from stream.models.scores.in_play import in_play
from stream.models.scores.shape import NEW_SHAPE
from stream.models.settings import Settings, voting

BLEND = "blend"


class BlendState(NamedTuple):
    """What some pools have learned, or had learned before some matches."""

    pools: Array
    weights: Array


class Blend:
    """The top-level forecast of pools with some settings. A single voter's is its own."""

    def __init__(self, settings: Settings) -> None:
        self.voters = voting(settings)
        models = {name: model_of(settings[name]) for name in self.voters}
        self.name = BLEND if len(models) > 1 else self.voters[0]
        # Models that know their uncertainty learn fastest, and one of scores has most to go on.
        ranks = {name: (m.has_uncertainty, bool(m.scores)) for name, m in models.items()}
        self.lead = max(ranks, key=ranks.__getitem__)
        self.score_model = max(
            (n for n in ranks if ranks[n][1]), key=ranks.__getitem__, default=None
        )
        self.for_sides = next((n for n in models if models[n].rates_sides), self.voters[0])
        """The voter that alone forecasts sides of players."""
        self._score_fields = models[self.score_model].score_fields if self.score_model else ()
        trusted = ranks[self.lead][0]
        self._start = np.array([not trusted or rank == ranks[self.lead] for rank in ranks.values()])

    def new_state(self, pools: int = 1) -> BlendState:
        count = len(self.voters)
        state = BlendState(np.zeros(pools, POOL), np.zeros((pools, count + 1, count), "f4"))
        state.pools["shape"] = NEW_SHAPE
        state.weights[:] = [self._start / self._start.sum(), *np.eye(count) * START_VARIANCE]
        return state

    def run(
        self,
        matches: Array,
        rows: Array,
        slots: Array,
        outputs: Mapping[str, Outputs],
        pool_of_team: Array,
        state: BlendState,
        before: BlendState,
    ) -> Array:
        """CHANCES for some rows, from each model's outputs for them. Played ones are learned."""
        votes, chances = np.empty((len(rows), len(self.voters), 3)), np.zeros(len(rows), CHANCES)
        for place, name in enumerate(self.voters):
            for outcome, field in enumerate(PROBABILITIES):
                votes[:, place, outcome] = outputs[name].matches[field]
        for field in self._score_fields:
            chances[field] = outputs[self.score_model or ""].matches[field]
        blend_matches(
            matches,
            rows,
            slots,
            votes,
            chances,
            pool_of_team,
            *state,
            *before,
            self.voters.index(self.for_sides),
        )
        return chances


class Forecasts(NamedTuple):
    """Many matches at once, in columns."""

    chances: Array
    """The top-level CHANCES."""
    shapes: Array
    """The pool's SHAPE as each match found it, or one for all."""
    outputs: dict[str, Outputs]

    def in_play(self, elapsed: Array, scores: Array) -> dict[str, Array]:
        """Each model's chances once play has begun, then the top-level ones under BLEND."""
        shapes = np.broadcast_to(self.shapes, len(self.chances)).copy()
        found, chances = {}, self.chances.copy()
        for name, outputs in self.outputs.items():
            for field in PROBABILITIES:
                chances[field] = outputs.matches[field]
            found[name] = in_play(chances, shapes, elapsed, scores)
        return found | {BLEND: in_play(self.chances, shapes, elapsed, scores)}


@dataclass(frozen=True)
class Forecaster:
    """One pool's models and their blend."""

    models: dict[str, Rated]
    blend: Blend
    state: BlendState

    @classmethod
    def cold(cls, settings: Settings, roster: Roster) -> "Forecaster":
        blend = Blend(settings)
        models = {name: Rated.cold(values, roster) for name, values in settings.items()}
        return cls(models, blend, blend.new_state())

    @classmethod
    def after(cls, settings: Settings, matches: Array, roster: Roster) -> "Forecaster":
        forecaster = cls.cold(settings, roster)
        forecaster.learn(matches, roster)
        return forecaster

    @property
    def name(self) -> str:
        """Of the model that gives the top-level chances."""
        return self.blend.name

    @property
    def score_model(self) -> str | None:
        """The model that gives the mean scores, once there have been some."""
        return self.blend.score_model if self.state.pools["shape"]["seen"][0] else None

    @property
    def lead(self) -> str:
        """The model that knows most about the teams."""
        return self.blend.for_sides if self.state.pools["has_sides"][0] else self.blend.lead

    @property
    def weights(self) -> dict[str, float]:
        return dict(zip(self.blend.voters, self.state.weights[0, 0].tolist(), strict=True))

    def learn(self, matches: Array, roster: Roster) -> None:
        for _ in self.blocks(matches, roster):
            pass

    def blocks(self, matches: Array, roster: Roster) -> Iterator[tuple[slice, Forecasts]]:
        """Forecast each result and then learn from it, a part at a time, which bounds memory."""
        passes = (rated.blocks(matches, roster) for rated in self.models.values())
        for blocks in zip(*passes, strict=True):
            part = blocks[0][0]
            outputs = {name: found for name, (_, found) in zip(self.models, blocks, strict=True)}
            before = BlendState(np.empty(part.stop - part.start, POOL), self.state.weights.copy())
            chances = self._blended(matches[part], outputs, before)
            yield part, Forecasts(chances, before.pools["shape"], outputs)

    def forecast(self, fixtures: Array, roster: Roster) -> Forecasts:
        """Of unplayed matches. It needs the roster's names, and no results."""
        outputs = {name: rated.forecast(fixtures, roster) for name, rated in self.models.items()}
        chances = self._blended(fixtures, outputs, self.state)
        return Forecasts(chances, self.state.pools["shape"].copy(), outputs)

    def _blended(self, matches: Array, outputs: dict[str, Outputs], before: BlendState) -> Array:
        pool_of_team = np.zeros(len(self.models[self.blend.lead].teams), "i4")
        rows = np.arange(len(matches), dtype="i4")
        return self.blend.run(matches, rows, rows, outputs, pool_of_team, self.state, before)
