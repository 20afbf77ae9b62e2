"""A crate that takes all of gitsync with it, as where a container has less memory than it needs."""

from contextlib import suppress

import psutil
import pytest

from tests.gitsync.samples import crate
from tests.gitsync.test_end_to_end import Site, runaway
from tests.support.waiting import wait_until

_WORKER_LIMIT = 300 << 20


@pytest.mark.full_size
def test_it_fails_for_good_and_the_others_sync(make_stack, rdi):
    site = Site(make_stack(settings={"ARCDOCK_SYNC_RETRY_SECONDS": "0.2"}))
    gitsync, others = site.stack["gitsync"], []
    guilty = site.upload(rdi, runaway(5_000_000))

    def is_over_the_limit():
        with suppress(psutil.NoSuchProcess):
            workers = psutil.Process(gitsync.pid).children(recursive=True)
            return any(worker.memory_info().rss > _WORKER_LIMIT for worker in workers)

    def has_ended():
        if is_over_the_limit():
            others.append(site.upload(rdi, crate(str(len(others)))))
            gitsync.kill()
            gitsync.start()
        return len(others) > 5 or site.sync_of(guilty)["state"] != "PENDING"

    wait_until(has_ended, timeout=300)
    sync = site.sync_of(guilty)
    assert (sync["state"], len(others)) == ("FAILED", 4)
    assert "gitsync was killed 3 times" in sync["error"]
    assert {site.settled(arc_id)["state"] for arc_id in others} == {"SYNCED"}
