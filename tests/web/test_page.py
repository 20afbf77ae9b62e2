"""The page in headless Chromium, on a real stack."""

import json
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.waiting import wait_until
from tests.web.locators import button, card, file_of, link, notice, tab_to, tile, visit
from tests.web.scenes import Scene, crate

EXAMPLE = Path(__file__).parents[2] / "examples/crates/weather-stations.json"
HOSTILE = "<img src=//example.invalid/x onerror=alert(1)><script>alert(2)</script>\"'&amp;"
BIG_NUMBER = "123456789012345678901234567890"


def test_from_the_overview_to_a_failed_sync_and_its_retry(page, scene):
    scene.harvest([crate(name, f"Trial {name}") for name in "abcd"])
    scene.end_syncs("abc", error="The hook declined the push.")
    page.goto("")
    more = page.locator("details.more summary")
    expect(card(page, "Needs attention")).to_be_visible()
    if more.count():
        more.click()
    link(notice(page, f"{scene.rdi}: syncs failed"), "See why").click()

    expect(page.locator("tbody tr")).to_contain_text(["The hook declined the push."] * 3)
    button(page.locator("tr", has_text="Trial b"), "Retry").click()
    expect(page.locator("tbody a.name")).to_have_text(["Trial a", "Trial c"])
    assert [scene.arc(name)["sync"]["state"] for name in "ab"] == ["FAILED", "PENDING"]

    button(page, "Retry all failed").click()
    expect(notice(page, "Syncing 2 ARCs")).to_be_visible()
    assert {scene.arc(name)["sync"]["state"] for name in "abc"} == {"PENDING"}


def test_held_removals_are_approved_by_keyboard_after_a_question(page, scene):
    scene.harvest([crate(name) for name in "abcdef"])
    scene.harvest([crate("a")])
    page.goto(f"#/rdis/{scene.rdi}")
    tab_to(page, button(page, "Approve…"))
    page.keyboard.press("Enter")
    question = page.get_by_role("dialog", name=f"Mark 5 ARCs of {scene.rdi} as missing?")
    expect(question).to_contain_text("5 of 6 active ARCs would vanish")
    page.keyboard.press("Escape")
    expect(button(page, "Approve…")).to_be_enabled()
    expect(button(page, "Approve…")).to_be_focused()
    assert scene.arc("b")["metadata"]["status"] == "ACTIVE"

    page.keyboard.press("Enter")
    tab_to(page, button(question, "Mark as missing"))
    page.keyboard.press("Enter")
    expect(tile(page, "Active ARCs")).to_have_text("1")
    assert scene.arc("b")["metadata"]["status"] == "MISSING"


def test_a_hold_is_reviewed_and_dismissed(page, scene):
    scene.harvest([crate(name) for name in "abcdef"])
    scene.harvest([crate("a")])
    page.goto(f"#/rdis/{scene.rdi}")
    page.get_by_role("link", name="Review").click()
    expect(card(page, "ARCs").locator("tbody tr")).to_have_count(5)
    button(page, "Dismiss…").click()
    button(page.get_by_role("dialog"), "Keep active").click()
    expect(card(page, "Details")).to_contain_text("Hold dismissed")
    assert scene.arc("b")["metadata"]["status"] == "ACTIVE"


def test_an_rdi_shows_its_harvests_sources_and_catalog(page, scene, source):
    first = scene.harvest([crate(name) for name in "ab"])
    scene.harvest([crate("a", "Edited"), *map(crate, "bcd")])
    page.goto(f"#/rdis/{scene.rdi}")
    expect(card(page, "Sources")).to_contain_text("No website is pulled")
    bars = page.locator(".bar")
    expect(bars.last).to_have_accessible_name(re.compile("New 2, Changed 1, Unchanged 1"))
    older, newer = (bar.locator(".bar-stack").bounding_box()["height"] for bar in bars.all())
    assert newer == pytest.approx(2 * older, abs=1)

    with page.expect_download() as download:
        link(page, "Download catalog").click()
    assert len(json.loads(download.value.path().read_bytes())["dataset"]) == 4
    bars.first.click()
    expect(card(page, "Details")).to_contain_text(first)

    page.goto(f"#/rdis/{source['rdi']}")
    expect(link(card(page, "Sources"), source["sitemap"])).to_be_visible()
    expect(card(page, "Sources")).to_contain_text(source["schedule"])
    button(page, "Pull now").click()
    expect(page.locator("#toast")).to_contain_text("about to begin")
    page.request.post(f"/v3/sources/{source['rdi']}/resume")
    page.reload()
    button(page, "Pause…").click()
    page.get_by_label("Reason, for the record").fill(HOSTILE)
    button(page, "Pause").click()
    expect(card(page, "Sources")).to_contain_text("Paused")
    button(page, "Resume…").click()
    button(page, "Resume").click()
    expect(card(page, "Sources")).not_to_contain_text("Paused")

    link(page, "Actions").click()
    expect(page.locator("tbody tr").first).to_contain_text("Resume")
    page.get_by_label("Action", exact=True).select_option("pause")
    expect(page.locator("tbody tr").first).to_contain_text(HOSTILE)


def test_a_running_harvest_is_followed_while_visible_and_focus_stays(page, scene):
    harvest_id = scene.open(expected_datasets=4)
    scene.send(harvest_id, [crate("b")])
    page.clock.install()
    page.goto(f"#/harvests/{harvest_id}")
    expect(card(page, "Progress")).to_contain_text("1 of 4 ARCs")
    link(page, "b").focus()
    scene.send(harvest_id, [crate("a"), crate("")])
    expect(card(page, "Progress")).to_contain_text("3 of 4 ARCs")
    expect(card(page, "Errors by cause")).to_contain_text("No usable identifier")
    expect(link(page, "b")).to_be_focused()

    # Headless Chromium never hides a page.
    set_hidden = """value => {
        Object.defineProperty(document, "hidden", {value, configurable: true});
        document.dispatchEvent(new Event("visibilitychange"));
    }"""
    page.evaluate(set_hidden, True)
    # Counts the refreshes that begin. One that is under way may still ask for the status.
    count_calls = """() => {
        const real = fetch;
        calls = 0;
        fetch = (url, options) => ((calls += /health$|sync$/.test(url)), real(url, options));
    }"""
    page.evaluate(count_calls)
    scene.end_syncs("ab")
    scene.post(f"/v3/harvests/{harvest_id}/complete")
    page.clock.run_for(60_000)
    assert page.evaluate("calls") == 0
    page.evaluate(set_hidden, False)
    expect(page.locator(".title")).to_contain_text("Completed")
    expect(card(page, "Way into git")).to_contain_text("In git 2")


def test_search_pages_and_the_back_button(page, scene):
    scene.harvest(crate(f"n{n:02}", f"{'Wheat' if n % 2 else 'Soil'} {n}") for n in range(60))
    names = page.locator("tbody a.name")
    page.goto(f"#/arcs?rdi={scene.rdi}")
    search = page.get_by_role("searchbox")
    tab_to(page, search)
    page.keyboard.type("wheat")
    expect(names).to_have_text([f"Wheat {n}" for n in range(1, 50, 2)])
    expect(search).to_be_focused()

    link(page, "Next").click()
    second_page = [f"Wheat {n}" for n in range(51, 60, 2)]
    expect(names).to_have_text(second_page)
    names.first.press("Enter")
    expect(page).to_have_title("Wheat 51 · arcdock")
    expect(page.locator("main")).to_be_focused()
    page.go_back()
    expect(names).to_have_text(second_page)
    expect(search).to_have_value("wheat")
    link(page, "Previous").click()
    expect(names).to_have_count(25)

    page.get_by_label("Sync").select_option("FAILED")
    expect(page.get_by_text("No ARC matches")).to_be_visible()
    page.go_back()
    expect(page.get_by_label("Sync")).to_have_value("")
    page.reload()
    expect(names.first).to_have_text("Wheat 1")


def test_a_sync_that_waits_says_why(page, scene):
    scene.harvest([crate("a")])
    scene.fail_attempt("a", "The branch is locked.")
    wait_until(lambda: "No gitsync" in scene.arc("a")["sync"]["error"])
    page.goto(f"#/arcs/{scene.arc_id('a')}")
    said = re.compile(r"No gitsync with workers .* 1 attempt failed\. The next is at .*\d")
    expect(notice(page, "The sync waits")).to_contain_text(said)


def test_an_arc_shows_its_history_repository_and_exact_crate(page, scene):
    scene.harvest([crate("a")])
    edited = json.dumps(crate("a", "Renamed", size=int(BIG_NUMBER), mass="M", note='{"a": [1, 2]}'))
    body = f'{{"rdi": "{scene.rdi}", "arc": {edited.replace('"M"', "1.10")}}}'
    scene.post("/v3/arcs", content=body, headers={"content-type": "application/json"})
    scene.end_syncs("a", url="https://git.example.org/a", adjustments=["A name was cut."])
    page.goto(f"#/arcs/{scene.arc_id('a')}")
    events = page.locator(".timeline li")
    expect(events).to_contain_text(["Pushed to git", re.compile("Changed: .*name"), "Created"])
    expect(link(page, "Open repository")).to_have_attribute("href", "https://git.example.org/a")
    expect(card(page, "Adjustments")).to_contain_text("A name was cut.")
    link(page, "Crate").click()
    shown = card(page, "The crate").inner_text()
    assert shown == json.dumps(json.loads(edited), indent=2).replace('"M"', "1.10")


def test_hostile_text_stays_text_and_fits_a_narrow_screen(page, scene):
    name = HOSTILE + "w" * 300
    source = {"url": "javascript:alert(3)//https://example.org"}
    lines = [{"arc": crate(name, name), "source": source}, {"failed": name, "identifier": HOSTILE}]
    harvest_id = scene.harvest(lines)
    scene.end_syncs([name], error=name, url=source["url"])
    arc = f"arcs/{scene.arc_id(name)}"
    page.set_viewport_size({"width": 340, "height": 700})
    views = [f"rdis/{scene.rdi}", f"harvests/{harvest_id}", f"arcs?rdi={scene.rdi}", "", arc]
    for view in [*views, f"{arc}?show=crate"]:
        visit(page, view)
        expect(page.locator("main")).to_contain_text(HOSTILE)
        assert page.locator("main :is(img, script), a[href^=javascript]").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= 340, view
    expect(card(page, "Repository")).to_contain_text(source["url"])


def test_checked_files_reach_the_server_as_they_were_saved(page, scene):
    text = json.dumps(crate("a", "Bodenprobe ü 🌾", size=int(BIG_NUMBER)), ensure_ascii=False)
    scene.harvest([json.loads(text)])
    same = {
        f"{encoding}{len(mark)}.json": (mark + text).encode(encoding)
        for encoding in ("utf-8", "utf-16-le", "utf-16-be")
        for mark in ("", "\ufeff")
    }
    others = {
        "last-digit.json": (text.replace(BIG_NUMBER, BIG_NUMBER[:-1] + "1").encode(), "revision"),
        "latin.json": ('{"ü": 1}'.encode("latin-1"), "not valid UTF-8 at byte 2"),
        "comma.json": (b'{"a": 1 "b"}', "line 1, column 9"),
        "empty.json": (b"", "it is empty"),
        "nameless.json": (json.dumps(crate("")).encode(), "@graph[0].identifier"),
    }
    expected = {name: (data, "nothing would change") for name, data in same.items()} | others
    page.goto(f"#/check?rdi={scene.rdi}")
    files = [file_of(name, data) for name, (data, _) in expected.items()]
    page.locator("input[type=file]").set_input_files(files)
    for name, (_, verdict) in expected.items():
        expect(card(page, name)).to_contain_text(verdict)

    dropped = page.evaluate_handle(
        "text => { const t = new DataTransfer(); t.items.add(new File([text], 'new')); return t }",
        EXAMPLE.read_text(),
    )
    page.dispatch_event(".dropzone", "drop", {"dataTransfer": dropped})
    expect(card(page, "new")).to_contain_text("stored as a new ARC")
    expect(card(page, "new")).to_contain_text("isa.investigation.xlsx")
    assert [arc["revision"] for arc in scene.get(f"/v3/arcs?rdi={scene.rdi}")["arcs"]] == [1]


def test_wrong_addresses_and_an_outage_are_explained(page, scene, web_stack):
    for view, cause in {"arcs/%E0%A4%A": "no ARC with this id", "nothing": "no view"}.items():
        page.goto(f"#/{view}")
        expect(page.get_by_role("alert")).to_contain_text(cause)

    scene.harvest([crate("a")])
    page.clock.install()
    page.goto(f"?again#/rdis/{scene.rdi}")
    expect(button(page, "Healthy")).to_be_visible()
    expect(tile(page, "Active ARCs")).to_have_text("1")
    web_stack["harvest"].kill()
    try:
        page.clock.fast_forward(30_000)
        expect(notice(page, "Down: harvest")).to_be_visible()
        expect(notice(page, "may be out of date")).to_be_visible()
        expect(tile(page, "Active ARCs")).to_have_text("1")
    finally:
        web_stack["harvest"].start()
        wait_until(web_stack.is_healthy)
    page.clock.fast_forward(5_000)
    expect(button(page, "Healthy")).to_be_visible()
    expect(notice(page, "may be out of date")).to_be_hidden()


def test_a_provider_sees_its_own_rdi_reach_git_and_cannot_approve(browser, tls_stack, rdi):
    own = tls_stack.certificate("provider", rdi)
    with tls_stack.client(own) as client:
        scene = Scene(tls_stack, client, rdi)
        scene.harvest([crate("a")])
        scene.harvest([])
        arc = f"{tls_stack.url}/ui/#/arcs/{scene.arc_id('a')}"
    identity = {"origin": tls_stack.url, "certPath": own.certificate, "keyPath": own.key}
    with browser.new_context(ignore_https_errors=True, client_certificates=[identity]) as context:
        page = context.new_page()
        page.goto(tls_stack.url)
        expect(page.get_by_text("Signed in as provider.")).to_be_visible()
        expect(page.locator("tbody a.name")).to_have_text([rdi])
        expect(tile(page, "In git")).to_have_text("1")
        expect(notice(page, "removals are held")).to_contain_text("an operator runs")
        expect(button(page, "Approve…")).to_have_count(0)
        expect(link(page, "Actions")).to_be_hidden()
        page.goto(arc)
        expect(button(page, "Sync again")).to_be_visible()
    reader = tls_stack.certificate("portal", f"read:{rdi}")
    identity |= {"certPath": reader.certificate, "keyPath": reader.key}
    with browser.new_context(ignore_https_errors=True, client_certificates=[identity]) as context:
        page = context.new_page()
        page.goto(arc)
        expect(page.get_by_text("In git").first).to_be_visible()
        expect(button(page, "Sync again")).to_have_count(0)
    with browser.new_context(ignore_https_errors=True) as context:
        assert context.new_page().goto(tls_stack.url).status == 401
