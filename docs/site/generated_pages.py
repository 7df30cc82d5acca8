"""A Sphinx extension that completes the reference pages from the source, and adds the sidebar."""

import dataclasses
import enum
import inspect
import re
import typing
from pathlib import Path

import msgspec
import typer.main

import stream
from stream.cli.main import build_app


def command_reference():
    commands = dict(_commands(typer.main.get_command(build_app()), "ratings"))
    summaries = [
        (f"[`{name}`](#{name.replace(' ', '-')})", _paragraphs(command.help)[0])
        for name, command in commands.items()
    ]
    parts = [_table(("Command", "Purpose"), summaries)]
    for name, command in commands.items():
        arguments = [p for p in command.params if p.param_type_name == "argument"]
        options = [p for p in command.params if p.param_type_name == "option" and not p.hidden]
        usage = [name, *(argument.metavar or argument.name.upper() for argument in arguments)]
        parts += [f"## {name}", f"```text\n{' '.join(usage)} [OPTIONS]\n```"]
        parts += _paragraphs(command.help)
        rows = [(f"`{n}`", a.help or "", "") for n, a in zip(usage[1:], arguments, strict=True)]
        rows += map(_option_row, options)
        parts.append(_table(("Option", "Meaning", "Variable"), rows) if rows else "")
    return "\n\n".join(parts)


def _commands(group, prefix):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from _commands(command, f"{prefix} {name}")
        else:
            yield f"{prefix} {name}", command


def _option_row(option):
    kind = option.type_descriptor.annotation
    choices = "|".join(kind) if isinstance(kind, enum.EnumType) else None
    value = option.metavar or choices or {int: "N", float: "X", Path: "PATH"}.get(kind, "TEXT")
    names = ", ".join(option.opts + option.secondary_opts)
    meaning = _as_text(option.help or "")
    if option.required:
        meaning += " Required."
    elif not option.is_flag and option.default not in (None, "", (), []):
        meaning += f" Default: `{option.default}`."
    return f"`{names}`" if option.is_flag else f"`{names} {value}`", meaning, f"`{option.envvar}`"


def _paragraphs(text):
    return [_as_text(" ".join(part.split())) for part in (text or "").split("\n\n")]


def _as_text(help_text):
    """Help is written for a terminal, where only backticks are markup."""
    pattern = r"(`[^`]*`)|(--[a-z-]+)|[*_<\[]"
    return re.sub(pattern, lambda m: m[1] or (f"`{m[2]}`" if m[2] else f"\\{m[0]}"), help_text)


def _table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("|" + "|".join(c.replace("|", r"\|") for c in line) + "|" for line in lines)


def python_reference():
    public = {name: getattr(stream, name) for name in stream.__all__}
    functions = {name: thing for name, thing in public.items() if inspect.isfunction(thing)}
    classes = {name: thing for name, thing in public.items() if inspect.isclass(thing)}
    returned = {}
    for function in functions.values():
        _collect_records(function.__annotations__.get("return"), returned)

    for record in (*returned, *classes.values()):
        _show_plain_types(record)

    parts = ["## Functions", *(_auto("function", f"stream.{name}") for name in functions)]
    parts += ["## Classes and errors", *(_auto("class", f"stream.{name}") for name in classes)]
    parts += ["## What the functions return"]
    for record in sorted(returned.keys() - classes.values(), key=lambda kind: kind.__name__):
        parts.append(_auto("class", f"{record.__module__}.{record.__name__}"))
    return "\n\n".join(parts)


def _collect_records(annotation, found):
    """The package's structs and dataclasses in a type, and those in their fields."""
    for argument in typing.get_args(annotation):
        _collect_records(argument, found)
    is_record = inspect.isclass(annotation) and (
        issubclass(annotation, msgspec.Struct) or dataclasses.is_dataclass(annotation)
    )
    if is_record and annotation not in found:
        found[annotation] = None
        for field_type in annotation.__annotations__.values():
            _collect_records(field_type, found)


def _show_plain_types(record):
    """A struct's fields, inherited ones included, without the bounds that annotate them."""
    if issubclass(record, msgspec.Struct):
        hints = typing.get_type_hints(record)
        record.__annotations__ = {field: hints[field] for field in record.__struct_fields__}


def _auto(kind, path):
    return f"```{{eval-rst}}\n.. auto{kind}:: {path}\n```"


ENDINGS = {
    "README": (Path(__file__).parent / "contents.md").read_text,
    "docs/models": lambda: "```{toctree}\n:hidden:\n:glob:\n\nmodels/*\n```",
    "docs/reference/commands": command_reference,
    "docs/reference/python": python_reference,
}


def setup(app):
    def complete(_app, page, source):
        if page in ENDINGS:
            source[0] += "\n" + ENDINGS[page]() + "\n"

    app.connect("source-read", complete)
