"""A value is supplied, overtaken, kept and taken back from the page alone."""

from playwright.sync_api import expect

from tests.web.accessibility import serious_faults
from tests.web.locators import button, card, link, notice
from tests.web.scenes import crate


def save(page, label, value, reason="<b>Asked</b>"):
    form = page.get_by_role("dialog")
    form.get_by_label(label, exact=True).fill(value)
    form.get_by_label("Reason").fill(reason)
    form.get_by_label("Reason").press("Enter")


def test_a_lacking_field_leads_to_a_form_that_keeps_what_was_typed(page, scene):
    scene.harvest([crate("a"), crate("b", "Bees")])
    page.goto(f"#/arcs?rdi={scene.rdi}&lacks=period")
    button(page.locator("tr", has_text="Bees"), "Add period…").click()
    save(page, "Period", "soon")
    expect(page.get_by_role("alert").filter(has_text="Give a date")).to_be_visible()
    expect(page.get_by_label("Reason")).to_have_value("<b>Asked</b>")
    assert not serious_faults(page)
    save(page, "Period", "2019 to 2021")
    expect(link(page, "Bees")).to_have_count(0)

    page.goto(f"#/arcs/{scene.arc_id('b')}")
    expect(card(page, "Dataset")).to_contain_text("2019 to 2021Corrected")
    expect(card(page, "Dataset").get_by_role("button", name="Add ")).to_have_count(6)
    button(page, "Correct…").click()
    page.get_by_label("Field").select_option("description")
    save(page, "Description", "Two hives.")
    expect(card(page, "Record")).to_contain_text("Corrected description: <b>Asked</b>")

    scene.harvest([crate("a"), crate("b", "Bees", temporalCoverage="2020")])
    page.goto(f"#/rdis/{scene.rdi}")
    link(notice(page, "corrections are overtaken"), "Compare").click()
    expect(card(page, "Values").locator("tbody tr")).to_contain_text(["The source says 2020"])
    assert not serious_faults(page)
    link(page, "b").click()
    expect(card(page, "Corrections")).to_contain_text("Overtaken")
    button(page, "Keep or change…").click()
    save(page, "Period", "2019/2021", "It still holds")
    expect(card(page, "Corrections")).not_to_contain_text("Overtaken")
    button(card(page, "Corrections").locator("tr", has_text="Period"), "Take back…").click()
    page.get_by_label("Reason").fill("The source is right")
    page.get_by_label("Reason").press("Enter")
    expect(card(page, "Dataset")).to_contain_text("Period2020")
    link(page, "Revisions").click()
    expect(card(page, "Record")).to_contain_text("correction of period2019/2021Removed")
    assert not serious_faults(page)
