"""The commands that show what changed, take a harvest back, and erase an ARC."""

import sys
import time
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from arcdock.cli.commands import arcs, harvests
from arcdock.cli.options import FOUND_FAULTS, Json, Rdi, Reason, Server, agreed, give_up, remote
from arcdock.cli.render import describe
from arcdock.cli.render.output import answer, json_text, plain, say
from arcdock.kernel.words import counted

if TYPE_CHECKING:
    from arcdock.v1.history_pb2 import Diff, KeptArc, UndoneArc

_ARCS_SHOWN = 10
_CHANGES_SHOWN = 10
_REVERTED_SHOWN = 20
_POLL_SECONDS = 2


def _revision(meaning: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(min=1, metavar="N", help=meaning)
    return option


@remote
def diff_arc(
    server: Server,
    name: arcs.Named,
    rdi: Rdi = "",
    revision: Annotated[int | None, _revision("This one; else the newest.")] = None,
    base: Annotated[int | None, _revision("Against this one; else the one before.")] = None,
    as_json: Json = False,
) -> None:
    """Show what differs between two revisions of an ARC."""
    found = server.client.diff(arcs.arc_id_for(server, name, rdi), revision, base)
    lines = describe.changes(found.changes, found.omitted, whole=True) or ["Nothing differs."]
    answer(found, as_json, _compared(found), *lines)


def _compared(found: "Diff") -> str:
    return f"Revision {found.revision}" + (
        f" against {found.base}" if found.base else ", the first"
    )


@remote
def diff_harvest(
    server: Server,
    harvest_id: harvests.IdOrNewest = "",
    rdi: Rdi = "",
    limit: Annotated[
        int | None,
        typer.Option(min=0, show_default="10; all with --json", help="This many ARCs; 0 for all."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Show which properties a harvest emptied, and what it changed in each ARC."""
    from itertools import islice

    from arcdock.kernel.errors import NotFoundError

    harvest = server.client.harvest(harvests.chosen(server, harvest_id, rdi))
    harvest_id, changed = harvest.harvest_id, harvest.statistics.arcs_updated
    limit = (_ARCS_SHOWN if limit is None and not as_json else limit) or None

    def diffs() -> Iterator[tuple[str, str, "Diff | None"]]:
        for row in islice(server.client.harvest_arcs(harvest_id, "changed"), limit):
            try:
                found = server.client.diff(row.arc_id, harvest_id=harvest_id)
            except NotFoundError:
                found = None
            yield row.arc_id, row.identifier, found

    if as_json:
        rows = [{"arc_id": id, "identifier": name, "diff": found} for id, name, found in diffs()]
        print(json_text({"harvest_id": harvest_id, "losses": list(harvest.losses), "arcs": rows}))
        return
    say(f"{harvest_id} changed {counted(changed, 'ARC')}.", *describe.losses(harvest))
    for arc_id, identifier, found in diffs():
        if found is None:
            say("", f"{identifier or arc_id}: its revisions of that time are not kept")
            continue
        more = found.omitted + len(found.changes[_CHANGES_SHOWN:])
        lines = describe.changes(found.changes[:_CHANGES_SHOWN], more)
        say("", f"{identifier}: {_compared(found).lower()}", *(f"  {line}" for line in lines))
    if limit and changed > limit:
        say("", f"These are the first {limit:,}. For all, add --limit 0")
    if changed and not harvest.HasField("reversal"):
        say(
            "", f"An operator takes it back with {server.command('harvests', 'revert', harvest_id)}"
        )


@remote
def revert(
    server: Server,
    harvest_id: harvests.Id,
    and_later: Annotated[
        bool, typer.Option("--and-later", help="Take back the RDI's later harvests too.")
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only tell what it would do.")] = False,
    reason: Reason = "",
    as_json: Json = False,
) -> None:
    """Give each ARC that a harvest changed its earlier content and status. Operators only.

    The reverted content is refused from now on. Exits with 1 if changes stay and none is undone.
    """
    result = server.client.revert(harvest_id, reason=reason, and_later=and_later, dry_run=dry_run)
    answer(result, as_json, result.message)
    if not as_json:
        _list(result.undone if result.due else (), result.undone_count)
        _list(result.kept, result.kept_count)
        if result.remedy:
            say("", server.runnable(result.remedy))
        if result.due:
            command = server.command("harvests", "revert", harvest_id, *["--and-later"] * and_later)
            say("", f"Nothing was written. Do it with {command}")
        elif result.reverted:
            say("", "The reverted content is refused. Next: have the RDI's export mended.")
    if result.kept_count and not result.undone_count:
        raise typer.Exit(FOUND_FAULTS)


def _list(arcs: "Sequence[KeptArc | UndoneArc]", total: int) -> None:
    shown = arcs[:_REVERTED_SHOWN]
    say(*(f"  {arc.identifier or arc.arc_id} {arc.message}" for arc in shown))
    if shown and total > len(shown):
        say(f"  and {total - len(shown):,} more; --json lists them")


@remote
def erase(
    server: Server,
    name: arcs.Named,
    reason: Annotated[
        str, typer.Option(metavar="TEXT", help="Why. It is kept, so do not repeat what is erased.")
    ],
    rdi: Rdi = "",
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
    repository_gone: Annotated[
        bool,
        typer.Option(
            "--repository-gone",
            help="Vouch that an erased ARC's project, which GitLab no longer shows, is deleted.",
        ),
    ] = False,
    as_json: Json = False,
) -> None:
    """Erase an ARC for good: every revision, its name and its repository. Operators only."""
    arc = server.client.arc(arcs.arc_id_for(server, name, rdi))
    if not yes:
        named = plain(f'"{arc.identifier or arc.arc_id}" of {arc.rdi}')
        question = f"Erase {named}, with every revision and its repository? It cannot be undone."
        if not agreed(question):
            give_up("Nothing was erased. To erase without being asked, add --yes.")
    erased = server.client.erase(arc.arc_id, reason, repository_gone=repository_gone)
    answer(
        erased,
        as_json,
        "Erased. Its uploads are refused. Its repository and its name in reports follow shortly.",
        f"Next: see that the erasure is complete with {server.command('arcs', 'show', arc.arc_id)}",
    )


@remote
def allow(
    server: Server, name: arcs.Named, rdi: Rdi = "", reason: Reason = "", as_json: Json = False
) -> None:
    """Take an ARC's uploads again: reverted content, or any after an erasure. Operators only."""
    arc = server.client.allow(arcs.arc_id_for(server, name, rdi), reason=reason)
    answer(arc, as_json, "No upload of this ARC is blocked now.")


@remote
def changes(
    server: Server,
    rdi: Rdi = "",
    after: Annotated[
        str, typer.Option(metavar="CURSOR", show_default=False, help="Go on from here.")
    ] = "",
    follow: Annotated[bool, typer.Option("--follow", help="Wait for more.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print each page as a line.")] = False,
) -> None:
    """List the newest state of each ARC that has changed since a cursor; of all without one."""
    while True:
        page = server.client.changes(after, rdi=rdi)
        after = page.cursor
        if not as_json:
            states = ((c.rdi, c.status, c.revision, c.identifier or c.arc_id) for c in page.changes)
            say(*(f"{name}  {status:7}  {number:4}  {arc}" for name, status, number, arc in states))
        elif page.changes or not follow:
            print(json_text(page))
            sys.stdout.flush()
        if page.changes:
            continue
        if not follow:
            again = server.command("changes", "--after", after, rdi=rdi)
            return say(f"Caught up. Go on later with {again}", aside=True)
        time.sleep(_POLL_SECONDS)
