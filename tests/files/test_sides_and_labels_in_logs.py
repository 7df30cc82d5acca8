"""What files say of sides, labels and numbers reaches histories, and logs alike."""

import numpy as np
import pytest

import stream
from stream import RatingsError
from stream.library.writing.exporting import matches_in
from tests.support.publishing import counts, csv, table

DOUBLES = csv(
    "2026-09-14,Ana / Ben,Cleo / Dev,2-0",
    "2026-09-14,Ben / Ana,Cleo / Dev,1-2",
    "2026-09-15,Ana,Dev,2-1",
    "2026-09-16,Ana / Eli,Ben / Dev,",
    header="Date,Team 1,Team 2,Score",
)
RACES = csv(
    *("2026-09-20,Eli,1,9.5,1", "2026-09-20,Ana,2,4,0.5", "2026-09-20,Fay,2,4,"),
    *("2026-09-21,Fay,1,,", "2026-09-21,Ben,2,,", "2026-09-21,Gus,DNF,,"),
    header="date,player,place,score,share",
)
VOTES = csv(
    "x,y,model_a,8,Ana,10,20," + "long " * 99,
    "y,z,tie,9,,30,,short",
    header="model_a,model_b,winner,prompt,voter,words_a,words_b,conversation",
)


@pytest.fixture
def log():
    with stream.open_log(":memory:") as log:
        yield log


def test_made_ids_name_every_side():
    [history] = stream.load([DOUBLES, RACES])
    assert history.match_ids(np.arange(5)) == [
        *("2026-09-14/Ana+Ben/Cleo+Dev", "2026-09-14/Ana+Ben/Cleo+Dev/2", "2026-09-15/Ana/Dev"),
        *("2026-09-20/Ana/Eli/Fay", "2026-09-21/Ben/Fay/Gus"),
    ]
    assert stream.load(DOUBLES)[0].match_ids(np.arange(3)) == history.match_ids(np.arange(3))
    assert history.fixture_ids == ["2026-09-16/Ana+Eli/Ben+Dev"]


def test_sides_rate_the_same_from_files_and_from_a_log_and_are_sent_once(log):
    assert counts(stream.publish([DOUBLES, RACES], log)) == {"new": 5, "fixtures": 1}
    assert table(log) == table([DOUBLES, RACES])
    assert "skill" in {row.model for row in table(log)}
    assert set(stream.load(log)[0].teams) == set(stream.load([DOUBLES, RACES])[0].teams) > {"Gus"}
    assert stream.publish([DOUBLES, RACES], log).events == 0
    exported = matches_in(log)
    assert exported["home"].to_list()[:3] == [None, None, "Ana"]
    assert exported["sides"][0].startswith('[{"players":["Ana","Ben"],"place":1')


def test_a_mended_place_is_a_correction(log):
    stream.publish(RACES, log)
    mended = RACES.replace(b"Ben,2", b"Ben,3").replace(b"Gus,DNF", b"Gus,2")
    published = stream.publish(mended, log)
    assert counts(published) == {"unchanged": 1, "corrected": 1}
    assert published.corrections[0].endswith("→ 1. Fay, 2. Gus, 3. Ben")
    assert table(log) == table(mended)


def test_files_that_share_a_race_count_it_once_and_must_agree():
    assert table([RACES, RACES + b"\n"]) == table(RACES)
    with pytest.raises(RatingsError, match=r"2\. Ben, 2\. Gus"):
        stream.load([RACES, RACES.replace(b"Gus,DNF", b"Gus,2")])


def test_unused_columns_are_labels_and_numbers_that_follow_their_matches():
    rows = ["2024-05-05,B,A,Ana,1,2", "2024-05-04,A,C,Ben,3,4"]
    file = csv(*rows, header="date,winner,loser,referee,winner_aces,loser_aces")
    other = csv("2024-05-01,D,E", header="date,winner,loser")
    for files, blanks in ((file, 0), ([file, other], 1)):
        [history] = stream.load(files)
        codes, texts = history.label("referee")
        assert [texts[code] for code in codes] == [""] * blanks + ["Ben", "Ana"]
        assert history.numbers("aces")[blanks:].tolist() == [[3, 4], [2, 1]]


def test_an_arenas_short_columns_are_published_and_other_files_only_on_request(log):
    stream.publish(VOTES, log, source="votes")
    [history] = stream.load(log)
    assert (set(history.own_labels), history.numbers("words")[0].tolist()) == (
        {"prompt", "voter"},
        [10, 20],
    )
    assert stream.publish(VOTES, log, source="votes").events == 0
    with pytest.raises(RatingsError, match='"conversation" cannot be published'):
        stream.publish(VOTES, log, source="votes", labels=["conversation"])

    file = csv("2024-05-04,A,B,Ana,555", header="date,winner,loser,referee,phone")
    for labels, expected in ((None, set()), (["referee"], {"referee"})):
        stream.publish(file, log, pool="club", labels=labels)
        assert set(stream.load(log, pool="club")[0].own_labels) == expected
