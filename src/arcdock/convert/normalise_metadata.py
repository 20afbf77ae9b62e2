"""People, publications, comments and terms, in the form that arctrl's mapping reads."""

import re
from typing import Any

from arcdock.convert import names
from arcdock.convert.entities import as_json
from arcdock.convert.nodes import LinkedNode
from arcdock.convert.reading import Reader, label_of
from arcdock.crate.graph import id_of, unwrapped
from arcdock.crate.payload import Node

# arctrl's patterns for accessions take time that grows with the square of the length.
_MAX_ACCESSION = 500
_PACKED_COMMENT = re.compile(
    r'Comment \{(?:Name = "(?P<name>.*?)"(?=, Value = "|\}$))?(?:, )?'
    r'(?:Value = "(?P<value>.*)")?\}',
    re.DOTALL,
)
_DOI = "http://purl.obolibrary.org/obo/OBI_0002110"
_PUBMED = "http://purl.obolibrary.org/obo/OBI_0001617"
_PUBLICATION_IDS = {"DOI": _DOI, "PubMedID": _PUBMED}


class Metadata:
    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._adjustments = reader.adjustments

    def accession(self, entity: Node, key: str) -> str | None:
        code = self._reader.text(entity, key)
        if code and len(code) > _MAX_ACCESSION:
            self._adjustments.add(
                "The {} of {} is too long for an accession; it was left out.", key, label_of(entity)
            )
            return None
        return code

    def term(self, entity: Node | None) -> LinkedNode | None:
        if entity is None:
            return None
        self._reader.expect_type(entity, "DefinedTerm")
        name, code = self._reader.name(entity), self.accession(entity, "termCode")
        return LinkedNode(["DefinedTerm"], {"name": name, "termCode": code})

    def comments(self, owner: Node) -> list[LinkedNode]:
        comments = []
        for entity in self._reader.linked(owner, "comment"):
            self._reader.expect_type(entity, "Comment")
            if entity.keys() == {"name"}:
                entity = {"name": "Comment", "text": entity["name"]}
            fields = {"name": self._reader.name(entity), "text": self._reader.text(entity, "text")}
            comments.append(LinkedNode(["Comment"], fields))
        return comments

    def packed_comments(self, owner: Node) -> list[str]:
        """Comments that arctrl packs into a string, where a quotation mark would end them."""
        comments = []
        for text in self._reader.texts(owner, "disambiguatingDescription"):
            found = _PACKED_COMMENT.fullmatch(text)
            name, value = (found["name"] or "", found["value"] or "") if found else ("Note", text)
            name, value = names.label(name).replace('"', "'"), value.replace('"', "'")
            packed = f'Comment {{Name = "{name}", Value = "{value}"}}'
            if not found or (name, value) != (found["name"], found["value"] or ""):
                self._adjustments.add(
                    "The note {} of {} became the comment {}, with single quotation marks if any.",
                    text,
                    label_of(owner),
                    name,
                )
            comments.append(packed)
        return comments

    def person(self, entity: Node) -> LinkedNode:
        reader = self._reader
        reader.expect_type(entity, "Person")
        fields = reader.fields(
            entity, "givenName", "familyName", "additionalName", "email", "telephone", "faxNumber"
        )
        if fields.get("givenName") is None:
            fields["givenName"] = ""
            fields["familyName"] = fields.get("familyName") or reader.name(entity)
            self._adjustments.add(
                "{} has no given name; it is listed as {}.", label_of(entity), fields["familyName"]
            )
        fields["jobTitle"] = [self.term(role) for role in reader.linked(entity, "jobTitle")]
        fields["disambiguatingDescription"] = self.packed_comments(entity)
        if type(address := entity.get("address")) is str:
            fields["address"] = address
        elif place := reader.first_linked(entity, "address"):
            fields["address"] = self._in_one_cell(place, "PostalAddress", "name")
        if employer := reader.first_linked(entity, "affiliation"):
            name = self._in_one_cell(employer, "Organization", "name")
            fields["affiliation"] = LinkedNode(["Organization"], {"name": name})
        return LinkedNode(["Person"], fields, id=id_of(entity))

    def publication(self, entity: Node) -> LinkedNode:
        reader = self._reader
        reader.expect_type(entity, "ScholarlyArticle")
        fields = reader.fields(entity, "sameAs", "url")
        fields["headline"] = reader.name(entity, "headline", "name")
        fields["comment"] = self.comments(entity)
        fields["creativeWorkStatus"] = self.term(reader.first_linked(entity, "creativeWorkStatus"))
        fields["author"] = [
            LinkedNode(["Person"], {"givenName": self._author(author)})
            for author in reader.linked(entity, "author")
        ]
        fields["identifier"] = self._publication_ids(entity)
        return LinkedNode(["ScholarlyArticle"], fields)

    def _publication_ids(self, publication: Node) -> list[LinkedNode]:
        found: dict[str, Any] = {}
        for entity in self._reader.linked(publication, "identifier"):
            fields = self._reader.fields(entity, "name", "value", "propertyID")
            kind, value = fields.get("name") or "", fields.get("value")
            if value is None and kind.startswith(("10.", "https://doi.org/")):
                kind, value = "DOI", kind
            if kind in _PUBLICATION_IDS and value is not None and kind not in found:
                found[kind] = {"name": kind, "value": value, "propertyID": _PUBLICATION_IDS[kind]}
                if found[kind] != fields:
                    self._adjustments.add("{} was read as a {}.", label_of(entity), kind)
            elif value is not None or kind not in _PUBLICATION_IDS:
                self._reader.leave_out(publication, "identifier", entity)
        return [LinkedNode(["PropertyValue"], fields) for fields in found.values()]

    def _author(self, entity: Node) -> str:
        if "givenName" not in entity:
            self._adjustments.add("The author {} has no given name but is kept.", label_of(entity))
        return self._in_one_cell(entity, "Person", "givenName")

    def _in_one_cell(self, entity: Node, kind: str, key: str) -> str:
        """As arctrl has it: the name if there is nothing else, or else the entity as JSON."""
        self._reader.expect_type(entity, kind)
        said = entity.keys() - {"@id", "@type"}
        if said in ({key}, {"name"}):
            return self._reader.name(entity, said.pop())
        filled = {name: value for name, value in entity.items() if value is not None}
        if len(types := unwrapped(entity.get("@type"))) == 1:
            filled["@type"] = types[0]
        return as_json(filled)
