"""Applies corrections to a crate. The conversion and the search index both read the result."""

import re
from collections.abc import Sequence

from arcdock.contracts.corrections import Correction, Field
from arcdock.crate.graph import Graph, id_of, unwrapped
from arcdock.crate.nodes import ROOT_ID, Node
from arcdock.crate.payload import RoCratePayload
from arcdock.dataset.harvester import doi_of_own_publication, in_comments, own_publications
from arcdock.dataset.identifiers import doi_in, doi_url
from arcdock.dataset.keywords import split_at_semicolons
from arcdock.dataset.model import CorrectionComment

# The root's properties that can hold each field. A correction is written to the first.
_PROPERTIES = {
    Field.TITLE: ("name",),
    Field.DESCRIPTION: ("description",),
    Field.LICENSE: ("license",),
    Field.KEYWORDS: ("keywords",),
    Field.DOI: ("doi",),
    Field.URL: ("url", "mainEntityOfPage"),
    Field.PLACE: ("spatialCoverage", "spatial"),
    Field.PERIOD: ("temporalCoverage", "temporal"),
}
_LISTS = (Field.KEYWORDS, Field.PLACE, Field.PERIOD)
# A person who has signed in is known as "Name (account)".
_ACCOUNT = re.compile(r" \([^()]*\)\Z")


def corrected(crate: RoCratePayload, corrections: Sequence[Correction]) -> RoCratePayload:
    """A copy of the crate, with the corrections in its root.

    What a correction replaces moves to a property such as `licenseAsSent`. That never reaches a
    `Dataset`, and the workbooks keep it as a comment.
    """
    if not corrections:
        return crate
    graph = Graph(crate.graph, context=crate.context or {})
    root = dict(graph.by_id[ROOT_ID])
    for one in corrections:
        keys = _PROPERTIES[one.field]
        sent = [root.pop(key) for key in keys if key in root]
        comments = unwrapped(root.get("comment"))
        sent += _taken(root, "comment", [each for each in comments if _says(graph, each, keys)])
        if one.field is Field.DOI:
            sent += _taken(root, "citation", _references_to(graph, root, own_publications(graph)))
        root[f"{one.field}AsSent"] = sent
        root |= property_of(one.field, one.value)
    marks = [
        {"@type": "Comment", "name": f"Correction of {mark.about}", "text": mark.sentence}
        for mark in marks_of(corrections)
    ]
    root["comment"] = [*unwrapped(root.get("comment")), *marks]
    if "titleAsSent" in root and "doi" not in root:
        _keep_doi(graph, root)
    others = [node for node in crate.graph if id_of(node) != ROOT_ID]
    return RoCratePayload.model_construct(context=crate.context, graph=[root, *others])


def property_of(field: Field, value: str) -> Node:
    """The corrected value as a schema.org property."""
    return {_PROPERTIES[field][0]: split_at_semicolons(value) if field in _LISTS else value}


def marks_of(corrections: Sequence[Correction]) -> tuple[CorrectionComment, ...]:
    """The corrections as they are published: without the author's account or the time of day."""
    return tuple(
        CorrectionComment(
            one.field.value,
            one.timestamp.date().isoformat(),
            one.client_id and _ACCOUNT.sub("", one.client_id),
            one.reason,
        )
        for one in corrections
    )


def _says(graph: Graph, comment: object, keys: tuple[str, ...]) -> bool:
    return not in_comments(graph, {"comment": comment}).keys().isdisjoint(keys)


def _references_to(graph: Graph, root: Node, works: list[Node]) -> list[object]:
    cited = unwrapped(root.get("citation"))
    return [one for one in cited if type(one) is dict and graph.resolved(one) in works]


def _taken(root: Node, key: str, values: list[object]) -> list[object]:
    """Removes the values from the root's property, and returns them."""
    if values:
        taken = set(map(id, values))
        root[key] = [one for one in unwrapped(root[key]) if id(one) not in taken]
    return values


def _keep_doi(graph: Graph, root: Node) -> None:
    """Keeps a DOI that only a publication with the dataset's title gives, by adding it to `sameAs`.

    Once the title is corrected, that publication no longer matches, and the DOI would be lost.
    """
    links = graph.texts(root, "sameAs", "url")
    if (doi := doi_of_own_publication(graph)) and not any(map(doi_in, links)):
        root["sameAs"] = [*unwrapped(root.get("sameAs")), doi_url(doi)]
