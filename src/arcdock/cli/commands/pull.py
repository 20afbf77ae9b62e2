"""`arcdock pull`: fetches an RDI's sources and sends their datasets as one harvest."""

from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from arcdock.cli.options import Json, Server, Timeout, Verbose, Wait, give_up, remote
from arcdock.sources.protocols.kinds import KINDS
from arcdock.sources.site import DEFAULT_HOURS, DEFAULT_MODEL_TOKENS, DEFAULT_RATE, Site

# More parsing processes gain nothing, because one process does all the fetching and sending.
_WORKERS = 2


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
        typer.Option(metavar="PATTERN", help="Leave out URLs or identifiers, such as '*/news/*'."),
    ] = None,
    filter_file: Annotated[
        Path | None,
        typer.Option("--filter", metavar="FILE", help="For csw: XML that holds an <ogc:Filter>."),
    ] = None,
    ignore_robots: Annotated[
        bool, typer.Option("--ignore-robots", help="Do not ask robots.txt, as the site agrees.")
    ] = False,
    allow_private: Annotated[
        bool, typer.Option("--allow-private", help="Let a public source lead to private addresses.")
    ] = False,
    browser: Annotated[
        bool, typer.Option("--browser", help="Run the scripts of pages that give no dataset.")
    ] = False,
    model: Annotated[
        bool, typer.Option("--model", help="Send the text of such pages to ARCDOCK_MODEL_URL.")
    ] = False,
    model_batch: Annotated[
        bool, typer.Option("--model-batch", help="With --model: use its server's batch API.")
    ] = False,
    model_tokens: Annotated[
        int, typer.Option(metavar="N", help="The most that the model may use for each source.")
    ] = DEFAULT_MODEL_TOKENS,
    hours: Annotated[float, typer.Option(min=0, help="Fetch no longer than this.")] = DEFAULT_HOURS,
    verbose: Verbose = False,
    as_json: Json = False,
) -> None:
    """Harvest a site's datasets, as all of the RDI's ARCs. Exits with 1 if any record failed."""
    from arcdock.sources.pull.sandbox import Sandbox

    site_of = partial(
        Site.of,
        kind=kind,
        filter=filter_file,
        ignore_robots=ignore_robots,
        allow_private=allow_private,
        browser=browser,
        model=model,
        model_batch=model_batch,
        model_tokens=model_tokens,
    )
    with ExitStack() as cleanup:
        # The sandbox starts first, so that it loads its libraries while this process loads its own.
        sandbox = cleanup.enter_context(closing(Sandbox(_WORKERS)))

        from arcdock.cli.sending.harvesting import Plan, run_harvest
        from arcdock.cli.sending.pulling import model_setup, pulled
        from arcdock.kernel.ids import rdi_name
        from arcdock.sources.fallbacks.extras import require_readers
        from arcdock.sources.pull.results import Summary

        setup = model_setup() if model else None
        try:
            sites = [site_of(url, hosts or (), rate, exclude or ()) for url in urls]
            require_readers(sites, setup.options if setup else None)
        except ValueError as error:
            give_up(f"{error}.")
        summary = Summary(rdi := rdi_name(rdi))
        results = pulled(server.client, rdi, sites, hours, summary, setup, sandbox, verbose=verbose)
        cleanup.enter_context(closing(results))
        if dry:
            from arcdock.cli.sending.dry_run import dry_run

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
