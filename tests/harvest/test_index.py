"""One history goes into the fakes and into CouchDB; both must answer alike."""

from contextlib import ExitStack, aclosing, closing

from arcdock.contracts.submission import Submission
from arcdock.harvest.harvests.adapters import couch_harvests
from arcdock.kernel.edits import unless_stored
from arcdock.store.couchdb import Couch, Database
from arcdock.store.documents import Documents
from tests.harvest.fakes import FakeHarvestIndex, World

NAMES = ["Böden", "o'clock", "a\0b", "1", None, "1"]


async def answers(index, rejections, harvest):
    others = sorted(await index.overlapping("edal", harvest.started_at))
    asked = [*filter(None, NAMES), "a"]
    return (
        others,
        await rejections.among(asked, harvest),
        await rejections.among(asked, harvest, others),
        await rejections.count_identifiers(harvest.harvest_id),
        [found async for page in rejections.in_pages(harvest.harvest_id) for found in page],
    )


async def test_the_mirrors_answer_as_the_fakes_do(couchdb, tmp_path, monkeypatch):
    monkeypatch.setattr(couch_harvests, "_PAGE", 2)
    world = World()
    failures = [Submission(failure="Down", identifier=name) for name in NAMES]
    await world.night(*failures[:1])
    first = await world.open()
    await world.send(first, failures[1])
    await world.send(await world.open(), *failures[3:])
    await world.send(first, failures[2])
    async with aclosing(Couch(couchdb.couch_settings())) as couch:
        with ExitStack() as held:
            store, rejected = (
                held.enter_context(closing(Documents(Database(couch, name), schema, tmp_path)))
                for name, schema in [
                    ("harvests", couch_harvests.HARVEST_DOCUMENTS),
                    ("rejections", couch_harvests.REJECTION_DOCUMENTS),
                ]
            )
            real = (
                couch_harvests.MirroredHarvestIndex(store),
                couch_harvests.CouchRejections(rejected),
            )
            for id, harvest in world.store.documents.items():
                await store.change(id, unless_stored(harvest))
                for key, rejection in enumerate(await world.rejections.oldest(id, 0, 9)):
                    await real[1].add(str(key), rejection)
            fake = FakeHarvestIndex(world.store), world.rejections
            for harvest in world.store.documents.values():
                assert await answers(*real, harvest) == await answers(*fake, harvest)
