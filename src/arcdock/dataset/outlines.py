"""Outlines in WKT or GeoJSON, as rings of points in WGS 84.

shapely and pyproj are slow to load, so each is imported only when an outline needs it.
"""

import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from arcdock.dataset.readable import embedded_json

if TYPE_CHECKING:
    from pyproj import Transformer

# Latitude and longitude. A ring of one point is that point, and an open ring is a line.
type Point = tuple[float, float]
type Ring = list[Point]

NUMBER = re.compile(r"[-+]?(?:\d++\.?+\d*+|\.\d++)(?:[eE][-+]?\d++)?+")

# GeoSPARQL names the reference system in angle brackets, and PostGIS as SRID.
_WKT = re.compile(
    r"(?:<([^<>]{1,200})>\s*|SRID=(\d+);\s*)?"
    r"((?:(?:MULTI)?(?:POLYGON|POINT|LINESTRING)|GEOMETRYCOLLECTION)\s*+Z?M?\s*+\(.*)",
    re.IGNORECASE | re.DOTALL,
)
_EPSG = re.compile(r"EPSG\b.*\b(\d{4,6})\W*\Z", re.IGNORECASE)
# Only OGC's full names stand for the axis order of the EPSG register. By custom, a short name
# such as EPSG:4326 has the longitude first.
_FULL_NAME = re.compile(r"\Aurn:|/def/crs/", re.IGNORECASE)
_WGS84 = 4326
# About a centimetre.
_DECIMALS = 7


class OutlineError(Exception):
    """No map can show the outline. The message says why."""


def rings_of(value: Any) -> list[Ring]:
    """Empty for a value that is neither WKT nor GeoJSON."""
    if isinstance(value, str) and (wkt := _WKT.match(value)):
        system = wkt[1] or (f"EPSG:{wkt[2]}" if wkt[2] else "")
        return [_in_wgs84(ring, system) for ring in _wkt_rings(wkt[3])]
    geojson = embedded_json(value) if isinstance(value, str) else value
    rings = list(_geojson_rings(geojson))
    if not rings or any(len(position) < 2 for ring in rings for position in ring):
        return []
    # GeoJSON has the longitude first, even where its old `crs` member names another system.
    code = _EPSG.search(str(geojson.get("crs", ""))[:200]) if isinstance(geojson, dict) else None
    system = f"EPSG:{code[1]}" if code else ""
    return [_in_wgs84([(one[0], one[1]) for one in ring], system) for ring in rings]


def has_axis_order(system: str) -> bool:
    """Whether the name of a reference system settles which coordinate comes first."""
    return bool(_FULL_NAME.search(system))


def is_projected(system: str) -> bool:
    """Whether its coordinates are lengths, not degrees. False for one that is not known."""
    if (code := _EPSG.search(system)) and int(code[1]) != _WGS84:
        import pyproj

        with suppress(pyproj.exceptions.ProjError):
            return pyproj.CRS(int(code[1])).is_projected
    return False


def _wkt_rings(wkt: str) -> list[list[tuple[float, float]]]:
    import shapely

    geometry = None
    # A number that overflows gives a warning.
    with suppress(shapely.errors.GEOSException), warnings.catch_warnings(action="ignore"):
        geometry = shapely.from_wkt(wkt, on_invalid="fix")
    if geometry is None:
        raise OutlineError("it is not valid WKT")
    parts, rings = [geometry], []
    while parts:
        part = parts.pop()
        if isinstance(part, shapely.Polygon):
            parts += reversed([part.exterior, *part.interiors])
        elif isinstance(part, shapely.geometry.base.BaseMultipartGeometry):
            parts += reversed(list(part.geoms))
        elif ring := [(x, y) for x, y in shapely.get_coordinates(part).tolist()]:
            rings.append(ring)
    return rings


def _geojson_rings(geojson: Any) -> Iterator[list[list[float]]]:
    """Unlike shapely, this reads what JSON-LD leaves of GeoJSON: texts, and no exact type."""
    if type(geojson) is str:
        yield from _geojson_rings(embedded_json(geojson))
    elif type(geojson) is dict:
        is_points = "MultiPoint" in str(geojson.get("type") or geojson.get("@type"))
        for key in ("features", "geometry", "geometries", "coordinates"):
            for ring in _geojson_rings(geojson.get(key)):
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
                yield from _geojson_rings(part)


def _position(value: Any) -> list[float]:
    is_flat = type(value) is list and all(NUMBER.fullmatch(str(one).strip()) for one in value)
    return list(map(float, value)) if is_flat else []


def _in_wgs84(ring: list[tuple[float, float]], system: str) -> Ring:
    if not system or "CRS84" in system.upper().replace(":", ""):
        return [(y, x) for x, y in ring]
    if not (code := _EPSG.search(system)):
        raise OutlineError(f"its reference system {system} is not known")
    if int(code[1]) == _WGS84:
        return ring if has_axis_order(system) else [(y, x) for x, y in ring]
    points = _transformer(int(code[1]), has_axis_order(system)).itransform(ring)
    ordered = points if has_axis_order(system) else ((y, x) for x, y in points)
    return [(round(lat, _DECIMALS), round(lon, _DECIMALS)) for lat, lon in ordered]


@lru_cache(maxsize=16)
def _transformer(code: int, in_axis_order: bool) -> "Transformer":
    import pyproj

    try:
        return pyproj.Transformer.from_crs(code, _WGS84, always_xy=not in_axis_order)
    except pyproj.exceptions.ProjError:
        raise OutlineError(f"its reference system EPSG:{code} is not known") from None
