"""What protocols and formats have in common.

A protocol lists a source's records, page by page. A format reads one record into plain schema.org.
"""

from collections.abc import AsyncGenerator, Callable, Sequence
from typing import Concatenate, Protocol

from msgspec import Struct

from arcdock.crate.graph import Graph
from arcdock.crate.nodes import Node
from arcdock.sources.site import Site

FORMATS_READ = (
    "These are read: an RO-Crate (JSON, .zip or .eln), an ARC folder, schema.org (JSON-LD or a web "
    "page), DataCite XML, ISO 19139, ISO 19115-3, Dublin Core, MODS, DCAT-AP, Regal and PhenoRoam"
)
UNKNOWN_FORMAT = f"Its format is not known. {FORMATS_READ}"


class SourceError(Exception):
    """A record or a list cannot be had. The message is for the harvest's report."""

    # The body that came with a 4xx status, in which some protocols state their own errors.
    reply: "Document | None" = None


class GoneError(SourceError):
    """The source says that it was removed on purpose."""


class ForbiddenError(SourceError):
    """A rule of the crawler's forbids the request, so it was not made."""


class Document(Struct, frozen=True):
    """What a URL gave, or one record out of it."""

    # After redirects.
    url: str
    # Empty for a kind of file that describes no dataset.
    body: bytes = b""
    content_type: str = ""
    link_header: str = ""
    etag: str | None = None
    last_modified: str | None = None
    not_modified: bool = False
    # The record's URL, before any redirect or signpost.
    listed_as: str = ""
    # It was reached by a signpost. Its own signposts are not followed, to rule out loops.
    is_linked: bool = False
    # The header X-Total-Count.
    total_count: int | None = None


class Linked(Struct, frozen=True):
    """A dataset whose values may be references into a graph."""

    node: Node
    graph: Graph
    # What its owner should know of how it was read.
    note: str | None = None


class Crate(Struct, frozen=True):
    identifier: str
    utf8: bytes


class Signpost(Struct, frozen=True):
    """A FAIR Signposting link: the dataset's description is at another URL."""

    url: str
    # It is announced as an RO-Crate, and not just as some JSON-LD.
    to_crate: bool


# Runs in the sandbox, and gives each dataset of a record: none for a service, say. A dataset is a
# Node: schema.org in nested dicts with short terms. Only a web page gives the other types, and an
# error in the list stands for one dataset among several that cannot be read.
type Format = Callable[[Document], Sequence[Node | Linked | Crate | Signpost | SourceError]]


class Record(Struct, frozen=True):
    # Names the record in reports, and is the same in every pull.
    url: str
    format: Format
    # None if it has to be fetched from `url`.
    body: bytes | None = None
    # The record's id in its catalogue.
    id: str | None = None
    # Why it cannot be read, if the list already tells.
    error: str | None = None
    deleted: bool = False
    # The media types to ask for at `url`, if it is no web page.
    accept: str | None = None


class ListPage(Struct, frozen=True):
    url: str
    records: Sequence[Record] = ()
    # The records on all pages together, if the source announces it.
    total: int | None = None
    # Why records may be lacking here, although the list goes on. It makes the harvest partial.
    error: str | None = None
    # The list may show only the latest records, as a feed does. It makes the harvest partial.
    is_excerpt: bool = False


class Session(Protocol):
    """All that a protocol may do. Both methods raise SourceError."""

    @property
    def site(self) -> Site: ...

    async def fetch(
        self, url: str, *, accept: str | None = None, post_xml: bytes | None = None
    ) -> Document:
        """Fetches a URL of the site's hosts, keeping to robots.txt, the rate and the limits.

        With `post_xml` it is a POST, which must be safe to repeat.
        """

    async def parse[**P, R](
        self,
        function: Callable[Concatenate[Document, P], R],
        document: Document,
        /,
        *args: P.args,
        **kwargs: P.kwargs,
    ) -> R:
        """Calls a module's function in the sandbox, with the body decompressed."""


# A SourceError ends the list there: what was listed counts, and the harvest is partial. So does a
# page that only repeats earlier records, and an end before the largest `total` is reached.
type Lister = Callable[[Session], AsyncGenerator[ListPage]]
