"""What shows that a record and a stored ARC are the same dataset, and what a new one is called."""

import re
from collections.abc import Callable, Iterator
from enum import IntEnum

from msgspec import Struct

from arcdock.contracts.submission import Source
from arcdock.dataset.identifiers import doi_in

_SCHEME = re.compile(r"\Ahttps?://")
_WEB_ADDRESS = re.compile(r"https?://([^/?#]*?)(?::80|:443)?((?:[/?#].*?)?)/?", re.IGNORECASE)
_DIGEST_AT_END = re.compile(r"(.*)[:_#]([0-9a-f]{16})")
# An ARC keeps the start of its name only.
_TITLE_LENGTH = 400


class Rank(IntEnum):
    """How much an equal key proves, the most first."""

    SOURCE_AND_IDENTIFIER = 0
    IDENTIFIER = 1
    PAGE = 2
    CONTENT = 3
    TITLE = 4


class Evidence(Struct, frozen=True):
    source: Source
    title: str

    @property
    def values(self) -> tuple[str, ...]:
        return self.source.identifiers + self.source.links

    @property
    def dataset(self) -> str:
        """Equal for the copies of one dataset. With no value that names it, each page is one."""
        return f"{self.source.digest} {'' if self.values else self.source.url}"

    @property
    def title_key(self) -> str:
        return "".join(filter(str.isalnum, self.title[:_TITLE_LENGTH].casefold()))

    def has_title_of(self, other: "Evidence") -> bool:
        return self.title_key == other.title_key

    def is_twin_of(self, arc: "Evidence") -> bool:
        """An entry of the ARC's list, with all its values and its title. A file has no URL."""
        list_url, _, digest = self.source.url.partition("#")
        is_entry = bool(digest) and arc.source.url.partition("#")[0] in (list_url, "")
        return is_entry and self.values == arc.values and self.has_title_of(arc)


def key_of(value: str) -> str:
    """The same for each spelling of a DOI or of a URL."""
    if doi := doi_in(value):
        return f"doi {doi.lower()}"
    address = _WEB_ADDRESS.fullmatch(value)
    return f"id {address[1].lower()}{address[2]}" if address else f"id {value}"


def record_keys(record: Evidence) -> Iterator[tuple[Rank, str]]:
    """With those of the identifiers that a harvester may have derived from the record."""
    url = record.source.url
    yield from _keys(record)
    yield Rank.PAGE, key_of(url)
    in_list = _DIGEST_AT_END.fullmatch(url)
    for value in (*record.values, url):
        yield Rank.IDENTIFIER, f"named {value}"
        yield Rank.IDENTIFIER, f"named {_sanitised(value)}"
        yield Rank.CONTENT, f"named {_sanitised(value)} titled {record.title_key}"
        if in_list:
            yield Rank.SOURCE_AND_IDENTIFIER, f"version {_sanitised(value)} {in_list[2]}"
    if slug := _slug(record.title):
        yield Rank.TITLE, f"named {slug}"


def arc_keys(identifier: str, arc: Evidence) -> Iterator[str]:
    """Its identifier counts only until a pull has noted what its record really says."""
    yield from (key for _, key in _keys(arc))
    if arc.source.digest is None:
        yield f"named {identifier}"
        if versioned := _DIGEST_AT_END.fullmatch(identifier):
            yield f"version {versioned[1]} {versioned[2]}"
            yield f"named {versioned[1]}"
            yield f"named {versioned[1]} titled {arc.title_key}"


def _keys(evidence: Evidence) -> Iterator[tuple[Rank, str]]:
    source, title = evidence.source, evidence.title_key
    for value in evidence.values:
        key = key_of(value)
        is_identifier = value in source.identifiers or key.startswith("doi ")
        yield Rank.SOURCE_AND_IDENTIFIER, f"{key} at {source.url}"
        yield Rank.IDENTIFIER if is_identifier else Rank.PAGE, key
        yield Rank.CONTENT, f"{key} titled {title}"
    yield Rank.PAGE, f"at {source.url}"
    if evidence.values:
        yield Rank.CONTENT, f"content {source.digest}"
    if title:
        yield Rank.TITLE, f"titled {title}"


def contradicts(
    record: Evidence, arc: Evidence, identifier: str, rank: Rank, is_shared: Callable[[str], bool]
) -> bool:
    """Whether the two say that they are different datasets, although a key is equal."""
    dois, own = _unshared(record, is_shared)
    arc_dois, arc_own = _unshared(arc, is_shared)
    stated = [value for value in record.source.identifiers if key_of(value) in own]
    is_derived = arc.source.digest is None and identifier in (*stated, *map(_sanitised, stated))
    if own & arc_own or is_derived:
        return False
    if dois and arc_dois and not dois & arc_dois:
        return True
    if record.has_title_of(arc) and rank is not Rank.TITLE:
        return False
    if own and arc_own:
        return True
    return bool((dois or own) and (arc_dois or arc_own) and not dois & arc_dois)


def _unshared(evidence: Evidence, is_shared: Callable[[str], bool]) -> tuple[set[str], set[str]]:
    """The keys of its DOIs, and of those other identifiers that are more than its address."""
    source = evidence.source
    keys = {key for key in map(key_of, evidence.values) if not is_shared(key)}
    dois = {key for key in keys if key.startswith("doi ")}
    return dois, keys - dois - set(map(key_of, (source.url, *source.links)))


def names_for(record: Evidence, is_shared: Callable[[str], bool]) -> Iterator[str]:
    """The identifiers that a new ARC may get, the best first."""
    url = record.source.url
    yield from (value for value in record.values if not is_shared(key_of(value)))
    # An entry of a list has no address, and its place in the list and its content may change.
    list_url, _, digest = url.partition("#")
    if digest and record.title_key:
        for value in record.values[:1]:
            if not is_shared(f"{key_of(value)} titled {record.title_key}"):
                yield f"{value}#{_slug(record.title)}"
        if not is_shared(f"titled {record.title_key}"):
            yield f"{list_url}#{_slug(record.title)}"
    yield url
    yield f"{list_url[:200]}#{record.source.digest}"


def _sanitised(value: str) -> str:
    """As FAIRagro's harvester makes an identifier of a URL or of a record's id."""
    allowed = re.sub(r"[^A-Za-z0-9 _-]", "_", _SCHEME.sub("", value))
    return re.sub("_+", "_", allowed).strip("_")


def _slug(title: str) -> str:
    """As FAIRagro's harvester makes an identifier of a title."""
    return re.sub("[^a-z0-9]+", "_", title.lower()).strip("_")[:80]
