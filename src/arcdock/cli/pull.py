"""`arcdock pull`: a website as one harvest."""

from collections.abc import AsyncGenerator
from typing import Annotated

import typer

from arcdock.cli.options import Json, Server, Verbose, give_up, remote
from arcdock.cli.output import counted, say
from arcdock.sources.site import DEFAULT_HOURS, DEFAULT_RATE, Site


@remote
def pull(
    server: Server,
    sitemaps: Annotated[
        list[str], typer.Argument(metavar="SITEMAP_URL...", help="All of the RDI's sitemaps.")
    ],
    rdi: Annotated[str, typer.Option(metavar="NAME", help="The RDI that the site belongs to.")],
    wait: Annotated[bool, typer.Option("--wait", help="Return once each is in git.")] = False,
    timeout: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", min=0, help="Wait for git, but no longer than this."),
    ] = None,
    hosts: Annotated[
        list[str] | None,
        typer.Option("--host", metavar="NAME[:PORT]", help="A further host to fetch from."),
    ] = None,
    rate: Annotated[float, typer.Option(help="Requests a second to each host.")] = DEFAULT_RATE,
    exclude: Annotated[
        list[str] | None,
        typer.Option(metavar="PATTERN", help="Leave out the URLs that match, such as '*/news/*'."),
    ] = None,
    hours: Annotated[float, typer.Option(min=0, help="Fetch no longer than this.")] = DEFAULT_HOURS,
    verbose: Verbose = False,
    as_json: Json = False,
) -> None:
    """Harvest a website's datasets, as all of the RDI's ARCs. Exits with 1 if any page failed."""
    from contextlib import aclosing, closing

    from msgspec.structs import asdict

    from arcdock.cli.harvesting import Plan, run_harvest
    from arcdock.cli.threaded import iterate_in_thread
    from arcdock.client.batches import Item
    from arcdock.kernel.ids import rdi_name
    from arcdock.rpc.messages import from_message
    from arcdock.sources.known import KnownArc
    from arcdock.sources.pull import pulling

    try:
        sites = [Site.of(sitemap, hosts or (), rate, exclude or ()) for sitemap in sitemaps]
    except ValueError as error:
        give_up(f"{error}.")
    known = [from_message(arc, KnownArc) for arc in server.client.arcs(rdi=rdi_name(rdi))]

    async def crawl() -> AsyncGenerator[bool | Item]:
        """First whether every sitemap was read, and then the items."""
        async with pulling(sites, known, hours) as listing:
            yield listing.is_whole
            async with aclosing(listing.submissions()) as pages:
                async for found in pages:
                    fields = asdict(found.submission)
                    if failure := found.submission.failure:  # The client names the origin itself.
                        fields["failure"] = failure.removeprefix(f"{found.url}: ")
                    yield Item(**fields, origin=found.url)
        if listing.without_dataset:
            say(
                f"Passed over {counted(listing.without_dataset, 'page')} with no dataset.",
                aside=True,
            )

    with closing(iterate_in_thread(crawl())) as steps:
        full, wait = bool(next(steps)), wait or timeout is not None
        plan = Plan(rdi, full, wait=wait, timeout=timeout, as_json=as_json, verbose=verbose)
        items = (step for step in steps if isinstance(step, Item))
        run_harvest(server, items, plan, retry=lambda _: "mend them, then pull again.")
