"""Checking and layering the settings of a pool's models."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import msgspec

from stream.errors import RatingsError, UnknownNameError
from stream.events.inputs import clean_name
from stream.models.presets import PRESETS
from stream.models.registry import DEFAULT_MODELS, MODELS

Overrides: TypeAlias = Mapping[str, Mapping[str, Any]]
"""Settings as users write them: by model, then by name."""
Settings: TypeAlias = dict[str, Any]
"""The checked settings struct of each chosen model."""

BRADLEY_TERRY = "bradley-terry"
"""The one model that is a query over a history, and is not streamed."""


def check_settings(models: Overrides) -> Settings:
    if not models:
        raise RatingsError('The settings name no model. Give one, as in {"elo": {}}.')
    for name in models:
        if name == BRADLEY_TERRY:
            raise RatingsError(
                f"{name} fits all results at once, so it can neither run live nor forecast. "
                f"Get its table with `ratings replay --model {name}`, or choose from: "
                f"{', '.join(MODELS)}."
            )
        if name not in MODELS:
            raise UnknownNameError("model", name, [*MODELS, BRADLEY_TERRY])
    return {n: check_values(n, MODELS[n].settings, models[n]) for n in MODELS if n in models}


def check_values(model: str, struct: type[Any], values: Mapping[str, Any]) -> Any:
    if not isinstance(values, Mapping):
        raise RatingsError(f"The settings of {model} must be a table of names and values.")
    kinds = {f.name: f.type for f in msgspec.structs.fields(struct)}
    checked = {}
    for name, value in values.items():
        if name not in kinds:
            raise UnknownNameError("setting", f"{model}.{name}", (f"{model}.{k}" for k in kinds))
        try:
            checked[name] = msgspec.convert(_with_clean_keys(value), kinds[name])
        except msgspec.ValidationError as error:
            choices = getattr(getattr(kinds[name], "__origin__", None), "__args__", ())
            if choices and all(isinstance(choice, str) for choice in choices):
                raise UnknownNameError(f"{model}.{name}", str(value), choices) from None
            raise RatingsError(f"{model}.{name} cannot be {value!r:.80}: {error}.") from None
    return struct(**checked)


def _with_clean_keys(value: Any) -> Any:
    if not isinstance(value, Mapping):
        return value
    return {clean_name(str(key)): _with_clean_keys(inner) for key, inner in value.items()}


def default_settings() -> Settings:
    return check_settings({name: {} for name in DEFAULT_MODELS})


def as_layer(settings: Settings) -> dict[str, dict[str, Any]]:
    """What differs from the defaults, as the `models` of a settings event."""
    layer = {}
    for model, values in settings.items():
        defaults = MODELS[model].settings()
        layer[model] = {
            name: value
            for name, value in msgspec.structs.asdict(values).items()
            if value != getattr(defaults, name)
        }
    return layer


@dataclass(frozen=True)
class ModelSelection:
    """What a user asked for, to be laid over a pool's own settings.

    A preset replaces the pool's settings, and each layer then changes what it names. The models
    are those in `models`, or else all that any of these mention.
    """

    models: tuple[str, ...] = ()
    preset: str | None = None
    layers: tuple[Overrides, ...] = ()

    def over(self, settings: Settings) -> Settings:
        if self.preset is not None and self.preset not in PRESETS:
            raise UnknownNameError("preset", self.preset, PRESETS)
        base = as_layer(settings) if self.preset is None else PRESETS[self.preset]
        layer = merged([base, *self.layers, {name: {} for name in self.models}])
        checked = check_settings(layer)
        return {name: checked[name] for name in checked if name in (self.models or checked)}


def merged(layers: Iterable[Overrides]) -> Overrides:
    together: dict[str, dict[str, Any]] = {}
    for layer in layers:
        for model, values in layer.items():
            if not isinstance(values, Mapping):
                raise RatingsError(
                    f'The setting "{model}" names no model. Write it as in elo.{model}.'
                )
            together.setdefault(model, {}).update(values)
    return together
