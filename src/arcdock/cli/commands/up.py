"""`arcdock up`: the whole stack in the foreground."""

import os
from pathlib import Path
from typing import Annotated

import typer


def up(
    data: Annotated[
        Path, typer.Option(metavar="DIR", file_okay=False, help="Where everything is kept.")
    ] = Path(".arcdock"),
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="The API's port; 0 takes a free one.")
    ] = 8080,
    tls: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="A folder with ca.crt, tls.crt and tls.key. Turns certificates on."
        ),
    ] = None,
    sync_workers: Annotated[
        int | None,
        typer.Option(min=0, show_default="one per core", help="With 0, syncs wait."),
    ] = None,
    replicas: Annotated[
        int, typer.Option(min=1, max=64, help="Processes each of ingest and harvest.")
    ] = 1,
) -> None:
    """Run CouchDB, NATS, the services and the gateway on loopback, until Ctrl-C.

    Other ARCDOCK_* variables, such as the RDIs and GitLab's, are passed on to the services.
    """
    from arcdock.local.foreground import run_until_signal
    from arcdock.local.stack import Stack, StackOptions

    settings = {k.upper(): v for k, v in os.environ.items() if k.upper().startswith("ARCDOCK_")}

    def announce(stack: Stack) -> None:
        repositories = "on GitLab" if settings.get("ARCDOCK_GITLAB_URL") else stack.git_dir
        typer.echo(f"arcdock is ready at {stack.url}")
        if stack.proxy_port:
            typer.echo(f"  for a proxy   http://127.0.0.1:{stack.proxy_port}")
        typer.echo(f"  repositories  {repositories}")
        typer.echo(f"  logs          {stack.path / 'logs'}")

    options = StackOptions(
        port=port, tls_dir=tls, sync_workers=sync_workers, replicas=replicas, settings=settings
    )
    run_until_signal(data, options, announce)
