"""Erasures and revocations through restores and outages. Each test breaks a stack of its own."""

import asyncio
import shutil

import nats
import pytest

from arcdock.kernel.ids import arc_id_of
from arcdock.queue.jetstream import EVENT_STREAM
from tests.crate.samples import crate_bytes
from tests.e2e.api import git, ok, settled, upload
from tests.e2e.test_history import night
from tests.formats.test_backup import Files, Replication
from tests.gitsync.gitlab_stand_in import rest
from tests.gitsync.gitlab_stand_in.server import running_gitlab
from tests.support.files import files_with
from tests.support.processes import arcdock
from tests.support.waiting import wait_until

RDI, SECRET = "edal", "Erika-Mustermann"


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


@pytest.mark.parametrize("method", [Files, Replication])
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
