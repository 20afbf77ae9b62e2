import pytest

from arcdock.ingest.arcs.use_cases.reading import ArcQuery
from arcdock.kernel.caller import OPERATOR, Caller
from arcdock.kernel.errors import InvalidError
from tests.crate.samples import crate_bytes
from tests.ingest.fakes import IngestWorld


async def test_page_tokens_are_short_and_tell_a_stranger_nothing():
    world, names = IngestWorld(), ["ä" * 3990 + end for end in "abc"]
    for name in names:
        await world.ingestion.upload(OPERATOR, "edal", crate_bytes(name))
    listed, tokens = [], [""]
    for _ in names:
        [arc], token = await world.reading.page(
            OPERATOR, ArcQuery(page_size=1, page_token=tokens[-1])
        )
        listed, tokens = [*listed, arc.identifier], [*tokens, token]
    assert (listed, tokens[-1]) == (names, "")
    assert max(map(len, tokens)) < 100
    with pytest.raises(InvalidError):
        await world.reading.page(Caller("c", frozenset({"other"})), ArcQuery(page_token=tokens[1]))
