"""The steps that run in the sandbox: reading a record, and making its crate once its ARC
is known."""

import pickle
import re

import msgspec
from msgspec.structs import replace

from arcdock.contracts.submission import Source
from arcdock.crate.graph import Graph
from arcdock.crate.nodes import Node
from arcdock.dataset.description import describe
from arcdock.dataset.identifiers import doi_in, is_url
from arcdock.dataset.to_crate import crate_of
from arcdock.kernel.errors import ArcdockError
from arcdock.sources.identity.assigning import Described
from arcdock.sources.identity.evidence import Evidence, digest_of, key_of, usable
from arcdock.sources.identity.known import NO_BASIS, basis_of_one_in
from arcdock.sources.records import Crate, Document, Format, Linked, Signpost, SourceError

_HTML = re.compile(rb"<(?:!doctype html|html|head|script)[\s>]", re.IGNORECASE)


def read(
    document: Document, format: Format, record_id: str | None, basis: str
) -> list[Described | SourceError] | Signpost:
    """Each dataset of a record, or why it cannot be read."""
    findings = format(document)
    source = Source(document.listed_as, document.etag, document.last_modified, basis or NO_BASIS)
    is_alone = len(findings) == 1
    # A page that describes one dataset is that dataset's landing page.
    page = document.listed_as if is_alone and _is_landing_page(document) else None
    found: list[Described | SourceError] = []
    for one in findings:
        if isinstance(one, Signpost):
            return one
        if isinstance(one, SourceError):
            found.append(one)
        else:
            found.append(_described(one, source, record_id if is_alone else None, page))
    datasets = [one.evidence.source.digest for one in found if isinstance(one, Described)]
    # A record with a fault has to be read each time, so that the fault is reported each time.
    basis = basis_of_one_in(len(set(datasets)), basis) if len(datasets) == len(found) else ""
    if len(found) < 2:
        return found
    return [
        _one_of_several(one, basis, is_entry=len(datasets) > 1)
        if isinstance(one, Described)
        else one
        for one in found
    ]


def crate_from(content: bytes, identifier: str) -> bytes:
    return crate_of(replace(pickle.loads(content), identifier=identifier))


def _is_landing_page(document: Document) -> bool:
    """Whether a browser shows it, or it was linked from a page that a browser shows."""
    is_html = "html" in document.content_type.lower() or _HTML.search(document.body[:1024])
    # A password in the source's URL must not reach the repository.
    is_public = is_url(url := document.listed_as) and "@" not in url.split("/")[2]
    return bool(is_html or document.is_linked) and is_public


def _described(
    found: Node | Linked | Crate, source: Source, record_id: str | None, page: str | None
) -> Described | SourceError:
    if isinstance(found, dict):
        found = Linked(found, Graph([found]))
    if isinstance(found, Crate):
        own = usable([found.identifier])
        source = replace(source, identifiers=own, digest=digest_of(found.utf8))
        return Described(Evidence(source), found.utf8, found.identifier)
    graph, node = found.graph, found.node
    try:
        dataset, stated = describe(graph, node, ""), _stated(graph, node)
    except ArcdockError as error:
        return SourceError(str(error))
    if found.note:
        dataset = replace(dataset, notes=(found.note, *dataset.notes))
    links = [link for link in graph.links(node, "@id", "url") if is_url(link) or doi_in(link)]
    links += sorted(filter(doi_in, graph.links(node, "sameAs")))
    links += filter(is_url, graph.links(node, "mainEntityOfPage"))
    identifiers = sorted(filter(None, [*stated, record_id]), key=lambda text: not doi_in(text))
    digest = digest_of(msgspec.json.encode([dataset, sorted(identifiers)]))
    foreign = _foreign_dois(dataset.doi, [*stated, *links])
    identifiers = [one for one in identifiers if one not in foreign or one == record_id]
    links = [one for one in links if one not in foreign]
    if dataset.doi and not any(map(doi_in, identifiers + links)):
        links.append(dataset.doi)
    if not identifiers:
        pages = {key_of(url) for url in (source.url, *graph.links(node, "url"))}
        ids = (id for id in graph.links(node, "@id") if is_url(id) and not doi_in(id))
        # An `@id` that is the address of a page passes to the next dataset on that page.
        identifiers = [id for id in ids if key_of(id.partition("#")[0]) not in pages]
    source = replace(source, identifiers=usable(identifiers), links=usable(links), digest=digest)
    # The page is added after the digest, which must be equal for copies on several pages.
    dataset = replace(dataset, url=dataset.url or page)
    evidence = Evidence.of(dataset, source, record_id or "")
    return Described(replace(evidence, other_dois=usable(sorted(foreign))), pickle.dumps(dataset))


def _one_of_several(found: Described, basis: str, *, is_entry: bool) -> Described:
    """Each of a page's several datasets gets an address of its own."""
    source = found.evidence.source
    url = f"{source.url}#{source.digest}" if is_entry else source.url
    source = replace(source, url=url, basis=basis or NO_BASIS)
    return replace(found, evidence=replace(found.evidence, source=source))


def _foreign_dois(own: str | None, values: list[str]) -> set[str]:
    """The DOIs that name other works. If any of several may be the dataset's own, none does."""
    dois = {value: doi.lower() for value in values if (doi := doi_in(value))}
    if own is None and len(set(dois.values())) > 1:
        return set()
    return {value for value, doi in dois.items() if doi != (own or "").lower()}


def _stated(graph: Graph, dataset: Node) -> list[str]:
    """The values of `identifier`. A PropertyValue's name is its scheme, so it is not one."""
    nodes = graph.nodes(dataset, "identifier", text_as="value")
    found = (graph.text(node, "value") or graph.links(node, "url", "@id")[:1] for node in nodes)
    return [text if isinstance(text, str) else text[0] for text in found if text]
