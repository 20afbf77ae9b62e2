"""Reads the values that ISA has no field for, which crates keep in comments and parameters.

It knows the names that FAIRagro's harvester ("the harvester") gives them, and arcdock's own.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator

from arcdock.crate.graph import Graph, id_of, is_local
from arcdock.crate.nodes import ROOT_ID, Node
from arcdock.dataset.identifiers import doi_in, is_url
from arcdock.dataset.keywords import split_at_semicolons, split_keywords
from arcdock.dataset.properties import Value
from arcdock.dataset.wording import unpacked_comment

type Read = Callable[[str], list[Value]]

# Every crate of the harvester has a protocol with one of these ids.
_PROTOCOLS = frozenset(
    f"#Protocol_{name}" for name in ("Measurement", "Data_Processing", "Dataset_Processing")
)
_TERM = re.compile(r"keyword \[(?:\w+:(?=https?://))?(.*)\]", re.IGNORECASE)
_SIDE = re.compile(r"\b([WESN]):\s*(\S+)")
_BOX_IN_BRACKETS = re.compile(r"\[([^,]+),([^,]+),([^,]+),([^,]+)\]")


def _as_given(text: str) -> list[Value]:
    return [text]


def _listed(text: str) -> list[Value]:
    return list(split_at_semicolons(text))


def _keywords(text: str) -> list[Value]:
    return list(split_keywords(text))


def _organisation(text: str) -> list[Value]:
    return [{"@type": "Organization", "name": text}]


def _download(text: str) -> list[Value]:
    """Written as `text/csv: https://…`."""
    kind, _, url = text.rpartition(": ")
    return [{"contentUrl": url, "encodingFormat": kind}]


def _links(text: str) -> list[Value]:
    """Splits URLs only at a semicolon before the next URL, since a URL may contain one."""
    return [{"contentUrl": url} for url in re.split(r";\s*(?=\w+://)", text) if is_url(url)]


def _box(text: str) -> list[Value]:
    """Written as `s w n e`, as `[w, s, e, n]`, or as `W:… E:… S:… N:…`."""
    if found := _BOX_IN_BRACKETS.fullmatch(text):
        text = " ".join(found[side].strip() for side in (2, 1, 4, 3))
    elif len(sides := dict(_SIDE.findall(text))) == 4:
        text = " ".join(sides[side] for side in "SWNE")
    return [{"geo": {"box": text}}]


# By the name in lower case: the schema.org property, and how its values are read from the text.
_OF_TABLES: dict[str, tuple[str, Read]] = {
    "bounding box": ("spatialCoverage", _box),
    "datafile link": ("distribution", _links),
    "geographic bounding box": ("spatialCoverage", _box),
    "temporal extent": ("temporalCoverage", _as_given),
}
_OF_ROOT: dict[str, tuple[str, Read]] = _OF_TABLES | {
    "access constraints": ("conditionsOfAccess", _as_given),
    "alternate title": ("alternateName", _as_given),
    "conditions of access": ("conditionsOfAccess", _as_given),
    "creator organization": ("creator", _organisation),
    "distribution": ("distribution", _download),
    "doi": ("doi", _as_given),
    "edition": ("version", _as_given),
    "funded by": ("funder", _as_given),
    "funder": ("funder", _as_given),
    "keyword": ("keywords", _keywords),
    "keywords": ("keywords", _keywords),
    "landing page": ("url", _as_given),
    "language": ("inLanguage", _as_given),
    "licence": ("license", _as_given),
    "license": ("license", _as_given),
    "modified": ("dateModified", _as_given),
    "other identifiers": ("identifier", _listed),
    "publisher": ("publisher", _as_given),
    "source identifier": ("identifier", _as_given),
    "source url": ("mainEntityOfPage", _as_given),
    "spatial coverage": ("spatialCoverage", _as_given),
    "spatial extent": ("spatialCoverage", _as_given),
    "spatial resolution in meters": ("spatialResolutionInMeters", _as_given),
    "temporal coverage": ("temporalCoverage", _as_given),
    "url": ("mainEntityOfPage", _as_given),
    "version": ("version", _as_given),
}
# These are read only in the harvester's crates. In others such a comment may hold anything, even a
# private telephone number.
_OF_HARVESTERS_ROOT: dict[str, tuple[str, Read]] = _OF_ROOT | {
    "contact point": ("maintainer", _as_given),
    "custodian": ("maintainer", _organisation),
    "point of contact": ("maintainer", _organisation),
}


def in_comments(graph: Graph, root: Node) -> dict[str, list[Value]]:
    """By schema.org property, what the root's comments say."""
    found: defaultdict[str, list[Value]] = defaultdict(list)
    names = _OF_HARVESTERS_ROOT if _is_harvesters(graph) else _OF_ROOT
    # Sorted, because the order of a crate's comments must not change the result.
    for name, text in sorted(_comments(graph, root)):
        if known := names.get(name.lower()):
            found[known[0]] += known[1](text)
        elif term := _TERM.fullmatch(name):
            found["keywords"].append({"name": text, "url": term[1] if is_url(term[1]) else None})
    return found


def in_tables(graph: Graph) -> dict[str, list[Value]]:
    """By schema.org property, what the rows of studies and assays say of the whole dataset."""
    said: set[tuple[str, str]] = set()
    organisms: dict[str, Node] = {}
    for node in graph.by_id.values():
        kind = node.get("@type")
        if kind == "PropertyValue" and type(name := node.get("name")) is str:
            if name.lower() in _OF_TABLES:
                said.update((name, text) for text in graph.texts(node, "value"))
            elif name.lower() == "organism" and node.get("additionalType") == "CharacteristicValue":
                organisms[node["@id"]] = node
        elif kind == "LabProcess":
            said.update(_comments(graph, node))
    found: defaultdict[str, list[Value]] = defaultdict(list)
    for name, text in sorted(said):
        if known := _OF_TABLES.get(name.lower()):
            found[known[0]] += known[1](text)
    found["mainEntityOfPage"] = landing_page_in_tables(graph)
    found["about"] = [
        {"@type": "Taxon", "name": name, "url": graph.links(node, "valueReference")}
        for node in organisms.values()
        for name in graph.texts(node, "value")
    ]
    return found


def landing_page_in_tables(graph: Graph) -> list[Value]:
    """The landing page, which the harvester writes as a table's only output of type URI."""
    outputs = [node for node in graph.by_id.values() if node.get("@type") == "URI"]
    return list(graph.texts(outputs[0], "name")) if len(outputs) == 1 else []


def doi_of_own_publication(graph: Graph) -> str | None:
    texts = (text for one in own_publications(graph) for text in graph.texts(one, "identifier"))
    return next(filter(None, map(doi_in, texts)), None)


def own_publications(graph: Graph) -> list[Node]:
    """The publications that stand for the dataset itself.

    ISA has a cell for a DOI only in a publication, so the harvester lists the dataset as one.
    """
    root = graph.by_id[ROOT_ID]
    title = graph.text(root, "name")
    cited = graph.nodes(root, "citation") if title else []
    own = [one for one in cited if graph.text(one, "headline", "name") == title]
    return own if _is_harvesters(graph) else [one for one in own if not _is_paper(graph, one)]


def _is_paper(graph: Graph, publication: Node) -> bool:
    """Whether a publication with the dataset's title is a real paper, not the dataset itself.

    It is if it has an id as arcdock's pulls write it, a status or several identifiers, or if the
    crate has sample characteristics, which only a lab's ARC has.
    """
    id = id_of(publication)
    if id.startswith("#ScholarlyArticle-") or (id and not is_local(id)):
        return True
    if "creativeWorkStatus" in publication or len(graph.values(publication, "identifier")) > 1:
        return True
    return any(one.get("additionalType") == "CharacteristicValue" for one in graph.by_id.values())


def _is_harvesters(graph: Graph) -> bool:
    return not graph.by_id.keys().isdisjoint(_PROTOCOLS)


def _comments(graph: Graph, node: Node) -> Iterator[tuple[str, str]]:
    for comment in graph.nodes(node, "comment"):
        name = graph.text(comment, "name") or ""
        yield from ((name, text) for text in graph.texts(comment, "text"))
    for packed in graph.texts(node, "disambiguatingDescription"):
        if (comment_of_arctrl := unpacked_comment(packed)) and comment_of_arctrl[1]:
            yield comment_of_arctrl
