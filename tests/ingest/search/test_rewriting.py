"""What erasures write to the disk under a large search index."""

import time
from datetime import UTC, datetime

import pytest

from arcdock.ingest.arcs.model.erasing import erased
from arcdock.kernel.edits import Edit
from arcdock.kernel.errors import UnavailableError
from arcdock.store import rewriting
from tests.ingest.search import test_index
from tests.ingest.search.test_index import crate

replica = test_index.replica


async def test_a_large_index_is_rewritten_once_for_several_erasures(replica, monkeypatch):
    monkeypatch.setattr(rewriting, "_SMALL_BYTES", 0)
    arcs, file = (
        await replica.put(*map(crate, ("zyxa", "zyxb", "zyxc"))),
        replica.folder / "search.sqlite",
    )
    assert await replica.find("zyxa") == ["zyxa"]
    for arc in arcs:
        gone = erased(arc, None, "asked", datetime.now(UTC))
        await replica.store.change(arc.arc_id, lambda _, gone=gone: Edit(None, gone))
        await replica.store.refresh()
        await replica.search.indexing.tend()
        assert await replica.find(arc.identifier) == []
    with pytest.raises(UnavailableError, match=r"next on .* at \d\d:\d\d UTC"):
        await replica.search.indexing.purge()
    # Two such waits in a row must end before an erasure counts as stalled, at 15 minutes.
    later = time.monotonic() + 6 * 60
    monkeypatch.setattr(rewriting, "monotonic", lambda: later)
    await replica.search.indexing.tend()
    assert b"zyx" not in file.read_bytes()
