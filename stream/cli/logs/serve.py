"""`ratings serve`."""

import signal
import sys
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from stream.cli import options


def register(app: typer.Typer) -> None:
    app.command()(serve)


def serve(
    log: options.LogAddress = options.DEFAULT_LOG,
    prefix: options.Prefix = options.DEFAULT_PREFIX,
    host: Annotated[
        str, typer.Option(envvar="RATINGS_HOST", help="Any address but loopback needs a token.")
    ] = "127.0.0.1",
    port: Annotated[
        int, typer.Option(envvar="RATINGS_PORT", min=0, max=65535, help="0 picks a free one.")
    ] = 8000,
    token: Annotated[
        str | None,
        typer.Option(envvar="RATINGS_TOKEN", help="Requests must bear this secret."),
    ] = None,
    public: Annotated[
        bool,
        typer.Option(
            "--public", envvar="RATINGS_PUBLIC", help="Let anyone read, without the token."
        ),
    ] = False,
    allow_origin: Annotated[
        list[str] | None,
        typer.Option(
            envvar="RATINGS_ALLOW_ORIGIN",
            metavar="URL",
            help="A site whose pages may read the API and the stream. Repeatable.",
        ),
    ] = None,
    allow_host: Annotated[
        list[str] | None,
        typer.Option(envvar="RATINGS_ALLOW_HOST", help="A name of this server. Repeatable."),
    ] = None,
    demo: Annotated[
        bool,
        typer.Option(
            "--demo", envvar="RATINGS_DEMO", help="Play a made-up league live, in a temporary log."
        ),
    ] = False,
    json_logs: options.JsonLogs = False,
) -> None:
    """Serve the HTTP API and the dashboard. On a SQLite log, rate what is posted too."""
    from stream.log.connect import open_log
    from stream.web.guard import Access, origin_of
    from stream.web.live_demo import playing
    from stream.web.server import Server, address_of, bind, tune_process
    from stream.workers.follower import writer_for
    from stream.workers.logging_setup import start_logging

    # uvicorn raises the signal again once it has stopped; exiting lets the log close.
    for stop in (signal.SIGTERM, signal.SIGINT):
        signal.signal(stop, lambda *_: sys.exit(0))
    start_logging(as_json=json_logs)
    names = frozenset(name.lower() for name in (host, *(allow_host or ())))
    access = Access(
        token and token.strip(), names, public, frozenset(map(origin_of, allow_origin or ()))
    )
    with ExitStack() as stack:
        bound = stack.enter_context(bind(host, port, access))
        if demo:
            log = str(Path(stack.enter_context(TemporaryDirectory()), "demo.db"))
        follower = writer_for(stack.enter_context(open_log(log, prefix)))
        if demo:
            stack.enter_context(playing(follower))
        else:
            stack.callback(follower.save_snapshot, parting=True)

        def announce() -> None:
            served = "a made-up league, playing live," if demo else log
            print(f"Serving {served} at {address_of(bound)}", flush=True)

        server = Server(follower, access, announce)
        tune_process()
        server.run([bound])
