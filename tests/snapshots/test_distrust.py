"""A snapshot that might be wrong is ignored, and one that cannot be saved is not missed."""

import dataclasses
import os
import shutil
import sqlite3
import stat
import time
from contextlib import closing

import pytest

import stream
from stream import open_log
from stream.columns import interner
from stream.ledger.ledger import Ledger
from stream.log.snapshots import cache, file
from stream.log.snapshots import folder as snapshot_folder
from stream.log.snapshots.cache import Snapshot, SnapshotCache
from stream.models import registry
from stream.workers.follower import Follower, writer_for
from tests.support.events import Run, encoded, result, settings

RESULTS = [result(n, "ABC"[n % 3], "D", n % 4, 1) for n in range(30)]


def write(path, events):
    with open_log(path) as log:
        writer_for(log).append(encoded(events), [])


def loaded(path):
    with open_log(path) as log:
        return SnapshotCache(log).load(log.end_of_inputs)


def table(path):
    with open_log(path) as log:
        follower = Follower(log)
        follower.catch_up()
        with follower.view("default") as view:
            return view.standings()


@pytest.fixture
def path(tmp_path):
    write(tmp_path / "ratings.db", RESULTS)
    assert loaded(tmp_path / "ratings.db").positions == {0: 30}
    return tmp_path / "ratings.db"


@pytest.fixture
def snapshot(path, folder):
    [only] = folder.glob("*.snapshot")
    return only


def flip(snapshot, at):
    with snapshot.open("r+b") as opened:
        opened.seek(at)
        byte = opened.read(1)[0]
        opened.seek(at)
        opened.write(bytes([byte ^ 1]))


@pytest.mark.parametrize("share", [0, 0.0001, 0.01, 0.5, 0.999])
@pytest.mark.parametrize("damage", [flip, os.truncate])
def test_a_damaged_one_is_ignored_and_replaced(path, snapshot, damage, share):
    at = int(share * snapshot.stat().st_size)
    if damage is flip:  # The gaps that align the arrays are never read.
        content = snapshot.read_bytes()
        at = max(at for at in range(at + 1) if content[at])
    damage(snapshot, at)
    assert loaded(path) is None
    assert table(path) == Run(RESULTS).view().standings()
    assert loaded(path)


def test_the_arrays_are_read_only_when_the_file_or_the_machine_has_changed(
    path, snapshot, monkeypatch
):
    checks, check = [], file.MappedFile.check_arrays
    monkeypatch.setattr(file.MappedFile, "check_arrays", lambda self: checks.append(check(self)))
    assert loaded(path) and len(checks) == 0
    snapshot.touch()
    assert loaded(path) and loaded(path) and len(checks) == 1
    uptime_s = time.monotonic()
    monkeypatch.setattr(snapshot_folder.time, "monotonic", lambda: uptime_s - 60)
    assert loaded(path) and len(checks) == 2


def test_one_of_another_log_is_ignored_even_under_this_logs_name(path, snapshot, folder, tmp_path):
    write(tmp_path / "other.db", RESULTS)
    [foreign] = set(folder.glob("*.snapshot")) - {snapshot}
    foreign.replace(snapshot)
    assert loaded(path) is None


def test_one_from_after_a_restored_backup_is_ignored_however_the_log_then_grows(
    path, tmp_path, monkeypatch
):
    shutil.copy(path, tmp_path / "backup.db")
    write(path, [result("lost", "A", "B"), result("last", "A", "C")])
    shutil.copy(tmp_path / "backup.db", path)
    assert loaded(path) is None
    others = [result("other", "B", "A"), result("last", "A", "C")]
    with monkeypatch.context() as patch:
        patch.setenv("RATINGS_SNAPSHOTS", "off")
        write(path, others)
    assert loaded(path) is None
    assert table(path) == Run(RESULTS + others).view().standings()


def test_one_that_other_code_made_is_ignored(path, monkeypatch):
    monkeypatch.setattr(cache, "CODE_VERSION", "the next release")
    assert loaded(path) is None


def test_one_is_ignored_when_a_users_model_comes_changes_or_goes(path, monkeypatch):
    monkeypatch.setattr(registry, "_registered", {})
    write(path, [settings({"mine": {"model": "mine"}})])
    assert loaded(path)
    mine = dataclasses.replace(registry.MODELS["poisson"], name="mine")
    for model in (mine, dataclasses.replace(mine, start_teams=lambda *_: {"rating": 1.0})):
        stream.register(model)
        assert loaded(path) is None
        assert {row.model for row in table(path)} == {"mine"}
        assert loaded(path)
    del registry._registered["mine"]
    assert loaded(path) is None


def test_a_process_with_another_salt_finds_the_same_ids(path, monkeypatch):
    monkeypatch.setattr(interner, "_SEED", interner._SEED + 1)
    write(path, RESULTS)
    assert table(path) == Run(RESULTS).view().standings()


def test_a_frozen_pool_is_not_left_out_of_one(path, monkeypatch):
    update = Ledger._update

    def faulty(self, batch, outbox):
        if "cursed" in batch.pools():
            raise ZeroDivisionError
        return update(self, batch, outbox)

    with monkeypatch.context() as patch:
        patch.setattr(Ledger, "_update", faulty)
        write(path, [result("m", "A", "B", pool="cursed"), result("more", "A", "B")])
    assert loaded(path).positions == {0: 30}


def test_what_a_transaction_took_back_is_not_in_one(path):
    with open_log(path) as log, pytest.raises(ZeroDivisionError):
        writer = writer_for(log)
        with writer.exclusive():
            writer.append(encoded([result("undone", "A", "B")]), [])
            raise ZeroDivisionError
    assert loaded(path).positions == {0: 30}


def test_verify_does_not_trust_one(path):
    with open_log(path) as log:
        SnapshotCache(log).save(Snapshot(Run(RESULTS[1:]).ledger, {0: 30}))
        assert stream.verify(log).differences == []
        writer_for(log).catch_up()  # It takes the forgery up, and publishes its ratings.
        assert stream.verify(log).differences


def test_a_table_that_was_changed_behind_one_is_still_mended(path):
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("DELETE FROM table_rows WHERE key = (SELECT min(key) FROM table_rows)")
    with open_log(path) as log:
        writer_for(log).catch_up()
        assert stream.verify(log).differences == []


def test_they_are_private_and_one_that_others_could_write_is_ignored(path, snapshot, folder):
    assert {stat.S_IMODE(p.stat().st_mode) for p in folder.iterdir()} == {0o600}
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    snapshot.chmod(0o666)
    assert loaded(path) is None


def test_a_folder_that_cannot_be_made_costs_only_time(tmp_path, folder):
    folder.write_text("a file is in the way")
    write(tmp_path / "ratings.db", RESULTS)
    assert table(tmp_path / "ratings.db") == Run(RESULTS).view().standings()


def test_a_disk_that_fills_leaves_the_last_one_and_no_draft(path, folder, monkeypatch):
    def fill(self, opened):
        opened.write(b"half")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(file.Contents, "write_to", fill)
    write(path, [result("more", "A", "B")])
    assert loaded(path).positions == {0: 30}
    assert len(list(folder.iterdir())) == 2


def test_the_folder_keeps_within_its_bound_and_spares_what_is_not_its_own(
    path, snapshot, folder, tmp_path, monkeypatch
):
    monkeypatch.setattr(snapshot_folder, "MOST_BYTES", 2.5 * 512 * snapshot.stat().st_blocks)
    (folder / "notes.txt").write_text("mine")
    (folder / f"{snapshot.stem}.killed.snapshot-draft").write_text("half")
    write(path, [result("more", "A", "B")])
    assert not list(folder.glob("*-draft"))
    for name in "abcd":
        write(tmp_path / f"{name}.db", RESULTS)
    assert len(list(folder.glob("*.snapshot"))) == 2
    assert loaded(tmp_path / "d.db") and (folder / "notes.txt").exists()


def test_a_log_in_memory_leaves_none(folder):
    write(":memory:", RESULTS)
    assert not folder.exists()
