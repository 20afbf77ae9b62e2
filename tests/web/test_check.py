"""The page and `arcdock check --rdi` find the same in a file, whatever its form."""

import gzip
import json
import re

from playwright.sync_api import expect

from benchmarks.catalogues import iso_record
from tests.cli.samples import zipped
from tests.support.processes import arcdock
from tests.web.accessibility import serious_faults
from tests.web.locators import card, file_of, tab_to
from tests.web.scenes import crate


def text(document):
    return json.dumps(document).encode()


def dataset(name, **fields):
    return {"@context": "https://schema.org", "@type": "Dataset", "name": name, **fields}


ADJUSTED, NAMELESS = crate("a/b:c"), {"@graph": crate("")["@graph"]}
FILES = {
    "comma.json": b'{"@graph": [] "b"}',
    "two.json": text(crate("a")) * 2,
    "inside.json": text(crate("a")) + b', "more": 1',
    "nameless.json": text(NAMELESS),
    "number.json": b"42",
    "latin.json": '{"ü": 1}'.encode("latin-1"),
    "unconvertible.json": text(crate("u") | {"@context": 42}),
    "ä 100% #1?:b.json": text(ADJUSTED),
    "packed.json.gz": gzip.compress(text(crate("gz/1"))),
    "cut.json.gz": gzip.compress(text(crate("cut")))[:-12],
    "lines.ndjson": b"\n".join([*map(text, [crate("l"), crate("l"), crate("l", "Other")]), b"{,"]),
    "array.json": text([crate("first"), NAMELESS]),
    "lab.eln": zipped({"x/ro-crate-metadata.json": text(crate("e/1")), "x/data.csv": b"1"}),
    "folder.zip": zipped({"isa.investigation.xlsx": b"No workbook"}),
    "empty.zip": zipped({"notes.txt": b""}),
    "iso.xml": iso_record(1).replace("trial-1", "iso/1").encode(),
    "plots.csv": b"plot,yield",
    "schema.json": text([dataset("Soil", identifier="s/1"), {"@type": "Person", "name": "Ada"}]),
}
# Each finding as the command prints it: the place, and the texts of one cause on one line.
_FINDINGS = """card => [...card.querySelectorAll(".bullets")].flatMap((list) => {
    const texts = [...list.children].map((item) => item.textContent);
    const place = list.closest("[data-place]")?.dataset.place;
    if (list.closest(".finding")) return [`${place}: ${texts.join("; ")}`];
    return place ? texts.map((text) => `${place}: ${text}`) : texts;
})"""


def test_the_page_and_the_command_find_the_same_in_a_file(scene, page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, data in FILES.items():
        (tmp_path / name).write_bytes(data)
    # Playwright does not wait for the browser to begin catching choosers, so it must begin early.
    page.on("filechooser", lambda _: None)
    page.goto("#/check")
    rdi = page.get_by_label("As the RDI")
    expect(rdi).to_have_value("")
    tab_to(page, page.locator("input[type=file]"))
    with page.expect_file_chooser() as chooser:
        page.keyboard.press("Space")
    chooser.value.set_files([file_of(*file) for file in FILES.items()])
    expect(card(page, "comma.json")).to_contain_text("Name the RDI")
    tab_to(page, rdi)
    page.keyboard.type(f"{scene.rdi}\n")

    check = ["check", *FILES, "--rdi", scene.rdi, "--url", scene.stack.url, "--verbose"]
    done = arcdock(*check)
    printed = done.stdout + done.stderr
    for name in FILES:
        expect(card(page, name)).not_to_contain_text(re.compile("Checking…|Name the RDI"))
        lines = re.findall(f"^  ({re.escape(name)}.*)$", printed, re.MULTILINE)
        assert lines and sorted(card(page, name).evaluate(_FINDINGS)) == sorted(lines), name
        for words in card(page, name).locator(".finding :is(b, .remedy)").all_inner_texts():
            assert words in printed
    assert f"{page.get_by_text('stored as a new ARC').count()} new" in printed
    assert not serious_faults(page)


def check(scene, name, data):
    headers = {"content-type": "application/octet-stream"}
    return scene.client.post(f"/v3/checks/{scene.rdi}/{name}", content=data, headers=headers)


def test_schema_org_adopts_the_stored_arc_of_its_dataset(scene):
    doi = "https://doi.org/10.5555/soil"
    scene.harvest([crate("soil-1", "Soil", sameAs=doi)])
    [found] = check(scene, "a.json", text(dataset("Soil", identifier=doi))).json()["crates"]
    assert (
        found["result"].items() >= {"arc_id": scene.arc_id("soil-1"), "outcome": "changed"}.items()
    )


def test_a_file_that_unpacks_to_too_much_is_left_to_the_command(scene):
    for data in (b"{}\n" * 101, (b"{}" + b" " * (33 << 20) + b"\n") * 2):
        reply = check(scene, "a.ndjson.gz", gzip.compress(data, 1))
        assert (reply.status_code, "arcdock check" in reply.json()["detail"]) == (413, True)
