"""The commands `status`, `rejected`, `dismiss`, `audit` and `resync`."""

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from arcdock.cli.commands.arcs import arc_id_for
from arcdock.cli.options import FOUND_FAULTS, Json, Rdi, Reason, Server, give_up, remote
from arcdock.cli.render import describe
from arcdock.cli.render.output import answer, json_text, progress, say, table, when
from arcdock.kernel.words import counted

if TYPE_CHECKING:
    from arcdock.v1.gitsync_pb2 import Finding
    from arcdock.v1.harvest_pb2 import AttentionItem, RdiStatus, Status


@remote
def status(server: Server, as_json: Json = False) -> None:
    """Show health, each RDI's ARCs and what needs attention. Exits with 1 if a part is down."""
    from arcdock.rpc.messages import fields_of
    from arcdock.v1.harvest_pb2 import Status

    client = server.client
    health = client.health()
    down = describe.parts_down(health)
    readable = not down or client.health(uploads_only=True).status == "ok"
    found = client.status() if readable else Status()
    if as_json:
        parts = {"status": health.status, "services": dict(health.services)}
        print(json_text({**fields_of(found), "health": parts}))
    else:
        effect = "Uploads are stored, and syncs wait" if readable else "Uploads are refused"
        you = f"You are {found.client_id}{', an operator' * found.operator}"
        state = f"{down}. {effect}" if down else "All parts work"
        say(f"{client.url}: {state}.{f' {you}.' if found.client_id else ''}", "")
        counts = ("ACTIVE", "MISSING", "IN GIT", "PENDING", "FAILED", "UNVERIFIED")
        if table(("RDI", *counts, "LAST HARVEST"), map(_row, found.rdis)):
            say(*_paused(server), *_next_steps(server, found))
        elif readable:
            say(f"No ARCs yet. Next: {server.command('push', 'PATH', '--rdi', 'NAME')}")
    if down:
        raise typer.Exit(FOUND_FAULTS)


def _paused(server: Server) -> Iterator[str]:
    if rdis := sorted({source.rdi for source in server.client.sources() if source.paused}):
        resume = server.command("sources", "resume", rdis[0])
        yield from ("", f"Pulls are paused for {', '.join(rdis)}. To go on: {resume}")


def _row(rdi: "RdiStatus") -> tuple[object, ...]:
    arcs, last = rdi.arcs, rdi.last_harvest
    errors = f", {last.statistics.errors:,} rejected" if last.statistics.errors else ""
    git = (arcs.synced, arcs.pending, arcs.failed, arcs.unverified)
    harvest = f"{when(last.started_at)} {last.status}{errors}"
    return rdi.rdi, arcs.active, arcs.missing, *git, harvest


def _headline(item: "AttentionItem") -> str:
    return f"{item.rdi}: {item.message}" if item.rdi else item.message


def _next_steps(server: Server, found: "Status") -> Iterator[str]:
    for item in found.attention:
        yield from ("", _headline(item), f"  {server.runnable(item.remedy)}")
        if found.operator:
            yield f"  To dismiss it: {server.command('dismiss', item.id)}"
    if not found.attention:
        yield from ("", "Nothing needs attention.")
    if any(each.arcs.unverified for each in found.rdis):
        command = server.command("resync", "--unverified")
        yield from ("", f"Next: bring the imported ARCs into git with {command}")


@remote
def rejected(
    server: Server,
    rdi: Annotated[str, typer.Option(metavar="NAME", help="The RDI.")],
    as_json: Json = False,
) -> None:
    """List an RDI's rejected crates that have not been accepted since, from whichever harvest."""
    found = server.client.rejections(rdi)
    if as_json:
        print(json_text(found))
        return
    rows = (
        (one.identifier or one.location, when(one.timestamp), f"{one.title}: {one.message}")
        for one in found.rejections
    )
    if not table(("CRATE", "REJECTED", "WHY"), rows):
        say("None is left.", aside=True)
    if found.has_more:
        say(f"These are the latest {len(found.rejections):,}.", aside=True)


@remote
def dismiss(
    server: Server,
    item_id: Annotated[str, typer.Argument(metavar="ITEM", help="Its id, from `arcdock status`.")],
    reason: Reason = "",
    as_json: Json = False,
) -> None:
    """Take an item off the list of what needs attention, until it has a new cause."""
    item = server.client.dismiss(item_id, reason=reason)
    answer(item, as_json, f"Dismissed. {_headline(item)}")


@remote
def audit(
    server: Server,
    rdi: Rdi = "",
    repair: Annotated[
        bool, typer.Option("--repair", help="Commit the stored crate wherever git differs.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Compare the stored ARCs with their repositories. Exits with 1 if any is left differing.

    For an operator, and without --rdi, it also lists the repositories that belong to no ARC.
    """
    client = server.client
    overall = client.status()
    stored = (each.arcs for each in overall.rdis if rdi in ("", each.rdi))
    total = sum(arcs.active + arcs.missing + arcs.deleted for arcs in stored)
    counts = Counter(checked=0, pending=0, verified=0)
    findings: list[Finding] = []
    with progress("Auditing", total) as advance:
        for page in client.audit(rdi=rdi, repair=repair):
            counts.update(checked=page.checked, pending=page.pending, verified=page.verified)
            findings += page.findings
            advance(counts["checked"] + counts["pending"])
    sought = {"orphans": list(client.orphans())} if overall.operator and not rdi else {}
    if as_json:
        print(json_text({**counts, "findings": findings, **sought}))
    else:
        rows = ((each.kind, each.rdi, each.identifier, each.message) for each in findings)
        if table(("FINDING", "RDI", "IDENTIFIER", "WHAT"), rows):
            say("")
        say(f"Compared {counted(counts['checked'], 'ARC')} with git: {len(findings):,} differ.")
        if counts["verified"]:
            say(f"Imported, and now verified: {counts['verified']:,}.")
        if counts["pending"]:
            say(f"Left out, because their sync is under way: {counts['pending']:,}.")
        if orphans := sought.get("orphans"):
            say(f"Repositories that belong to no ARC, and are left as they are: {len(orphans):,}.")
            say(*(f"  {orphan.url}" for orphan in orphans))
        if findings and repair:
            say(f"Their repair is scheduled. Next: follow it with {server.command('status')}")
        elif findings:
            command = server.command("audit", "--repair", rdi=rdi)
            say(f"Next: commit the stored crates on top of what git holds with {command}")
    if not all(finding.repair_scheduled for finding in findings):
        raise typer.Exit(FOUND_FAULTS)


@remote
def resync(
    server: Server,
    name: Annotated[
        str, typer.Argument(metavar="[ARC]", show_default=False, help="Its identifier or its id.")
    ] = "",
    rdi: Rdi = "",
    failed: Annotated[bool, typer.Option("--failed", help="Those whose sync failed.")] = False,
    outdated: Annotated[
        bool, typer.Option("--outdated", help="Those that an older converter wrote.")
    ] = False,
    unverified: Annotated[
        bool, typer.Option("--unverified", help="Those imported and not yet seen in git.")
    ] = False,
    everything: Annotated[bool, typer.Option("--all", help="All of your ARCs.")] = False,
    repair: Annotated[
        bool, typer.Option("--repair", help="Commit the one ARC even where git is ahead.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Sync one ARC again, or those of an RDI, the failed, the outdated or all."""
    choices = bool(name) + failed + outdated + unverified + everything
    if choices > 1 or not (choices or rdi):
        give_up("Choose one: an ARC, --failed, --outdated, --unverified, --all, or --rdi alone.")
    if repair and not name:
        give_up("--repair takes one ARC. For many, use: arcdock audit --repair")
    client = server.client
    if name:
        client.resync_arc(arc_id_for(server, name, rdi), repair=repair)
        scheduled = 1
    else:
        scheduled = schedule(
            server,
            rdi=rdi,
            sync="FAILED" if failed else "UNVERIFIED" if unverified else "",
            converter_below=client.converter_version() if outdated else 0,
        )
    answer({"scheduled": scheduled}, as_json, describe.scheduled(server, scheduled))


def schedule(server: Server, *, rdi: str = "", sync: str = "", converter_below: int = 0) -> int:
    scheduled = 0
    with progress("Scheduling", None) as advance:
        for page in server.client.resync(rdi=rdi, sync=sync, converter_below=converter_below):
            scheduled += page.scheduled
            advance(scheduled)
    return scheduled
