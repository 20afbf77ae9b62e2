"""schema.org records: many that are unchanged, and one that goes into an RDI with many ARCs."""

import json
from collections.abc import AsyncIterator
from pathlib import Path
from tempfile import TemporaryDirectory

from aiohttp import web
from aiohttp.test_utils import TestServer

from benchmarks.catalogues import title_of
from benchmarks.commands import timed_harvest
from benchmarks.results import Result
from benchmarks.scenarios.scale import fill, until_answered
from benchmarks.session import Session
from benchmarks.sources import Generated

RECORDS = "records"
_MANY = 1500
_TRIES = 3


async def records(session: Session) -> AsyncIterator[Result]:
    with TemporaryDirectory(prefix="bench-") as name:
        folder, app = Path(name), web.Application()
        app.add_routes([web.static("/", folder)])
        async with TestServer(app) as server:
            site = str(server.make_url("/"))
            async for result in _unchanged(session, folder, site):
                yield result
            async for result in _single(session, folder, site):
                yield result


async def _unchanged(session: Session, folder: Path, site: str) -> AsyncIterator[Result]:
    count = min(_MANY, session.plan.rdi_size)
    many = list(map(_record, range(count)))
    (folder / "all.json").write_text(json.dumps(many))
    (folder / "all.html").write_text(_page(many))
    for case, words in {
        f"push of {count:,}": ["push", str(folder / "all.json"), "--full"],
        f"pull of a page with {count:,}": ["pull", f"{site}all.html"],
    }.items():
        rdi = session.new_rdi()
        new = await _timed(session, f"{case}, new", words, rdi, count)
        await until_answered(session, RECORDS, "indexing", "/v3/arcs?q=soil")
        (folder / "all.html").touch()  # So that it is sent again, and not answered with 304.
        again = await _timed(
            session, f"{case}, unchanged against new", words, rdi, count, "unchanged"
        )
        again.figures |= _against(again, new, 0.35)
        yield new
        yield again


async def _single(session: Session, folder: Path, site: str) -> AsyncIterator[Result]:
    """The pull reads a feed, since a whole list would also report every other ARC as missing."""

    async def best(verb: str, case: str, rdis: list[str]) -> Result:
        tries = []
        for rdi in rdis:
            record = _record(number := next(numbers))
            (folder / "one.json").write_text(json.dumps(record))
            (folder / f"{number}.html").write_text(_page([record]))
            item = f"<item><link>{site}{number}.html</link></item>"
            (folder / "feed.xml").write_text(f"<rss><channel>{item}</channel></rss>")
            target = str(folder / "one.json") if verb == "push" else f"{site}feed.xml"
            tries.append(await _timed(session, f"{verb} of one {case}", [verb, target], rdi, 1))
        return min(tries, key=lambda result: (not result.faults, result.seconds))

    numbers = iter(range(_MANY, 2 * _MANY))
    for size in sorted({min(1000, session.plan.rdi_size), session.plan.rdi_size}):
        await fill(session, Generated("tiny"), size, full := session.new_rdi())
        yield await until_answered(session, RECORDS, f"indexing {size:,}", "/v3/arcs?q=soil")
        for verb in ("push", "pull"):
            empty = await best(verb, "into no ARCs", [session.new_rdi() for _ in range(_TRIES)])
            result = await best(verb, f"into {size:,} ARCs against none", [full] * _TRIES)
            result.figures |= _against(result, empty, 1.5)
            result.faults += empty.faults
            yield result


def _against(result: Result, base: Result, at_most: float) -> dict[str, float]:
    ours, theirs = result.spent_seconds, base.spent_seconds
    ratio = result.seconds / base.seconds
    return {"ratio": ratio, "cpu_ratio": ours / theirs if theirs else 0, "at_most": at_most}


async def _timed(
    session: Session, case: str, words: list[str], rdi: str, count: int, outcome: str = "new"
) -> Result:
    result = session.result(RECORDS, case)
    result.count = count
    command = [session.plan.program, *words, "--rdi", rdi, "--url", session.server.url, "--json"]
    await timed_harvest(session, result, command, outcome)
    return result


def _record(number: int) -> dict[str, object]:
    return {
        "@context": "https://schema.org/",
        "@type": "Dataset",
        "identifier": f"https://doi.org/10.5555/bench.{number}",
        "name": title_of(number),
        "description": f"Plot {number} was sampled once a year, at three depths. " * 5,
        "keywords": ["soil", "wheat", f"plot {number}"],
        "license": "https://creativecommons.org/licenses/by/4.0/",
        "datePublished": "2024-05-01",
        "creator": [{"@type": "Person", "name": name} for name in ("Ada Lind", "Ole Berg")],
    }


def _page(datasets: list[dict[str, object]]) -> str:
    return f'<html><script type="application/ld+json">{json.dumps(datasets)}</script></html>'
