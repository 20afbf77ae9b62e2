"""A pull's access to a site: polite requests, and parsing that cannot stall or exhaust it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Concatenate

from arcdock.sources.http.bodies import call_inflated
from arcdock.sources.http.polite import PoliteWeb
from arcdock.sources.pull.sandbox import Sandbox
from arcdock.sources.records import Document
from arcdock.sources.site import Site


@dataclass(frozen=True)
class SiteSession:
    site: Site
    web: PoliteWeb
    sandbox: Sandbox

    async def fetch(
        self, url: str, *, accept: str | None = None, post_xml: bytes | None = None
    ) -> Document:
        return await self.web.fetch(self.site, url, accept=accept, any_type=True, post_xml=post_xml)

    async def parse[**P, R](
        self,
        function: Callable[Concatenate[Document, P], R],
        document: Document,
        /,
        *args: P.args,
        **kwargs: P.kwargs,
    ) -> R:
        call = partial(call_inflated, function, document, *args, **kwargs)
        return await self.sandbox.run(call, len(document.body))
