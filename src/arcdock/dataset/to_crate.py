"""Writes a dataset as an ARC RO-Crate. The same description always gives the same bytes."""

from collections import Counter
from collections.abc import Sequence

import msgspec

from arcdock.crate.payload import ROOT_ID, Node
from arcdock.dataset.identifiers import is_url
from arcdock.dataset.model import Agent, CreativeWork, DataDownload, Dataset, Person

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
_DOI = "http://purl.obolibrary.org/obo/OBI_0002110"


def crate_of(dataset: Dataset, other_identifiers: Sequence[str] = ()) -> bytes:
    crate = _Crate()
    crate.add("CreativeWork", "ro-crate-metadata.json", conformsTo=_ref(_PROFILE), about=_ref("./"))
    roles = {
        "author": dataset.creator,
        "contributor": dataset.contributor,
        "contact": dataset.maintainer,
    }
    # ISA has no field for these, so comments carry them into the workbook.
    remarks = {
        "Keywords": dataset.keywords,
        "License": [licence.url or licence.name for licence in dataset.license],
        "Publisher": [agent.name for agent in dataset.publisher],
        "URL": [dataset.url],
        "Version": [dataset.version],
        "Other identifiers": [*other_identifiers, *dataset.same_as],
    }
    people = {role: [crate.agent(one, roles) for one in agents] for role, agents in roles.items()}
    authors = {one["@id"] for one in people["author"]}
    others = dict.fromkeys(one["@id"] for one in people["contributor"] + people["contact"])
    crate.add(
        "Dataset",
        ROOT_ID,
        additionalType="Investigation",
        identifier=dataset.identifier,
        name=dataset.name,
        description=dataset.description,
        url=dataset.url,
        version=dataset.version,
        sameAs=list(dataset.same_as),
        dateCreated=dataset.date_created,
        datePublished=dataset.date_published,
        dateModified=dataset.date_modified,
        # ISA takes its contacts from `creator` alone, and tells them apart by their roles.
        creator=people["author"] + [_ref(id) for id in others if id not in authors],
        author=people["author"],
        contributor=people["contributor"],
        maintainer=people["contact"],
        publisher=[crate.agent(one, {}) for one in dataset.publisher],
        license=[crate.licence(one) for one in dataset.license],
        keywords=list(dataset.keywords),
        citation=[crate.article(one) for one in dataset.citation],
        comment=[
            crate.add("Comment", name=name, text=text)
            for name, values in remarks.items()
            if (text := "; ".join(filter(None, values)))
        ],
        **crate.files(dataset),
    )
    return msgspec.json.encode({"@context": _CONTEXT, "@graph": list(crate.nodes.values())})


def _ref(id: str) -> Node:
    return {"@id": id}


class _Crate:
    def __init__(self) -> None:
        self.nodes: dict[str, Node] = {}
        self._references: dict[bytes, Node] = {}
        self._counts: Counter[str] = Counter()
        self._members: dict[str, frozenset[Agent]] = {}

    def add(self, kind: str, id: str | None = None, /, **properties: object) -> Node:
        """Gives a reference. What is added twice is one node."""
        node = {"@type": kind, **{key: value for key, value in properties.items() if value}}
        content = msgspec.json.encode([id, node])
        if content not in self._references:
            if id is None or id in self.nodes:
                self._counts[kind] += 1
                id = f"#{kind}-{self._counts[kind]}"
            self.nodes[id] = {"@id": id, **node}
            self._references[content] = _ref(id)
        return self._references[content]

    def agent(self, agent: Agent, roles: dict[str, tuple[Agent, ...]]) -> Node:
        for role in roles.keys() - self._members.keys():
            self._members[role] = frozenset(roles[role])
        titles = [self.add("DefinedTerm", name=r) for r in roles if agent in self._members[r]]
        if not isinstance(agent, Person):
            return self.add("Organization", name=agent.name, jobTitle=titles)
        employers = "; ".join(one.name for one in agent.affiliation)  # ISA has one cell for them.
        return self.add(
            "Person",
            agent.orcid,
            name=agent.name,
            givenName=agent.given_name,
            familyName=agent.family_name,
            email=agent.email,
            affiliation=employers and self.add("Organization", name=employers),
            jobTitle=titles,
        )

    def licence(self, licence: CreativeWork) -> Node:
        text = "".join(f"{line}\n" for line in (licence.name, licence.url) if line)
        return self.add("CreativeWork", licence.url, name=licence.name, url=licence.url, text=text)

    def article(self, cited: CreativeWork) -> Node:
        doi = cited.identifier and cited.identifier.removeprefix("https://doi.org/")
        return self.add(
            "ScholarlyArticle",
            headline=cited.name or cited.url or cited.identifier,
            identifier=doi and self.add("PropertyValue", name="DOI", value=doi, propertyID=_DOI),
            url=cited.url,
            # With more than a name, arctrl would write JSON into the cell.
            author=[self.add("Person", name=author.name) for author in cited.author],
            comment=cited.url and not doi and [self.add("Comment", name="URL", text=cited.url)],
        )

    def files(self, dataset: Dataset) -> dict[str, object]:
        """The distributions, and an assay whose table has a row for each."""
        if not dataset.distribution:
            return {}
        files = [self._file(one) for one in dataset.distribution]
        source = self.add("Sample", additionalType="Source", name=dataset.identifier)
        rows = [
            self.add(
                "LabProcess",
                name="Distributions",
                object=source,
                result=self._data(one),
                parameterValue=self._parameters(one),
            )
            for one in dataset.distribution
        ]
        assay = self.add(
            "Dataset",
            "assays/distributions/",
            additionalType="Assay",
            identifier="distributions",
            name="Distributions",
            about=rows,
        )
        return {"distribution": files, "hasPart": [assay]}

    def _file(self, file: DataDownload) -> Node:
        return self.add(
            "DataDownload",
            name=file.name,
            description=file.description,
            contentUrl=file.content_url,
            encodingFormat=file.encoding_format,
            contentSize=file.content_size,
        )

    def _data(self, file: DataDownload) -> Node:
        name = file.content_url or file.name or "No address given"
        id = name if is_url(name) else None  # No other text may pose as the root's id.
        return self.add("File", id, name=name, encodingFormat=file.encoding_format)

    def _parameters(self, file: DataDownload) -> list[Node]:
        cells = {"Name": file.name, "Description": file.description, "Size": file.content_size}
        return [
            self.add(
                "PropertyValue",
                additionalType="ParameterValue",
                name=name,
                value=value,
                columnIndex=str(column),
            )
            for column, (name, value) in enumerate(cells.items())
            if value
        ]
