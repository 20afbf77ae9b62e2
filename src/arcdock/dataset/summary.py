"""What the API shows of a dataset, and which fields it lacks. It has no contact details."""

from enum import StrEnum

from msgspec import Struct

from arcdock.dataset.model import Contact, Dataset, Organization, Part, Place
from arcdock.dataset.places import Box, box_of


class Expected(StrEnum):
    """What makes a dataset easy to find and to reuse."""

    TITLE = "title"
    DESCRIPTION = "description"
    CREATOR = "creator"
    LICENSE = "license"
    KEYWORDS = "keywords"
    DOI = "doi"
    PLACE = "place"
    PERIOD = "period"
    # FAIRagro's profile demands these too, as `about`, `url` and `includedInDataCatalog`.
    SUBJECT = "subject"
    URL = "url"
    CATALOG = "catalog"


class Link(Struct, frozen=True):
    name: str
    url: str | None = None


class Credit(Struct, frozen=True):
    """A person or an organisation, whose `url` is the ORCID iD or the ROR id."""

    name: str
    url: str | None
    parts: tuple[Part, ...]
    affiliations: tuple[str, ...]


class Area(Struct, frozen=True):
    name: str | None
    boxes: tuple[Box, ...]


class Summary(Struct, frozen=True, omit_defaults=True):
    title: str | None = None
    other_titles: tuple[str, ...] = ()
    description: str | None = None
    doi: str | None = None
    other_identifiers: tuple[str, ...] = ()
    url: str | None = None
    people: tuple[Credit, ...] = ()
    publishers: tuple[str, ...] = ()
    date_published: str | None = None
    keywords: tuple[str, ...] = ()
    licenses: tuple[Link, ...] = ()
    places: tuple[Area, ...] = ()
    periods: tuple[str, ...] = ()
    subjects: tuple[str, ...] = ()
    catalogs: tuple[str, ...] = ()
    # Why no more than the title could be read.
    error: str | None = None

    @property
    def lacks(self) -> list[Expected]:
        has = {
            Expected.TITLE: self.title,
            Expected.DESCRIPTION: self.description,
            Expected.CREATOR: any(Part.CREATOR in one.parts for one in self.people),
            Expected.LICENSE: self.licenses,
            Expected.KEYWORDS: self.keywords,
            Expected.DOI: self.doi,
            Expected.PLACE: self.places,
            Expected.PERIOD: self.periods,
            Expected.SUBJECT: self.subjects,
            Expected.URL: self.url or self.doi,
            Expected.CATALOG: self.catalogs,
        }
        return [expected for expected, value in has.items() if not value]


def summary_of(dataset: Dataset) -> Summary:
    return Summary(
        title=dataset.name,
        other_titles=dataset.alternate_name,
        description=dataset.description,
        doi=dataset.doi,
        other_identifiers=tuple(sorted({*dataset.other_identifiers, *dataset.same_as})),
        url=dataset.url,
        people=tuple(map(_credit, public_contacts(dataset))),
        publishers=tuple(one.name for one in dataset.publisher),
        date_published=dataset.date_published,
        keywords=dataset.keywords,
        licenses=tuple(
            Link(name, one.url)
            for one in dataset.license
            if (name := one.name or one.url or one.identifier)
        ),
        places=tuple(map(_area, dataset.spatial_coverage)),
        periods=dataset.temporal_coverage,
        subjects=tuple(term.name for term in dataset.subjects),
        catalogs=tuple(
            one.name or one.url or one.identifier or "" for one in dataset.included_in_data_catalog
        ),
    )


def public_contacts(dataset: Dataset) -> list[Contact]:
    """The contacts that have a name. One that has only an e-mail address is left out."""
    return [one for one in dataset.contacts if one.agent.name != one.email]


def _credit(contact: Contact) -> Credit:
    agent = contact.agent
    if isinstance(agent, Organization):
        return Credit(agent.name, agent.ror, contact.parts, ())
    affiliations = tuple(one.name for one in agent.affiliation)
    return Credit(agent.name, agent.orcid, contact.parts, affiliations)


def _area(place: Place) -> Area:
    return Area(place.name, tuple(filter(None, map(box_of, place.geo))))
