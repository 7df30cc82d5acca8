"""The ratings that make all the results likeliest at once, in any order. A draw is half a win.

    P(a beats b) = 1 / (1 + 10^(−(rating_a − rating_b) / scale))

With no penalty `l2`, three wins in four give a gap of 400 · log₁₀ 3 = 190.8. The model has no step,
so only its settings are here: `analysis.arena` fits it to a history.

Bradley and Terry (1952), "Rank analysis of incomplete block designs: I. The method of paired
comparisons".
"""

from typing import Annotated

from msgspec import Meta

from stream.models.contract import ModelSettings

BRADLEY_TERRY = "bradley-terry"
MAX_CONTROLS = 16


class BradleyTerrySettings(ModelSettings, frozen=True, kw_only=True):
    scale: Annotated[
        float, Meta(ge=0.01, le=1e5, description="The rating gap that means odds of ten to one.")
    ] = 400.0
    initial: Annotated[
        float, Meta(ge=-1e6, le=1e6, description="The mean rating, or else the anchor's.")
    ] = 1500.0
    anchor: Annotated[str, Meta(description="A team whose rating is held at `initial`.")] = ""
    controls: Annotated[
        tuple[str, ...],
        Meta(max_length=MAX_CONTROLS, description="Paired numbers whose effect is taken out."),
    ] = ()
    home_advantage: Annotated[
        float, Meta(ge=-1e4, le=1e4, description="Points added to the home side's rating.")
    ] = 0.0
    l2: Annotated[
        float, Meta(ge=0, le=1e6, description="The penalty on half of each squared log-strength.")
    ] = 0.1
    samples: Annotated[
        int, Meta(ge=0, le=10_000, description="Bootstrap samples. With 0 there are no intervals.")
    ] = 200
    confidence: Annotated[
        float, Meta(ge=0.01, le=0.999, description="How often an interval holds the truth.")
    ] = 0.95
    seed: Annotated[int, Meta(ge=0, description="The same seed gives the same intervals.")] = 0
