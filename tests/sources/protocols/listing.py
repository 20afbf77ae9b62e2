"""Runs a protocol against a function that stands for the server, with no network or sandbox."""

from dataclasses import dataclass, field
from importlib import import_module
from urllib.parse import parse_qsl, urlsplit

from arcdock.sources.records import Document, SourceError
from arcdock.sources.site import Site


@dataclass
class Listing:
    """`answer` takes a request's parameters, and gives a text or raises SourceError."""

    site: Site
    answer: object
    queries: list = field(default_factory=list)
    records: list = field(default_factory=list)
    totals: list = field(default_factory=list)
    errors: list = field(default_factory=list)

    @property
    def ids(self):
        return [record.id for record in self.records]

    @property
    def datasets(self):
        sound = (one for one in self.records if not (one.error or one.deleted))
        return [found for one in sound for found in one.format(Document(one.url, one.body))]

    async def fetch(self, url, *, accept=None, post_xml=None):
        pairs = parse_qsl(urlsplit(url).query) + ([("POST", post_xml)] if post_xml else [])
        assert len({name.lower() for name, _ in pairs}) == len(pairs), url
        assert len(self.queries) < 3000, "the list never ends"
        self.queries.append(dict(pairs))
        body = self.answer(dict(pairs))
        if isinstance(body, Document):
            return body
        return Document(url, body.encode() if isinstance(body, str) else body)

    async def parse(self, function, document, *arguments):
        return function(document, *arguments)


async def listed(kind, answer, url="https://example.org/catalogue", **options):
    listing = Listing(Site.of(url, kind=kind, **options), answer)
    protocol = import_module(f"arcdock.sources.protocols.{kind.replace('-', '_')}")
    try:
        async for page in protocol.pages(listing):
            listing.records += page.records
            listing.totals += [page.total] if page.total is not None else []
            listing.errors += [page.error] if page.error else []
    except SourceError as error:
        listing.errors.append(str(error))
    return listing


class Routes(dict):
    """A website's pages, from a function of a request's path and parameters."""

    def __init__(self, answer):
        self._answer = answer

    def get(self, target, default):
        parts = urlsplit(target)
        if parts.path == "/robots.txt":
            return default
        return self._answer(parts.path, dict(parse_qsl(parts.query)))
