"""The manual keeps up with the settings and the alerts."""

import re

from scripts import settings_page
from tests.deployment.manifests import ROOT, rendered


def test_the_settings_page_is_current():
    assert settings_page.PAGE.read_text() == settings_page.page(), "Run: make protos"


def test_the_runbook_has_a_section_for_each_alert():
    sections = re.findall(r"^## (Arcdock\w+)$", (ROOT / "docs/runbook.md").read_text(), re.M)
    assert sections == list(rendered("ha").alerts)
