"""`arcdock certs`: issues certificates from a development CA; lists and revokes any CA's."""

import re
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from arcdock.cli.options import Json, Reason, Server, give_up, remote
from arcdock.cli.render.output import answer, listing, say, when
from arcdock.local.errors import LocalError

if TYPE_CHECKING:
    from arcdock.local.certificates import Authority, Pair
    from arcdock.v1.access_pb2 import Certificate

# A certificate is listed by this many characters of its fingerprint.
_ID_LENGTH = 12

app = typer.Typer(
    help="Make and renew certificates with a development CA, and list and revoke any.",
    no_args_is_help=True,
)

Folder = Annotated[Path, typer.Argument(metavar="DIR", file_okay=False, help="The CA's folder.")]
Days = Annotated[int, typer.Option(min=1, max=3650, help="How long it is valid.")]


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
    days: Days = 365,
    read_only: Annotated[
        bool, typer.Option("--read-only", help="It may read these RDIs, and change nothing.")
    ] = False,
) -> None:
    """Make a client's certificate and key in DIR/clients."""
    from arcdock.kernel.caller import READ_ONLY

    authority, files = _authority_in(folder), _client_files(folder, name)
    if files.exists():
        raise LocalError(f"{files.certificate} or its key exists. Remove both to make new ones.")
    entries = [READ_ONLY + each.removeprefix(READ_ONLY) for each in rdi] if read_only else rdi
    authority.issue_client(files, name, entries, days=days)
    options = ["--cacert", authority.files.certificate, "--cert", files.certificate]
    typer.echo(f"Client  {files.certificate}, {files.key}")
    typer.echo(f"Use:    curl {shlex.join(map(str, [*options, '--key', files.key]))} URL")


@app.command()
def renew(
    folder: Folder,
    name: Annotated[
        str | None, typer.Argument(help="The client id. Without one, it is the gateway's.")
    ] = None,
    days: Days = 365,
) -> None:
    """Replace a certificate in DIR, and its key, by new ones with the same names and rights."""
    from arcdock.local.certificates import Pair

    files = Pair.at(folder, "tls") if name is None else _client_files(folder, name)
    ends_at = _authority_in(folder).renew(files, days=days)
    say(
        f"{files.certificate} and {files.key} are new, and valid until {ends_at:%Y-%m-%d}.",
        "A gateway that runs on this folder takes them by itself."
        if name is None
        else "Give the client both. Its old certificate works until it ends, or is revoked.",
    )


@app.command("list")
@remote
def list_certificates(server: Server, as_json: Json = False) -> None:
    """List the certificates in use, with their last use and their end. Operators only."""
    headings = ("ID", "CLIENT", "RDIS", "LAST USED", "ENDS", "STATE")
    listing(iter(server.client.certificates()), headings, _row, limit=0, as_json=as_json)


@app.command()
@remote
def revoke(
    server: Server,
    certificate: Annotated[
        str,
        typer.Argument(
            metavar="ID|FILE", help="Its ID in `certs list`, its serial number, or its file."
        ),
    ],
    reason: Reason = "",
    as_json: Json = False,
) -> None:
    """Refuse a client's certificate for good. Operators only, and not their own."""
    if Path(certificate).exists():
        revoked = server.client.revoke_certificate(Path(certificate).read_bytes(), reason=reason)
    else:
        fingerprint = _fingerprint_of(server, certificate)
        revoked = server.client.revoke_certificate(fingerprint=fingerprint, reason=reason)
    answer(
        revoked,
        as_json,
        f"The certificate of {revoked.client_id} with the serial number {revoked.serial} is "
        "revoked. Every replica refuses it within 30 s.",
    )


def _authority_in(folder: Path) -> "Authority":
    from arcdock.local.certificates import Authority, Pair

    if not Pair.at(folder, "ca").exists():
        command = shlex.join(["arcdock", "certs", "init", str(folder)])
        raise LocalError(f"{folder} has no CA. Make one with: {command}")
    return Authority(folder)


def _client_files(folder: Path, name: str) -> "Pair":
    from arcdock.local.certificates import Pair

    return Pair.at(folder / "clients", re.sub(r"^\.|[^\w.@-]", "_", name))


def _row(one: "Certificate") -> tuple[object, ...]:
    client = "(the gateway)" if one.gateway else one.client_id
    times = when(one.last_used), when(one.ends_at)
    return one.fingerprint[:_ID_LENGTH], client, " ".join(one.entries), *times, one.state.lower()


def _fingerprint_of(server: Server, given: str) -> str:
    found = [
        one.fingerprint
        for one in server.client.certificates()
        if given.lower() in (one.fingerprint, one.fingerprint[:_ID_LENGTH], one.serial.lower())
    ]
    if len(found) != 1:
        listed = server.command("certs", "list")
        give_up(f"{given} is no file, and names no single certificate in use. See: {listed}")
    return found[0]
