"""How each two-sided row ended: from two scores, one score, a winner's name or a word."""

from typing import NamedTuple

import numpy as np

from stream.accel.compiled import Array
from stream.columns.faults import outcome_faults
from stream.columns.matches import AWAY, DRAW, HOME, MISSING, UNPLAYED, outcomes_of
from stream.errors import RatingsError, option
from stream.files.cells.values import (
    CALLED_OFF,
    DRAWS,
    UNREADABLE,
    absence_in,
    flag_in,
    is_blank,
)
from stream.files.cells.words import DRAWN, FINAL, IN_PLAY, RETIRED, WAITING, plain
from stream.files.fields.columns import Fields
from stream.files.fields.results.result_columns import require_fixtures, settle_columns
from stream.files.fields.results.scores import scores_of
from stream.files.fields.results.statuses import mention_notes, refuse_unknown, statuses_of
from stream.files.fields.results.winners import outcomes_in, stated_outcomes
from stream.files.fields.sides.names import Players, against_nobody
from stream.files.formats.grid import in_blocks
from stream.files.layouts.column_names import CHESS, SCORES
from stream.files.layouts.results import OUTCOMES

_LEVEL_BUT_WON = 4


class Endings(NamedTuple):
    home_score: Array
    away_score: Array
    outcome: Array
    """UNPLAYED for a fixture."""
    shootout: Array
    called_off: Array


def endings_of(fields: Fields, players: Players) -> Endings:
    cell = settle_columns(fields)
    has_scores = bool(cell) or "home_score" in fields
    stated = _stated(fields, players, beside_scores=has_scores, cell=cell)
    home, away, shootout, *_ = scores_of(fields, stated, cell)
    if shootout is None:
        shootout = np.full(fields.count, MISSING, "i1")
    if fields.layout.winner_first:
        stated = np.where((home == away) & (home >= 0), DRAW, stated)
        if "home_score" in fields and ("venue" in fields or "tie" in fields.layout.sides.first):
            # A season's schedule lists the games to come under the same titles.
            stated = np.where((home == MISSING) & (stated == HOME), MISSING, stated)
    elif has_scores and "home_win" in fields and "outcome" not in fields:
        shootout = _checked_by_flags(fields, home, away, shootout)
    elif (
        has_scores
        and "outcome" in fields
        and (plain(fields.title("outcome")) not in ("outcome", "ftr") or OUTCOMES[1] in fields)
    ):
        # The winner of a level match won its shoot-out.
        level = (home == away) & (home >= 0) & np.isin(stated, (HOME, AWAY))
        shootout, stated = np.where(level, stated, shootout), np.where(level, DRAW, stated)
    _require_telling_scores(fields, home, shootout, cell)
    if "shootout" in fields:
        named = outcomes_in(fields, "shootout", players, beside_scores=False)
        wanted = "one of the row's two teams, a side or the score of the shoot-out."
        fields.refuse_cells(
            (named == UNREADABLE) & fields["shootout"].parsed(flag_in, "?"), "shootout", wanted
        )
        shootout = np.where(np.isin(named, (HOME, AWAY)), named, shootout)

    called_off, cleared = against_nobody(fields), []
    if "score" in fields and not cell:
        called_off |= fields["score"].parsed(absence_in, "i1") == CALLED_OFF
    for column in (home, away, stated):
        if column.min(initial=0) < MISSING:
            called_off |= column == CALLED_OFF
            column = np.maximum(column, MISSING)
        cleared.append(column)
    home, away, stated = cleared
    if (statuses := statuses_of(fields)) is not None:
        called_off |= (statuses == CALLED_OFF) | ((statuses == RETIRED) & (stated == MISSING))
        home, away, stated = _by_status(fields, statuses, home, away, stated)
    outcome = np.empty(fields.count, "i1")

    def decide(rows: slice) -> None:
        by_score = outcomes_of(home[rows], away[rows])
        outcome[rows] = np.where(home[rows] == MISSING, stated[rows], by_score)

    in_blocks(decide, fields.count)
    ignored = option("columns", dict.fromkeys(["score"] if cell else SCORES, ""))
    for mask, reason in outcome_faults(home, away, stated, outcome, played=False):
        fields.refuse(mask, reason, f"If those are not the scores, pass {ignored}.")
    outcome[outcome == MISSING] = UNPLAYED
    if "note" in fields:
        mention_notes(fields, (outcome != UNPLAYED) & ~called_off & (shootout == MISSING))
    if not has_scores and "outcome" in fields:
        _mention_blank_winners(fields, outcome, called_off)
    return Endings(home, away, outcome, shootout, called_off)


def _stated(fields: Fields, players: Players, *, beside_scores: bool, cell: str | None) -> Array:
    """The outcome as some column other than the scores gives it."""
    if fields.layout.winner_first:
        stated = np.full(fields.count, HOME, "i1")
        for field in filter(fields.__contains__, ("draw", *OUTCOMES)):
            cells = fields[field]
            is_draw = [bool(DRAWS.fullmatch(text.lower())) for text in cells.texts]
            flags = [field == "draw" and flag_in(text) == 1 for text in cells.texts]
            stated[cells.spread(is_draw, "?") | cells.spread(flags, "?")] = DRAW
            stated[cells.parsed(absence_in, "i1") == CALLED_OFF] = CALLED_OFF
        return stated
    if "outcome" in fields and cell != "outcome":
        stated = stated_outcomes(fields, players, beside_scores=beside_scores)
        if "draw" in fields:
            stated[(stated == MISSING) & (fields["draw"].parsed(flag_in, "i1") == 1)] = DRAW
        return stated
    if "home_win" in fields and not beside_scores:
        return _from_flags(fields)
    if not beside_scores:
        require_fixtures(fields)
    return np.full(fields.count, MISSING, "i1")


def _require_telling_scores(fields: Fields, home: Array, shootout: Array, cell: str | None) -> None:
    """Where most matches are level and yet have a winner, the numbers are something else."""
    names = [cell] if cell and "home_score" not in fields else SCORES
    has_penalties = {"penalties", "home_penalties", "shootout"} & fields.columns.keys()
    has_winners = "home_win" in fields or ("outcome" in fields and cell != "outcome")
    if has_penalties or not has_winners or fields.layout.mapped & {*names}:
        return
    won = np.count_nonzero(shootout != MISSING)
    if won >= _LEVEL_BUT_WON and 2 * won > np.count_nonzero(home >= 0):
        ignored = option("columns", dict.fromkeys(names, ""))
        kept = option("columns", {name: fields.choice(name) for name in names})
        raise RatingsError(
            f'{fields.grid.name}: most matches have a winner, though "{fields.title(names[0])}" '
            f"makes them level. If those are not the scores, pass {ignored}. If shoot-outs settled "
            f"them, pass {kept}."
        )


def _by_status(
    fields: Fields, statuses: Array, home: Array, away: Array, stated: Array
) -> tuple[Array, Array, Array]:
    has_result = (home != MISSING) | (stated != MISSING)
    refuse_unknown(fields, has_result & (statuses == UNREADABLE))
    unfinished = np.isin(statuses, (WAITING, IN_PLAY))
    has_begun = (statuses == IN_PLAY) | (home > 0) | (away > 0) | (stated != MISSING)
    fields.warn_of(unfinished & has_begun, "did not rate {} still in play or not yet final")
    # Sites give a chess game that was drawn no winner.
    is_chess = (
        fields.layout.sides in CHESS
        and "outcome" in fields
        and "winner" in plain(fields.title("outcome"))
    )
    drawn = ~has_result & ((statuses == DRAWN) | ((statuses == FINAL) & is_chess))
    if "status" in fields:
        lost = ~has_result & ~drawn & (statuses == FINAL)
        fields.warn_of(lost, f'found no result in {{}} that "{fields.title("status")}" calls final')
    if fields.layout.winner_first:
        drawn |= statuses == DRAWN
    scoreless = unfinished | (statuses == RETIRED)
    stated = np.where(unfinished, MISSING, np.where(drawn, DRAW, stated))
    return np.where(scoreless, MISSING, home), np.where(scoreless, MISSING, away), stated


def _mention_blank_winners(fields: Fields, outcome: Array, called_off: Array) -> None:
    """Among results, and in a file with no draws, they may be its draws."""
    blank, played = (outcome == UNPLAYED) & ~called_off, np.flatnonzero(outcome != UNPLAYED)
    if len(played) and not (outcome == DRAW).any() and "status" not in fields:
        blank[: played[0]] = blank[played[-1] :] = False
        blank &= fields["outcome"].parsed(is_blank, "?") & fields["home"].parsed(bool, "?")
        advice = (
            f'If that means a draw, put "" = "draw" under [values.outcome] in a {option("layout")}.'
        )
        fields.warn_of(
            blank, f'took {{}} with no "{fields.title("outcome")}" as unplayed\n{advice}'
        )


def _from_flags(fields: Fields) -> Array:
    """A column for each outcome. Where none is set, the outcome is the one with no column."""
    stated = np.full(fields.count, MISSING, "i1")
    rest = AWAY if "away_win" not in fields else DRAW if "draw" not in fields else MISSING
    stated[~fields["home_win"].parsed(is_blank, "?")] = rest
    count = np.zeros(fields.count, "i1")
    for field, outcome in (("home_win", HOME), ("away_win", AWAY), ("draw", DRAW)):
        if field in fields:
            flags = fields[field].parsed(flag_in, "i1")
            fields.refuse_cells(flags == UNREADABLE, field, "true or false.")
            stated[flags == 1] = outcome
            count += flags == 1
    fields.refuse(count > 1, "It is marked with more than one outcome.")
    return stated


def _checked_by_flags(fields: Fields, home: Array, away: Array, shootout: Array) -> Array:
    """In some games, the side with more kills or runs may lose. Returns the shoot-outs."""
    given, advice = (home >= 0) & (away >= 0), option("columns", dict.fromkeys(SCORES, ""))
    for field, side, lead in (("home_win", HOME, home - away), ("away_win", AWAY, away - home)):
        if field in fields:
            won = fields[field].parsed(
                lambda text: MISSING if is_blank(text) else flag_in(text), "i1"
            )
            wrong = given & (((won == 1) & (lead < 0)) | ((won == 0) & (lead > 0)))
            reason = (
                f"{fields.title(field)} contradicts the score. To go by it alone, pass {advice}."
            )
            fields.refuse(wrong, reason)
            shootout = np.where(given & (won == 1) & (lead == 0), side, shootout)
    return shootout
