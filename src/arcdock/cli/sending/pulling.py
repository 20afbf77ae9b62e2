"""Runs a pull for the command line. It gets a thread of its own, because the client blocks."""

from collections.abc import AsyncGenerator, Generator, Sequence
from contextlib import aclosing, closing
from typing import TYPE_CHECKING

from msgspec.structs import asdict

from arcdock.cli.render.output import say
from arcdock.cli.sending.report import Report
from arcdock.cli.sending.stored_arcs import StoredArcs, cached
from arcdock.cli.sending.threaded import iterate_in_thread
from arcdock.client.api import Client
from arcdock.client.batches import Item
from arcdock.inputs.remarks import RESEMBLES
from arcdock.kernel.words import counted
from arcdock.sources.pull.results import Found, Summary
from arcdock.sources.pull.run import pulling
from arcdock.sources.pull.sandbox import Sandbox
from arcdock.sources.site import Site

if TYPE_CHECKING:
    from arcdock.sources.fallbacks.llm.options import ModelSetup


def model_setup() -> "ModelSetup":
    from arcdock.cli.sending.answers import CachedAnswers
    from arcdock.settings.shared import ModelSettings
    from arcdock.sources.fallbacks.llm.options import ModelSetup

    answers = CachedAnswers(cached("answers.sqlite"))
    return ModelSetup(ModelSettings.load(), answers)


def pulled(
    client: Client,
    rdi: str,
    sites: Sequence[Site],
    hours: float,
    summary: Summary,
    model: "ModelSetup | None",
    sandbox: Sandbox,
    *,
    verbose: bool,
) -> Generator[tuple[Found, Item]]:
    """Yields each result of the pull with its item. `summary` is complete after the last."""

    async def submissions() -> AsyncGenerator[Found]:
        arcs = StoredArcs(client, rdi)
        async with aclosing(pulling(sites, arcs, hours, summary, model, sandbox)) as results:
            async for found in results:
                if found:
                    yield found

    with (
        closing(iterate_in_thread(submissions())) as results,
        closing(Report(verbose=verbose)) as notes,
    ):
        for found in results:
            fields = asdict(found.submission)
            if failure := found.submission.failure:  # The client would repeat the URL.
                fields["failure"] = failure.removeprefix(f"{found.url}: ")
            item = Item(**fields, origin=found.url)
            if found.resembles:
                notes.note(RESEMBLES, item, ", ".join(found.resembles))
            yield found, item
        notes.show(aside=True)
    if summary.without_dataset:
        say(f"Passed over {counted(summary.without_dataset, 'page')} with no dataset.", aside=True)
