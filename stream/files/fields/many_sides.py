"""Matches that give each side a place or a score: in columns of its own, or in a row of its own."""

import re

import numpy as np
import polars as pl

from stream.accel.compiled import Array
from stream.columns.matches import AWAY, DRAW, HOME, MISSING, UNPLAYED, outcomes_of
from stream.errors import RatingsError, option
from stream.events.limits import MAX_PLAYERS, MAX_SCORE, MAX_SIDE_SCORE
from stream.events.times import DAY, LATEST
from stream.files.cells.values import DRAWS, UNREADABLE, flag_in, is_blank
from stream.files.cells.words import NO_PLACE, NOT_STARTED, place_in, plain, venue_in
from stream.files.fields.columns import Fields
from stream.files.fields.names import (
    Players,
    entrants_of,
    refuse_entrants,
    separator_of,
    with_first_players,
)
from stream.files.fields.outcomes import Endings
from stream.files.fields.winners import WORDS
from stream.files.formats.grid import as_text

_WON, _DREW, _LOST = 1.0, 1.5, 2.0
_PLACE, _SCORE = pl.col("place"), pl.col("score")


def from_columns(fields: Fields, players: Players) -> tuple[Players, Endings]:
    """For a row with columns such as Player 1, Score 1, Player 2, Score 2, Player 3."""
    layout, (_, entrants) = fields.layout, entrants_of(fields, players.separator)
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
    scores = np.array([_scores(fields, f"score{side + 1}") for side in sides])
    places = np.array([_places(fields, f"place{side + 1}") for side in sides])
    side, row = entrants["side"].to_numpy(), entrants["row"].to_numpy()
    unnamed = ~(np.isnan(scores) & np.isnan(places)) & (scores != 0)
    unnamed[side, row] = False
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
            places = np.where(winner == -1, np.nan, np.where(won, _WON, _LOST))
    _require_rivals(fields, scores if "score1" in fields else places)
    entrants = entrants.with_columns(place=places[side, row], score=scores[side, row])
    ranked, endings = _ranked(fields, players.teams, entrants)
    return ranked._replace(separator=players.separator), endings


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


def from_rows(fields: Fields, times: Array | None) -> tuple[Players, Endings]:
    """For a row for each player. `fields` is left with one row for each match."""
    separator = separator_of(fields, ["player"])
    teams, entrants = entrants_of(fields, separator)
    places, scores = _places(fields, "place"), _scores(fields, "score")
    if "place" not in fields and "outcome" in fields:
        places = _places_by_outcome(fields)
    elif "place" not in fields and "score" not in fields.layout.mapped:
        _require_that_high_wins(fields)
    shares = fields.numbers("share") if "share" in fields else np.ones(fields.count)
    if "share" in fields:
        shares = np.where(fields["share"].parsed(is_blank, "?"), 1.0, shares)
        fields.refuse_cells(~((shares > 0) & (shares <= 1)), "share", "a number above 0, up to 1.")
    title, nameless = fields.title("player"), ~fields["player"].parsed(bool, "?")
    padding = (nameless & np.isnan(places) & np.isnan(scores)) | (places == NOT_STARTED)
    padding |= fields["player"].parsed(title.__eq__, "?")
    padding |= nameless & (times is not None and times > LATEST)  # Such as a total.
    fields.refuse(nameless, f"{title} is empty, so a side has no players.")
    matches, firsts = _matches(fields, times, padding)
    rows = pl.DataFrame({"match": matches, "place": places, "score": scores, "share": shares})
    rows = rows.with_row_index("row").filter(~padding).fill_nan(None)
    if "place" not in fields:  # Only the winner may be marked.
        rows = rows.with_columns(
            _PLACE.fill_null(pl.when(_PLACE.min() == _WON).then(_LOST).over("match"))
        )
    rows = _with_sides(fields, rows)
    sides = fields["side"].used() if "side" in fields and "venue" not in fields else []
    if sides and all(venue_in(text) >= MISSING for text in sides):
        fields.alias("venue", "side")
    fields.gather(matches, firsts)
    entrants = entrants.select("row", "team").join(rows.cast({"row": pl.Int32}), on="row")
    players, endings = _ranked(fields, teams, entrants)
    return players._replace(separator=separator), endings


def _matches(fields: Fields, times: Array | None, padding: Array) -> tuple[Array, Array]:
    """The match of each row, or −1; and the first row of each match."""
    names = ["match_id"] if "match_id" in fields else [f for f in fields.columns if "group" in f]
    if "match_id" in fields:
        blank = ~fields["match_id"].parsed(bool, "?")
        fields.refuse(blank, f"{fields.title('match_id')} is empty, so it is in no match.")
    keys = {
        name: fields[name].codes
        for name in (*names, "pool", "season", "competition")
        if name in fields
    }
    if times is not None:
        keys["time"] = times // DAY if names else times
    if not names and times is None:
        raise RatingsError(
            f"{fields.grid.name} has a row for each player, but no date or id says which rows "
            f"are one match. Name that column, as in {option('columns', {'match_id': 'NAME'})}."
        )
    frame = pl.DataFrame(keys).with_row_index("row").filter(~padding)
    first = frame.select(pl.col("row").min().over(*keys)).to_series().to_numpy()
    firsts, numbers = np.unique(first, return_inverse=True)
    matches = np.full(fields.count, -1, "i4")
    matches[~padding] = numbers
    if "match_id" in fields and len(np.unique(fields["match_id"].codes[firsts])) < len(firsts):
        fields.alias("group", "match_id")  # They start again each day, so they are no ids.
        fields.drop("match_id")
    return matches, firsts.astype("i8")


def _with_sides(fields: Fields, rows: pl.DataFrame) -> pl.DataFrame:
    """Players share a side only if they share its result: in a race, a team's drivers do not."""
    alone = rows.with_columns(side=pl.col("row").cast(pl.Int32))
    if "side" not in fields:
        _require_one_match_each(fields, rows)
        return alone
    labels = as_text(fields.columns["side"]).str.strip_chars().replace("", None).gather(rows["row"])
    first = pl.col("row").min().over("match", "label")
    side = pl.when(pl.col("label").is_null()).then("row").otherwise(first).cast(pl.Int32)
    rows = rows.with_columns(label=labels).with_columns(side=side).drop("label")
    shared = rows.group_by("side").agg(pl.len(), _PLACE.n_unique(), _SCORE.n_unique())
    shared = shared.filter(pl.col("len") > 1)
    places_differ, scores_differ = (
        2 * (shared[c] > 1).sum() > len(shared) for c in ("place", "score")
    )
    has_places = rows["place"].null_count() < len(rows)
    if places_differ and "side" not in fields.layout.mapped:
        fields.drop("side")
        return alone
    if scores_differ and not has_places:
        raise RatingsError(
            f'{fields.grid.name}: players with the same "{fields.title("side")}" have different '
            f"scores. To rate them one by one, pass {option('columns', {'side': ''})}. To rate "
            f"the sides, name their result, as in {option('columns', {'outcome': 'NAME'})}."
        )
    if scores_differ:  # They are each player's own.
        fields.drop("score")
        return rows.with_columns(score=pl.lit(None, pl.Float64))
    return rows


def _require_one_match_each(fields: Fields, rows: pl.DataFrame) -> None:
    """Two firsts and two seconds are partners, or two matches. Seldom are they ties."""
    counts = rows.drop_nulls("place").group_by("match", "place").len()
    is_doubled = (pl.col("len").min() > 1) & (pl.len() > 1)
    doubled = counts.group_by("match").agg(is_doubled.alias("doubled"))["doubled"]
    if 2 * doubled.sum() > len(doubled) and "side" not in fields.layout.mapped:
        result = fields.choice("place" if "place" in fields else "outcome")
        raise RatingsError(
            f"{fields.grid.name}: in most matches, every place is shared. If those who share one "
            f"are a side, pass {option('columns', {'side': result})}. If the rows are of several "
            f"matches, pass {option('columns', {'match_id': 'NAME'})}. If they are ties, pass "
            f"{option('columns', {'side': ''})}."
        )


def _require_that_high_wins(fields: Fields) -> None:
    is_golf = any(re.search("^(to)?par$|stroke|handicap|hcp|hole", plain(t)) for t in fields.unused)
    if is_golf or any(text.startswith("+") for text in fields["score"].texts):
        low, high = (option("columns", {f: fields.choice("score")}) for f in ("place", "score"))
        raise RatingsError(
            f'{fields.grid.name}: the lowest "{fields.title("score")}" may win, as in golf. If so, '
            f"pass {low}, and if not, {high}."
        )


def _scores(fields: Fields, field: str) -> Array:
    if field not in fields:
        return np.full(fields.count, np.nan)
    scores = fields.numbers(field)
    if not (fits := np.abs(scores) <= MAX_SIDE_SCORE).all():
        unreadable = ~fits & ~fields[field].parsed(is_blank, "?")
        fields.refuse_cells(unreadable, field, "a number.")
    if not fields.columns[field].dtype.is_numeric() and (scores % 1 > 0).any():
        # Among whole numbers, or with a comma, 1.200 may be over a thousand.
        cells = fields[field]
        grouped = cells.parsed(lambda text: bool(re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", text)), "?")
        others = scores[~grouped & ~np.isnan(scores)]
        in_doubt = (len(others) and not (others % 1).any()) or any("," in t for t in cells.texts)
        wanted = "a number that reads one way. Write it with no mark between its thousands."
        fields.refuse_cells(grouped & bool(in_doubt), field, wanted)
    return scores


def _places(fields: Fields, field: str) -> Array:
    if field not in fields:
        return np.full(fields.count, np.nan)
    places = fields[field].parsed(place_in, "f8")
    fields.refuse_cells(places == NO_PLACE, field, "a place such as 1, 2nd or DNF.")
    return places


def _places_by_outcome(fields: Fields) -> Array:
    def place(text: str) -> float:
        if is_blank(text):
            return np.nan
        if plain(text) in WORDS[HOME] - {"h", "home"} or flag_in(text) == 1:
            return _WON
        if plain(text) in WORDS[AWAY] - {"a", "away"} or flag_in(text) == 0:
            return _LOST
        return _DREW if DRAWS.fullmatch(text.lower()) else UNREADABLE

    cells = fields["outcome"]
    places = cells.parsed(
        lambda text: _DREW if re.fullmatch("[Tt]", text) and "L" in cells.texts else place(text),
        "f8",
    )
    if (places == UNREADABLE).any():  # It may name the winner in each row.
        texts = [as_text(fields.columns[f]) for f in ("outcome", "player", "side") if f in fields]
        is_winner = np.logical_or.reduce([texts[0].eq_missing(t).to_numpy() for t in texts[1:]])
        if is_winner.any():
            return np.where(is_winner, _WON, np.where(places == UNREADABLE, np.nan, places))
    fields.refuse_cells(places == UNREADABLE, "outcome", "an outcome such as win, draw or loss.")
    return places


def _ranked(
    fields: Fields, teams: dict[str, int], entrants: pl.DataFrame
) -> tuple[Players, Endings]:
    """Checks each match's sides, and numbers their places from 1."""
    entrants = entrants.fill_nan(None).filter(_PLACE.ne_missing(NOT_STARTED))
    # Sides go in order of name, so that a mended place changes nothing else about its match.
    is_race = pl.col("side").n_unique().over("match") > 2
    by_name = pl.struct(pl.col("team").min().over("match", "side"), "side").rank("dense")
    entrants = entrants.with_columns(
        side=pl.when(is_race).then(by_name.cast(pl.Int32)).otherwise("side")
    )
    players, names = with_first_players(fields, teams, entrants), list(teams)
    assert players.entrants is not None
    entrants = players.entrants
    opens = (pl.col("match").diff() != 0) | (pl.col("side").diff() != 0)
    entrants = entrants.with_columns(opens=opens.fill_null(True))

    def refuse(frame: pl.DataFrame, is_bad: pl.Expr, problem: str) -> None:
        refuse_entrants(fields, frame, is_bad, lambda e: problem.format(f'"{names[e["team"]]}"'))

    differs = _PLACE.ne_missing(_PLACE.shift()) | _SCORE.ne_missing(_SCORE.shift())
    refuse(
        entrants, differs & ~pl.col("opens"), "{} has not the same result as the rest of the side."
    )
    sides = entrants.filter("opens")
    counts = np.bincount(sides["match"].to_numpy(), minlength=fields.count)
    fields.refuse(counts < 2, "A match needs at least two sides.")
    too_many = np.bincount(entrants["match"].to_numpy(), minlength=fields.count) > MAX_PLAYERS
    fields.refuse(too_many, f"The match has more than {MAX_PLAYERS:,} players, which is the limit.")
    has_place = _PLACE.is_not_null().any().over("match")
    lacks_score = _SCORE.is_null().any().over("match")
    refuse(
        sides, _PLACE.is_null() & has_place, "{} has no place, and others in the match have one."
    )
    some_score = _SCORE.is_not_null().any().over("match")
    refuse(
        sides,
        _SCORE.is_null() & some_score & ~has_place,
        "{} has no score, and others in the match have one.",
    )
    sides = sides.with_columns(
        score=pl.when(~lacks_score).then(_SCORE),
        place=pl.coalesce(_PLACE, -_SCORE).rank("min").over("match").cast(pl.Int32),
    )
    in_order = sides.sort("match", "place")
    follows = pl.col("match").diff() == 0
    is_against = (_SCORE.diff() > 0) | ((_PLACE.diff() == 0) & (_SCORE.diff() != 0))
    faults = len(fields.faults)
    refuse(in_order, follows & is_against, "The place of {} contradicts the scores.")
    advice = f"To go by the places alone, pass {option('columns', {'score': ''})}."
    fields.faults[faults:] = [fault._replace(advice=advice) for fault in fields.faults[faults:]]
    number = entrants["opens"].cum_sum() - 1
    entrants = entrants.with_columns(sides[name].gather(number) for name in ("place", "score"))
    return players._replace(entrants=entrants), _first_two(sides, counts)


def _first_two(sides: pl.DataFrame, counts: Array) -> Endings:
    places, scores = np.zeros((2, len(counts)), "i4"), np.full((2, len(counts)), np.nan)
    sides = sides.filter(pl.col("side") < 2)
    at = sides["side"].to_numpy(), sides["match"].to_numpy()
    places[at], scores[at] = sides["place"].fill_null(0).to_numpy(), sides["score"].to_numpy()
    outcome = np.where(places[0] > 0, outcomes_of(-places[0], -places[1]), UNPLAYED).astype("i1")
    are_counts = ((scores >= 0) & (scores <= MAX_SCORE) & (scores == np.floor(scores))).all(axis=0)
    are_counts &= (counts == 2) & ((scores[0] == scores[1]) == (outcome == DRAW))
    home, away = np.where(are_counts, scores, MISSING).astype("i4")
    return Endings(home, away, outcome, np.full(len(counts), MISSING, "i1"), counts < 0)
