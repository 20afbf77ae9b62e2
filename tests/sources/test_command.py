"""`arcdock pull` against the whole stack."""

import json
import subprocess
import threading

import pytest

from tests.sources.shapes import Repository, arc, html, simple
from tests.sources.website import Answer
from tests.support.processes import ARCDOCK, arcdock, environment
from tests.support.waiting import wait_until


def arguments(stack, website, rdi):
    return ["pull", website.sitemap, "--rdi", rdi, "--url", stack.url, "--rate", "1000"]


def pull(stack, website, rdi, *options):
    website.requests.clear()
    done = arcdock(*arguments(stack, website, rdi), "--json", *options)
    assert done.stdout, done.stderr
    harvest = json.loads(done.stdout)
    counts = {k.removeprefix("arcs_"): n for k, n in harvest["statistics"].items() if n}
    counts.pop("submitted", None)
    return done.returncode, counts, harvest


def identifiers(api, path, **query):
    return {arc["identifier"] for arc in api.get(path, params=query).json()["arcs"]}


@pytest.mark.parametrize("size", [12, pytest.param(2000, marks=pytest.mark.full_size)])
def test_a_website_becomes_repositories_and_each_change_is_reported(stack, website, rdi, size):
    site, api = Repository(website, size), stack.client()

    code, counts, harvest = pull(stack, website, rdi, "--wait")
    assert (code, counts, harvest["partial"]) == (0, {"new": size}, False)
    datasets = api.get(f"/v3/catalogs/{rdi}").json()["dataset"]
    assert {dataset["identifier"] for dataset in datasets} == set(site.identifiers.values())
    repositories = {stack.git_dir / one["archivedAt"].rpartition("/")[2] for one in datasets}
    assert sum((path / "HEAD").exists() for path in repositories) == size
    listing = ["git", "-C", min(repositories), "ls-tree", "--name-only", "main"]
    assert b"isa.investigation.xlsx" in subprocess.check_output(listing)

    assert pull(stack, website, rdi)[:2] == (0, {"unchanged": size})
    assert sum(request.status == 304 for request in website.requests) == size - size // 3

    for number in (0, 1, 2):
        site.put(number, "Edited")
    del site.paths[3]
    website.pages[site.paths[4]] = Answer(status=410)
    website.pages[site.paths[5]] = Answer(status=404)
    website.pages[site.paths[6]] = html()
    website.pages["/robots.txt"] = f"User-agent: *\nDisallow: {site.paths[7]}$"
    code, counts, harvest = pull(stack, website, rdi)
    assert (code, counts) == (1, {"updated": 3, "missing": 2, "errors": 3, "unchanged": size - 8})
    rows = f"/v3/harvests/{harvest['harvest_id']}/arcs"
    for outcome, numbers in {
        "changed": (0, 1, 2),
        "missing": (3, 4),
        "rejected": (5, 6, 7),
    }.items():
        assert identifiers(api, rows, outcome=outcome) == {site.identifiers[n] for n in numbers}
    missing = identifiers(api, "/v3/arcs", rdi=rdi, status="MISSING")
    assert missing == {site.identifiers[3], site.identifiers[4]}

    # A sitemap that fails costs no ARC, and a page that returns restores its own.
    website.pages["/a.xml.gz"] = Answer(status=403)
    site.put(3, "Soil cores 3")
    code, counts, harvest = pull(stack, website, rdi)
    assert (code, harvest["partial"], counts.get("missing")) == (1, True, None)
    assert identifiers(api, "/v3/arcs", rdi=rdi, status="MISSING") == {site.identifiers[4]}


def test_copies_count_once_and_a_new_page_that_fails_holds_the_removals(stack, website, rdi):
    website.pages |= {f"/{name}": html(simple(name)) for name in "ab"}
    website.pages |= {"/copy": website.pages["/a"], "/c": json.dumps(arc("c"), indent=1)}
    website.list("/a", "/b", "/c", "/copy")
    assert pull(stack, website, rdi)[:2] == (0, {"new": 3})

    website.pages["/copy"] = json.dumps(arc("a", name="Another"))
    website.list("/copy", "/a", "/b-moved", "/c")
    code, counts, harvest = pull(stack, website, rdi)
    assert (code, counts) == (1, {"unchanged": 2, "errors": 2, "missing": 1})
    assert {error["error_type"] for error in harvest["errors"]} == {
        "duplicate",
        "submission_failed",
    }
    assert f"{website.url}/b-moved: It answered 404 Not Found" in str(harvest["errors"])
    assert harvest["removals"]["state"] == "HELD"
    assert identifiers(stack.client(), "/v3/arcs", rdi=rdi, status="ACTIVE") == {"a", "b", "c"}


def test_a_dry_run_foretells_the_adoption_and_a_blocked_night_marks_nothing(stack, website, rdi):
    api = stack.client()
    old = api.post("/v3/harvests", json={"rdi": rdi}).json()["harvest_id"]
    for crate in (arc("soil", name="Soil", url=f"{website.url}/a"), arc("gone", name="Withdrawn")):
        api.post(f"/v3/harvests/{old}/arcs", json={"arc": crate}).raise_for_status()
    api.post(f"/v3/harvests/{old}/complete")
    website.pages |= {"/a": html(simple("a")), "/b": html(simple("b", name="Oats"))}
    website.list("/a", "/b")

    code, counts, forecast = pull(stack, website, rdi, "--dry-run")
    assert (code, counts, forecast["adopted"]) == (0, {"new": 1, "updated": 1, "missing": 1}, 1)
    assert len(api.get(f"/v3/harvests?rdi={rdi}").json()) == 1
    assert pull(stack, website, rdi)[2]["statistics"] == forecast["statistics"]
    assert identifiers(api, "/v3/arcs", rdi=rdi, status="ACTIVE") == {"soil", "b"}

    website.pages["/about"] = html()
    website.list("/about")
    code, counts, harvest = pull(stack, website, rdi)
    assert (code, counts, harvest["status"]) == (1, {}, "FAILED")
    assert f"{website.url}/about" in harvest["message"]


def test_the_remedy_for_another_host_names_the_option(stack, website, other_website, rdi):
    website.list(f"{other_website.url}/a", "/absent")
    done = arcdock(*arguments(stack, website, rdi))
    remedies = [line for line in done.stdout.splitlines() if line.startswith("  Remedy: ")]
    assert [f"--host {other_website.host}" in line for line in remedies] == [True, False]
    assert (done.returncode, "FAILED: No page gave a dataset" in done.stdout) == (1, True)


def test_an_interrupted_pull_cancels_its_harvest(stack, website, rdi):
    released, api = threading.Event(), stack.client()
    website.pages["/slow"] = lambda _: str(released.wait(60))
    website.list("/slow")
    command = [ARCDOCK, *arguments(stack, website, rdi)]
    with subprocess.Popen(command, env=environment(), stderr=subprocess.PIPE) as running:
        wait_until(lambda: website.statuses("/slow") and api.get(f"/v3/harvests?rdi={rdi}").json())
        running.terminate()  # A test run in the background would pass on that SIGINT is ignored.
        complaint = running.communicate(timeout=30)[1]
    released.set()
    assert b"Traceback" not in complaint
    assert [one["status"] for one in api.get(f"/v3/harvests?rdi={rdi}").json()] == ["CANCELLED"]


def test_a_mistyped_sitemap_is_refused():
    done = arcdock("pull", "rdi.example/sitemap.xml", "--rdi", "edal")
    assert (done.returncode, done.stderr) == (
        2,
        "Error: The source must be an http or https URL.\n",
    )
