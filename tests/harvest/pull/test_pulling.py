"""A scheduled turn, on fakes."""

import json

import pytest

from arcdock.contracts.submission import Submission
from arcdock.harvest.harvests.model.harvest import HarvestStatus, Section
from arcdock.harvest.pull.use_cases.pulling import Pulling
from arcdock.kernel.caller import OPERATOR
from arcdock.kernel.errors import UnavailableError
from arcdock.sources.pull.results import Found
from tests.harvest.fakes import FakeHarvestIndex, World
from tests.sources.shapes import arc


class PulledWorld(World):
    """Its own pull, too."""

    def __init__(self):
        super().__init__()
        self.index = FakeHarvestIndex(self.store)
        self.size, self.visited, self.is_whole = 3, 0, True
        self.cancel_at = None

    async def submissions(self, rdi, sites, summary):
        summary.is_whole, summary.datasets = self.is_whole, self.size
        for number in range(1, self.size + 1):
            self.visited = number
            if self.visited == self.cancel_at:
                [running] = await self.index.unsettled()
                await self.ending.end(OPERATOR, running.harvest_id, "CANCELLED")
            yield Found("", Submission(json.dumps(arc(str(self.visited))).encode()))

    async def pull(self):
        steps = self.opening, self.submitting, self.ending
        await Pulling(self.submissions, self.index, *steps).run("edal", [])
        return (await self.index.newest(None, None, 0, 1))[0]


@pytest.fixture
def world():
    return PulledWorld()


@pytest.mark.parametrize(("is_whole", "missing"), [(True, 1), (False, 0)])
async def test_only_a_whole_listing_finds_arcs_missing(world, is_whole, missing):
    await world.pull()
    world.size, world.is_whole = 2, is_whole
    assert (await world.pull()).report.count(Section.MISSING) == missing


async def test_a_night_without_a_dataset_fails_and_marks_nothing(world):
    await world.pull()
    world.size = 0
    harvest = await world.pull()
    assert (harvest.status, harvest.removals) == (HarvestStatus.FAILED, None)
    assert "No page gave a dataset" in harvest.note


async def test_a_lost_reply_of_ingest_is_counted_once_and_costs_no_new_crawl(world):
    submit = world.arcs.submit

    async def losing_the_reply(*arguments, **options):
        world.arcs.submit = submit
        await submit(*arguments, **options)
        raise UnavailableError("Lost.")

    world.arcs.submit = losing_the_reply
    assert (await world.pull()).report.counts == {Section.NEW: 3}


async def test_a_cancelled_harvest_ends_the_turn(world):
    world.size, world.cancel_at = 1000, 2
    assert (await world.pull()).status is HarvestStatus.CANCELLED
    assert world.visited <= 100


async def test_a_harvest_of_the_rdis_own_client_is_left_running(world):
    harvest_id = await world.open()
    await world.pull()
    assert [one.harvest_id for one in await world.index.unsettled()] == [harvest_id]
