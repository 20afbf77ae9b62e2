"""The places and periods of a record in ISO 19139."""

import re
from collections.abc import Iterator
from typing import Any

from arcdock.crate.nodes import Node
from arcdock.dataset.coordinates import Box, numbers_in
from arcdock.sources.formats import gml, xml
from arcdock.sources.formats.fields import (
    SIDES,
    box,
    period,
    take_nodes,
    take_text,
    texts,
    thing,
)

_EPSG_CODE = re.compile(r"(\d{4,6})\W*\Z")


def rewrite_polygons(root: xml.Element) -> None:
    """Replaces the GML of each bounding polygon by its text in WKT."""
    polygons = root.findall(".//{*}EX_BoundingPolygon/{*}polygon")
    if not polygons:
        return
    sides = numbers_in(" ".join(xml.text_at(root, f"identificationInfo//{one}") for one in SIDES))
    near = Box(*map(float, sides)) if len(sides) == 4 else gml.WORLD
    code = _EPSG_CODE.search(xml.text_at(root, "referenceSystemInfo//code"))
    for polygon in polygons:
        if wkt := gml.wkt_of(
            polygon, near=near, system_of_record=f"EPSG:{code[1]}" if code else ""
        ):
            polygon.clear()
            polygon.tag, polygon.text = "geo", wkt


def extents(about: Node) -> Iterator[tuple[str, Any]]:
    has_place = False
    for extent in take_nodes(about, "extent", text_as="description"):
        areas = take_nodes(extent, "geographicElement", text_as="name")
        for area in areas + take_nodes(extent, "temporalElement/spatialExtent", text_as="name"):
            if take_text(area, "extentTypeCode").lower() in ("0", "false"):
                yield "excludedArea", area
            else:
                has_place = True
                terms = {"geographicIdentifier/code": "name"}
                yield "spatialCoverage", thing("Place", area, terms, geo=box(area))
        for time in take_nodes(extent, "temporalElement/extent", text_as="timePosition"):
            start, end = (
                take_text(time, f"{side}Position") or take_text(time, f"{side}/timePosition")
                for side in ("begin", "end")
            )
            yield "temporalCoverage", period(start, end) or take_text(time, "timePosition")
            yield "extent", time
        yield "extent", extent
    if not has_place:
        groups = (one for one in about.get("descriptiveKeywords", ()) if isinstance(one, dict))
        names = (one.get("keyword") for one in groups if "place" in texts(one.get("type")))
        yield "spatialCoverage", texts(list(names))
