"""Writes the kustomize base and components from the chart, each by the values.yaml in its folder.

    python -m k8s.generate

A component is what its values change in the base: new resources, and patches for the others.
"""

import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from arcdock.local.programs import from_conda

type Manifest = dict[str, Any]
type Manifests = dict[tuple[str, str], Manifest]

FOLDER = Path(__file__).parent
CHART, BASE = FOLDER / "chart", FOLDER / "base"
_NOTICE = "# `make manifests` writes this file from the chart and values.yaml. Do not edit it.\n"
# The lists that a strategic merge patch merges, and the field that names their items.
_MERGE_KEYS = dict.fromkeys(("containers", "initContainers", "env", "volumes"), "name") | {
    "volumeMounts": "mountPath"
}


def helm() -> Path:
    return from_conda("kubernetes-helm", "4.2.0") / "bin/helm"


def files() -> Iterator[tuple[Path, str]]:
    base = _rendered(BASE)
    head = {"apiVersion": "kustomize.config.k8s.io/v1beta1", "kind": "Kustomization"}
    yield from _folder(BASE, head | {"namespace": "arcdock"}, {}, base, ["namespace.yaml"])
    head = {"apiVersion": "kustomize.config.k8s.io/v1alpha1", "kind": "Component"}
    for folder in sorted(FOLDER.glob("components/*")):
        yield from _folder(folder, head, base, _rendered(BASE, folder), [])


def _rendered(*folders: Path) -> Manifests:
    values = [f"--values={folder}/values.yaml" for folder in folders]
    text = subprocess.check_output([helm(), "template", "arcdock", CHART, *values])
    manifests = {(m["kind"], m["metadata"]["name"]): m for m in yaml.safe_load_all(text) if m}
    for manifest in manifests.values():
        # Helm restarts pods by a checksum of their ConfigMap. kustomize does so by its name.
        manifest.get("spec", {}).get("template", {}).get("metadata", {}).pop("annotations", None)
    return manifests


def _folder(
    folder: Path, head: Manifest, before: Manifests, after: Manifests, resources: list[str]
) -> Iterator[tuple[Path, str]]:
    added, patches, generators = [], [], []
    for key in sorted(before.keys() | after.keys()):
        (kind, name), old, new = key, before.get(key), after.get(key)
        if old == new:
            continue
        if new and kind == "ConfigMap":
            data = _difference(old["data"] if old else {}, new["data"])
            literals = [f"{setting}={value}" for setting, value in data.items()]
            behavior = "merge" if old else "create"
            generators.append({"name": name, "behavior": behavior, "literals": literals})
        elif old:
            named = {"apiVersion": old["apiVersion"], "kind": kind, "metadata": {"name": name}}
            patch = named | (_difference(old, new) if new else {"$patch": "delete"})
            patches.append({"patch": _as_yaml(patch)})
        else:
            added.append(new)
    if added:
        resources = [*resources, "manifests.yaml"]
        yield folder / "manifests.yaml", _NOTICE + _as_yaml(*added)
    body = {"resources": resources, "configMapGenerator": generators, "patches": patches}
    kustomization = head | {field: items for field, items in body.items() if items}
    yield folder / "kustomization.yaml", _NOTICE + _as_yaml(kustomization)


def _difference(old: Manifest, new: Manifest) -> Manifest:
    """As a strategic merge patch. It cannot take an item out of a list that is merged."""
    patch: Manifest = {field: None for field in old if field not in new}
    for field, value in new.items():
        if value == (was := old.get(field)):
            continue
        if was and isinstance(value, dict):
            value = _difference(was, value)
        elif was and (key := _MERGE_KEYS.get(field)):
            known = {item[key]: item for item in was}
            value = [
                {key: item[key]} | _difference(known.get(item[key], {}), item)
                for item in value
                if item not in was
            ]
        patch[field] = value
    return patch


class _Dumper(yaml.SafeDumper):
    def represent_scalar(self, tag: str, value: str, style: str | None = None) -> yaml.ScalarNode:
        return super().represent_scalar(tag, value, "|" if "\n" in value else style)


def _as_yaml(*documents: object) -> str:
    return yaml.dump_all(
        documents, Dumper=_Dumper, sort_keys=False, default_flow_style=None, width=100
    )


if __name__ == "__main__":
    for path, content in files():
        path.write_text(content)
