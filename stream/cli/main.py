"""The entry point. Commands import what is heavy only when they run."""

import gc
import io
import sys
from importlib import import_module

import typer

from stream.cli.printing import printable_lines
from stream.cli.wording import as_flag
from stream.cores import limit_library_threads
from stream.errors import RatingsError, worded

# Each module has `register(app)`, which adds its commands.
_COMMAND_MODULES = (
    "questions.replay",
    "questions.inspection",
    "questions.matrix",
    "questions.predict",
    "questions.explain",
    "questions.simulate",
    "questions.seeding",
    "questions.evaluation",
    "logs.publish",
    "logs.repairs",
    "feeds.sources",
    "feeds.match",
    "questions.value",
    "logs.watch",
    "logs.serve",
    "logs.worker",
    "logs.audit",
    "demo",
)


def build_app(wanted: str | None = None) -> typer.Typer:
    """With every command, or only those up to the `wanted` one, as each takes time to add."""
    app = typer.Typer(
        help="Ratings, forecasts and valuations from match results.",
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )

    @app.callback()
    def word_advice(context: typer.Context) -> None:
        context.with_resource(worded(as_flag))

    for module in _COMMAND_MODULES:
        import_module(f"stream.cli.{module}").register(app)
        commands = app.registered_commands
        if wanted in {c.name or c.callback.__name__ for c in commands if c.callback}:
            break
    return app


def main() -> None:
    # Importing makes many objects and next to no garbage, so collecting often is wasted time.
    gc.set_threshold(300_000)
    limit_library_threads()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A console may not have every letter.
    try:
        build_app(sys.argv[1] if sys.argv[1:] else None)(prog_name="ratings")
    except RatingsError as error:
        sys.exit(f"error: {printable_lines(str(error))}")
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        sys.exit(f"error: {place}{error.strerror or error}")
    finally:
        gc.freeze()  # Or Python would walk every object again on its way out.
