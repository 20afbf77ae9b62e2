"""Geometries in GML and boxes of OWS, as WKT that names its reference system."""

from arcdock.dataset.coordinates import Box, numbers_in
from arcdock.dataset.outlines import has_axis_order, is_projected
from arcdock.sources.formats import xml

WORLD = Box(-90, -360, 90, 360)

_ENVELOPES = ("Envelope", "Box", "BoundingBox", "WGS84BoundingBox")
_SHAPES = ("Point", "LineString", "LineStringSegment", "LinearRing", *_ENVELOPES)
_POSITIONS = ("pos", "posList", "coordinates")
_CORNERS = ("lowerCorner", "upperCorner", "LowerCorner", "UpperCorner")
_GEONETWORK = "http://www.fao.org/geonetwork"
# In degrees. An outline may reach a little past the box that was drawn around it.
_MARGIN = 1

type _Position = tuple[str, ...]


def wkt_of(geometry: xml.Element, *, near: Box = WORLD, system_of_record: str = "") -> str:
    """The geometry as WKT. Empty if it has no coordinates.

    Servers get the order of the axes wrong, so they are swapped if only that puts it within `near`.
    """
    shapes = list(geometry.iter(*(f"{{*}}{name}" for name in _SHAPES)))
    paths = [path for path in map(_path_of, shapes) if path]
    if not paths:
        return ""
    system = next((one.get("srsName", "") for one in geometry.iter() if one.get("srsName")), "")
    system = system.strip() or geometry.get("crs", "").strip()
    first, second = map(float, paths[0][0])
    if max(abs(float(one)) for path in paths for point in path for one in point) > WORLD.east:
        system = system or system_of_record
    elif is_projected(system):  # These are degrees. It named the system of the data, not its own.
        system = ""
    if has_axis_order(system) and "CRS84" not in system:
        first, second = second, first
    if _is_in(near, first, second) and not _is_in(near, second, first):
        paths = [[position[::-1] for position in path] for path in paths]
    parts = (
        f"{'LINESTRING' if len(path) > 1 else 'POINT'} ({', '.join(map(' '.join, path))})"
        for path in paths
    )
    return f"{f'<{system}> ' if system else ''}GEOMETRYCOLLECTION ({', '.join(parts)})"


def box_of_ows(element: xml.Element) -> str:
    """South, west, north and east of a box in degrees. Empty for one in another system."""
    corners = [numbers_in(xml.text_at(element, name)) for name in ("LowerCorner", "UpperCorner")]
    if min(map(len, corners)) < 2:
        return ""
    (a, b, *_), (c, d, *_) = corners
    system = element.get("crs", "")
    if max(abs(float(one)) for one in (a, b, c, d)) > WORLD.east:
        return ""
    if system and (_GEONETWORK in element.nsmap.values() or float(a) > float(c)):
        # Whatever system GeoNetwork names, it writes degrees: "east south" and "west north".
        west, east = sorted((a, c), key=float)
        return f"{b} {west} {d} {east}"
    is_latitude_first = has_axis_order(system) and "CRS84" not in system
    is_latitude_first |= max(abs(float(b)), abs(float(d))) > WORLD.north + _MARGIN
    if is_latitude_first and max(abs(float(a)), abs(float(c))) <= WORLD.north:
        return f"{a} {b} {c} {d}"
    return f"{b} {a} {d} {c}"


def _path_of(shape: xml.Element) -> list[_Position]:
    """Empty unless all of it is numbers."""
    positions: list[_Position] = []
    for element in shape.iterchildren(*(f"{{*}}{name}" for name in (*_POSITIONS, *_CORNERS))):
        text = element.text or ""
        numbers = numbers_in(text)
        size = len(numbers) if xml.name_of(element) != "posList" else _dimension_of(element)
        if "," in text:  # GML 2 has commas within a position, and spaces between positions.
            size = max(2, text.replace(", ", ",").split()[0].count(",") + 1)
        elif size > 3:
            size = 2
        if size < 2 or not numbers or len(numbers) % size:
            return []
        positions += zip(numbers[::size], numbers[1::size], strict=True)
    if xml.name_of(shape) in _ENVELOPES and len(positions) == 2:
        (a, b), (c, d) = positions
        return [(a, b), (c, b), (c, d), (a, d), (a, b)]
    return positions


def _dimension_of(element: xml.Element) -> int:
    sizes = (xml.number_at(one, "srsDimension") for one in (element, *element.iterancestors()))
    return next(filter(None, sizes), 2)


def _is_in(box: Box, latitude: float, longitude: float) -> bool:
    return (
        box.south - _MARGIN <= latitude <= box.north + _MARGIN
        and box.west - _MARGIN <= longitude <= box.east + _MARGIN
    )
