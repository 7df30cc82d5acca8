"""`ratings value`."""

from contextlib import ExitStack
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from stream.cli import options
from stream.cli.groups import with_groups
from stream.cli.options import Format
from stream.cli.reading_bar import ReadingBar
from stream.cli.source import Source
from stream.errors import RatingsError


def register(app: typer.Typer) -> None:
    app.command()(with_groups(value))


def _option(name: str, meaning: str, metavar: str | None = None) -> Any:
    envvar = "RATINGS_" + name.upper().replace("-", "_")
    return typer.Option(f"--{name}", envvar=envvar, metavar=metavar, help=meaning)


@dataclass(frozen=True)
class Question:
    """Each field is a keyword of `stream.value`."""

    game: Annotated[str | None, _option("game", "Value this game's players.", "FILE.json")] = None
    by: Annotated[
        str | None,
        _option(
            "by", "Group results by source, competition, season, team, match or a label.", "LABEL"
        ),
    ] = None
    start: Annotated[
        str | None,
        _option("from", "Train before this day, score from it. Default: the last fifth.", "DATE"),
    ] = None
    until: Annotated[str | None, _option("until", "Stop scoring before this day.", "DATE")] = None
    top: Annotated[int | None, _option("top", "Keep the N largest; merge the rest.", "N")] = None
    method: Annotated[
        Literal["shapley", "banzhaf", "beta", "loo", "least-core"],
        _option("method", "How to share out the worth."),
    ] = "shapley"
    alpha: Annotated[
        float | None, _option("alpha", "For beta: a large one favours small coalitions. Default 4.")
    ] = None
    beta: Annotated[
        float | None, _option("beta", "For beta: a large one favours large coalitions. Default 1.")
    ] = None
    budget: Annotated[float | None, _option("budget", "Split this sum by value.", "AMOUNT")] = None
    exact: Annotated[bool, _option("exact", "Try every coalition, even if that is slow.")] = False
    precision: Annotated[
        float | None,
        _option("precision", "Sample to this relative error. Default 0.01; 0.05 for each match."),
    ] = None
    samples: Annotated[
        int | None, _option("samples", "Try at most this many coalitions, repeatably.", "N")
    ] = None
    time_limit_s: Annotated[
        float | None, _option("time-limit", "Stop sampling after this. Default 60.", "SECONDS")
    ] = None
    seed: Annotated[int, _option("seed", "Of the sampling.")] = 0
    threads: Annotated[int | None, _option("threads", "Default: one a core.", "N")] = None
    plot: Annotated[
        Path | None, _option("plot", "Draw a bar chart in a .png, .svg or .pdf.", "OUT")
    ] = None


def value(
    question: Question,
    source: Source,
    by_size: Annotated[
        bool, _option("by-size", "Add the mean marginals by coalition size to a table or CSV.")
    ] = False,
    score_on: Annotated[
        str | None, _option("score-on", "Score on these trusted results.", "FILE")
    ] = None,
    output: options.OutputFormat = Format.TABLE,
) -> None:
    """Value a game's players, or results by how much they improve forecasts."""
    from stream.cli.printing import note
    from stream.cli.questions.value_report import print_valuation
    from stream.library import valuation
    from stream.log.connect import KAFKA_SCHEME, open_log
    from stream.models.settings import merged

    choice = source.choice()
    if len(choice.models) > 1:
        raise RatingsError("A valuation uses one model. Give --model once.")
    if question.game and source.files:
        raise RatingsError("Give either --game or files of results, not both.")
    with ExitStack() as stack:
        trusted = source.reading_alike(score_on).history() if score_on else None
        is_read_here = source.files or source.known_at or source.policy()
        results: Any = replace(source, where=None).history() if is_read_here else None
        bar = stack.enter_context(ReadingBar())
        if not results and (question.by or (question.game and source.log.startswith(KAFKA_SCHEME))):
            results = stack.enter_context(open_log(source.log, source.prefix, create=False))
        found = valuation.value(
            results,
            pool=source.pool,
            where=source.conditions(),
            score_on=trusted,
            model=next(iter(choice.models), None),
            preset=choice.preset,
            settings=merged(choice.layers),
            progress=lambda done: bar.show("valuing", int(done * 100), 100),
            # Reading the files has already given the warnings.
            warn=(lambda _: None) if is_read_here else bar.warn,
            **asdict(question),
        )
    print_valuation(found, output, by_size=by_size)
    if question.plot:
        note(f"Wrote {question.plot}.")
