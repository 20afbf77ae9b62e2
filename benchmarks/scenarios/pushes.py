"""`arcdock push` of a folder, from the command's start to its end: new, and serialised again."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

from benchmarks.commands import timed_harvest
from benchmarks.results import Result
from benchmarks.routes import OUTCOMES
from benchmarks.session import Arcs, Session
from benchmarks.sources import Generated

_FILES = 5000


async def pushes(session: Session) -> AsyncIterator[Result]:
    for source in session.plan.sources:
        if source not in (Generated("tiny"), Generated("large")):
            arcs = session.new_arcs(source, min(_FILES, session.plan.rdi_size // 5))
            for visit in (0, 1):
                yield await _push(session, arcs, visit)


async def _push(session: Session, arcs: Arcs, visit: int) -> Result:
    result = session.result("push", f"{arcs.source.label}, {OUTCOMES[visit]}")
    result.count = len(arcs)
    with TemporaryDirectory(prefix="bench-") as folder:
        files = enumerate(arcs.crates(visit))
        size = sum(Path(folder, f"{number}.json").write_bytes(crate) for number, crate in files)
        async with _counting_relay(session.server.url) as (url, sent):
            command = [session.plan.program, "push", folder, "--rdi", arcs.rdi, "--url", url]
            await timed_harvest(session, result, [*command, "--full", "--json"], OUTCOMES[visit])
    result.figures["percent_sent"] = 100 * sum(sent) / size
    return result


@asynccontextmanager
async def _counting_relay(url: str) -> AsyncIterator[tuple[str, list[int]]]:
    """Gives a URL that leads to the server, and the sizes of all that is sent there."""
    server, sent = urlsplit(url), list[int]()

    async def copy(
        reader: asyncio.StreamReader, writer: asyncio.StreamWriter, sizes: list[int]
    ) -> None:
        with closing(writer), suppress(ConnectionError):
            while data := await reader.read(1 << 20):
                sizes.append(len(data))
                writer.write(data)
                await writer.drain()

    async def relay(request: asyncio.StreamReader, to_client: asyncio.StreamWriter) -> None:
        reply, to_server = await asyncio.open_connection(server.hostname, server.port or 80)
        await asyncio.gather(copy(request, to_server, sent), copy(reply, to_client, []))

    async with await asyncio.start_server(relay, "127.0.0.1", 0, limit=1 << 20) as listener:
        yield f"http://127.0.0.1:{listener.sockets[0].getsockname()[1]}{server.path}", sent
