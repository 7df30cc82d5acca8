import json

import polars as pl
import pytest
from pytest import approx

import stream
from stream.library.writing.rules import settings
from tests.support.arenas import votes
from tests.support.commands import invoke


@pytest.fixture
def frame():
    history = votes(300, models=4, voters=3, length_effect=1, ties=0.1)
    matches, (codes, voters) = history.matches, history.label("voter")
    return pl.DataFrame(
        {
            "model_a": [history.teams[team] for team in matches["home"]],
            "model_b": [history.teams[team] for team in matches["away"]],
            "winner": [("model_a", "tie", "model_b")[outcome] for outcome in matches["outcome"]],
            "prompt": [n % 3 for n in range(300)],
            "voter": [voters[code] for code in codes],
            "words_a": history.numbers("words")[:, 0],
            "words_b": history.numbers("words")[:, 1],
        }
    )


@pytest.fixture
def path(frame, tmp_path):
    frame.write_csv(tmp_path / "votes.csv")
    return tmp_path / "votes.csv"


def test_the_known_answer_with_style_control(shared):
    board = stream.leaderboard(
        shared / "data/arena-style/votes.csv",
        control="words",
        settings={"bradley-terry": {"l2": 0}},
    )
    assert board.controls[0].coefficient == approx(0.02336, abs=5e-6)
    assert {row.team: row.rating for row in board.rows[:3]} == approx(
        {"GPT 4": 1672.86, "Platypus-2 Instruct (70B)": 1613.24, "command": 1608.39}, abs=0.005
    )


def test_the_default_table_lists_every_model_whatever_the_order_of_the_rows(frame):
    tables = [stream.replay(rows) for rows in (frame, frame.sort("model_a", "model_b"))]
    first, second = (table.filter(model="bradley-terry") for table in tables)
    assert tables[0]["model"].unique(maintain_order=True).to_list() == ["bradley-terry", "elo"]
    assert first.equals(second) and second["active"].all()


def test_a_category_has_the_table_of_a_file_of_its_own(frame):
    narrowed = stream.replay(frame, where={"prompt": 1}, control="words")
    assert narrowed.equals(stream.replay(frame.filter(prompt=1), control="words"))


def test_publishing_makes_a_new_pool_an_arena_that_answers_as_the_file_does(path, tmp_path):
    address = tmp_path / "ratings.db"
    invoke("publish", path, "--source", "site", "--control", "words", "--log", address)
    assert settings(address).models == {"bradley-terry": {"controls": ("words",)}, "elo": {}}
    with stream.open_log(address) as log:
        for ask in (
            lambda results, **more: stream.replay(results, where={"prompt": 1}, **more)["rating"],
            lambda results, control=None: stream.value(
                results, by="voter", settings={"bradley-terry": {"controls": ["words"]}}
            ).to_frame()["value"],
        ):
            assert ask(log).to_list() == approx(ask(path, control="words").to_list(), abs=1e-6)


def test_a_pool_that_exists_keeps_its_settings(path, tmp_path):
    address = tmp_path / "ratings.db"
    settings(address, model="ordinal")
    stream.publish(path, address, source="site")
    assert settings(address).models == {"ordinal": {}}


def test_the_commands_print_ranks_controls_a_matrix_pairs_and_values(path):
    table = invoke(
        "replay", path, "--control", "words", "--anchor", "team 1", "--where", "prompt=2"
    )
    assert "ranks" in table.stdout and "1500.0  1500.0  1500.0" in table.stdout
    assert "Controlling words: coefficient" in table.stderr
    assert len(invoke("matrix", path, "--format", "csv").stdout.splitlines()) == 1 + 4 * 3
    assert "%" in invoke("matrix", path, "--top", 2).stdout
    assert len(json.loads(invoke("pair", path, "--informative", 7, "--format", "json").stdout)) == 7
    assert "cross-validation" in invoke("value", path, "--by", "voter").stdout
    assert "300 trusted" in invoke("value", path, "--by", "voter", "--score-on", path).stdout
    with pytest.raises(stream.RatingsError, match="--where prompt=8"):
        invoke("replay", path, "--where", "8")


def test_the_changes_of_undated_votes_are_written_with_no_time(path, tmp_path):
    invoke("replay", path, "--changes", tmp_path / "changes.csv")
    changes = pl.read_csv(tmp_path / "changes.csv")
    assert changes["played_at"].null_count() == len(changes) == 300
