"""The text of a catalog: an RDI's datasets as one schema.org DataCatalog."""

from urllib.parse import urlsplit

import msgspec
from msgspec import Struct

from arcdock.dataset.from_crate import described
from arcdock.dataset.identifiers import DOI_RESOLVER, doi_in
from arcdock.dataset.model import Dataset, Part
from arcdock.dataset.to_crate import plain_properties, stated

# Raise it when the same ARCs would give other bytes. It is part of the ETag.
FORMAT = 2
MEDIA_TYPE = "application/ld+json"
SEPARATOR = b",\n"
# Only this makes the text valid JSON, so a catalog that breaks off cannot pass for a whole one.
ENDING = b"\n]}\n"


class CatalogState(Struct, frozen=True):
    # Never comes back once it has changed.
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


class ListedArc(Struct, frozen=True):
    crate: bytes
    repository: str = ""
    page: str = ""


def beginning(rdi: str) -> bytes:
    head = {"@context": "https://schema.org", "@type": "DataCatalog", "identifier": rdi}
    return msgspec.json.encode(head | {"name": f"The ARCs of {rdi}"})[:-1] + b',"dataset":[\n'


def entry(arc: ListedArc) -> bytes:
    """One line. A catalog is made to be passed on, so it tells no way to reach a person."""
    dataset = described(arc.crate)
    public = [one for one in dataset.contacts if one.agent.name != one.email]
    fields = {
        "@type": "Dataset",
        **plain_properties(dataset),
        "sameAs": _with_doi(dataset),
        "url": _without_credentials(dataset.url or arc.page),
        **{part.value: [one.agent for one in public if part in one.parts] for part in Part},
        "publisher": dataset.publisher,
        "funder": dataset.funder,
        "license": dataset.license,
        "keywords": dataset.keywords,
        "about": dataset.terms,
        "spatialCoverage": dataset.spatial_coverage,
        "citation": dataset.citation,
        "distribution": dataset.distribution,
        "archivedAt": _without_credentials(arc.repository),
    }
    return msgspec.json.encode(stated(fields))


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
