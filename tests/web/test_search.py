"""Search, an ARC as a dataset, and an RDI's completeness, in a real browser."""

from playwright.sync_api import expect

from tests.support.waiting import wait_until
from tests.web.accessibility import serious_faults
from tests.web.locators import card
from tests.web.scenes import crate

SOIL = {
    "description": "Cores <b>from</b> Müncheberg.",
    "creator": {"@type": "Person", "givenName": "Ada", "familyName": "Field"},
    "keywords": ["soil carbon"],
    "license": "https://creativecommons.org/licenses/by/4.0/",
    "spatialCoverage": {"@type": "Place", "geo": {"@type": "GeoShape", "box": "52 14 53 14.5"}},
    "temporalCoverage": "2019/2021",
}


def rows(page):
    return page.locator("tbody a.name")


def test_a_doi_is_found_and_leads_to_the_dataset(page, scene):
    doi = f"10.5555/{scene.rdi}"
    scene.harvest([crate("a", "Böden", sameAs=f"doi:{doi}", **SOIL), crate("b", "Wheat")])
    page.goto(f"#/arcs?rdi={scene.rdi}")
    page.get_by_role("searchbox").fill(f"https://doi.org/{doi.upper()}")
    expect(rows(page)).to_have_text(["Böden"])
    assert not serious_faults(page)

    scene.harvest([crate(doi, "A copy")], partial=True)
    rows(page).click()
    dataset = card(page, "Dataset")
    for text in (SOIL["description"], "Ada Field", "52° N to 53° N", "2019 to 2021", "by/4.0"):
        expect(dataset).to_contain_text(text)
    assert not serious_faults(page)
    dataset.locator("[data-key='Same DOI']").get_by_role("link").click()
    expect(dataset.locator("[data-key=Lacks]")).to_contain_text("Add licence")


def test_what_is_typed_while_results_load_is_kept(page, scene):
    scene.harvest([crate("a", "Winter wheat"), crate("b", "Winter barley")])
    page.goto(f"#/arcs?rdi={scene.rdi}")
    expect(rows(page)).to_have_count(2)
    held = []
    page.route("**/v3/arcs?*", lambda route: held.append(route))
    search = page.get_by_role("searchbox")
    for start, rest in (("winter", " b"), ("ar", "ley ")):
        search.press_sequentially(start)
        wait_until(lambda: page.title() and held)  # Handlers run only during a call to the page.
        search.press_sequentially(rest)
        with page.expect_response("**/v3/arcs?*"):
            held.pop(0).continue_()
    # A menu changes the address a moment before the page hears of it.
    page.get_by_label("Status").select_option("ACTIVE")
    page.unroute("**/v3/arcs?*")
    search.press_sequentially("wint")
    expect(rows(page)).to_have_text(["Winter barley"])
    expect(search).to_have_value("winter barley wint")
    expect(search).to_be_focused()

    page.route("**/v3/arcs?*", lambda route: route.fulfill(status=503, json={"detail": "Later."}))
    search.press_sequentially("er")
    expect(page.get_by_role("main")).to_contain_text("Later.")
    expect(search).to_have_value("winter barley winter")
    expect(search).to_be_focused()


def test_each_figure_of_completeness_leads_to_the_arcs_that_lack_it(page, scene):
    scene.harvest(
        [crate("a", "Soil", **SOIL), crate("b", "Bare"), crate("c", "Open", license="MIT")]
    )
    page.goto(f"#/rdis/{scene.rdi}")
    figures = card(page, "Completeness")
    licence = figures.get_by_role("link", name="Licence")
    expect(licence).to_contain_text("66%")
    assert not serious_faults(page)
    licence.click()
    expect(rows(page)).to_have_text(["Bare"])

    page.get_by_label("Lacks").select_option("doi")
    expect(rows(page)).to_have_count(3)
    page.get_by_label("Period").fill("2020")
    expect(rows(page)).to_have_text(["Soil"])
    page.get_by_label("Place").fill("14,52")
    page.keyboard.press("Enter")
    expect(page.get_by_role("main")).to_contain_text("Use four numbers")
    assert not serious_faults(page)
    page.get_by_label("Place").fill("179,50,14.2,60")
    expect(rows(page)).to_have_text(["Soil"])
