"""The SQLite log on a real host: files that vanish, are read-only, or have other writers."""

import json
import os
import shutil
import sqlite3
import tempfile
import time
from contextlib import closing, contextmanager
from io import BytesIO
from pathlib import Path

import pytest

import stream
from stream import RatingsError, open_log
from stream.errors import LogLostError
from stream.events import times
from stream.events.limits import MAX_COUNTER, MAX_RECORD_BYTES
from stream.workers.follower import writer_for
from tests.support.events import encoded, result

FORMAT_1 = Path(__file__).parents[1] / "formats/v1/log.sqlite"
NOBODY = 65534


def add(log, *events):
    writer_for(log).append(encoded(events), ["default"] * len(events))


def recorded_times(log):
    return [at for inputs in log.inputs({}) for at in inputs.recorded_at.tolist()]


def exported(log):
    stream.export(file := BytesIO(), log, warn=lambda _: None)
    return [json.loads(line.decode()) for line in file.getvalue().splitlines()]


def stored_format(path):
    with closing(sqlite3.connect(path)) as db:
        return db.execute("PRAGMA user_version").fetchone()[0]


def test_format_1_is_read_as_it_is_and_migrated_by_the_first_write(tmp_path):
    path = shutil.copy(FORMAT_1, tmp_path)
    with open_log(path) as log, open_log(path) as reader:
        old = recorded_times(log)
        assert (set(old), log.identity, stored_format(path)) == ({times.EARLIEST}, None, 1)
        with pytest.raises(KeyError), log.writing():
            raise KeyError
        assert stored_format(path) == 1

        before = time.time_ns() // 1000
        add(log, result("new", "A", "B"))
        *kept, new = recorded_times(reader)
        assert (kept, stored_format(path)) == (old, 2)
        assert before <= new <= time.time_ns() // 1000
        reader.check()
        assert reader.identity == log.identity is not None


def test_each_record_has_the_time_of_its_append_wherever_a_read_starts(tmp_path, monkeypatch):
    monkeypatch.setattr("stream.log.sqlite._INPUTS_IN_A_READ", 2)
    with open_log(tmp_path / "log.db") as log:
        for second, count in ((1, 3), (2, 1), (3, 3)):
            monkeypatch.setattr(time, "time_ns", lambda second=second: second * 10**9)
            add(log, *(result(f"{second}-{n}", "A", "B") for n in range(count)))
        assert recorded_times(log) == [second * 10**6 for second in (1, 1, 1, 2, 3, 3, 3)]
        add(log, result("own", "A", "B", recorded_at="2020-01-01T00:00:00Z"))
        assert [event["recorded_at"] for event in exported(log)[-2:]] == [
            "1970-01-01T00:00:03.000000Z",
            "2020-01-01T00:00:00Z",
        ]


def test_a_stored_latin_1_byte_or_a_full_record_does_not_spoil_the_backup(tmp_path):
    def utf8(event):
        return json.dumps(event, ensure_ascii=False).encode()

    stray = utf8(result("2", "Åby", "C", note="Malm?")).replace(b"?", b"\xf6")
    room = MAX_RECORD_BYTES - len(utf8(result("3", "C", "B", note="")))
    with open_log(tmp_path / "log.db") as log, open_log(tmp_path / "restored.db") as restored:
        add(log, utf8(result("1", "Åby", "B")), stray, utf8(result("3", "C", "B", note="x" * room)))
        assert exported(log)[1]["note"] == "Malmö"
        assert stream.export(tmp_path / "backup.jsonl", log) == 3
        stream.publish(tmp_path / "backup.jsonl", restored)
        assert restored.table() == log.table()
        assert {row.team: row.played for row in log.table()} == {"Åby": 2, "B": 2, "C": 2}


def test_a_match_at_the_highest_revision_cannot_be_voided(tmp_path):
    with open_log(tmp_path / "log.db") as log:
        add(log, result("1", "A", "B", revision=MAX_COUNTER))
        with pytest.raises(RatingsError, match="the highest there is"):
            stream.void("1", log)
        assert log.end_of_inputs() == {0: 1}


@pytest.mark.parametrize(
    "lose",
    [
        lambda path, other, earlier: path.unlink(),
        lambda path, other, earlier: Path(f"{path}-wal").unlink(),
        lambda path, other, earlier: other.replace(path),
        lambda path, other, earlier: shutil.copy(other, path),
        lambda path, other, earlier: shutil.copy(earlier, path),
    ],
    ids=["deleted", "wal-deleted", "moved-over", "copied-over", "earlier-copy"],
)
def test_a_file_that_is_lost_while_open_takes_no_more_writes(tmp_path, lose):
    path, other, earlier = (tmp_path / name for name in ("log.db", "other.db", "earlier.db"))
    for file, match_id in ((other, "1"), (other, "2"), (path, "1"), (path, "2")):
        if (file, match_id) == (path, "2"):
            shutil.copy(path, earlier)
        with open_log(file) as log:
            add(log, result(match_id, "A", "B"))
    with open_log(path) as log:
        lose(path, other, earlier)
        for use in (
            lambda: log.append(encoded([result("3", "A", "B")]), []),
            lambda: log.outputs(["rejected"], {}, wait_s=0.01),
            lambda: stream.verify(log),
        ):
            with pytest.raises(LogLostError, match="deleted or replaced"):
                use()


def test_the_wal_is_checkpointed_only_while_no_other_process_can_commit(tmp_path):
    path, could_write = tmp_path / "log.db", []

    def watch(statement):
        if "wal_checkpoint" in statement:
            with closing(sqlite3.connect(path, timeout=0)) as other:
                try:
                    could_write.append(other.execute("BEGIN IMMEDIATE"))
                except sqlite3.OperationalError:
                    could_write.append(False)

    with open_log(path) as log:
        with log.writing() as db:
            assert db.execute("PRAGMA wal_autocheckpoint").fetchall() == [(0,)]
            db.set_trace_callback(watch)
        for _ in range(20):
            log.append([b"x" * 2**20], [])
        assert len(could_write) >= 3 and not any(could_write)
        assert Path(f"{path}-wal").stat().st_size < 6 * 2**20


@pytest.fixture
def folder():
    """One that another user can enter, as pytest's own are not."""
    with tempfile.TemporaryDirectory() as name:
        Path(name).chmod(0o755)
        yield Path(name)


@contextmanager
def unable_to_write(folder):
    is_root = os.geteuid() == 0  # No mode stops root.
    os.seteuid(NOBODY) if is_root else folder.chmod(0o555)
    try:
        yield
    finally:
        os.seteuid(0) if is_root else folder.chmod(0o755)


def test_a_read_only_log_of_format_1_can_be_replayed_exported_and_verified(folder):
    path = shutil.copy(FORMAT_1, folder)

    def answers():
        with open_log(path) as log:
            return stream.replay(log), exported(log), stream.verify(log)

    replayed, *expected = answers()
    with unable_to_write(folder):
        again, *found = answers()
        with open_log(path) as log, pytest.raises(RatingsError, match="it is read-only"):
            log.append([b"{}"], [])
    assert (str(again), found) == (str(replayed), expected)
    assert [file.read_bytes() for file in folder.iterdir()] == [FORMAT_1.read_bytes()]


def test_a_reader_with_no_right_to_write_sees_what_the_owner_adds(folder):
    open_log(path := folder / "log.db").close()
    with unable_to_write(folder):
        reader = open_log(path)
    with reader:
        assert reader.read_only
        for count in (1, 2):
            with open_log(path) as owner:
                add(owner, result(count, "A", "B"))
                if count == 2:
                    assert reader.end_of_inputs() == {0: 2}
            assert reader.end_of_inputs() == {0: count}
