"""The text of a catalog: an RDI's datasets as one schema.org DataCatalog."""

from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import urlsplit

import msgspec
from msgspec import Struct

from arcdock.dataset.identifiers import DOI_RESOLVER, doi_in
from arcdock.dataset.model import Dataset, Part
from arcdock.dataset.summary import public_contacts
from arcdock.dataset.to_crate import linked_properties, plain_properties, stated

# Raise it when the same ARCs would give other bytes. It is part of the ETag.
FORMAT = 3
MEDIA_TYPE = "application/ld+json"
SEPARATOR = b",\n"
# Only this makes the text valid JSON, so a catalog that breaks off cannot pass for a whole one.
ENDING = b"\n]}\n"


class CatalogState(Struct, frozen=True):
    # It changes with the catalog's content, and never takes an earlier value again.
    version: str
    active: int
    linked: int
    # ARCs whose first sync is under way.
    awaited: int

    @property
    def etag(self) -> str:
        return f'"{FORMAT}-{self.version}"'

    def matches(self, if_none_match: str) -> bool:
        held = {tag.strip().removeprefix("W/") for tag in if_none_match.split(",")}
        return not held.isdisjoint((self.etag, "*"))


class Entry(NamedTuple):
    """All that a dataset's line takes from the crate, so that it can be kept."""

    text: bytes
    has_url: bool


class Page(Struct, frozen=True):
    """The lines of some active ARCs, by identifier."""

    text: bytes
    datasets: int
    linked: int
    # The identifier after which to go on. Empty on the last page.
    next_after: str


def beginning(rdi: str) -> bytes:
    head = {"@context": "https://schema.org", "@type": "DataCatalog", "identifier": rdi}
    return msgspec.json.encode(head | {"name": f"The ARCs of {rdi}"})[:-1] + b',"dataset":[\n'


def entry_of(dataset: Dataset) -> Entry:
    """A catalog is made to be passed on, so it tells no way to reach a person."""
    public, subjects = public_contacts(dataset), set(dataset.subjects)
    fields = {
        "@type": "Dataset",
        **plain_properties(dataset),
        "sameAs": _with_doi(dataset),
        "url": _without_credentials(dataset.url or ""),
        **{part.value: [one.agent for one in public if part in one.parts] for part in Part},
        "publisher": dataset.publisher,
        "funder": dataset.funder,
        "license": dataset.license,
        "keywords": dataset.keywords,
        **linked_properties(dataset),
        "about": [*(one for one in dataset.terms if one not in subjects), *dataset.about],
        "spatialCoverage": dataset.spatial_coverage,
        "citation": dataset.citation,
        "distribution": dataset.distribution,
    }
    return Entry(msgspec.json.encode(stated(fields)), bool(dataset.url))


def page_of(arcs: Sequence[tuple[Entry, str | None, str | None]], next_after: str) -> Page:
    """Each entry comes with its ARC's repository, and the page that it was pulled from."""
    lines = [
        b"%b%b%b}"
        % (
            entry.text[:-1],
            _link(b"url", None if entry.has_url else page),
            _link(b"archivedAt", repository),
        )
        for entry, repository, page in arcs
    ]
    linked = sum(bool(repository) for _, repository, _ in arcs)
    return Page(SEPARATOR.join(lines), len(arcs), linked, next_after)


def _link(key: bytes, url: str | None) -> bytes:
    url = url and _without_credentials(url)
    return b',"%b":%b' % (key, msgspec.json.encode(url)) if url else b""


def _with_doi(dataset: Dataset) -> list[str]:
    is_said = not dataset.doi or dataset.doi in map(doi_in, dataset.same_as)
    return sorted([*dataset.same_as, *([] if is_said else [f"{DOI_RESOLVER}{dataset.doi}"])])


def _without_credentials(url: str) -> str | None:
    if "@" in url:
        try:
            parts = urlsplit(url)
        except ValueError:
            return None
        url = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
    return url or None
