"""Erasures and revocations through restores and outages. Each test breaks a stack of its own."""

import asyncio
import itertools
import os
import shutil
import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import nats
import pytest

from arcdock.client.api import Client
from arcdock.client.backups import BackupFile
from arcdock.kernel.errors import ConflictError
from arcdock.kernel.ids import arc_id_of
from arcdock.local.stack import KINDS, StackOptions
from arcdock.queue.jetstream import EVENT_STREAM
from tests.crate.samples import crate_bytes
from tests.e2e.api import git, ok, rows, settled, upload
from tests.e2e.test_history import night
from tests.faults.clusters import CouchCluster
from tests.formats.test_backup import Api, Files, Replication
from tests.gitsync.gitlab_stand_in import rest
from tests.gitsync.gitlab_stand_in.server import running_gitlab
from tests.sources.shapes import html, simple
from tests.sources.website import serving
from tests.support.files import files_with
from tests.support.processes import ARCDOCK, arcdock, environment
from tests.support.stacks import StackUnderTest
from tests.support.waiting import wait_until

RDI, SECRET = "edal", "Erika-Mustermann"
CRON_JOB = Path(__file__).parents[2] / "k8s/chart/files/backup.sh"


def path_of(identifier):
    return f"/v3/arcs/{arc_id_of(identifier, RDI)}"


def send(client, identifier, **fields):
    return settled(client, ok(upload(client, RDI, crate_bytes(identifier, **fields)))["arc_id"])


def erase(client, identifier):
    return ok(client.delete(path_of(identifier), params={"reason": "Consent withdrawn"}))


def completed(client, identifier):
    def is_complete():
        return (client.get(path_of(identifier)).json().get("erasure") or {}).get("complete")

    wait_until(is_complete, timeout=180)


def attention(client):
    items = client.get("/v3/status").json().get("attention", [])
    return {(item["kind"], item["rdi"]): item["message"] for item in items}


def answered(ask):
    """The first reply that is no 503, and none of those before may show the secret either."""

    def reply():
        response = ask()
        assert SECRET not in response.text
        return response.status_code != 503 and response

    return wait_until(reply, timeout=120)


def statuses_for(stack, certificate):
    """From each replica of ingest."""
    with stack.client(certificate) as client:
        return {answered(lambda: client.get("/v3/rights")).status_code for _ in range(6)}


@pytest.mark.parametrize("method", [Files, Replication, Api])
def test_a_restore_undoes_no_erasure_and_no_revocation(make_stack, tmp_path, method):
    settings = {"ARCDOCK_CATALOG_DIR": str(tmp_path), "ARCDOCK_CATALOG_SECONDS": "0.5"}
    stack = make_stack(tls=True, replicas=2, settings=settings)
    stolen, late = stack.certificate("steward", RDI), f"{SECRET}-late"
    with stack.client(stack.certificate("operator", "*")) as client:
        old = [crate_bytes(SECRET), crate_bytes("back", name=SECRET), crate_bytes("changed")]
        harvest = night(client, RDI, old)
        for identifier in (SECRET, "back", "changed"):
            settled(client, arc_id_of(identifier, RDI))
        backup = method(stack)
        backup.back_up()
        for identifier in (late, "changed", "new"):
            send(client, identifier, name="Later", url=f"https://rdi.example/{identifier}")
        erase(client, "back")
        completed(client, "back")
        ok(client.post(f"{path_of('back')}/allow"))
        commit = send(client, "back", name="Made anonymous")["sync"]["commit"]
        erased_at = erase(client, SECRET)["erasure"]["timestamp"]
        erase(client, late)
        ok(client.post("/v3/revocations", json={"certificate": stolen.certificate.read_text()}))
        wait_until(lambda: statuses_for(stack, stolen) == {401})
        backup.restore()

        assert statuses_for(stack, stolen) == {401}
        for _ in stack.replicas("ingest"):
            for path in (f"{harvest}/arcs", "/v3/arcs", f"/v3/catalogs/{RDI}", "/v3/changes"):
                ok(answered(lambda path=path: client.get(path)))
            for identifier in (SECRET, "back"):
                crate = f"{path_of(identifier)}/crate"
                assert answered(lambda crate=crate: client.get(crate)).status_code == 404
            assert ok(client.get(path_of("changed")))["sync"]["state"] != "SYNCED"
        assert ok(client.get(path_of(SECRET)))["erasure"]["timestamp"] == erased_at
        for identifier in (SECRET, late):
            refusal = upload(client, RDI, crate_bytes(identifier)).json()
            assert refusal["detail"][0]["type"] == "erased"
        renamed = crate_bytes(f"{SECRET}-renamed", name="Later", url=f"https://rdi.example/{late}")
        for _ in stack.replicas("ingest"):
            assert upload(client, RDI, renamed).json()["detail"][0]["type"] == "erased"

        wait_until(
            lambda: {("store_restored", RDI), ("store_restored", "")} <= {*attention(client)}
        )
        assert ok(client.get(path_of("changed")))["sync"]["state"] == "FAILED"
        for identifier in (SECRET, late, "back"):
            completed(client, identifier)
        assert git(stack, arc_id_of("back", RDI), "rev-parse", "main") == [commit]
        for identifier in ("back", "changed", "new"):
            assert send(client, identifier, name="Sent again")["sync"]["state"] == "SYNCED"
        wait_until(lambda: not attention(client))
        assert ok(client.get("/v3/orphans"))["orphans"] == []
    for part in stack.replicas("ingest"):  # A running replica would remember the revocation.
        part.restart()
    assert statuses_for(stack, stolen) == {401}
    kept = files_with(SECRET.encode(), stack.path, tmp_path)
    assert [file for file in kept if "backup" not in str(file.relative_to(stack.path))] == []


def test_reports_that_were_copied_before_an_erasure_forget_it_again(make_stack):
    stack = make_stack()
    with stack.client() as client:
        harvest = night(client, RDI, [crate_bytes(SECRET)])
        backup = Replication(stack)
        backup.back_up()
        erase(client, SECRET)
        completed(client, SECRET)
        with stack.couch_client() as couch:
            couch.delete("/backup_arcdock_arcs").raise_for_status()
        backup.replicate("arcdock_arcs", "backup_arcdock_arcs")
        backup.restore()
        [row] = ok(answered(lambda: client.get(f"{harvest}/arcs")))["arcs"]
        assert row["identifier"] is None


def test_the_repository_of_a_lost_arc_passes_to_no_other_dataset(make_stack):
    stack = make_stack()

    def pull(title):
        """Gives the number of commits of each ARC, by its identifier."""
        website.pages |= {
            "/named": html(simple("rec-1", name=f"{title} 1")),
            "/unnamed": html(simple(None, name=f"{title} 2")),
            "/linked": html(simple(None, name=f"{title} 3", url="https://rdi.example/latest")),
        }
        website.list("/named", "/unnamed", "/linked")
        done = arcdock("pull", website.sitemap, "--rdi", RDI, "--url", stack.url, "--wait")
        assert done.returncode == 0, done.stderr
        arcs = ok(client.get("/v3/arcs", params={"rdi": RDI}))["arcs"]
        return {
            arc["identifier"]: len(git(stack, arc["arc_id"], "rev-list", "main")) for arc in arcs
        }

    with stack.client() as client, serving() as website:
        send(client, "older", name="In the backup")
        backup = Files(stack)
        backup.back_up()
        lost = pull("Soil")
        backup.restore()
        later = pull("Bees")
    assert lost.keys() & later.keys() == {"older", "rec-1"}
    assert (later.pop("rec-1"), list(later.values())) == (2, [1, 1, 1])


def test_only_a_restore_waits_for_git(make_stack):
    stack = make_stack(settings={"ARCDOCK_SYNC_STALLED_MINUTES": "0.05"})
    ingest, gitsync, couchdb = stack["ingest"], stack["gitsync"], stack["couchdb"]
    with stack.client() as client:
        send(client, SECRET)
        backup = Files(stack)
        backup.back_up()
        gitsync.stop()
        assert "gitsync" in " ".join(erase(client, SECRET)["erasure"]["waits_for"])
        assert "ledger" in wait_until(lambda: attention(client).get(("erasure_stalled", RDI)))
        gitsync.start()
        completed(client, SECRET)
        assert not attention(client)

        gitsync.stop()
        ingest.stop()
        couchdb.restart()
        ingest.start()
        ok(answered(lambda: upload(client, RDI, crate_bytes("after a restart of all"))))
        ingest.stop()
        shutil.rmtree(stack.path / "work/ingest")
        ingest.start()
        ok(answered(lambda: upload(client, RDI, crate_bytes("on a new replica"))))

        backup.restore()
        ingest.stop()
        shutil.rmtree(stack.path / "work/ingest")
        ingest.start()
        wait_until(lambda: "restored" in client.get(f"{path_of(SECRET)}/crate").text)
        assert client.get("/v3/readiness").status_code == 503
        gitsync.start()
        assert ok(answered(lambda: client.get(path_of(SECRET))))["metadata"]["status"] == "ERASED"


def test_an_erasure_outlasts_lost_databases_and_says_that_nats_refuses(make_stack):
    stack = make_stack()

    async def on_streams(work):
        connection = await nats.connect(stack.nats_url, token=stack.nats_token)
        try:
            await work(connection.jetstream())
        finally:
            await connection.close()

    async def forbid_deletion(streams):
        config = (await streams.stream_info(EVENT_STREAM)).config
        await streams.update_stream(config, deny_delete=True)

    async def take_the_subjects(streams):
        await streams.delete_stream(EVENT_STREAM)
        await streams.add_stream(name="ANOTHER", subjects=["arcdock.events.>"])

    with stack.client() as client, stack.couch_client() as couch:
        night(client, RDI, [crate_bytes(SECRET)])
        ok(client.get("/v3/actions"))
        ok(client.get("/v3/changes"))
        for name in set(couch.get("/_all_dbs").json()) - {"arcdock_arcs"}:
            couch.delete(f"/{name}").raise_for_status()
        asyncio.run(on_streams(forbid_deletion))
        ok(answered(lambda: client.delete(path_of(SECRET), params={"reason": "Withdrawn"})))

        def waits():
            return " ".join(ok(client.get(path_of(SECRET)))["erasure"]["waits_for"])

        wait_until(lambda: "NATS refuses" in waits(), timeout=120)
        asyncio.run(on_streams(take_the_subjects))
        completed(client, SECRET)


def test_on_gitlab_a_project_out_of_reach_holds_an_erasure_up(make_stack, tmp_path):
    with running_gitlab(tmp_path) as gitlab:
        stack = make_stack(settings=gitlab.settings)
        with stack.client() as client:
            send(client, SECRET)
            backup = Files(stack)
            backup.back_up()
            [moved] = gitlab.rest.projects.values()
            gitlab.rest.move(moved, namespace=rest.OUT_OF_REACH)
            send(client, SECRET, name="In a second project")
            arc_id = erase(client, SECRET)["arc_id"]
            assert f"no project {moved.id}" in " ".join(
                settled(client, arc_id)["erasure"]["waits_for"]
            )
            erase(client, SECRET)
            assert settled(client, arc_id)["sync"]["state"] == "FAILED"
            gitlab.rest.delete(moved)
            vouching = ("--reason", "Deleted there", "--repository-gone", "--yes")
            assert arcdock("arcs", "erase", arc_id, *vouching, "--url", stack.url).returncode == 0
            completed(client, SECRET)
            assert [project.path for project in gitlab.rest.projects.values()] == ["arcdock-ledger"]
            assert ok(client.get("/v3/orphans"))["orphans"] == []

            backup.restore()
            assert (
                ok(answered(lambda: client.get(path_of(SECRET))))["metadata"]["status"] == "ERASED"
            )


def crates_of(client):
    """Each revision of each ARC, as the API gives it."""
    found = {}
    for arc in rows(client, "/v3/arcs"):
        path = f"/v3/arcs/{arc['arc_id']}"
        for one in ok(client.get(f"{path}/revisions"))["revisions"]:
            crate = client.get(f"{path}/crate", params={"revision": one["revision"]})
            found[arc["identifier"], one["revision"]] = crate.raise_for_status().content
    return found


def test_a_cluster_is_backed_up_under_load_and_restored(tmp_path):
    names, sent, stop = [f"arc-{number}" for number in range(8)], {}, threading.Event()

    def nights():
        with stack.client() as own:
            for revision in itertools.count(1):
                crates = {(name, revision): crate_bytes(name, name=str(revision)) for name in names}
                night(own, RDI, list(crates.values()))
                sent.update(crates)
                if stop.is_set():
                    return

    only = [kind for kind in KINDS if kind != "couchdb"]
    stack = StackUnderTest(tmp_path / "stack", StackOptions(only=only, replicas=2, sync_workers=1))
    with closing(CouchCluster(tmp_path / "couchdb", stack.couchdb_password)) as cluster:
        cluster.start()
        for part, node in zip(
            stack.replicas("ingest", "harvest"), itertools.cycle(cluster.nodes[:2])
        ):
            part.environment["ARCDOCK_COUCHDB_URL"] = f"http://{node.address}"
        with stack, stack.client() as client, ThreadPoolExecutor() as pool:
            wait_until(stack.is_healthy, timeout=120)
            api, load = Api(stack), pool.submit(nights)
            try:
                wait_until(lambda: load.done() or len(sent) > 10 * len(names), timeout=200)
                before = dict(sent)
                api.back_up()
            finally:
                stop.set()
            load.result()
            cluster.nodes[2].kill()
            counts = api.commands.json("backup", tmp_path / "without-a-node")["documents"]
            assert counts["arcs"] == len(names)
            begin = {"format": 3, "taken_at": "2027-01-01T00:00:00Z", "replace": True}
            assert "needs every node" in client.post("/v3/restores", json=begin).text
            cluster.nodes[2].start()
            cluster.wait_until_joined()
            later = night(client, RDI, [crate_bytes("later")], partial=True)
            cursor = ok(client.get("/v3/changes"))["cursor"]
            api.restore()

            for _ in range(4):
                assert answered(lambda: client.get(later)).status_code == 404
                assert answered(lambda: client.get(path_of("later"))).status_code == 404
                feed = answered(lambda: client.get("/v3/changes", params={"after": cursor}))
                assert feed.status_code == 410
            restored = crates_of(client)
            assert before.items() <= restored.items() <= sent.items()
            harvests = ok(answered(lambda: client.get("/v3/harvests?status=COMPLETED&limit=100")))
            assert len(harvests) >= len(before) // len(names)
            for harvest in harvests:
                listed = rows(client, f"/v3/harvests/{harvest['harvest_id']}/arcs")
                assert sorted(row["identifier"] for row in listed) == names
            send(client, names[0], name="Goes on")
            # Until the audit after the restore has ended, it shows as UNVERIFIED.
            wait_until(lambda: ok(client.get(path_of(names[0])))["sync"]["state"] == "SYNCED")


def test_a_killed_restore_serves_nothing_and_is_run_again(make_stack):
    stack = make_stack(tls=True)
    stolen, api = stack.certificate("steward", RDI), Api(stack)
    variables = {name: value for name, value in api.commands.env.items() if value}
    with stack.client(stack.certificate("operator", "*")) as client:
        good = [crate_bytes(name, name="Good") for name in (SECRET, "kept")]
        night(client, RDI, good)
        bad = night(client, RDI, [good[0], crate_bytes("kept", name="Bad")])
        (folder := stack.path / "backups").mkdir()
        job = {"FOLDER": str(folder), "KEEP": "1", "URL": stack.url}
        job["PATH"] = f"{ARCDOCK.parent}:{os.defpath}"
        subprocess.run(["sh", CRON_JOB], env=variables | job, check=True)
        [api.file] = folder.glob("*.backup")
        erase(client, SECRET)
        ok(client.post("/v3/revocations", json={"certificate": stolen.certificate.read_text()}))
    command = [ARCDOCK, "restore", api.file, "--yes"]
    with (
        stack.couch_client() as couch,
        subprocess.Popen(command, env=environment(**variables)) as restore,
    ):
        arc, marker = f"/arcdock_arcs/{arc_id_of(SECRET, RDI)}", "/arcdock_restores/restore"
        while SECRET not in couch.get(arc).text:
            assert restore.poll() is None
        restore.send_signal(signal.SIGKILL)
        assert couch.get(marker).json()["data"]["phase"] == "CLOSED"
    stack.kill()

    stack = make_stack(stack.path, tls=True, wait_healthy=False)
    with stack.client(stack.certificate("operator", "*")) as client:
        # Until harvest has reached ingest, it gives another reason.
        wait_until(lambda: "Certificates cannot be checked" not in client.get(bad).text)
        refusals = [client.get(path) for path in (f"{path_of(SECRET)}/crate", bad, "/v3/arcs")]
        for refusal in (*refusals, upload(client, RDI, crate_bytes("meanwhile"))):
            assert (refusal.status_code, "`arcdock restore` again" in refusal.text) == (503, True)
        assert client.get("/v3/readiness").status_code == 503
        assert statuses_for(stack, stolen) == {401}
        Api(stack).commands("restore", api.file)

        assert answered(lambda: client.get(f"{path_of(SECRET)}/crate")).status_code == 404
        assert statuses_for(stack, stolen) == {401}
        ok(answered(lambda: client.post(f"{bad}/revert")))
        assert client.get(f"{path_of('kept')}/crate").content == good[1]
        done = {(one["kind"], one["state"]) for one in ok(client.get("/v3/actions"))["actions"]}
        assert done == {(kind, "DONE") for kind in ("erase", "revoke", "restore", "revert")}
        completed(client, SECRET)


def test_a_backup_fills_an_empty_installation_with_new_repositories(make_stack):
    old, large = make_stack(), os.urandom(5 << 20).hex()
    with old.client() as client:
        night(client, RDI, [crate_bytes(SECRET), crate_bytes("kept"), crate_bytes("large")])
        erase(client, SECRET)
        ok(upload(client, RDI, crate_bytes("large", description=large)))
        send(client, "kept", name="Second")
        crates = crates_of(client)
    (api := Api(old)).back_up()
    old.kill()
    new, backup = make_stack(), BackupFile.checked(api.file)
    with new.client() as client, Client(new.url) as operator, new.couch_client() as couch:
        new["ingest"].stop()
        couch.delete("/arcdock_arcs").raise_for_status()
        couch.put("/arcdock_arcs?q=4").raise_for_status()
        new["ingest"].start()
        overtaken, begun = (operator.backups.begin(backup) for _ in range(2))
        with pytest.raises(ConflictError, match="another has begun"):
            operator.backups.finish(overtaken, backup)
        counts = {"documents": backup.manifest.documents}
        assert "lacks" in client.post(f"/v3/restores/{begun}/complete", json=counts).text
        Api(new).commands("restore", api.file)
        assert crates_of(client) == crates
        assert couch.get("/arcdock_arcs").json()["cluster"]["q"] == 4
        assert upload(client, RDI, crate_bytes(SECRET)).json()["detail"][0]["type"] == "erased"
        wait_until(lambda: (new.git_dir / f"{arc_id_of('kept', RDI)}.git").exists(), timeout=120)
        wait_until((new.git_dir / "arcdock-ledger.git").exists)


def test_a_restore_does_not_begin_while_git_is_down(make_stack):
    stack = make_stack()
    with stack.client() as client:
        send(client, SECRET)
        stack["gitsync"].stop()
        erase(client, SECRET)
        begin = {"format": 3, "taken_at": "2027-01-01T00:00:00Z", "replace": True}
        assert client.post("/v3/restores", json=begin).status_code == 503
        ok(upload(client, RDI, crate_bytes("goes on")))
        assert ok(client.get(path_of(SECRET)))["metadata"]["status"] == "ERASED"


def test_lost_arcs_need_no_restart_and_a_new_index_lets_no_erased_dataset_in(make_stack):
    stack, url = make_stack(), f"https://rdi.example/{SECRET}"
    renamed = crate_bytes("renamed", name="Soil", url=url)
    with stack.client() as client, stack.couch_client() as couch:
        send(client, "lost")
        send(client, SECRET, name="Soil", url=url)
        erase(client, SECRET)
        completed(client, SECRET)
        couch.delete("/arcdock_arcs").raise_for_status()
        assert answered(lambda: upload(client, RDI, renamed)).status_code == 422
        assert ok(client.get(path_of(SECRET)))["metadata"]["status"] == "ERASED"
        wait_until(lambda: ("store_restored", "") in attention(client), timeout=120)

        # These come before the erased ARC in the feed, so that a new index is slow to reach it.
        for start in range(0, 20_000, 5000):
            filler = [{"_id": f"{n}", "_deleted": True} for n in range(start, start + 5000)]
            couch.post("/arcdock_arcs/_bulk_docs", json={"docs": filler}).raise_for_status()
        path = f"/arcdock_arcs/{arc_id_of(SECRET, RDI)}"
        couch.put(path, json=couch.get(path).json()).raise_for_status()
        stack["ingest"].stop()
        shutil.rmtree(stack.path / "work/ingest")
        stack["ingest"].start()
        assert answered(lambda: upload(client, RDI, renamed)).status_code == 422


def test_a_replica_that_sees_no_loss_is_warned_by_one_that_does(make_stack):
    stack = make_stack(replicas=2)
    knowing, unknowing = stack.replicas("ingest")
    crate = f"{path_of(SECRET)}/crate"
    with stack.client() as client, stack.couch_client() as couch:
        send(client, SECRET)
        for _ in range(4):
            ok(client.get("/v3/arcs"))
        unknowing.stop()
        (backup := Files(stack)).back_up()
        ok(answered(lambda: client.delete(path_of(SECRET), params={"reason": "Withdrawn"})))
        completed(client, SECRET)
        stack["gitsync"].stop()
        stack["couchdb"].kill()
        shutil.rmtree(stack.path / "couchdb/data")
        shutil.copytree(backup.folder, stack.path / "couchdb/data")
        stack["couchdb"].start()
        wait_until(lambda: "restored" in client.get(crate).text)
        wait_until(lambda: '"restored"' in couch.get("/arcdock_restores/check").text)
        knowing.stop()
        unknowing.start()

        def is_held():
            reply = client.get(crate)
            assert SECRET not in reply.text
            return "may have been restored" in reply.text

        wait_until(is_held)
        stack["gitsync"].start()
        assert answered(lambda: client.get(crate)).status_code == 404
