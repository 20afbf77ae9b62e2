"""`make upgrade`: the upgrade as docs/reliability.md describes it, from each earlier release.

That release's own programs write the data. They are installed from the repository's history.
"""

import json
import re
import subprocess
import sys
from functools import cache, partial
from pathlib import Path

import pytest

from arcdock.kernel.ids import arc_id_of
from arcdock.local.stack import SERVICES
from tests.crate.samples import crate_bytes
from tests.e2e.api import batch, ok, open_harvest, rows, upload
from tests.sources.shapes import html
from tests.sources.website import website  # noqa: F401
from tests.support.processes import environment
from tests.support.waiting import wait_until

ROOT = Path(__file__).parents[2]
# By the format that each stores.
RELEASES = {
    1: "9323e0fddd0a14c6e25f936dcdb0c48b3e1a9f42",
    2: "2bfb5b18209ff69c5a93e99f35797aed538631cf",
}


@cache
def installed(commit):
    """The Python of that release."""
    archive = subprocess.run(["git", "-C", ROOT, "archive", commit], capture_output=True)
    if archive.returncode:
        pytest.skip(f"This clone lacks the commit {commit[:7]}; a shallow one does")
    folder, uv = ROOT / "build" / commit[:7], ROOT / ".bootstrap/bin/uv"
    folder.mkdir(parents=True, exist_ok=True)
    run = partial(subprocess.run, cwd=folder, check=True)
    run(["tar", "--extract"], input=archive.stdout)
    run([uv, "venv", "--quiet", "--clear", "--python", sys.executable, ".venv"])
    python = folder / ".venv/bin/python"
    run([uv, "pip", "install", "--quiet", "--python", python, "-c", "requirements.lock", "."])
    return python


def crate(name, version=0):
    return crate_bytes(name, description=f"Version {version}")


class Installation:
    """A stack whose services and command can be replaced by those of another release."""

    def __init__(self, make_stack):
        self.stack = make_stack(only=["couchdb", "nats"], settings={"ARCDOCK_SWEEP_SECONDS": "1"})
        self._commands = {part: part.command for part in self.stack.replicas(*SERVICES, "gateway")}

    def replace_all(self, python=None):
        self._program = Path(python or sys.executable).with_name("arcdock")
        for part in self._commands:
            part.stop()
        for part, command in self._commands.items():
            part.command = [python, *command[1:]] if python else command
            part.start(wait=False)
        wait_until(self.stack.is_healthy, timeout=120)
        with self.stack.client() as client:
            wait_until(lambda: client.get("/v3/status").is_success)

    def wait_for_git(self):
        with self.stack.client() as client:
            wait_until(lambda: not list(rows(client, "/v3/arcs", sync="PENDING")), timeout=120)

    def repositories(self):
        """Those of ARCs, by id."""
        return {path.stem for path in self.stack.git_dir.glob("*.git")} - {"arcdock-ledger"}

    def run(self, *words):
        """The statistics of a pull or a push, without the zeros."""
        command = [self._program, *words, "--url", self.stack.url, "--json"]
        done = subprocess.run(command, capture_output=True, text=True, env=environment())
        assert done.stdout, done.stderr
        statistics = json.loads(done.stdout)["statistics"]
        names = ("arcs_new", "arcs_updated", "arcs_unchanged", "arcs_missing", "errors")
        return {name: statistics[name] for name in names if statistics[name]}


@pytest.mark.parametrize("format", RELEASES)
def test_all_work_goes_on_and_an_old_replica_damages_nothing(make_stack, format):
    previous, site = installed(RELEASES[format]), Installation(make_stack)
    stack, replace_all, wait_for_git = site.stack, site.replace_all, site.wait_for_git
    revised, erased = (f"/v3/arcs/{arc_id_of(name, 'history')}" for name in ("revised", "erased"))
    with stack.client() as client, stack.couch_client() as couch:
        replace_all(previous)
        for names in ("abcdef", "a"):
            batch(client, held := open_harvest(client, "edal"), map(crate, names))
            ok(client.post(f"{held}/complete"))
        for sent in (crate("erased"), *(crate("revised", version) for version in range(6))):
            ok(upload(client, "history", sent))
        if format > 1:
            ok(client.delete(f"{erased}?reason=On request"))
        wait_for_git()
        stack["gitsync"].stop()
        batch(client, running := open_harvest(client, "bonares"), [crate("x")])
        repositories = site.repositories()

        replace_all()
        assert client.get(f"{revised}/crate").content == crate("revised", 5)
        if format > 1:
            for version in range(6):
                reply = client.get(f"{revised}/crate?revision={version + 1}")
                assert reply.content == crate("revised", version)
            assert upload(client, "history", crate("erased")).status_code == 422
            wait_until(lambda: ok(client.get(erased))["erasure"]["complete"], timeout=120)
        assert ok(client.post(f"{held}/approve"))["removals"]["count"] == 5
        batch(client, running, [crate("y")])
        assert ok(client.post(f"{running}/complete"))["statistics"]["arcs_new"] == 2
        night = open_harvest(client, "edal")
        results = batch(client, night, [crate_bytes("a"), *map(crate, "bcdef")])
        assert [result["outcome"] for result in results] == ["changed", *["unchanged"] * 5]
        assert ok(client.post(f"{night}/complete"))["losses"][0]["property"] == "description"
        assert ok(client.post(f"{night}/revert"))["reverted"] == 1
        wait_for_git()
        assert {arc["sync"]["state"] for arc in rows(client, "/v3/arcs")} == {"SYNCED"}
        assert site.repositories() - repositories == {arc_id_of(name, "bonares") for name in "xy"}

        # Stopped first, since ingest may still be archiving the ARC's revisions.
        stack["ingest"].stop()
        document = f"/arcdock_arcs/{arc_id_of('a', 'edal')}"
        before = couch.get(document).json()
        replace_all(previous)
        assert upload(client, "edal", crate("a", 1)).status_code == 500
        assert couch.get(document).json() == before


def record(label, name, **fields):
    """Its keyword tells which record an ARC holds."""
    dataset = {"@context": "https://schema.org", "@type": "Dataset", "name": name}
    return dataset | {"keywords": [f"label {label}"], **fields}


def of_paper(label, doi):
    """The release of format 2 took the paper's DOI for the dataset's own."""
    identifier = {"@type": "PropertyValue", "name": "DOI of the article", "value": doi}
    return record(label, f"Data of paper {label}", identifier=identifier)


def awkward_records():
    """Those whose label starts with "erased" are erased before the upgrade."""
    series = "10.5072/series"
    return [
        record("plain", "Soil cores", identifier="10.5072/soil.1"),
        record("only a title", "Hedges"),
        *(record(f"namesake {n}", "Raw data", description=f"Of plot {n}.") for n in range(2)),
        *(record(f"twin {n}", "Yields", datePublished=f"200{n}") for n in range(3)),
        *(record(f"twin in words {n}", "Bees", description="Counts.") for n in range(2)),
        *(record(f"part {n}", f"Part {n}", identifier=series) for n in range(2)),
        *(record(f"equal part {n}", "Tables", identifier=series) for n in range(2)),
        record("two DOIs", "Oats", identifier=["10.5072/oat.1", "10.5072/oat.2"]),
        record("spaced DOI", "Genome", identifier="10.5072/ genome.1"),
        of_paper("paper", "10.5555/paper.1"),
        record("erased plain", "Patients", identifier="10.5072/patients"),
        record("erased title", "Farmers"),
        record("erased part", "Raw data", identifier=series),
        record("erased two DOIs", "Rye", identifier=["10.5072/rye.1", "10.5072/rye.2"]),
        of_paper("erased paper", "10.5555/paper.2"),
    ]


def labels_by_arc(client, rdi):
    arcs = (arc["arc_id"] for arc in rows(client, "/v3/arcs", rdi=rdi, status="ACTIVE"))
    return {
        arc_id: re.search(r"label ([\w ]+)", client.get(f"/v3/arcs/{arc_id}/crate").text)[1]
        for arc_id in arcs
    }


def test_the_next_pull_keeps_each_arc_and_makes_no_repository(make_stack, website, tmp_path):  # noqa: F811
    site, records = Installation(make_stack), awkward_records()
    # A page's title may be in several languages, of which the releases take different ones.
    names = [{"@value": "Acker", "@language": "de"}, {"@value": "Field", "@language": "en"}]
    pages = [*records, record("translated", names)]
    website.pages |= {f"/{number}": html(one) for number, one in enumerate(pages)}
    website.list(*website.pages)
    graph = {"@context": "https://schema.org", "@graph": records}
    website.pages |= {"/list.json": json.dumps(records), "/graph.json": json.dumps(graph)}
    (file := tmp_path / "records.json").write_text(json.dumps(records))
    commands = {
        "edal": ["pull", website.sitemap, "--rate", "1000"],
        "bonares": ["pull", f"{website.url}/list.json"],
        "history": ["pull", f"{website.url}/graph.json"],
        "openagrar": ["push", file],
    }
    with site.stack.client() as client:
        site.replace_all(installed(RELEASES[2]))
        kept = {}
        for rdi, words in commands.items():
            count = len(pages if rdi == "edal" else records)
            assert site.run(*words, "--rdi", rdi) == {"arcs_new": count}
            for arc_id, label in labels_by_arc(client, rdi).items():
                if label.startswith("erased"):
                    ok(client.delete(f"/v3/arcs/{arc_id}?reason=On request"))
            kept[rdi] = labels_by_arc(client, rdi)
        site.wait_for_git()
        repositories = site.repositories()

        site.replace_all()
        for rdi, words in commands.items():
            first = site.run(*words, "--rdi", rdi)
            assert labels_by_arc(client, rdi).items() ^ kept[rdi].items() == set(), rdi
            assert first.keys() <= {"arcs_updated", "arcs_unchanged", "errors"}, rdi
            again = {"arcs_unchanged": len(kept[rdi]), "errors": 5}
            assert site.run(*words, "--rdi", rdi) == again
        assert site.run(*commands["edal"], "--rdi", "edal", "--dry-run")["errors"] == 5
        site.wait_for_git()
        assert site.repositories() <= repositories


def test_a_record_that_is_now_passed_over_keeps_its_repository(make_stack, website):  # noqa: F811
    site = Installation(make_stack)
    website.pages["/catalog.ttl"] = """
        @prefix d: <http://www.w3.org/ns/dcat#> . @prefix t: <http://purl.org/dc/terms/> .
        <https://rdi.example/cores> a d:Dataset; t:title "Soil cores" .
        <https://rdi.example/tool> a d:Dataset; t:title "A tool";
            t:type <http://purl.org/dc/dcmitype/Software> .
    """
    pull = ["pull", f"{website.url}/catalog.ttl", "--kind", "dcat", "--rdi", "edal"]
    site.replace_all(installed(RELEASES[2]))
    assert site.run(*pull) == {"arcs_new": 2}

    site.replace_all()
    # It is an error until the operator decides.
    assert site.run(*pull) == {"arcs_updated": 1, "errors": 1}
    assert site.run(*pull, "--exclude", "*/tool") == {"arcs_unchanged": 1, "arcs_missing": 1}
    site.wait_for_git()
    assert len(site.repositories()) == 2
