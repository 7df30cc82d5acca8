"""A mended name or date is a correction, and nothing else is."""

import pytest

import stream
from stream import publish
from stream.files.formats.opening import Document
from tests.support.publishing import HEADER, counts, csv, table

pytestmark = pytest.mark.filterwarnings("ignore::stream.RatingsWarning")

ROWS = [
    "2024-05-04,A,B,2,1",
    "2024-05-04,C,D,0,0",
    "2024-05-11,B,C,4,4",
    "2024-05-11,D,A,1,3",
    "2024-05-18,A,C,1,0",
]


def edited(at, row, rows=ROWS):
    return [*rows[:at], row, *rows[at + 1 :]]


@pytest.mark.parametrize("source", [None, "club"])
@pytest.mark.parametrize(
    "row", ["2024-05-11,Z,C,4,4", "2024-05-11,B,Z,4,4", "2024-05-12,B,C,4,4", "2024-06-30,B,C,4,4"]
)
def test_a_mend_is_one_correction_that_lasts(log, source, row):
    publish(csv(*ROWS), log, source=source)
    mended = edited(2, row)
    done = publish(csv(*mended), log, source=source)
    assert (counts(done), done.events) == ({"corrected": 1, "unchanged": 4}, 1)
    assert table(log) == table(csv(*mended))
    assert publish(csv(*mended), log, source=source).events == 0

    rescored = edited(2, row.replace("4,4", "4,0"))
    assert counts(publish(csv(*rescored), log, source=source)) == {"corrected": 1, "unchanged": 4}
    assert table(log) == table(csv(*rescored))
    assert counts(publish(csv(*ROWS), log, source=source)) == {"corrected": 1, "unchanged": 4}
    assert table(log) == table(csv(*ROWS))


def test_a_file_may_be_renamed_as_it_is_mended(log):
    publish(Document("may.csv", csv(*ROWS)), log)
    mended = Document("may (2).csv", csv(*edited(2, "2024-05-11,B,Z,4,4"), "2024-06-01,A,B,0,0"))
    assert counts(publish(mended, log)) == {"new": 1, "corrected": 1, "unchanged": 4}
    assert publish(mended, log).events == 0
    assert table(log) == table(mended)


def test_a_repair_outlasts_a_mend(log):
    publish(csv(*ROWS), log)
    stream.correct("2024-05-11/B/C", log, score="0-9")
    done = publish(csv(*edited(2, "2024-05-12,B,C,4,4")), log)
    assert done.corrections == ["2024-05-11/B/C: 2024-05-11 → 2024-05-12"]
    assert table(log) == table(csv(*edited(2, "2024-05-12,B,C,0,9")))


def test_a_later_row_does_not_take_the_id_that_a_mended_one_kept(log):
    mended = edited(2, "2024-05-12,B,C,4,4")
    for rows in (ROWS, mended):
        publish(csv(*rows), log)
    both = csv(*mended, "2024-05-11,B,C,1,0")
    assert counts(publish(both, log)) == {"new": 1, "unchanged": 5}
    assert publish(both, log).events == 0
    assert table(log) == table(both)


@pytest.mark.parametrize(
    ("rows", "new", "unlisted"),
    [
        pytest.param([row.replace("2024", "2025") for row in ROWS], 5, 5, id="next season"),
        pytest.param([*ROWS[2:], "2024-05-25,A,B,2,1"], 1, 2, id="the last weeks"),
        pytest.param([*ROWS[1:], "2024-05-25,A,B,2,1"], 1, 1, id="the last five"),
        pytest.param(edited(2, "2024-05-12,B,Z,4,4"), 1, 1, id="a name and a date"),
        pytest.param(edited(2, "2024-05-12,B,C,4,3"), 1, 1, id="a date and a score"),
        pytest.param([*edited(2, "2024-05-12,B,C,4,4"), "2024-05-13,B,C,4,4"], 2, 1, id="two fit"),
        pytest.param([ROWS[0], "2024-05-12,B,C,4,4", ROWS[4]], 1, 3, id="most are gone"),
    ],
)
def test_other_changes_are_new_matches(log, rows, new, unlisted):
    publish(csv(*ROWS), log, source="club")
    done = publish(csv(*rows), log, source="club")
    assert (done.new, done.corrected, done.unlisted, len(done.vanished)) == (
        new,
        0,
        unlisted,
        unlisted,
    )


def test_a_postponed_fixture_moves(log):
    publish(csv(*ROWS, "2024-05-18,B,D,,"), log)
    assert counts(publish(csv(*ROWS, "2024-05-19,B,D,,"), log)) == {"fixtures": 1, "unchanged": 5}
    assert counts(publish(csv(*ROWS, "2024-05-19,B,D,1,1"), log)) == {"new": 1, "unchanged": 5}
    assert stream.load(log)[0].fixture_ids == []


def test_an_undated_row_is_mended_only_in_its_place(log):
    def sheet(*rows):
        return publish(csv(*rows, header=HEADER[5:]), log, source="club")

    rows = [row[11:] for row in ROWS]
    sheet(*rows)
    assert counts(sheet(*edited(2, "B,Z,4,4", rows))) == {"corrected": 1, "unchanged": 4}
    assert sheet(*edited(2, "B,Z,4,4", rows)).events == 0
    assert sheet(*edited(2, "B,Z,4,4", rows)[1:], "A,Y,2,1").corrected == 0


def test_one_players_name_is_mended_in_a_match_of_sides(log):
    header = "date,team 1,team 2,score 1,score 2"
    rows = [f"2024-05-0{n},Ana / Ben,Cleo / Dev,6,{n}" for n in (1, 2, 3)]
    publish(csv(*edited(1, rows[1].replace("Dev", "Dve"), rows), header=header), log)
    assert counts(publish(csv(*rows, header=header), log)) == {"corrected": 1, "unchanged": 2}
    assert publish(csv(*rows, header=header), log).events == 0
    assert table(log) == table(csv(*rows, header=header))
