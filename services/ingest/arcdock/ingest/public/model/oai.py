"""OAI-PMH 2.0: its requests, its errors, and its resumption tokens."""

import re
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from typing import Annotated, NamedTuple
from urllib.parse import parse_qsl

from msgspec import Meta, Struct

from arcdock.kernel.errors import InvalidError
from arcdock.kernel.ids import ARC_ID
from arcdock.kernel.parameters import page_token, position_in

type Arguments = dict[str, str]
type _Number = Annotated[int, Meta(gt=-(2**62), lt=2**62)]

SECOND = 1_000_000
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_END_OF_TIME = 2**61
_LIST = ({"metadataPrefix"}, {"from", "until", "set", "resumptionToken"})
# The required and the optional arguments of each verb.
_VERBS: dict[str, tuple[set[str], set[str]]] = {
    "Identify": (set(), set()),
    "ListMetadataFormats": (set(), {"identifier"}),
    "ListSets": (set(), {"resumptionToken"}),
    "GetRecord": ({"identifier", "metadataPrefix"}, set()),
    "ListIdentifiers": _LIST,
    "ListRecords": _LIST,
}
# A reply repeats the arguments, so each must have the form that the protocol's schema gives it.
_WORD = r"[A-Za-z0-9_.!~*'()-]+"
_DATE = re.compile(r"\d{4}-\d\d-\d\d(T\d\d:\d\d:\d\dZ)?", re.ASCII)
_FORMS = {
    "metadataPrefix": re.compile(_WORD),
    "set": re.compile(rf"{_WORD}(:{_WORD})*"),
    "identifier": re.compile(r"([\w.!~*'();/?:@&=+$,#-]|%[\dA-Fa-f]{2})+"),
    "resumptionToken": re.compile(r"[ -~]+"),
    "from": _DATE,
    "until": _DATE,
}


class OaiError(Exception):
    """The protocol answers an error with status 200, a code and a sentence."""

    def __init__(self, code: str, sentence: str) -> None:
        super().__init__(sentence)
        self.code = code


class Format(StrEnum):
    DUBLIN_CORE = "oai_dc"
    DATACITE = "oai_datacite"


# What the state of a deleted record begins with.
DELETED = "-"


class Stamp(NamedTuple):
    """An ARC's newest entry in the log of datestamps."""

    arc_id: str
    rdi: str
    # Differs whenever the public record does, and after each restore.
    state: str
    # In microseconds, like all times here.
    at: int
    # It is the ARC's first entry, so no harvester can have an earlier record of it.
    is_first: bool

    @property
    def is_deleted(self) -> bool:
        return self.state.startswith(DELETED)


class Record(NamedTuple):
    stamp: Stamp
    # The name of its set. Empty once the RDI is private.
    set: str
    # None for a deleted record.
    metadata: bytes | None


class Selection(Struct, frozen=True, array_like=True):
    """What is left of a list. It is the whole resumption token, so any replica can go on.

    A list is in the order of datestamps. A record that changes meanwhile moves to its end.
    """

    format: Format
    set: str
    # The datestamp and the id of the last record that was given.
    after: tuple[_Number, str]
    until: _Number
    given: Annotated[int, Meta(ge=0)] = 0
    # The responseDate of the page before. No later page may show an earlier moment.
    shown_at: _Number = 0

    @property
    def token(self) -> str:
        return page_token(self)


class Listing(NamedTuple):
    records: list[Record]
    asked: Selection
    rest: Selection | None


def arguments_in(form: str) -> Arguments:
    pairs = parse_qsl(form, keep_blank_values=True)
    verbs = [value for name, value in pairs if name == "verb"]
    if len(verbs) != 1 or verbs[0] not in _VERBS:
        raise OaiError("badVerb", f"Give one verb of these: {', '.join(_VERBS)}.")
    arguments, (required, optional) = dict(pairs), _VERBS[verbs[0]]
    given = arguments.keys() - {"verb"}
    if len(arguments) < len(pairs):
        raise _bad_argument("An argument is given twice.")
    if not given <= required | optional:
        allowed = ", ".join(sorted(required | optional))
        raise _bad_argument(f"{verbs[0]} takes no other argument than: {allowed or 'verb'}.")
    if "resumptionToken" in given:
        if len(given) > 1:
            raise _bad_argument("A resumptionToken comes with no other argument than the verb.")
    elif missing := required - given:
        raise _bad_argument(f"{verbs[0]} needs {' and '.join(sorted(missing))}.")
    for name in sorted(given):
        if not _FORMS[name].fullmatch(arguments[name]):
            raise _bad_form(name)
    _period_in(arguments)
    return arguments


def format_in(arguments: Arguments) -> Format:
    if (prefix := arguments["metadataPrefix"]) not in Format:
        raise OaiError("cannotDisseminateFormat", f"The formats are {' and '.join(Format)}.")
    return Format(prefix)


def selection_in(arguments: Arguments) -> Selection:
    if token := arguments.get("resumptionToken"):
        try:
            return position_in(token, Selection)
        except InvalidError:
            raise bad_token() from None
    first, last = _period_in(arguments)
    return Selection(format_in(arguments), arguments.get("set", ""), (first, ""), last)


def resumed_in(form: str) -> Selection | None:
    """The rest of the list that a request resumes. None unless it is valid and has a token."""
    try:
        arguments = arguments_in(form)
        return selection_in(arguments) if "resumptionToken" in arguments else None
    except OaiError:
        return None


def identifier_of(arc_id: str, host: str) -> str:
    return f"oai:{host}:{arc_id}"


def arc_id_in(identifier: str, host: str) -> str:
    arc_id = identifier.rpartition(":")[2]
    if not ARC_ID.fullmatch(arc_id) or identifier != identifier_of(arc_id, host):
        raise unknown_identifier()
    return arc_id


def datestamp(micros: int) -> str:
    return f"{(_EPOCH + timedelta(seconds=micros // SECOND)).isoformat()[:19]}Z"


def unknown_identifier() -> OaiError:
    return OaiError("idDoesNotExist", "No record has this identifier.")


def bad_token() -> OaiError:
    return OaiError("badResumptionToken", "Use the token of the page before, unchanged.")


def _period_in(arguments: Arguments) -> tuple[int, int]:
    """The first and the last microsecond of the period that `from` and `until` give."""
    first, last = arguments.get("from"), arguments.get("until")
    if first and last and (len(first) != len(last) or first > last):
        raise _bad_argument("from and until need the same granularity, and from must come first.")
    length = SECOND if last and "T" in last else 86_400 * SECOND
    return (
        _micros(first, "from") if first else 0,
        _micros(last, "until") + length - 1 if last else _END_OF_TIME,
    )


def _micros(date: str, name: str) -> int:
    try:
        return int(datetime.fromisoformat(date).replace(tzinfo=UTC).timestamp()) * SECOND
    except ValueError:
        raise _bad_form(name) from None


def _bad_form(name: str) -> OaiError:
    hint = " Use 2026-03-01 or 2026-03-01T12:00:00Z." if _FORMS[name] is _DATE else ""
    return _bad_argument(f"The value of {name} is not valid.{hint}")


def _bad_argument(sentence: str) -> OaiError:
    return OaiError("badArgument", sentence)
