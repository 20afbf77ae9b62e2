"""Finds things on the page as its user would."""

import pytest
from playwright.sync_api import expect

_GO = """hash => {
    history.pushState(null, "", hash);
    dispatchEvent(new Event("hashchange"));
}"""


def link(page, name):
    return page.get_by_role("link", name=name, exact=True)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def card(page, name):
    return page.get_by_role("region", name=name, exact=True)


def notice(page, text):
    return page.locator(".notice", has_text=text)


def tile(page, label):
    return page.locator(".tile", has=page.get_by_text(label, exact=True)).locator("strong")


def visit(page, view):
    """Has the view loaded anew, and the page itself only the first time."""
    if page.url == "about:blank":
        page.goto(f"#/{view}")
    else:
        page.evaluate(_GO, f"#/{view}")
    expect(page.locator("main")).not_to_have_attribute("aria-busy", "true")


def tab_to(page, target):
    expect(target).to_be_visible()
    for _ in range(120):
        page.keyboard.press("Tab")
        if target.evaluate_all("found => found.includes(document.activeElement)"):
            return
    pytest.fail(f"The keyboard does not reach {target}")


def press(page, target):
    """With the keyboard alone."""
    tab_to(page, target)
    page.keyboard.press("Enter")


def file_of(name, data):
    return {"name": name, "mimeType": "application/json", "buffer": data}
