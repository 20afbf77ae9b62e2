import asyncio
from types import SimpleNamespace

import pytest

from arcdock.crate.text import MAX_BYTES
from arcdock.kernel.caller import OPERATOR
from arcdock.kernel.errors import InvalidError
from arcdock.rpc.uploads import Uploads
from arcdock.v1.ingest_pb2 import UploadArcRequest

CALL = SimpleNamespace(caller=OPERATOR)


async def one(data):
    yield data


async def test_typed_uploads_share_the_memory_budget_and_let_small_ones_pass(tmp_path):
    uploads, go_on = Uploads(tmp_path), asyncio.Event()
    large = UploadArcRequest(crate=bytes(MAX_BYTES // 2)).SerializeToString()
    working, receiving, most_received = [], set(), 0

    async def arriving(number):
        nonlocal most_received
        receiving.add(number)
        await asyncio.sleep(0)
        most_received = max(most_received, len(receiving))
        receiving.remove(number)
        yield large

    async def upload(number):
        async with uploads.request(CALL, arriving(number), UploadArcRequest) as request:
            working.append(len(request.crate))
            await go_on.wait()

    tasks = asyncio.gather(*map(upload, range(5)))
    await asyncio.sleep(0)
    async with uploads.request(CALL, one(b""), UploadArcRequest):
        assert (len(working), most_received) == (1, 3)
    go_on.set()
    await tasks
    assert working == [MAX_BYTES // 2] * 5


async def test_what_is_no_message_is_refused(tmp_path):
    with pytest.raises(InvalidError, match="UploadArcRequest"):
        async with Uploads(tmp_path).request(CALL, one(b"\xff"), UploadArcRequest):
            pass
