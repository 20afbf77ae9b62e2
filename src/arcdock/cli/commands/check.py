"""`arcdock check`: what a push would find, with nothing sent."""

from typing import Annotated

import typer

from arcdock.cli.commands.push import giving, naming
from arcdock.cli.options import (
    FOUND_FAULTS,
    FilesFrom,
    Identifier,
    Json,
    Paths,
    Server,
    Verbose,
    remote,
)
from arcdock.cli.render.output import say
from arcdock.kernel.words import counted


@remote
def check(
    server: Server,
    paths: Paths = None,
    rdi: Annotated[
        str,
        typer.Option(
            metavar="NAME",
            show_default=False,
            help="Ask the server, which also tells new, changed and unchanged. It stores nothing.",
        ),
    ] = "",
    identifier: Identifier = None,
    files_from: FilesFrom = None,
    verbose: Verbose = False,
    as_json: Json = False,
) -> None:
    """Validate and convert crates, with no server. Exits with 1 if any fails."""
    import asyncio
    from contextlib import closing

    from arcdock.cli.sending.checking import check_all
    from arcdock.cli.sending.gathering import inputs_from
    from arcdock.cli.sending.report import Report

    target = (server.client, rdi) if rdi else None
    with (
        inputs_from(
            paths, files_from, target=target, identifier=identifier, verbose=verbose
        ) as inputs,
        closing(Report(verbose=verbose)) as report,
    ):
        outcomes = asyncio.run(check_all(inputs, report, target, as_json=as_json))
        report.show(aside=as_json)
        counts = [f"{count:,} {outcome}" for outcome, count in outcomes.items() if count]
        say(f"Checked {counted(inputs.count, 'crate')}: {', '.join(counts)}", aside=as_json)
        if report.failed:
            files = naming(report.origins_to_retry())
            again = server.command("check", *files, *giving(identifier), rdi=rdi)
            alone = f", then check them alone with {again}" if files else " and check again."
            say(f"Next: mend them{alone}", aside=as_json)
            raise typer.Exit(FOUND_FAULTS)
        few = paths if paths and len(paths) <= 6 and not files_from else []
        files = naming(iter(few)) or ["PATH"]
        push = server.command("push", *files, *giving(identifier), rdi=rdi or "NAME")
        say(f"Next: send your crates with {push} --wait", aside=as_json)
