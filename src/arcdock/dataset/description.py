"""Reads a dataset's description from its schema.org node. Nothing in the node is passed over."""

from collections.abc import Callable

from arcdock.crate.graph import Graph
from arcdock.crate.nodes import Node
from arcdock.dataset.contacts import contacts_of
from arcdock.dataset.dates import iso_date
from arcdock.dataset.identifiers import doi_in, is_url, url_in
from arcdock.dataset.keywords import keywords_of
from arcdock.dataset.languages import languages_of
from arcdock.dataset.licences import licences_of
from arcdock.dataset.model import Dataset
from arcdock.dataset.own_doi import take_own_doi
from arcdock.dataset.people import credited, note_bodies
from arcdock.dataset.periods import periods_of
from arcdock.dataset.places import places_of
from arcdock.dataset.properties import Properties, Reading
from arcdock.dataset.readable import label_of
from arcdock.dataset.samples import subjects_of, variables_of
from arcdock.dataset.schemes import further_identifiers
from arcdock.dataset.works import (
    catalogs_of,
    citations_of,
    downloads_of,
    related_works_of,
)

_TITLES = ("name", "headline", "title", "alternateName", "alternativeHeadline")
_IDENTIFYING = ("identifier", "@id", "sameAs")
_ACCESS = ("conditionsOfAccess", "http://purl.org/dc/terms/accessRights")
_RESOLUTION = [
    f"{vocabulary}spatialResolutionInMeters"
    for vocabulary in ("", "http://www.w3.org/ns/dcat#", "https://www.w3.org/ns/dcat#")
]
_IMPLIED_TYPES = ("Dataset", "CreativeWork", "Thing")
_TRUTH = {"true": "true", "True": "true", "false": "false", "False": "false"}


def describe(graph: Graph, node: Node, identifier: str) -> Dataset:
    """Reads the dataset of a record from any source."""
    dataset = Properties(Reading(graph), node)
    note_bodies(dataset)
    return read_dataset(dataset, identifier)


def read_dataset(node: Properties, identifier: str) -> Dataset:
    doi = take_own_doi(node)
    same_as = sorted({text for text in node.peek_texts("sameAs") if is_url(text)})
    url = node.peek_identifier(url_in, "url", "mainEntityOfPage")
    page = node.peek_identifier(_page_in, "@id")
    node.drop(
        "url", "mainEntityOfPage", "doi", *_IDENTIFYING, said={url, doi, *same_as}.__contains__
    )
    node.keep("Type", *sorted(label_of(kind) for kind in node.types if kind not in _IMPLIED_TYPES))
    name = node.take_text(*_TITLES)
    description = node.take_first_language("description") or node.take_first_language("abstract")
    keywords, terms = keywords_of(node)
    free = node.take_text("isAccessibleForFree", parse=_TRUTH.get)
    subjects = subjects_of(node)
    licences, conditions = licences_of(node)
    return Dataset(
        identifier,
        name=name,
        description="\n\n".join(description) or None,
        alternate_name=_sorted(node.take_texts(*_TITLES)),
        doi=doi,
        other_identifiers=_sorted(further_identifiers(node, *_IDENTIFYING)),
        same_as=tuple(same_as),
        url=url or page,
        version=node.take_text("version"),
        contacts=contacts_of(node),
        publisher=credited(node, "publisher"),
        funder=credited(node, "funder"),
        date_created=_date(node, "dateCreated", min),
        date_published=_date(node, "datePublished", min),
        date_modified=_date(node, "dateModified", max),
        license=licences,
        conditions_of_access=_sorted(node.take_texts(*_ACCESS) + conditions),
        is_accessible_for_free=free == "true" if free else None,
        in_language=languages_of(node),
        keywords=keywords,
        terms=terms,
        spatial_coverage=places_of(node),
        temporal_coverage=periods_of(node),
        citation=citations_of(node),
        distribution=downloads_of(node),
        encoding_format=_sorted(node.take_texts("encodingFormat")),
        spatial_resolution_in_meters=node.take_text(*_RESOLUTION),
        subjects=subjects.terms,
        organisms=subjects.organisms,
        samples=subjects.samples,
        processes=subjects.processes,
        variable_measured=variables_of(node),
        included_in_data_catalog=catalogs_of(node),
        has_part=related_works_of(node, "hasPart"),
        is_part_of=related_works_of(node, "isPartOf"),
        is_based_on=related_works_of(node, "isBasedOn"),
        details=node.rest(),
        notes=tuple(sorted(node.reading.notes)),
    )


def _page_in(id: str) -> str | None:
    """The web page that a dataset's id names. `#dataset` only tells the dataset from its page."""
    is_page = id.startswith(("http://", "https://")) and not doi_in(id)
    return id.removesuffix("#dataset") if is_page else None


def _sorted(texts: list[str]) -> tuple[str, ...]:
    return tuple(sorted(set(texts)))


def _date(node: Properties, key: str, choose: Callable[[list[str]], str]) -> str | None:
    texts = sorted(node.take_texts(key))
    dates = list(filter(None, map(iso_date, texts)))
    date = choose(dates) if dates else None
    if texts and texts != [date]:
        node.keep(f"{label_of(key)}, as given", *texts)
        if not date:
            node.reading.notes.add(f'The {key} "{texts[0]}" is no clear date; a comment holds it.')
    return date
