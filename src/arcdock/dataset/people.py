"""People and organisations, in whatever form a node gives them."""

import re
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from arcdock.crate.graph import id_of
from arcdock.dataset.identifiers import email_in, orcid_in, ror_in, url_in
from arcdock.dataset.keywords import term_in
from arcdock.dataset.model import Agent, Contact, DefinedTerm, Detail, Organization, Part, Person
from arcdock.dataset.names import (
    is_address,
    is_employer,
    is_persons,
    name_parts,
    names_in,
    without_remarks,
)
from arcdock.dataset.organisations import is_organisation, reads_like_organisation
from arcdock.dataset.properties import Properties, Value
from arcdock.dataset.schemes import take_one_identifier
from arcdock.dataset.text import words_of

_IDENTIFYING = ("@id", "identifier", "sameAs", "url")
_IN_ROLE = ("creator", "author", "contributor", "editor", "maintainer", "agent", "member")
_BEFORE_INITIALS = re.compile(r"(?<!,) (?=[A-Z]{1,4}$)")
_OF_AFFILIATION = "Affiliation details"


class _Remarks(NamedTuple):
    """What stands in brackets after a name."""

    email: str | None = None
    orcid: str | None = None
    employers: tuple[Organization, ...] = ()


def agents(owner: Properties, *keys: str, people: bool = True) -> tuple[Agent, ...]:
    """The people and organisations in these properties. The values are not marked as taken.

    With `people`, a name of no stated type is a person's unless it reads like an organisation's.
    """
    found = (
        with_name_parts(contact).agent if people else contact.agent
        for key in keys
        for value in owner.peek(key)
        for contact in contacts_in(owner, key, value, people)
        if contact.agent.name != contact.email
    )
    return tuple(found)


def credited(owner: Properties, key: str, people: bool = False) -> tuple[Agent, ...]:
    """Takes agents that are not contacts, such as publishers. Facts about them become details."""
    found = agents(owner, key, people=people)
    if found or owner.peek(key):
        names = {one.name for one in found}
        texts = (text for text in owner.take_texts(key) if text not in names)
        owner.keep(f"{key.capitalize()} details", *texts)
    return found


def note_bodies(dataset: Properties) -> None:
    """A name that stands for an organisation in one place of a record does so in all."""
    for value in dataset.peek("publisher", "provider", "sourceOrganization", "funder"):
        if "Person" not in (node := dataset.of(value)).types:
            dataset.reading.bodies.update(name.casefold() for name in node.peek_texts("name"))


def contacts_in(owner: Properties, key: str, value: Value, people: bool = True) -> list[Contact]:
    """The contacts in one value of `key`. Their names are not yet split into parts."""
    node = owner.of(value)
    is_role = "roleName" in node.node or any(kind.endswith(("Role", "role")) for kind in node.types)
    if not is_role or "givenName" in node.node:
        return _contacts(node, people)
    if not (members := node.take(*dict.fromkeys((key, *_IN_ROLE)))):
        return _contacts(node, people)
    roles = _roles(node, "roleName") or tuple(map(DefinedTerm, node.take_texts("name")))
    details = node.rest()
    found = [_contacts(owner.of(member), people) for member in members]
    return [
        replace(one, roles=roles + one.roles, details=one.details + details)
        for contacts in (found if all(found) else [])
        for one in contacts
    ]


def with_name_parts(contact: Contact) -> Contact:
    person = contact.agent
    if not isinstance(person, Person) or (person.given_name and person.family_name):
        return contact
    given, family = name_parts(person.name)
    agrees = person.given_name in (None, given) and person.family_name in (None, family)
    if not (family and agrees):
        return contact
    return replace(contact, agent=replace(person, given_name=given, family_name=family))


def _contacts(node: Properties, people: bool) -> list[Contact]:
    if not (node.reading.of_crate and (entity := id_of(node.node))):
        return _read_contacts(node, people)
    if (found := node.reading.contacts.get((entity, people))) is None:
        found = [
            replace(one, entity=f"{entity} {rank}")
            for rank, one in enumerate(_read_contacts(node, people))
        ]
        node.reading.contacts[entity, people] = found
    return found


def _read_contacts(node: Properties, people: bool) -> list[Contact]:
    if not node.reading.of_crate:
        node = _without_false_parts(node)
    if people and (several := _several(node)):
        return several
    contact = _contact(node, people)
    if contact is None:
        return _nameless(node, people)
    staff = []
    if people and isinstance(contact.agent, Organization):
        # ISO 19115 and its kin list an organisation once for each of its people.
        staff = node.take_each("contactPoint", partial(_staff, node, contact.agent))
    if not staff:
        return [replace(_with_desk(node, contact), details=node.rest())]
    facts = [contact.email, contact.telephone, contact.fax, contact.address]
    facts += [f"{label}: {text}" for label, text in node.rest()]
    details = tuple(Detail(_OF_AFFILIATION, fact) for fact in facts if fact)
    return [
        replace(one, roles=contact.roles + one.roles, details=one.details + details)
        for one in staff
    ]


def _without_false_parts(node: Properties) -> Properties:
    """Drops a givenName and familyName that a source cut from an organisation's name or a list."""
    given, family = (next(iter(node.peek_texts(key)), "") for key in ("givenName", "familyName"))
    if " " not in given:
        return node
    name = next(iter(node.peek_texts("name")), f"{given} {family}".strip())
    is_list = " and " in given and len(names_in(name)) > 1
    if not (is_list or reads_like_organisation(given)):
        return node
    node.reading.notes.add(
        f'The givenName and the familyName of "{name}" were left out: it is not one person\'s name.'
    )
    if is_list and name.startswith(family):  # As PubMed has them: the initials come last.
        name = "; ".join(_BEFORE_INITIALS.sub(", ", one) for one in names_in(name))
    rest = {key: one for key, one in node.node.items() if key not in ("givenName", "familyName")}
    return node.of(rest | {"name": name, "@type": "Person" if is_list else "Organization"})


def _several(node: Properties) -> list[Contact]:
    """The people that one `name` lists. They share roles and affiliations, but no address or iD."""
    if "givenName" in node.node or "familyName" in node.node or is_organisation(node.types):
        return []
    texts = node.peek_texts("name")
    if len(texts) != 1 or len(names := names_in(texts[0])) < 2:
        return []
    node.take("name")
    roles, employers = _own_roles(node), _affiliations(node)
    details, found = node.rest(), []
    for name in names:
        listed = node.of({"name": name, "@type": "Person" if is_persons(name) else None})
        if one := _contact(listed, people=True):
            if isinstance(agent := one.agent, Person):
                agent = replace(agent, affiliation=agent.affiliation + employers)
            found.append(replace(one, agent=agent, roles=roles, details=listed.rest() + details))
    return found


def _with_desk(node: Properties, contact: Contact) -> Contact:
    """The contact, with the e-mail address and telephone of its nameless `contactPoint`."""
    points = node.peek("contactPoint")
    if contact.email or len(points) != 1 or isinstance(points[0], str) or "name" in points[0]:
        return contact
    point = node.of(points[0])
    email = point.take_text("email", parse=email_in)
    telephone = contact.telephone or point.take_text("telephone", parse=_telephone_in)
    node.take("contactPoint")
    node.keep("Contact point", *(f"{label}: {text}" for label, text in point.rest()))
    return replace(contact, email=email, telephone=telephone)


def _nameless(node: Properties, people: bool) -> list[Contact]:
    """For a node that has no name: the contact in its only `contactPoint`, if there is one."""
    points = node.take("contactPoint")
    if len(points) != 1 or not (contact := _contact(point := node.of(points[0]), people)):
        return []
    return [replace(contact, details=point.rest() + node.rest())]


def _staff(node: Properties, employer: Organization, value: Value) -> list[Contact]:
    point = node.of(value)
    contact = _contact(point, people=True)
    if contact is None or not isinstance(person := contact.agent, Person):
        return []
    if person.name == employer.name or not (person.family_name or all(name_parts(person.name))):
        return []
    person = replace(person, affiliation=tuple(dict.fromkeys((employer, *person.affiliation))))
    return [replace(contact, agent=person, details=point.rest())]


def _contact(node: Properties, people: bool) -> Contact | None:
    given, family = node.take_text("givenName"), node.take_text("familyName")
    name, email = node.take_text("name", "legalName"), node.take_text("email", parse=email_in)
    middle = node.take_text("additionalName")
    name, remarks = _with_remarks(node, name or "", people, has_parts=bool(given or family))
    email = email or remarks.email
    if remarks.email and remarks.email != email:
        node.keep("Email, as given", remarks.email)
    in_parts = " ".join(filter(None, (given, family)))
    name = name or in_parts
    email = email or _address_in(name)
    name = name or node.peek_identifier(url_in, *_IDENTIFYING) or email or ""
    if not name:
        return None
    agent: Agent
    if _is_person(node, name, people, has_parts=bool(in_parts)):
        orcid = _orcid_of(node, remarks.orcid or orcid_in(name))
        affiliations = tuple(dict.fromkeys(_affiliations(node) + remarks.employers))
        agent = Person(name, given, family, orcid, affiliations)
    else:
        agent = Organization(name, node.take_identifier(ror_in, *_IDENTIFYING))
        if agent.ror:
            node.keep("ROR", agent.ror)
    _drop_repeated_identifiers(node)
    contact = Contact(
        agent,
        # FAIRagro's profile marks the author to write to by this type.
        parts=(Part.MAINTAINER,) if node.take_text("additionalType", parse=_if_contact) else (),
        roles=_own_roles(node),
        middle_name=middle,
        email=email,
        telephone=node.take_text("telephone", parse=_telephone_in),
        fax=node.take_text("faxNumber", parse=_telephone_in),
        address=node.take_text("address"),
    )
    for key in ("email", "address"):  # Under their own names, they would clash with ISA's rows.
        node.keep(f"{key.capitalize()}, as given", *sorted(node.take_texts(key)))
    return contact


def _with_remarks(
    node: Properties, name: str, people: bool, has_parts: bool
) -> tuple[str, _Remarks]:
    """The name without its remarks, and those. An organisation's loses only an e-mail address."""
    is_person = has_parts or "Person" in node.types
    bare, texts = without_remarks(name, is_person)
    if not texts:
        return name, _Remarks()
    address = next(filter(is_address, texts), None)
    others = [text for text in texts if not is_address(text)]
    if others and not is_person and (not people or is_organisation(node.types)):
        return name, _Remarks()
    orcid = next(filter(None, map(orcid_in, others)), None)
    employers = tuple(Organization(one) for one in others if is_employer(one) and not orcid_in(one))
    if len(texts) > bool(address) + bool(orcid) + len(employers):
        node.keep("Name, as given", name)
    return bare, _Remarks(address and _address_in(address), orcid, employers)


def _orcid_of(person: Properties, in_name: str | None) -> str | None:
    orcid = person.take_identifier(orcid_in, *_IDENTIFYING) or in_name
    if in_name and in_name != orcid:
        person.keep("Identifier", in_name)

    def is_own(comment: Detail) -> bool:
        """arctrl keeps the iD in a comment."""
        nonlocal orcid
        found = orcid_in(comment.text) if comment.label.upper() == "ORCID" else None
        orcid = orcid or found
        return found is not None and found == orcid

    if person.reading.of_crate:
        person.take_comments(is_own)
    return orcid


def _own_roles(node: Properties) -> tuple[DefinedTerm, ...]:
    """In a crate, `jobTitle` holds ISA's roles. In a record it is a job's title."""
    titles = _roles(node, "jobTitle") if node.reading.of_crate else ()
    return titles + _roles(node, "roleName")


def _roles(node: Properties, key: str) -> tuple[DefinedTerm, ...]:
    return tuple(node.take_described(key, term_in))


def _if_contact(kind: str) -> str | None:
    return kind if kind.lower().replace(" ", "") == "contactpoint" else None


def _is_person(node: Properties, name: str, people: bool, has_parts: bool) -> bool:
    types = node.types
    if has_parts or "Person" in types or "person" in types:
        return True
    if is_organisation(types) or node.peek_identifier(ror_in, *_IDENTIFYING):
        return False
    # Whoever publishes their own data is still a person, if anything else says so.
    is_personal = "," in name or node.peek("affiliation") or node.peek(*_IDENTIFYING)
    if name.casefold() in node.reading.bodies and not is_personal:
        return False
    return people and not reads_like_organisation(name)


def _affiliations(person: Properties) -> tuple[Organization, ...]:
    found = []
    if not (values := person.peek("affiliation", "worksFor")):
        return ()
    for value in values:
        node = person.of(value)
        if name := node.take_text("name", "legalName") or node.peek_identifier(url_in, "@id"):
            ror = node.peek_identifier(ror_in, *_IDENTIFYING)
            found.append(Organization(name, ror, None if ror else take_one_identifier(node)))
    names = {one.name for one in found}
    texts = person.take_texts("affiliation", "worksFor")
    person.keep(_OF_AFFILIATION, *(text for text in texts if text not in names))
    return tuple(dict.fromkeys(found))


def _drop_repeated_identifiers(node: Properties) -> None:
    """Many give an identifier twice: as a URL, and as a scheme with a value."""
    if "identifier" not in node.node:
        return
    urls = [words_of(text) for text in node.peek_texts(*_IDENTIFYING)[:20] if url_in(text)]
    node.drop(
        "identifier",
        said=lambda text: ": " in text and any(words_of(text) < words for words in urls),
    )


def _address_in(text: str) -> str | None:
    return (email_in(text) or text) if is_address(text) else None


def _telephone_in(text: str) -> str | None:
    return text.removeprefix("tel:") if any(map(str.isdigit, text)) else None
