"""Rows with a place or a score for each of several sides, in columns of their own."""

import numpy as np

from stream.accel.compiled import Array
from stream.errors import RatingsError, option
from stream.files.fields.columns import Fields
from stream.files.fields.results.outcomes import Endings
from stream.files.fields.sides.names import Players
from stream.files.fields.sides.places import LOST, WON, places_in, ranked, scores_in


def from_columns(fields: Fields, players: Players) -> tuple[Players, Endings]:
    """For a row with columns such as Player 1, Score 1, Player 2, Score 2, Player 3."""
    layout, entrants = fields.layout, players.entrants
    assert entrants is not None
    sides = range(len(layout.players))
    has_results = layout.in_order or any(f in fields for f in ("score1", "place1", "outcome"))
    if not has_results and fields.unused:
        example = option("columns", {"score1": "NAME", "score2": "NAME", "score3": "NAME"})
        of_two = option("columns", {"home_player1": "NAME", "away_player1": "NAME"})
        raise RatingsError(
            f"{fields.grid.name} names {len(sides)} players or sides in a row, but has no score or "
            f"place for each. Name those columns, as in {example}; or for two sides of players, "
            f"name theirs, as in {of_two}."
        )
    scores = np.array([scores_in(fields, f"score{side + 1}") for side in sides])
    places = np.array([places_in(fields, f"place{side + 1}") for side in sides])
    side, row = entrants["side"].to_numpy(), entrants["row"].to_numpy()
    unnamed = ~(np.isnan(scores) & np.isnan(places)) & (scores != 0)
    cell = side * fields.count + row
    unnamed.put(cell, False)
    fields.refuse(
        unnamed.any(axis=0),
        lambda at: f"Side {np.argmax(unnamed[:, at]) + 1} has a result, but no players.",
    )
    if layout.in_order:
        places[:] = np.arange(1, len(sides) + 1)[:, None]
    elif "outcome" in fields and "place1" not in fields:
        winner = fields["outcome"].spread(
            [players.teams.get(n, -1 - bool(n)) for n in fields.names("outcome")], "i4"
        )
        won = np.zeros(places.shape, bool)
        is_winner = entrants["team"].to_numpy() == winner[row]
        won[side[is_winner], row[is_winner]] = True
        if "score1" in fields:
            best = np.where(won, np.nan_to_num(scores), -np.inf).max(axis=0)
            as_place = option("columns", {"place1": fields.choice("score1")})
            advice = f"If the lowest score wins, pass {as_place}, and so on."
            beaten = won.any(axis=0) & (scores > best).any(axis=0)
            fields.refuse(beaten, "The winner does not have the highest score.", advice)
            places = np.where(won, -np.inf, -scores)  # A tie-break may have settled it.
        else:
            unknown = (winner != -1) & ~won.any(axis=0)
            fields.refuse_cells(unknown, "outcome", "one of the row's players.")
            places = np.where(winner == -1, np.nan, np.where(won, WON, LOST))
    _require_rivals(fields, scores if "score1" in fields else places)
    entrants = entrants.with_columns(place=places.take(cell), score=scores.take(cell), side=cell)
    found, endings = ranked(fields, players.teams, entrants)
    return found._replace(separator=players.separator), endings


def _require_rivals(fields: Fields, results: Array) -> None:
    """Where neighbours always share their result, they are partners."""
    half = len(results) // 2
    alike = [(part == part[:1]).all(axis=0) for part in (results[:half], results[half:])]
    if (
        half > 1
        and len(results) == 2 * half
        and (alike[0] & alike[1]).mean() > 0.8
        and fields.count > 1
    ):
        example = option(
            "columns",
            dict.fromkeys(("home_player1", "home_player2", "away_player1", "home_score"), "NAME"),
        )
        raise RatingsError(
            f"{fields.grid.name}: each half of a row's players has one result, so they seem to be "
            f"two sides. Name the columns of each side, as in {example}."
        )
