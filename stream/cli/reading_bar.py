"""Progress and warnings on standard error while files are read."""

import sys
from typing import Self

from stream.cli.printing import note, printable, printable_lines

_WIDTH = 24


class ReadingBar:
    """Shown only on a terminal, and only for a job with more than one step."""

    def __init__(self) -> None:
        self._shown = False

    def show(self, task: str, done: int, total: int) -> None:
        if done >= total:
            self._clear()
        elif sys.stderr.isatty():
            bar = ("━" * (_WIDTH * done // total)).ljust(_WIDTH, "·")
            self._write(f"{bar} {done / total:4.0%} {printable(task)[:48]}")
            self._shown = True

    def warn(self, message: str) -> None:
        self.report(f"warning: {message}")

    def report(self, message: str) -> None:
        self._clear()
        note(printable_lines(message))

    def _clear(self) -> None:
        if self._shown:
            self._write("")
            self._shown = False

    def _write(self, line: str) -> None:
        print(f"\r\x1b[K{line}", end="", file=sys.stderr, flush=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._clear()
