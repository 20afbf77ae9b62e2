"""`arcdock actions`: what operators have done."""

from typing import TYPE_CHECKING, Annotated

import typer

from arcdock.cli.options import Json, Limit, Rdi, Server, choice, remote
from arcdock.cli.render.output import listing, when

if TYPE_CHECKING:
    from arcdock.v1.access_pb2 import Action

_KINDS = ("approve", "dismiss", "revert", "erase", "allow", "revoke", "pause", "resume", "restore")


@remote
def actions(
    server: Server,
    subject: Annotated[
        str,
        typer.Argument(metavar="[ID]", show_default=False, help="Only this harvest or ARC id."),
    ] = "",
    rdi: Rdi = "",
    kind: Annotated[str, choice(*_KINDS)] = "",
    limit: Limit = None,
    as_json: Json = False,
) -> None:
    """List who approved, erased, revoked and so on, when and why. Operators only."""
    found = server.client.actions(rdi=rdi, kind=kind.lower(), subject=subject)
    headings = ("WHEN", "WHO", "ACTION", "RDI", "SUBJECT", "WHY")
    listing(found, headings, _row, limit=limit, as_json=as_json)


def _row(action: "Action") -> tuple[object, ...]:
    kind = action.kind if action.state == "DONE" else f"{action.kind} (unconfirmed)"
    return when(action.timestamp), action.client_id, kind, action.rdi, action.subject, action.reason
