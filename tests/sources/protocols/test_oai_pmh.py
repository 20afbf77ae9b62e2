import re

import pytest

from arcdock.sources.site import Site
from benchmarks.catalogues import (
    datacite_record,
    iso_record,
    oai_formats,
    oai_list,
    oai_pmh,
    oai_record,
    oai_reply,
)
from tests.sources.protocols.listing import Routes, listed
from tests.sources.pulling import Puller
from tests.sources.website import Answer

DELETED = '<header status="deleted"'


def dublin_core(number):
    return f'<dc xmlns="urn:oai_dc"><title>Poor {number}</title></dc>'


def page(*numbers, token=None, attributes=""):
    end = "" if token is None else f"<resumptionToken {attributes}>{token}</resumptionToken>"
    return oai_list((oai_record(number, dublin_core(number)) for number in numbers), end)


def refusal(code):
    return oai_reply(f'<error code="{code}">Sorry</error>')


def repository(first, **by_token):
    """As strict as the specification: a token stands alone."""

    def answer(query):
        if query["verb"] == "ListMetadataFormats":
            return oai_formats("oai_dc")
        if "resumptionToken" not in query:
            return first
        return by_token[query["resumptionToken"]] if len(query) == 2 else refusal("badArgument")

    return answer


def numbers(listing):
    return [int(id.rpartition(":")[2]) for id in listing.ids]


@pytest.mark.parametrize(
    "ending",
    [
        {},
        {"token": ""},
        {"token": "\n  "},
        {"token": "", "attributes": 'completeListSize="3" cursor="2"'},
    ],
)
async def test_a_list_is_whole_however_it_ends(ending):
    server = repository(page(1, 2, token="a"), a=page(token="b"), b=page(3, **ending))
    listing = await listed("oai-pmh", server)
    assert (numbers(listing), listing.errors) == ([1, 2, 3], [])


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        (refusal("badResumptionToken"), "badResumptionToken"),
        (refusal("noRecordsMatch"), "noRecordsMatch"),
        ("<html><p>Try later</html>", "not well-formed"),
        (page(3)[:150], "not well-formed"),
        (page(1, 2, token="a"), "repeat"),
        (page(token="a"), "repeat"),
        (page(token="", attributes='completeListSize="5"'), "2 of 5"),
    ],
)
async def test_what_was_read_before_a_fault_is_kept(second, cause):
    listing = await listed("oai-pmh", repository(page(1, 2, token="a"), a=second))
    assert numbers(listing) == [1, 2]
    [error] = listing.errors
    assert cause in error


async def test_a_record_that_is_not_well_formed_costs_no_other():
    first = page(1, 2, 3, token="a").replace("Poor 2", "Poor \x0b & 2")
    listing = await listed("oai-pmh", repository(first, a=page(4)))
    assert numbers(listing) == [1, 3, 4]
    [error] = listing.errors
    assert "not well-formed" in error


async def test_deleted_and_defective_records_are_told_apart():
    records = [
        '<record><header status="deleted"><identifier>gone</identifier></header></record>',
        oai_record(1, ""),
        "<record><header/></record>",
        oai_record(2, dublin_core(2)),
    ]
    listing = await listed("oai-pmh", repository(oai_list(records)))
    assert [(record.deleted, record.error) for record in listing.records] == [
        (False, "It has no metadata"),
        (False, "It has no identifier"),
        (False, None),
        (True, None),
    ]


def offering(**by_prefix):
    def answer(query):
        if query["verb"] == "ListMetadataFormats":
            return oai_formats(*by_prefix)
        records = by_prefix[query["metadataPrefix"]]
        if not records:
            return refusal("noRecordsMatch")
        reply = oai_list(oai_record(*one) for one in records.items())
        return reply.replace("ListRecords", query["verb"])

    return answer


async def test_each_record_comes_in_the_richest_format_that_has_it():
    server = offering(
        oai_dc={number: dublin_core(number) for number in (1, 2, 3)},
        marc={1: "<marc/>"},
        phenoroam={},
        iso19139={number: iso_record(number) for number in (1, 2)},
        oai_datacite={1: datacite_record(1)},
    )
    listing = await listed("oai-pmh", server)
    first, second, third = listing.datasets
    assert first["identifier"]["value"] == "10.5072/trial.1"
    assert (second["identifier"], third["name"], listing.errors) == ("trial-2", "Poor 3", [])


@pytest.mark.parametrize("deleted_in", ["datacite", "oai_dc"])
async def test_a_record_is_gone_only_if_no_format_has_it(deleted_in):
    sound = offering(
        oai_dc={number: dublin_core(number) for number in (1, 2, 3)},
        datacite={number: datacite_record(number) for number in (1, 2, 3)},
    )

    def server(query):
        gone = "[23]" if query.get("metadataPrefix") == deleted_in else "3"
        return re.sub(rf"<header(?=><identifier>[^<]*{gone}<)", DELETED, sound(query))

    listing = await listed("oai-pmh", server)
    states = sorted(zip(numbers(listing), (one.deleted for one in listing.records), strict=True))
    assert (states, listing.errors) == ([(1, False), (2, False), (3, True)], [])


async def test_a_poorer_format_with_nothing_more_is_not_downloaded():
    listing = await listed("oai-pmh", offering(oai_dc={1: "<dc/>"}, datacite={1: "<resource/>"}))
    asked = [q["metadataPrefix"] for q in listing.queries if q["verb"] == "ListRecords"]
    assert asked == ["datacite"]


async def test_a_damaged_record_does_not_come_back_in_a_poorer_format():
    server = offering(
        oai_dc={1: dublin_core(1), 2: dublin_core(2)}, datacite={1: datacite_record(1), 2: "<a>"}
    )
    assert numbers(await listed("oai-pmh", server)) == [1]


async def test_the_url_may_choose_a_format_and_a_set():
    server = offering(oai_dc={1: dublin_core(1)}, datacite={1: datacite_record(1)})
    url = "https://example.org/oai?verb=ListRecords&metadataPrefix=oai_dc&set=a:b"
    listing = await listed("oai-pmh", server, url)
    assert listing.queries == [
        {"verb": "ListMetadataFormats"},
        {"verb": "ListRecords", "metadataPrefix": "oai_dc", "set": "a:b"},
    ]


async def test_unknown_formats_are_named():
    listing = await listed("oai-pmh", offering(marc={}, mods={}))
    assert listing.errors == ["None of its formats can be read: marc, mods"]


async def test_a_token_is_sent_back_as_it_came():
    server = repository(page(1, token="a+b/c&amp;d=%20"), **{"a+b/c&d=%20": page(2)})
    assert numbers(await listed("oai-pmh", server)) == [1, 2]


@pytest.mark.parametrize(
    ("announced", "identifiers", "errors"),
    [
        (201, 201, []),
        (150, 201, []),
        (210, 201, []),
        (202, 202, ["It ended after 201 of 202 records"]),
        (900, 201, ["It ended after 201 of 900 records"]),
    ],
)
async def test_the_announced_size_may_be_an_estimate(announced, identifiers, errors):
    def server(query):
        verb = query["verb"]
        reply = oai_pmh(query, identifiers if verb == "ListIdentifiers" else 201)
        return re.sub(r'Size="\d+"', f'Size="{announced}"', reply).replace("ListRecords", verb)

    listing = await listed("oai-pmh", server)
    assert (len(listing.records), listing.errors) == (201, errors)
    assert max(listing.totals, default=0) <= 201


@pytest.mark.parametrize(
    ("refused", "errors"),
    [
        ("datacite", []),
        ("oai_dc", ["The repository says cannotDisseminateFormat: Sorry (metadataPrefix=oai_dc)"]),
    ],
)
async def test_a_refused_format_is_reported_unless_a_poorer_one_stands_in(refused, errors):
    sound = offering(oai_dc={1: dublin_core(1)}, datacite={1: datacite_record(1)})

    def server(query):
        is_refused = query.get("metadataPrefix") == refused
        return refusal("cannotDisseminateFormat") if is_refused else sound(query)

    listing = await listed("oai-pmh", server)
    assert (numbers(listing), listing.errors) == ([1], errors)


@pytest.mark.parametrize(
    ("token", "cause"),
    [("", None), ("expired", "says badResumptionToken"), ("other", "answered 422")],
)
async def test_invenio_sends_its_errors_with_422(website, token, cause):
    def invenio(path, query):
        if query["verb"] == "ListMetadataFormats":
            return oai_formats("datacite", "oai_dc")
        if query.get("metadataPrefix") == "oai_dc":
            return page(1, token=token)
        code = "badResumptionToken" if "resumptionToken" in query else "noRecordsMatch"
        return Answer("Invalid" if query.get("resumptionToken") == "other" else refusal(code), 422)

    website.pages = Routes(invenio)
    pull = await Puller(website)(Site.of(website.url, kind="oai-pmh", rate=1000))
    assert [*pull.titles().values()] == ["Poor 1"]
    assert pull.failed(None, cause) if cause else pull.summary.is_whole
