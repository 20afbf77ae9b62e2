"""The `arcdock` command. It must start quickly: commands import heavy things when they run."""

import sys
from typing import Annotated

import typer

from arcdock.cli import process
from arcdock.cli.commands import (
    actions,
    arcs,
    backups,
    catalog,
    certs,
    check,
    corrections,
    harvests,
    history,
    maintenance,
    pull,
    push,
    serve,
    sources,
    up,
)
from arcdock.cli.commands.import_peer import import_peer
from arcdock.local.errors import LocalError

app = typer.Typer(
    help="Takes ARC RO-Crates from research data infrastructures and keeps each in git.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    # Typer's tracebacks can show local variables, which hold tokens.
    pretty_exceptions_enable=False,
)
app.command()(up.up)
app.command()(check.check)
app.command()(push.push)
app.command()(pull.pull)
app.command()(maintenance.status)
app.command()(maintenance.rejected)
app.command()(corrections.corrections)
app.command()(maintenance.dismiss)
app.command()(actions.actions)
app.command()(maintenance.audit)
app.command()(maintenance.resync)
app.command()(backups.backup)
app.command()(backups.restore)
app.command()(import_peer)
app.command()(serve.serve)
app.command()(history.changes)
app.command()(catalog.catalog)
arcs.app.command("diff")(history.diff_arc)
arcs.app.command()(corrections.correct)
arcs.app.command()(history.erase)
arcs.app.command()(history.allow)
harvests.app.command("diff")(history.diff_harvest)
harvests.app.command()(history.revert)
app.add_typer(arcs.app, name="arcs")
app.add_typer(harvests.app, name="harvests")
app.add_typer(sources.app, name="sources")
app.add_typer(certs.app, name="certs")


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"arcdock {version('arcdock')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


def main() -> None:
    process.collect_rarely()
    process.outlive_readers()
    try:
        app(prog_name="arcdock")
    except (LocalError, OSError) as error:
        sys.exit(f"Error: {error}")


if __name__ == "__main__":
    main()
