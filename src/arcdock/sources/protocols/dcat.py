"""A DCAT-AP catalogue, with Hydra's paging."""

from collections.abc import AsyncGenerator
from typing import NamedTuple

import msgspec

from arcdock.sources.formats import dcat, rdf
from arcdock.sources.identity.known import digest_of
from arcdock.sources.records import Document, ListPage, Record, Session, SourceError
from arcdock.sources.site import absolute

_RELATIONS = ("source", "relation", "sample", "hasVersion", "isVersionOf", "references")
_NEXT = ("hydra:next", "hydra:nextPage")


class Page(NamedTuple):
    records: list[Record]
    # The datasets that it lists and does not describe.
    named: list[str]
    total: int | None
    next: str | None


async def pages(session: Session) -> AsyncGenerator[ListPage]:
    url: str | None = session.site.url
    visited, described, named = set[str](), set[str](), dict[str, None]()
    while url:
        if url in visited:
            raise SourceError("Its pages lead in a circle")
        visited.add(url)
        page: Page = await session.parse(read_page, await session.fetch(url, accept=rdf.ACCEPT))
        described.update(record.url for record in page.records)
        named |= dict.fromkeys(page.named)
        yield ListPage(url, page.records, page.total)
        # Some servers give a link to the next page even on the empty pages after the last.
        is_past_the_end = not (page.records or page.named)
        if is_past_the_end and page.next and page.total is None:
            raise SourceError("A page with no dataset links to a further one")
        url = None if is_past_the_end else page.next
    error = "The catalogue lists it, but does not describe it"
    if lacking := [iri for iri in named if iri not in described]:
        records = [Record(iri, dcat.read, id=iri, error=error) for iri in lacking]
        yield ListPage(session.site.url, records)


def read_page(document: Document) -> Page:
    triples = rdf.Triples(document)
    catalogues = triples.typed("Catalog")
    listed = {one for catalogue in catalogues for one in triples.of(catalogue, "dataset")}
    typed = set(triples.typed("Dataset", "DatasetSeries")) - set(catalogues)
    # A dataset that is only referred to, and not listed, belongs to another catalogue.
    cited = {one for key in _RELATIONS for one in triples.objects(key)} - listed if listed else ()
    datasets = listed | typed.difference(cited)
    if not (catalogues or datasets or _is_paged(triples)):
        # An empty body is valid Turtle, and any JSON object is valid JSON-LD.
        raise SourceError("It is no page of a DCAT catalogue: it has no catalogue and no dataset")
    records, named = [], []
    apart = {*datasets, *catalogues}
    for dataset in datasets:
        if triples.of(dataset, "title") or triples.of(dataset, "description"):
            records.append(_record(triples, dataset, apart, document.url))
        elif dataset in listed:
            named.append(dataset.value)
    totals = [
        int(one.value) for one in triples.objects("hydra:totalItems") if one.value.isdecimal()
    ]
    links = sorted(one.value.strip() for key in _NEXT for one in triples.objects(key))
    return Page(
        sorted(records, key=lambda record: record.url),
        sorted(named),
        max(totals, default=None),
        next((absolute(link, document.url) for link in links if link), None),
    )


def _is_paged(triples: rdf.Triples) -> bool:
    views = triples.typed("PagedCollection", "PartialCollectionView")
    return bool(views) or any(triples.objects(key) for key in ("hydra:totalItems", *_NEXT))


def _record(triples: rdf.Triples, dataset: rdf.Term, apart: set[rdf.Term], url: str) -> Record:
    try:
        fields = triples.fields(dataset, apart)
    except SourceError as error:
        return Record(dataset.value, dcat.read, id=dataset.value, error=str(error))
    body = msgspec.json.encode(fields)
    if "@id" in fields:
        return Record(dataset.value, dcat.read, body, dataset.value)
    # A dataset with no IRI is named by its content, since its identifier may be shared.
    return Record(f"{url.partition('?')[0]}#{digest_of(body)}", dcat.read, body)
