"""A dataset as OAI-PMH's oai_dc. Dublin Core demands no field, so each dataset has a record."""

from collections.abc import Iterable, Iterator
from xml.sax.saxutils import escape

from arcdock.dataset.coordinates import spelled
from arcdock.dataset.identifiers import doi_url
from arcdock.dataset.model import GeoCoordinates, Part, Place
from arcdock.dataset.places import box_of
from arcdock.dataset.schemes import DOI
from arcdock.outputs import values, xml
from arcdock.outputs.privacy import PublicDataset

NAMESPACE = "http://www.openarchives.org/OAI/2.0/oai_dc/"
SCHEMA = "http://www.openarchives.org/OAI/2.0/oai_dc.xsd"
_DC = "http://purl.org/dc/elements/1.1/"
_ENDING = b"</oai_dc:dc>"
_LIMITS = ("southlimit", "westlimit", "northlimit", "eastlimit")


def record_of(dataset: PublicDataset) -> bytes:
    record = xml.root(NAMESPACE, "dc", SCHEMA, {"oai_dc": NAMESPACE, "dc": _DC})
    for name, texts in _fields(dataset).items():
        for text in dict.fromkeys(filter(None, texts)):
            xml.add(record, f"{{{_DC}}}{name}", text)
    return xml.serialised(record)


def with_page(record: bytes, url: str) -> bytes:
    """Adds a landing page as the last identifier, without parsing the record."""
    page = b"<dc:identifier>%b</dc:identifier>" % escape(url).encode()
    return b"".join((record[: -len(_ENDING)], page, _ENDING))


def _fields(dataset: PublicDataset) -> dict[str, Iterable[str | None]]:
    others = (one.value for one in values.own_identifiers(dataset) if one.scheme != DOI)
    related = (*dataset.citation, *dataset.is_part_of, *dataset.has_part)
    return {
        # Readers cannot tell a second title from the first, so there is only one.
        "title": [dataset.name],
        "creator": map(values.family_name_first, values.in_part(dataset, Part.CREATOR)),
        "contributor": map(values.family_name_first, values.in_part(dataset, Part.CONTRIBUTOR)),
        "subject": (term.name for term in values.topics_of(dataset)),
        "description": [dataset.description, *(one.sentence for one in dataset.corrections)],
        "publisher": (one.name for one in dataset.publisher),
        "date": [dataset.date_published],
        "type": ["Dataset"],
        "format": values.formats_of(dataset),
        "identifier": [doi_url(dataset.doi), dataset.url, *others],
        "source": (values.link_of(one) or one.name for one in dataset.is_based_on),
        "language": dataset.in_language,
        "relation": [*map(values.link_of, related), *values.other_pages(dataset)],
        "coverage": [*_places(dataset.spatial_coverage), *dataset.temporal_coverage],
        "rights": [
            *(values.licence_url(one) or one.name for one in dataset.license),
            *dataset.conditions_of_access,
        ],
    }


def _places(places: Iterable[Place]) -> Iterator[str | None]:
    """Names, and shapes in the notations DCMI Point and DCMI Box."""
    for place in places:
        yield place.name
        for geo in place.geo:
            if (box := box_of(geo)) and isinstance(geo, GeoCoordinates):
                yield f"east={spelled(box.west)}; north={spelled(box.south)}"
            elif box:
                yield "; ".join(f"{k}={spelled(v)}" for k, v in zip(_LIMITS, box, strict=True))
