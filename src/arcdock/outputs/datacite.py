"""A dataset in DataCite's metadata schema, kernel 4."""

from collections.abc import Iterator
from contextlib import contextmanager
from xml.sax.saxutils import escape

from arcdock.dataset.coordinates import spelled
from arcdock.dataset.dates import period
from arcdock.dataset.identifiers import doi_in
from arcdock.dataset.model import Agent, GeoCoordinates, Organization, Part, Person, Place
from arcdock.dataset.places import box_of
from arcdock.dataset.schemes import DOI, URL
from arcdock.outputs import values, xml
from arcdock.outputs.privacy import PublicDataset
from arcdock.outputs.values import LeftOut
from arcdock.outputs.xml import Element

NAMESPACE = "http://datacite.org/schema/kernel-4"
SCHEMA = "https://schema.datacite.org/meta/kernel-4.6/metadata.xsd"
# The namespace and schema of oai_datacite, the OAI-PMH format that wraps a DataCite record.
OAI_NAMESPACE = "http://schema.datacite.org/oai/oai-1.1/"
OAI_SCHEMA = "http://schema.datacite.org/oai/oai-1.1/oai.xsd"
# DataCite's own word for a mandatory value that is unavailable.
UNAVAILABLE = "(:unav)"
NO_YEAR = LeftOut("has no year of publication")

_WRAPPER = (
    f'<oai_datacite xmlns="{OAI_NAMESPACE}" xmlns:xsi="{xml.XSI}"'
    f' xsi:schemaLocation="{OAI_NAMESPACE} {OAI_SCHEMA}"><schemaVersion>4.6</schemaVersion>'
    "<datacentreSymbol>%b</datacentreSymbol><payload>%b</payload></oai_datacite>"
).encode()
_CONTRIBUTORS = {Part.CONTRIBUTOR: "Other", Part.MAINTAINER: "ContactPerson"}
_SIDES = ("southBoundLatitude", "westBoundLongitude", "northBoundLatitude", "eastBoundLongitude")


def record_of(dataset: PublicDataset) -> bytes | LeftOut:
    """The dataset as XML. Without a year it is left out: the schema demands four digits there."""
    if not dataset.date_published:
        return NO_YEAR
    record = xml.root(NAMESPACE, "resource", SCHEMA, {None: NAMESPACE})
    _identifiers(record, dataset)
    _people(record, dataset)
    with _listing(record, "titles") as titles:
        _add(titles, "title", dataset.name or UNAVAILABLE)
        for title in dataset.alternate_name:
            _add(titles, "title", title, titleType="AlternativeTitle")
    _add(record, "publisher", "; ".join(one.name for one in dataset.publisher) or UNAVAILABLE)
    _add(record, "publicationYear", dataset.date_published[:4])
    _add(record, "resourceType", "Dataset", resourceTypeGeneral="Dataset")
    _content(record, dataset)
    _dates(record, dataset)
    _relations(record, dataset)
    _rights(record, dataset)
    with _listing(record, "geoLocations") as places:
        for place in dataset.spatial_coverage:
            _place(places, place)
    return xml.serialised(record)


def for_oai(record: bytes, rdi: str) -> bytes:
    """Wraps a record as oai_datacite, without parsing it."""
    return _WRAPPER % (escape(rdi).encode(), record)


def _add(parent: Element, name: str, text: str | None = None, **attributes: str | None) -> Element:
    return xml.add(parent, f"{{{NAMESPACE}}}{name}", text, **attributes)


@contextmanager
def _listing(parent: Element, name: str) -> Iterator[Element]:
    """An element that stays only if something is put into it."""
    yield (element := _add(parent, name))
    if not len(element):
        parent.remove(element)


def _identifiers(record: Element, dataset: PublicDataset) -> None:
    """A dataset with no DOI goes by its landing page, as OpenAIRE's guidelines allow."""
    kind = URL if dataset.url and not dataset.doi else DOI
    main = dataset.doi or dataset.url or UNAVAILABLE
    _add(record, "identifier", main, identifierType=kind)
    others = dict.fromkeys(filter(None, (dataset.url, *values.other_pages(dataset))), URL)
    others |= {value: scheme or "Local" for value, scheme in values.own_identifiers(dataset)}
    with _listing(record, "alternateIdentifiers") as listed:
        for value, scheme in others.items():
            if value != main:
                _add(listed, "alternateIdentifier", value, alternateIdentifierType=scheme)


def _people(record: Element, dataset: PublicDataset) -> None:
    creators = _add(record, "creators")
    for agent in values.in_part(dataset, Part.CREATOR):
        _agent(_add(creators, "creator"), "creatorName", agent)
    if not len(creators):
        _add(_add(creators, "creator"), "creatorName", UNAVAILABLE)
    with _listing(record, "contributors") as listed:
        for part, kind in _CONTRIBUTORS.items():
            for agent in values.in_part(dataset, part):
                _agent(_add(listed, "contributor", contributorType=kind), "contributorName", agent)
    with _listing(record, "fundingReferences") as listed:
        for agent in dataset.funder:
            _add(funding := _add(listed, "fundingReference"), "funderName", agent.name)
            if isinstance(agent, Organization) and agent.ror:
                _add(funding, "funderIdentifier", agent.ror, funderIdentifierType="ROR")


def _agent(element: Element, name: str, agent: Agent) -> None:
    person = agent if isinstance(agent, Person) else None
    kind = "Personal" if person else "Organizational"
    _add(element, name, values.family_name_first(agent), nameType=kind)
    if person and person.given_name:
        _add(element, "givenName", person.given_name)
    if person and person.family_name:
        _add(element, "familyName", person.family_name)
    if id := values.id_of(agent):
        scheme, home = "ORCID" if person else "ROR", id.rpartition("/")[0]
        _add(element, "nameIdentifier", id, nameIdentifierScheme=scheme, schemeURI=home)
    for one in person.affiliation if person else ():
        ror = {"affiliationIdentifier": one.ror, "affiliationIdentifierScheme": one.ror and "ROR"}
        _add(element, "affiliation", one.name, **ror)


def _content(record: Element, dataset: PublicDataset) -> None:
    with _listing(record, "descriptions") as listed:
        if dataset.description:
            _add(listed, "description", dataset.description, descriptionType="Abstract")
        for mark in dataset.corrections:
            _add(listed, "description", mark.sentence, descriptionType="Other")
    with _listing(record, "subjects") as listed:
        for term in values.topics_of(dataset):
            scheme = values.as_uri(term.in_defined_term_set)
            _add(
                listed,
                "subject",
                term.name,
                subjectScheme=None if scheme else term.in_defined_term_set,
                schemeURI=scheme,
                valueURI=values.as_uri(term.url),
            )
    with _listing(record, "formats") as listed:
        for text in values.formats_of(dataset):
            _add(listed, "format", text)
    if dataset.in_language:  # DataCite has room for one.
        _add(record, "language", dataset.in_language[0])
    if dataset.version:
        _add(record, "version", dataset.version)


def _dates(record: Element, dataset: PublicDataset) -> None:
    dates = _add(record, "dates")
    for kind, date in (
        ("Created", dataset.date_created),
        ("Issued", dataset.date_published),
        ("Updated", dataset.date_modified),
    ):
        if date:
            _add(dates, "date", date, dateType=kind)
    for text in dataset.temporal_coverage:
        # DataCite writes an open end as nothing.
        _add(dates, "date", text.replace("..", "") if period(text) else text, dateType="Coverage")


def _relations(record: Element, dataset: PublicDataset) -> None:
    with _listing(record, "relatedIdentifiers") as listed:
        for relation, works in (
            ("References", dataset.citation),
            ("IsPartOf", dataset.is_part_of),
            ("HasPart", dataset.has_part),
            ("IsDerivedFrom", dataset.is_based_on),
        ):
            for link in filter(None, map(values.link_of, works)):
                doi = doi_in(link)
                kinds = {"relatedIdentifierType": DOI if doi else URL, "relationType": relation}
                _add(listed, "relatedIdentifier", doi or link, **kinds)


def _rights(record: Element, dataset: PublicDataset) -> None:
    with _listing(record, "rightsList") as listed:
        for licence in dataset.license:
            url = values.licence_url(licence)
            _add(listed, "rights", licence.name or url, rightsURI=url)
        for text in dataset.conditions_of_access:
            _add(listed, "rights", text, rightsURI=None if " " in text else values.as_uri(text))


def _place(places: Element, place: Place) -> None:
    with _listing(places, "geoLocation") as location:
        if place.name:
            _add(location, "geoLocationPlace", place.name)
        for geo in place.geo:
            if not (box := box_of(geo)):
                continue
            if isinstance(geo, GeoCoordinates):
                _point(location, "geoLocationPoint", spelled(box.south), spelled(box.west))
                continue
            sides = _add(location, "geoLocationBox")
            for side, degrees in zip(_SIDES, box, strict=True):
                _add(sides, side, spelled(degrees))
            with _listing(location, "geoLocationPolygon") as polygon:
                for corner in values.ring_of(geo):
                    _point(polygon, "polygonPoint", *corner)


def _point(parent: Element, name: str, latitude: str, longitude: str) -> None:
    point = _add(parent, name)
    _add(point, "pointLongitude", longitude)
    _add(point, "pointLatitude", latitude)
