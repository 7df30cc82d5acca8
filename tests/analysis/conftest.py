import pytest

from tests.support.commands import invoke


@pytest.fixture
def command():
    """Runs `ratings` in this process."""
    return invoke


@pytest.fixture
def results(tmp_path):
    path = tmp_path / "results.csv"
    path.write_text(
        "date,home,away,home_score,away_score\n"
        "2024-01-01,Ash,Birch,2,0\n"
        "2024-01-02,Birch,=Cedar,1,1\n"
        "2024-01-03T19:00:00Z,=Cedar,Ash,0,3\n"
        "2024-01-04,Ash,$D_{$,0,1\n"
        "2024-01-08,Birch,$D_{$,,\n"
        "2024-01-09,=Cedar,$D_{$,,\n"
    )
    return path
