"""`make k8s`: the chart and overlays against a real kube-apiserver, the alerts, and the clusters.

Custom resources are checked only if CRDS names a folder of YAML files with their definitions.
"""

import copy
import os
import subprocess
from pathlib import Path

import pytest
import yaml

from k8s.generate import CHART
from tests.deployment.api_server import running_api_server
from tests.deployment.manifests import (
    EVERYTHING,
    OVERLAYS,
    PROXY,
    REQUIRED,
    ROOT,
    charted,
    pod_template,
    rendered,
    run_helm,
)
from tests.deployment.sites import PASSWORDS, RDI, crate, prepared, synced
from tests.support.waiting import wait_until

CUSTOM_GROUPS = ("cert-manager.io/", "keda.sh/", "monitoring.coreos.com/", "gateway.networking")
ROUTED = REQUIRED | {
    "expose": {"type": "HTTPRoute", "parentRefs": [{"name": "public"}], "proxy": PROXY}
}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with running_api_server(tmp_path_factory.mktemp("api")) as started:
        # A dry run creates nothing, and everything else is admitted into these two.
        for manifest in rendered("small").of_kind("Namespace", "ServiceAccount"):
            started.apply(manifest, dry_run=False).raise_for_status()
        yield started


def is_custom(manifest):
    return manifest["apiVersion"].startswith(CUSTOM_GROUPS)


def objections(server, manifests):
    replies = [(m["kind"], m["metadata"]["name"], server.apply(m)) for m in manifests]
    assert replies
    return [
        (kind, name, reply.headers.get("warning") or reply.text)
        for kind, name, reply in replies
        if reply.is_error or "warning" in reply.headers
    ]


def pod_of(workload):
    """As its controller would make it. Pod security is enforced on pods alone."""
    pod = {"apiVersion": "v1", "kind": "Pod", **copy.deepcopy(pod_template(workload))}
    pod["metadata"] |= workload["metadata"]
    for claim in workload["spec"].get("volumeClaimTemplates", ()):
        name = claim["metadata"]["name"]
        pod["spec"]["volumes"].append({"name": name, "persistentVolumeClaim": {"claimName": name}})
    return pod


@pytest.mark.parametrize("overlay", OVERLAYS)
def test_an_overlay_and_its_pods_pass_a_dry_run(server, overlay):
    manifests = rendered(overlay)
    built_in = [manifest for manifest in manifests if not is_custom(manifest)]
    assert objections(server, [*built_in, *map(pod_of, manifests.workloads.values())]) == []


def in_namespace(manifests):
    return [m | {"metadata": m["metadata"] | {"namespace": "arcdock"}} for m in manifests]


@pytest.mark.parametrize("values", [EVERYTHING, ROUTED], ids=["everything", "routed"])
def test_the_chart_and_its_pods_pass_a_dry_run(server, values):
    manifests = charted(values)
    pods = map(pod_of, manifests.of_kind("Deployment", "StatefulSet", "CronJob"))
    built_in = [manifest for manifest in manifests if not is_custom(manifest)]
    assert objections(server, in_namespace([*built_in, *pods])) == []


def test_helm_installs_upgrades_rolls_back_and_keeps_the_backups(tmp_path):
    first = REQUIRED | {"certManager": {"enabled": False}, "storageClass": "fast"}
    with running_api_server(tmp_path) as server:

        def helm(*words, values=None):
            done = run_helm(*words, *server.helm_options, values=values)
            assert done.returncode == 0, done.stderr

        def stored(group, path):
            return server.client.get(f"{group}/namespaces/arcdock/{path}")

        def state():
            ingest = stored("/apis/apps/v1", "statefulsets/ingest").json()["spec"]
            return (
                ingest["replicas"],
                ingest["template"]["spec"]["containers"][0]["image"].partition(":")[2] == "next",
                stored("/api/v1", "services/gateway").json()["spec"]["type"],
                stored("/apis/batch/v1", "cronjobs/backup").status_code,
            )

        helm("install", "arcdock", CHART, "--create-namespace", values=first)
        assert state() == (1, False, "LoadBalancer", 404)
        helm("upgrade", "arcdock", CHART, values=first | EVERYTHING | {"image": {"tag": "next"}})
        assert state() == (2, True, "ClusterIP", 200)
        helm("rollback", "arcdock", "1")
        assert state() == (1, False, "LoadBalancer", 404)
        helm("uninstall", "arcdock")
        assert stored("/apis/apps/v1", "statefulsets").json()["items"] == []
        claim = stored("/api/v1", "persistentvolumeclaims/backups").raise_for_status().json()
        assert "deletionTimestamp" not in claim["metadata"]


def test_the_server_refuses_what_is_misspelt_or_not_restricted(server):
    pod = pod_of(rendered("small").workloads["ingest"])
    assert "hostPid" in server.apply(pod | {"spec": pod["spec"] | {"hostPid": False}}).text
    del pod["spec"]["securityContext"]["seccompProfile"]
    refusal = server.apply(pod)
    assert refusal.status_code == 403
    assert 'violates PodSecurity "restricted' in refusal.json()["message"]


@pytest.mark.skipif(not os.environ.get("CRDS"), reason="CRDS is not set: see docs/deployment.md")
def test_the_custom_resources_pass_a_dry_run(server):
    for path in Path(os.environ["CRDS"]).glob("*.yaml"):
        # Prometheus's definitions hold a bare "=", which has a type of its own in YAML 1.1.
        documents = filter(None, yaml.safe_load_all(path.read_text().replace("- =\n", "- '='\n")))
        for found in (item for document in documents for item in document.get("items", [document])):
            if found["kind"] == "CustomResourceDefinition":
                # Without what another server has added.
                kept = found["metadata"].keys() & {"name", "annotations"}
                found["metadata"] = {field: found["metadata"][field] for field in kept}
                found.pop("status", None)
                server.apply(found, dry_run=False).raise_for_status()
    custom = [m for overlay in OVERLAYS for m in rendered(overlay) if is_custom(m)]
    custom += in_namespace(filter(is_custom, [*charted(EVERYTHING), *charted(ROUTED)]))
    wait_until(lambda: all(map(server.collection, custom)), timeout=20)

    assert objections(server, custom) == []
    assert server.apply(custom[0] | {"spec": {"misspelt": 1}}).is_error


def test_each_alert_fires_when_it_should_and_not_before(tmp_path):
    rules, cases = tmp_path / "rules.yaml", tmp_path / "cases.yaml"
    rules.write_text(yaml.safe_dump(rendered("ha").named("PrometheusRule", "arcdock")["spec"]))
    cases.write_text(Path(__file__).with_name("alert_cases.yaml").read_text())
    for arguments in (["check", "rules", rules], ["test", "rules", cases]):
        subprocess.run([ROOT / "scripts/promtool.sh", *arguments], check=True)
    assert all(alert in cases.read_text() for alert in rendered("ha").alerts)


def test_the_stores_of_ha_form_clusters_that_outlive_a_node(tmp_path):
    with prepared(tmp_path, rendered("ha")) as site:
        site.start()
        login = ("arcdock", PASSWORDS["couchdb"]["password"])
        with site.client() as api:

            def upload(identifier):
                body = {"rdi": RDI, "arc": crate(identifier)}
                return synced(
                    api, api.post("/v3/arcs", json=body).raise_for_status().json()["arc_id"]
                )

            upload("wheat")
            shards = site["couchdb-1"].http("http", "/arcdock_arcs/_shards", auth=login).json()
            assert [len(nodes) for nodes in shards["shards"].values()] == [3]
            for node in site.of("nats"):
                wait_until(lambda node=node: node.http(8222, "/jsz").json()["streams"] == 2)
            site["couchdb-2"].process.kill()
            site["nats-2"].process.kill()
            assert upload("barley")["commit"]
