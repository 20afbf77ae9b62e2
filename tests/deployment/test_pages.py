"""The manual keeps up with the settings and the alerts."""

import re
import shutil
import subprocess

import yaml

from scripts import settings_page
from tests.deployment.manifests import ROOT, charted, program, rendered


def test_the_settings_page_is_current():
    assert settings_page.PAGE.read_text() == settings_page.page(), "Run: make protos"


def test_the_runbook_has_a_section_for_each_alert():
    sections = re.findall(r"^## (Arcdock\w+)$", (ROOT / "docs/runbook.md").read_text(), re.M)
    assert sections == list(rendered("ha").alerts)


def examples():
    return re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/deployment.md").read_text(), re.S)


def test_the_manuals_values_render():
    values, _, proxy = map(yaml.safe_load, examples())
    ingress = charted(values | proxy).named("Ingress", "arcdock")
    assert ingress["spec"]["rules"][0]["host"] == "arcs.example.org"


def test_the_manuals_overlay_builds(tmp_path):
    _, overlay, _ = examples()
    mine = shutil.copytree(ROOT / "k8s", tmp_path / "k8s") / "overlays/mine"
    mine.mkdir()
    (mine / "kustomization.yaml").write_text(overlay)

    built = subprocess.check_output([program("kustomize"), "build", mine], text=True)

    assert built.count("image: example/arcdock:") == 4
    assert "ARCDOCK_RDIS: bonares,edal" in built
    assert "arcdock.example.org" not in built
