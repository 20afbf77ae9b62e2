"""`arcdock catalog`: an RDI's datasets as one file."""

import sys
from typing import Annotated

import typer

from arcdock.cli.options import Server, remote
from arcdock.cli.render.output import say


@remote
def catalog(
    server: Server,
    rdi: Annotated[str, typer.Argument(metavar="RDI", show_default=False)],
    profile: Annotated[
        str,
        typer.Option(metavar="fairagro", show_default=False, help="In FAIRagro's form."),
    ] = "",
) -> None:
    """Print an RDI's catalog: its active datasets in schema.org."""
    text = server.client.catalog(rdi, profile=profile.lower())
    if sys.stdout.isatty():
        say(*text.decode().split("\n")[:-1])
    else:
        sys.stdout.buffer.write(text)
