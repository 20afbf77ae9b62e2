"""Search in a full RDI, and its catalog after one edit, and what an erasure writes."""

import asyncio
import json
from collections import Counter
from collections.abc import AsyncIterator, Callable
from itertools import islice
from urllib.parse import urlencode

from benchmarks.crates import Node
from benchmarks.results import Result
from benchmarks.routes import harvest_of
from benchmarks.scenarios.described import Described, fill_public_rdi, root_of
from benchmarks.scenarios.scale import fill, timed_read, until_answered
from benchmarks.session import Arcs, Session
from benchmarks.wire import call

INDEXING, CATALOG = "indexing", "catalog after one edit"
ERASURE = "written to a replica's disk for the second erasure of an hour"
# An erased ARC leaves the indexes within about 7 s.
_PURGE_SECONDS = 10


async def search(session: Session) -> AsyncIterator[Result]:
    """Beside the full RDI stands one of a fifth of its size, whose catalog is read."""
    arcs = await fill_public_rdi(session, session.plan.rdi_size)
    await until_answered(session, "search", INDEXING, "/v3/arcs?q=boden")
    others = await fill(session, Described(), len(arcs) // 5, session.new_rdi())
    total = len(arcs) + len(others)

    result = await until_answered(session, "search", INDEXING, "/v3/arcs?q=boden")
    result.count = len(others)
    yield result

    for case, (query, is_right) in _searches(arcs).items():
        path = f"/v3/arcs?{urlencode(query)}"
        result = await timed_read(session, "search", case, path, _of_rows(is_right))
        result.figures["rdi_size"] = total
        yield result
    yield await _catalog(session, others)
    yield await _erasure(session, others, total)


def _searches(arcs: Arcs) -> dict[str, tuple[dict[str, str], Callable[[list[str]], bool]]]:
    identifier, seed = next(one for one in reversed(arcs.seeds.items()) if one[1] % 10)
    root = root_of(json.loads(arcs.source.crate(identifier, seed)))
    words = root["description"].split()
    sample = (json.loads(arcs.source.crate(*one)) for one in islice(arcs.seeds.items(), 200))
    [(frequent, _)] = Counter(
        word for one in sample for word in root_of(one)["name"].split()
    ).most_common(1)
    south, west, north, east = root["spatialCoverage"]["geo"]["box"].split()
    world = {"bbox": "-180,-90,180,90"}

    def only_it(found: list[str]) -> bool:
        return found == [identifier]

    return {
        "a DOI": ({"q": f"doi:10.5555/{identifier.upper()}"}, only_it),
        "part of an identifier": ({"q": identifier[1:]}, lambda found: identifier in found),
        "a title": ({"q": root["name"]}, lambda found: identifier in found),
        "a phrase": ({"q": f'"{" ".join(words[:5])}"'}, only_it),
        "a frequent word": ({"q": frequent}, bool),
        "a word that all have": ({"q": "Boeden"}, bool),
        "one letter": ({"q": "a"}, bool),
        "what all identifiers share": ({"q": identifier.rpartition("-")[0]}, bool),
        "nothing": ({"q": "Boden xyzzy"}, lambda found: not found),
        "a small box": ({"bbox": f"{west},{south},{east},{north}"}, lambda f: identifier in f),
        "the whole world": (world, bool),
        "a period": ({"period": "2000/2005"}, bool),
        "what none lacks": ({"lacks": "title"}, lambda found: not found),
        "text, place and period": (
            {"q": "Boden", "bbox": "170,-30,-100,30", "period": "1990/2010"},
            bool,
        ),
    }


def _of_rows(is_right: Callable[[list[str]], bool]) -> Callable[[Node], bool]:
    return lambda page: is_right([arc["identifier"] for arc in page["arcs"]])


async def _catalog(session: Session, arcs: Arcs) -> Result:
    path, identifier = f"/v3/catalogs/{arcs.rdi}", next(iter(arcs.seeds))
    await call(session.server.url, "GET", path)
    one = Arcs(arcs.rdi, arcs.source, {identifier: arcs.seeds[identifier]})
    await harvest_of(session.server, one, visit=2)
    result = session.result("search", CATALOG)
    async with session.metered(result):
        reply = await call(session.server.url, "GET", path)
    entries = reply.json()["dataset"] if reply.status == 200 else []
    changed = [entry["identifier"] for entry in entries if "version 2" in entry["description"]]
    result.count = len(arcs)
    is_right = (len(entries), changed) == (len(arcs), [identifier])
    result.note_faults([None if is_right else "the catalog is not whole, or lacks the edit"])
    return result


async def _erasure(session: Session, arcs: Arcs, count: int) -> Result:
    """The first erasure of an hour has the indexes written anew. The second must not."""
    url, ingest = session.server.url, session.server.process_of("ingest")
    for arc_id in arcs.ids()[:2]:
        result, before = session.result("search", ERASURE), ingest.io_counters().write_bytes
        async with session.metered(result):
            reply = await call(url, "DELETE", f"/v3/arcs/{arc_id}?reason=benchmark")
            await asyncio.sleep(_PURGE_SECONDS)
            await until_answered(session, "search", ERASURE, "/v3/arcs?q=boden")
        result.figures["written_mb"] = (ingest.io_counters().write_bytes - before) / 1e6
        result.note_faults([None if reply.status in (200, 202) else f"the erasure gave {reply}"])
    result.count = count
    return result
