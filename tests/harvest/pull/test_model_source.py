"""A source that asks for a model, against the whole stack."""

import asyncio
import json

import pytest

from arcdock.harvest.pull.main import Sources
from arcdock.harvest.settings import HarvestSettings
from arcdock.kernel.rdis import KnownRdis
from tests.sources.model_server import KEY, landing_page, model  # noqa: F401
from tests.sources.website import website  # noqa: F401
from tests.support.processes import arcdock
from tests.support.waiting import wait_until

# ruff: noqa: F811


async def test_the_service_asks_once_and_keeps_its_answers(make_stack, website, model, rdi):
    website.pages |= {"/a": landing_page(0), "/about": "<h1>About us</h1>"}
    website.list("/a", "/about")
    source = {"rdi": rdi, "url": website.sitemap, "schedule": "0 0 29 2 *", "model": True}
    settings = {
        "ARCDOCK_SOURCES": json.dumps([source]),
        "ARCDOCK_MODEL_URL": model.url,
        "ARCDOCK_MODEL_NAME": "tiny",
        "ARCDOCK_MODEL_KEY": KEY,
    }

    def two_turns():
        stack = make_stack(settings=settings)
        api = stack.client()
        wait_until(lambda: api.get("/v3/sources").json()["sources"][0]["last_turn"])
        done = arcdock("sources", "run", rdi, "--wait", "--url", stack.url)
        return done, api.get("/v3/harvests").json()

    done, (second, first) = await asyncio.to_thread(two_turns)
    assert done.returncode == 0, done.stderr
    assert (first["statistics"]["arcs_new"], first["message"]) == (
        1,
        "The model used 700 tokens.",
    )
    assert (second["statistics"]["arcs_unchanged"], len(model.requests)) == (1, 1)


def test_the_service_does_not_start_without_the_model_that_a_source_asks_for(monkeypatch):
    source = {"rdi": "edal", "url": "https://a.example", "schedule": "@daily", "model": True}
    monkeypatch.setenv("ARCDOCK_COUCHDB_PASSWORD", "unused")
    monkeypatch.setenv("ARCDOCK_SOURCES", json.dumps([source]))
    monkeypatch.delenv("ARCDOCK_MODEL_URL", raising=False)
    with pytest.raises(SystemExit, match="source 1: To ask a model, set ARCDOCK_MODEL_URL"):
        Sources(HarvestSettings.load(), KnownRdis())
