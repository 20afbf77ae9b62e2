"""The benchmark must notice wrong results, or its figures mean nothing."""

import json
import os
import subprocess
import sys

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from arcdock.crate.fingerprint import fingerprint
from arcdock.crate.payload import read_crate
from arcdock.kernel.ids import arc_id_of
from benchmarks import report
from benchmarks.crates import SHAPES, generate
from benchmarks.meter import metered
from benchmarks.plot import plot
from benchmarks.repositories import Repositories
from benchmarks.results import Result
from benchmarks.runner import run
from benchmarks.servers import Command, Server
from benchmarks.session import Plan
from benchmarks.sources import FromFile, Generated
from benchmarks.targets import compare

PLAN = Plan([Generated("tiny")], seconds=0, idle_seconds=0, rdi_size=1000, huge_share=0.1)


def content(crate):
    return fingerprint(read_crate(crate)).hash


class FakeApi:
    """The harvest routes, with one fault of choice."""

    def __init__(self, fault):
        self.fault, self.stored = fault, {}
        self.app = web.Application()
        self.app.router.add_post("/v3/harvests", self.open)
        self.app.router.add_post("/v3/harvests/h/arcs", self.upload)
        self.app.router.add_post("/v3/harvests/h/complete", self.complete)

    async def open(self, request):
        self.rdi = (await request.json())["rdi"]
        self.counts = {"arcs_new": 0, "arcs_unchanged": 0, "arcs_updated": 0}
        return web.json_response({"harvest_id": "h"})

    async def upload(self, request):
        crate = json.dumps((await request.json())["arc"]).encode()
        if self.fault == "drops connections":
            request.transport.abort()
        if self.fault == "overloaded":
            return web.Response(status=503, text="busy")
        arc_id = arc_id_of(read_crate(crate).identifier, self.rdi)
        now = crate if self.fault == "compares bytes" else content(crate)
        before, self.stored[arc_id] = self.stored.get(arc_id), now
        self.counts[{None: "arcs_new", now: "arcs_unchanged"}.get(before, "arcs_updated")] += 1
        return web.json_response({"arc_id": arc_id, "status": "updated" if before else "created"})

    async def complete(self, request):
        totals = {"arcs_submitted": sum(self.counts.values()), "errors": 0}
        return web.json_response({"status": "COMPLETED", "statistics": self.counts | totals})


async def harvests(fault):
    async with TestServer(FakeApi(fault).app) as api:
        server = Server("arcdock", str(api.make_url("")))
        return [result async for result in run([server], ["harvest"], PLAN)]


async def test_a_right_server_gets_figures_and_no_faults():
    results = await harvests(None)
    assert [(result.case, result.count, result.faults) for result in results] == [
        (f"1.5 KB, {outcome}", 30, []) for outcome in ("new", "unchanged", "changed")
    ]
    assert all(result.rate and 0 < result.p50_ms <= result.p99_ms for result in results)


@pytest.mark.parametrize(
    ("fault", "reported"),
    [
        ("compares bytes", "arcs_unchanged is 0, not 30"),
        ("overloaded", "30 x 503 busy"),
        ("drops connections", "30 x no reply (the connection was closed)"),
    ],
)
async def test_a_wrong_result_is_reported(fault, reported):
    _, unchanged, _ = await harvests(fault)
    assert reported in unchanged.faults


async def test_a_server_that_does_not_start_is_reported_with_its_output():
    command = Command("peer", "sh -c 'echo no broker; exit 1'")
    [result] = [result async for result in run([command], ["git", "batch"], PLAN)]
    assert "no broker" in result.faults[0]


@pytest.mark.parametrize("shape", [*SHAPES, "file"])
def test_only_the_third_visit_changes_the_content(shape, tmp_path):
    (tmp_path / "crate.json").write_bytes(generate("small", 1))
    source = FromFile(tmp_path / "crate.json") if shape == "file" else Generated(shape)
    first, second, third = (source.crate("plot", 5, visit) for visit in range(3))
    assert read_crate(first).identifier == "plot"
    assert content(first) == content(second) != content(third)


@pytest.mark.parametrize(
    ("name", "verdict"),
    [("isa.investigation.xlsx", None), ("README.md", "no investigation workbook in the commit")],
)
def test_a_repository_needs_its_workbook(tmp_path, name, verdict):
    (tmp_path / name).write_bytes(b"PK")
    (tmp_path / "git").mkdir()
    git = ["git", "--git-dir=git/a.git", "--work-tree=.", "-c", "user.name=x", "-c", "user.email=x"]
    for arguments in (["init", "-b", "main"], ["add", name], ["commit", "-m", "Add"]):
        subprocess.run(git + arguments, cwd=tmp_path, check=True, capture_output=True)
    assert Repositories(tmp_path).verdict("a") == verdict
    assert Repositories(tmp_path).verdict("b") == "no commit in git"


async def test_cpu_goes_to_the_part_that_used_it():
    work = "import time\nwhile time.process_time() < 0.1: pass\nprint(flush=True)\ninput()"
    result, pipe = Result("arcdock", "git", "9 KB"), subprocess.PIPE
    async with metered(result, os.getpid()):
        part = subprocess.Popen([sys.executable, "-c", work, "gitsync"], stdin=pipe, stdout=pipe)
        part.stdout.readline()
    part.communicate(b"\n")
    assert result.cpu_seconds["gitsync"] >= 0.08
    assert result.peak_mb > 5


def test_a_target_is_met_only_with_right_results(tmp_path):
    results = [
        Result("peer", "harvest", "9 KB, new", count=100, seconds=1),
        Result("arcdock", "harvest", "9 KB, new", count=600, seconds=1),
        Result("arcdock", "batch", "9 KB, new", count=900, seconds=1),
        Result("arcdock", "grpc", "9 KB, new", count=2000, seconds=1, faults=["503"]),
        Result("peer", "single", "9 KB", count=9, seconds=1, p50_ms=12),
        Result("arcdock", "single", "9 KB", count=9, seconds=1, p50_ms=4),
    ]
    rows = compare(results)
    assert [(r.advantage, r.met) for r in rows] == [(6, True), (9, False), (20, False), (3, True)]
    assert "| 2,000 (wrong results) | 100 |" in report.as_markdown(results, rows)
    plot(rows, tmp_path / "plot.svg")
    assert "Batch route: 9 KB, new" in (tmp_path / "plot.svg").read_text()
