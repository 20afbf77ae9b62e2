"""`arcdock pull`: an RDI's sources as one harvest."""

from typing import Annotated

import typer

from arcdock.cli.options import Json, Server, Timeout, Verbose, Wait, give_up, remote
from arcdock.sources.kinds import KINDS
from arcdock.sources.site import DEFAULT_HOURS, DEFAULT_RATE, Site


@remote
def pull(
    server: Server,
    urls: Annotated[list[str], typer.Argument(metavar="URL...", help="All of the RDI's sources.")],
    rdi: Annotated[str, typer.Option(metavar="NAME", help="The RDI that they belong to.")],
    kind: Annotated[str, typer.Option(metavar="|".join(KINDS), help="Their protocol.")] = "web",
    dry: Annotated[
        bool, typer.Option("--dry-run", help="Tell what would change, and write nothing.")
    ] = False,
    wait: Wait = False,
    timeout: Timeout = None,
    hosts: Annotated[
        list[str] | None,
        typer.Option("--host", metavar="NAME[:PORT]", help="A further host to fetch from."),
    ] = None,
    rate: Annotated[float, typer.Option(help="Requests a second to each host.")] = DEFAULT_RATE,
    exclude: Annotated[
        list[str] | None,
        typer.Option(metavar="PATTERN", help="Leave out the URLs that match, such as '*/news/*'."),
    ] = None,
    ignore_robots: Annotated[
        bool, typer.Option("--ignore-robots", help="Do not ask robots.txt, as the site agrees.")
    ] = False,
    allow_private: Annotated[
        bool, typer.Option("--allow-private", help="Let a public source lead to private addresses.")
    ] = False,
    hours: Annotated[float, typer.Option(min=0, help="Fetch no longer than this.")] = DEFAULT_HOURS,
    verbose: Verbose = False,
    as_json: Json = False,
) -> None:
    """Harvest a site's datasets, as all of the RDI's ARCs. Exits with 1 if any record failed."""
    from contextlib import closing

    from arcdock.cli.dry_run import dry_run
    from arcdock.cli.harvesting import Plan, run_harvest
    from arcdock.cli.pulling import pulled
    from arcdock.kernel.ids import rdi_name
    from arcdock.sources.results import Summary

    options = {"ignore_robots": ignore_robots, "allow_private": allow_private}
    try:
        sites = [
            Site.of(url, hosts or (), rate, exclude or (), kind=kind, **options) for url in urls
        ]
    except ValueError as error:
        give_up(f"{error}.")
    rdi, summary = rdi_name(rdi), Summary()
    with closing(pulled(server.client, rdi, sites, hours, summary)) as results:
        if dry:
            dry_run(server, rdi, results, summary, verbose=verbose, as_json=as_json)
            return
        plan = Plan(rdi, True, None, wait or timeout is not None, timeout, as_json, verbose)
        items = (item for _, item in results)
        run_harvest(
            server,
            items,
            plan,
            retry=lambda _: "mend them, then pull again.",
            ending=summary.ending,
        )
