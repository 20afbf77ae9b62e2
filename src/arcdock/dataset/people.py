"""People and organisations, in whatever form a node gives them."""

import re
from functools import partial

from msgspec.structs import replace

from arcdock.dataset.identifiers import email_in, orcid_in, ror_in, url_in
from arcdock.dataset.model import Agent, Contact, Detail, Organization, Person
from arcdock.dataset.names import is_organisation, name_parts, names_in, reads_like_organisation
from arcdock.dataset.properties import Properties, Value
from arcdock.dataset.text import words_of

_IDENTIFYING = ("@id", "identifier", "sameAs", "url")
_IN_ROLE = ("creator", "author", "contributor", "agent", "member")
_OF_AFFILIATION = "Affiliation details"
_NAME_AND_EMAIL = re.compile(r"([^<(]++)[<(]([^\s@<>]++@[^\s@<>)]++)[>)]")


def agents(owner: Properties, *keys: str, people: bool = True) -> tuple[Agent, ...]:
    """Who they are, and no more, so the values are not taken.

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


def organisations(dataset: Properties, key: str) -> tuple[Agent, ...]:
    """Publishers and funders, who are no contacts. What else is said of them is kept."""
    found = agents(dataset, key, people=False)
    names = {one.name for one in found}
    texts = (text for text in dataset.take_texts(key) if text not in names)
    dataset.keep(f"{key.capitalize()} details", *texts)
    return found


def contacts_in(owner: Properties, key: str, value: Value, people: bool = True) -> list[Contact]:
    """Those whom one value names. Names that are one text are not yet split."""
    if isinstance(value, str):
        names = names_in(value) if people else [value]
        return [one for name in names for one in _contacts(owner.of(name), people)]
    node = owner.of(value)
    if people and value.keys() == {"@type", "name"} and node.types == ["Person"]:
        names = [name for text in node.peek_texts("name")[:1] for name in names_in(text)]
        if len(names) > 1 and len(node.peek("name")) == 1:
            return [Contact(Person(name)) for name in names]
    is_role = "roleName" in value or any(kind.endswith("Role") for kind in node.types)
    members = (
        node.take(*dict.fromkeys((key, *_IN_ROLE))) if is_role and "givenName" not in value else []
    )
    if not members:
        return _contacts(node, people)
    roles, details = tuple(node.take_texts("roleName") or node.take_texts("name")), node.rest()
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
    contact = _contact(node, people)
    if contact is None:
        return _nameless(node, people)
    staff = []
    if people and isinstance(contact.agent, Organization):
        # ISO 19115 and its kin list an organisation once for each of its people.
        staff = node.take_each("contactPoint", partial(_staff, node, contact.agent))
    if not staff:
        return [replace(contact, details=node.rest())]
    facts = [contact.email, contact.telephone, contact.fax, contact.address]
    facts += [f"{label}: {text}" for label, text in node.rest()]
    details = tuple(Detail(_OF_AFFILIATION, fact) for fact in facts if fact)
    return [
        replace(one, roles=contact.roles + one.roles, details=one.details + details)
        for one in staff
    ]


def _nameless(node: Properties, people: bool) -> list[Contact]:
    """An organisation of which nothing is known but whom to ask."""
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
    if name and not email and (both := _NAME_AND_EMAIL.fullmatch(name)):
        name, email = both[1].strip(), both[2]
    in_parts = " ".join(filter(None, (given, family)))
    name = name or in_parts
    email = email or email_in(name or "")
    name = name or node.peek_identifier(url_in, *_IDENTIFYING) or email
    if not name:
        return None
    agent: Agent
    if _is_person(node, name, people, has_parts=bool(in_parts)):
        orcid = node.take_identifier(orcid_in, *_IDENTIFYING) or orcid_in(name)
        agent = Person(name, given, family, orcid, _affiliations(node))
    else:
        agent = Organization(name, node.take_identifier(ror_in, *_IDENTIFYING))
        if agent.ror:
            node.keep("ROR", agent.ror)
    _drop_repeated_identifiers(node)
    contact = Contact(
        agent,
        roles=tuple(node.take_texts("roleName")),
        middle_name=node.take_text("additionalName"),
        email=email,
        telephone=node.take_text("telephone", parse=_telephone_in),
        fax=node.take_text("faxNumber", parse=_telephone_in),
        address=node.take_text("address"),
    )
    for key in ("email", "address"):  # Under their own names, they would clash with ISA's rows.
        node.keep(f"{key.capitalize()}, as given", *sorted(node.take_texts(key)))
    return contact


def _is_person(node: Properties, name: str, people: bool, has_parts: bool) -> bool:
    types = node.types
    if has_parts or "Person" in types:
        return True
    if is_organisation(types) or node.peek_identifier(ror_in, *_IDENTIFYING):
        return False
    return people and not reads_like_organisation(name)


def _affiliations(person: Properties) -> tuple[Organization, ...]:
    found = []
    for value in person.peek("affiliation", "worksFor"):
        node = person.of(value)
        if name := node.take_text("name", "legalName") or node.peek_identifier(url_in, "@id"):
            found.append(Organization(name, node.peek_identifier(ror_in, *_IDENTIFYING)))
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


def _telephone_in(text: str) -> str | None:
    return text.removeprefix("tel:") if any(map(str.isdigit, text)) else None
