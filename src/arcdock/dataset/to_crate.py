"""Writes a dataset as an ARC RO-Crate. The same description always gives the same bytes."""

from collections import Counter, defaultdict
from collections.abc import Iterable

import msgspec

from arcdock.crate.nodes import ROOT_ID, Node
from arcdock.dataset.identifiers import DOI_RESOLVER, PUBMED, is_url, orcid_in
from arcdock.dataset.model import (
    Contact,
    CreativeWork,
    DataDownload,
    Dataset,
    Detail,
    Part,
    Thing,
)

_PROFILE = "https://w3id.org/ro/crate/1.2"
_CONTEXT = [
    f"{_PROFILE}/context",
    {
        "Sample": "https://bioschemas.org/Sample",
        "LabProcess": "https://bioschemas.org/LabProcess",
        "parameterValue": "https://bioschemas.org/properties/parameterValue",
        "columnIndex": "https://w3id.org/ro/terms/arc#columnIndex",
    },
]
_PUBLICATION_IDS = {
    "DOI": "http://purl.obolibrary.org/obo/OBI_0002110",
    "PubMedID": "http://purl.obolibrary.org/obo/OBI_0001617",
}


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
    others = [text for text in dataset.other_identifiers if text != dataset.identifier]
    coded = {term.name for term in dataset.terms}
    uncoded = [name for name in dataset.keywords if name not in coded]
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
        publisher=list(map(crate.thing, dataset.publisher)),
        funder=list(map(crate.thing, dataset.funder)),
        license=list(map(crate.licence, dataset.license)),
        keywords=[*uncoded, *map(crate.thing, dataset.terms)],
        spatialCoverage=list(map(crate.thing, dataset.spatial_coverage)),
        citation=list(map(crate.article, dataset.citation)),
        comment=crate.comments(
            [*(Detail("Other identifiers", text) for text in others), *dataset.details]
        ),
        **crate.files(dataset),
    )
    return msgspec.json.encode({"@context": _CONTEXT, "@graph": list(crate.nodes.values())})


def plain_properties(dataset: Dataset) -> Node:
    """Those whose values are no nodes, which a crate and a catalog write alike."""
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
        "conditionsOfAccess": dataset.conditions_of_access,
        "isAccessibleForFree": dataset.is_accessible_for_free,
    }


def stated(properties: Node) -> Node:
    return {key: value for key, value in properties.items() if value or value is False}


def _ref(id: str) -> Node:
    return {"@id": id}


def _by_label(details: Iterable[Detail]) -> dict[str, str]:
    texts: defaultdict[str, list[str]] = defaultdict(list)
    for label, text in dict.fromkeys(details):
        texts[label].append(text)
    return {label: "; ".join(values) for label, values in texts.items()}


class _Crate:
    def __init__(self) -> None:
        self.nodes: dict[str, Node] = {}
        self._references: dict[bytes, Node] = {}
        self._counts: Counter[str] = Counter()

    def add(self, kind: str, id: str | None = None, /, **properties: object) -> Node:
        """Gives a reference. What is added twice is one node."""
        content = msgspec.json.encode([kind, id, properties])
        if content not in self._references:
            self._references[content] = self._add_new(kind, id, **properties)
        return self._references[content]

    def _add_new(self, kind: str, id: str | None, /, **properties: object) -> Node:
        if id is None or id in self.nodes:
            self._counts[kind] += 1
            if kind in ("Person", "Organization"):
                properties["sameAs"] = id
            id = f"#{kind}-{self._counts[kind]}"
        self.nodes[id] = {"@id": id, "@type": kind, **stated(properties)}
        return _ref(id)

    def thing(self, thing: Thing) -> Node:
        return self._flattened(msgspec.to_builtins(thing))

    def _flattened(self, node: Node) -> Node:
        for key, values in node.items():
            if type(values) in (list, tuple):
                node[key] = [self._flattened(one) if type(one) is dict else one for one in values]
        return self.add(node.pop("@type"), node.pop("@id", None), **node)

    def comments(self, details: Iterable[Detail]) -> list[Node]:
        return [self.add("Comment", name=k, text=text) for k, text in _by_label(details).items()]

    def contact(self, contact: Contact) -> Node:
        """Always a new node: two people may have all in common that is known of them."""
        agent = msgspec.to_builtins(contact.agent)
        if agent["name"] == contact.email or orcid_in(agent["name"]):
            del agent["name"]  # It only stood in for one.
        agent["affiliation"] = list(map(self._flattened, agent.get("affiliation", ())))
        return self._add_new(
            agent.pop("@type"),
            agent.pop("@id", None),
            **agent,
            additionalName=contact.middle_name,
            email=contact.email,
            telephone=contact.telephone,
            faxNumber=contact.fax,
            address=contact.address,
            jobTitle=[self.add("DefinedTerm", name=role) for role in contact.roles],
            comment=self.comments(contact.details),
        )

    def licence(self, licence: CreativeWork) -> Node:
        lines = (licence.name, licence.url, *(text for _, text in licence.details))
        text = "".join(f"{line}\n" for line in lines if line)
        return self.add("CreativeWork", licence.url, name=licence.name, url=licence.url, text=text)

    def article(self, cited: CreativeWork) -> Node:
        ids = {
            "DOI": (cited.identifier or "").removeprefix(DOI_RESOLVER),
            "PubMedID": (cited.same_as or "").removeprefix(PUBMED),
        }
        return self.add(
            "ScholarlyArticle",
            headline=cited.name,
            identifier=[
                self.add("PropertyValue", name=kind, value=value, propertyID=_PUBLICATION_IDS[kind])
                for kind, value in ids.items()
                if value
            ],
            url=cited.url,
            author=[self.add(type(one).__name__, name=one.name) for one in cited.author],
            comment=self.comments(cited.details),
        )

    def files(self, dataset: Dataset) -> Node:
        """The distributions, and an assay whose table has a row for each."""
        if not dataset.distribution:
            return {}
        files = list(map(self._file, dataset.distribution))
        source = self.add("Sample", additionalType="Source", name=dataset.identifier)
        rows = [
            self.add("LabProcess", name="Distributions", object=source, result=f) for f in files
        ]
        assay = self._part("Assay", "assays", "distributions", name="Distributions", about=rows)
        # An investigation lists its assays through its studies.
        study = self._part("Study", "studies", "dataset", name=dataset.name, hasPart=[assay])
        return {"distribution": files, "hasPart": [study, assay]}

    def _part(self, kind: str, folder: str, identifier: str, **properties: object) -> Node:
        id = f"{folder}/{identifier}/"
        return self.add("Dataset", id, additionalType=kind, identifier=identifier, **properties)

    def _file(self, file: DataDownload) -> Node:
        url = file.content_url
        reference = self.add(
            "File",
            url if url and is_url(url) else None,  # No other text may pose as the root's id.
            name=file.name,
            description=file.description,
            contentUrl=url,
            encodingFormat=file.encoding_format,
            contentSize=file.content_size,
            comment=self.comments(file.details),
        )
        self.nodes[reference["@id"]]["@type"] = ["File", "DataDownload"]
        return reference
