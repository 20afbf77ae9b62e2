import pytest

from arcdock.contracts.submission import Submission
from arcdock.harvest.harvests import views
from arcdock.kernel.caller import OPERATOR, Caller
from arcdock.kernel.errors import ConflictError, ForbiddenError, UnavailableError
from tests.crate.samples import crate_bytes
from tests.harvest.fakes import OWNER, World

NAMES = "abcdefghij"


def crates(names):
    return [crate_bytes(name) for name in names]


@pytest.fixture
def world():
    return World()


@pytest.fixture
async def hold(world):
    """The id of a harvest that holds the removal of a to f."""
    await world.night(*crates(NAMES))
    return (await world.night(*crates("ghij"))).harvest_id


async def standing(world, harvest_id):
    removals = views.harvest(*await world.reading.harvest(OWNER, harvest_id)).removals
    page = await world.reading.rows(OWNER, harvest_id, "held", None, "")
    return removals.state, removals.count, "".join(row for _, row in page.rows)


def missing(world):
    return "".join(name for name in NAMES if world.ingest.arc(name).status == "MISSING")


async def test_a_hold_shrinks_as_arcs_return_and_approval_counts_the_marked(world, hold):
    assert await standing(world, hold) == ("HELD", 6, "abcdef")
    await world.ingest.ingestion.upload(OWNER, "edal", crate_bytes("a"))
    await world.night(*crates("b"), Submission(failure="Down", identifier="c"), partial=True)
    assert await standing(world, hold) == ("HELD", 3, "def")
    assert (await world.reading.status(OWNER))[0].held_harvest[0].removals.count == 3
    for _ in range(2):
        await world.ending.approve(OPERATOR, hold)
        assert (await standing(world, hold), missing(world)) == (("APPLIED", 3, ""), "def")
    with pytest.raises(ConflictError):
        await world.ending.dismiss(OPERATOR, hold)


async def test_an_interrupted_approval_still_counts_all_that_it_marked(world, hold):
    mark = world.arcs.mark_missing

    async def losing_the_reply(*arguments):
        await mark(*arguments)
        raise UnavailableError("Down")

    world.arcs.mark_missing = losing_the_reply
    with pytest.raises(UnavailableError):
        await world.ending.approve(OPERATOR, hold)
    world.arcs.mark_missing = mark
    await world.upkeep.run()
    assert await standing(world, hold) == ("APPLIED", 6, "")


@pytest.mark.parametrize(("sent", "partial"), [("abcdef", True), ("j", False)])
async def test_it_is_settled_by_their_return_or_a_later_full_harvest(world, hold, sent, partial):
    later = await world.night(*crates(sent), partial=partial)
    assert await standing(world, hold) == ("SETTLED", 0, "")
    [status] = await world.reading.status(OWNER)
    assert (status.held_harvest and status.held_harvest[0]) == (None if partial else later)
    with pytest.raises(ConflictError, match="Nothing is left"):
        await world.ending.approve(OPERATOR, hold)
    assert missing(world) == ""


async def test_a_later_harvest_that_failed_settles_nothing(world, hold):
    await world.ending.end(OWNER, await world.open(), "FAILED")
    await world.upkeep.run()
    assert await standing(world, hold) == ("HELD", 6, "abcdef")


async def test_an_operator_dismisses_it_for_good(world, hold):
    with pytest.raises(ForbiddenError):
        await world.ending.dismiss(OWNER, hold)
    for name in ("first", "second"):
        dismissed = await world.ending.dismiss(Caller(name, OPERATOR.rdis), hold)
        assert dismissed.removals.dismissed_by == "first"
    with pytest.raises(ConflictError, match="dismissed"):
        await world.ending.approve(OPERATOR, hold)
    assert (await standing(world, hold), missing(world)) == (("DISMISSED", 0, ""), "")
    assert (await world.reading.status(OWNER))[0].held_harvest is None


async def test_its_pages_skip_none_while_it_shrinks(world, hold):
    listed, token = "", ""
    for _ in range(3):
        page = await world.reading.rows(OWNER, hold, "held", 2, token)
        listed, token = listed + "".join(row for _, row in page.rows), page.next_page_token
        await world.night(*crates(listed), partial=True)
    assert (listed, token) == ("abcdef", "")
