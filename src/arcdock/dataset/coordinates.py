"""Boxes and points as people write them, and what is wrong with those that no map can show."""

import re
from typing import NamedTuple

from arcdock.dataset.outlines import NUMBER

_SEPARATOR = re.compile(r"[\s,;]+")
_DECIMAL = r"[-+]?\d{1,3}(?:[.,]\d++)?"
# As in "51,5", "12.5° E", "35°30'15\" S" or Dataverse's "eastlimit=19.2".
_DEGREES = re.compile(
    rf"(?:[a-z]+\s*=\s*)?([NSEW]?)\s*({_DECIMAL})\s*[°º]?\s*"
    rf"(?:({_DECIMAL})\s*['′]\s*(?:({_DECIMAL})\s*(?:\"|″|'')\s*)?)?([NSEW]?)",
    re.IGNORECASE,
)
# As in DCMI's "northlimit=52.4", or "SOUTH-BOUND LATITUDE: 52.1".
_LABELLED = re.compile(
    r"\b(north|south|east|west|lat|lon)(?:limit|itude|g(?:itude)?|[ -]?bound[ -]?l[a-z]+)?"
    rf"\s*+[=:]?\s*+({_DECIMAL})(?!\d)",
    re.IGNORECASE,
)
_PROJECTED = re.compile(r"units\s*=\s*m\b|\bUTM\b", re.IGNORECASE)
_LONGEST = 60
_SIDES = ("south", "west", "north", "east")
# A grid's outermost cells may reach past the pole.
_LATITUDE_LIMIT = 91
# A box across the 180th meridian that is wider than this has its west and east swapped.
_WIDEST_CROSSING = 270


class Box(NamedTuple):
    """A bounding box in degrees. If west is greater than east, it crosses the 180th meridian."""

    south: float
    west: float
    north: float
    east: float

    @property
    def width(self) -> float:
        return self.east - self.west + 360 * (self.west > self.east)


def numbers_in(text: str) -> list[str]:
    """The numbers that a text consists of. Empty if it has anything else."""
    words = _SEPARATOR.split(text.strip())
    return words if all(map(NUMBER.fullmatch, words)) else []


def spelled(*numbers: float) -> str:
    return " ".join(f"{number:.15g}" for number in numbers)


def decimal_degrees(text: str) -> str:
    """One coordinate in decimal degrees. A text that is not a coordinate is returned unchanged."""
    if NUMBER.fullmatch(text) or len(text) > _LONGEST:
        return text
    if not (found := _DEGREES.fullmatch(text.replace("−", "-"))):
        return text
    degrees, minutes, seconds = ((one or "0").replace(",", ".") for one in found.group(2, 3, 4))
    is_negative = degrees.startswith("-") or (found[1] + found[5]).upper() in ("S", "W")
    size = degrees.lstrip("+-")
    if found[3]:
        size = spelled(round(float(size) + float(minutes) / 60 + float(seconds) / 3600, 7))
    return f"-{size}" if is_negative else size


def coordinates_in(text: str) -> list[str]:
    """The coordinates in a text: south, west, north and east; latitude and longitude; or none."""
    if numbers := numbers_in(text):
        if len(numbers) == 4 and text.count(",") == 3:  # As a bbox parameter: west first.
            return [numbers[at] for at in (1, 0, 3, 2)]
        return numbers if len(numbers) == 4 or (len(numbers) == 2 and "." in text) else []
    if _PROJECTED.search(text):
        return []
    labelled = {label.lower(): one.replace(",", ".") for label, one in _LABELLED.findall(text)}
    for keys in (_SIDES, ("lat", "lon"), ("north", "east")):
        if all(key in labelled for key in keys):
            return [labelled[key] for key in keys]
    return []


def fault_of(box: Box) -> str | None:
    latitudes, longitudes = (box.south, box.north), (box.west, box.east)
    if not all(abs(one) <= _LATITUDE_LIMIT for one in latitudes) or not all(
        abs(one) <= 361 for one in longitudes
    ):
        return "its numbers are not degrees of latitude and longitude"
    if box.south > box.north:
        return "its south lies above its north"
    if box.west > box.east and not 0 < box.width <= _WIDEST_CROSSING:
        return "its west and east seem to be swapped: it would go nearly round the earth"
    return None if any(box) else "all its numbers are 0, which stands for no place"


def on_the_map(box: Box) -> list[Box]:
    """A faultless box, with its longitudes brought into the range from -180 to 180.

    A very wide box is cut in two at the 180th meridian, or `fault_of` would take it for swapped.
    """
    south, north = max(min(box.south, 90), -90), max(min(box.north, 90), -90)
    if box.east - box.west >= 360:
        return [Box(south, -180, north, 180)]
    box = Box(south, wrapped(box.west), north, wrapped(box.east))
    if box.west > box.east and box.width > _WIDEST_CROSSING:
        return [box._replace(east=180), box._replace(west=-180)]
    return [box]


def wrapped(longitude: float) -> float:
    return longitude if abs(longitude) <= 180 else round((longitude + 180) % 360 - 180, 10)
