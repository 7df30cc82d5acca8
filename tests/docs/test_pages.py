"""The pages print what they show, and their events and links are real."""

import json
import re

import msgspec
import pytest
import typer.main

import stream
from stream.cli.main import build_app
from stream.events.outputs import OutputEvent
from tests.docs.transcripts import Example, Terminal, check, examples_of, follow
from tests.support.events import Run
from tests.support.processes import ROOT

PAGES = [ROOT / "README.md", *(ROOT / "docs").rglob("*.md")]


def blocks(page, language):
    found = re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    assert found
    return found


def test_the_readme_prints_what_it_shows_and_each_of_its_questions_is_answered(tmp_path):
    terminal = Terminal(tmp_path)
    for example in examples_of("README.md"):
        check(example, terminal.run(example))
    questions = re.findall(r"\? \| `(ratings .*)` \|", (ROOT / "README.md").read_text())
    answers = [terminal.run(Example(command, False, "", (0, 0))) for command in questions]
    assert answers
    assert [answer for answer in answers if not answer or "error:" in answer] == []


def guides_with_examples():
    names = (str(page.relative_to(ROOT)) for page in PAGES[1:] if page.parent.name != "tutorials")
    return sorted(name for name in names if any(examples_of(name)))


@pytest.mark.parametrize("page", guides_with_examples())
def test_a_page_prints_what_it_shows(page, tmp_path):
    follow(page, tmp_path)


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
    links = [
        (p, link) for p in PAGES for link in re.findall(r"\]\((?!http)([^)#]+)", p.read_text())
    ]
    assert [link for page, link in links if not (page.parent / link).exists()] == []


def test_every_command_option_and_function_that_the_pages_name_exists():
    def flags_of(command):
        own = {flag for each in command.params for flag in each.opts + each.secondary_opts}
        return own.union(*map(flags_of, getattr(command, "commands", {}).values()))

    commands = typer.main.get_command(build_app()).commands
    options = {name: flags_of(command) for name, command in commands.items()}

    text = "\n".join(page.read_text() for page in PAGES)
    code = "\n".join(quoted for _, quoted in re.findall(r"(```|`)(.*?)\1", text, re.DOTALL))
    unknown = [
        f"ratings {name}{rest}"
        for name, rest in re.findall(r"(?m)^(?:\$ )?ratings ([a-z]+)([^#\n]*)", code)
        if name not in options or {*re.findall(r"--[a-z-]+", rest)} - options[name]
    ]
    assert unknown == []
    assert {*re.findall(r"\bstream\.(\w+)\b(?!\.\w)", code)} - {*stream.__all__} == set()
