import asyncio

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from arcdock.sources.records import SourceError
from benchmarks.catalogues import csw, csw_results, iso_record
from tests.sources.protocols.listing import listed

EXCEPTION = (
    '<ExceptionReport xmlns="http://www.opengis.net/ows"><Exception>'
    "<ExceptionText>No stylesheet for iso19110</ExceptionText></Exception></ExceptionReport>"
)


def brief(number, kind):
    return (
        '<BriefRecord xmlns:dc="http://purl.org/dc/elements/1.1/">'
        f"<dc:identifier>trial-{number}</dc:identifier><dc:type>{kind}</dc:type></BriefRecord>"
    )


def catalogue(count, *, most=50, without_iso=(), fails_by="exception", kind="featureCatalog"):
    def answer(query):
        start = int(query["startPosition"])
        numbers = range(start, count + 1)[: min(most, int(query["maxRecords"]))]
        if "gmd" not in query["outputSchema"] and kind:
            return csw_results([brief(number, kind) for number in numbers], start, count)
        page = csw_results([iso_record(number) for number in numbers], start, count)
        for number in set(without_iso).intersection(numbers):
            if fails_by == "status":
                raise SourceError("HTTP 500")
            replacement = {"omission": "", "bytes": "<a>\x0b</a>"}.get(fails_by)
            page = (
                EXCEPTION if replacement is None else page.replace(iso_record(number), replacement)
            )
        return page

    return answer


def trials(count):
    return [f"trial-{number}" for number in range(1, count + 1)]


@settings(derandomize=True, max_examples=25, deadline=None)
@given(
    count=st.integers(0, 110),
    most=st.sampled_from([1, 7, 50]),
    without_iso=st.sets(st.integers(1, 110), max_size=4),
    fails_by=st.sampled_from(["exception", "status", "omission", "bytes"]),
)
def test_every_record_is_listed_once_whichever_have_no_iso_form(count, most, without_iso, fails_by):
    server = catalogue(count, most=most, without_iso=without_iso, fails_by=fails_by)
    listing = asyncio.run(listed("csw", server))
    assert (listing.ids, listing.errors) == (trials(count), [])
    assert not any(record.error for record in listing.records)
    sound = [f"trial-{n}" for n in range(1, count + 1) if n not in without_iso]
    assert [dataset["identifier"] for dataset in listing.datasets] == sound


async def test_a_sound_catalogue_takes_one_request_a_page():
    listing = await listed("csw", lambda query: csw(query, 100))
    assert [query["startPosition"] for query in listing.queries] == ["1", "51"]


@pytest.mark.parametrize(("kind", "id"), [("dataset", "trial-2"), (None, None)])
async def test_what_may_be_a_dataset_and_has_no_iso_form_is_an_error(kind, id):
    listing = await listed("csw", catalogue(3, without_iso=[2], kind=kind))
    [failed] = [record for record in listing.records if record.error]
    assert failed.id == id
    assert "No stylesheet" in failed.error
    assert len(listing.datasets) == 2


async def test_services_are_listed_but_give_no_dataset():
    page = csw_results([iso_record(1), iso_record(2, level="service")], 1, 2)
    listing = await listed("csw", lambda query: page)
    assert (listing.ids, len(listing.datasets)) == (trials(2), 1)


async def test_a_list_that_ends_early_keeps_its_total():
    def answer(query):
        return csw(query, 3).replace('Matched="3"', 'Matched="9"')

    listing = await listed("csw", answer)
    assert (listing.ids, set(listing.totals)) == (trials(3), {9})


@pytest.mark.parametrize(
    ("reply", "cause"), [(EXCEPTION, "No stylesheet"), ("<html/>", "no CSW result, but a <html>")]
)
async def test_a_catalogue_that_always_fails_is_not_asked_record_by_record(reply, cause):
    listing = await listed("csw", lambda query: reply)
    assert cause in listing.errors[0]
    assert len(listing.queries) == 2


async def test_a_catalogue_that_can_only_count_is_given_up():
    listing = await listed("csw", catalogue(10_000, without_iso=range(10_001), kind=None))
    assert "No record of a page" in listing.errors[0]


async def test_the_operators_parameters_stay_and_a_pasted_request_is_replaced():
    url = "https://example.org/csw?REQUEST=GetCapabilities&key=a%2Bb&constraint=type%3D'dataset'"
    listing = await listed("csw", lambda query: csw(query, 1), url)
    expected = {"request": "GetRecords", "key": "a+b", "constraint": "type='dataset'"}
    assert listing.queries[0].items() >= expected.items()
    assert listing.records[0].url.endswith("&id=trial-1")
    assert "constraint" not in listing.records[0].url
