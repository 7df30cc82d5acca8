"""How much of a pool an event makes the ledger look at."""

import pytest

from stream.codec.batch import read_batch
from stream.ledger.dry_run import DryRun
from stream.ledger.store import MatchStore
from tests.support.events import Run, alias, encoded, fixture, result

SEASON = [
    result(f"{source}{day}{home}", home, away, day=day, source=source)
    for day in range(1, 21)
    for home, away in ("AB", "CD", "EF")
    for source in "xy"
]


@pytest.fixture
def rows_read(monkeypatch):
    sizes, reports = [], MatchStore.reports

    def counting(store, rows):
        sizes.append(len(rows))
        return reports(store, rows)

    monkeypatch.setattr(MatchStore, "reports", counting)
    return sizes


def test_an_alias_among_several_sources_looks_only_at_the_matches_of_its_name(rows_read):
    twice = [result("x", "A", "C", day=25, source="x"), result("y", "a", "C", day=25, source="y")]
    run = Run(SEASON, [fixture("next", "E", "B"), *twice])
    rows_read.clear()
    run.send(alias("a", "A"))
    assert run.view().results == 61
    assert max(rows_read) < 5


def test_a_dry_run_of_an_alias_is_given_only_what_could_refuse_it():
    run = Run(SEASON, [alias(f"old {team}", team) for team in "ABCDEF"])
    trial = DryRun(run.ledger, read_batch(encoded([alias("old A", "C", revision=1)])))
    assert (trial.rejections, trial.register.store.count) == ({}, 0)
    assert set(trial.register.rules.aliases.by_pool[0]) == {"old A"}
    refused = DryRun(run.ledger, read_batch(encoded([alias("A", "old B")])))
    assert "play itself" in refused.rejections[0]


def test_clearing_an_alias_reopens_the_fixture_that_it_settled():
    run = Run([fixture("f", "A", "B", day=2), result("r", "a", "B", day=2)], [alias("a", "A")])
    assert len(run.view().fixtures_of()) == 0
    run.send(alias("a", "a", revision=1))
    assert len(run.view().fixtures_of()) == 1


def test_a_version_made_from_two_reports_settles_a_fixture_whatever_comes_between():
    plain = result("x", "A", "B", source="x")
    fuller = result("y", "A", "B", source="y", competition="Cup")
    run = Run([plain, fuller], [result("1", "A", "B", pool="other")])
    run.send(fixture("f", "A", "B", day=1, source="z"))
    assert len(run.view().fixtures_of()) == 0
