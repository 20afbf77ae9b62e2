"""A dataset's description. Each `Thing` is written as the schema.org type of its name."""

from enum import StrEnum
from typing import NamedTuple

from msgspec import Struct, field


class Detail(NamedTuple):
    """A value that has no field here, as text under a label for people to read."""

    label: str
    text: str


type Details = tuple[Detail, ...]


class Thing(Struct, frozen=True, omit_defaults=True, rename="camel", tag=True, tag_field="@type"):
    pass


class Organization(Thing, frozen=True):
    name: str
    ror: str | None = field(name="@id", default=None)


class Person(Thing, frozen=True):
    name: str
    given_name: str | None = None
    family_name: str | None = None
    orcid: str | None = field(name="@id", default=None)
    affiliation: tuple[Organization, ...] = ()


type Agent = Person | Organization


class Part(StrEnum):
    """What someone is to a dataset, as the property that says so."""

    CREATOR = "creator"
    CONTRIBUTOR = "contributor"
    MAINTAINER = "maintainer"


class Contact(Struct, frozen=True):
    """Only `agent` and `parts` are for the public."""

    agent: Agent
    parts: tuple[Part, ...] = ()
    roles: tuple[str, ...] = ()
    middle_name: str | None = None
    email: str | None = None
    telephone: str | None = None
    fax: str | None = None
    address: str | None = None
    details: Details = ()


class CreativeWork(Thing, frozen=True):
    """A licence, or something that is cited."""

    name: str | None = None
    # Its DOI and its PubMed id, each as a URL.
    identifier: str | None = None
    same_as: str | None = None
    url: str | None = None
    author: tuple[Agent, ...] = ()
    details: Details = ()


class DataDownload(Thing, frozen=True):
    content_url: str | None = None
    name: str | None = None
    description: str | None = None
    encoding_format: str | tuple[str, ...] | None = None
    content_size: str | None = None
    details: Details = ()


class DefinedTerm(Thing, frozen=True):
    name: str
    url: str | None = None
    term_code: str | None = None
    in_defined_term_set: str | None = None


class GeoShape(Thing, frozen=True):
    """Points are written as latitude and longitude."""

    box: str | None = None
    polygon: str | None = None
    line: str | None = None


class GeoCoordinates(Thing, frozen=True):
    latitude: str
    longitude: str


class Place(Thing, frozen=True):
    name: str | None = None
    geo: tuple[GeoShape | GeoCoordinates, ...] = ()


class Dataset(Struct, frozen=True):
    """Contacts keep their order. Other lists are sorted, because some servers shuffle them."""

    identifier: str
    name: str | None = None
    description: str | None = None
    alternate_name: tuple[str, ...] = ()
    doi: str | None = None
    other_identifiers: tuple[str, ...] = ()
    same_as: tuple[str, ...] = ()
    url: str | None = None
    version: str | None = None
    contacts: tuple[Contact, ...] = ()
    publisher: tuple[Agent, ...] = ()
    funder: tuple[Agent, ...] = ()
    # In ISO 8601, as precise as they were given.
    date_created: str | None = None
    date_published: str | None = None
    date_modified: str | None = None
    license: tuple[CreativeWork, ...] = ()
    conditions_of_access: tuple[str, ...] = ()
    is_accessible_for_free: bool | None = None
    in_language: tuple[str, ...] = ()
    keywords: tuple[str, ...] = ()
    # Those keywords that come from a vocabulary.
    terms: tuple[DefinedTerm, ...] = ()
    spatial_coverage: tuple[Place, ...] = ()
    temporal_coverage: tuple[str, ...] = ()
    citation: tuple[CreativeWork, ...] = ()
    distribution: tuple[DataDownload, ...] = ()
    # All else that a record said.
    details: Details = ()
    # What was found wrong with the record, for its owner.
    notes: tuple[str, ...] = ()
