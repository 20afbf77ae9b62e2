"""What the Helm chart makes of its values, and that the overlays are the same manifests."""

import json
import re
import subprocess

import pytest

from arcdock.gateway.settings import GatewaySettings
from arcdock.ingest.search.adapters.sandboxed import MEMORY_MB
from k8s import generate
from scripts.settings_page import SERVICES
from tests.deployment.manifests import (
    EVERYTHING,
    PROXY,
    REQUIRED,
    charted,
    pod_template,
    rendered,
    run_helm,
)
from tests.deployment.pods import Cluster
from tests.deployment.sites import PASSWORDS, certificates


@pytest.fixture(scope="module")
def everything():
    return charted(EVERYTHING)


def test_the_kustomize_files_are_current():
    stale = [path for path, text in generate.files() if path.read_text() != text]
    assert stale == [], "Run: make manifests"


def comparable(value):
    """Without what only one of the tools adds, and without the order of named items."""
    if isinstance(value, dict):
        ignored = ("namespace", "annotations")
        return {key: comparable(item) for key, item in value.items() if key not in ignored}
    if isinstance(value, list):
        items = [comparable(item) for item in value]
        is_named = all(isinstance(item, dict) and "name" in item for item in items)
        return (
            sorted(items, key=lambda item: json.dumps(item, sort_keys=True)) if is_named else items
        )
    return (
        re.sub(r"^(settings|couchdb|nats)-\w{10}$", r"\1", value) if type(value) is str else value
    )


def test_an_overlay_with_components_is_the_chart_with_their_values():
    folders = ["base", "components/clustered", "components/monitoring", "components/autoscaling"]
    from_helm = charted(None, *(f"--values={generate.FOLDER}/{f}/values.yaml" for f in folders))

    def by_name(manifests):
        found = comparable([m for m in manifests if m["kind"] != "Namespace"])
        return {(m["kind"], m["metadata"]["name"]): m for m in found}

    assert by_name(rendered("ha")) == by_name(from_helm)


def test_argo_cd_gets_the_same_manifests_each_time_with_no_cluster(everything):
    assert charted(EVERYTHING) == everything
    assert everything.of_kind("Secret") == []
    for template in (generate.CHART / "templates").iterdir():
        assert not re.search(r"\{\{[^}]*\b(lookup|Capabilities)\b", template.read_text())


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"host": ""}, "host is required"),
        ({"ingest": {"replica": 2}}, "'replica' not allowed"),
        ({"catalog": {"gitUrl": "https://me:token@example.org/a.git"}}, "/catalog/gitUrl"),
        ({"backup": {"enabled": True, "keep": 0}}, "/backup/keep"),
        ({"couchdb": {"bundled": False}}, "couchdb.url is required"),
        ({"couchdb": {"url": "http://ours:5984"}}, "needs couchdb.bundled: false"),
        ({"expose": {"type": "Ingress"}}, "expose.proxy.addresses is required"),
        (
            {"expose": {"type": "Ingress", "proxy": PROXY | {"namespace": ""}}},
            "expose.proxy.namespace is required",
        ),
    ],
)
def test_a_mistake_in_the_values_is_named(values, cause):
    done = run_helm("template", generate.CHART, values=REQUIRED | values)
    assert done.returncode
    assert cause in done.stderr


def test_each_part_accepts_the_settings_and_files_of_all_features(
    everything, tmp_path, monkeypatch
):
    secrets = PASSWORDS | certificates(tmp_path) | {"oidc": {"client-secret": "gloas-1"}}
    secrets |= {"gitlab": {"token": "glpat-1"}, "catalog": {"token": "glpat-2"}}
    cluster, loaded = Cluster(tmp_path, everything, secrets), {}
    for app, model in (SERVICES | {"gateway": GatewaySettings}).items():
        pod = cluster[f"{app}-0"]
        pod.write_volumes()
        [container] = pod.spec.get("initContainers", [pod.container])
        with monkeypatch.context() as patch:
            for name, value in pod.variables(container).items():
                patch.setenv(name, value)
            loaded[app] = model.load()

    gateway = loaded.pop("gateway")
    assert (gateway.oidc_groups, gateway.proxy_header) == ({"a/b": ["*"]}, "ssl-client-cert")
    for settings in loaded.values():
        assert settings.known_rdis().get("example").title == EVERYTHING["rdis"][0]["title"]
        assert settings.client_ca_file.read_text() == secrets["client-ca"]["ca.crt"]
    assert loaded["harvest"].catalog_git_token.get_secret_value() == "glpat-2"
    sources = loaded["harvest"].sources_file
    assert EVERYTHING["sources"][0]["url"] in sources.read_text()
    assert sources.with_name("filter.xml").read_text() == EVERYTHING["sourceFiles"]["filter.xml"]


def test_a_setting_restarts_the_pods_and_an_rdi_or_a_source_does_not(everything):
    def changed(**values):
        edited = charted(EVERYTHING | values).workloads
        return {name for name, was in everything.workloads.items() if edited[name] != was}

    sources = [{"rdi": "edal", "url": "https://example.org"}]
    assert changed(rdis=[{"name": "edal"}], sources=sources) == set()
    assert changed(settings={"ARCDOCK_PULL_HOURS": 3}) == {
        "gateway",
        "ingest",
        "harvest",
        "gitsync",
    }


def test_settings_keep_their_values_whatever_their_type():
    given = {"A": 2_000_000, "B": False, "C": 0, "D": {"edal": "e!DAL"}, "ARCDOCK_SYNC_WORKERS": 4}
    data = charted(REQUIRED | {"settings": given}).named("ConfigMap", "settings")["data"]
    assert {name: json.loads(data[name]) for name in given} == given
    assert data["A"] == "2000000"


def test_only_the_proxys_namespace_reaches_the_port_that_trusts_a_header(everything):
    port = int(everything.named("ConfigMap", "settings")["data"]["ARCDOCK_PROXY_PORT"])
    admitted = [
        rule.get("from")
        for policy in everything.of_kind("NetworkPolicy")
        for rule in policy["spec"].get("ingress", ())
        if {"port": port} in rule["ports"]
    ]
    namespace = {"matchLabels": {"kubernetes.io/metadata.name": "ingress-nginx"}}
    assert admitted == [[{"namespaceSelector": namespace}]]
    assert everything.named("Service", "gateway")["spec"]["type"] == "ClusterIP"


def test_the_indexes_outlive_a_pod_and_the_search_worker_fails_before_its_container(everything):
    for app in ("ingest", "harvest"):
        spec = everything.workloads[app]["spec"]
        [claim], [container] = spec["volumeClaimTemplates"], spec["template"]["spec"]["containers"]
        mounts = {mount["name"]: mount["mountPath"] for mount in container["volumeMounts"]}
        work_dir = {"name": "ARCDOCK_WORK_DIR", "value": mounts[claim["metadata"]["name"]]}
        assert work_dir in container["env"]
    [ingest] = pod_template(everything.workloads["ingest"])["spec"]["containers"]
    assert int(ingest["resources"]["limits"]["memory"].removesuffix("Gi")) << 10 >= MEMORY_MB + 1024


def test_the_backup_job_keeps_the_newest_and_removes_none_when_it_fails(everything, tmp_path):
    [job] = pod_template(everything.named("CronJob", "backup"))["spec"]["containers"]
    folder, command = tmp_path / "backups", tmp_path / "arcdock"
    folder.mkdir()
    older = [f"arcdock-2020010{day}T053000Z.backup" for day in (1, 2, 3)]
    for name in (*older, "notes.txt"):
        (folder / name).touch()
    variables = {variable["name"]: variable["value"] for variable in job["env"]}
    variables |= {"FOLDER": str(folder), "PATH": f"{tmp_path}:/usr/bin:/bin"}

    def run(status):
        command.write_text(f'#!/bin/sh\necho "$1 $3 $4" > "$2"; exit {status}\n')
        command.chmod(0o755)
        assert subprocess.run(job["command"], env=variables).returncode == status
        return sorted(path.name for path in folder.iterdir() if path.is_file())

    assert run(1) == [*older, "notes.txt"]
    kept, new, other = run(0)
    assert (kept, other) == (older[-1], "notes.txt")
    assert (folder / new).read_text() == "backup --url https://gateway\n"
