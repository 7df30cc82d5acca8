"""Running `ratings` in this process, which saves the second or two that starting one takes."""

from typer.testing import CliRunner

from stream.cli.main import build_app


def invoke(*arguments, status=0, **options):
    """Checks the exit status. A RatingsError is raised, where `main` would print it."""
    done = CliRunner().invoke(
        build_app(), [*map(str, arguments)], catch_exceptions=False, **options
    )
    assert done.exit_code == status, done.output
    return done
