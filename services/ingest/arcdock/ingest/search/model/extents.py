"""Places and periods as ranges of whole numbers, which an R*Tree holds exactly."""

import calendar
from datetime import date

from arcdock.dataset.dates import period
from arcdock.dataset.places import Box
from arcdock.kernel.errors import InvalidError

# West, east, south and north, in steps of about a centimetre.
type Rectangle = tuple[int, ...]
# The first and the last day.
type Span = tuple[int, int]

_STEPS_PER_DEGREE = 10**7


def rectangles_of(box: Box) -> list[Rectangle]:
    """A box as rectangles: two where it crosses or touches the 180th meridian."""
    west, east = box.west, box.east
    if west > east:
        ranges = [(west, 180.0), (-180.0, east)]
    else:
        ranges = [(west, east), *((-edge, -edge) for edge in (west, east) if abs(edge) == 180)]
    return [
        tuple(round(degrees * _STEPS_PER_DEGREE) for degrees in (*one, box.south, box.north))
        for one in ranges
    ]


def span_of(text: str) -> Span | None:
    """None for a period that is given in words."""
    if not (ends := _ends(text)):
        return None
    return min(first for first, _ in ends), max(last for _, last in ends)


def asked_box(text: str) -> Box:
    try:
        west, south, east, north = map(float, text.split(","))
    except ValueError:
        msg = "Use four numbers: west,south,east,north"
        raise InvalidError.at("bbox", type="bbox_invalid", msg=msg) from None
    if not (abs(west) <= 180 and abs(east) <= 180 and -90 <= south <= north <= 90):
        msg = "Use west and east from -180 to 180, and -90 <= south <= north <= 90"
        raise InvalidError.at("bbox", type="out_of_range", msg=msg)
    return Box(south, west, north, east)


def asked_span(text: str) -> Span:
    ends = _ends(text.strip())
    if not ends or ends[0][0] > ends[-1][1]:
        msg = "Use a date, or an earlier and a later one: 2019, 2019-05/2021 or 2019/.."
        raise InvalidError.at("period", type="period_invalid", msg=msg)
    return ends[0][0], ends[-1][1]


def _ends(text: str) -> list[Span] | None:
    if not (iso := period(text)):
        return None
    open_ends = (date.min.toordinal(), date.max.toordinal())
    ends = zip(iso.split("/"), open_ends, strict=False)
    return [(limit, limit) if end == ".." else _days(end) for end, limit in ends]


def _days(iso: str) -> Span:
    year, month, day = (*map(int, iso.partition("T")[0].split("-")), 0, 0)[:3]
    last_day = day or calendar.monthrange(year, month or 12)[1]
    first, last = date(year, month or 1, day or 1), date(year, month or 12, last_day)
    return first.toordinal(), last.toordinal()
