"""Ontology terms, with the accession that the crate gave and no other."""

import re
from typing import NamedTuple

from arcdock.convert.reading import Reader, iri_of
from arcdock.crate.graph import is_local
from arcdock.crate.payload import Node
from arcdock.dataset.model import DefinedTerm, Detail
from arcdock.dataset.wording import described

# arctrl's patterns for accessions take time that grows with the square of the length.
_MAX_ACCESSION = 500
_CURIE = re.compile(r"(\w+):(\w+)|([A-Z]{2,}[A-Za-z]*)_(\w*\d)")
# At these hosts the end of an IRI is a CURIE that names the same term. Elsewhere it may not be.
_CURIE_IN_IRI = re.compile(
    r"https?://(?:purl\.obolibrary\.org|bioregistry\.io|identifiers\.org|www\.ebi\.ac\.uk"
    r"|purl\.org/nfdi4plants)\S*(?:[/=]|%(?:25)?2F)([A-Za-z][A-Za-z0-9]+)[_:](\w+)"
)


class Term(NamedTuple):
    """Stands in for arctrl's `OntologyAnnotation`, which makes up an IRI for each accession."""

    Name: str = ""
    TermSourceREF: str = ""
    TermAccessionNumber: str = ""
    # As "OBI:0000070". Empty where the accession has no such form.
    curie: str = ""

    @property
    def NameText(self) -> str:
        return self.Name

    @property
    def TermAccessionAndOntobeeUrlIfShort(self) -> str:
        return self.TermAccessionNumber

    @property
    def TermAccessionShort(self) -> str:
        return self.curie or self.TermAccessionNumber

    @property
    def TANInfo(self) -> str | None:
        return self.TermAccessionShort or None


def term_with(name: str, accession: str, source: str = "") -> Term:
    found = _CURIE.fullmatch(accession) or _CURIE_IN_IRI.fullmatch(accession)
    space, number = filter(None, found.groups()) if found else ("", "")
    return Term(name, source or space, accession, space and f"{space}:{number}")


def as_accession(text: str) -> str | None:
    return text if len(text) <= _MAX_ACCESSION and not is_local(text) else None


def read_term(reader: Reader, entity: Node) -> Term:
    """Reads a term from a DefinedTerm, or from any other entity that has a name."""
    name, code = reader.text(entity, "name", "alternateName"), ""
    for key in ("termCode", "propertyID"):
        code = code or reader.parsed(entity, key, as_accession)
    iri = iri_of(entity)
    if as_accession(iri) and code in ("", iri):
        code = reader.take_id(entity)
    if entity.keys() == {"name"} and iri_of({"@id": name}) and as_accession(name):
        return term_with("", name)
    term = term_with(name, code)
    # `inDefinedTermSet` is read only if the accession names no source. Otherwise a comment has it.
    if code and not term.TermSourceREF:
        return term_with(name, code, reader.text(entity, "inDefinedTermSet"))
    return term


def as_term(term: DefinedTerm, details: list[Detail], label: str) -> Term:
    """What the term's three cells cannot hold is added to `details`, under the label."""
    accession = as_accession(term.term_code or term.url or "") or ""
    found = term_with("" if term.name == accession else term.name, accession)
    if accession and not found.TermSourceREF:
        found = found._replace(TermSourceREF=term.in_defined_term_set or "")
    given = {"ID": term.url, "Term code": term.term_code, "Term set": term.in_defined_term_set}
    given["Description"] = term.description
    if rest := [(key, [text]) for key, text in given.items() if text and text not in found]:
        details.append(Detail(label, described(term.name, rest)))
    return found


def linked_term(reader: Reader, owner: Node, key: str) -> Term | None:
    entity = reader.first_linked(owner, key)
    return None if entity is None else read_term(reader, entity)
