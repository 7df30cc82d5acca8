"""From a request to its model, its results and the way in which they are scored."""

from dataclasses import replace

import numpy as np

from stream.accel.compiled import Array
from stream.analysis.arena.votes import between_two_teams
from stream.columns.matches import LABELS, MISSING
from stream.errors import RatingsError, option
from stream.events.times import UNDATED_DAY, format_time, parse_times
from stream.events.valuations import Scoring, ValuationRequest
from stream.ledger.history import History
from stream.models.bradley_terry import BRADLEY_TERRY
from stream.models.registry import model_of
from stream.models.settings import ModelSelection, as_layer
from stream.valuation.data.cross_validation import cross_validated
from stream.valuation.data.groups import labels_for
from stream.valuation.data.overlap import undisputed
from stream.valuation.data.splits import Split, by_time, on_trusted


def scoring_for(
    request: ValuationRequest, by: str, history: History, trusted: History | None
) -> tuple[Split, Scoring]:
    """The split's history has only the chosen model."""
    are_votes = history.settings.leading_fit is not None
    history = _with_model(history.where(request.where), request)
    name = history.settings.names[0]
    start, until = _time(request.start, "from"), _time(request.until, "until")
    history = _rated_by(name, history if until is None else history.until(until))
    if len(history.matches) < (1 if trusted else 2):
        when = "" if until is None else f" before {format_time(until)}"
        raise RatingsError(
            f'Pool "{history.pool}" has {len(history.matches)} results{when} that {name} rates. '
            "A valuation needs at least one to train on and one to score on."
        )

    if trusted:
        split = on_trusted(history, _rated_by(name, trusted, history))
    elif start is None and (are_votes or name == BRADLEY_TERRY or _is_unordered(history, by)):
        history = between_two_teams(history)
        # A match that two sources report must not be learned from one and scored on the other.
        groups = None if by == "source" and history.reports else labels_for(history, by)
        split = cross_validated(history, groups, request.seed)
    else:
        split = by_time(history, start)
    split = _scorable(split, name, undisputed(trusted or history))
    scoring = Scoring(
        by=by,
        model=name,
        settings=as_layer(history.settings)[name],
        start=_first_scored(split, start),
        until=None if until is None else format_time(until),
        trained_on=split.valued,
        scored_on=split.scored,
        scheme=split.scheme,
    )
    return replace(split, notes=tuple(_notes_on(split, by, start))), scoring


def _with_model(history: History, request: ValuationRequest) -> History:
    """Only the model asked for, or else the first that the settings name, or the pool's."""
    choice = ModelSelection((), request.preset, (request.settings,))
    chosen = request.model or next(iter(request.settings), None)
    chosen = chosen or choice.over(history.settings).names[0]
    return history.choosing(replace(choice, models=(chosen,)), fits=True)


def _rated_by(name: str, history: History, settled: History | None = None) -> History:
    settings = (settled or history).settings
    rates_sides = name in settings and model_of(settings[name]).rates_sides
    return history if rates_sides else between_two_teams(history)


def _is_unordered(history: History, by: str) -> bool:
    """Undated rows that each name a voter or the like. A ladder's undated sheets are in order."""
    times, is_own = history.matches["played_at"], by in history.own_labels and by not in LABELS
    return is_own and times[0] == times[-1] and not history.matches["lineup"].any()


def _scorable(split: Split, name: str, settled: Array) -> Split:
    """`settled` is for the split's last results, which take in all that are scored."""
    settings, matches = split.history.settings, split.history.matches
    split = split.scoring_only(np.append(np.ones(len(matches) - len(settled), bool), settled))
    if not split.folds:
        raise RatingsError(
            "The sources split evenly on every result to score on. Say which to believe, with "
            f"{option('trust')}."
        )
    if name in settings and model_of(settings[name]).scores:
        split = split.scoring_only(matches["home_score"] != MISSING)
    if not split.folds:
        raise RatingsError(
            f"{name} is scored on goals, and no result to score on has any. "
            f"Try {option('model', 'elo')}."
        )
    return split


def _first_scored(split: Split, start: int | None) -> str | None:
    if split.scheme != "later-results":
        return None
    first = format_time(
        split.history.matches["played_at"][split.valued] if start is None else start
    )
    return None if start is None and first == UNDATED_DAY else first


def _notes_on(split: Split, by: str, start: int | None) -> list[str]:
    notes = list(split.notes)
    if split.scheme == "later-results" and start is None:
        since = f", from {first}," if (first := _first_scored(split, None)) else ""
        notes.append(
            f"No {option('start')} was given, so the last fifth of the results{since} was used "
            "for scoring."
        )
    if by == "season" and not split.history.matches["season"][: split.valued].any():
        notes.append("The results name no season, so seasons were told apart by their dates.")
    return notes


def _time(text: str | None, name: str) -> int | None:
    try:
        return None if text is None else parse_times([text])[0]
    except (ValueError, OverflowError):
        raise RatingsError(f'"{name}" is "{text}", not a date such as 2026-07-19.') from None
