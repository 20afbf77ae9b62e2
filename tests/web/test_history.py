"""A bad night is found, understood and undone from the page alone."""

from playwright.sync_api import expect

from tests.web.accessibility import serious_faults
from tests.web.locators import button, card, link, notice
from tests.web.scenes import crate


def test_a_night_that_blanks_descriptions_is_reverted(page, scene):
    scene.harvest([crate(name, description=f"<b>Of {name}</b>") for name in "abcd"])
    scene.harvest([crate(name) for name in "abcdn"])
    page.goto(f"#/rdis/{scene.rdi}")
    expect(button(notice(page, "fields were lost"), "Revert…")).to_be_visible()
    expect(card(page, "Latest harvests")).to_contain_text("Emptied fields")
    link(page, "See what changed").click()
    changes = card(page, "What changed")
    expect(changes.locator("tr", has_text="description").first).to_contain_text("4 of 4")
    example = changes.locator("details[open] tbody tr")
    expect(example).to_have_text("description<b>Of a</b>Removed")
    assert not serious_faults(page)

    button(page, "Revert…").click()
    button(page, "Revert").click()
    expect(notice(page, "Reverted on")).to_contain_text("n stays: it was new")
    expect(page.locator(".title")).to_contain_text("Reverted")
    link(card(page, "ARCs"), "a").click()
    link(page, "Revisions").click()
    expect(card(page, "Record")).to_contain_text("What revision 3 changed")
    link(page, "Revision 2").click()
    expect(card(page, "Record")).to_contain_text("Removed")
    assert not serious_faults(page)
    button(page, "Allow…").click()
    button(page, "Allow").click()
    expect(notice(page, "Content that was reverted")).to_have_count(0)
    link(page, "Actions").click()
    expect(page.locator("tbody tr").first).to_contain_text("Allow")
    assert not serious_faults(page)


def test_several_nights_are_taken_back_after_a_preview_and_listing_only_reads(page, scene):
    scene.harvest(crate(name, description="Soil") for name in "abcd")
    bad = scene.harvest(map(crate, "abcdn"))
    scene.harvest(crate(name, version=2) for name in "abcdn")
    page.goto(f"#/harvests/{bad}")
    button(page, "Revert…").click()
    question, later = page.get_by_role("dialog"), page.get_by_label("1 later harvest")
    expect(question).to_contain_text("5 ARCs would get their earlier content back.")
    assert not serious_faults(page)
    later.uncheck()
    expect(question).to_contain_text("Nothing is restored. 5 ARCs stay as they are: 4 changed")
    button(question, "Revert").click()
    expect(page.locator("#toast .notice.warn")).to_contain_text("Nothing is restored.")
    expect(notice(page, "Reverted on")).to_have_count(0)
    button(notice(page, "fields were lost"), "Revert…").click()
    button(question, "Revert").click()
    expect(notice(page, "Reverted on")).to_contain_text("5 ARCs have their earlier content again.")
    expect(notice(page, "fields were lost")).to_have_count(0)

    scene.harvest(crate(name, version=3) for name in "abcdn")
    revision = scene.arc("a")["revision"]
    page.reload()
    button(page, "List what stayed").click()
    expect(notice(page, "Reverted on")).to_contain_text("n stays: it was new")
    assert scene.arc("a")["revision"] == revision
    assert len(scene.get(f"/v3/actions?rdi={scene.rdi}")["actions"]) == 1


def test_an_arc_is_erased_only_with_a_reason(page, scene):
    scene.harvest([crate("a", "Interviews")])
    page.goto(f"#/arcs/{scene.arc_id('a')}?show=crate")
    button(page, "Erase…").click()
    button(page, "Erase").click()
    assert scene.arc("a")["metadata"]["status"] == "ACTIVE"
    page.get_by_label("Reason").fill("Consent withdrawn")
    button(page, "Erase").click()
    expect(notice(page, "Erased on")).to_contain_text("Consent withdrawn")
    expect(page.locator("main")).not_to_contain_text("Interviews")
    assert not serious_faults(page)
