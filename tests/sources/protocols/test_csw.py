import asyncio
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from arcdock.sources.records import SourceError
from arcdock.sources.site import Site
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


def geonetwork(count, *, without_iso=(), window=15_000, can_sort=True):
    """As its SearchController: a record with no ISO form is left out of the page and of
    `nextRecord`, and the search index refuses a page that reaches past its window."""

    def answer(query):
        body = query.get("POST", b"").decode()
        query = dict(re.findall(r'(\w+)="([^"]*)"', body)) if body else query
        start, size = int(query["startPosition"]), int(query["maxRecords"])
        matches = list(range(1, count + 1))
        if can_sort and "SortBy" in body:
            after = "".join(re.findall(r"GreaterThan>.*?Literal>([^<]+)", body))
            matches = sorted((n for n in matches if f"trial-{n}" > after), key=str)
        if start - 1 + size > window or start > len(matches) > 0:
            return EXCEPTION.replace("No stylesheet for iso19110", "all shards failed")
        numbers = matches[start - 1 :][:size]
        if "gmd" in query["outputSchema"]:
            records = [iso_record(n) for n in numbers if n not in without_iso]
        else:
            records = [brief(n, "featureCatalog") for n in numbers]
        return csw_results(records, start, len(matches))

    return answer


@settings(derandomize=True, max_examples=20, deadline=None)
@given(
    count=st.integers(1, 230),
    without_iso=st.sets(st.integers(1, 230) | st.sampled_from([1, 50, 51]), max_size=4),
    window=st.sampled_from([100, 120, 15_000]),
)
def test_geonetwork_gives_every_record_once(count, without_iso, window):
    listing = asyncio.run(listed("csw", geonetwork(count, without_iso=without_iso, window=window)))
    assert (sorted(listing.ids), listing.errors) == (sorted(trials(count)), [])
    assert len(listing.datasets) == len(set(range(1, count + 1)) - without_iso)


@pytest.mark.parametrize("query", ["", "?constraint=type%3D'dataset'"])
async def test_a_list_that_cannot_be_read_past_its_window_is_partial(query):
    server = geonetwork(230, window=100, can_sort=False)
    listing = await listed("csw", server, f"https://example.org/csw{query}")
    assert listing.ids == trials(100)
    assert re.fullmatch("It gives only 100 of 230 .* narrower filter", *listing.errors)


FILTER = (
    '<Filter xmlns="http://www.opengis.net/ogc"><PropertyIsNull>Böden</PropertyIsNull></Filter>'
)


@pytest.mark.parametrize(
    "content",
    [
        FILTER.encode("utf-8-sig"),
        FILTER.encode("utf-16"),
        f'\n<?xml version="1.0" encoding="ISO-8859-1"?>{FILTER}'.encode("latin-1"),
        f'<GetRecords maxRecords="1"><Query><Constraint>{FILTER}</Constraint></Query></GetRecords>',
    ],
    ids=range(4),
)
async def test_a_filter_is_sent_by_post_however_it_was_saved(tmp_path, content):
    file = tmp_path / "filter.xml"
    file.write_bytes(content.encode() if isinstance(content, str) else content)
    url = "https://example.org/csw?request=GetCapabilities&key=k"
    listing = await listed("csw", geonetwork(60), url, filter=file)
    assert listing.ids == trials(60)
    assert [query.keys() for query in listing.queries] == [{"key", "POST"}] * 2
    assert ">Böden</PropertyIsNull></ogc:Filter>" in listing.queries[1]["POST"].decode()


@pytest.mark.parametrize(
    ("content", "url", "kind", "cause"),
    [
        (None, "", "csw", "cannot be read"),
        ("type = 'dataset'", "", "csw", "not well-formed"),
        ("<GetRecords/>", "", "csw", "must hold one <ogc:Filter>"),
        (FILTER, "?CONSTRAINT=a", "csw", "not both"),
        (FILTER, "", "dcat", "is for a csw source"),
    ],
)
def test_a_filter_that_cannot_be_used_is_refused(tmp_path, content, url, kind, cause):
    if content:
        (tmp_path / "filter.xml").write_text(content)
    with pytest.raises(ValueError, match=cause):
        Site.of(f"https://example.org/{url}", kind=kind, filter=tmp_path / "filter.xml")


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
