"""Matches that end when one side reaches a score, such as a best of five."""

from stream.accel.compiled import inline


@inline
def wins_race(point: float, needs: int, other_needs: int) -> float:
    """The chance of getting there first, for a side that wins each point with this chance."""
    term, total = point**needs, 0.0
    for conceded in range(other_needs):
        total += term
        term *= (1.0 - point) * (needs + conceded) / (conceded + 1)
    return min(total, 1.0)


@inline
def point_chance(p_win: float, target: int) -> float:
    """The chance of each point that gives a side this chance of the race."""
    low, high = 0.0, 1.0
    for _ in range(40):
        middle = 0.5 * (low + high)
        low, high = (middle, high) if wins_race(middle, target, target) < p_win else (low, middle)
    return 0.5 * (low + high)
