"""Parses RDF in JSON-LD, RDF/XML or Turtle. No context is ever fetched."""

import re
from collections import defaultdict
from functools import lru_cache
from typing import Any

from lxml import etree
from pyoxigraph import BlankNode, Literal, NamedNode, RdfFormat, parse

from arcdock.crate.graph import canonical
from arcdock.crate.nodes import Node
from arcdock.sources.formats import xml
from arcdock.sources.records import Document, SourceError

ACCEPT = "application/ld+json, text/turtle;q=0.9, application/rdf+xml;q=0.8, */*;q=0.1"

type Term = NamedNode | BlankNode | Literal

# Servers give any content type, so the first characters decide.
_JSON = re.compile(rb"\{|\[\s*(\{|\]\s*\Z)")
_XML = re.compile(rb"<[?!]|<[\w:.-]+\s|<html>|\xff\xfe|\xfe\xff")
_RDF = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}"
_RDFS_LABEL = "{http://www.w3.org/2000/01/rdf-schema#}label"
_LABELS = ("title", "name", "label", "prefLabel", "fn")
# A node with an address that is more links away than this is given by its labels alone, since its
# own links may lead through the whole catalogue.
_NEAR = 2
_MAX_DEPTH = 8
_MAX_VALUES = 200_000


def local_name(iri: str) -> str:
    return iri.rpartition("#")[2].rpartition("/")[2]


@lru_cache(maxsize=1024)
def _key_of(iri: str) -> str:
    """A term's local name, since catalogues confuse the namespaces of their terms."""
    if iri.endswith("-ns#type"):
        return "@type"
    return ("hydra:" if "/ns/hydra/" in iri else "") + (local_name(iri) or iri)


def _mended(root: xml.Element) -> xml.Element:
    """Mends links that have content, which GeoNetwork writes and RDF/XML forbids.

    The content moves to the link's target, and a text becomes its label.
    """
    for link in root.findall(f".//*[@{_RDF}resource]"):
        label = (link.text or "").strip()
        if not (label or len(link)):
            continue
        address, link.text = link.attrib.pop(f"{_RDF}resource"), None
        if len(link) == 1 and xml.name_of(link[0])[0].isupper():  # It describes its target.
            if f"{_RDF}about" not in link[0].attrib and f"{_RDF}nodeID" not in link[0].attrib:
                link[0].set(f"{_RDF}about", address)
            continue
        properties = list(link)
        target = etree.SubElement(link, f"{_RDF}Description", {f"{_RDF}about": address})
        target.extend(properties)
        if label and label != address:
            etree.SubElement(target, _RDFS_LABEL).text = label
    return root


class Triples:
    def __init__(self, document: Document) -> None:
        self._nodes: defaultdict[Any, dict[str, list[Any]]] = defaultdict(dict)
        self._values_left = 0
        body = document.body.removeprefix(b"\xef\xbb\xbf").lstrip()
        syntax = RdfFormat.JSON_LD if _JSON.match(body) else RdfFormat.TURTLE
        if _XML.match(body):
            syntax, body = RdfFormat.RDF_XML, xml.serialised(_mended(xml.parsed(body)))
        try:
            # Lenient, so that an IRI with a space in it does not cost the whole page.
            for quad in parse(body, syntax, base_iri=document.url or None, lenient=True):
                node = self._nodes[quad.subject]
                node.setdefault(_key_of(quad.predicate.value), []).append(quad.object)
        except SyntaxError as error:
            if "remote context" in error.msg:
                raise SourceError(
                    "Its JSON-LD context is elsewhere, and is not fetched. Pull Turtle or RDF/XML"
                ) from None
            raise SourceError(f"It is not valid {syntax.name}: {error.msg[:200]}") from None

    def of(self, subject: Term, key: str) -> list[Term]:
        return self._nodes.get(subject, {}).get(key, [])

    def objects(self, key: str) -> list[Term]:
        return [value for node in self._nodes.values() for value in node.get(key, ())]

    def typed(self, *kinds: str) -> list[Term]:
        return [
            subject
            for subject in self._nodes
            if any(local_name(kind.value) in kinds for kind in self.of(subject, "@type"))
        ]

    def fields(self, subject: Term, apart: set[Term]) -> Node:
        """All that is said of the subject, the same however the page was serialised. Nodes in
        `apart` have records of their own, perhaps on another page, and are given by address."""
        self._values_left = _MAX_VALUES
        return self._fields((subject,), apart)

    def _fields(self, path: tuple[Term, ...], apart: set[Term]) -> Node:
        subject = path[-1]
        is_far = isinstance(subject, NamedNode) and len(path) > _NEAR + 1
        fields: Node = {"@id": [subject.value]} if isinstance(subject, NamedNode) else {}
        for key, terms in sorted(self._nodes.get(subject, {}).items()):
            if not is_far or key in _LABELS:
                values = [value for term in terms for value in self._values(term, path, apart)]
                fields[key] = values if self._is_list(terms) else _sorted(values)
        return fields

    def _is_list(self, terms: list[Term]) -> bool:
        return len(terms) == 1 and bool(self.of(terms[0], "rest"))

    def _values(self, term: Term, path: tuple[Term, ...], apart: set[Term]) -> list[Any]:
        self._values_left -= 1
        if self._values_left < 0:
            raise SourceError("Its references repeat too much")
        if isinstance(term, Literal):
            text = term.value.strip()
            return [{"@value": text, "@language": term.language} if term.language else text]
        if term not in self._nodes or term in apart or term in path or len(path) > _MAX_DEPTH:
            return [term.value] if isinstance(term, NamedNode) else []
        if not self.of(term, "rest"):
            return [self._fields((*path, term), apart)]
        items, cells = list[Term](), set[Term]()
        while term not in cells and (rest := self.of(term, "rest")):
            cells.add(term)
            items += self.of(term, "first")
            term = rest[0]
        members = (item for item in items if not self.of(item, "rest"))
        return [value for item in members for value in self._values(item, path, apart)]


def _sorted(values: list[Any]) -> list[Any]:
    return sorted(values, key=canonical) if len(values) > 1 else values
