import json

import pytest

from benchmarks.routes import Batches, Streams, Uploads, complete, completion_faults, open_harvest
from benchmarks.servers import Server
from benchmarks.session import Session
from benchmarks.sources import Generated
from benchmarks.wire import drive


@pytest.mark.parametrize("kind", [Uploads, Batches, Streams])
async def test_each_route_is_understood_by_arcdock_and_checked(stack, rdi, kind, tmp_path):
    parts = {"harvest": {"address": stack.target("harvest")}}
    (tmp_path / "stack.json").write_text(json.dumps({"parts": parts}))
    session = Session(Server("arcdock", stack.url, tmp_path), plan=None)
    arcs = session.new_arcs(Generated("tiny"), 3, rdi)
    harvest_id = await open_harvest(session.server, rdi, len(arcs))
    route = kind(session.server, harvest_id)
    async with route.senders() as senders:
        replies = await drive(senders, route.prepare(arcs))

    as_new, as_changed = session.result("harvest", "new"), session.result("harvest", "changed")
    route.check(as_new, arcs, replies)
    route.check(as_changed, arcs, replies, visit=2)
    assert as_new.faults == completion_faults(await complete(session.server, harvest_id), 3) == []
    assert as_changed.faults[0].startswith("3 x ")
