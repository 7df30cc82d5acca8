"""Checking and layering the settings of a pool's models."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, TypeAlias

import msgspec

from stream.errors import RatingsError, UnknownNameError, option
from stream.events.inputs import clean_name
from stream.models.bradley_terry import BRADLEY_TERRY, BradleyTerrySettings
from stream.models.contract import own_fields
from stream.models.presets import PRESETS
from stream.models.registry import (
    DEFAULT_MODELS,
    MODELS,
    Missing,
    MissingModelError,
    check_name,
    find_model,
    model_of,
)

Overrides: TypeAlias = Mapping[str, Mapping[str, Any]]
"""Settings as users write them: by the name of a model or a variant, then by setting."""

MAX_MODELS = 32
ARENA_MODELS: Overrides = {BRADLEY_TERRY: {}, "elo": {}}
"""For votes, whose order means nothing."""


class Settings(dict[str, Any]):
    """The checked settings of each streamed model, under its name or its variant's.

    `registry.model_of` gives the model of one.
    """

    fitted: BradleyTerrySettings | None = None
    """Those of `bradley-terry`, if it is chosen. It has no step, so no loop meets it."""

    @property
    def leading_fit(self) -> BradleyTerrySettings | None:
        """`fitted`, unless it is on trial: it then leads the pool's table and forecasts."""
        return None if self.fitted and self.fitted.trial and self else self.fitted

    @property
    def names(self) -> list[str]:
        """Of every model, the leading one first."""
        fitted = [BRADLEY_TERRY] if self.fitted else []
        return [*fitted, *self] if self.leading_fit else [*self, *fitted]

    @property
    def rates_sides(self) -> bool:
        return any(model_of(values).rates_sides for values in self.values())

    def __eq__(self, other: object) -> bool:
        return super().__eq__(other) is True and self.fitted == getattr(other, "fitted", None)

    def __ne__(self, other: object) -> bool:
        return not self == other


def check_settings(models: Overrides) -> Settings:
    """What a user asks of this process, which must have every model."""
    return _in_order({name: _checked(name, models) for name, _ in _entries(models)})


def settings_of_event(models: Overrides) -> Settings:
    """Every process gives a settings event the same verdict, whichever models it has.

    So an event names a user's own model under "model", and is never rejected for that model's
    sake. Where the model is not here or refuses its settings, they are `Missing`.
    """
    if list(models) == [BRADLEY_TERRY]:  # The streamed topics need a streamed model.
        models = {**ARENA_MODELS, **models}
    settings = {}
    for name, values in _entries(models):
        if "model" not in values and name not in (*MODELS, BRADLEY_TERRY):
            advice = UnknownNameError("model", name, MODELS)
            raise RatingsError(f'{advice} Name a variant\'s model, or your own, under "model".')
        model, trial, own = _parts(name, values)
        try:
            settings[name] = _checked(name, models)
        except RatingsError as error:
            if model in (*MODELS, BRADLEY_TERRY):
                raise
            reason = (
                f'The pool is not rated here, as this process cannot run its model "{model}". '
                f"{error} Install the model and restart, or publish settings without it."
            )
            settings[name] = Missing(model=model, trial=trial, values=own, reason=reason)
    return _in_order(settings)


def settings_key(models: Overrides) -> bytes:
    """Equal for two settings events that mean the same, by a rule that needs no user's model."""
    checked = settings_of_event(models)
    entries = {
        name: settings if settings.model in MODELS else _parts(name, models[name])
        for name, settings in checked.items()
    }
    fitted = {BRADLEY_TERRY: checked.fitted} if checked.fitted else {}
    return msgspec.json.encode(entries | fitted, order="sorted")


def why_missing(settings: Mapping[str, Any]) -> str | None:
    """Why this process cannot rate a pool with these settings, if it cannot."""
    return next((s.reason for s in settings.values() if isinstance(s, Missing)), None)


def voting(settings: Mapping[str, Any]) -> list[str]:
    """The names that have a say in the pool's forecast: not those on trial, unless all are."""
    return [name for name in settings if not settings[name].trial] or list(settings)


def _entries(models: Overrides) -> Iterable[tuple[str, Mapping[str, Any]]]:
    if not models:
        raise RatingsError('The settings name no model. Give one, as in {"elo": {}}.')
    if len(models) > MAX_MODELS:
        raise RatingsError(f"A pool can run {MAX_MODELS} models, and this has {len(models):,}.")
    for name, values in models.items():
        if not isinstance(values, Mapping):
            raise RatingsError(f"The settings of {name} must be a table of names and values.")
    return models.items()


def _parts(name: str, values: Mapping[str, Any]) -> tuple[str, bool, dict[str, Any]]:
    """The model, whether it is on trial, and its own settings."""
    own = dict(values)
    model, trial = own.pop("model", name), own.pop("trial", False)
    if not isinstance(model, str) or not isinstance(trial, bool):
        raise RatingsError(f"{name}.model must be a model's name, and {name}.trial true or false.")
    if "model" in values and model != BRADLEY_TERRY:
        check_name(name)
        check_name(model)
    if name in MODELS and name != model:
        raise RatingsError(f'"{name}" is a built-in model, so it cannot name a variant of {model}.')
    return model, trial, own


def _checked(name: str, models: Overrides) -> Any:
    model, trial, own = _parts(name, models[name])
    if name == model == BRADLEY_TERRY:
        elo = _checked("elo", models) if "elo" in models else None
        settings = check_values(name, BradleyTerrySettings, _scale_of(elo) | own)
    else:
        settings = check_values(name, find_model(model).settings, own)
    return msgspec.structs.replace(settings, model=model, trial=trial)


def _scale_of(elo: Any) -> dict[str, float]:
    """What `bradley-terry` takes from the `elo` beside it, unless it is given its own."""
    return {"scale": elo.scale, "initial": elo.initial} if elo else {}


def _in_order(settings: Mapping[str, Any]) -> Settings:
    """By model, with variants after their model's own name, and trials last."""
    places = {model: place for place, model in enumerate(MODELS)}

    def key(name: str) -> tuple[bool, int, bool, str]:
        model = settings[name].model
        return settings[name].trial, places.get(model, len(places)), name != model, name

    ordered = Settings((name, settings[name]) for name in sorted(settings, key=key))
    ordered.fitted = ordered.pop(BRADLEY_TERRY, None)
    return ordered


def _every_model(settings: Settings) -> dict[str, Any]:
    return {name: settings.get(name, settings.fitted) for name in settings.names}


def check_values(model: str, struct: type[Any], values: Mapping[str, Any]) -> Any:
    kinds = {f.name: f.type for f in own_fields(struct)}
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


def default_settings(*, sides: bool = False) -> Settings:
    """Of a pool that has none of its own. `sides` says that it has a match with a lineup."""
    return check_settings({name: {} for name in (*DEFAULT_MODELS, *["skill"] * sides)})


def as_layer(settings: Settings) -> dict[str, dict[str, Any]]:
    """What differs from the defaults, as the `models` of a settings event."""
    layer = {}
    for name, values in _every_model(settings).items():
        defaults = msgspec.structs.asdict(type(values)()) if type(values) is not Missing else {}
        defaults |= {"model": name if name in MODELS else None, "trial": False}
        if name == BRADLEY_TERRY:
            defaults |= {"model": name, **_scale_of(settings.get("elo"))}
        given = msgspec.structs.asdict(values)
        if isinstance(values, Missing):
            given = {"model": values.model, "trial": values.trial, **values.values}
        layer[name] = {key: value for key, value in given.items() if value != defaults.get(key)}
    return layer


def in_full(models: Overrides) -> dict[str, dict[str, Any]]:
    """The `models` of a settings event, with every default filled in."""
    settings = settings_of_event(models)
    full = as_layer(settings)
    for name, values in _every_model(settings).items():
        if not isinstance(values, Missing):
            own = {f.name: getattr(values, f.name) for f in own_fields(type(values))}
            full[name] = {key: value for key, value in full[name].items() if key not in own} | own
    return full


@dataclass(frozen=True)
class ModelSelection:
    """What a user asked for, to be laid over a pool's own settings.

    A preset replaces the pool's settings, and each layer then changes what it names. The models
    are those in `models`, or else all that any of these mention. NAME=MODEL there is a variant.
    """

    models: tuple[str, ...] = ()
    preset: str | None = None
    layers: tuple[Overrides, ...] = ()

    def over(self, settings: Settings) -> Settings:
        if self.preset is not None and self.preset not in PRESETS:
            raise UnknownNameError("preset", self.preset, PRESETS)
        base = as_layer(settings) if self.preset is None else PRESETS[self.preset]
        chosen = {
            name.strip(): {"model": model.strip()} if equals else {}
            for name, equals, model in (choice.partition("=") for choice in self.models)
        }
        asked = merged([chosen, *self.layers])
        layer = merged([base, asked])
        wanted = {name: layer[name] for name in layer if name in asked or not chosen}
        if BRADLEY_TERRY in wanted and "elo" in layer:  # For its scale.
            wanted["elo"] = layer["elo"]
        kept = {n: settings[n] for n in wanted if n in settings and not asked.get(n)}
        if self.preset is None and (reason := why_missing(kept)):
            raise MissingModelError(reason)
        checked = _every_model(check_settings(wanted))
        return _in_order({name: checked[name] for name in checked if name in (chosen or checked)})

    def for_an_arena(self) -> Self:
        """What it comes to over ARENA_MODELS, for a pool that has the defaults."""
        if self.models or self.preset:
            return self
        return replace(self, models=tuple(merged([ARENA_MODELS, *self.layers])))

    def controlling(self, control: str | Sequence[str] | None, anchor: str | None) -> Self:
        """With two settings of `bradley-terry` that have options of their own."""
        controls = [control] if isinstance(control, str) else list(control or ())
        own = {"controls": controls, "anchor": anchor}
        if not (given := {name: value for name, value in own.items() if value}):
            return self
        if self.models and BRADLEY_TERRY not in self.models:
            raise RatingsError(
                f"{option('control' if controls else 'anchor')} belongs to {BRADLEY_TERRY}. "
                f"Add {option('model', BRADLEY_TERRY)}."
            )
        return replace(self, layers=(*self.layers, {BRADLEY_TERRY: given}))


def merged(layers: Iterable[Overrides]) -> Overrides:
    together: dict[str, dict[str, Any]] = {}
    for layer in layers:
        for name, values in layer.items():
            if not isinstance(values, Mapping):
                raise RatingsError(
                    f'The setting "{name}" names no model. Write it as in elo.{name}.'
                )
            held = together.setdefault(name, {})
            if "model" in held and values.get("model", held["model"]) != held["model"]:
                held.clear()
            held.update(values)
    return together
