"""Contacts: people and organisations, with their roles."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from arcdock.convert import isa
from arcdock.convert.comments import Comment, Comments, as_isa
from arcdock.convert.identifiers import take_identifier
from arcdock.convert.reading import Reader
from arcdock.convert.terms import Term, read_term
from arcdock.crate.graph import canonical, id_of, unwrapped
from arcdock.crate.payload import Node
from arcdock.dataset.identifiers import email_in, orcid_in
from arcdock.dataset.names import is_organisation, name_parts, names_in

# The properties that name contacts, and the role that each gives.
_ROLES = {
    "creator": "",
    "author": "author",
    "contributor": "contributor",
    "editor": "editor",
    "maintainer": "maintainer",
    "contactPoint": "contact",
}
_ADDRESS = ("streetAddress", "postalCode", "addressLocality", "addressRegion", "addressCountry")
_WORD = re.compile(r"\w+")


@dataclass(slots=True)
class _Contact:
    entity: Node
    keys: set[str] = field(default_factory=set)
    # The Role entities that stand between the dataset and the contact.
    wrappers: list[Node] = field(default_factory=list)


def contacts(reader: Reader, comments: Comments, dataset: Node) -> list[Any]:
    """One who is named under several properties is one contact. Two of one name stay two."""
    found: list[_Contact] = []
    by_identity: dict[str | bytes, list[_Contact]] = {}
    for key in _ROLES:
        counts: dict[str | bytes, int] = {}
        for entity, wrapper in agents(reader, dataset, key):
            identity = id_of(entity) or canonical(entity)
            alike = by_identity.setdefault(identity, [])
            rank = counts[identity] = 0 if id_of(entity) else counts.get(identity, -1) + 1
            if rank == len(alike):
                alike.append(_Contact(entity))
                found.append(alike[rank])
            elif alike[rank].entity is not entity:
                comments.skip(entity)
            alike[rank].keys.add(key)
            alike[rank].wrappers += [wrapper] if wrapper else []
    return [_person(reader, comments, contact) for contact in found]


def agents(reader: Reader, owner: Node, key: str) -> Iterator[tuple[Node, Node | None]]:
    """Each with the Role that wraps it, if one does."""
    for entity in reader.linked(owner, key):
        is_role = any(kind.endswith("role") for kind in reader.types(entity))
        keys = dict.fromkeys((key, *_ROLES, "agent", "member")) if is_role else ()
        inner = [one for name in keys for one in reader.linked(entity, name)]
        yield from ((one, entity) for one in inner)
        if entity.keys() == {"name"} and len(names := names_in(reader.peek(entity, "name"))) > 1:
            reader.text(entity, "name")
            yield from (({"name": name}, None) for name in names)
        elif not inner:
            yield entity, None


def full_name(reader: Reader, entity: Node) -> str:
    """Its name, unless the parts say more."""
    parts = [reader.text(entity, key).strip() for key in ("givenName", "additionalName")]
    joined = " ".join(filter(None, [*parts, reader.text(entity, "familyName").strip()]))
    if _words(joined) <= _words(reader.peek(entity, "name", "legalName")):
        return reader.text(entity, "name", "legalName").strip() or joined
    _take_name_that_repeats(reader, entity, joined)
    return joined


def _person(reader: Reader, comments: Comments, contact: _Contact) -> Any:
    entity = contact.entity
    notes: list[Comment] = []
    given, middle, family = (
        reader.text(entity, key) for key in ("givenName", "additionalName", "familyName")
    )
    if is_organisation(reader.graph.types(entity)):
        family = family or reader.text(entity, "name", "legalName")
        notes.append(("Type", "Organization"))
    elif not (given and family):
        given, family = _name_in_parts(reader, entity, given, family)
    _take_name_that_repeats(reader, entity, f"{given} {middle} {family}")
    points = [entity] if "email" in entity else [entity, *reader.linked(entity, "contactPoint")]
    email, phone, fax = (
        next(filter(None, (reader.text(point, key) for point in points)), "")
        for key in ("email", "telephone", "faxNumber")
    )
    email = email or reader.parsed(entity, "name", email_in)
    place = reader.first_linked(entity, "address")
    employers = [_name_or_id(reader, one) for one in reader.linked(entity, "affiliation")]
    person = isa.Person(
        last_name=family,
        first_name=given or isa.BLANK,
        mid_initials=middle,
        email=email.removeprefix("mailto:"),
        phone=phone,
        fax=fax,
        address=place and _address(reader, place),
        affiliation="; ".join(filter(None, employers)),
        roles=_roles(reader, contact),
    )
    orcid = take_identifier(reader, entity, orcid_in, "name")
    for wrapper in contact.wrappers:
        notes += comments.of(wrapper, "Role: ")
    for name, text in comments.of(entity):
        # arctrl takes any comment that ends in ORCID for the iD, and cannot export another text.
        if not name.upper().endswith("ORCID"):
            notes.append((name, text))
        elif name.upper() == "ORCID" and not orcid and orcid_in(text):
            orcid = orcid_in(text) or ""
        elif text and orcid_in(text) != orcid:
            notes.append((f"{name} (other)", text))
    person.Comments = as_isa(notes + [("ORCID", orcid.rpartition("/")[2])] * bool(orcid))
    return person


def _name_in_parts(reader: Reader, entity: Node, given: str, family: str) -> tuple[str, str]:
    """A name that says more than its parts, such as a title, is left to a comment."""
    name = reader.peek(entity, "name")
    first, last = name_parts(name)
    if first and last and given in ("", first) and family in ("", last):
        return first, last
    if given or family or orcid_in(name) or email_in(name):
        return given, family
    return "", reader.text(entity, "name").strip()


def _roles(reader: Reader, contact: _Contact) -> list[Term]:
    named = [
        read_term(reader, role)
        for owner in (contact.entity, *contact.wrappers)
        for key in ("jobTitle", "roleName")
        for role in reader.linked(owner, key)
    ]
    names = {role.Name.casefold() for role in named} | {""}
    names |= {"maintainer"} if "contact" in names else set()
    implied = [Term(role) for key, role in _ROLES.items() if key in contact.keys]
    return [*dict.fromkeys(named), *(role for role in implied if role.Name not in names)]


def _address(reader: Reader, place: Node) -> str:
    parts = (reader.text(place, key) for key in ("name", *_ADDRESS))
    return ", ".join(filter(None, parts))


def _name_or_id(reader: Reader, entity: Node) -> str:
    name = reader.text(entity, "name", "legalName")
    return name if name not in ("", id_of(entity)) else reader.take_id(entity) or name


def _take_name_that_repeats(reader: Reader, entity: Node, parts: str) -> None:
    for name in unwrapped(entity.get("name")):
        if type(name) is str and set() < _words(name) <= _words(parts):
            reader.take(entity, "name", name)


def _words(name: str) -> set[str]:
    return set(_WORD.findall(name))
