"""What needs attention, and the page's ways to mend it: on a stack with two replicas and a real
gitsync, a real SMTP server, a webhook and a browser."""

import json
import re
import subprocess
import uuid
from contextlib import closing
from datetime import UTC, datetime, timedelta

import httpx
import pytest
from playwright.sync_api import expect

from arcdock.client.api import Client
from arcdock.local.ports import Ports
from arcdock.v1 import harvest_pb2, harvest_pb2_grpc
from tests.cli.conftest import Commands
from tests.support import inboxes
from tests.support.stacks import running
from tests.support.waiting import wait_until
from tests.web.accessibility import serious_faults
from tests.web.locators import button, card, link, notice, press, visit
from tests.web.scenes import crate

HOSTILE = "<b>x</b> @everyone <!channel>\r\nBcc: eve@example.org"
STALLED_MINUTES = "0.02"
# The badge asks every 3 s, and waits 6 s for an answer. The rest is for a busy machine.
NOTICED_MS = 25_000


def unconvertible(identifier):
    return crate(identifier) | {"@context": 42}


def invalid(identifier):
    return {"@graph": crate(identifier)["@graph"]}


def as_bytes(document):
    return json.dumps(document).encode()


@pytest.fixture(scope="module")
def recipients():
    with inboxes.mailbox() as mail, inboxes.webhook() as hook:
        yield mail, hook


@pytest.fixture(scope="module")
def web_stack(tmp_path_factory, recipients):
    settings = {
        "ARCDOCK_NOTIFY": json.dumps([inbox.url for inbox in recipients]),
        "ARCDOCK_NOTIFY_SECONDS": "1",
        "ARCDOCK_UPKEEP_SECONDS": "3",
        "ARCDOCK_HARVEST_STALLED_MINUTES": STALLED_MINUTES,
        "ARCDOCK_SYNC_STALLED_MINUTES": STALLED_MINUTES,
    }
    path = tmp_path_factory.mktemp("attention")
    with closing(Ports()) as ports:
        overrides = {"harvest-2": {"ARCDOCK_METRICS_PORT": str(ports.reserve())}}
        with running(path, replicas=2, settings=settings, overrides=overrides) as started:
            yield started


@pytest.fixture
def cli(web_stack, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Commands(tmp_path, web_stack.url)


class Places:
    """Everywhere that the list is shown."""

    def __init__(self, scene, page, cli, recipients):
        self.scene, self.page, self.cli, self.recipients = scene, page, cli, recipients

    def metrics(self):
        port = self.scene.stack["harvest-2"].environment["ARCDOCK_METRICS_PORT"]
        return httpx.get(f"http://127.0.0.1:{port}/metrics", trust_env=False).text

    def gauge(self, kind):
        text = self.metrics()
        series = f'arcdock_attention_items{{kind="{kind}",rdi="{self.scene.rdi}"}} '
        return sum(float(line[len(series) :]) for line in text.split("\n") if series in line)

    def sent(self, kind):
        return [inbox.about(self.scene.rdi, kind) for inbox in self.recipients]

    def on_page(self, kind):
        return self.page.locator(f'[data-key="{kind} {self.scene.rdi}"]')

    def open_page(self):
        visit(self.page, f"rdis/{self.scene.rdi}")
        expect(self.page.get_by_role("heading", name=self.scene.rdi)).to_be_visible()

    def shows(self, kind, words, *, exit_code=0):
        """Waits for the item, and finds it alike in each place."""
        [item] = wait_until(
            lambda: [i for i in self.scene.items(kind) if words in i["message"]], every=0.2
        )
        texts = item["message"], item["remedy"]
        with self.scene.stack.channel("harvest") as channel:
            stub = harvest_pb2_grpc.HarvestServiceStub(channel)
            over_grpc = stub.GetStatus(harvest_pb2.GetStatusRequest())
        with Client(self.scene.stack.url) as client:
            for status in (over_grpc, client.status()):
                assert texts in [(each.message, each.remedy) for each in status.attention]
        printed = self.cli("status", code=exit_code).stdout
        printed = printed.replace(f" --url {self.scene.stack.url}", "")
        assert "{}: {}\n  {}\n".format(self.scene.rdi, *texts) in printed
        assert self.gauge(kind) == 1
        self.open_page()
        message = ".*".join(map(re.escape, re.split(r"\S+ at \S+ UTC", texts[0])))
        remedy = re.sub("`(arcdock .*?)`", rf"\1 --url {self.scene.stack.url}", texts[1])
        shown = [re.compile(message), remedy.replace("`", "")]
        expect(self.on_page(kind).locator("p")).to_have_text(shown)
        wait_until(lambda: all(self.sent(kind)))
        return item

    def is_clear(self, kind, *, times_sent=1):
        wait_until(lambda: not self.scene.items(kind))
        assert self.gauge(kind) == 0
        self.open_page()
        expect(self.on_page(kind)).to_have_count(0)
        assert [len(messages) for messages in self.sent(kind)] == [times_sent] * 2

    def wait_for_a_turn(self):
        """Another RDI's item reaches everyone, so this one's have been looked at since."""
        other = type(self.scene)(self.scene.stack, self.scene.client, f"o-{uuid.uuid4().hex[:8]}")
        other.client.delete(f"/v3/harvests/{other.open()}")
        wait_until(lambda: all(box.about(other.rdi, "harvest_failed") for box in self.recipients))
        other.harvest([])


@pytest.fixture
def places(scene, page, cli, recipients):
    return Places(scene, page, cli, recipients)


def settled(scene, identifier):
    wait_until(lambda: scene.arc(identifier)["sync"]["state"] != "PENDING")
    return scene.arc(identifier)


def import_harvests(scene, *ages, **fields):
    ids = [f"harvest-{uuid.uuid4()}" for _ in ages]
    common = {"rdi": scene.rdi, "status": "COMPLETED", **fields}
    harvests = [
        {"harvest_id": id, "started_at": (datetime.now(UTC) - age).isoformat(), **common}
        for id, age in zip(ids, ages, strict=True)
    ]
    scene.post("/v3/imports/harvests", json={"harvests": harvests})
    return ids


def test_harvest_failed(places, scene):
    harvest_id = scene.open()
    scene.client.delete(f"/v3/harvests/{harvest_id}")
    item = places.shows("harvest_failed", "was cancelled")
    assert item["harvest_id"] == harvest_id
    # It has never completed a full harvest, and must still be able to become overdue.
    assert f'completed_harvest_timestamp_seconds{{rdi="{scene.rdi}"}}' in places.metrics()
    for [message] in places.sent("harvest_failed"):
        assert item["message"] in message["body"] and item["remedy"] in message["body"]
    running_one = scene.open()
    assert scene.items("harvest_failed") == [item]
    scene.post(f"/v3/harvests/{running_one}/complete")
    places.is_clear("harvest_failed")

    def fault():
        return [item["message"] for item in scene.items("harvest_failed")]

    scene.harvest([crate("a")], expected_datasets=3)
    assert fault() == ["The last harvest brought 1 of the 3 ARCs it announced."]
    scene.harvest([crate("a"), invalid("b"), invalid("c")])
    assert fault() == ["The last harvest had 2 of 3 records rejected."]
    ending = {"status": "FAILED", "message": "The site is down"}
    scene.client.patch(f"/v3/harvests/{scene.open()}", json=ending)
    assert fault() == ["The last harvest failed after 0 ARCs. The site is down."]
    scene.harvest([crate("a"), invalid("b")], expected_datasets=2)
    assert fault() == []


def test_harvest_stalled(places, scene, cli):
    scene.open()
    remedy = places.shows("harvest_stalled", "has had no upload")["remedy"]
    cli(*remedy.split("`")[1].split()[1:])
    places.is_clear("harvest_stalled")


def test_rdi_silent_and_its_imported_harvests(places, scene, page):
    statistics = {"arcs_new": 7, "errors": 1}
    days = (timedelta(days=count) for count in (3, 4, 5))
    newest, *_ = import_harvests(scene, *days, statistics=statistics)
    assert places.shows("rdi_silent", "usually 1 day apart")["harvest_id"] == newest
    expect(card(page, "Latest harvests").locator("tbody tr")).to_contain_text(["Imported"] * 3)

    press(page, link(page, "Last harvest"))
    expect(notice(page, "This harvest was imported")).to_be_visible()
    expect(page.locator(".tile strong")).to_have_text(["7", "0", "0", "0", "1"])
    expect(page.locator("main")).not_to_contain_text(re.compile("later harvest|Full|no such"))
    scene.harvest([])
    places.is_clear("rdi_silent")


def test_rejected_stays_until_that_crate_is_accepted_or_left_out(places, scene):
    scene.harvest([crate("a"), crate("b"), invalid(HOSTILE)], partial=True)
    item = places.shows("rejected", "1 rejected crate")
    scene.harvest([crate("a")], partial=True)
    places.open_page()
    expect(places.on_page("rejected")).to_contain_text(item["message"])
    scene.harvest([crate("a"), crate("b"), invalid(HOSTILE)])  # The same, the next night.
    assert [each["message"] for each in scene.items("rejected")] == [item["message"]]
    places.wait_for_a_turn()
    scene.post("/v3/arcs", json={"rdi": scene.rdi, "arc": crate(HOSTILE)})
    places.is_clear("rejected")

    [mail], [hook] = places.sent("rejected")
    assert item["remedy"] in hook["body"]
    assert "<b>x</b>" in mail["body"] and mail["html"] is None
    assert not re.search("@everyone|<!channel|\nBcc", hook["body"])
    assert "<b>x</b> @everyone <!channel> Bcc: eve@example.org" in hook["body"].replace(
        "\u200b", ""
    )

    scene.harvest([invalid("c")], partial=True)
    assert scene.items("rejected")
    scene.harvest([crate("a"), crate("b")])
    assert not scene.items("rejected")


def test_a_broken_file_is_named_with_the_commands_remedy_until_it_is_mended(places, scene, cli):
    page = places.page
    files = {"in/broken.json": b'{"@graph": "@id": "./"', "in/nameless.json": as_bytes(crate(""))}
    cli.write(files | {f"in/{name}.json": as_bytes(crate(name)) for name in "ab"})
    printed = cli("push", "in", "--rdi", scene.rdi, code=1).stdout
    places.shows("rejected", "2 rejected crates")
    press(page, link(places.on_page("rejected"), "See why"))
    expect(card(page, "Crates").locator("tbody .name")).to_have_count(2)
    assert sorted(card(page, "Crates").locator("tbody .name").all_inner_texts()) == sorted(files)
    listed = cli("rejected", "--rdi", scene.rdi).stdout
    assert all(name in listed for name in files)
    causes = re.findall(r"^(\S.*) \(1\)\n.*\n  Remedy: (.*)$", printed, re.MULTILINE)
    assert len(causes) == 2
    for title, remedy in causes:
        row = card(page, "Crates").locator("tr", has_text=title)
        expect(row.locator(".remedy")).to_have_text(remedy)

    for left, name in zip((1, 0), files, strict=True):
        cli.write({name: as_bytes(crate(name))})
        cli("push", name, "--rdi", scene.rdi)
        assert len(scene.items("rejected")) == left


def test_a_dismissed_item_returns_only_with_a_new_cause(places, scene, page, cli):
    scene.harvest([crate("a"), invalid(HOSTILE)])
    places.open_page()
    press(page, button(places.on_page("rejected"), "Dismiss…"))
    press(page, button(page.get_by_role("dialog"), "Dismiss"))
    expect(places.on_page("rejected")).to_have_count(0)
    scene.harvest([crate("a"), invalid(HOSTILE)])
    places.wait_for_a_turn()
    assert (scene.items("rejected"), places.gauge("rejected")) == ([], 0)
    with scene.stack.couch_client() as couch:
        stored = couch.get("/arcdock_attention/_all_docs?include_docs=true").raise_for_status()
    assert "dismissed" in stored.text
    assert not re.search(f"everyone|{inboxes.SECRET}", stored.text)

    scene.harvest([invalid("new")], partial=True)
    [item] = scene.items("rejected")
    assert "Dismissed" in cli("dismiss", item["id"]).stdout
    assert not scene.items("rejected")
    assert "No item with this id" in cli("dismiss", "0" * 12, code=2).stderr


def test_removals_held_and_the_life_of_the_hold_on_the_page(places, scene, page):
    scene.harvest([crate(name) for name in "abcdefz"])
    scene.harvest([crate(name) for name in "abcdef"])  # One is missing already.
    harvest_id = scene.harvest([crate("a")])
    places.shows("removals_held", "Marking 5 ARCs")
    press(page, link(page, "Review"))
    expect(card(page, "ARCs").locator("tbody .name")).to_have_text(list("bcdef"))
    scene.harvest([crate(name) for name in "abcdef"])
    places.is_clear("removals_held")
    page.goto(f"#/harvests/{harvest_id}")
    expect(card(page, "Details")).to_contain_text("Hold settled")
    expect(button(page, "Approve…")).to_have_count(0)

    scene.harvest([crate("a")])
    places.open_page()
    press(page, button(page, "Approve…"))
    scene.harvest([crate("b")], partial=True)  # While the question is open.
    press(page, button(page.get_by_role("dialog"), "Mark as missing"))
    expect(page.locator("#toast")).to_contain_text("Marked as missing: 4 ARCs")


def test_fields_lost_until_they_are_reverted_or_sent_again(places, scene, cli):
    def night(licensed, name="A field trial"):
        licence = {"license": "CC-BY-4.0"}
        scene.harvest(crate(n, name, **(licence if n in licensed else {})) for n in "abcdef")

    night("abcdef")
    night("a")
    night("a")  # A later night does not hide it.
    item = places.shows("fields_lost", '"license" in 5 of 6 ARCs')
    cli(*item["remedy"].split("`")[3].split()[1:])
    places.is_clear("fields_lost")

    night("", "Renamed")
    night("ab", "Renamed")
    [item] = scene.items("fields_lost")
    assert "in 4 of 6 ARCs" in item["message"]
    night("abcdef", "Renamed")
    assert not scene.items("fields_lost")


def test_an_erased_arc_leaves_the_list(scene, cli):
    scene.harvest([crate("private")])
    scene.harvest([invalid("private")])
    assert "private" in scene.items("rejected")[0]["message"]
    cli("arcs", "erase", scene.arc_id("private"), "--reason", "Asked for", "--yes")
    wait_until(lambda: not scene.items("rejected"))
    scene.harvest([crate("private")])
    assert not scene.items("rejected")


def test_sync_failed_shows_in_its_harvests_row_and_a_retry_tells_its_result(places, scene, page):
    scene.harvest([crate("good"), unconvertible("bad")])
    places.shows("sync_failed", 'It is "bad": Cannot become an ARC')
    expect(card(page, "Latest harvests").locator("tbody tr")).to_contain_text("1 failed sync")
    page.goto(f"#/harvests?rdi={scene.rdi}")
    expect(page.locator("tbody tr")).to_contain_text("1 failed sync")
    scene.harvest([crate("good"), crate("bad")])
    places.is_clear("sync_failed")

    scene.harvest([crate("good"), unconvertible("bad")])
    settled(scene, "bad")
    places.open_page()
    press(page, button(page, "Retry all failed"))
    expect(page.locator("#toast")).to_contain_text("Tried 1 ARC again: 1 failed, 0 waiting.")
    page.goto(f"#/arcs/{scene.arc_id('bad')}")
    expect(notice(page, "did not reach git")).to_contain_text("Cannot become an ARC")
    remedy = places.cli("arcs", "show", scene.arc_id("bad")).stdout.split("Remedy: ")[1]
    expect(page.locator(".remedy")).to_have_text(remedy.split("\n")[0])
    press(page, button(page, "Retry"))
    expect(page.locator("#toast")).to_contain_text("The sync failed again.")


def test_git_that_is_ahead_is_repaired_and_its_address_and_crate_are_taken(scene, page, web_stack):
    name = "https://doi.org/10.5447/ipk/2024/ä1"
    scene.harvest([crate(name)])
    arc_id = settled(scene, name)["arc_id"]
    with web_stack.couch_client() as couch:
        address = f"/arcdock_arcs/{arc_id}"
        backup = couch.get(f"{address}?attachments=true", headers={"accept": "application/json"})
        scene.harvest([crate(name, "Later")])
        settled(scene, name)

        def restore():
            """The archiving of the earlier revision may write in between."""
            newest = {"_rev": couch.get(address).json()["_rev"]}
            return couch.put(address, json=backup.json() | newest).is_success

        wait_until(restore)
    page.goto(f"#/arcs/{arc_id}")
    press(page, button(page, "Sync again"))
    expect(notice(page, "did not reach git")).to_contain_text("Git is ahead of the store")
    press(page, button(page, "Repair…"))
    press(page, button(page.get_by_role("dialog"), "Repair"))
    expect(page.locator("#toast")).to_contain_text("Revision 3 is in git.")

    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    press(page, button(page, "Copy the clone address"))
    expect(page.locator("#toast")).to_contain_text("copied")
    clone = ["git", "ls-remote", page.evaluate("navigator.clipboard.readText()"), "main"]
    heads = subprocess.check_output(clone, text=True)
    assert heads.startswith(scene.arc(name)["sync"]["commit"])
    with page.expect_download() as download:
        press(page, link(page, "Download crate"))
    expected = "doi-org-10-5447-ipk-2024-ä1-ro-crate-metadata.json"
    assert download.value.suggested_filename == expected


def test_axe_finds_no_serious_fault(scene, page):
    scene.harvest([unconvertible("a"), *map(crate, "bcdef")])
    harvest_id = scene.harvest([unconvertible("a"), invalid("g")])
    arc = f"arcs/{settled(scene, 'a')['arc_id']}"
    of_rdi = f"?rdi={scene.rdi}"
    views = ["", f"harvests{of_rdi}", f"harvests/{harvest_id}", f"arcs{of_rdi}", arc, "check"]
    for view in [*views, f"rdis/{scene.rdi}"]:
        visit(page, view)
        expect(page.locator("main h1")).to_be_visible()
        assert not serious_faults(page), view
    button(page, "Approve…").click()
    assert not serious_faults(page)


def test_a_failed_delivery_is_repeated_for_that_recipient_alone(places, scene, recipients):
    mail, hook = recipients
    for refusing, other in ((mail, hook), (hook, mail)):
        before = len(other.about(scene.rdi, "harvest_failed"))
        refusing.is_refusing = True
        scene.client.delete(f"/v3/harvests/{scene.open()}")
        wait_until(lambda inbox=refusing: inbox.refused, every=0.01)
        refusing.is_refusing = False
        wait_until(lambda n=before: all(len(sent) > n for sent in places.sent("harvest_failed")))
    places.wait_for_a_turn()
    assert [len(sent) for sent in places.sent("harvest_failed")] == [2, 2]
    logs = "".join(part.log.read_text() for part in scene.stack.replicas("harvest"))
    assert "did not reach URL 1" in logs and "did not reach URL 2" in logs
    assert inboxes.SECRET not in logs


def test_a_stopped_service_is_named_and_a_thousand_syncs_give_one_message(places, scene, page):
    stack, names = scene.stack, [f"n{number}" for number in range(1000)]
    page.goto("#/check")
    expect(button(page, "Healthy")).to_be_visible()
    stack["gitsync"].kill()
    expect(button(page, "gitsync down")).to_be_visible(timeout=NOTICED_MS)
    scene.harvest(map(crate, names))
    places.shows(
        "sync_stalled", "1,000 ARCs have waited for git for over 1 second. No gitsync", exit_code=1
    )
    for part in (names[:1], names[1:500], names[500:]):
        scene.end_syncs(part, error="The hook declined the push.", cause="git_refused")
        places.wait_for_a_turn()
    places.shows("sync_failed", "1,000 ARCs did not reach git", exit_code=1)
    assert [len(sent) for sent in places.sent("sync_failed")] == [1, 1]
    places.is_clear("sync_stalled")

    # Frozen, they give no answer at all, and the gateway must not get the blame.
    for part in stack.replicas("harvest"):
        part.freeze()
    expect(button(page, "harvest down")).to_be_visible(timeout=NOTICED_MS)
