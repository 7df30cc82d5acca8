"""Matches to be forecast, as rows: their teams, their time and their competition."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher, get_close_matches

import numpy as np

from stream.accel.compiled import Array
from stream.analysis.seasons import OFF_SEASON
from stream.columns.matches import blank_matches
from stream.errors import RatingsError, UnknownNameError, option
from stream.events.inputs import clean_name
from stream.events.times import DAY, format_time
from stream.ledger.history import History

_MOST_SLIPS = 2
_MOST_COMPARISONS = 2_000_000


def new_fixtures(
    history: History,
    home: Array | Sequence[int],
    away: Array | Sequence[int],
    *,
    neutral: Array | bool = False,
    played_at: Array | int | None = None,
    competition: Array | int = 0,
) -> Array:
    """Matches between numbered teams. Without a time, they come straight after the last result."""
    fixtures = blank_matches(len(home))
    fixtures["home"], fixtures["away"] = home, away
    fixtures["neutral"], fixtures["competition"] = neutral, competition
    latest = history.matches[-1:] if history.latest is None else history.latest
    last_time, season = latest[["played_at", "season"]][0].item() if len(latest) else (0, 0)
    when = last_time if played_at is None else np.maximum(played_at, last_time)
    fixtures["played_at"] = when
    # With no season of their own they would start a new one, and be pulled to its mean.
    fixtures["season"] = np.where(when - last_time < OFF_SEASON, season, 0)
    return fixtures


def competition_named(history: History, name: str | None) -> int:
    if not name:
        return 0
    if clean_name(name) not in history.labels:
        raise UnknownNameError("competition", name, history.labels[1:])
    return history.labels.index(clean_name(name))


def fixture_between(
    history: History,
    home: str,
    away: str,
    neutral: bool,
    played_at: int | None,
    competition: str | None,
) -> Array:
    first, second = history.team(home), history.team(away)
    if first == second:
        raise RatingsError(f'"{history.teams[first]}" cannot play itself. Name two teams.')
    label = competition_named(history, competition)
    fixture = new_fixtures(
        history, [first], [second], neutral=neutral, played_at=played_at, competition=label
    )
    if played_at is not None and played_at + DAY <= fixture["played_at"][0]:
        raise RatingsError(
            f"There are results up to {format_time(fixture['played_at'][0])}, which is after the "
            f"match. To forecast from an earlier day, pass {option('as_of')}."
        )
    return fixture


def check_distinct(history: History, teams: Iterable[int]) -> None:
    for team, times in Counter(teams).most_common(1):
        if times > 1:
            raise RatingsError(f'"{history.teams[team]}" is named {times} times.')


def with_newcomers(history: History, names: Iterable[str], sure: Collection[str] = ()) -> History:
    """The history with a team for each name that it lacks, and for each that is `sure` to be new.

    Any other name that is a slip or two from a team's is refused, as a likely misspelling.
    """
    known, sure = {*history.teams, *history.aliases}, list(map(clean_name, sure))
    new = [name for name in dict.fromkeys([*sure, *map(clean_name, names)]) if name not in known]
    if not new:
        return history
    for name, meant in likely_slips([name for name in new if name not in sure], known):
        raise RatingsError(
            f'There is no team in pool "{history.pool}" called "{name}". Did you mean '
            f'"{meant}"? If it is a new team, pass {option("newcomers", name)}.'
        )
    return replace(history, teams=[*history.teams, *new])


def likely_slips(new: Sequence[str], known: Collection[str]) -> Iterator[tuple[str, str]]:
    """Each new name that is a slip or two from a known one, with that one."""
    spellings = {_letters(team): team for team in sorted(known)}
    # Among very many names, some are a slip apart by chance.
    are_few = len(new) * len(known) <= _MOST_COMPARISONS
    for name in new:
        letters = _letters(name)
        near = get_close_matches(letters, spellings, cutoff=0.75) if are_few else [letters]
        for other in near:
            if other in spellings and _is_a_slip(letters, other):
                yield name, spellings[other]
                break


def _letters(name: str) -> str:
    """Without case, accents, spaces or punctuation."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", name.casefold()))


def _is_a_slip(one: str, other: str) -> bool:
    shared = sum(block.size for block in SequenceMatcher(None, one, other).get_matching_blocks())
    same_numbers = re.findall(r"\d+", one) == re.findall(r"\d+", other)
    return same_numbers and max(len(one), len(other)) - shared <= _MOST_SLIPS
