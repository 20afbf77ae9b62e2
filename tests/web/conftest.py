import shutil
import socket

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.web.scenes import Scene, running_without_syncs

PATIENCE_MS = 30_000
_QUIET = ("--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync")


@pytest.fixture(scope="session")
def source():
    """A website that is down: its port is ours, and nothing listens on it."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        sitemap = f"http://127.0.0.1:{held.getsockname()[1]}/sitemap.xml"
        yield {"rdi": "pulled", "sitemap": sitemap, "schedule": "0 3 1 1 *"}


@pytest.fixture(scope="session")
def web_stack(tmp_path_factory, source):
    with running_without_syncs(tmp_path_factory.mktemp("web"), source) as started:
        yield started


@pytest.fixture
def scene(web_stack, rdi):
    with web_stack.client() as client:
        yield Scene(web_stack, client, rdi)


# For a module only: while Playwright runs, its event loop is in the way of asynchronous tests.
@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    if not chromium:
        pytest.skip("chromium is not on PATH (on Debian: apt-get install chromium)")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=_QUIET)


@pytest.fixture
def page(browser, web_stack):
    """Fails the test on an outside request, a script's error or a breach of the page's policy."""
    faults = []

    def note_request(request):
        if not request.url.startswith(f"{web_stack.url}/"):
            faults.append(request.url)

    def note_message(message):
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            faults.append(message.text)

    with browser.new_context(base_url=f"{web_stack.url}/ui/") as context:
        page = context.new_page()
        page.on("request", note_request)
        page.on("console", note_message)
        page.on("pageerror", lambda error: faults.append(error))
        yield page
    assert not faults
