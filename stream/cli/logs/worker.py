"""`ratings worker`."""

import gc
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

import typer

from stream.cli import options
from stream.cli.groups import with_groups
from stream.errors import RatingsError
from stream.log.connect import KAFKA_SCHEME

if TYPE_CHECKING:
    from stream.log.kafka.log import KafkaLog
    from stream.workers.health import Health
    from stream.workers.kafka.worker import Job


def register(app: typer.Typer) -> None:
    workers = typer.Typer(help="Run a Faust worker on a Kafka log.", no_args_is_help=True)
    workers.command()(with_groups(rate))
    workers.command()(with_groups(value))
    app.add_typer(workers, name="worker")


@dataclass(frozen=True)
class Worker:
    log: options.LogAddress = options.DEFAULT_LOG
    prefix: options.Prefix = options.DEFAULT_PREFIX
    metrics_port: Annotated[
        int | None,
        typer.Option(
            envvar="RATINGS_METRICS_PORT",
            min=1,
            max=65535,
            help="Serve /metrics, /health, /ready and /live on this port.",
        ),
    ] = None
    metrics_host: Annotated[
        str, typer.Option(envvar="RATINGS_METRICS_HOST", help="The address of that port.")
    ] = "127.0.0.1"
    json_logs: options.JsonLogs = False
    debug: options.Debug = False

    def run(self, job_for: Callable[["KafkaLog", "Health"], "Job"]) -> None:
        from stream.workers.health import Health
        from stream.workers.kafka.worker import run_worker
        from stream.workers.logging_setup import start_logging

        if not self.log.startswith(KAFKA_SCHEME):
            raise RatingsError(
                "Workers run on Kafka: pass --log kafka://HOST:PORT. "
                "A SQLite log needs none, as whatever writes to it also rates."
            )
        start_logging(as_json=self.json_logs, debug=self.debug)
        health = Health()
        if self.metrics_port:
            health.serve(self.metrics_host, self.metrics_port)
        # Batches make many objects and few cycles; and a thread that waits on a socket should
        # not wait 5 ms more for the one that rates.
        gc.freeze()
        gc.set_threshold(200_000)
        sys.setswitchinterval(0.0005)
        status = 0
        try:
            run_worker(self.log, self.prefix, lambda log: job_for(log, health), health)
        except RatingsError as error:
            print(f"error: {error}", file=sys.stderr)
            status = 1
        sys.stderr.flush()
        os._exit(status)  # All is committed, and a thread may still be waiting for a broker.


def rate(worker: Worker) -> None:
    """Rate results, and publish changes, forecasts and the table exactly once."""
    from stream.workers.kafka.rating import RatingJob

    worker.run(RatingJob)


def value(worker: Worker) -> None:
    """Answer valuation requests, each exactly once."""
    from stream.workers.kafka.valuing import ValuationJob

    worker.run(ValuationJob)
