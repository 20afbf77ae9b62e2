"""Runs a pull for the command line, beside the blocking client."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Generator, Sequence
from contextlib import aclosing, closing
from dataclasses import dataclass
from functools import cached_property
from itertools import batched
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import asdict

from arcdock.cli.render.output import counted, say
from arcdock.cli.sending.kept_values import CachedValues
from arcdock.cli.sending.threaded import iterate_in_thread
from arcdock.client.api import Client
from arcdock.client.batches import Item
from arcdock.kernel.ids import arc_id_of
from arcdock.rpc.messages import from_message
from arcdock.sources.identity.known import KeptValues, KnownArc
from arcdock.sources.pull.results import Found, Summary
from arcdock.sources.pull.run import pulling
from arcdock.sources.pull.sandbox import Sandbox
from arcdock.sources.site import Site

if TYPE_CHECKING:
    from arcdock.sources.fallbacks.llm.options import ModelSetup


@dataclass(frozen=True)
class StoredArcs:
    client: Client
    rdi: str

    @cached_property
    def kept(self) -> KeptValues:
        return CachedValues(_cached("crates.sqlite"))

    async def pages(self) -> AsyncIterator[Sequence[KnownArc]]:
        pages = batched(self.client.arcs(rdi=self.rdi), 500)
        while page := await asyncio.to_thread(next, pages, ()):
            yield [from_message(arc, KnownArc) for arc in page]

    async def crate(self, identifier: str) -> bytes:
        return await asyncio.to_thread(self.client.crate, arc_id_of(identifier, self.rdi))


def _cached(name: str) -> Path:
    from platformdirs import user_cache_path

    return user_cache_path("arcdock") / name


def model_setup() -> "ModelSetup":
    from arcdock.cli.sending.answers import CachedAnswers
    from arcdock.settings.shared import ModelSettings
    from arcdock.sources.fallbacks.llm.options import ModelSetup

    answers = CachedAnswers(_cached("answers.sqlite"))
    return ModelSetup(ModelSettings.load(), answers)


def pulled(
    client: Client,
    rdi: str,
    sites: Sequence[Site],
    hours: float,
    summary: Summary,
    model: "ModelSetup | None",
    sandbox: Sandbox,
) -> Generator[tuple[Found, Item]]:
    """`summary` is complete once this is exhausted."""

    async def submissions() -> AsyncGenerator[Found]:
        arcs = StoredArcs(client, rdi)
        async with aclosing(pulling(sites, arcs, hours, summary, model, sandbox)) as results:
            async for found in results:
                if found:
                    yield found

    with closing(iterate_in_thread(submissions())) as results:
        for found in results:
            fields = asdict(found.submission)
            if failure := found.submission.failure:  # The client names the origin itself.
                fields["failure"] = failure.removeprefix(f"{found.url}: ")
            yield found, Item(**fields, origin=found.url)
    if summary.without_dataset:
        say(f"Passed over {counted(summary.without_dataset, 'page')} with no dataset.", aside=True)
