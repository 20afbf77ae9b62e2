"""`arcdock import-peer`: takes over the database of the FAIRagro middleware API."""

import os
import sys
from contextlib import closing
from typing import TYPE_CHECKING, Annotated

import typer

from arcdock.cli.commands.maintenance import schedule
from arcdock.cli.options import FOUND_FAULTS, Json, Server, give_up, remote
from arcdock.cli.render import describe
from arcdock.cli.render.output import json_text, progress, say, table
from arcdock.kernel.words import counted

if TYPE_CHECKING:
    from arcdock.peer.importing import Report


@remote
def import_peer(
    server: Server,
    couchdb_url: Annotated[
        str,
        typer.Argument(
            metavar="COUCHDB_URL",
            help="http://USER@HOST:5984/arcs, with the password in ARCDOCK_PEER_PASSWORD or here.",
        ),
    ],
    sync: Annotated[
        bool | None,
        typer.Option(show_default="ask", help="Afterwards, sync every imported ARC to git."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Take over the FAIRagro middleware API's ARCs and harvests. Operators only.

    It only reads the source and overwrites nothing. Run it again to resume.
    """
    from arcdock.peer.database import PeerDatabase
    from arcdock.peer.importing import Import

    client = server.client
    if not client.status().operator:
        give_up("Only an operator may import: use a certificate whose RDIs include '*'.")
    with (
        closing(PeerDatabase(couchdb_url, os.environ.get("ARCDOCK_PEER_PASSWORD"))) as peer,
        progress("Importing", peer.size) as advance,
    ):
        job = Import(peer, client, advance)
        try:
            job.run()
        except BaseException:
            done = f"{job.report.done:,} of {peer.size:,} documents"
            say(f"Stopped after {done}. Next: run the same command again to resume.", aside=True)
            raise
    report = job.report
    if report.done == report.other_documents:
        give_up(f"{peer.url} holds no ARC and no harvest of the peer's. Is it the right database?")
    if not as_json:
        _show(report)

    unverified = sum(rdi.arcs.unverified for rdi in client.status().rdis)
    doubt = f"Not known to be in git: {counted(unverified, 'ARC')}."
    if unverified and sync is None and not as_json and sys.stdin.isatty():
        sync = typer.confirm(f"{doubt} Sync them now?")
    scheduled = schedule(server, sync="UNVERIFIED") if unverified and sync else 0
    if as_json:
        print(json_text({**vars(report), "syncs_scheduled": scheduled}))
    elif scheduled:
        say(describe.scheduled(server, scheduled))
    elif unverified:
        say(f"{doubt} Next: sync them with {server.command('resync', '--unverified')}")
    if report.failures:
        raise typer.Exit(FOUND_FAULTS)


def _show(report: "Report") -> None:
    if table(("NOT TAKEN", "WHY"), report.failures.items()):
        say("Remedy: mend the cause and run this again, or let the RDI send these anew.", "")
    if table(("WAS", "HAS ANOTHER ID, AND GETS A NEW REPOSITORY"), report.renamed.items()):
        say("")
    parts = {"ARCs": report.arcs, "Harvests": report.harvests}
    rows = ((name, *vars(counts).values()) for name, counts in parts.items())
    table(("", "IMPORTED", "ALREADY HELD", "NOT TAKEN"), rows)
    say("")
    if report.other_documents:
        say(f"Not needed: {report.other_documents:,} task records and indexes.")
    if dropped := ", ".join(f"{count:,} {kind}" for kind, count in report.dropped_events.items()):
        say(f"Left out, as events that arcdock does not keep: {dropped}.")
