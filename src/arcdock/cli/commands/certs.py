"""`arcdock certs`: a development CA and its certificates, and revoking any client's."""

import re
import shlex
from pathlib import Path
from typing import Annotated

import typer

from arcdock.cli.options import Json, Reason, Server, remote
from arcdock.cli.render.output import answer
from arcdock.local.errors import LocalError

app = typer.Typer(
    help="Make a development CA and certificates, and revoke certificates.", no_args_is_help=True
)

Folder = Annotated[Path, typer.Argument(metavar="DIR", file_okay=False, help="The CA's folder.")]


@app.command()
def init(
    folder: Folder,
    name: Annotated[
        list[str] | None,
        typer.Option(help="A host name or address besides localhost. May be repeated."),
    ] = None,
) -> None:
    """Make a CA, unless DIR has one, and a new certificate for the gateway."""
    from arcdock.local.certificates import Authority

    authority = Authority(folder)
    server = authority.issue_server(name or [])
    typer.echo(f"CA       {authority.files.certificate}")
    typer.echo(f"Gateway  {server.certificate}, {server.key}")
    typer.echo(f"Next:    arcdock certs client {shlex.quote(str(folder))} NAME --rdi RDI")
    typer.echo(f"         arcdock up --tls {shlex.quote(str(folder))}")


@app.command()
def client(
    folder: Folder,
    name: Annotated[str, typer.Argument(help="The client id, which is the certificate's CN.")],
    rdi: Annotated[
        list[str],
        typer.Option(help="An RDI of the client; '*' is all, for an operator. May be repeated."),
    ],
    days: Annotated[int, typer.Option(min=1, max=3650, help="How long it is valid.")] = 365,
    read_only: Annotated[
        bool, typer.Option("--read-only", help="It may read these RDIs, and change nothing.")
    ] = False,
) -> None:
    """Make a client's certificate and key in DIR/clients."""
    from arcdock.kernel.caller import READ_ONLY
    from arcdock.local.certificates import Authority, Pair

    if not Pair.at(folder, "ca").exists():
        command = shlex.join(["arcdock", "certs", "init", str(folder)])
        raise LocalError(f"{folder} has no CA. Make one with: {command}")
    files = Pair.at(folder / "clients", re.sub(r"^\.|[^\w.@-]", "_", name))
    if files.exists():
        raise LocalError(f"{files.certificate} or its key exists. Remove both to make new ones.")
    authority = Authority(folder)
    entries = [READ_ONLY + each.removeprefix(READ_ONLY) for each in rdi] if read_only else rdi
    authority.issue_client(files, name, entries, days=days)
    options = ["--cacert", authority.files.certificate, "--cert", files.certificate]
    typer.echo(f"Client  {files.certificate}, {files.key}")
    typer.echo(f"Use:    curl {shlex.join(map(str, [*options, '--key', files.key]))} URL")


@app.command()
@remote
def revoke(
    server: Server,
    file: Annotated[
        Path,
        typer.Argument(
            metavar="FILE", exists=True, dir_okay=False, help="The client's certificate."
        ),
    ],
    reason: Reason = "",
    as_json: Json = False,
) -> None:
    """Refuse a client's certificate for good. Operators only, and not their own."""
    revoked = server.client.revoke_certificate(file.read_bytes(), reason=reason)
    answer(
        revoked,
        as_json,
        f"The certificate of {revoked.client_id} with the serial number {revoked.serial} is "
        "revoked. Every replica refuses it within 30 s.",
    )
