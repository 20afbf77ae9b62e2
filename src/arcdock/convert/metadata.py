"""People, publications, comments and terms, as arctrl's model has them."""

import re
from functools import cache
from typing import Any

from arcdock.convert import isa, names
from arcdock.convert.entities import as_json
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
_ORCID = re.compile("(?:[0-9]{4}-){3}[0-9]{3}[0-9X]")
_DOI = "http://purl.obolibrary.org/obo/OBI_0002110"
_PUBMED = "http://purl.obolibrary.org/obo/OBI_0001617"
_PUBLICATION_IDS = {"DOI": _DOI, "PubMedID": _PUBMED}


def _annotation(name: str | None, code: str | None) -> Any:
    return isa.Term(name) if code is None else isa.Term.from_term_annotation(code, name)


class Metadata:
    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._adjustments = reader.adjustments
        self.annotation = cache(_annotation)

    def accession(self, entity: Node, key: str) -> str | None:
        code = self._reader.text(entity, key)
        if code and len(code) > _MAX_ACCESSION:
            self._adjustments.add(
                "The {} of {} is too long for an accession; it was left out.", key, label_of(entity)
            )
            return None
        return code

    def term(self, entity: Node | None) -> Any:
        if entity is None:
            return None
        self._reader.expect_type(entity, "DefinedTerm")
        return self.annotation(self._reader.name(entity), self.accession(entity, "termCode"))

    def comments(self, owner: Node) -> list[Any]:
        comments = []
        for entity in self._reader.linked(owner, "comment"):
            self._reader.expect_type(entity, "Comment")
            if entity.keys() == {"name"}:
                entity = {"name": "Comment", "text": entity["name"]}
            comments.append(
                isa.Comment(self._reader.name(entity), self._reader.text(entity, "text"))
            )
        return comments

    def packed_comments(self, owner: Node) -> list[Any]:
        """Comments that arctrl packs into a string, where a quotation mark would end them."""
        comments = []
        for text in self._reader.texts(owner, "disambiguatingDescription"):
            found = _PACKED_COMMENT.fullmatch(text)
            name, value = (found["name"] or "", found["value"] or "") if found else ("Note", text)
            name, value = names.label(name).replace('"', "'"), value.replace('"', "'")
            if not found or (name, value) != (found["name"], found["value"] or ""):
                self._adjustments.add(
                    "The note {} of {} became the comment {}, with single quotation marks if any.",
                    text,
                    label_of(owner),
                    name,
                )
            comments.append(isa.Comment(name, value))
        return comments

    def person(self, entity: Node) -> Any:
        reader = self._reader
        reader.expect_type(entity, "Person")
        keys = ("givenName", "familyName", "additionalName", "email", "telephone", "faxNumber")
        given, family, *rest = (reader.text(entity, key) for key in keys)
        if given is None:
            family = family or reader.name(entity)
            self._adjustments.add(
                "{} has no given name; it is listed as {}.", label_of(entity), family
            )
        roles = [self.term(role) for role in reader.linked(entity, "jobTitle")]
        comments = self.packed_comments(entity)
        if type(address := entity.get("address")) is not str:
            place = reader.first_linked(entity, "address")
            address = place and self._in_one_cell(place, "PostalAddress", "name")
        employer = reader.first_linked(entity, "affiliation")
        affiliation = employer and self._in_one_cell(employer, "Organization", "name")
        orcid = (found := _ORCID.search(id_of(entity))) and found[0]
        return isa.Person(orcid, family, given, *rest, address, affiliation, roles, comments)

    def publication(self, entity: Node) -> Any:
        reader = self._reader
        reader.expect_type(entity, "ScholarlyArticle")
        ids = {"DOI": reader.text(entity, "sameAs"), "PubMedID": reader.text(entity, "url")}
        title, comments = reader.name(entity, "headline", "name"), self.comments(entity)
        status = self.term(reader.first_linked(entity, "creativeWorkStatus"))
        authors = ",".join(map(self._author, reader.linked(entity, "author")))
        ids |= self._publication_ids(entity)
        return isa.Publication(ids["PubMedID"], ids["DOI"], authors, title, status, comments)

    def _publication_ids(self, publication: Node) -> dict[str, str]:
        found: dict[str, Any] = {}
        for entity in self._reader.linked(publication, "identifier"):
            fields = self._reader.fields(entity, "name", "value", "propertyID")
            kind, value = fields.get("name") or "", fields.get("value")
            if value is None and kind.startswith(("10.", "https://doi.org/")):
                kind, value = "DOI", kind
            if kind in _PUBLICATION_IDS and value is not None and kind not in found:
                found[kind] = value
                if fields != {"name": kind, "value": value, "propertyID": _PUBLICATION_IDS[kind]}:
                    self._adjustments.add("{} was read as a {}.", label_of(entity), kind)
            elif value is not None or kind not in _PUBLICATION_IDS:
                self._reader.leave_out(publication, "identifier", entity)
        return found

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
