"""Runs the examples of a page in this process, and compares what they print with the page.

A `console` block holds commands after `$ `, each followed by its output. A `python` block is run,
and its output is the `text` block straight after it. `...` on the page stands for any text.

`python -m tests.docs.transcripts PAGE...` writes today's output into the pages, where it differs.
"""

import io
import os
import re
import runpy
import shlex
import shutil
import sys
import tempfile
from contextlib import chdir, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

from stream.cli.main import build_app
from stream.errors import RatingsError
from tests.support.processes import ROOT

_BLOCK = re.compile(
    r"^```console\n(?P<console>.*?)^```$"
    r"|^```python\n(?P<python>.*?)^```$(?:\n\n```text\n(?P<output>.*?)^```$)?",
    re.DOTALL | re.MULTILINE,
)
_COMMAND = re.compile(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)


@dataclass
class Example:
    code: str
    is_python: bool
    shown: str
    span: tuple[int, int]
    """Where the output is on the page."""

    def shows(self, printed):
        pattern = ".*?".join(map(re.escape, re.split(r"\.\.\.\n?", self.shown)))
        return bool(re.fullmatch(pattern, printed, re.DOTALL))


def examples_of(page):
    """Python blocks that show no output are fragments, and are left out."""
    text = (ROOT / page).read_text(encoding="utf-8")
    for block in _BLOCK.finditer(text):
        if block["output"] is not None:
            yield Example(block["python"], True, block["output"], block.span("output"))
        elif block["console"]:
            for command in _COMMAND.finditer(text, *block.span("console")):
                yield Example(command[1], False, command[2], command.span(2))


class Terminal:
    """A reader's terminal in a clone, which knows the few programs that the pages use."""

    def __init__(self, folder):
        self.folder = Path(folder)
        shutil.copytree(ROOT / "examples", self.folder / "examples")
        self._app, self._globals, self._exported = build_app(), {}, {}

    def run(self, example):
        screen = io.TextIOWrapper(io.BytesIO(), encoding="utf-8", write_through=True)
        environment = mock.patch.dict(os.environ, self._exported)
        with chdir(self.folder), environment, redirect_stdout(screen), redirect_stderr(screen):
            if example.is_python:
                exec(example.code, self._globals)
            else:
                program, *arguments = shlex.split(example.code, comments=True)
                getattr(self, f"_{program}")(*arguments)
        return screen.buffer.getvalue().decode()

    def _ratings(self, *arguments):
        try:
            self._app(arguments, prog_name="ratings", standalone_mode=False)
        except RatingsError as error:
            print(f"error: {error}")

    def _python(self, *arguments):
        with mock.patch.object(sys, "argv", list(arguments)):
            runpy.run_path(arguments[0], run_name="__main__")

    def _export(self, assignment):
        self._exported.update([assignment.split("=", 1)])

    def _head(self, count, path):
        print(*Path(path).read_text(encoding="utf-8").splitlines()[: -int(count)], sep="\n")


def check(example, printed):
    if not example.shows(printed):
        assert printed == example.shown, f"{example.code}\nSee tests/docs/transcripts.py."


def follow(page, folder):
    terminal, examples = Terminal(folder), list(examples_of(page))
    assert examples, f"{page} has no examples"
    for example in examples:
        check(example, terminal.run(example))


def record(page):
    with tempfile.TemporaryDirectory() as folder:
        terminal = Terminal(folder)
        ran = [(example, terminal.run(example)) for example in examples_of(page)]
    text = (ROOT / page).read_text(encoding="utf-8")
    for example, printed in reversed(ran):
        if not example.shows(printed):
            text = text[: example.span[0]] + printed + text[example.span[1] :]
    (ROOT / page).write_text(text, encoding="utf-8")


if __name__ == "__main__":
    for page in sys.argv[1:]:
        record(page)
