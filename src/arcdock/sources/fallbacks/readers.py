"""The fallbacks for pages that give no dataset as fetched: a browser and a language model."""

from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from arcdock.sources.http.polite import PoliteWeb
from arcdock.sources.pull.results import Summary
from arcdock.sources.site import Site

if TYPE_CHECKING:
    from arcdock.sources.fallbacks.browser import Browser
    from arcdock.sources.fallbacks.llm.asking import Asking
    from arcdock.sources.fallbacks.llm.options import ModelSetup


@dataclass(frozen=True)
class Fallbacks:
    summary: Summary
    browser: "Browser | None" = None
    asking: "Asking | None" = None


@asynccontextmanager
async def fallbacks_for(
    sites: Sequence[Site],
    web: PoliteWeb,
    model: "ModelSetup | None",
    summary: Summary,
    seconds: float,
) -> AsyncIterator[Fallbacks]:
    """The fallbacks that the sites ask for. Their libraries are optional, and only loaded then."""
    browser = asking = None
    async with AsyncExitStack() as resources:
        if any(site.browser for site in sites):
            from arcdock.sources.fallbacks.browser import Browser, PageLimits

            browser = Browser(web, PageLimits())
            resources.push_async_callback(browser.aclose)
        if model and any(site.model for site in sites):
            from arcdock.sources.fallbacks.llm.asking import Asking
            from arcdock.sources.fallbacks.llm.openai_api import OpenAiModel

            server = OpenAiModel(model.options)
            resources.push_async_callback(server.aclose)
            asking = Asking(server, model.options, model.answers, summary, seconds)
        yield Fallbacks(summary, browser, asking)


def why_no_dataset(site: Site) -> str:
    """The likely reasons why a page gave no dataset, with the fallbacks not yet tried."""
    causes = ["the site turns crawlers away"]
    if site.has_pages and not site.browser:
        causes.append("a script writes its metadata (try --browser)")
    if site.model:
        causes.append("its text does not show it to be a dataset, or the model found none there")
    elif site.has_pages:
        causes.append("it has only text (try --model)")
    return (
        f"Nothing there describes a dataset. Likely causes: {', '.join(causes)}, or the source's "
        "URL or kind is wrong"
    )
