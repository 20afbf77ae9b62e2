"""Writes a dataset as an ARC RO-Crate. The same description always gives the same bytes."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import starmap
from urllib.parse import quote

import msgspec
from msgspec import Struct

from arcdock.crate.nodes import ROOT_ID, Node
from arcdock.dataset.identifiers import DOI_RESOLVER, PUBMED, is_url, orcid_in
from arcdock.dataset.model import (
    Agent,
    Contact,
    CreativeWork,
    DataDownload,
    Dataset,
    Detail,
    Part,
)

_PROFILE = "https://w3id.org/ro/crate/1.2"
BIOSCHEMAS = {
    "Sample": "https://bioschemas.org/Sample",
    "BioSample": "https://bioschemas.org/BioSample",
    "LabProcess": "https://bioschemas.org/LabProcess",
    "LabProtocol": "https://bioschemas.org/LabProtocol",
    "executesLabProtocol": "https://bioschemas.org/properties/executesLabProtocol",
    "intendedUse": "https://bioschemas.org/properties/intendedUse",
    "parameterValue": "https://bioschemas.org/properties/parameterValue",
}
_CONTEXT = [
    f"{_PROFILE}/context",
    BIOSCHEMAS | {"columnIndex": "https://w3id.org/ro/terms/arc#columnIndex"},
]
_PUBLICATION_IDS = {
    "DOI": "http://purl.obolibrary.org/obo/OBI_0002110",
    "PubMedID": "http://purl.obolibrary.org/obo/OBI_0001617",
}
# A generated id includes the first of these properties that the node has.
_NAMING = ("name", "headline", "givenName", "contentUrl", "url", "identifier")
# Nodes of these types are never merged: two samples may have the same description.
_COUNTED = frozenset({"BioSample", "Sample", "Place", "Product", "Thing", "LabProcess"})
_NOT_IN_ID = re.compile(r"[^\w.-]+")
_NOT_IN_URI = re.compile(r'[\s"<>\\^`{|}]|%(?![0-9A-Fa-f]{2})')
_OWN_URI = "arcp://name,arcdock/"
_NAME_LENGTH, _DIGEST_LENGTH = 60, 8


def crate_of(dataset: Dataset) -> bytes:
    crate = _Crate()
    crate.add(
        "CreativeWork",
        "ro-crate-metadata.json",
        conformsTo=_ref(_PROFILE),
        about=_ref(ROOT_ID),
        correction=dataset.notes,
    )
    contacts = [(one.parts, crate.contact(one)) for one in dataset.contacts]
    by_part = {part: [ref for parts, ref in contacts if part in parts] for part in Part}
    coded = {term.name for term in dataset.terms}
    uncoded = [name for name in dataset.keywords if name not in coded]
    things = {
        "publisher": dataset.publisher,
        "funder": dataset.funder,
        "spatialCoverage": dataset.spatial_coverage,
        **linked_properties(dataset),
    }
    files, parts = crate.files(dataset)
    linked = {key: list(map(crate.thing, values)) for key, values in things.items()}
    linked["hasPart"] += parts
    crate.add(
        "Dataset",
        ROOT_ID,
        additionalType="Investigation",
        **plain_properties(dataset),
        # ISA takes its contacts from `creator` alone, and tells them apart by their roles.
        creator=[ref for _, ref in contacts],
        author=by_part[Part.CREATOR],
        contributor=by_part[Part.CONTRIBUTOR],
        maintainer=by_part[Part.MAINTAINER],
        license=list(map(crate.licence, dataset.license)),
        keywords=[*uncoded, *map(crate.thing, dataset.terms)],
        citation=list(map(crate.article, dataset.citation)),
        distribution=files,
        **linked,
        comment=crate.comments(_in_comments(dataset)),
    )
    return msgspec.json.encode({"@context": _CONTEXT, "@graph": list(crate.nodes.values())})


def linked_properties(dataset: Dataset) -> dict[str, tuple[Struct, ...]]:
    """The properties whose values are nodes, and which a crate and a catalog write alike."""
    return {
        "about": dataset.about,
        "variableMeasured": dataset.variable_measured,
        "includedInDataCatalog": dataset.included_in_data_catalog,
        "hasPart": dataset.has_part,
        "isPartOf": dataset.is_part_of,
        "isBasedOn": dataset.is_based_on,
    }


def plain_properties(dataset: Dataset) -> Node:
    """The properties whose values are plain, which a crate and a catalog write alike."""
    return {
        "identifier": dataset.identifier,
        "name": dataset.name,
        "alternateName": dataset.alternate_name,
        "description": dataset.description,
        "url": dataset.url,
        "sameAs": dataset.same_as,
        "version": dataset.version,
        "inLanguage": dataset.in_language,
        "dateCreated": dataset.date_created,
        "datePublished": dataset.date_published,
        "dateModified": dataset.date_modified,
        "temporalCoverage": dataset.temporal_coverage,
        "encodingFormat": dataset.encoding_format,
        "conditionsOfAccess": dataset.conditions_of_access,
        "isAccessibleForFree": dataset.is_accessible_for_free,
    }


def stated(properties: Node) -> Node:
    return {key: value for key, value in properties.items() if value or value is False}


def _ref(id: str) -> Node:
    return {"@id": id}


def _in_comments(dataset: Dataset) -> list[Detail]:
    """The values that go into the root's comments.

    The root's `identifier` must hold only the ARC's, and RO-Crate has no term for a resolution.
    """
    others = [text for text in dataset.other_identifiers if text != dataset.identifier]
    fields = [
        *(Detail("Other identifiers", text) for text in others),
        Detail("DOI", dataset.doi or ""),
        Detail("Spatial resolution in meters", dataset.spatial_resolution_in_meters or ""),
    ]
    return [*(one for one in fields if one.text), *dataset.details]


def _by_label(details: Iterable[Detail]) -> dict[str, str]:
    texts: defaultdict[str, list[str]] = defaultdict(list)
    for label, text in dict.fromkeys(details):
        texts[label].append(text)
    return {label: "; ".join(values) for label, values in texts.items()}


def _as_uri(text: str) -> str | None:
    """A URL as a node's id. Any other text gives None, since it might pose as the root's id."""
    return _NOT_IN_URI.sub(lambda found: quote(found[0]), text) if is_url(text) else None


def _name_in(properties: Node) -> str:
    return next((text for key in _NAMING if type(text := properties.get(key)) is str), "")


class _Crate:
    """Collects a crate's nodes. Ids come from a node's content, so editing one renames no other."""

    def __init__(self) -> None:
        self.nodes: dict[str, Node] = {}
        self._references: dict[bytes, Node] = {}
        self._twins: Counter[str] = Counter()

    def add(self, kind: str, id: str | None = None, /, **properties: object) -> Node:
        """Adds a node and returns a reference to it. Equal nodes are added only once."""
        content = msgspec.json.encode([kind, id, properties])
        if content not in self._references:
            self._references[content] = self._add_new(kind, id, properties)
        return self._references[content]

    def _add_new(self, kind: str, id: str | None, properties: Node) -> Node:
        if id is None or id in self.nodes:
            if kind != "CreativeWork" and not properties.get("contentUrl"):
                properties["sameAs"] = id
            id = self._unused_id(f"#{kind}", _name_in(properties), properties)
        self.nodes[id] = {"@id": id, "@type": kind, **stated(properties)}
        return _ref(id)

    def _unused_id(self, start: str, name: str, properties: Node) -> str:
        """A free id made of the name. A digest tells namesakes apart, and a number equal nodes."""
        id = f"{start}-{_NOT_IN_ID.sub('_', name[:_NAME_LENGTH])}"
        if not name or len(name) > _NAME_LENGTH or id in self.nodes:
            content = name if name and id not in self.nodes else properties
            digest = hashlib.sha256(msgspec.json.encode(content)).hexdigest()[:_DIGEST_LENGTH]
            id = f"{id.removesuffix('-')}-{digest}"
        while id in self.nodes:
            self._twins[id] += 1
            id = f"{id}-{self._twins[id] + 1}"
        return id

    def thing(self, thing: Struct) -> Node:
        return self._flattened(msgspec.to_builtins(thing))

    def _flattened(self, node: Node) -> Node:
        kind, id, details = node.pop("@type"), node.pop("@id", None), node.pop("details", ())
        for key, held in node.items():
            if type(held) in (list, tuple):
                node[key] = [self._flattened(one) if type(one) is dict else one for one in held]
            elif type(held) is dict:
                node[key] = self._flattened(held)
        node["comment"] = self.comments(starmap(Detail, details), _name_in(node) or kind)
        if kind in _COUNTED:
            return self._add_new(kind, id, node)
        return self.add(kind, id, **node)

    def comments(self, details: Iterable[Detail], owner: str = "") -> list[Node]:
        """`owner` is the name of the node that has them, unless that is the root."""
        found = []
        for label, text in _by_label(details).items():
            properties = {"name": label, "text": text}
            id = self._unused_id("#Comment", f"{owner} {label}".lstrip(), properties)
            found.append(self._add_new("Comment", id, properties))
        return found

    def contact(self, contact: Contact) -> Node:
        """Adds a contact. It is never merged, since two people may have the same description."""
        agent = msgspec.to_builtins(contact.agent)
        if agent["name"] == contact.email or orcid_in(agent["name"]):
            del agent["name"]  # It only stood in for a name.
        agent |= {
            "affiliation": list(map(self._flattened, agent.get("affiliation", ()))),
            "additionalName": contact.middle_name,
            "email": contact.email,
            "telephone": contact.telephone,
            "faxNumber": contact.fax,
            "address": contact.address,
            "jobTitle": list(map(self.thing, contact.roles)),
            "comment": self.comments(contact.details, agent.get("name", "Contact")),
        }
        return self._add_new(agent.pop("@type"), agent.pop("@id", None), agent)

    def licence(self, licence: CreativeWork) -> Node:
        lines = (licence.name, licence.url, *(text for _, text in licence.details))
        text = "".join(f"{line}\n" for line in lines if line)
        return self.add(
            "CreativeWork",
            _as_uri(licence.url or ""),
            name=licence.name,
            url=licence.url,
            text=text,
        )

    def article(self, cited: CreativeWork) -> Node:
        ids = {
            "DOI": (cited.identifier or "").removeprefix(DOI_RESOLVER),
            "PubMedID": (cited.same_as or "").removeprefix(PUBMED),
        }
        name = ids["DOI"] or cited.name or cited.url or ""
        properties = {
            "headline": cited.name,
            "identifier": [self._identifier(kind, value) for kind, value in ids.items() if value],
            "url": cited.url,
            "author": [self._cited_author(one) for one in cited.author],
            "comment": self.comments(cited.details, name or "Citation"),
        }
        # RO-Crate demands an absolute URI as a citation's id. The `arcp` scheme gives one that does
        # not pretend to be a web address.
        id = _as_uri(cited.identifier or cited.same_as or cited.url or "")
        if not id or id in self.nodes:
            id = self._unused_id(f"{_OWN_URI}Citation", name, properties)
        return self._add_new("ScholarlyArticle", id, properties)

    def _cited_author(self, author: Agent) -> Node:
        """Adds a cited author, with an id that no contact of the same name can have."""
        kind, id = type(author).__name__, f"#Author-{_NOT_IN_ID.sub('_', author.name)}"
        node = {"@id": id, "@type": kind, "name": author.name}
        if self.nodes.setdefault(id, node) == node:
            return _ref(id)
        return self.add(kind, name=author.name)

    def _identifier(self, kind: str, value: str) -> Node:
        properties = {"name": kind, "value": value, "propertyID": _PUBLICATION_IDS[kind]}
        return self._add_named("PropertyValue", f"{kind} {value}", properties)

    def _add_named(self, kind: str, name: str, properties: Node) -> Node:
        return self._add_new(kind, self._unused_id(f"#{kind}", name, properties), properties)

    def files(self, dataset: Dataset) -> tuple[list[Node], list[Node]]:
        """The distributions; and a study with an assay whose table has a row for each."""
        if not dataset.distribution:
            return [], []
        files = list(map(self._file, dataset.distribution))
        source = self.add("Sample", additionalType="Source", name=dataset.identifier)
        rows = [
            self._add_named(
                "LabProcess",
                file["@id"].lstrip("#"),
                {"name": "Distributions", "object": source, "result": file},
            )
            for file in files
        ]
        # RO-Crate demands that `hasPart` leads from the root to each file.
        assay = self._part(
            "Assay", "assays", "distributions", name="Distributions", about=rows, hasPart=files
        )
        # An investigation lists its assays through its studies.
        study = self._part("Study", "studies", "dataset", name=dataset.name, hasPart=[assay])
        return files, [study, assay]

    def _part(self, kind: str, folder: str, identifier: str, **properties: object) -> Node:
        id = f"{folder}/{identifier}/"
        return self.add("Dataset", id, additionalType=kind, identifier=identifier, **properties)

    def _file(self, file: DataDownload) -> Node:
        url = file.content_url
        reference = self.add(
            "File",
            _as_uri(url or ""),
            name=file.name,
            description=file.description,
            contentUrl=url,
            encodingFormat=file.encoding_format,
            contentSize=file.content_size,
            comment=self.comments(file.details, file.name or url or "File"),
        )
        self.nodes[reference["@id"]]["@type"] = ["File", "DataDownload"]
        return reference
