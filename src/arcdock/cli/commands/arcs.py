"""`arcdock arcs`: lists and shows the stored ARCs."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from arcdock.cli.options import Json, Limit, Rdi, Server, choice, give_up, remote
from arcdock.cli.render.dataset import dataset_fields
from arcdock.cli.render.output import fields, json_text, listing, say, table, when
from arcdock.contracts.causes import explained

if TYPE_CHECKING:
    from arcdock.v1.arc_pb2 import Arc
    from arcdock.v1.history_pb2 import Revision

_MOST_COUNTED = 10_000

app = typer.Typer(help="List, show, compare, correct and erase stored ARCs.", no_args_is_help=True)

Named = Annotated[str, typer.Argument(metavar="ARC", help="Its identifier or its id.")]


def arc_id_for(server: Server, name: str, rdi: str) -> str:
    from arcdock.kernel.errors import NotFoundError
    from arcdock.kernel.ids import ARC_ID, arc_id_of

    def holds(arc_id: str) -> bool:
        try:
            server.client.arc(arc_id)
        except NotFoundError:
            return False
        return True

    if ARC_ID.fullmatch(name) and holds(name):
        return name
    rdis = [rdi] if rdi else [each.rdi for each in server.client.status().rdis]
    found = [each for each in rdis if holds(arc_id_of(name, each))]
    if not found:
        search = server.command("arcs", "list", "--search", name)
        give_up(f"No ARC has this identifier or id. Look for it with: {search}")
    if len(found) > 1:
        give_up(f"Several RDIs have this identifier: {', '.join(found)}. Choose one with --rdi.")
    return arc_id_of(name, found[0])


@app.command("list")
@remote
def list_arcs(
    server: Server,
    rdi: Rdi = "",
    status: Annotated[str, choice("ACTIVE", "MISSING", "DELETED", "ERASED")] = "",
    sync: Annotated[str, choice("PENDING", "SYNCED", "FAILED", "UNVERIFIED")] = "",
    search: Annotated[
        str, typer.Option(metavar="WORDS", show_default=False, help='Words, a DOI or a "phrase".')
    ] = "",
    bbox: Annotated[
        str, typer.Option(metavar="W,S,E,N", show_default=False, help="With a place in this box.")
    ] = "",
    place: Annotated[
        str, typer.Option(metavar="NAME", show_default=False, help="With a place of this name.")
    ] = "",
    period: Annotated[
        str, typer.Option(metavar="FROM/TO", show_default=False, help="Such as 2019/2021.")
    ] = "",
    lacks: Annotated[
        str,
        choice(
            *("title", "description", "creator", "license", "keywords", "doi", "place", "period"),
            *("subject", "url", "catalog"),
        ),
    ] = "",
    limit: Limit = None,
    as_json: Json = False,
) -> None:
    """List or search ARCs."""
    why = sync.upper() in ("FAILED", "PENDING")

    def row(arc: "Arc") -> tuple[object, ...]:
        name = arc.name if len(arc.name) <= 60 else f"{arc.name[:57]}..."
        state = (arc.metadata.status, arc.sync.state, when(arc.metadata.last_changed))
        return (
            arc.rdi,
            arc.identifier or arc.arc_id,
            arc.revision,
            *state,
            arc.sync.error if why else name,
        )

    headings = ("RDI", "IDENTIFIER", "REV", "STATUS", "GIT", "CHANGED", "WHY" if why else "NAME")
    filters = {"rdi": rdi, "status": status.upper(), "sync": sync.upper(), "lacks": lacks.lower()}
    filters |= {"q": search, "bbox": bbox, "place": place, "period": period}

    def total() -> str:
        count = server.client.total_arcs(**filters)
        return f" of {count:,}{' or more' * (count >= _MOST_COUNTED)}"

    listing(server.client.arcs(**filters), headings, row, limit=limit, as_json=as_json, total=total)


@app.command()
@remote
def show(server: Server, name: Named, rdi: Rdi = "", as_json: Json = False) -> None:
    """Show an ARC's dataset, where it is in git, and its history."""
    from arcdock.rpc.messages import fields_of

    arc = server.client.arc(arc_id_for(server, name, rdi))
    revisions = server.client.revisions(arc.arc_id)
    if as_json:
        print(json_text({**fields_of(arc), "revisions": list(revisions)}))
        return
    metadata, sync = arc.metadata, arc.sync
    fields(
        ("Identifier", arc.identifier),
        ("Name", arc.name),
        *dataset_fields(arc),
        ("RDI", arc.rdi),
        ("Id", arc.arc_id),
        ("Status", metadata.status),
        ("Erased", _erasure(arc)),
        ("Waits for", " ".join(arc.erasure.waits_for)),
        ("Blocked", f"Lift it with {server.command('arcs', 'allow', arc.arc_id)}" * arc.blocked),
        ("Revision", arc.revision),
        ("First seen", when(metadata.first_seen)),
        ("Last changed", when(metadata.last_changed)),
        ("Last seen", when(metadata.last_seen)),
        ("Last harvest", metadata.last_harvest_id),
        ("Source", arc.source.url),
        ("Git", sync.state),
        ("Why", sync.error or ("It is part of an upgrade." if sync.background else "")),
        ("Attempts", sync.attempts or ""),
        ("Next attempt", when(sync.next_attempt)),
        ("Repository", sync.url),
        ("Commit", sync.commit and f"{sync.commit} (revision {sync.revision})"),
        *(("Adjusted", adjustment) for adjustment in sync.adjustments),
    )
    say("")
    rows = ((when(e.timestamp), str(e.revision or ""), e.type, e.message) for e in arc.events)
    table(("WHEN", "REV", "EVENT", "WHAT"), rows)
    say("")
    table(("REV", "STORED", "CLIENT", "CAME WITH"), map(_revision_row, revisions))
    if sync.state == "FAILED":
        (title, remedy), _ = explained(sync.cause or "sync", sync.error)
        say("", title, f"  Remedy: {remedy}")
    if sync.state in ("FAILED", "UNVERIFIED"):
        mend = "push a mended crate, or " if sync.state == "FAILED" else ""
        say("", f"Next: {mend}sync it again with {server.command('resync', arc.arc_id)}")


def _erasure(arc: "Arc") -> str:
    if not arc.HasField("erasure"):
        return ""
    done = arc.erasure
    who = f" by {done.operator}" if done.operator else ""
    state = "complete" if done.complete else "under way"
    return f"{when(done.timestamp)}{who}, {state}: {done.reason}"


def _revision_row(one: "Revision") -> tuple[object, ...]:
    origin = f"the revert of {one.reverts}" if one.reverts else one.harvest_id
    origin = f"the correction of {', '.join(one.corrects)}" if one.corrects else origin
    return one.revision, when(one.timestamp), one.client_id, origin


@app.command()
@remote
def crate(
    server: Server,
    name: Named,
    rdi: Rdi = "",
    revision: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="This one; else the newest.")
    ] = None,
) -> None:
    """Print an ARC's stored crate."""
    stored = server.client.crate(arc_id_for(server, name, rdi), revision)
    if sys.stdout.isatty():
        import msgspec

        say(*msgspec.json.format(stored).decode().split("\n"))
    else:
        sys.stdout.buffer.write(stored)
