"""DOIs, ORCID iDs and URLs, in the spellings that people use."""

import re
from urllib.parse import unquote

_DOI = re.compile(r"(?:doi:\s*|https?://(?:dx\.|www\.)?doi\.org/)?(10\.\d{4,9}/\S+)", re.IGNORECASE)
_ORCID = re.compile(r"(?:https?://(?:www\.)?orcid\.org/|orcid:)?((?:\d{4}-){3}\d{3}[\dX])/?")
_URL = re.compile(r"(?:https?|ftps?|sftp|s3)://\S", re.IGNORECASE)


def doi_in(text: str) -> str | None:
    found = _DOI.fullmatch(text)
    return found and unquote(found[1])


def is_url(text: str) -> bool:
    return _URL.match(text) is not None


def orcid_in(text: str) -> str | None:
    found = _ORCID.fullmatch(text)
    return found and f"https://orcid.org/{found[1]}"


def first_url(links: list[str]) -> str | None:
    return next(filter(is_url, links), None)
