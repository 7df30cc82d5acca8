"""A frame to a file, in the format that the file's name ends in."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from os import PathLike
from pathlib import Path
from typing import IO

import polars as pl

from stream.errors import RatingsError
from stream.files.cells.formulas import FORMULA
from stream.files.identity import time_texts

SUFFIXES = (".csv", ".jsonl", ".parquet")


def check_suffix(path: str | PathLike[str]) -> str:
    """Call it before a long job, so that a wrong name fails at once."""
    suffix = Path(path).suffix.lower()
    if suffix not in SUFFIXES:
        raise RatingsError(f"Cannot tell how to write {path}. End it in .csv, .jsonl or .parquet.")
    return suffix


def write_frame(frame: pl.DataFrame, path: str | PathLike[str]) -> None:
    suffix = check_suffix(path)
    with replacing(Path(path)) as file:
        if suffix == ".csv":
            write_csv(with_times_as_text(frame), file)
        elif suffix == ".jsonl":
            with_times_as_text(frame).write_ndjson(file)
        else:
            frame.write_parquet(file)


def with_times_as_text(frame: pl.DataFrame) -> pl.DataFrame:
    """As events have them: RFC 3339, or the bare date at midnight."""
    times = (column for column in frame if column.dtype == pl.Datetime)
    return frame.with_columns(
        time_texts(t.dt.epoch("us").fill_null(0).to_numpy()).set(t.is_null(), None).alias(t.name)
        for t in times
    )


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes the path only once it is whole, so that a failure spoils no backup."""
    target = path.resolve()
    draft = target.with_name(f".{os.getpid()}.{target.name}")
    try:
        with draft.open("wb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
        draft.replace(target)
    except OSError as error:
        raise RatingsError(f"Cannot write {path}: {error.strerror or error}.") from None
    finally:
        with suppress(OSError):
            draft.unlink()


def write_csv(frame: pl.DataFrame, file: IO[bytes]) -> None:
    """Safe to open in a spreadsheet, whatever a team is called."""
    kinds = (pl.String, pl.Categorical, pl.Enum)
    texts = pl.col(name for name, kind in frame.schema.items() if isinstance(kind, kinds))
    frame.with_columns(texts.cast(pl.String).str.replace(FORMULA, "'$0")).write_csv(file)
