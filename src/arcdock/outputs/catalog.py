"""The text of a catalog: an RDI's datasets as one schema.org DataCatalog, or in a profile."""

import hashlib
from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

import msgspec
from msgspec import Struct

from arcdock.dataset.identifiers import doi_in, doi_url
from arcdock.dataset.model import Dataset, Part
from arcdock.dataset.to_crate import linked_properties, plain_properties, stated
from arcdock.kernel.rdis import Rdi
from arcdock.kernel.words import without_password
from arcdock.outputs import fairagro
from arcdock.outputs.privacy import PublicDataset, public_link
from arcdock.outputs.values import in_part

# Raise it when the same ARCs would give other bytes in any output. It is part of the ETag, and a
# change rebuilds the search index, which keeps the outputs.
FORMAT = 4
MEDIA_TYPE = "application/ld+json"
SEPARATOR = b",\n"


class Profile(StrEnum):
    # A bare array of datasets in FAIRagro's form.
    FAIRAGRO = "fairagro"


class Edition(Struct, frozen=True):
    """One form of an RDI's catalog. Its lines stand between `beginning` and `ending`."""

    rdi: Rdi
    profile: Profile | None = None

    @property
    def beginning(self) -> bytes:
        if self.profile:
            return b"[\n"
        name = self.rdi.name
        head = {"@context": "https://schema.org", "@type": "DataCatalog", "identifier": name}
        return msgspec.json.encode(head | {"name": f"The ARCs of {name}"})[:-1] + b',"dataset":[\n'

    @property
    def ending(self) -> bytes:
        """The closing brackets. A download that breaks off lacks them, and so is not valid JSON."""
        return b"\n]\n" if self.profile else b"\n]}\n"

    @property
    def mark(self) -> str:
        """A hash, for the ETag, of the profile and all that the text takes from the RDIs file."""
        if not self.profile:
            return ""
        shown = msgspec.json.encode((self.profile, self.rdi.title, self.rdi.url, self.rdi.defaults))
        return hashlib.sha256(shown).hexdigest()[:12]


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


class Entry(NamedTuple):
    """The part of a dataset's line that depends only on its crate, and so can be stored."""

    text: bytes
    has_url: bool


class Page(Struct, frozen=True):
    """The lines of some active ARCs, by identifier."""

    text: bytes
    datasets: int
    linked: int
    # The identifier after which to go on. Empty on the last page.
    next_after: str


def entry_of(dataset: PublicDataset) -> Entry:
    subjects = set(dataset.subjects)
    fields = {
        "@type": "Dataset",
        **plain_properties(dataset),
        "sameAs": _with_doi(dataset),
        **{part.value: in_part(dataset, part) for part in Part},
        "publisher": dataset.publisher,
        "funder": dataset.funder,
        "license": dataset.license,
        "keywords": dataset.keywords,
        **linked_properties(dataset),
        "about": [*(one for one in dataset.terms if one not in subjects), *dataset.about],
        "spatialCoverage": dataset.spatial_coverage,
        "citation": dataset.citation,
        "distribution": dataset.distribution,
        "correction": dataset.corrections,
    }
    return Entry(msgspec.json.encode(stated(fields)), bool(dataset.url))


def page_of(arcs: Sequence[tuple[Entry, str | None, str | None]], next_after: str) -> Page:
    """A page of lines. Each entry comes with its repository's URL and the page it was
    pulled from."""
    lines = [
        b"%b%b%b}"
        % (
            entry.text[:-1],
            _link(b"url", None if entry.has_url else public_link(page)),
            _link(b"archivedAt", repository and without_password(repository)),
        )
        for entry, repository, page in arcs
    ]
    linked = sum(bool(repository) for _, repository, _ in arcs)
    return Page(SEPARATOR.join(lines), len(arcs), linked, next_after)


def fairagro_page_of(
    rdi: Rdi, arcs: Sequence[tuple[PublicDataset, str | None]], next_after: str
) -> Page:
    """Each dataset comes with the page that it was pulled from."""
    lines = [fairagro.json_of(dataset, rdi, pulled_from=page) for dataset, page in arcs]
    return Page(SEPARATOR.join(lines), len(arcs), 0, next_after)


def _link(key: bytes, url: str | None) -> bytes:
    return b',"%b":%b' % (key, msgspec.json.encode(url)) if url else b""


def _with_doi(dataset: Dataset) -> list[str]:
    link = None if dataset.doi in map(doi_in, dataset.same_as) else doi_url(dataset.doi)
    return sorted(filter(None, (*dataset.same_as, link)))
