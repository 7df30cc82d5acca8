import pytest

from stream.workers import snapshotting


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """Where this test's snapshots go. One is due after every record."""
    monkeypatch.setenv("RATINGS_SNAPSHOTS", str(tmp_path / "snapshots"))
    for name, value in (("FEWEST_RECORDS", 1), ("MOST_RECORDS", 1), ("REST", 0)):
        monkeypatch.setattr(snapshotting, name, value)
    return tmp_path / "snapshots"
