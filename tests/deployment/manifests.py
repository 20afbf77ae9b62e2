"""The chart and the overlays as they are rendered, and the programs that check them."""

import functools
import json
import subprocess
from pathlib import Path

import yaml

from k8s.generate import CHART, helm
from tests.support.programs import installed

ROOT = Path(__file__).resolve().parents[2]
OVERLAYS = sorted(path.name for path in (ROOT / "k8s/overlays").iterdir())
REQUIRED = {
    "host": "arcs.example.org",
    "gitlab": {"url": "https://gitlab.example.org", "group": "arcs"},
}
PROXY = {"addresses": ["127.0.0.0/8"], "namespace": "ingress-nginx"}
# The features that no overlay has.
EVERYTHING = REQUIRED | {
    "rdis": [{"name": "example", "title": 'e!DAL: Müller\'s "plants"'}],
    "sources": [{"rdi": "example", "url": "https://example.org/sitemap.xml"}],
    "sourceFiles": {"filter.xml": "<Filter>\n</Filter>\n"},
    "catalog": {"gitUrl": "https://gitlab.example.org/hub/catalogs.git"},
    "public": {"email": "data@example.org"},
    "oidc": {"issuer": "https://gitlab.example.org", "clientId": "a1", "groups": {"a/b": ["*"]}},
    "expose": {"type": "Ingress", "proxy": PROXY},
    "backup": {"enabled": True, "keep": 2},
    "image": {"pullSecrets": ["registry"]},
    "ingest": {"replicas": 2},
    "storageClass": "fast",
    "nodeSelector": {"pool": "data"},
    "tolerations": [{"key": "data", "operator": "Exists"}],
}
_PACKAGES = {
    "kustomize": ("kustomize", "5.8.1"),
    "kube-apiserver": ("kubernetes-server", "1.34.3"),
    "etcd": ("etcd", "3.4.16"),
}


def program(name):
    return installed(*_PACKAGES[name]) / name


class Manifests(list):
    def of_kind(self, *kinds):
        return [found for found in self if found["kind"] in kinds]

    def named(self, kind, name):
        [found] = [found for found in self.of_kind(kind) if found["metadata"]["name"] == name]
        return found

    @property
    def workloads(self):
        return {w["metadata"]["name"]: w for w in self.of_kind("Deployment", "StatefulSet")}

    @property
    def alerts(self):
        groups = self.named("PrometheusRule", "arcdock")["spec"]["groups"]
        return {rule["alert"]: rule for group in groups for rule in group["rules"]}


@functools.cache
def rendered(overlay):
    text = subprocess.check_output([program("kustomize"), "build", ROOT / "k8s/overlays" / overlay])
    return Manifests(yaml.safe_load_all(text))


def run_helm(*words, values=None):
    words += ("--values=-",) if values else ()
    command = [helm(), *words, "--namespace=arcdock"]
    return subprocess.run(command, input=json.dumps(values), capture_output=True, text=True)


def charted(values, *options):
    done = run_helm("template", "arcdock", CHART, *options, values=values)
    assert done.returncode == 0, done.stderr
    return Manifests(filter(None, yaml.safe_load_all(done.stdout)))


def pod_template(workload):
    return workload["spec"].get("jobTemplate", workload)["spec"]["template"]
