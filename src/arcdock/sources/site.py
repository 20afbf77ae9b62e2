"""A source to pull from, and where its links may lead."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Self
from urllib.parse import SplitResult, unquote, urljoin, urlsplit
from xml.etree import ElementTree

from arcdock.dataset.identifiers import doi_in, is_url
from arcdock.sources.protocols.kinds import KINDS

DEFAULT_RATE = 10.0
DEFAULT_HOURS = 12.0
DEFAULT_MODEL_TOKENS = 1_000_000

_KINDS_WITH_PAGES = ("web", "solr")
_USUAL_PORTS = {"http": 80, "https": 443}
_HOST = re.compile(r"([\w.-]+|\[[0-9a-fA-F:.]+\])(:\d{1,5})?")
_USER = re.compile(r"\A(\w+://)[^/?]*@")

type Address = tuple[str, int]


def plain_url(url: str) -> str:
    """The URL without user, password and fragment. URLs that are equal then are one page."""
    return _USER.sub(r"\1", url.strip().partition("#")[0])


def absolute(link: str, base: str) -> str:
    try:
        return link if is_url(link) or doi_in(link) else urljoin(base, link)
    except ValueError:
        return link


def _addresses(parts: SplitResult) -> set[Address]:
    """The hosts and ports that a URL allows. Sites move between http and https, so both count."""
    usual = _USUAL_PORTS.values()
    host = (parts.hostname or "").encode("idna").decode()
    port = parts.port
    return {(host, one) for one in usual} if port is None or port in usual else {(host, port)}


def _filter_in(file: Path) -> bytes:
    """Reads a CSW filter file. A broken one is refused now, when the source is set up."""
    try:
        content = file.read_bytes().lstrip()
        root = ElementTree.fromstring(content)
    except OSError as error:
        raise ValueError(f"The filter {file} cannot be read: {error.strerror}") from None
    except ElementTree.ParseError as error:
        raise ValueError(f"The filter {file} is not well-formed XML: {error}") from None
    filters = list(root.iter("{http://www.opengis.net/ogc}Filter"))
    if len(filters) != 1 or not len(filters[0]):
        raise ValueError(f"The filter {file} must hold one <ogc:Filter> with a condition")
    return content


@dataclass(frozen=True)
class Site:
    url: str
    addresses: frozenset[Address]
    # Requests a second to each host.
    rate: float = DEFAULT_RATE
    exclude: tuple[str, ...] = ()
    login: tuple[str, str] | None = None
    kind: str = "web"
    ignore_robots: bool = False
    allow_private: bool = False
    browser: bool = False
    model: bool = False
    model_batch: bool = False
    # The model's budget for one pull.
    model_tokens: int = DEFAULT_MODEL_TOKENS
    # For CSW: XML that holds one <ogc:Filter>.
    filter: bytes | None = None
    # The patterns of `exclude` that have left something out. A copy of the site starts with none.
    matched: set[str] = field(default_factory=set, init=False, compare=False)

    @classmethod
    def of(
        cls,
        url: str,
        hosts: Iterable[str] = (),
        rate: float = DEFAULT_RATE,
        exclude: Iterable[str] = (),
        *,
        kind: str = "web",
        ignore_robots: bool = False,
        allow_private: bool = False,
        browser: bool = False,
        model: bool = False,
        model_batch: bool = False,
        model_tokens: int = DEFAULT_MODEL_TOKENS,
        filter: Path | None = None,
    ) -> Self:
        """Raises ValueError, whose message does not quote the URL."""
        try:
            parts = urlsplit(url.strip())
            addresses = _addresses(parts)
            if parts.scheme not in _USUAL_PORTS or not parts.hostname:
                raise ValueError
        except ValueError:
            raise ValueError("The source must be an http or https URL") from None
        for host in hosts:
            if not _HOST.fullmatch(host):
                raise ValueError("A further host is written as name or name:port")
            addresses |= _addresses(urlsplit(f"//{host}"))
        if kind not in KINDS:
            raise ValueError(f"The kind must be one of {', '.join(KINDS)}")
        if not rate > 0:
            raise ValueError("The rate must be above 0")
        if (browser or model) and kind not in _KINDS_WITH_PAGES:
            raise ValueError(f"A browser or a model reads web pages, and a {kind} source has none")
        if model_batch and not model:
            raise ValueError("The batch API is for a source that asks for the model")
        if model_tokens < 0:
            raise ValueError("The model's budget must not be below 0")
        if filter and kind != "csw":
            raise ValueError(
                f"A filter file is for a csw source. Narrow a {kind} source in its URL"
            )
        if filter and re.search(r"(?:\A|&)constraint=", parts.query, re.IGNORECASE):
            raise ValueError("Give either a filter file or a constraint in the URL, not both")
        user, password = unquote(parts.username or ""), unquote(parts.password or "")
        if ":" in user:
            raise ValueError("The user's name in the source's URL must have no colon")
        login = (user, password) if user or password else None
        options = kind, ignore_robots, allow_private, browser, model, model_batch, model_tokens
        site = cls(plain_url(url), frozenset(addresses), rate, tuple(exclude), login, *options)
        return replace(site, filter=_filter_in(filter)) if filter else site

    @property
    def has_pages(self) -> bool:
        """Whether its records are web pages, which a browser or a model could read."""
        return self.kind in _KINDS_WITH_PAGES

    def allows(self, scheme: str, host: str | None, port: int | None) -> bool:
        return scheme in _USUAL_PORTS and (host, port) in self.addresses

    def covers(self, url: str) -> bool:
        try:
            return _addresses(urlsplit(url)) <= self.addresses
        except ValueError:
            return False

    def excludes(self, *names: str) -> bool:
        """`names` are a URL, or a record's identifiers. A DOI also counts without its prefix."""
        if not self.exclude:
            return False
        spellings = {*names, *filter(None, map(doi_in, names))}
        matching = [one for one in self.exclude if any(fnmatchcase(n, one) for n in spellings)]
        self.matched.update(matching)
        return bool(matching)

    def shown(self, url: str) -> str:
        """The URL for reports and ARCs: without the source's own parameters, which may hold
        a key."""
        secret = self.url.partition("?")[2].split("&")
        address, mark, fragment = url.partition("#")
        path, _, query = plain_url(address).partition("?")
        kept = "&".join(part for part in query.split("&") if part not in secret)
        return (f"{path}?{kept}" if kept else path) + mark + fragment
