"""A value that a person has put in place of what a dataset's source says."""

from datetime import datetime
from enum import StrEnum

from msgspec import Struct


class Field(StrEnum):
    """What can be corrected."""

    TITLE = "title"
    DESCRIPTION = "description"
    LICENSE = "license"
    KEYWORDS = "keywords"
    DOI = "doi"
    URL = "url"
    PLACE = "place"
    PERIOD = "period"


class Correction(Struct, frozen=True, omit_defaults=True):
    field: Field
    # Several keywords, places or periods have semicolons between them.
    value: str
    timestamp: datetime
    client_id: str | None
    reason: str
