"""Runs axe on what the page shows now."""

from axe_playwright_python.base import AXE_SCRIPT

_RUN = """async options => {
    const { violations } = await axe.run({ ...options, resultTypes: ["violations"] });
    return violations
        .filter(({ impact }) => impact === "serious" || impact === "critical")
        .flatMap(({ id, nodes }) => nodes.map((node) => [id, node.html, node.failureSummary]));
}"""


def serious_faults(page):
    """In the light theme, and those of colour in the dark one."""
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE_SCRIPT)
    page.emulate_media(color_scheme="dark")
    found = page.evaluate(_RUN, {"runOnly": ["color-contrast", "link-in-text-block"]})
    page.emulate_media(color_scheme="light")
    return found + page.evaluate(_RUN, {})
