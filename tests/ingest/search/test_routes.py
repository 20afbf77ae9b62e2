"""The same search through HTTP, gRPC, the client and the commands."""

import json

from typer.testing import CliRunner

from arcdock.cli.main import app
from arcdock.client.api import Client
from arcdock.v1 import ingest_pb2, ingest_pb2_grpc
from tests.e2e.api import ok, rows, settled, upload
from tests.sources.shapes import arc


def test_each_way_in_finds_and_shows_the_dataset(stack, rdi):
    api, doi = stack.client(), f"10.5555/{rdi}"
    where = {"geo": {"latitude": -17.5, "longitude": 179.5}}
    fields = {"description": "Böden of Fiji", "spatialCoverage": where, "temporalCoverage": "2020"}
    crates = (arc("a", sameAs=f"doi:{doi}", **fields), arc(doi, name="Copy"))
    first, second = (ok(upload(api, rdi, json.dumps(one).encode()))["arc_id"] for one in crates)
    settled(api, first)
    asked = {"rdi": rdi, "bbox": "170,-20,-170,-10", "period": "2019/2021", "lacks": "title"}
    asked |= {"q": "boeden", "sync": "SYNCED"}

    assert [row["arc_id"] for row in rows(api, "/v3/arcs", **asked)] == [first]
    assert list(rows(api, "/v3/arcs", **asked | {"sync": "PENDING"})) == []
    with Client(stack.url) as client:
        assert [one.arc_id for one in client.arcs(**asked)] == [first]
        [counted] = client.completeness(rdi)
    assert (counted.active, counted.lacking.place, counted.lacking.doi) == (2, 1, 0)
    assert (counted.lacking.subject, counted.lacking.url, counted.lacking.catalog) == (2, 0, 2)
    with stack.channel("ingest") as channel:
        reply = ingest_pb2_grpc.IngestServiceStub(channel).ListArcs(
            ingest_pb2.ListArcsRequest(**asked)
        )
    assert [one.arc_id for one in reply.arcs] == [first]

    record = ok(api.get(f"/v3/arcs/{first}"))
    assert record["same_as"] == [{"arc_id": second, "rdi": rdi, "identifier": doi}]
    assert record["dataset"]["lacks"] == [
        *("title", "creator", "license", "keywords"),
        *("subject", "catalog"),
    ]

    def command(*words):
        return CliRunner().invoke(app, ["arcs", *words, "--url", stack.url]).stdout

    options = [f"--{name.replace('q', 'search')}={value}" for name, value in asked.items()]
    assert [one["arc_id"] for one in json.loads(command("list", *options, "--json"))] == [first]
    shown = " ".join(command("show", first).split())
    for text in ("Böden of Fiji", "Period 2020", f"Same DOI {doi} ({rdi})", "Lacks title, creator"):
        assert text in shown
