"""The README's examples run, and the docs' events and links are real."""

import json
import re
import shlex
import shutil
import subprocess
import sys

import msgspec
import pytest

from stream.events.outputs import OutputEvent
from tests.support.events import Run
from tests.support.processes import ROOT, ratings


def blocks(page, language):
    found = re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    assert found
    return found


@pytest.fixture
def checkout(tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    return tmp_path


@pytest.mark.parametrize("block", blocks("README.md", "console"), ids=["files", "log"])
def test_the_readmes_commands_run(block, checkout):
    for line in block.splitlines():
        ran = ratings(*shlex.split(line.removeprefix("$ ratings ")), cwd=checkout)
        assert (ran.returncode, bool(ran.stdout)) == (0, True), f"{line}\n{ran.stderr}"


def test_the_readmes_python_runs(checkout):
    (program,) = blocks("README.md", "python")
    assert "Alder Vale" in subprocess.check_output(
        [sys.executable, "-c", program], cwd=checkout, text=True
    )


def test_the_documented_events_are_accepted_and_published():
    inputs, outputs = (block.encode().splitlines() for block in blocks("docs/events.md", "json"))
    run = Run(*([record] for record in inputs))
    assert run.reasons() == []
    assert json.loads(outputs[0])["changes"] == run.published["changes"][0]["changes"][:2]
    assert (
        msgspec.json.decode(outputs[1], type=OutputEvent).ratings
        == run.published["table"][0]["ratings"]
    )


def test_every_link_in_the_docs_leads_somewhere():
    pages = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
    links = [
        (p, link) for p in pages for link in re.findall(r"\]\((?!http)([^)#]+)", p.read_text())
    ]
    assert [link for page, link in links if not (page.parent / link).exists()] == []
