"""Publishing a pool's aliases and settings."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import msgspec
import numpy as np

from stream.codec.batch import read_batch
from stream.errors import RatingsError, SeveralPoolsError, UnknownNameError
from stream.events.inputs import DEFAULT_POOL, Alias, PoolSettings, Sources
from stream.files.lookalikes import unmatched_ratings
from stream.files.options import ReadOptions, checked_name, warn_user
from stream.ledger.dry_run import DryRun
from stream.ledger.ledger import Ledger
from stream.ledger.reports.register import Register
from stream.ledger.view import PoolView, pool_names
from stream.library.sources import choose
from stream.library.writing.writers import Target, looking, writing
from stream.log.connect import DEFAULT_LOG, DEFAULT_PREFIX
from stream.models.settings import ModelSelection, Overrides, Settings, as_layer, default_settings


def alias(
    name: str,
    same_as: str,
    log: Target = DEFAULT_LOG,
    *,
    pool: str | None = None,
    prefix: str = DEFAULT_PREFIX,
) -> Alias | None:
    """Count every match of `name` for `same_as`. An alias to itself clears it.

    Returns the event that was appended, or None if that was already so.
    """
    name, same_as = checked_name("name", name), checked_name("same_as", same_as)
    with writing(log, prefix, create=False) as writer:
        view = PoolView(writer.ledger, _the_pool(writer.ledger, pool))
        held = view.aliases.get(name)
        # Either name may be new, but if both are then one is mistyped.
        teams = view.history(results=False).teams
        if teams and not {name, same_as} & {*teams, *view.aliases}:
            raise UnknownNameError(f'team in pool "{view.name}" called', name, teams)
        if same_as == (held.same_as if held else name):
            return None
        revision = held.revision + 1 if held else 0
        event = Alias(pool=view.name, name=name, same_as=same_as, revision=revision)
        record = msgspec.json.encode(event)
        if rejections := DryRun(writer.ledger, read_batch([record])).rejections:
            raise RatingsError(rejections[0])
        writer.append([record], [view.name])
        return event


def settings(
    log: Target = DEFAULT_LOG,
    *,
    pool: str | None = None,
    model: str | Sequence[str] | None = None,
    preset: str | None = None,
    settings: Overrides | ModelSelection | None = None,
    match_minutes: float | None = None,
    prefix: str = DEFAULT_PREFIX,
    warn: Callable[[str], None] = warn_user,
) -> PoolSettings:
    """Lay a choice over a pool's settings and publish the result, which restates the pool.

    Returns the settings now in force. With no choice, it only reads them. `match_minutes` is the
    length of a match, for forecasts in play.
    """
    choice = choice_in(model, preset, settings)
    choice.over(default_settings())
    only_reads = choice == ModelSelection() and match_minutes is None
    with looking(log, prefix) if only_reads else writing(log, prefix, create=True) as writer:
        name = _the_pool(writer.ledger, pool)
        if pool and only_reads:
            PoolView(writer.ledger, name)
        for warning in unmatched_ratings(_teams_if_any(writer.ledger, name), choice):
            warn(warning)
        if event := settings_event(writer.ledger, name, choice, match_minutes):
            record = msgspec.json.encode(event)
            if refused := read_batch([record]).refused:
                raise RatingsError(refused[0])
            writer.append([record], [name])
            return event
        held, revision = _held_settings(writer.ledger, name)
        minutes = _match_minutes(writer.ledger, name)
        return PoolSettings(
            pool=name, revision=revision or 0, models=as_layer(held), match_minutes=minutes
        )


def trust(
    sources: str | Sequence[str] | None,
    log: Target = DEFAULT_LOG,
    *,
    pool: str | None = None,
    merge: bool | None = None,
    within_hours: float | None = None,
    prefix: str = DEFAULT_PREFIX,
    warn: Callable[[str], None] = warn_user,
) -> Sources | None:
    """Say which sources are right where they differ, the most trusted first, and how they join.

    What is None stays as it is. Returns the event that was appended, or None if all was so.
    """
    from stream.files.event_files import policy_events  # It imports polars, which is slow.

    options = ReadOptions(trust=sources, merge=merge, within_hours=within_hours)
    given = options.policy().trust
    with writing(log, prefix, create=True) as writer:
        name, store = _the_pool(writer.ledger, pool), writer.ledger.store
        rows = store.rows_in(np.flatnonzero(np.array(store.pool_list, object) == name))
        known = {store.labels[label] for label in np.unique(store.matches["source"][rows]).tolist()}
        for source in (source for source in given if known and source not in known):
            unknown = UnknownNameError("source", source, known - {""})
            warn(f"{unknown} It will be trusted if it comes.")
        for event in policy_events(writer.ledger, [name], options):
            writer.append([msgspec.json.encode(event)], [name])
            return event
        return None


def _teams_if_any(ledger: Ledger, pool: str) -> Iterator[list[str]]:
    if pool in ledger.store.pool_numbers:
        yield PoolView(ledger, pool).history(results=False).teams


def choice_in(
    model: str | Sequence[str] | None,
    preset: str | None,
    settings: Overrides | ModelSelection | None,
) -> ModelSelection:
    return settings if isinstance(settings, ModelSelection) else choose(model, preset, settings)


def settings_event(
    ledger: Register, pool: str, choice: ModelSelection, match_minutes: float | None = None
) -> PoolSettings | None:
    """None if the choice changes nothing."""
    held, revision = _held_settings(ledger, pool)
    chosen = choice.over(held)
    if not chosen:  # The streamed topics need a streamed model.
        chosen = replace(choice, models=(*choice.models, "elo")).over(held)
    minutes = _match_minutes(ledger, pool)
    if chosen == held and match_minutes in (None, minutes):
        return None
    revision = 0 if revision is None else revision + 1
    minutes = minutes if match_minutes is None else match_minutes
    return PoolSettings(
        pool=pool, revision=revision, models=as_layer(chosen), match_minutes=minutes
    )


def _held_settings(ledger: Register, pool: str) -> tuple[Settings, int | None]:
    if pool not in ledger.store.pool_numbers:
        return default_settings(), None
    number = ledger.store.pool_numbers[pool]
    event = ledger.rules.settings_events.get(number)
    return ledger.settings_of(number), event.revision if event else None


def _match_minutes(ledger: Register, pool: str) -> float:
    return ledger.rules.minutes_of(ledger.store.pool_numbers.get(pool, -1))


def _the_pool(ledger: Register, pool: str | None) -> str:
    if pool is not None:
        return checked_name("pool", pool)
    pools = pool_names(ledger)
    if len(pools) > 1:
        raise SeveralPoolsError(pools)
    return pools[0] if pools else DEFAULT_POOL
