"""What a dataset points to: the works that it cites, and its files."""

from collections.abc import Callable

from arcdock.dataset.identifiers import (
    DOI_RESOLVER,
    PUBMED,
    doi_cited_in,
    doi_in,
    is_url,
    pubmed_in,
    url_in,
)
from arcdock.dataset.model import CreativeWork, DataCatalog, DataDownload, Thing
from arcdock.dataset.people import agents
from arcdock.dataset.properties import Properties
from arcdock.dataset.schemes import take_one_identifier
from arcdock.dataset.text import words_of

_TITLES = ("headline", "name", "text", "description")
_KINDS_OF_WORK = (
    *("Article", "Book", "Collection", "Dataset", "Report", "ScholarlyArticle"),
    *("SoftwareApplication", "SoftwareSourceCode", "Thesis"),
)
_IDENTIFYING = ("identifier", "@id", "sameAs", "url", "headline", "name")


def citations_of(dataset: Properties) -> tuple[CreativeWork, ...]:
    return _each(dataset, "citation", "name", cited_work)


def related_works_of(dataset: Properties, key: str) -> tuple[CreativeWork, ...]:
    return tuple(sorted(set(dataset.take_described(key, _related)), key=repr))


def catalogs_of(dataset: Properties) -> tuple[DataCatalog, ...]:
    return tuple(sorted(set(dataset.take_described("includedInDataCatalog", _catalog)), key=repr))


def downloads_of(dataset: Properties) -> tuple[DataDownload, ...]:
    return _each(dataset, "distribution", "contentUrl", _download)


def _each[T: Thing](
    dataset: Properties, key: str, text_as: str, read: Callable[[Properties], T]
) -> tuple[T, ...]:
    things = {read(dataset.of(value, text_as)) for value in dataset.take(key)}
    return tuple(sorted((thing for thing in things if thing != type(thing)()), key=repr))


def cited_work(node: Properties) -> CreativeWork:
    url = node.peek_identifier(url_in, "url", "@id", "sameAs", "identifier", "name")
    doi = node.take_identifier(doi_in, *_IDENTIFYING)
    pubmed = node.take_identifier(pubmed_in, *_IDENTIFYING)
    title = node.take_text(*_TITLES, parse=_title_in)
    doi = doi or doi_cited_in(title or "")
    if url and (doi_in(url) or pubmed_in(url)):
        url = None
    elif url:
        node.drop(*_IDENTIFYING, said=url.__eq__)
        node.keep("URL", url)
    key = max("author", "creator", key=lambda key: len(node.peek(key)))
    authors = agents(node, key)
    named = words_of(" ".join(author.name for author in authors))
    node.drop("author", "creator", said=lambda text: words_of(text) <= named)
    return CreativeWork(
        title, doi and DOI_RESOLVER + doi, pubmed and PUBMED + pubmed, url, authors, node.rest()
    )


def _related(node: Properties) -> CreativeWork | None:
    identifier = node.take_identifier(doi_in, "identifier") or take_one_identifier(node)
    name, url = _name_and_url(node)
    if not (name or identifier or url):
        return None
    kind = next(filter(_kind_of_work, node.types), None)
    kind = kind or node.take_text("additionalType", parse=_kind_of_work)
    return CreativeWork(name, identifier, url=url, additional_type=kind)


def _catalog(node: Properties) -> DataCatalog | None:
    node.take("dataset")  # Its list of datasets says nothing of this one.
    identifier, (name, url) = take_one_identifier(node), _name_and_url(node)
    return DataCatalog(name, identifier, url) if name or identifier or url else None


def _name_and_url(node: Properties) -> tuple[str | None, str | None]:
    url = node.take_text("url", "@id", "name", parse=url_in)
    return node.take_text("name", "headline"), url


def _kind_of_work(name: str) -> str | None:
    return name if name in _KINDS_OF_WORK else None


def _title_in(text: str) -> str | None:
    is_link = (is_url(text) and " " not in text) or doi_in(text) or pubmed_in(text)
    return None if is_link else text


def _download(node: Properties) -> DataDownload:
    url = node.take_text("contentUrl", "url", "@id", parse=url_in) or node.take_text("contentUrl")
    formats = tuple(sorted(set(node.take_texts("encodingFormat", "fileFormat"))))
    return DataDownload(
        url,
        node.take_text("name"),
        node.take_text("description"),
        formats if len(formats) > 1 else next(iter(formats), None),
        node.take_text("contentSize"),
        node.rest(),
    )
