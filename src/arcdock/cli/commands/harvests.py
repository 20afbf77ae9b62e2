"""`arcdock harvests`: lists and shows harvests, cancels one, and decides on its hold."""

from typing import TYPE_CHECKING, Annotated

import typer

from arcdock.cli.options import Json, Limit, Rdi, Reason, Server, choice, give_up, remote
from arcdock.cli.render import describe
from arcdock.cli.render.output import answer, fields, json_text, listing, say, when

if TYPE_CHECKING:
    from arcdock.v1.harvest_pb2 import Harvest, HarvestArc

app = typer.Typer(help="List, show and revert harvests; decide on holds.", no_args_is_help=True)

Id = Annotated[str, typer.Argument(metavar="HARVEST", help="Its id.")]
IdOrNewest = Annotated[
    str, typer.Argument(metavar="[HARVEST]", show_default=False, help="Its id; else the newest.")
]


def chosen(server: Server, harvest_id: str, rdi: str) -> str:
    if harvest_id:
        return harvest_id
    newest = next(server.client.harvests(rdi=rdi), None)
    if newest is None:
        push = server.command("push", "PATH", "--rdi", rdi or "NAME")
        give_up(f"There is no harvest yet. Make one with: {push}")
    return newest.harvest_id


@app.command("list")
@remote
def list_harvests(
    server: Server,
    rdi: Rdi = "",
    status: Annotated[str, choice("RUNNING", "COMPLETED", "FAILED", "CANCELLED")] = "",
    limit: Limit = None,
    as_json: Json = False,
) -> None:
    """List harvests, newest first."""

    def row(harvest: "Harvest") -> tuple[object, ...]:
        n = harvest.statistics
        counts = (n.arcs_new, n.arcs_updated, n.arcs_unchanged, n.arcs_missing, n.errors)
        state = "HELD" if harvest.removals.state == "HELD" else harvest.status
        state = "REVERTED" if harvest.HasField("reversal") else state
        return harvest.harvest_id, harvest.rdi, when(harvest.started_at), state, *counts

    counts = ("NEW", "CHANGED", "UNCHANGED", "MISSING", "REJECTED")
    harvests = server.client.harvests(rdi=rdi, status=status.upper())
    headings = ("HARVEST", "RDI", "STARTED", "STATUS", *counts)
    listing(harvests, headings, row, limit=limit, as_json=as_json)


@app.command()
@remote
def show(server: Server, harvest_id: IdOrNewest = "", rdi: Rdi = "", as_json: Json = False) -> None:
    """Show a harvest's counts, its errors by cause, and how far its ARCs are in git."""
    from arcdock.rpc.messages import fields_of

    harvest = server.client.harvest(chosen(server, harvest_id, rdi))
    git = server.client.harvest_sync(harvest.harvest_id)
    if as_json:
        print(json_text({**fields_of(harvest), "sync": git}))
        return
    counts, kind = harvest.statistics, "partial" if harvest.partial else "full"
    states = {state: getattr(git, state) for state in ("synced", "pending", "failed", "unverified")}
    states["counted by a later harvest"] = git.superseded
    fields(
        ("Harvest", harvest.harvest_id),
        ("RDI", harvest.rdi),
        ("Client", harvest.client_id),
        ("Status", f"{harvest.status}, {'imported' if harvest.imported else kind}"),
        ("Note", "" if harvest.removals.state == "HELD" else harvest.message),
        ("Started", when(harvest.started_at)),
        ("Ended", when(harvest.completed_at)),
        ("Announced", f"{counts.expected_datasets:,}" if counts.expected_datasets else ""),
        ("ARCs", describe.outcomes(harvest, counts.errors)),
        ("Git", ", ".join(f"{count:,} {state}" for state, count in states.items() if count)),
    )
    if harvest.error_groups:
        say("")
        for group in harvest.error_groups:
            say(f"{group.title} ({group.count:,})")
            say(f"  First: {group.example}", f"  Remedy: {group.remedy}")
        rejected = server.command("harvests", "rows", harvest.harvest_id, "--outcome", "rejected")
        say("", f"See each error with {rejected}")
    say(*describe.removals(server, harvest), *describe.losses_with_diff(server, harvest))
    if git.failed:
        failed = server.command("arcs", "list", "--rdi", harvest.rdi, "--sync", "failed")
        say(f"See why syncs failed with {failed}")


@app.command()
@remote
def rows(
    server: Server,
    harvest_id: IdOrNewest = "",
    rdi: Rdi = "",
    outcome: Annotated[
        str, choice("rejected", "missing", "new", "changed", "unchanged", "held")
    ] = "",
    limit: Limit = None,
    as_json: Json = False,
) -> None:
    """List what became of each ARC in a harvest, the rejected first."""

    def row(arc: "HarvestArc") -> tuple[object, ...]:
        return arc.outcome, arc.identifier or arc.error.location, arc.error.message

    arcs = server.client.harvest_arcs(chosen(server, harvest_id, rdi), outcome.lower())
    listing(arcs, ("OUTCOME", "IDENTIFIER", "ERROR"), row, limit=limit, as_json=as_json)


@app.command()
@remote
def approve(server: Server, harvest_id: Id, reason: Reason = "", as_json: Json = False) -> None:
    """Mark as missing the ARCs whose removal a harvest holds. Operators only."""
    harvest = server.client.approve_removals(harvest_id, reason=reason)
    answer(harvest, as_json, *describe.removals(server, harvest))


@app.command()
@remote
def dismiss(server: Server, harvest_id: Id, reason: Reason = "", as_json: Json = False) -> None:
    """End a harvest's hold on removals, and leave its ARCs active. Operators only."""
    harvest = server.client.dismiss_removals(harvest_id, reason=reason)
    answer(harvest, as_json, *describe.removals(server, harvest))


@app.command()
@remote
def cancel(server: Server, harvest_id: Id, as_json: Json = False) -> None:
    """End a running harvest of yours. What it brought is kept, and nothing is marked missing."""
    harvest = server.client.end_harvest(harvest_id, "CANCELLED")
    outcomes = describe.outcomes(harvest, harvest.statistics.errors)
    answer(harvest, as_json, f"Cancelled after {outcomes}")
