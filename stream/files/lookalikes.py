"""Names that are probably one team, misspelt."""

import re
import shlex
import unicodedata
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping

import numpy as np

from stream.errors import UnknownNameError
from stream.ledger.appearances import appearances
from stream.ledger.history import History
from stream.models.settings import ModelSelection, merged

_RARE = 2
_TIMES_COMMONER = 10
_CLUB_SIZE, _TIMES_COMMONER_IN_A_CLUB = 100, 3
_SHORTEST = 5
_MOST_TEAMS = 20_000
_MOST_WARNINGS = 5


def lookalike_warnings(
    history: History, logged: Mapping[str, int] | None = None, aliased: Container[str] = ()
) -> Iterator[str]:
    """`logged` has the results of each team in the log that the history is about to join."""
    own, logged = len(history.teams), logged or {}
    if max(own, len(logged)) > _MOST_TEAMS:
        return  # Among so many, some names are a letter apart by chance.
    counts = dict(zip(history.teams, history.played.tolist(), strict=True))
    counts |= {team: max(played, counts.get(team, 0)) for team, played in logged.items()}
    count, teams, played = 0, list(counts), list(counts.values())
    for rare, common in _candidates(teams, played):
        names = teams[rare], teams[common]
        if min(rare, common) >= own or any(name in aliased for name in names):
            continue
        if count < _MOST_WARNINGS and not _have_met(history, rare, common):
            count += 1
            yield (
                f'"{names[0]}" ({played[rare]:,} played) looks like "{names[1]}" '
                f"({played[common]:,}). Both were kept. If they are one team, mend the file, or "
                f"add an alias to the log: ratings alias {shlex.join(names)}"
            )


def unmatched_ratings(rosters: Iterable[Iterable[str]], choice: ModelSelection) -> Iterator[str]:
    """A starting rating under a misspelt name would be ignored. `rosters` has each pool's teams."""
    teams = set[str]()
    for model, values in merged(choice.layers).items():
        if not isinstance(given := values.get("initial_ratings"), Mapping):
            continue
        if not (teams := teams.union(*rosters)):
            return
        unknown = sorted(map(str, given.keys() - teams))
        for name in unknown[:_MOST_WARNINGS]:
            yield f"{model}.initial_ratings: {UnknownNameError('team', name, teams)}"
        if rest := unknown[_MOST_WARNINGS:]:
            yield f"{model}.initial_ratings has {len(rest):,} more names that match no team."


def _candidates(teams: list[str], played: list[int]) -> Iterator[tuple[int, int]]:
    """Names that differ only in case, accents or punctuation; then rare slips of common names."""
    folded = [_folded(name) for name in teams]
    commonest: dict[str, int] = {}
    for team in sorted(range(len(teams)), key=lambda team: (-played[team], len(teams[team]))):
        if (other := commonest.setdefault(folded[team], team)) != team and folded[team]:
            yield team, other
    long_enough = [team for name, team in commonest.items() if len(name) >= _SHORTEST]
    rare = defaultdict[str, list[int]](list)
    for team in long_enough:
        if played[team] <= _RARE:
            for slip in _slips(folded[team]):
                rare[slip].append(team)
    # The fewer the names, the less likely that two are a letter apart by chance.
    times = _TIMES_COMMONER_IN_A_CLUB if len(teams) <= _CLUB_SIZE else _TIMES_COMMONER
    for team in long_enough if rare else ():
        if played[team] >= times:
            near = {other for slip in _slips(folded[team]) for other in rare.get(slip, ())}
            for other in sorted(near):
                numbers = (re.findall(r"\d+", teams[t]) for t in (team, other))
                if played[team] >= times * played[other] and next(numbers) == next(numbers):
                    yield other, team


def _folded(name: str) -> str:
    return re.sub(
        r"[-–.'’\s\u0300-\u036f\u200b-\u200f\ufeff]",
        "",
        unicodedata.normalize("NFKD", name.casefold()),
    )


def _slips(name: str) -> set[str]:
    """Two names one slip apart share one of these."""
    return {name, *(name[:at] + name[at + 1 :] for at in range(len(name)))}


def _have_met(history: History, one: int, other: int) -> bool:
    teams, matches = appearances(history.matches, history.lineups)
    return bool(np.isin(matches[teams == one], matches[teams == other]).any())
