"""`ratings seed`, `ratings pair` and `ratings balance`."""

from typing import Annotated

import typer

from stream.cli import options
from stream.cli.groups import with_groups
from stream.cli.options import Format
from stream.cli.printing import note, print_json, print_rows, printable, rating_format
from stream.cli.source import Source

Teams = Annotated[
    str | None,
    typer.Option(
        envvar="RATINGS_TEAMS", metavar="A,B,...", help="By default, those of the latest season."
    ),
]
Newcomers = Annotated[
    list[str] | None,
    typer.Option(
        "--newcomer",
        envvar="RATINGS_NEWCOMER",
        metavar="NAME",
        help="Is new, though the name is close to another's. Repeatable.",
    ),
]


def register(app: typer.Typer) -> None:
    app.command()(with_groups(seed))
    app.command()(with_groups(pair))
    app.command()(with_groups(balance))


def seed(
    source: Source,
    teams: Teams = None,
    pots: Annotated[
        int | None, typer.Option(envvar="RATINGS_POTS", help="Fill this many pots, not a bracket.")
    ] = None,
    as_of: options.AsOf = None,
    output: options.OutputFormat = Format.TABLE,
) -> None:
    """Seed teams by rating, into a bracket or into pots."""
    from stream.library.seeding import seed_bracket, seed_pots

    history = source.history().choosing(source.choice(), fits=True)
    names = None if teams is None else options.listed(teams)
    if pots is None:
        print_rows(seed_bracket(history, names, as_of=as_of), output)
    else:
        seeds = seed_pots(history, pots, names, as_of=as_of)
        print_rows(seeds, output, formats={"rating": rating_format(seeds[0].rating)})


def pair(
    source: Source,
    teams: Teams = None,
    start: Annotated[
        str | None,
        typer.Option(
            "--from",
            envvar="RATINGS_FROM",
            metavar="DATE",
            help="Earlier meetings are no rematch. By default, the latest season's first day.",
        ),
    ] = None,
    rematches: Annotated[
        bool,
        typer.Option(
            "--rematches", envvar="RATINGS_REMATCHES", help="Pair teams even if they have met."
        ),
    ] = False,
    newcomers: Newcomers = None,
    informative: Annotated[
        int | None,
        typer.Option(
            envvar="RATINGS_INFORMATIVE",
            metavar="N",
            help="Propose the N comparisons that would narrow a Bradley–Terry table most.",
        ),
    ] = None,
    as_of: options.AsOf = None,
    output: options.OutputFormat = Format.TABLE,
) -> None:
    """Pair closely rated teams that have not met, or propose the most informative pairs."""
    from stream.analysis.arena.informative import informative_pairs
    from stream.library.arena import fit_of
    from stream.library.seeding import pair

    if informative is not None:
        fitted = fit_of(source.history(), source.choice(), as_of)
        names = None if teams is None else options.listed(teams)
        proposed = informative_pairs(fitted, informative, names)
        print_rows(proposed, output, formats={"chance": ".0%", "uncertainty": ".2f"})
        return
    history = source.history().choosing(source.choice(), fits=True)
    pairing = pair(
        history,
        None if teams is None else options.listed(teams),
        start=start,
        rematches=rematches,
        newcomers=newcomers or (),
        as_of=as_of,
    )
    _note_newcomers(pairing.newcomers)
    if pairing.since:
        note(f"No pair has met since {pairing.since}.")
    spec = rating_format(pairing.pairs[0].home_rating)
    print_rows(pairing.pairs, output, formats={"home_rating": spec, "away_rating": spec})


def balance(
    source: Source,
    players: Annotated[
        str, typer.Option(envvar="RATINGS_PLAYERS", metavar="A,B,...", help="Everyone who plays.")
    ],
    sides: Annotated[int, typer.Option(envvar="RATINGS_SIDES", help="How many sides.")] = 2,
    together: Annotated[
        list[str] | None,
        typer.Option(
            envvar="RATINGS_TOGETHER", metavar="A,B", help="Friends who share a side. Repeatable."
        ),
    ] = None,
    newcomers: Newcomers = None,
    as_of: options.AsOf = None,
    output: options.OutputFormat = Format.TABLE,
) -> None:
    """Split players into the most even sides."""
    from msgspec.structs import asdict

    from stream.analysis.forecast.sides import side_name
    from stream.library.seeding import balance

    split = balance(
        source.history().choosing(source.choice()),
        options.listed(players),
        sides=sides,
        together=[options.listed(friends) for friends in together or ()],
        newcomers=newcomers or (),
        as_of=as_of,
    )
    _note_newcomers(split.newcomers)
    if output is Format.JSON:
        print_json(split)
        return
    rows = [asdict(side) | {"players": side_name(side.players)} for side in split.sides]
    formats = {"rating": rating_format(split.sides[0].rating), "p_win": ".1%"}
    print_rows(rows, output, formats=formats | {"expected_place": ".2f"})
    note(f"Rated by {split.model}.")


def _note_newcomers(names: list[str]) -> None:
    if names:
        note(printable(f"With no results, and rated as newcomers: {', '.join(names)}."))
