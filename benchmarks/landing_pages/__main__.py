"""Scores the model of ARCDOCK_MODEL_URL and ARCDOCK_MODEL_NAME on pages made from real records.

Exits with 1 if a crate holds a value that is not on its page.
"""

import argparse
import asyncio
import html
import json
import sys
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import aclosing, closing
from pathlib import Path
from typing import Any

from aiohttp import web
from aiohttp.test_utils import TestServer

from arcdock.settings.shared import ModelSettings
from arcdock.sources.fallbacks.llm.asking import Asking
from arcdock.sources.fallbacks.llm.options import ModelOptions
from arcdock.sources.fallbacks.llm.ports import Model
from arcdock.sources.fallbacks.readers import Fallbacks
from arcdock.sources.http.pace import Pace
from arcdock.sources.http.polite import Limits, PoliteWeb
from arcdock.sources.identity.known import KnownArc, Question
from arcdock.sources.pull.results import Summary
from arcdock.sources.pull.run import Pull
from arcdock.sources.pull.sandbox import Sandbox
from arcdock.sources.site import Site
from benchmarks.landing_pages.models import NothingKept, Recorded, Rules
from benchmarks.landing_pages.pages import Facts, Page, pages_from

_DAY = 86_400
_DATASETS = 105


class _NoArcs:
    async def find(self, question: Question) -> Sequence[KnownArc]:
        return []


async def pulled(
    pages: list[Page], model: Model, options: ModelOptions, summary: Summary
) -> dict[int, Facts]:
    """What the crate of each page says, by the page's number."""

    async def listing(request: web.Request) -> web.Response:
        return web.json_response([f"{request.url}{number}" for number in range(len(pages))])

    async def page(request: web.Request) -> web.Response:
        return web.Response(text=pages[int(request.match_info["n"])].html, content_type="text/html")

    app = web.Application()
    app.add_routes([web.get("/", listing), web.get(r"/{n:\d+}", page)])
    fallbacks = Fallbacks(summary, asking=Asking(model, options, NothingKept(), summary, _DAY))
    async with (
        TestServer(app) as server,
        aclosing(PoliteWeb(defaultdict(Pace), Limits(_DAY))) as client,
    ):
        site = Site.of(str(server.make_url("/")), rate=1000, model=True)
        with closing(Sandbox()) as sandbox:
            pull = Pull([site], _NoArcs(), client, sandbox, summary, fallbacks)
            results = [found async for found in pull.submissions() if found]
    for found in results:
        if found.submission.failure:
            print(found.submission.failure, file=sys.stderr)
    crates = {found.url: found.submission.crate for found in results if found.submission.crate}
    return {int(url.rpartition("/")[2]): _facts_in(crate) for url, crate in crates.items()}


def _facts_in(crate: bytes) -> Facts:
    nodes = {node["@id"]: node for node in json.loads(crate)["@graph"]}
    root = nodes["./"]

    def linked(key: str) -> list[Any]:
        return [nodes[reference["@id"]] for reference in root.get(key, ())]

    def single(key: str) -> list[str]:
        return [" ".join(root[key].split())] if key in root else []

    return {
        "title": single("name"),
        "creators": [one["name"] for one in linked("creator")],
        "doi": [one["text"] for one in linked("comment") if one["name"] == "DOI"],
        "published": single("datePublished"),
        "license": [one.get("url") or one["name"] for one in linked("license")],
        "description": single("description"),
        "keywords": root.get("keywords", []),
    }


def score(pages: list[Page], found: dict[int, Facts]) -> tuple[dict[str, str], int]:
    """The figures, and the number of values that are not on their page. Only exact values count."""
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for number, page in enumerate(pages):
        for name, values in page.facts.items():
            true, given = set(values), set(found.get(number, {}).get(name, ()))
            counts[name].update(right=len(true & given), true=len(true), given=len(given))
    figures = {
        f"{name}: precision, recall": ", ".join(
            _share(one["right"], one[of]) for of in ("given", "true")
        )
        for name, one in counts.items()
    }
    datasets = {number for number, page in enumerate(pages) if page.facts}
    figures["datasets found"] = _share(len(found.keys() & datasets), len(datasets))
    figures["false datasets"] = _share(len(found.keys() - datasets), len(pages) - len(datasets))
    absent = sum(
        not _is_on(pages[number], value)
        for number, facts in found.items()
        for values in facts.values()
        for value in values
    )
    return figures | {"values not on their page": str(absent)}, absent


def _is_on(page: Page, value: str) -> bool:
    """A value may span elements, so each of its words is looked for."""
    text = html.unescape(page.html)
    return all(word.strip(";") in text for word in value.split())


def _share(part: int, whole: int) -> str:
    return f"{part / whole:.0%} ({part}/{whole})" if whole else "none"


async def _measure(arguments: argparse.Namespace) -> int:
    pages = pages_from(arguments.records, _DATASETS, tuning=arguments.tuning)[: arguments.first]
    options, columns, absent = ModelSettings.load(), {}, 0
    models: dict[str, Rules | Recorded] = {"rules": Rules()}
    if options.model_url and options.model_name:
        arguments.replies.parent.mkdir(parents=True, exist_ok=True)
        models[options.model_name] = Recorded(options, arguments.replies)
    for name, model in models.items():
        summary = Summary()
        async with aclosing(model):
            found = await pulled(pages, model, options, summary)
        columns[name], invented = score(pages, found)
        absent += invented
        if model.seconds:
            columns[name]["tokens a page"] = f"{(summary.model_tokens or 0) / len(pages):.0f}"
            columns[name]["seconds an answer"] = f"{model.seconds / len(pages):.1f}"
    print(f"| {len(pages)} pages | {' | '.join(columns)} |\n|---|{'---|' * len(columns)}")
    for row in list(columns.values())[-1]:
        print(f"| {row} | {' | '.join(column.get(row, '') for column in columns.values())} |")
    return int(absent > 0)


def main() -> int:
    parser = argparse.ArgumentParser("python -m benchmarks.landing_pages", description=__doc__)
    add = parser.add_argument
    add("records", nargs="+", type=Path, help="JSON arrays of schema.org datasets")
    add("--replies", type=Path, default=Path("build/bench/replies.jsonl"), help="kept, and reused")
    add("--first", type=int, metavar="N", help="only so many of the pages")
    add("--tuning", action="store_true", help="other pages, for work on prompt and checks")
    return asyncio.run(_measure(parser.parse_args()))


if __name__ == "__main__":
    sys.exit(main())
