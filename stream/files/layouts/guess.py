"""Which column holds which field: as a layout or the user says, or else by names and values."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto

from stream.errors import RatingsError, option
from stream.files.formats.grid import Grid
from stream.files.layouts.claims import Claims, are_words
from stream.files.layouts.column_names import FIXTURE_NAMES, ONE_SIDED, WINNER_FIRST, Sides
from stream.files.layouts.derived import with_named_columns
from stream.files.layouts.header import recognised_layout
from stream.files.layouts.other_fields import claim_details, claim_venue
from stream.files.layouts.players import SideColumns, entrant_columns, side_columns
from stream.files.layouts.results import Rival, claim_results
from stream.files.layouts.sides import best_pair, fields_of, pair_candidates
from stream.files.layouts.spec import Derived, LayoutSpec, built_in
from stream.files.options import ReadOptions

_VERSUS = r" (?:vs?\.?|[-–x]) "


class Shape(Enum):
    TWO_SIDES = auto()
    MANY_SIDES = auto()
    ROW_FOR_EACH = auto()


@dataclass(frozen=True)
class Layout:
    sides: Sides
    columns: dict[str, int]
    """Each field's place in the header. A winner is under `home`, and a loser under `away`."""
    mapped: frozenset[str]
    """The fields that the user or a layout placed."""
    spec: LayoutSpec
    shape: Shape = Shape.TWO_SIDES
    players: list[list[str]] = field(default_factory=lambda: [["home"], ["away"]])
    """The fields that name each side."""
    in_order: bool = False
    """The sides are in order of finish."""
    rivals: Sequence[Rival] = ()
    """The pairs of fields that could be the scores, the likeliest first."""

    @property
    def winner_first(self) -> bool:
        return self.sides in WINNER_FIRST

    @property
    def one_sided(self) -> bool:
        return self.sides in ONE_SIDED

    @property
    def is_arena(self) -> bool:
        return self.sides.first.startswith(("model", "left"))


def layout_of(grid: Grid, reading: ReadOptions) -> tuple[Grid, Layout]:
    """The grid gains any columns that the layout works out."""
    known = built_in()[grid.layout] if grid.layout else recognised_layout(grid.header)
    spec: LayoutSpec = reading.layout or known or LayoutSpec()
    if spec == LayoutSpec() and not reading.columns:
        spec = _for_teams_in_one_cell(grid) or spec
    grid, named = with_named_columns(grid, spec, reading.columns)
    claims = Claims(grid.header, named, grid.sample)
    if not spec.guess:
        claims.hide_the_rest()
    layout = _with_sides(claims, grid, spec, reading)
    rivals: list[Rival] = []
    if layout.shape == Shape.TWO_SIDES:
        rivals = claim_results(claims, layout.sides)
    elif layout.shape == Shape.MANY_SIDES:
        claims.claim(("outcome",), ("winner", "winnername", "winners", "wonby"))
    claim_venue(claims, layout.sides, by_row=layout.shape == Shape.ROW_FOR_EACH)
    claim_details(claims, grid.name, reading, two_sided=layout.shape == Shape.TWO_SIDES)
    return grid, replace(layout, columns=claims.columns, rivals=rivals)


def _for_teams_in_one_cell(grid: Grid) -> LayoutSpec | None:
    claims = Claims(grid.header, {}, grid.sample)
    for at in (at for name in FIXTURE_NAMES.split() for at in claims.free(name)):
        cells = claims.filled(at)
        is_so = cells and all(
            len(re.split(_VERSUS, cell)) == 2 and are_words(re.split(_VERSUS, cell))
            for cell in cells
        )
        if is_so and not any(pair_candidates(claims)) and not entrant_columns(claims):
            home, away = (Derived(at + 1, p) for p in (f"^(.+){_VERSUS}", f"{_VERSUS}(.+)$"))
            return LayoutSpec(columns={"home": home, "away": away})
    return None


def _with_sides(claims: Claims, grid: Grid, spec: LayoutSpec, reading: ReadOptions) -> Layout:
    def layout(sides: Sides, **more: object) -> Layout:
        if "winner" in claims.columns:
            claims.columns["outcome"] = claims.columns.pop("winner")
        mapped = frozenset(claims.named) | ({"outcome"} if "winner" in claims.named else set())
        return Layout(sides, claims.columns, mapped, spec, **more)  # type: ignore[arg-type]

    is_by_row = "player" in claims.columns and "opponent" not in claims.columns
    if "player" in claims.columns and not is_by_row:
        claims.columns["team"] = claims.columns.pop("player")
    has_pair = bool({"home", "away", "loser", "opponent", "white"} & claims.columns.keys())
    several = None if has_pair or is_by_row else side_columns(claims)
    if several and not _teams_are_named_too(claims, several, grid.name, reading):
        return layout(several.sides, **_claimed(claims, several))
    if not is_by_row and (pair := best_pair(claims, grid.name)):
        sides, places = pair
        for name in fields_of(sides):
            claims.columns.pop(name, None)
        claims.columns |= {"home": places[0], "away": places[1]}
        return layout(sides)
    if "team" in claims.columns:
        claims.columns["player"] = claims.columns.pop("team")
    has_opponent = any(re.match("opp|against|versus|vs|enemy|rival", name) for name in claims.names)
    if (is_by_row or not has_opponent) and (columns := entrant_columns(claims)):
        claims.columns = columns
        return layout(
            Sides("first", "second", True), shape=Shape.ROW_FOR_EACH, players=[["player"]]
        )
    if grid.headless:
        example = option("columns", {"played_at": 1, "home": 2, "away": 3, "outcome": 4})
        first = ", ".join(f'"{grid.sample(at)[0][:40]}"' for at in range(len(grid.header))[:12])
        raise RatingsError(
            f"{grid.name}: cannot tell which columns hold what, as the header is missing. The "
            f"first row is {first}. Name the columns by position, as in {example}."
        )
    if opponents := [at for sides in ONE_SIDED for at in claims.free(sides.second)]:
        raise RatingsError(
            f"{grid.name}: cannot tell which columns hold the two teams. It names an opponent in "
            f'"{grid.header[opponents[0]]}", but not whose. If a column does, pass '
            f"{option('columns', {'team': 'NAME'})}. If this is one team's own list, "
            f'put team = "NAME" under [constants] in a {option("layout")}.'
        )
    example = option("columns", {"home": "NAME", "away": "NAME"})
    others = "or winner and loser; or home_player1, home_player2 and so on"
    raise unrecognised(grid, "the two teams", f"{example} ({others})")


def _teams_are_named_too(
    claims: Claims, several: SideColumns, name: str, reading: ReadOptions
) -> bool:
    """Then the teams are rated, and their players are only mentioned."""
    players = [at for side in several.players for at in side]
    if claims.has_numbered_fields or len(several.players) > 2:
        return False
    before = dict(claims.columns)
    claims.columns |= {f"player {at}": at for at in players}
    pair = best_pair(claims, name)
    claims.columns = before
    if not pair or (pair[0] in WINNER_FIRST and several.sides not in WINNER_FIRST):
        return False
    if are_words(claims.filled(players[0])) and not are_words(claims.filled(pair[1][0])):
        return False
    first = {"home_player1": claims.header[players[0]]}
    reading.warn(
        f'{name}: the teams in "{claims.header[pair[1][0]]}" were rated, not their players. To '
        f"rate those, name each one's column, as in {option('columns', first)}."
    )
    claims.hide(players)
    return True


def _claimed(claims: Claims, several: SideColumns) -> Mapping[str, object]:
    players = []
    for number, side in enumerate(several.players, 1):
        names = [f"side{number}_player{each}" for each in range(1, len(side) + 1)]
        names[0] = ("home", "away")[number - 1] if number < 3 else names[0]
        claims.columns |= zip(names, side, strict=True)
        players.append(names)
    for word, places in (("score", several.scores), ("place", several.places)):
        claims.columns |= {f"{word}{number}": at for number, at in enumerate(places, 1)}
    shape = Shape.MANY_SIDES if len(players) > 2 else Shape.TWO_SIDES
    return {"players": players, "shape": shape, "in_order": several.in_order}


def unrecognised(grid: Grid, what: str, example: str) -> RatingsError:
    seen = ", ".join(f'"{column[:40]}"' for column in grid.header[:60] if column)
    return RatingsError(
        f"{grid.name}: cannot tell which columns hold {what}. The header has: {seen or 'nothing'}. "
        f"Say which, as in {example}, or describe the file with {option('layout')}."
    )
