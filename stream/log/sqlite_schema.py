"""The tables of the SQLite log, as the steps that lead from each stored format to the next."""

from stream.models.registry import DEFAULTS_VERSION

APPLICATION_ID = int.from_bytes(b"RtSt")

_FORMAT_1 = (
    "CREATE TABLE results (position INTEGER PRIMARY KEY, record BLOB NOT NULL)",
    # Outputs are several times the size of inputs and are only read in runs, so a row holds the
    # events of one batch on one topic, as compressed lines.
    """CREATE TABLE outputs (
        batch INTEGER PRIMARY KEY, topic TEXT NOT NULL, next_position INTEGER NOT NULL,
        keys BLOB NOT NULL, events BLOB NOT NULL, UNIQUE (topic, next_position))""",
    "CREATE TABLE table_rows (key BLOB PRIMARY KEY, row BLOB NOT NULL) WITHOUT ROWID",
    "CREATE TABLE checkpoint (position INTEGER NOT NULL, defaults INTEGER NOT NULL)",
    f"INSERT INTO checkpoint VALUES (0, {DEFAULTS_VERSION})",
    f"PRAGMA application_id = {APPLICATION_ID}",
)
_FORMAT_2 = (
    "CREATE TABLE identity (id TEXT NOT NULL)",
    "INSERT INTO identity VALUES (lower(hex(randomblob(16))))",
    # The records of one append share a time. Those of format 1 have none.
    """CREATE TABLE appends (
        next_position INTEGER PRIMARY KEY, first_position INTEGER NOT NULL,
        recorded_at INTEGER NOT NULL)""",
)
_MIGRATIONS = (_FORMAT_1, _FORMAT_2)

FORMAT_VERSION = len(_MIGRATIONS)


def migration_from(version: int) -> list[str]:
    """The statements that bring a file up to date. A blank one has version 0."""
    statements = [statement for step in _MIGRATIONS[version:] for statement in step]
    return statements and [*statements, f"PRAGMA user_version = {FORMAT_VERSION}"]
