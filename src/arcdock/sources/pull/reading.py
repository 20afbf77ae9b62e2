"""A record's way in the sandbox: format, description, and crate once its ARC is known."""

import pickle
import re
from collections.abc import Iterable

import msgspec
from msgspec.structs import replace

from arcdock.contracts.submission import Source
from arcdock.crate.graph import Graph
from arcdock.crate.nodes import ROOT_ID, Node
from arcdock.dataset.description import describe
from arcdock.dataset.identifiers import doi_in, is_url
from arcdock.dataset.text import is_placeholder
from arcdock.dataset.to_crate import crate_of
from arcdock.kernel.errors import ArcdockError
from arcdock.sources.identity.assigning import Described
from arcdock.sources.identity.evidence import Evidence
from arcdock.sources.identity.known import Values, digest_of
from arcdock.sources.records import Crate, Document, Format, Linked, Signpost, SourceError

_HTML = re.compile(rb"<(?:!doctype html|html|head|script)[\s>]", re.IGNORECASE)
_NOT_ASSIGNED = re.compile(r"in\W?press|tb[ad]|unknown|pending", re.IGNORECASE)
# Of each kind. With a URL of 4,000 characters they still fit into what an ARC keeps of its source.
_VALUES_BYTES = 1500


def read(
    document: Document, format: Format, record_id: str | None, basis: str
) -> list[Described | SourceError] | Signpost:
    """Each dataset of a record, or why it cannot be read."""
    findings = format(document)
    url = document.listed_as
    # Only an ARC that is all of its record may vouch for that record's being unchanged.
    source = Source(url, document.etag, document.last_modified, basis)
    if len(findings) > 1:
        source, record_id = Source(url), None
    # A page that describes one dataset is that dataset's landing page.
    page = url if len(findings) == 1 and _is_landing_page(document) else None
    found: list[Described | SourceError] = []
    for one in findings:
        if isinstance(one, Signpost):
            return one
        found.append(
            one if isinstance(one, SourceError) else _described(one, source, record_id, page)
        )
    if sum(isinstance(one, Described) for one in found) < 2:
        return found
    return [_as_entry(one) if isinstance(one, Described) else one for one in found]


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
        own = _usable([found.identifier])
        source = replace(source, identifiers=own, digest=digest_of(found.utf8))
        return Described(Evidence(source, ""), found.utf8, found.identifier)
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
    source = replace(source, identifiers=_usable(identifiers), links=_usable(links), digest=digest)
    # Only now, since the digest is the same for the copies of a dataset on several pages.
    dataset = replace(dataset, url=dataset.url or page)
    return Described(Evidence(source, dataset.name or ""), pickle.dumps(dataset))


def _as_entry(found: Described) -> Described:
    """Gives one of a page's several datasets an address of its own."""
    source = found.evidence.source
    source = replace(source, url=f"{source.url}#{source.digest}")
    return replace(found, evidence=replace(found.evidence, source=source))


def _stated(graph: Graph, dataset: Node) -> list[str]:
    """The name of a PropertyValue says what kind of identifier it is, and is none itself."""
    nodes = graph.nodes(dataset, "identifier", text_as="value")
    found = (graph.text(node, "value") or graph.links(node, "url", "@id")[:1] for node in nodes)
    return [text if isinstance(text, str) else text[0] for text in found if text]


def _usable(values: Iterable[str]) -> tuple[str, ...]:
    kept, room = [], _VALUES_BYTES
    for value in dict.fromkeys(values):
        if is_placeholder(value) or _NOT_ASSIGNED.fullmatch(value):
            continue
        if (size := len(msgspec.json.encode(value))) <= room:
            kept.append(value)
            room -= size
    return tuple(kept)


def values_in(stored: bytes, *, was_pulled: bool) -> tuple[str, Values]:
    """A stored crate's hash, and how it names its dataset."""
    # They are slow to load, and most pulls do without.
    from arcdock.crate.fingerprint import fingerprint
    from arcdock.crate.payload import read_crate

    crate = read_crate(stored)
    graph = Graph(crate.graph, context=crate.context)
    root = graph.by_id[ROOT_ID]
    identifiers = [crate.identifier, *_stated(graph, root)]
    links = graph.links(root, "url", "sameAs", "mainEntityOfPage")
    for comment in graph.nodes(root, "comment"):
        name, text = (graph.text(comment, "name") or "").lower(), graph.text(comment, "text") or ""
        if name in ("url", "landing page"):
            links.append(text)
        elif name in ("doi", "other identifiers"):
            identifiers += text.split("; ")
    if not was_pulled:
        # A harvester makes its identifier up. It names the landing page as a table's output, and
        # the dataset's own DOI as a publication with the dataset's title.
        for cited in graph.nodes(root, "citation"):
            if graph.text(cited, "headline", "name") in (crate.name, None):
                identifiers += _stated(graph, cited) + graph.links(cited, "@id", "sameAs", "url")
        identifiers = list(filter(doi_in, identifiers))
        outputs = (node for node in graph.by_id.values() if "URI" in graph.types(node))
        links += [text for node in outputs for text in graph.texts(node, "name")]
    links = [link for link in links if is_url(link) or doi_in(link)]
    return fingerprint(crate).hash, (_usable(identifiers), _usable(links))
