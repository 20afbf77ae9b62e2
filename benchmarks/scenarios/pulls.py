"""`arcdock pull` from a catalogue of each kind: a first night, and a night with no change."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiohttp import web

from benchmarks.catalogues import CATALOGUES, landing_page, mycore_object
from benchmarks.commands import timed_harvest
from benchmarks.results import Result
from benchmarks.session import Session

PULL = "pull"
_RECORDS = 1000


async def pulls(session: Session) -> AsyncIterator[Result]:
    count = min(_RECORDS, session.plan.rdi_size // 10)
    # The last shows whether memory grows with the catalogue.
    cases = [*((kind, count) for kind in CATALOGUES), ("csw", 10 * count)]
    async with _catalogues() as address:
        for kind, size in cases:
            rdi = session.new_rdi()
            for outcome in ("new", "unchanged"):
                result = session.result(PULL, f"{kind}, {size:,} {outcome}")
                result.count = size
                await _pull(session, result, f"{address}/{kind}/{size}", kind, rdi, outcome)
                yield result


async def _pull(
    session: Session, result: Result, url: str, kind: str, rdi: str, outcome: str
) -> None:
    command = [session.plan.program, PULL, url, "--kind", kind]
    command += ["--rdi", rdi, "--url", session.server.url, "--rate", "100000", "--json"]
    await timed_harvest(session, result, command, outcome)


@asynccontextmanager
async def _catalogues() -> AsyncIterator[str]:
    async def listing(request: web.Request) -> web.Response:
        answer = CATALOGUES[request.match_info["kind"]]
        return web.Response(text=answer(request.query, int(request.match_info["count"])))

    async def page(request: web.Request) -> web.Response:
        return web.Response(text=landing_page(request.match_info["id"]), content_type="text/html")

    async def mods(request: web.Request) -> web.Response:
        return web.Response(text=mycore_object(request.match_info["id"]), content_type="text/xml")

    app = web.Application()
    app.add_routes([web.get("/receive/{id}", page), web.get("/{kind}/{count}", listing)])
    app.add_routes([web.get("/mycore/{count}/{id}", mods)])
    runner = web.AppRunner(app, access_log=None)
    await runner.setup()
    try:
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        yield f"http://127.0.0.1:{runner.addresses[0][1]}"
    finally:
        await runner.cleanup()
