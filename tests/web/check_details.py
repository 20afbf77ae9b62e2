"""What a user meets on the page: each notice, list and dialog says what is true, and works."""

import json
import os
import re

import pytest
from playwright.sync_api import expect

from tests.support.waiting import wait_until
from tests.web.accessibility import serious_faults
from tests.web.locators import button, card, file_of, link, notice, press, visit
from tests.web.scenes import crate

PHONE = {"width": 360, "height": 740}


def invalid(identifier):
    return {"@graph": crate(identifier)["@graph"]}


def dialog(page):
    return page.get_by_role("dialog")


def test_see_why_lists_the_rejected_crates_of_all_pushes(page, scene):
    scene.harvest([*map(invalid, "abc"), *map(crate, "wxyz")], partial=True)
    scene.harvest([invalid("d"), crate("w")], partial=True)
    visit(page, f"rdis/{scene.rdi}")
    link(notice(page, "4 rejected crates"), "See why").click()
    expect(card(page, "Crates").locator("tbody .name")).to_have_count(4)
    assert sorted(card(page, "Crates").locator(".name").all_inner_texts()) == list("abcd")
    assert not serious_faults(page)


def test_a_source_that_is_down_has_one_notice_and_its_card_tells(page, scene, source):
    rdi = source["rdi"]
    scene.post(f"/v3/sources/{rdi}/run")
    wait_until(lambda: not scene.get(f"/v3/sources?rdi={rdi}")["sources"][0]["requested"])
    visit(page, f"rdis/{rdi}")
    expect(card(page, "Sources")).to_contain_text("Failed")
    expect(card(page, "Sources")).to_contain_text("No page gave a dataset")
    expect(page.locator(".notice.item")).to_have_count(1)
    expect(page.locator(".notice.item")).to_contain_text("the harvest went wrong")

    def overdue(route):
        [found] = route.fetch().json()["sources"]
        route.fulfill(json={"sources": [found | {"next_turn": "2020-01-01T00:00:00Z"}]})

    page.route("**/v3/sources?*", overdue, times=1)
    visit(page, f"rdis/{rdi}")
    expect(page.locator("[data-key='Next pull'] dd")).to_have_text("About to begin")

    scene.post(f"/v3/sources/{rdi}/pause")
    visit(page, "")
    expect(link(notice(page, "Pulls are paused"), rdi)).to_be_visible()
    scene.post(f"/v3/sources/{rdi}/resume")


def test_a_harvest_whose_client_died_is_cancelled_and_a_dialog_obeys_enter_and_back(page, scene):
    harvest_id = scene.open()
    visit(page, "harvests")
    visit(page, f"harvests/{harvest_id}")
    button(page, "Cancel harvest…").click()
    expect(dialog(page)).to_be_visible()
    page.go_back()
    expect(dialog(page)).to_have_count(0)
    assert scene.get(f"/v3/harvests/{harvest_id}")["status"] == "RUNNING"
    page.go_forward()
    button(page, "Cancel harvest…").click()
    page.keyboard.press("Enter")
    expect(page.locator(".title")).to_contain_text("Cancelled")

    visit(page, f"rdis/{scene.rdi}")
    button(page, "Dismiss…").click()
    page.keyboard.type("Its client is mended\n")
    expect(page.locator(".notice.item")).to_have_count(0)
    visit(page, f"actions?rdi={scene.rdi}")
    expect(link(page, "Notice: the harvest went wrong")).to_have_attribute(
        "href", f"#/harvests/{harvest_id}"
    )
    expect(page.locator("tbody tr")).to_contain_text("Its client is mended")


@pytest.mark.parametrize(("decision", "state"), [("Approve…", "Missing"), ("Dismiss…", "Active")])
def test_a_decided_hold_shows_its_arcs_as_they_are(page, scene, decision, state):
    scene.harvest(map(crate, "abcde"))
    visit(page, f"harvests/{scene.harvest([crate('a')])}?outcome=held")
    button(page, decision).click()
    page.keyboard.press("Enter")
    expect(card(page, "ARCs").locator("tbody .badge")).to_have_text([state] * 4)


def test_revisions_come_first_and_a_diff_has_labels_on_a_phone(page, scene):
    scene.harvest([crate("a", "Soil"), crate("b")])
    scene.harvest([crate("a", "Clay"), crate("b")])
    page.set_viewport_size(PHONE)
    visit(page, f"arcs/{scene.arc_id('b')}?show=revisions")
    expect(card(page, "Record").locator("tbody tr")).to_have_count(1)
    expect(card(page, "Record")).to_contain_text("Revision 1 is the first")
    visit(page, f"arcs/{scene.arc_id('a')}?show=revisions")
    expect(card(page, "Record").locator("table").first).to_contain_text("Revision 2")
    labelled = "cells => cells.map((c) => getComputedStyle(c, '::before').content + c.innerText)"
    assert page.locator("td.labelled").evaluate_all(labelled) == ['"Before"Soil', '"After"Clay']


def test_a_file_that_was_mended_meanwhile_is_asked_for_again(page, scene, tmp_path):
    (file := tmp_path / "a.json").write_text("{")
    visit(page, f"check?rdi={scene.rdi}")
    page.locator("input[type=file]").set_input_files(file)
    expect(card(page, "a.json")).to_contain_text("It would be refused")
    file.write_text(json.dumps(crate("a")))
    os.utime(file, (0, 0))
    page.get_by_label("As the RDI").fill("another")
    page.keyboard.press("Enter")
    expect(card(page, "a.json")).to_contain_text("Choose it again")
    page.locator("input[type=file]").set_input_files(file)
    expect(card(page, "a.json")).to_contain_text("It is valid")


def test_a_list_has_its_total_and_the_next_page_begins_at_its_top(page, scene):
    scene.harvest(crate(f"n{number:02}", "Wheat") for number in range(60))
    for query in ("", "&q=wheat"):
        visit(page, f"arcs?rdi={scene.rdi}{query}")
        expect(page.locator(".total")).to_have_text("60 ARCs")
        for step in ("Next", "Previous"):
            link(page, step).press("Enter")
            expect(page.locator("table")).to_be_focused()
            expect(page.locator("tbody tr").first).to_be_in_viewport()
            page.keyboard.press("Tab")
            expect(page.locator("tbody a.name").first).to_be_focused()


def test_a_place_and_a_period_are_typed_without_an_error(page, scene):
    place = {"@type": "Place", "name": "Müncheberg", "geo": {"latitude": 52.5, "longitude": 14.1}}
    soil = crate("a", "Soil", spatialCoverage=place, temporalCoverage="2020")
    scene.harvest([soil, crate("b", "Not from Müncheberg")])
    visit(page, f"arcs?rdi={scene.rdi}")
    for label, start, rest in (("Place", "14,52", ",15,53"), ("Period", "2019/20", "21")):
        page.get_by_label(label).press_sequentially(start)
        expect(page.locator(".total")).to_contain_text(f"2 ARCs The {label.lower()} applies once")
        page.get_by_label(label).press_sequentially(rest)
        expect(page.locator("tbody a.name")).to_have_text(["Soil"])
        page.get_by_label(label).clear()
        expect(page.locator(".total")).to_have_text("2 ARCs")
    page.get_by_label("Place").fill("münche")
    expect(page.locator("tbody a.name")).to_have_text(["Soil"])


def test_notices_keep_to_the_readers_zone_and_their_commands_reach_the_server(browser, scene):
    scene.harvest(crate(name, description="Soil") for name in "abcd")
    harvest_id = scene.harvest(map(crate, "abcd"))
    with browser.new_context(timezone_id="Asia/Kathmandu") as context:
        page = context.new_page()
        page.goto(f"{scene.stack.url}/ui/#/harvests/{harvest_id}")
        lost = notice(page, "fields were lost")
        expect(lost).to_contain_text(page.locator("h1").inner_text().replace("Harvest", "harvest"))
        expect(page.locator("main")).not_to_contain_text("UTC")
        runnable = re.compile(f"^arcdock harvests .* --url {scene.stack.url}$")
        expect(lost.locator("code")).to_have_text([runnable] * 2)


def test_the_page_forgets_an_erased_arc(page, scene):
    scene.harvest([crate("a", "Erika Mustermann")])
    harvest_id = scene.harvest([crate("a", "Interviews")])
    visit(page, f"check?rdi={scene.rdi}")
    checked = file_of("a.json", json.dumps(crate("a", "Other")).encode())
    page.locator("input[type=file]").set_input_files([checked])
    expect(card(page, "a.json")).to_contain_text("Interviews")
    visit(page, f"harvests/{harvest_id}")
    expect(card(page, "What changed")).to_contain_text("Erika")
    link(card(page, "ARCs"), "a").click()
    press(page, button(page, "Erase…"))
    page.keyboard.type("Asked for\n")
    expect(notice(page, "Erased on")).to_be_visible()
    page.go_back()
    expect(card(page, "What changed")).to_contain_text("was erased")
    expect(page.locator("main")).not_to_contain_text(re.compile("Erika|Interviews"))
    page.go_back()
    expect(card(page, "a.json")).to_contain_text("It would be refused")
    expect(page.locator("main")).not_to_contain_text("Interviews")
