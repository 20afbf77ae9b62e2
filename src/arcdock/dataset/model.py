"""A dataset's description. Each `Thing` is written as the schema.org type of its name."""

from enum import StrEnum
from typing import NamedTuple

from msgspec import Struct, field


class Detail(NamedTuple):
    """A value that has no field here, as text under a label for people to read."""

    label: str
    text: str


class OwnComment(Detail):
    """A comment that a crate has itself, under the name that it gave."""

    __slots__ = ()


type Details = tuple[Detail, ...]


class Thing(Struct, frozen=True, omit_defaults=True, rename="camel", tag=True, tag_field="@type"):
    pass


class Organization(Thing, frozen=True):
    name: str
    ror: str | None = field(name="@id", default=None)
    # For an affiliation with no ROR id: another identifier, bare or as "scheme: value".
    identifier: str | None = None


class Person(Thing, frozen=True):
    name: str
    given_name: str | None = None
    family_name: str | None = None
    orcid: str | None = field(name="@id", default=None)
    affiliation: tuple[Organization, ...] = ()


type Agent = Person | Organization


class DefinedTerm(Thing, frozen=True):
    name: str
    url: str | None = None
    term_code: str | None = None
    in_defined_term_set: str | None = None
    description: str | None = None


class Part(StrEnum):
    """How someone relates to a dataset. Each value is the schema.org property that lists them."""

    CREATOR = "creator"
    CONTRIBUTOR = "contributor"
    MAINTAINER = "maintainer"


class Contact(Struct, frozen=True):
    """A person or organisation of a dataset. Only `agent` and `parts` may be published."""

    agent: Agent
    parts: tuple[Part, ...] = ()
    roles: tuple[DefinedTerm, ...] = ()
    middle_name: str | None = None
    email: str | None = None
    telephone: str | None = None
    fax: str | None = None
    address: str | None = None
    details: Details = ()
    # Set only while a crate is read, to merge the mentions of one of its entities.
    entity: str | None = None


class CreativeWork(Thing, frozen=True):
    """A licence, something that is cited, or a related work."""

    name: str | None = None
    # Of a work that is cited: its DOI and its PubMed id, each as a URL.
    identifier: str | None = None
    same_as: str | None = None
    url: str | None = None
    author: tuple[Agent, ...] = ()
    details: Details = ()
    # Of a related work: its narrower type, such as Dataset.
    additional_type: str | None = None


class DataDownload(Thing, frozen=True):
    content_url: str | None = None
    name: str | None = None
    description: str | None = None
    encoding_format: str | tuple[str, ...] | None = None
    content_size: str | None = None
    details: Details = ()


class DataCatalog(Thing, frozen=True):
    name: str | None = None
    # Bare, or as "scheme: value". `schemes.identifier_in` takes it apart.
    identifier: str | None = None
    url: str | None = None


class PropertyValue(Thing, frozen=True):
    """A sample's characteristic, a process's parameter, or a variable that was measured."""

    name: str
    property_id: str | None = field(name="propertyID", default=None)
    description: str | None = None
    value: str | tuple[str, ...] | None = None
    min_value: str | None = None
    max_value: str | None = None
    unit_text: str | None = None
    unit_code: str | None = None
    # The value as a term of a vocabulary.
    value_reference: DefinedTerm | None = None
    details: Details = ()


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
    # Its narrower type, such as City.
    additional_type: str | None = None
    additional_property: tuple[PropertyValue, ...] = ()


class Taxon(Thing, frozen=True):
    name: str
    iri: str | None = field(name="@id", default=None)
    taxon_rank: str | None = None
    alternate_name: tuple[str, ...] = ()


class Sample(Struct, frozen=True, omit_defaults=True, rename="camel"):
    """Something that was studied: a crop, a soil, a plot or a sensor."""

    # BioSample, Sample, Place, Product or Thing.
    type: str = field(name="@type")
    name: str | None = None
    additional_type: str | None = None
    additional_property: tuple[PropertyValue, ...] = ()
    geo: tuple[GeoShape | GeoCoordinates, ...] = ()
    details: Details = ()


class LabProtocol(Thing, frozen=True):
    name: str | None = None
    intended_use: str | None = None


class LabProcess(Thing, frozen=True):
    """Something that was done, such as tillage."""

    name: str | None = None
    additional_type: str | None = None
    executes_lab_protocol: tuple[LabProtocol, ...] = ()
    parameter_value: tuple[PropertyValue, ...] = ()
    details: Details = ()


class CorrectionComment(Thing, frozen=True):
    """Marks a value that a person has put in place of the source's."""

    # The field's name, such as "license".
    about: str
    date_created: str
    author: str | None = None
    # The reason.
    text: str | None = None

    @property
    def sentence(self) -> str:
        by = f" by {self.author}" if self.author else ""
        why = f": {self.text}" if self.text else "."
        return f'The field "{self.about}" was corrected{by} on {self.date_created}{why}'


class Dataset(Struct, frozen=True):
    """What is known of a dataset, in the one form that all readers give and all outputs take.

    Contacts keep their order. Other lists are sorted, because some servers shuffle them.
    """

    identifier: str
    name: str | None = None
    description: str | None = None
    alternate_name: tuple[str, ...] = ()
    doi: str | None = None
    # Each bare, or as "scheme: value". `schemes.identifiers_of` takes them apart.
    other_identifiers: tuple[str, ...] = ()
    same_as: tuple[str, ...] = ()
    # The landing page.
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
    encoding_format: tuple[str, ...] = ()
    spatial_resolution_in_meters: str | None = None
    # These four are written under schema.org's `about`.
    subjects: tuple[DefinedTerm, ...] = ()
    organisms: tuple[Taxon, ...] = ()
    samples: tuple[Sample, ...] = ()
    processes: tuple[LabProcess, ...] = ()
    variable_measured: tuple[PropertyValue, ...] = ()
    included_in_data_catalog: tuple[DataCatalog, ...] = ()
    has_part: tuple[CreativeWork, ...] = ()
    is_part_of: tuple[CreativeWork, ...] = ()
    is_based_on: tuple[CreativeWork, ...] = ()
    # All else that a record said. A description that is read from a crate has none, at any
    # level, because a crate's comments are not for the public.
    details: Details = ()
    # What was found wrong with the record, for its owner.
    notes: tuple[str, ...] = ()
    corrections: tuple[CorrectionComment, ...] = ()

    @property
    def about(self) -> tuple[DefinedTerm | Taxon | Sample | LabProcess, ...]:
        return *self.subjects, *self.organisms, *self.samples, *self.processes
