"""Characteristics, factors, parameters and components; dates; files; the rows of a datamap."""

from typing import Any
from urllib.parse import unquote

from arcdock.convert import isa, names
from arcdock.convert.comments import Comments, as_isa
from arcdock.convert.reading import Reader, iri_of, label_of
from arcdock.convert.tables import Cell, Header
from arcdock.convert.terms import Term, as_accession, linked_term, read_term, term_with
from arcdock.crate.graph import id_of, is_local, literal, unwrapped
from arcdock.crate.payload import Node
from arcdock.dataset.dates import iso_date

FRAGMENT = "FragmentDescriptor"
_KINDS = (
    *("characteristicvalue", "materialattributevalue", "factorvalue"),
    *("parametervalue", "processparametervalue", "component"),
)


def header_name(reader: Reader, entity: Node, original: str) -> str:
    if (name := names.label(original)) != original:
        reader.adjustments.add("The column of {} is called {}.", label_of(entity), name)
    return name


def property_value(reader: Reader, entity: Node, kind: str) -> tuple[Header, Cell]:
    reader.take_types(entity, *_KINDS)
    # A header has room for a CURIE alone. Any other propertyID is left to a comment.
    code = reader.parsed(entity, "propertyID", _as_curie)
    original = reader.text(entity, "name", "alternateName") or code
    name = header_name(reader, entity, original or reader.text(entity, "propertyID"))
    return Header(kind, name, term_with(name, code)), amount(reader, entity)


def amount(reader: Reader, entity: Node) -> Cell:
    """A value or a range, with its unit or as a term."""
    inner = reader.first_linked(entity, "value", _is_structured)
    if inner is not None and inner.keys().isdisjoint(("value", "minValue", "maxValue")):
        term = read_term(reader, inner)
        return Cell(term.Name, term)
    owners = [entity] if inner is None else [inner, entity]
    text = _plain_values(reader, owners[0]) or _range(reader, owners[0])
    for owner in owners:
        if (unit := _unit(reader, owner)) is not None:
            return Cell(text, unit, has_unit=True)
    return Cell(text, _reference(reader, entity, text))


def read_date(reader: Reader, entity: Node, key: str) -> str:
    """The date in ISO 8601. Any other spelling may say more, so it is also kept in a comment."""
    given = reader.peek(entity, key)
    date = given and iso_date(given)
    return reader.text(entity, key).strip() if given and date == given else date or ""


def path_of(reader: Reader, file: Node) -> str:
    """A file's path or URL. RO-Crate has it in the @id; other crates have it in a property."""
    key = id_of(file)
    if not key or is_local(key):
        return reader.text(file, "contentUrl", "url", "name") or key
    path = reader.take_id(file) or (key if key == reader.peek(file, "name") else unquote(key))
    for field in ("name", "contentUrl"):
        reader.parsed(file, field, lambda text: text if text in (path, key) else None)
    return path


def file_cell(reader: Reader, file: Node) -> Cell:
    named = [one for one in unwrapped(file.get("encodingFormat")) if type(one) is str]
    for one in named:
        reader.take(file, "encodingFormat", one)
    format = "; ".join(named) or reader.text(file, "encodingFormat")
    formats = format, reader.text(file, "usageInfo")
    return Cell(path_of(reader, file), formats=formats)


def is_fragment(reader: Reader, entity: Node) -> bool:
    """Whether a measured variable describes a file, or a part of one."""
    subjects = [one for one in unwrapped(entity.get("subjectOf")) if type(one) is dict]
    if not subjects or reader.is_lost(subjects[0]):
        return False
    return reader.peek(entity, "name") == FRAGMENT or "file" in reader.types(
        reader.target(subjects[0])
    )


def data_context(reader: Reader, comments: Comments, entity: Node) -> Any:
    """A row of a datamap."""
    subject = reader.first_linked(entity, "subjectOf") or {}
    file = file_cell(reader, subject)
    meaning = reader.text(entity, "name")
    if meaning == FRAGMENT:
        explication = _reference(reader, entity, reader.text(entity, "value"))
    else:
        explication = term_with(meaning, reader.parsed(entity, "propertyID", as_accession))
    # arctrl marks a fragment descriptor with this propertyID, which says nothing of the data.
    reader.parsed(
        entity, "propertyID", lambda code: code if code.endswith("#datamap-table-sheets") else None
    )
    row = isa.DataContext(
        None,
        file.text,
        None,
        *file.formats,
        explication=explication,
        unit=_unit(reader, entity),
        object_type=linked_term(reader, subject, "pattern"),
        label=reader.text(entity, "alternateName"),
        description=reader.text(entity, "description"),
        generated_by=reader.text(entity, "measurementMethod"),
    )
    notes = comments.of(subject, "Data: ") + comments.of(entity)
    settled = names.comment_names([name for name, _ in notes], ())
    row.Comments = as_isa(zip(settled, (text for _, text in notes), strict=True))
    return row


def _as_curie(text: str) -> str | None:
    return text if as_accession(text) and term_with("", text).curie else None


def _is_structured(value: Node) -> bool:
    return value.keys() != {"name"} and (
        bool(iri_of(value))
        or not value.keys().isdisjoint(("name", "value", "minValue", "maxValue"))
    )


def _plain_values(reader: Reader, entity: Node) -> str:
    values = [value for value in unwrapped(entity.get("value")) if type(value) is not dict]
    for value in values:
        reader.take(entity, "value", value)
    return "; ".join(map(literal, values))


def _range(reader: Reader, entity: Node) -> str:
    low, high = reader.text(entity, "minValue"), reader.text(entity, "maxValue")
    if low and high:
        return f"{low} to {high}"
    return f"at least {low}" if low else high and f"at most {high}"


def _unit(reader: Reader, entity: Node) -> Term | None:
    if "unitText" not in entity and "unitCode" not in entity:
        return None
    name, code = reader.text(entity, "unitText"), reader.parsed(entity, "unitCode", as_accession)
    return term_with(name, code) if name or code else None


def _reference(reader: Reader, entity: Node, text: str) -> Term:
    """The value as a term. The reference is an accession, or a DefinedTerm that has one."""
    if "valueReference" not in entity:
        return Term(text)
    defined = reader.first_linked(entity, "valueReference", _has_accession)
    if defined is None:
        return term_with(text, reader.parsed(entity, "valueReference", as_accession))
    reader.parsed(defined, "name", lambda name: name if name == text else None)
    # A code such as AGROVOC's "c_7951" means nothing without its vocabulary, so an IRI is better.
    code = reader.parsed(defined, "termCode", _as_curie)
    code = code or reader.parsed(defined, "url", as_accession) or reader.take_id(defined)
    return term_with(text, code or reader.parsed(defined, "termCode", as_accession))


def _has_accession(term: Node) -> bool:
    return "termCode" in term or "url" in term
