"""The part of a forecast that is about one side of players."""

from msgspec import Struct


class SideForecast(Struct, frozen=True, gc=False):
    """With more than two sides, `p_win` leaves out ties, and adds up to 1 over the sides."""

    players: list[str]
    p_win: float
    expected_place: float
