"""Each tutorial prints what its page says."""

import queue
import re
import subprocess
import sys
import threading

import pytest

from stream.models import registry
from tests.docs.transcripts import Terminal, check, examples_of, follow
from tests.support.processes import ROOT, Worker


@pytest.mark.parametrize("page", ["club-ladder", "arena"])
def test_a_tutorial_prints_what_it_shows(page, tmp_path):
    follow(f"docs/tutorials/{page}.md", tmp_path)


def test_the_model_tutorial_shows_the_example_and_what_it_prints(tmp_path, monkeypatch):
    page = (ROOT / "docs/tutorials/your-own-model.md").read_text(encoding="utf-8")
    assert (ROOT / "examples/own_model/davidson.py").read_text(encoding="utf-8") in page
    monkeypatch.setattr(registry, "_registered", {})
    monkeypatch.setattr(sys, "path", list(sys.path))
    try:
        follow("docs/tutorials/your-own-model.md", tmp_path)
    finally:
        sys.modules.pop("davidson", None)


@pytest.mark.kafka
def test_the_subscriber_of_two_feeds_hears_what_the_tutorial_shows(
    kafka, prefix, tmp_path, monkeypatch
):
    monkeypatch.setenv("RATINGS_LOG", kafka)
    monkeypatch.setenv("RATINGS_PREFIX", prefix)
    page = "docs/tutorials/two-feeds.md"
    # The page's text blocks are the second terminal, and each follows the commands that cause it.
    shown = re.finditer(r"```text\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)
    steps = [(block.start(), block[1]) for block in shown]
    steps += [(example.span[0], example) for example in examples_of(page)]

    terminal, heard = Terminal(tmp_path), queue.Queue()
    command = [sys.executable, ROOT / "examples/two_feeds/follow.py"]
    with Worker("rate", kafka, prefix, tmp_path) as worker:
        worker.wait_until_ready()
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as subscriber:
            reader = threading.Thread(target=lambda: [*map(heard.put, subscriber.stdout)])
            reader.start()
            try:
                for _, step in sorted(steps):
                    if isinstance(step, str):
                        lines = sorted(step.splitlines(keepends=True))
                        assert sorted(heard.get(timeout=120) for _ in lines) == lines
                    else:
                        check(step, terminal.run(step))
            finally:
                subscriber.terminate()
                reader.join()
    assert heard.empty()
