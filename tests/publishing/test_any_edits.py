"""However a file is edited, the log that it is published to ends with the table of its replay."""

import io
import random
from dataclasses import dataclass
from itertools import permutations

import pytest

import stream
from tests.support.publishing import csv, table

QUIET = {"warn": lambda _: None}
TEAMS = ["Ash", "Birch", "Cedar", "Dale", "Elm", "Åby/Nord"]
DAYS = [f"2024-05-{day:02}" for day in range(1, 7)]
PAIR, DOUBLES = "home,away", "team1_player1,team1_player2,team2_player1,team2_player2"
EXTRAS = {
    "pool": ["north", "south"],
    "neutral": ["true", "false"],
    "competition": ["cup", "league"],
    "weight": ["1", "2"],
    "round": ["Semi-final", "Final"],
}
ENDINGS = {  # The last of each is a fixture's.
    "home_score,away_score": ["1,0", "0,0", "0,2", "3,1", "2,2", ","],
    "result": ["H", "D", "A", ""],
}


@dataclass
class Sheet:
    """A file of one random layout, and the edits that its keeper might make."""

    dice: random.Random
    sides: str = PAIR

    def __post_init__(self):
        dice = self.dice
        self.cells = {name: texts for name, texts in EXTRAS.items() if dice.random() < 0.25}
        times = [f"{day}T{hour}:00" for day in DAYS[:3] for hour in (12, 18)]
        if dates := dice.choice([DAYS, DAYS[:2], times, DAYS[:3] + times, None]):
            self.cells["date"] = dates
        self.ending = dice.choice([*ENDINGS])
        self.cells[self.ending] = ENDINGS[self.ending]
        names = [*map(",".join, permutations(TEAMS, self.sides.count(",") + 1))]
        self.cells[self.sides] = dice.sample(names, dice.choice([2, 6, 30]))
        self.ids = iter(range(1000, 2000)) if dice.random() < 0.3 else None
        self.rows = [self._row() for _ in range(dice.choice([3, 8, 30]))]
        if dice.random() < 0.7:
            self.rows.sort(key=lambda row: row.get("date", ""))

    def _row(self):
        row = {name: self.dice.choice(texts) for name, texts in self.cells.items()}
        return row | {"match_id": f"m{next(self.ids)}"} if self.ids else row

    def edit(self):
        dice, rows = self.dice, self.rows
        at, name = dice.randrange(len(rows)), dice.choice([*self.cells])
        match dice.choice(["add", "insert", "cell", "cell", "cell", "remove", "move", "reverse"]):
            case "add":
                rows.append(self._row())
            case "insert":
                rows.insert(at, self._row())
            case "cell":
                rows[at][name] = dice.choice(self.cells[name])
            case "remove" if len(rows) > 1:
                del rows[at]
            case "move":
                rows.insert(dice.randrange(len(rows)), rows.pop(at))
            case "reverse":
                rows.reverse()

    def grow(self):
        dice, rows = self.dice, self.rows
        match dice.choice(["add", "insert", "mend"]):
            case "add":
                rows.append(self._row())
            case "insert":
                rows.insert(dice.randrange(len(rows)), self._row())
            case "mend":
                dice.choice(rows)[self.ending] = dice.choice(self.cells[self.ending][:-1])

    @property
    def file(self):
        return csv(*(",".join(row.values()) for row in self.rows), header=",".join(self.rows[0]))


def fixtures(results, pool):
    [history] = stream.load(results, pool=pool, **QUIET)
    pairs = history.fixtures[["home", "away"]].tolist()
    return sorted((history.teams[home], history.teams[away]) for home, away in pairs)


def check(log, sheet, **options):
    """Only the pools that the file still names are its to replace."""
    assert stream.publish(sheet.file, log, **options | QUIET).conflicts == 0
    assert stream.publish(sheet.file, log, **options | QUIET).events == 0
    for pool in {row.get("pool") for row in sheet.rows}:
        assert table(log, pool=pool) == table(sheet.file, pool=pool)
        assert fixtures(log, pool) == fixtures(sheet.file, pool)


@pytest.mark.parametrize(
    ("seed", "sides"), [*((seed, PAIR) for seed in (0, 1, 2, 3, 106)), (4, DOUBLES), (5, DOUBLES)]
)
def test_with_replace_each_version_and_its_backup_give_the_table_of_its_replay(log, seed, sides):
    sheet = Sheet(random.Random(seed), sides)
    for version in range(4):
        for _ in range(sheet.dice.choice([1, 1, 2, 5]) if version else 0):
            sheet.edit()
        check(log, sheet, source="club", replace=True)
    stream.export(backup := io.BytesIO(), log, **QUIET)
    with stream.open_log(":memory:") as restored:
        stream.publish(backup.getvalue(), restored, **QUIET)
        assert table(restored) == table(log)
        assert stream.publish(sheet.file, restored, source="club", **QUIET).events == 0


@pytest.mark.parametrize("seed", range(100, 104))
def test_a_file_that_only_grows_or_has_its_results_mended_needs_no_options(log, seed):
    sheet = Sheet(random.Random(seed))
    source = None if "date" in sheet.cells else "club"
    for _ in range(4):
        check(log, sheet, source=source)
        for _ in range(sheet.dice.choice([1, 2, 5])):
            sheet.grow()
