"""Merges a dataset's creators, contributors and contacts into one list, with each person once."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice

from msgspec.structs import replace

from arcdock.dataset.identifiers import orcid_in
from arcdock.dataset.model import Agent, Contact, DefinedTerm, Detail, Organization, Part, Person
from arcdock.dataset.people import contacts_in, with_name_parts
from arcdock.dataset.properties import Properties
from arcdock.dataset.text import words_of

AUTHOR = "author"

# By schema.org property: the `Part` and the ISA role of the people that it lists.
_PROPERTIES = {
    "creator": (Part.CREATOR, AUTHOR),
    "author": (Part.CREATOR, AUTHOR),
    "contributor": (Part.CONTRIBUTOR, "contributor"),
    "editor": (Part.CONTRIBUTOR, "editor"),
    "producer": (Part.CONTRIBUTOR, "producer"),
    "sourceOrganization": (Part.CONTRIBUTOR, "source organization"),
    "maintainer": (Part.MAINTAINER, "contact"),
    "contactPoint": (Part.MAINTAINER, "contact"),
    "accountablePerson": (Part.MAINTAINER, "accountable person"),
}
CONTACT_KEYS = tuple(_PROPERTIES)
_ROLES = {Part.CREATOR: AUTHOR, Part.CONTRIBUTOR: "contributor", Part.MAINTAINER: "contact"}
# The `Part` that goes with an ISA role. Any role that is not listed makes a creator.
_PARTS = {
    **dict.fromkeys(("contributor", "distributor"), Part.CONTRIBUTOR),
    **dict.fromkeys(
        ("contact", "custodian", "metadata contact", "point of contact"), Part.MAINTAINER
    ),
    **dict.fromkeys(("funder", "publisher"), None),
}
_REACHED_BY = ("middle_name", "email", "telephone", "fax", "address")
# A contact is compared with only this many, so the cost stays linear if thousands have one name.
_NAMESAKES_TRIED = 50


def contacts_of(dataset: Properties) -> tuple[Contact, ...]:
    """Takes the dataset's contacts. In a crate, a mere publisher or funder gets no `Part`."""
    listed = {
        key: dataset.take_each(key, partial(contacts_in, dataset, key))
        for key in _PROPERTIES
        if key in dataset.node
    }
    # If `author` lists more people than `creator`, it is read first and so sets their order.
    if len(listed.get("author", ())) > len(listed.get("creator", ())):
        listed = {"author": listed["author"]} | listed
    elsewhere = {one.entity for key in listed.keys() - {"creator"} for one in listed[key]} - {None}
    roster = _Roster()
    for key, contacts in listed.items():
        for contact in contacts:
            if key == "creator" and dataset.reading.of_crate:
                roster.add(key, _by_its_roles(contact, contact.entity in elsewhere))
            else:
                roster.add(key, _by_property(contact, key))
    return tuple(with_name_parts(replace(one, entity=None)) for one in roster.contacts)


def has_role(contact: Contact, name: str) -> bool:
    return any(role.name.lower() == name for role in contact.roles)


def _by_property(contact: Contact, key: str) -> Contact:
    part, own = _PROPERTIES[key]
    parts = tuple(dict.fromkeys((part, *contact.parts)))
    named = [role.name.lower() for role in contact.roles]
    names = dict.fromkeys([own, *map(_ROLES.__getitem__, parts)])
    implied = tuple([DefinedTerm(name) for name in names if name not in named])
    roles = implied + contact.roles if part is Part.CREATOR else contact.roles + implied
    return replace(contact, parts=parts, roles=tuple(dict.fromkeys(roles)))


def _by_its_roles(contact: Contact, is_listed_elsewhere: bool) -> Contact:
    """Gives a crate's creator the parts of its roles, as ISA lists all contacts as creators."""
    parts: Iterable[Part | None]
    if not contact.roles:
        parts = [Part.CREATOR]
    elif is_listed_elsewhere:
        parts = [Part.CREATOR] if has_role(contact, AUTHOR) else []
    else:
        parts = (_PARTS.get(role.name.lower(), Part.CREATOR) for role in contact.roles)
    return replace(contact, parts=tuple(dict.fromkeys(filter(None, (*parts, *contact.parts)))))


class _Roster:
    """Collects contacts, and merges those that are the same person or organisation.

    A name that one list repeats in the same role is taken for two people, unless they have the same
    e-mail or postal address.
    """

    def __init__(self) -> None:
        self.contacts: list[Contact] = []
        self._by_orcid: dict[str | None, int] = {}
        self._by_name: defaultdict[frozenset[str], list[int]] = defaultdict(list)
        self._listings: set[tuple[int, str, tuple[DefinedTerm, ...]]] = set()
        self._by_entity: dict[str, int] = {}

    def add(self, key: str, contact: Contact) -> None:
        if contact.entity is None:
            self._add_by_name(key, contact)
        elif (at := self._by_entity.get(contact.entity)) is None:
            # In a crate, different ids mean different people, even if their names are the same.
            self._by_entity[contact.entity] = len(self.contacts)
            self.contacts.append(contact)
        else:
            self.contacts[at] = _with_listing(self.contacts[at], contact)

    def _add_by_name(self, key: str, contact: Contact) -> None:
        namesakes = self._by_name[frozenset(words_of(contact.agent.name))]
        fitting = (at for at in islice(namesakes, _NAMESAKES_TRIED) if self._fits(at, key, contact))
        orcid = _orcid_of(contact.agent)
        at = self._by_orcid.get(orcid)
        if at is None or not _may_be_one(self.contacts[at].agent.name, contact.agent.name):
            at = self._one_of(fitting, contact)
        if at < len(self.contacts):
            self.contacts[at] = _joined(self.contacts[at], contact)
        else:
            self.contacts.append(contact)
            namesakes.append(at)
        self._listings.add((at, key, contact.roles))
        if orcid:
            self._by_orcid[orcid] = at

    def _one_of(self, fitting: Iterator[int], contact: Contact) -> int:
        """The index of the namesake to merge the contact with, or the next free index.

        A creator takes the first that fits, so that two lists of authors pair up in order. Anyone
        else who fits several is merged only with one who has the same address.
        """
        found = list(islice(fitting, 1 if Part.CREATOR in contact.parts else _NAMESAKES_TRIED))
        if len(found) > 1:
            found = [at for at in found if _reached_alike(self.contacts[at], contact)]
        return found[0] if found else len(self.contacts)

    def _fits(self, at: int, key: str, contact: Contact) -> bool:
        is_repeated = (at, key, contact.roles) in self._listings
        if is_repeated and not _reached_alike(self.contacts[at], contact):
            return False
        return not _are_two(self.contacts[at], contact)


def _orcid_of(agent: Agent) -> str | None:
    return agent.orcid if isinstance(agent, Person) else None


def _may_be_one(name: str, other: str) -> bool:
    """Whether the names could be one person's. Sources do put one ORCID iD on two people."""
    words = {word for word in words_of(name) if len(word) > 1}
    return bool(orcid_in(name) or orcid_in(other)) or not words.isdisjoint(words_of(other))


def _reached_alike(one: Contact, other: Contact) -> bool:
    ways = ((one.email, other.email), (one.address, other.address))
    return any(mine and mine == theirs for mine, theirs in ways)


def _are_two(one: Contact, other: Contact) -> bool:
    return any(
        mine and theirs and mine.isdisjoint(theirs)
        for mine, theirs in zip(_marks(one), _marks(other), strict=True)
    )


def _marks(contact: Contact) -> list[set[str]]:
    """The values that tell namesakes apart: iD, family name, affiliations and addresses."""
    agent = with_name_parts(contact).agent
    if isinstance(agent, Organization):
        marks = [[agent.ror], [], []]
    else:
        # Wei Li is not Li Wei.
        marks = [[agent.orcid], [agent.family_name], [one.name for one in agent.affiliation]]
    marks += [[contact.email], [contact.address]]
    return [{" ".join(sorted(words_of(text))) for text in texts if text} for texts in marks]


def _joined(one: Contact, other: Contact) -> Contact:
    details = list(other.details)
    if words_of(one.agent.name) != words_of(other.agent.name):
        details.append(Detail("Other name", other.agent.name))
    fields = {}
    for name in _REACHED_BY:
        mine, theirs = getattr(one, name), getattr(other, name)
        fields[name] = mine or theirs
        if mine and theirs and words_of(mine) != words_of(theirs):
            details.append(Detail(f"Other {name.replace('_', ' ')}", theirs))
    joined = replace(one, agent=_joined_agent(one.agent, other.agent), **fields)
    return _with_listing(joined, replace(other, details=tuple(details)))


def _with_listing(one: Contact, other: Contact) -> Contact:
    """With the parts, roles and details that a further listing gives."""
    return replace(
        one,
        parts=tuple(dict.fromkeys(one.parts + other.parts)),
        roles=tuple(dict.fromkeys(one.roles + other.roles)),
        details=tuple(dict.fromkeys(one.details + other.details)),
    )


def _joined_agent(one: Agent, other: Agent) -> Agent:
    if isinstance(one, Organization) and isinstance(other, Organization):
        return replace(one, ror=one.ror or other.ror)
    if isinstance(one, Organization) or isinstance(other, Organization):
        person, organisation = (one, other) if isinstance(one, Person) else (other, one)
        return organisation if person == Person(person.name) else person
    return Person(
        one.name,
        one.given_name or other.given_name,
        one.family_name or other.family_name,
        one.orcid or other.orcid,
        tuple(dict.fromkeys(one.affiliation + other.affiliation)),
    )
