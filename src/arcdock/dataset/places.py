"""Where a dataset's data is from: names, boxes, points, and outlines in GeoJSON or WKT."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from arcdock.dataset.model import GeoCoordinates, GeoShape, Place
from arcdock.dataset.properties import Properties, Value
from arcdock.dataset.readable import embedded_json

type Geo = GeoShape | GeoCoordinates
type Point = tuple[str, str]

_NUMBER = re.compile(r"[-+]?(?:\d++\.?+\d*+|\.\d++)(?:[eE][-+]?\d++)?+")
_SEPARATOR = re.compile(r"[\s,;]+")
_WKT = re.compile(r"(?:<\S*CRS84> )?(?:MULTI)?(?:POLYGON|POINT|LINESTRING) ?Z? ?\(", re.IGNORECASE)
_WKT_RING = re.compile(r"\(([^()]*+)\)")
_SHAPES = ("box", "polygon", "line")


class Box(NamedTuple):
    """It crosses the 180th meridian where west is greater than east."""

    south: float
    west: float
    north: float
    east: float


def box_of(geo: Geo) -> Box | None:
    """None for a shape that no map can show."""
    text = (geo.box or "") if isinstance(geo, GeoShape) else f"{geo.latitude} {geo.longitude} " * 2
    return None if _fault_of(text) else Box(*map(float, _numbers(text)))


def places_of(dataset: Properties) -> tuple[Place, ...]:
    found: set[Place] = set()
    facts: set[str] = set()
    for key in ("spatialCoverage", "spatial"):
        for value in dataset.take(key):
            is_outline = isinstance(value, str) and _outline(value)
            node = dataset.of(value, "geo" if is_outline else "name")
            found.add(Place(node.take_text("name", "address"), tuple(sorted(_geo(node), key=repr))))
            facts.update(f"{label}: {text}" for label, text in node.rest())
    dataset.keep("Spatial coverage details", *sorted(facts))
    return tuple(sorted(found - {Place()}, key=repr))


def _geo(place: Properties) -> list[Geo]:
    found = _own_geo(place)

    def nested(value: Value) -> list[Geo]:
        if isinstance(value, str):
            return _outline(value)
        node = place.of(value)
        if shapes := _own_geo(node):
            for detail in node.rest():
                place.keep(*detail)
        return shapes

    return found + place.take_each("geo", nested)


def _own_geo(node: Properties) -> list[Geo]:
    found: list[Geo] = []
    for kind in _SHAPES:
        for value in node.take(kind):
            found += _outline(value) or _shape(node, kind, node.as_text(value))
    if "coordinates" in node.node and (outline := _outline(node.node)):
        node.take("coordinates", "type")
        found += outline
    if node.peek("latitude") and node.peek("longitude"):
        found.append(GeoCoordinates(*(node.take_text(k) or "" for k in ("latitude", "longitude"))))
    outlines = (one for one in found if isinstance(one, GeoShape) and (one.polygon or one.line))
    implied = {GeoShape(one.box) for one in outlines}
    return [one for one in found if one not in implied]


def _shape(node: Properties, kind: str, text: str) -> list[Geo]:
    numbers = _numbers(text)
    if kind != "box":
        points = list(zip(numbers[::2], numbers[1::2], strict=False))
        box = None if len(numbers) % 2 else _box_around(points)
        return [GeoShape(box, **{kind: text})]
    if fault := _fault_of(text):
        node.reading.notes.add(f"The box {text} is kept as written, but {fault}.")
    return [GeoShape(text if fault else " ".join(numbers))] if text else []


def _numbers(text: str) -> list[str]:
    """None of them, if there is anything else."""
    words = _SEPARATOR.split(text.strip())
    return words if all(map(_NUMBER.fullmatch, words)) else []


def _fault_of(box: str) -> str | None:
    if len(numbers := _numbers(box)) != 4:
        return "it is not four numbers: south, west, north and east"
    south, west, north, east = map(float, numbers)
    if max(abs(south), abs(north)) > 90 or max(abs(west), abs(east)) > 180:
        return "its numbers are not degrees of latitude and longitude"
    return "its south lies above its north" if south > north else None


def _box_around(points: list[Point]) -> str | None:
    if not points:
        return None
    axes = list(zip(*points, strict=True))
    box = " ".join(end(axis, key=float) for end in (min, max) for axis in axes)
    return None if _fault_of(box) else box


def _outline(value: Value) -> list[Geo]:
    """GeoJSON and WKT give the longitude first."""
    if isinstance(value, str) and _WKT.match(value):
        rings = [[_numbers(one) for one in ring.split(",")] for ring in _WKT_RING.findall(value)]
        if "MULTIPOINT" in value.upper():
            rings = [[position] for ring in rings for position in ring]
    else:
        rings = list(_rings(value))
    if not all(len(position) >= 2 for ring in rings for position in ring):
        return []
    return [_ring_as_geo([(position[1], position[0]) for position in ring]) for ring in rings]


def _rings(geojson: Any) -> Iterator[list[list[str]]]:
    if type(geojson) is str:
        yield from _rings(embedded_json(geojson))
    elif type(geojson) is dict:
        is_points = "MultiPoint" in str(geojson.get("type") or geojson.get("@type"))
        for key in ("features", "geometry", "geometries", "coordinates"):
            for ring in _rings(geojson.get(key)):
                yield from ([position] for position in ring) if is_points else [ring]
    elif type(geojson) is list and geojson:
        if numbers := _position(geojson):
            # JSON-LD flattens nested lists.
            size = 2 if len(numbers) % 2 == 0 else 3
            yield [numbers[at : at + size] for at in range(0, len(numbers), size)]
        elif all(positions := list(map(_position, geojson))):
            yield positions
        else:
            for part in geojson:
                yield from _rings(part)


def _position(value: Any) -> list[str]:
    is_flat = type(value) is list and not any(type(one) in (list, dict) for one in value)
    return _numbers(" ".join(map(str, value))) if is_flat else []


def _ring_as_geo(points: list[Point]) -> Geo:
    if len(points) == 1:
        return GeoCoordinates(*points[0])
    kind = "polygon" if points[0] == points[-1] else "line"
    return GeoShape(_box_around(points), **{kind: " ".join(map(" ".join, points))})
