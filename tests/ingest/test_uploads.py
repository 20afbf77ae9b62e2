import hashlib

import pytest
from msgspec.structs import replace

from arcdock.contracts.submission import Source, Submission
from arcdock.crate.fingerprint import Fingerprint
from arcdock.ingest.arcs.model.uploading import HarvestContext
from arcdock.kernel.caller import OPERATOR, Caller
from arcdock.kernel.errors import ForbiddenError, InvalidError, UnavailableError, UnknownRdiError
from tests.crate.samples import crate_bytes
from tests.ingest.fakes import IngestWorld


@pytest.fixture
def world():
    return IngestWorld(rdis=["edal", "bonares"])


async def upload(world, identifier="soil", **root):
    return await world.ingestion.upload(OPERATOR, "edal", crate_bytes(identifier, **root))


async def harvested(world, harvest_id, *submissions, **context):
    harvest = HarvestContext(harvest_id, **context)
    return await world.ingestion.submit_harvested(OPERATOR, "edal", harvest, submissions)


async def test_content_is_written_and_a_sync_scheduled_only_for_new_and_changed(world):
    seen = []
    for name in ["A", "A", "B", "B", "A"]:
        accepted = await upload(world, name=name)
        seen.append(
            (accepted.outcome, world.store.attachment_writes, len(world.announcer.messages))
        )
        assert accepted.arc.last_seen == accepted.at
    assert seen == [
        ("new", 1, 1),
        ("unchanged", 1, 1),
        ("changed", 2, 2),
        ("unchanged", 2, 2),
        ("changed", 3, 3),
    ]
    assert world.arc("soil").revision == 3
    assert world.arc("soil").events[-1].message == "Changed: name"


async def test_the_id_comes_from_the_trimmed_identifier_and_rdi(world):
    accepted = await world.ingestion.upload(OPERATOR, " edal ", crate_bytes(" soil "))
    assert accepted.arc.arc_id == hashlib.sha256(b"soil:edal").hexdigest()


@pytest.mark.parametrize(
    ("rdi", "error"),
    [("other", UnknownRdiError), ("bonares", ForbiddenError), ("a b", InvalidError)],
)
async def test_the_rdi_must_exist_and_be_the_callers(world, rdi, error):
    with pytest.raises(error):
        await world.ingestion.upload(Caller("c", frozenset({"edal"})), rdi, crate_bytes())
    assert not world.store.documents


async def test_a_dry_run_gives_the_outcome_and_writes_nothing(world):
    await upload(world)
    before = dict(world.store.documents)
    for identifier, name, outcome in [
        ("soil", "Soil cores", "unchanged"),
        ("soil", "Other", "changed"),
        ("air", "Other", "new"),
    ]:
        crate = crate_bytes(identifier, name=name)
        accepted = await world.ingestion.upload(OPERATOR, "edal", crate, validate_only=True)
        assert accepted.outcome == outcome
    assert world.store.documents == before
    assert len(world.announcer.messages) == 1


async def test_a_lost_reply_from_the_store_changes_neither_outcome_nor_revision(world):
    world.store.loses_replies = True
    assert (await upload(world, name="A")).outcome == "new"
    assert (await upload(world, name="B")).outcome == "changed"
    [done] = await harvested(world, "h1", Submission(crate_bytes("soil", name="C")))
    assert (done.outcome, done.arc.revision, len(world.announcer.messages)) == ("changed", 3, 3)


async def test_harvest_ids_say_who_created_saw_and_changed(world):
    for harvest_id, name in [("h1", "A"), ("h2", "B"), ("h3", "B")]:
        await harvested(world, harvest_id, Submission(crate_bytes("soil", name=name)))
    arc = (await upload(world, name="C")).arc
    ids = (arc.first_harvest_id, arc.last_changed_harvest_id, arc.last_harvest_id)
    assert ids == ("h1", "h2", "h3")


@pytest.mark.parametrize(
    ("retrying", "name", "second"),
    [(False, "A", "DUPLICATE_ARC"), (True, "B", "DUPLICATE_ARC"), (True, "A", "new")],
)
async def test_twice_in_one_harvest_the_first_stays(world, retrying, name, second):
    crates = [Submission(crate_bytes("soil", name=text)) for text in ("A", name)]
    _, done = await harvested(world, "h1", *crates, retrying=retrying)
    assert (done.outcome if second == "new" else done.error.reason) == second
    assert (world.arc("soil").name, len(world.announcer.messages)) == ("A", 1)


async def test_a_retry_does_not_undo_a_later_upload(world):
    first = Submission(crate_bytes("soil", name="A"))
    await harvested(world, "h1", first, retrying=True)
    await upload(world, name="B")
    [done] = await harvested(world, "h1", first, retrying=True)
    assert (done.outcome, world.arc("soil").name) == ("new", "B")


async def test_seen_counts_as_unchanged_only_for_a_stored_arc(world):
    source = Source("https://data.example/soil", etag='"1"')
    await harvested(world, "h1", Submission(crate_bytes("soil"), source=source))
    known, unknown = await harvested(world, "h2", Submission(seen="soil"), Submission(seen="air"))
    assert (known.outcome, known.arc.source) == ("unchanged", source)
    assert (unknown.identifier, unknown.error.reason) == ("air", "NOT_FOUND")
    assert (await upload(world, name="Edited")).arc.source == Source(source.url)


async def test_an_outage_fails_a_batch_and_rejects_nothing(world):
    world.store.down = True
    with pytest.raises(UnavailableError):
        await harvested(world, "h1", Submission(crate_bytes("a")), Submission(crate_bytes("b")))


@pytest.mark.parametrize(("name", "outcome"), [("A", "unchanged"), ("B", "changed")])
async def test_a_new_rule_makes_nothing_look_changed(world, name, outcome):
    arc = (await upload(world, name="A")).arc
    world.store.documents[arc.arc_id] = replace(arc, fingerprint=Fingerprint("old", 0, {}))
    assert (await upload(world, name=name)).outcome == outcome
    assert (world.arc("soil").fingerprint.hash == "old") == (outcome == "unchanged")


async def test_dates_that_the_first_rule_dropped_count_now_and_change_nothing_alone(world):
    may, june = ({"sdDatePublished": f"2019-0{month}-01T00:00:00.000Z"} for month in (5, 6))
    # The first rule hashed such a crate as if it had no date.
    first_hash = (await upload(world)).arc.fingerprint.hash
    for edited in (june, {}):
        arc = (await upload(world, **may)).arc
        stored = replace(arc, fingerprint=replace(arc.fingerprint, hash=first_hash, rule=1))
        world.store.documents[arc.arc_id] = stored
        assert (await upload(world, **edited)).outcome == "changed"

    world.store.documents[arc.arc_id] = stored
    same = crate_bytes("soil", **may)
    world.store.attachments[arc.arc_id] = {arc.attachment: same}
    for _ in range(2):
        [done] = await harvested(world, "h1", Submission(same), retrying=True)
        assert (done.outcome, done.arc.fingerprint.hash) == ("unchanged", first_hash)
        world.store.attachments[arc.arc_id].clear()  # The stored crate is read only once.
    assert (await upload(world, **may)).arc.revision == stored.revision


@pytest.mark.parametrize("later", ["First", "Later"])
async def test_a_delayed_upload_never_replaces_one_that_arrived_after_it(world, later):
    await upload(world, name="First")
    arrived, delayed = world.clock(), crate_bytes("soil", name="Given up")
    world.clock.advance(seconds=1)
    await upload(world, name=later)
    with pytest.raises(UnavailableError):
        await world.ingestion.upload(OPERATOR, "edal", delayed, received=arrived)
    assert world.arc("soil").name == later
    same = crate_bytes("soil", name=later)
    repeated = await world.ingestion.upload(OPERATOR, "edal", same, received=arrived)
    assert repeated.outcome == "unchanged"
    assert (await upload(world, name="Given up")).outcome == "changed"


async def test_the_newest_100_events_are_kept(world):
    for number in range(105):
        await upload(world, name=str(number))
    assert [event.revision for event in world.arc("soil").events] == list(range(6, 106))
