import ast
import re
from pathlib import Path

import pytest

import stream
from stream.cli.wording import as_flag
from stream.errors import in_python, option, worded
from stream.web.wording import as_control, as_parameter

SOURCE = Path(stream.__file__).parent
# A whole command to run reads the same in every interface.
COMMAND = re.compile(r"`ratings [^`]*`|kafka-\w+\.sh .*")
FLAG = re.compile(r"(?<![\w-])--[a-z]{2,}")


def texts_in(node):
    """Each string that a module can show, with an f-string's parts joined."""
    if isinstance(node, ast.JoinedStr):
        yield "".join(
            getattr(p, "value", "") if type(p) is ast.Constant else "…" for p in node.values
        )
    elif isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node.value
    elif not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):
        for child in ast.iter_child_nodes(node):
            yield from texts_in(child)


def test_no_flag_is_named_outside_the_command_line():
    named = [
        f"{path.relative_to(SOURCE)}: {text}"
        for path in SOURCE.rglob("*.py")
        if path.relative_to(SOURCE).parts[0] != "cli" and "--" in path.read_text()
        for text in texts_in(ast.parse(path.read_text()))
        if FLAG.search(COMMAND.sub("", text))
    ]
    assert named == []


@pytest.mark.parametrize(
    ("wording", "expected"),
    [
        (as_flag, ["--date-order dmy", "--skip-invalid", "--column 'home=$x'"]),
        (in_python, ['`date_order="dmy"`', "`skip_invalid=True`", '`columns={"home": "$x"}`']),
        (as_parameter, ["`date_order=dmy`", "`skip_invalid=true`", "`column=home=$x`"]),
        (as_control, ["“Dates: Day first”", "“Skip bad rows”", "“Columns: home=$x”"]),
    ],
)
def test_each_interface_words_an_option_in_its_own_way(wording, expected):
    asked = [("date_order", "dmy"), ("skip_invalid", True), ("columns", {"home": "$x"})]
    with worded(wording):
        assert [option(*each) for each in asked] == expected
    assert option("pool") == "`pool`"
