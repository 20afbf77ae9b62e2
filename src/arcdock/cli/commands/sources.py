"""`arcdock sources`: the sources that the server pulls on a schedule."""

import time
from typing import TYPE_CHECKING, Annotated

import typer

from arcdock.cli.options import (
    FOUND_FAULTS,
    Json,
    Reason,
    Server,
    Timeout,
    Verbose,
    give_up,
    remote,
)
from arcdock.cli.render.output import listing, say, when
from arcdock.kernel.errors import NotFoundError

if TYPE_CHECKING:
    from arcdock.v1.catalog_pb2 import PullSource

app = typer.Typer(help="List, run, pause and resume the configured sources.", no_args_is_help=True)

RdiOrAll = Annotated[
    str, typer.Argument(metavar="[RDI]", show_default=False, help="Only this RDI; else all.")
]


def _show(sources: "list[PullSource]", as_json: bool) -> None:
    def row(source: "PullSource") -> tuple[object, ...]:
        flags = {"running": source.running, "requested": source.requested, "paused": source.paused}
        state = ", ".join(name for name, is_set in flags.items() if is_set) or "scheduled"
        turns = when(source.last_turn), when(source.next_turn)
        return source.rdi, source.kind, state, source.schedule, *turns, source.url

    headings = ("RDI", "KIND", "STATE", "SCHEDULE", "LAST", "NEXT", "URL")
    listing(iter(sources), headings, row, limit=0, as_json=as_json)


def _rdis(server: Server, rdi: str) -> list[str]:
    names = [rdi] if rdi else sorted({source.rdi for source in server.client.sources()})
    if not names:
        give_up("No source is configured. The server takes them from ARCDOCK_SOURCES_FILE.")
    return names


@app.command("list")
@remote
def list_sources(server: Server, rdi: RdiOrAll = "", as_json: Json = False) -> None:
    """List the sources, with their last and next turns."""
    _show(list(server.client.sources(rdi)), as_json)


@app.command()
@remote
def pause(server: Server, rdi: RdiOrAll = "", reason: Reason = "", as_json: Json = False) -> None:
    """Take no further scheduled turn. A running one goes on. Operators only."""
    changed = (server.client.pause_sources(name, reason=reason) for name in _rdis(server, rdi))
    _show([one for sources in changed for one in sources], as_json)


@app.command()
@remote
def resume(server: Server, rdi: RdiOrAll = "", reason: Reason = "", as_json: Json = False) -> None:
    """Follow the schedule again. A turn that was left out is due at once. Operators only."""
    changed = (server.client.resume_sources(name, reason=reason) for name in _rdis(server, rdi))
    _show([one for sources in changed for one in sources], as_json)


@app.command()
@remote
def run(
    server: Server,
    rdi: RdiOrAll = "",
    wait: Annotated[
        bool, typer.Option("--wait", help="Report on the harvest, once each ARC is in git.")
    ] = False,
    timeout: Timeout = None,
    verbose: Verbose = False,
    as_json: Json = False,
) -> None:
    """Pull now, even if paused. With --wait, exits with 1 if a record failed."""
    from arcdock.cli.sending.harvesting import Plan, report_ended

    names = _rdis(server, rdi)
    sources = [one for name in names for one in server.client.run_sources(name)]
    if not wait and timeout is None:
        _show(sources, as_json)
        say(f"Next: follow with {server.command('harvests', 'list', rdi=rdi)}", aside=True)
        return
    has_failed = False
    for name in names:
        try:
            plan = Plan(name, True, None, True, timeout, as_json, verbose)
            report_ended(server, _requested_harvest(server, name), plan)
        except typer.Exit:
            has_failed = True
    if has_failed:
        raise typer.Exit(FOUND_FAULTS)


def _requested_harvest(server: Server, rdi: str) -> str:
    """Waits until the requested pull has ended, and returns its harvest's id."""
    from arcdock.sources.pull.results import CLIENT_ID

    began = time.monotonic()
    while any(source.requested for source in server.client.sources(rdi)):
        time.sleep(min(0.1 + (time.monotonic() - began) / 20, 2))
    pulls = (one for one in server.client.harvests(rdi=rdi) if one.client_id == CLIENT_ID)
    for harvest in pulls:
        if harvest.status != "RUNNING":
            return str(harvest.harvest_id)
    raise NotFoundError(f"No pull of {rdi} has ended. Its source may have been removed.")
