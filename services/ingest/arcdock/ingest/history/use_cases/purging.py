"""What each replica of ingest does for an erasure."""

from collections.abc import Awaitable, Callable, Sequence

from arcdock.contracts.purging import Batch, Files, Step, clearing, outlasting_work
from arcdock.ingest.history.use_cases.archive import Archive


def purging_steps(
    archive: Archive, databases: Sequence[Files], purge_search: Callable[[], Awaitable[None]]
) -> list[Step]:
    async def empty_archive(batch: Batch) -> None:
        await archive.tidy([one.arc_id for one in batch.erasures])

    return [
        outlasting_work(),
        Step("The earlier revisions to be emptied", empty_archive),
        *clearing(databases),
        Step("A replica to rewrite its search index", lambda _: purge_search()),
    ]
