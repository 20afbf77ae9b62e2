"""Given records, served as a website."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from aiohttp import web
from aiohttp.test_utils import TestServer

from benchmarks.fidelity.records import Record, records_in
from benchmarks.servers import BenchmarkError


def sample_of(path: Path, size: int | None) -> list[Record]:
    try:
        records = [record for record in records_in(path) if record.fields]
    except (OSError, ValueError, SyntaxError, AttributeError) as error:
        raise BenchmarkError(f"{path} does not hold records in JSON or XML: {error}") from error
    if not records:
        raise BenchmarkError(f"{path} holds no dataset.")
    return records[:: max(1, len(records) // size)][:size] if size else records


def page_url(sitemap: str, number: int) -> str:
    return sitemap.replace("sitemap.xml", f"records/{number}")


@asynccontextmanager
async def website(records: list[Record]) -> AsyncIterator[str]:
    """A page for each record. Gives the sitemap's URL."""

    async def sitemap(request: web.Request) -> web.Response:
        pages = (page_url(str(request.url), number) for number in range(len(records)))
        urls = "".join(f"<url><loc>{page}</loc></url>" for page in pages)
        return web.Response(text=f"<urlset>{urls}</urlset>", content_type="application/xml")

    async def page(request: web.Request) -> web.Response:
        script = records[int(request.match_info["number"])].source.replace("</", "<\\/")
        text = f'<html><head><script type="application/ld+json">{script}</script></head></html>'
        return web.Response(text=text, content_type="text/html")

    app = web.Application()
    app.add_routes([web.get("/sitemap.xml", sitemap), web.get("/records/{number}", page)])
    async with TestServer(app) as server:
        yield str(server.make_url("/sitemap.xml"))
