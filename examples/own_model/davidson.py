"""A model of your own: Davidson's (1970) wins, draws and losses, learned a match at a time."""

import math
from typing import Annotated

from msgspec import Meta

from stream import UNPLAYED, Model, ModelSettings


class Settings(ModelSettings, frozen=True, kw_only=True):
    rate: Annotated[float, Meta(ge=0, le=1, description="The size of a step.")] = 0.1
    draws: Annotated[float, Meta(ge=0.01, le=10, description="How common draws are.")] = 0.7
    home_edge: Annotated[float, Meta(ge=-2, le=2, description="Added at home.")] = 0.15


def step(s, pool, home, away, match, params, forecast):
    gap = home.rating - away.rating + (0.0 if match.neutral else s.home_edge)
    up = math.exp(max(-30.0, min(gap, 30.0)))
    total = up + s.draws + 1 / up
    p_home, p_away = up / total, 1 / up / total
    if forecast is not None:
        forecast.p_home, forecast.p_draw, forecast.p_away = p_home, s.draws / total, p_away
    if match.outcome != UNPLAYED:  # 0 is a home win, 1 a draw and 2 an away win.
        change = s.rate * match.weight * (1 - match.outcome - (p_home - p_away)) / 2
        home.rating += change
        away.rating -= change


MODEL = Model(name="davidson", settings=Settings, step=step, tuned={"rate": 0.01, "draws": 0.1})
