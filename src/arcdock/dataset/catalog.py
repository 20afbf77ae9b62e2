"""The text of a catalog: an RDI's datasets as one schema.org DataCatalog."""

from urllib.parse import urlsplit

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from arcdock.dataset.from_crate import described
from arcdock.dataset.model import Agent, Person

# Raise it when the same ARCs would give other bytes. It is part of the ETag.
FORMAT = 1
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
    """One line."""
    dataset = described(arc.crate)
    public = replace(
        dataset,
        url=_without_credentials(dataset.url or arc.page),
        archived_at=_without_credentials(arc.repository),
        creator=_without_email(dataset.creator),
        contributor=_without_email(dataset.contributor),
        maintainer=_without_email(dataset.maintainer),
        publisher=_without_email(dataset.publisher),
        citation=tuple(replace(one, author=_without_email(one.author)) for one in dataset.citation),
    )
    return msgspec.json.encode(public)


def _without_credentials(url: str) -> str | None:
    if "@" in url:
        try:
            parts = urlsplit(url)
        except ValueError:
            return None
        url = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
    return url or None


def _without_email(agents: tuple[Agent, ...]) -> tuple[Agent, ...]:
    """A catalog is made to be passed on, while the repositories are private."""
    return tuple(
        replace(agent, email=None) if isinstance(agent, Person) else agent
        for agent in agents
        if not (isinstance(agent, Person) and agent.name == agent.email)
    )
