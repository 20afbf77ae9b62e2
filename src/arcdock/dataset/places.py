"""Where a dataset's data is from: names, boxes, points and outlines, in degrees of WGS 84."""

import re

from arcdock.dataset.coordinates import (
    Box,
    coordinates_in,
    decimal_degrees,
    fault_of,
    numbers_in,
    on_the_map,
    spelled,
)
from arcdock.dataset.identifiers import url_in
from arcdock.dataset.model import GeoCoordinates, GeoShape, Place
from arcdock.dataset.named_values import named_values
from arcdock.dataset.outlines import OutlineError, Ring, rings_of
from arcdock.dataset.properties import Properties, Value
from arcdock.dataset.text import says_unknown

__all__ = ["Box", "Geo", "box_of", "places_of"]

type Geo = GeoShape | GeoCoordinates

# The name within a DCMI Box or Point.
_NAME = re.compile(r"\bname\s*=\s*([^;]+)")
_QUOTED_LENGTH = 80
_KINDS_OF_PLACE = ("AdministrativeArea", "City", "Continent", "Country", "State")


def box_of(geo: Geo) -> Box | None:
    """None for a shape that no map can show."""
    text = (geo.box or "") if isinstance(geo, GeoShape) else f"{geo.latitude} {geo.longitude} " * 2
    box = _box_in(text)
    return on_the_map(box)[0] if box and not fault_of(box) else None


def places_of(dataset: Properties) -> tuple[Place, ...]:
    found: set[Place] = set()
    facts: set[str] = set()
    for value in dataset.take("spatialCoverage", "spatial"):
        node = dataset.of(value)
        if isinstance(value, str) and (shapes := _geo_in_text(node, value)):
            name = _NAME.search(value)
            found.add(Place(name and name[1].strip(), _sorted(shapes)))
            node.take("name")
        else:
            shapes = _geo(node)
            found.add(_place(node, shapes))
        facts.update(f"{label}: {text}" for label, text in node.rest())
    dataset.keep("Spatial coverage details", *sorted(facts))
    return tuple(sorted(found - {Place()}, key=repr))


def _place(node: Properties, shapes: list[Geo]) -> Place:
    name = _name_of(node, is_needed=not shapes)
    if not (name or shapes):
        return Place()
    kinds = (kind for kind in node.types if kind in _KINDS_OF_PLACE)
    kind = next(kinds, None) or node.take_text("additionalType")
    return Place(name, _sorted(shapes), kind, named_values(node, "additionalProperty"))


def _sorted(shapes: list[Geo]) -> tuple[Geo, ...]:
    return tuple(sorted(set(shapes), key=repr))


def _name_of(place: Properties, *, is_needed: bool) -> str | None:
    """The place's name. If it has none and `is_needed`, its URL in a gazetteer stands in."""
    name = place.take_text("name", "address", parse=lambda one: None if says_unknown(one) else one)
    return name or (place.take_text("@id", "url", "sameAs", parse=url_in) if is_needed else None)


def _geo(place: Properties) -> list[Geo]:
    found = _own_geo(place)

    def nested(value: Value) -> list[Geo]:
        if isinstance(value, str):
            return _geo_in_text(place, value)
        node = place.of(value)
        if shapes := _own_geo(node):
            for detail in node.rest():
                place.keep(*detail)
        return shapes

    return found + place.take_each("geo", nested)


def _geo_in_text(node: Properties, text: str) -> list[Geo]:
    if outline := _outline(node, text):
        return outline
    numbers = coordinates_in(text)
    if numbers and numbers != text.split():
        node.keep("As given", text)
    if len(numbers) == 2:
        return _point(node, *numbers)
    return _box(node, " ".join(numbers))


def _own_geo(node: Properties) -> list[Geo]:
    found: list[Geo] = []
    for value in node.take("box"):
        found += _outline(node, value) or _box(node, node.as_text(value))
    for kind in ("polygon", "line"):
        for value in node.take(kind):
            found += _outline(node, value) or _path(node, kind, node.as_text(value))
    for centre in node.peek_texts("circle"):  # The circle itself stays among the details.
        found += _point(node, *numbers[:2]) if len(numbers := numbers_in(centre)) == 3 else []
    if "coordinates" in node.node and (outline := _outline(node, node.node)):
        node.take("coordinates", "type")
        found += outline
    if node.peek("latitude") and node.peek("longitude"):
        found += _point(node, *(node.take_text(key) or "" for key in ("latitude", "longitude")))
    outlines = (one for one in found if isinstance(one, GeoShape) and (one.polygon or one.line))
    implied = {GeoShape(one.box) for one in outlines}
    return [one for one in found if one not in implied]


def _box_in(text: str) -> Box | None:
    return Box(*map(float, numbers)) if len(numbers := numbers_in(text)) == 4 else None


def _box(node: Properties, text: str) -> list[Geo]:
    if not text:
        return []
    box = _box_in(text)
    fault = fault_of(box) if box else "it is not four numbers: south, west, north and east"
    if fault or not box:
        _note(node, "box", text, fault)
        return [GeoShape(text)]
    if (boxes := on_the_map(box)) == [box]:
        return [GeoShape(" ".join(numbers_in(text)))]
    node.keep("Box, as given", text)
    return [GeoShape(spelled(*one)) for one in boxes]


def _point(node: Properties, *given: str) -> list[Geo]:
    latitude, longitude = map(decimal_degrees, given)
    box = _box_in(f"{latitude} {longitude} " * 2)
    if fault := fault_of(box) if box else "it is not two numbers":
        _note(node, "point", " ".join(given), fault)
        return [GeoCoordinates(*given)]
    if box and abs(box.west) > 180:
        longitude = spelled(on_the_map(box)[0].west)
    if (latitude, longitude) != given:
        node.keep("Point, as given", " ".join(given))
    return [GeoCoordinates(latitude, longitude)]


def _path(node: Properties, kind: str, text: str) -> list[Geo]:
    """A polygon or a line as schema.org has it: latitudes and longitudes in turn."""
    numbers = list(map(float, numbers_in(text)))
    if not numbers or len(numbers) % 2:
        _note(node, kind, text, "it is not pairs of latitude and longitude")
        return [GeoShape(**{kind: text})] if text else []
    return _with_box(node, kind, text, list(zip(numbers[::2], numbers[1::2], strict=True)))


def _outline(node: Properties, value: Value) -> list[Geo]:
    try:
        rings = rings_of(value)
    except OutlineError as error:
        _note(node, "outline", text := node.as_text(value), str(error))
        return [GeoShape(polygon=text)]
    shapes: list[Geo] = []
    for ring in rings:
        if len(set(ring)) == 1:
            shapes += _point(node, *map(spelled, ring[0]))
        else:
            kind = "polygon" if ring[0] == ring[-1] else "line"
            shapes += _with_box(node, kind, " ".join(spelled(*point) for point in ring), ring)
    return shapes


def _with_box(node: Properties, kind: str, text: str, ring: Ring) -> list[Geo]:
    """The polygon or line with its bounding box, by which search finds it."""
    latitudes, longitudes = zip(*ring, strict=True)
    box = Box(min(latitudes), min(longitudes), max(latitudes), max(longitudes))
    if fault := fault_of(box):
        _note(node, kind, text, fault)
        return [GeoShape(**{kind: text})]
    return [GeoShape(spelled(*one), **{kind: text}) for one in on_the_map(box)]


def _note(node: Properties, kind: str, text: str, fault: str | None) -> None:
    quoted = text if len(text) <= _QUOTED_LENGTH else f"{text[:_QUOTED_LENGTH]}…"
    node.reading.notes.add(f"The {kind} {quoted} is kept as written, but {fault}.")
