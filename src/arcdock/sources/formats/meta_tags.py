"""Reads a page's meta tags: Dublin Core, and Highwire's `citation_`."""

import re
from collections import defaultdict
from collections.abc import Iterable

from arcdock.crate.nodes import Node
from arcdock.dataset.identifiers import doi_in
from arcdock.dataset.kinds import is_other_work
from arcdock.dataset.text import words_of
from arcdock.sources.formats.fields import coverage, identifiers, is_licence, texts

_DUBLIN_CORE = re.compile(r"\A(?:dc|dcterms|dct)[.:]")
_DATA = re.compile(r"data.?set|research.?data|forschungsdaten|datensatz|\bdata\b", re.IGNORECASE)
_OF_A_TEXT = re.compile(r"citation_(?:journal|conference|dissertation|inbook|is[bs]n|technical)")
_ACCESS = re.compile(r"\S*(?:open|closed|restricted|embargoed) ?access", re.IGNORECASE)
# Each property comes from the first of its tags that the page has: the two sets repeat each other.
_TAGS = {
    "name": ("dc.title", "citation_title"),
    "alternateName": ("dc.alternative", "dc.title.alternative"),
    "description": (
        "dc.description",
        "dc.abstract",
        "dc.description.abstract",
        "citation_abstract",
    ),
    "url": ("citation_public_url", "citation_abstract_html_url"),
    "contributor": ("dc.contributor",),
    "publisher": ("dc.publisher", "citation_publisher"),
    "datePublished": (
        "dc.issued",
        "dc.date.issued",
        "citation_publication_date",
        "citation_date",
        "dc.date",
        "citation_online_date",
    ),
    "dateCreated": ("dc.created", "dc.date.created"),
    "dateModified": ("dc.modified", "dc.date.modified"),
    "keywords": ("dc.subject", "citation_keywords"),
    "inLanguage": ("dc.language", "citation_language"),
    "license": ("dc.license", "dc.rights.license"),
    "conditionsOfAccess": ("dc.accessrights",),
    "encodingFormat": ("dc.format",),
    "spatialCoverage": ("dc.spatial", "dc.coverage.spatial"),
    "temporalCoverage": ("dc.temporal", "dc.coverage.temporal"),
    "isPartOf": ("dc.ispartof", "dc.relation.ispartof"),
    "isBasedOn": ("dc.source",),
}
_IDENTIFIERS = ("citation_doi", "dc.identifier", "dc.identifier.doi", "dc.identifier.uri")
_OF_AN_AUTHOR = {
    "citation_author_institution": "affiliation",
    "citation_author_orcid": "identifier",
    "citation_author_email": "email",
}
# Tags that are read in other ways than through `_TAGS`.
_READ = {*_IDENTIFIERS, *_OF_AN_AUTHOR, "dc.type", "dc.creator", "citation_author"}


def dataset_in(tags: Iterable[tuple[str, str]], *, needs_type: bool) -> Node | None:
    """The dataset that the tags describe, if any. `tags` are (name, content), in the
    page's order."""
    values: defaultdict[str, list[str]] = defaultdict(list)
    authors: list[Node] = []
    for written, content in tags:
        name = _DUBLIN_CORE.sub("dc.", written.strip().lower())
        if not (content := content.strip()) or not name.startswith(("dc.", "citation_")):
            continue
        values[name].append(content)
        if name == "citation_author":
            authors.append({"name": content})
        elif name in _OF_AN_AUTHOR and authors:
            authors[-1].setdefault(_OF_AN_AUTHOR[name], []).append(content)

    dataset: Node = {"@type": "Dataset"}
    titles = [text for tag in _TAGS["name"] for text in values.get(tag, ())]
    stated = [text for tag in _IDENTIFIERS for text in values.get(tag, ())]
    dataset["identifier"] = []
    for term, value in identifiers(stated, titles):
        dataset.setdefault(term, []).extend(texts(value))
    for term, text in coverage(values.pop("dc.coverage", [])):
        values[_TAGS[term][0]].append(text)
    for tag in ("dc.rights.uri", "dc.rights"):
        if "dc.license" not in values and (
            granted := list(filter(is_licence, values.get(tag, ())))
        ):
            values["dc.license"] = granted
            values[tag] = [text for text in values[tag] if text not in granted]
    creators = values.get("dc.creator", [])
    dataset["creator"], others = authors, creators
    if len(creators) > len(authors):
        dataset["creator"], others = creators, texts(authors)
    named = words_of(" ".join(texts(dataset["creator"])))
    dataset["author"] = [name for name in others if named.isdisjoint(words_of(name))]
    if access := [text for text in values.get("dc.rights", ()) if _ACCESS.fullmatch(text)]:
        values["dc.accessrights"] += access
        values["dc.rights"] = [text for text in values["dc.rights"] if text not in access]
    taken = [dataset["identifier"]]
    for term, names in _TAGS.items():
        if name := next((name for name in names if values.get(name)), ""):
            dataset[term] = values[name]
            taken.append(values[name])
    dataset |= {tag: given for tag, given in values.items() if not (tag in _READ or given in taken)}
    return dataset if "name" in dataset and _is_dataset(values, dataset, needs_type) else None


def _is_dataset(values: dict[str, list[str]], dataset: Node, needs_type: bool) -> bool:
    """Whether the tags show a dataset. A title and an author do not: many sites tag every page."""
    if "dc.type" in values or needs_type:
        types = values.get("dc.type", [])
        return any(map(_DATA.search, types)) and not is_other_work(types)
    is_citable = any(map(doi_in, dataset["identifier"])) or "citation_title" in values
    return is_citable and not any(map(_OF_A_TEXT.match, values))
