"""One dataset, one repository."""

import hashlib
import json

import pytest

from arcdock.contracts.submission import Source
from arcdock.sources.formats import page
from arcdock.sources.protocols import web
from arcdock.sources.pull import run as pulls
from arcdock.sources.records import ListPage, Record
from arcdock.sources.site import Site
from tests.sources.pulling import Puller
from tests.sources.shapes import arc, harvested, html, simple, underscored
from tests.sources.website import Answer, index, urlset

DOI, SERIES = "10.5555/soil.9", "https://doi.org/10.5555/series.1"


@pytest.fixture
def pull(website):
    return Puller(website)


def publish(website, **datasets):
    website.pages |= {f"/{path}": html(dataset) for path, dataset in datasets.items()}
    website.list(*(f"/{path}" for path in datasets))


@pytest.mark.parametrize(
    ("stored", "fields"),
    [
        (lambda site: harvested(underscored(site, "a")), {}),
        (lambda _: harvested(DOI, "Old title"), {"identifier": f"https://doi.org/{DOI.upper()}"}),
        (lambda _: harvested("x", "Old title", doi=DOI), {"@id": f"https://doi.org/{DOI}"}),
        (lambda site: harvested("old_title", page=f"{site.url}/a"), {}),
        (
            lambda _: harvested("x", page="https://rdi.example:443/d/1"),
            {"url": "http://rdi.example/d/1/"},
        ),
        (lambda _: harvested("rdi_example_d_1"), {"@id": "https://rdi.example/d/1"}),
        (lambda _: harvested("rec-1", "Old title"), {}),
        (
            lambda _: harvested("soil", "SOIL!", description="<p>Ten plots</p>"),
            {"description": "Ten plots."},
        ),
    ],
)
async def test_a_harvesters_arc_is_adopted_and_kept(pull, website, stored, fields):
    pull.store(stored(website))
    [identifier] = pull.arcs
    publish(website, a=simple("rec-1") | fields)
    assert (await pull()).adopted == [identifier]

    publish(website, a=simple("rec-1", name="Edited") | fields, b=simple("b", name="Oats"))
    await pull()
    assert (pull.titles(), pull.adopted) == ({identifier: "Edited", "b": "Oats"}, [])


@pytest.mark.parametrize(
    ("record_id", "identifier"),
    [
        ("frl:6472531", "frl_6472531"),
        ("openagrar_mods_00001", "openagrar_mods_00001"),
        ("urn:uuid:a.1", "urn:uuid:a.1"),
        ("https://rdi.example/dataset/a-1", "rdi_example_dataset_a-1"),
    ],
)
async def test_an_identifier_derived_from_the_records_id_counts(
    pull, monkeypatch, record_id, identifier
):
    async def pages(session):
        body = json.dumps(simple(DOI)).encode()
        yield ListPage("list", [Record("https://rdi.example/1", page.read, body, record_id)])

    monkeypatch.setattr(web, "pages", pages)
    pull.store(harvested(identifier, "Old title", doi="10.5555/earlier"))
    assert (await pull()).adopted == [identifier]
    assert (await pull()).seen == [identifier]


async def test_of_records_with_one_title_the_one_in_the_crate_adopts(pull, website):
    pull.store(harvested("soil", "Soil", page=f"{website.url}/b"))
    publish(website, a=simple("a"), b=simple("b"), c=simple("c"))
    assert (await pull()).crates == ["a", "soil", "c"]


@pytest.mark.parametrize(("stored", "records"), [("x", "a"), ("x", "ab"), ("xy", "a")])
async def test_a_title_proves_nothing_and_the_resemblance_is_named(pull, website, stored, records):
    for identifier in stored:
        pull.store(harvested(identifier, "Soil"))
    publish(website, **{name: simple(name) for name in records})
    assert (await pull()).crates == list(records)
    assert pull.resembles == dict.fromkeys(records, tuple(stored))
    assert f"resemble stored ones: {len(records)} " in pull.summary.ending().message


async def test_of_two_arcs_of_one_dataset_the_last_sent_is_adopted(pull, website):
    pull.store(harvested(DOI, "Soil"))
    pull.store(harvested(underscored(website, "a"), "Soil", doi=DOI))
    publish(website, a=simple(DOI))
    assert (await pull()).crates == [underscored(website, "a")]


async def test_what_the_first_release_pulled_keeps_its_repositories(pull, website):
    first = arc(SERIES, name="Yields", description="Ten plots.")
    pull.store(json.dumps(first).encode(), Source(f"{website.url}/a"))
    pull.store(harvested(underscored(website, "a"), "Yields"))
    edited = simple(["a", SERIES], name="Edited", description="Ten plots.")
    publish(website, b=simple(["b", SERIES], name="Rain"), a=edited)
    await pull()
    assert (pull.crates, pull.titles()[SERIES], pull.adopted) == (["b", SERIES], "Edited", [])


@pytest.mark.parametrize("shared", [SERIES, "inPress", "collection-7"])
async def test_a_shared_value_identifies_nothing_even_beside_unread_pages(pull, website, shared):
    records = {name: simple(shared, name=name) for name in "abc"}
    publish(website, a=records["a"], b=records["b"])
    assert (await pull()).crates == [f"{website.url}/a", f"{website.url}/b"]
    publish(website, b=records["b"], c=records["c"])
    await pull()
    assert (pull.seen, pull.crates) == ([f"{website.url}/b"], [f"{website.url}/c"])


@pytest.mark.parametrize(
    ("old", "new", "stays"),
    [
        (simple("a"), simple([DOI, "a"], name="Edited"), True),
        (simple("inPress"), simple(DOI), True),
        (simple("a"), simple("renumbered"), True),
        (simple(None, description="A"), simple(None, name="Edited", description="A"), True),
        (simple(None, description="A"), simple(None, description="B"), True),
        (simple(None, description="A"), simple(None, name="Bees", description="B"), False),
        (simple(DOI), simple(None, name="Bees"), False),
        (simple([DOI, "project-42"]), simple(["10.5555/other", "project-42"], name="Bees"), False),
        (simple(f"doi:{DOI}"), simple(f"https://doi.org/{DOI}", name="Edited"), True),
        (simple(DOI), simple("10.5555/other"), False),
        (simple("a"), simple("z", name="Oats"), False),
        (simple([DOI, SERIES]), simple(["10.5555/other", SERIES], name="Oats"), False),
    ],
)
async def test_a_page_keeps_its_arc_unless_it_shows_another_dataset(pull, website, old, new, stays):
    publish(website, a=old)
    first = (await pull()).crates
    publish(website, a=new)
    assert ((await pull()).crates == first, len(pull.arcs)) == (stays, 1 if stays else 2)


async def test_beside_a_shared_doi_each_dataset_gets_its_own_identifier(pull, website):
    publish(website, p=simple(["a-1", SERIES], name="Yields"), q=simple(["a-2", SERIES]))
    assert (await pull()).crates == ["a-1", "a-2"]


async def test_pages_that_swap_their_addresses_take_their_arcs_along(pull, website):
    publish(website, p=simple("a"), q=simple("b"))
    await pull()
    publish(website, p=simple("b"), q=simple("a"))
    await pull()
    assert [pull.arcs[name].source.url[-1] for name in "ab"] == ["q", "p"]


async def test_a_copy_counts_once_also_beside_an_unread_page(pull, website):
    publish(website, a=simple("a"), copy=simple("a"))
    assert (await pull()).crates == ["a"]
    await pull()
    assert (pull.seen, pull.crates, list(pull.arcs)) == (["a"], [], ["a"])


async def test_a_page_that_fails_keeps_its_arc_from_others(pull, website):
    publish(website, a=simple(SERIES))
    await pull()
    publish(website, a={}, b=simple(SERIES, name="Oats"))
    website.pages["/a"] = Answer(status=404)
    assert (await pull()).titles() == {SERIES: "Soil", f"{website.url}/b": "Oats"}


async def test_a_partial_list_hands_no_arc_to_a_page_of_another_title(pull, website):
    publish(website, a=simple(SERIES))
    await pull()
    website.pages |= {"/sitemap.xml": index(["/bad", "/good"]), "/good": urlset(["/b"])}
    website.pages["/b"] = html(simple(SERIES, name="Oats"))
    assert (await pull()).titles() == {SERIES: "Soil"}
    assert "waits for a pull" in pull.failures[-1][1]


async def test_a_long_pull_sends_what_is_plainly_new_early(pull, website, monkeypatch):
    monkeypatch.setattr(pulls, "_CHECKPOINT_SECONDS", 0)
    pull.store(harvested("x", "Soil"))
    publish(website, a=simple("a"), b=simple("b", name="Oats"), c=simple("c"))
    assert (await pull()).crates == ["b", "a", "c"]


async def test_entries_of_a_list_are_adopted_and_survive_edits_and_reordering(pull, website):
    def genome(name, description="Assembled."):
        return simple(None, name=name, description=description) | {"@id": SERIES}

    async def night(*entries):
        website.pages["/all.json"] = json.dumps(entries, indent=1)
        return await pull(Site.of(f"{website.url}/all.json", rate=1000))

    old = [genome("Oat"), genome("Oat", "Another cultivar."), genome("Rye")]
    texts = (json.dumps(entry, sort_keys=True, separators=(",", ":")) for entry in old)
    digests = [hashlib.sha256(text.encode()).hexdigest()[:16] for text in texts]
    names = [f"doi_org_10_5555_series_1:{digest}" for digest in digests]
    for name, entry in zip(names, old, strict=True):
        pull.store(harvested(name, entry["name"], description=entry["description"]))

    await night(old[1], old[0], genome("Rye") | {"version": "2"}, genome("Spelt"))
    assert pull.crates == [names[1], names[0], names[2], f"{SERIES}#spelt"]
    await night(genome("Spelt") | {"version": "2"}, genome("Rye") | {"version": "3"}, *old[:2])
    assert (pull.seen, pull.crates) == (names[:2], [f"{SERIES}#spelt", names[2]])


async def test_an_entry_that_only_a_shared_doi_and_title_name_takes_no_others_arc(pull, website):
    async def night(*descriptions):
        entries = [simple(DOI, name="Oat", description=text) for text in descriptions]
        website.pages["/all.json"] = json.dumps(entries)
        return (await pull(Site.of(f"{website.url}/all.json", rate=1000))).crates

    first = await night("A", "B", "C")
    assert len(set(first)) == 3
    [fourth] = await night("D", "A", "C")
    assert pull.resembles == {fourth: (first[1],)}
    assert (await night("E"))[0] not in [*first, fourth]


@pytest.mark.parametrize("is_edited", [False, True])
async def test_a_doi_with_a_space_adopts_the_arc_of_the_mended_one(pull, website, is_edited):
    entry = simple("10.5555/ oat.1", name="Oat") | {"@id": "https://doi.org/10.5555/ oat.1"}
    pull.store(harvested(name := "doi_org_10_5555_oat_1:0123456789abcdef", "Oat" + "s" * is_edited))
    website.pages["/all.json"] = json.dumps([entry])
    assert (await pull(Site.of(f"{website.url}/all.json", rate=1000))).adopted == [name]


async def test_a_missing_arc_does_not_pass_to_its_namesake_at_another_url(pull, website):
    publish(website, a=simple(None, name="Raw data", description="Of soil."))
    [first] = (await pull()).crates
    publish(website, b=simple(None, name="Raw data", description="Of bees."))
    assert (await pull()).resembles == {f"{website.url}/b": (first,)}


async def test_a_page_with_several_datasets_is_known_by_its_bytes(pull, website):
    async def night(*datasets):
        website.pages["/all"] = html(*datasets)
        await pull(Site.of(f"{website.url}/all", rate=1000))
        return sorted(pull.seen), sorted(pull.crates)

    assert await night(simple("a"), simple("b")) == ([], ["a", "b"])
    assert await night(simple("a"), simple("b")) == (["a", "b"], [])
    pull.store(harvested("b", "Overwritten"), Source(pull.arcs["b"].source.url))
    assert await night(simple("a"), simple("b")) == ([], ["a", "b"])
    assert await night(simple("a"), simple("c")) == ([], ["a", "c"])
    assert await night(simple("a"), simple("c")) == (["a", "c"], [])


async def test_entries_with_only_a_title_keep_their_arcs_under_a_new_mapping(pull, website):
    async def night(*years):
        entries = [simple(None, name="Yields", description=None, version=one) for one in years]
        website.pages["/all"] = html(*entries)
        return (await pull(Site.of(f"{website.url}/all", rate=1000))).crates

    def as_of_an_earlier_mapping():
        for number, crate in enumerate(list(pull.stored.values())):
            digest = f"{number:016}"
            pull.store(crate, Source(f"{website.url}/all#{digest}", digest=digest))

    first = await night("2001", "2002")
    as_of_an_earlier_mapping()
    assert await night("2002", "2001") == first[::-1]
    # Under one mapping, other content is another dataset.
    assert (await night("2001", "2003"))[1] not in first
    # So is one that is as close to one ARC as to another.
    as_of_an_earlier_mapping()
    stored = set(pull.stored)
    assert stored.isdisjoint(await night("2004", "2005"))


async def test_exclude_matches_identifiers_and_names_a_pattern_that_matches_nothing(pull, website):
    async def night(*patterns):
        await pull(Site.of(f"{website.url}/all.json", rate=1000, exclude=patterns))
        return sorted(pull.crates + pull.seen), pull.summary.ending().message

    entries = [simple("a"), simple(f"https://doi.org/{DOI}"), simple("test-1", name="Test")]
    website.pages["/all.json"] = json.dumps(entries)
    assert await night("test-*", DOI) == (["a"], "")
    assert await night("a", DOI, "b*") == (["test-1"], 'The exclude pattern "b*" matched nothing.')


async def test_an_excluded_record_leaves_its_arc_to_no_other_with_its_doi(pull, website):
    publish(website, a=simple([SERIES, "a"]))
    await pull()
    publish(website, a=simple([SERIES, "a"]), b=simple([SERIES, "b"], name="Bees"))
    await pull(Site.of(website.sitemap, rate=1000, exclude=["a"]))
    assert pull.titles() == {SERIES: "Soil", "b": "Bees"}


async def test_an_entry_with_a_link_of_its_own_is_no_edit_of_its_namesake(pull, website):
    async def night(*links):
        entries = [simple(DOI, name="Oat", url=f"https://rdi.example/{link}") for link in links]
        website.pages["/all.json"] = json.dumps(entries)
        return (await pull(Site.of(f"{website.url}/all.json", rate=1000))).crates

    await night("a", "b")
    assert await night("a", "c") == ["https://rdi.example/c"]
