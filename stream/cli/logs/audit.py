"""`ratings status`, `ratings verify` and `ratings unblock`."""

import typer

from stream.cli import options
from stream.cli.options import Format
from stream.cli.printing import note, print_json, print_rows, printable
from stream.errors import RatingsError

_DIFFERENCES_SHOWN = 20


def register(app: typer.Typer) -> None:
    app.command()(status)
    app.command()(verify)
    app.command()(unblock)


def status(
    log: options.LogAddress = options.DEFAULT_LOG,
    prefix: options.Prefix = options.DEFAULT_PREFIX,
    output: options.OutputFormat = Format.TABLE,
) -> None:
    """Show the pools, and how far rating has got in each partition."""
    from stream.log.connect import open_log
    from stream.workers import audit

    with open_log(log, prefix, create=False) as opened:
        found = audit.status(opened)
    if output is Format.JSON:
        print_json(found)
        return
    if output is Format.TABLE:
        print_rows(found.partitions, output)
        print("" if found.pools else "\nNo pool has been rated yet.")
    print_rows(found.pools, output)
    for far in found.far_ahead:
        others = f" So are {far.results - 1:,} more." if far.results > 1 else ""
        note(
            printable(
                f'warning: Match "{far.match_id}" in pool "{far.pool}" is dated {far.played_at}, '
                f"over a year ahead.{others} If that is a slip, use `ratings correct ID --date`."
            )
        )


def verify(
    log: options.LogAddress = options.DEFAULT_LOG,
    prefix: options.Prefix = options.DEFAULT_PREFIX,
    output: options.OutputFormat = Format.TABLE,
) -> None:
    """Replay the log and compare it with the published table. Exits with 1 if they differ."""
    from stream.log.connect import open_log
    from stream.workers import audit

    with open_log(log, prefix, create=False) as opened:
        found = audit.verify(opened)
    if output is Format.JSON:
        print_json(found)
    elif output is Format.CSV:
        print_rows(found.differences, output)
    elif found.differences:
        exact = {"published": ".17g", "replayed": ".17g"}
        print_rows(found.differences[:_DIFFERENCES_SHOWN], output, formats=exact)
    else:
        print(f"The table equals a replay of the log (pools: {found.pools}, teams: {found.teams}).")
    if found.unrated:
        note(f"{found.unrated:,} offsets have not been rated yet, and were left out.")
    if found.differences:
        note(
            f"{len(found.differences):,} values differ. A rating worker restates them when it "
            "starts; on SQLite, so does the next `ratings publish` or `ratings serve`."
        )
        raise typer.Exit(1)


def unblock(
    log: options.LogAddress = options.DEFAULT_LOG,
    prefix: options.Prefix = options.DEFAULT_PREFIX,
    output: options.OutputFormat = Format.TABLE,
) -> None:
    """Commit any transaction that Kafka has left hanging, and that hides later results."""
    from stream.log.connect import KAFKA_SCHEME
    from stream.log.kafka.hanging import commit_hanging_transactions
    from stream.log.kafka.log import KafkaLog

    if not log.startswith(KAFKA_SCHEME):
        raise RatingsError("Only Kafka's transactions can hang. Pass --log kafka://HOST:PORT.")
    with KafkaLog(log, prefix) as opened:
        found = opened.run(commit_hanging_transactions(opened))
    if output is Format.JSON:
        print_json(found)
    elif found or output is Format.CSV:
        print_rows(found, output)
    else:
        print("No transaction is open.")
    if not all(transaction.committed for transaction in found):
        note(
            "Those not committed may yet be ended by their producers. If one is still open after "
            f"{opened.settings.longest_transaction_s / 60 + 1:.0f} minutes, run this again."
        )
