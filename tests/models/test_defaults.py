"""A change to a default, a preset or an equation changes users' ratings, so it needs a version.

To make one on purpose, raise DEFAULTS_VERSION and run `python -m tests.models.test_defaults`.
"""

import json
from pathlib import Path

import msgspec
import pytest
from pytest import approx

from stream.columns.matches import SHOT_COUNTS
from stream.errors import RatingsError
from stream.models.bradley_terry import BradleyTerrySettings
from stream.models.contract import own_fields
from stream.models.presets import PRESETS
from stream.models.registry import DEFAULT_MODELS, DEFAULTS_VERSION, MODELS
from stream.models.settings import ModelSelection, default_settings
from tests.support.histories import played, rated

PINNED = Path(__file__).with_name(f"defaults-{DEFAULTS_VERSION}.json")


def built_in_settings():
    defaults = {name: model.settings() for name, model in MODELS.items()}
    defaults["bradley-terry"] = BradleyTerrySettings()
    defaults = {
        name: {f.name: getattr(values, f.name) for f in own_fields(type(values))}
        for name, values in defaults.items()
    }
    everything = {"models": DEFAULT_MODELS, "defaults": defaults, "presets": PRESETS}
    return json.loads(msgspec.json.encode(everything))


def made_up(draws):
    return played(
        *(
            (
                "ABCDE"[n % 5],
                "ABCDE"[(n + 1 + n % 3) % 5],
                n * n % 4,
                n % 7 // 3 if draws else 2 + n % 2,
                {
                    "played_at": f"{2000 + n // 12}-{n % 12 + 1:02}-01",
                    "competition": ("Friendly", "UEFA Euro", "FIFA World Cup")[n % 3],
                    "stats": {count: (n + k) ** 2 % 11 for k, count in enumerate(SHOT_COUNTS)},
                },
            )
            for n in range(60)
        )
    )


def last_steps():
    steps = {}
    for preset, models in {None: MODELS, **PRESETS}.items():
        for model in filter(MODELS.__contains__, models):
            lasts = [rated(made_up(draws), model, preset).outputs[-1] for draws in (True, False)]
            found = [last[field] for last in lasts for field in ("home_after", "p_home")]
            steps[f"{model}, {preset or 'defaults'}"] = found
    return steps


def test_the_built_in_settings_are_those_of_this_version():
    assert built_in_settings() == json.loads(PINNED.read_text(encoding="utf-8"))["settings"]


def test_the_ratings_they_give_are_those_of_this_version():
    pinned = json.loads(PINNED.read_text(encoding="utf-8"))["last_steps"]
    assert last_steps() == {name: approx(values, rel=1e-9) for name, values in pinned.items()}


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        (ModelSelection(("kalmann",)), 'no model "kalmann". Did you mean "kalman"'),
        (ModelSelection(("bradly-terry",)), 'Did you mean "bradley-terry"'),
        (ModelSelection(preset="internationals"), 'Did you mean "international"'),
        (ModelSelection(layers=({"kalman": {"drfit": 1}},)), 'Did you mean "kalman.drift"'),
        (ModelSelection(layers=({"kalman": {"drift": -1}},)), "kalman.drift cannot be -1"),
        (
            ModelSelection(layers=({"ordinal": {"rate": float("nan")}},)),
            "ordinal.rate cannot be nan",
        ),
        (ModelSelection(layers=({"elo": {"margin_step": "nlf"}},)), 'Did you mean "nfl"'),
    ],
)
def test_a_wrong_choice_is_named_with_the_nearest_right_one(choice, message):
    with pytest.raises(RatingsError, match=message):
        choice.over(default_settings())


if __name__ == "__main__":
    with PINNED.open("x", encoding="utf-8") as file:
        pins = {"settings": built_in_settings(), "last_steps": last_steps()}
        print(json.dumps(pins, indent=1, ensure_ascii=False), file=file)
