"""The overlays as kustomize renders them, and the programs that check them."""

import functools
import subprocess
from pathlib import Path

import yaml

from tests.support.programs import installed

ROOT = Path(__file__).resolve().parents[2]
OVERLAYS = sorted(path.name for path in (ROOT / "k8s/overlays").iterdir())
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
