"""The small overlay with two replicas, run on loopback from the rendered manifests."""

import contextlib
import re
import subprocess
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from tests.deployment.manifests import rendered
from tests.deployment.sites import RDI, attributes, crate, open_harvest, prepared, synced
from tests.support.waiting import wait_until

TRACING, UNTRACING = "gateway-0", "gateway-1"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with prepared(
        tmp_path_factory.mktemp("k8s"), rendered("small"), gateway=2, ingest=2, harvest=2
    ) as site:
        site.settings |= {"ARCDOCK_DRAIN_SECONDS": "2.5", "ARCDOCK_LOG_LEVEL": "debug"}
        site[TRACING].settings = {"ARCDOCK_TRACE_RATIO": "1"}
        site[UNTRACING].settings = {
            "ARCDOCK_TRACE_RATIO": "0",
            "ARCDOCK_GATEWAY_CONNECTION_SECONDS": "0.3",
        }
        site.start()
        yield site


@pytest.fixture(scope="module")
def upload(site):
    """The reply to one upload in a completed harvest, after it has reached git."""
    with site.client(TRACING) as api:
        harvest_id = open_harvest(api)
        reply = api.post(f"/v3/harvests/{harvest_id}/arcs", json={"arc": crate("wheat")})
        arc_id = reply.raise_for_status().json()["arc_id"]
        api.post(f"/v3/harvests/{harvest_id}/complete").raise_for_status()
        return {
            "request_id": reply.headers["x-request-id"],
            "harvest_id": harvest_id,
            "arc_id": arc_id,
            "commit": synced(api, arc_id)["commit"],
        }


def test_an_upload_reaches_git(site, upload):
    git = ["git", "--git-dir", site.gitlab.repository_of(upload["arc_id"])]
    files = subprocess.check_output([*git, "ls-tree", "--name-only", upload["commit"]], text=True)
    assert "isa.investigation.xlsx" in files.split()


def test_only_the_clients_ca_admits_clients(site):
    with site.client(issuer=None) as api:
        assert api.get("/v3/arcs").status_code == 401
    with site.client(issuer="public") as api, pytest.raises(httpx.TransportError):
        api.get("/v3/arcs")


def test_replicas_that_start_before_their_stores_wait_and_set_them_up_once(site):
    assert site.ready_without_stores == []
    assert all(pod.process.pid for pod in site.pods.values())
    assert [line for line in site.logged("ingest", "harvest") if line["level"] == "error"] == []
    [account] = site["nats-0"].http(8222, "/jsz?streams=true").json()["account_details"]
    assert sorted(s["name"] for s in account["stream_detail"]) == ["ARCDOCK_EVENTS", "ARCDOCK_SYNC"]


def test_one_trace_follows_an_upload_from_the_gateway_to_the_push(site, upload):
    def ancestry():
        spans = {span.span_id: (service, span) for service, span in list(site.collector.spans)}
        pushes = [found for found in spans.values() if found[1].name == "push"]
        chain = pushes[:1]
        while chain and chain[-1][1].parent_span_id in spans:
            chain.append(spans[chain[-1][1].parent_span_id])
        return chain if chain and not chain[-1][1].parent_span_id else None

    chain = wait_until(ancestry)[::-1]

    services = list(dict.fromkeys(service.removeprefix("arcdock-") for service, _ in chain))
    assert services == ["gateway", "harvest", "ingest", "gitsync"]
    assert len({span.trace_id for _, span in chain}) == 1
    named = {key: value for _, span in chain for key, value in attributes(span).items()}
    for key in ("request_id", "harvest_id", "arc_id"):
        assert named[key] == upload[key]


def test_a_client_has_no_say_in_what_is_traced(site):
    chosen = uuid.uuid4()
    headers = {"traceparent": f"00-{chosen.hex}-{chosen.hex[:16]}-01", "x-client-trace-id": "1"}

    def request(gateway):
        with site.client(gateway, headers=headers) as api:
            return {api.get("/v3/arcs").headers["x-request-id"] for _ in range(4)}

    def traced():
        return {attributes(span).get("request_id") for _, span in list(site.collector.spans)}

    unsampled, sampled = request(UNTRACING), request(TRACING)
    wait_until(lambda: sampled <= traced())  # Each replica exports in order.

    assert not unsampled & traced()
    assert chosen.bytes not in {span.trace_id for _, span in site.collector.spans}


def test_a_trace_keeps_nothing_of_a_query(site):
    with site.client(TRACING) as api:
        queries = ({"q": "Mustermann"}, {"place": "Mustermann"}, {"rdi": "Mustermann"})
        asked = {api.get("/v3/arcs", params=query).headers["x-request-id"] for query in queries}

    def traced(service, key):
        spans = list(site.collector.spans)
        return {attributes(span).get(key) for name, span in spans if name == f"arcdock-{service}"}

    wait_until(lambda: asked <= traced("ingest", "request_id"))
    wait_until(lambda: asked <= traced("gateway", "guid:x-request-id"))
    assert [span for _, span in list(site.collector.spans) if "Mustermann" in str(span)] == []
    assert "/v3/arcs" in traced("gateway", "http.url")


def test_log_lines_name_the_request_the_harvest_and_the_arc(site, upload):
    with site.client() as api:
        path = f"/v3/harvests/{upload['harvest_id']}/arcs"
        late = api.post(path, json={"arc": crate("barley")}).headers["x-request-id"]

    def lines(app, **ids):
        return [line for line in site.logged(app) if ids.items() <= line.items()]

    [access] = wait_until(lambda: lines("gateway", request_id=late))
    assert (access["method"], access["path"], access["status"]) == ("POST", path, 409)
    assert access["client"] == "CN=harvester"
    assert lines("harvest", request_id=late, harvest_id=upload["harvest_id"])
    assert lines("ingest", arc_id=upload["arc_id"], harvest_id=upload["harvest_id"])


def test_every_series_that_an_alert_or_a_scaler_names_is_served(site, upload):
    manifests = rendered("ha")
    queries = [alert["expr"] for alert in manifests.alerts.values()]
    queries += [
        t["metadata"]["query"]
        for t in manifests.named("ScaledObject", "gitsync")["spec"]["triggers"]
    ]
    served = [
        (sample.name, {"app": site[pod].app, **sample.labels})
        for pod in (TRACING, "ingest-1", "harvest-1", "gitsync-0")
        for sample in site.samples(pod)
    ]
    for query in queries:
        ungrouped = re.sub(r"by \(.*?\)", "", query)
        selectors = re.findall(r"\b((?:arcdock|envoy)_\w+)(\{[^}]*\})?", ungrouped)
        assert selectors, query
        for name, matchers in selectors:
            wanted = re.findall(r'(\w+)=~?"([^"]*)"', matchers)
            assert any(
                found == name and all(re.fullmatch(v, labels.get(k, "")) for k, v in wanted)
                for found, labels in served
            ), f"{name}{matchers}"
    gauges = {(s.name, *s.labels.values()): s.value for s in site.samples("ingest-0")}
    assert gauges["arcdock_syncs", RDI, "SYNCED"] >= 1


def test_the_gateways_side_ports_relay_one_page_each(site):
    gateway = site[TRACING]
    assert gateway.passes("livenessProbe")
    assert gateway.http("metrics", "/config_dump").status_code == 404
    assert gateway.http(8081, "/metrics").status_code == 404
    assert gateway.http("metrics", "/metrics", "POST").status_code == 404


def test_the_gateway_ends_an_old_connection_with_a_reply_that_says_so(site):
    with site.client(UNTRACING) as api:

        def is_last():
            return api.get("/v3/liveness").raise_for_status().headers.get("connection") == "close"

        assert wait_until(is_last, timeout=15)


@contextlib.contextmanager
def uploading(site, clients=4):
    """Gives the list of all replies. The crates do not change, so nothing is converted."""
    replies, done = [], threading.Event()

    def send(number):
        with site.client(UNTRACING) as api:
            body = {"arc": crate(f"load-{number}")}
            path = f"/v3/harvests/{open_harvest(api, partial=True)}/arcs"
            while not done.wait(0.01):
                reply = (
                    api.post(path, json=body)
                    if number
                    else api.post("/v3/arcs", json={"rdi": RDI, **body})
                )
                replies.append((reply.status_code, reply.text))

    with ThreadPoolExecutor(clients) as pool:
        senders = [pool.submit(send, number) for number in range(clients)]
        try:
            yield replies
        finally:
            done.set()
        for sender in senders:
            sender.result()


def test_new_certificates_and_a_rolling_restart_fail_no_request(site):
    """All three CAs change, so a restarted replica admits only callers that have reloaded."""
    site.issue_certificates()

    def has_reloaded(gateway):
        with site.client(gateway) as api, contextlib.suppress(httpx.TransportError):
            return api.get("/v3/arcs").is_success

    wait_until(lambda: has_reloaded(TRACING) and has_reloaded(UNTRACING))
    # gitsync and the gateways go on running, and so does one harvest.
    with uploading(site) as replies:
        wait_until(lambda: len(replies) > 20)
        for names in (["ingest-0", "harvest-0"], ["ingest-1"]):
            processes = [site[name].process for name in names]
            for process in processes:
                process.ask_to_stop()
            wait_until(lambda name=names[0]: not site[name].passes("livenessProbe"))
            for process in processes:
                process.stop()
            for process in processes:
                process.start(wait=False)
            for process in processes:
                process.wait_until_ready()
            site.wait_until_healthy(UNTRACING)

    assert [reply for reply in replies if reply[0] != 200] == []
    with site.client() as api:
        reply = api.post("/v3/arcs", json={"rdi": RDI, "arc": crate("after")})
        assert synced(api, reply.json()["arc_id"])["commit"]


def test_the_gateway_passes_over_a_frozen_replica(site):
    """This one comes last, since a replica refuses writes for a moment after a long stall."""
    site["harvest-1"].process.freeze()
    try:
        wait_until(lambda: site.healthy_replicas()["harvest"] == 1, every=0.2)
        with site.client() as api:
            assert [api.get("/v3/harvests").status_code for _ in range(6)] == [200] * 6
    finally:
        site["harvest-1"].process.thaw()
    site.wait_until_healthy()
