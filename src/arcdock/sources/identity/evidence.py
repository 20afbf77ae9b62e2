"""Collects what identifies a dataset, turns that into `Signs` to compare, and names new ARCs."""

import hashlib
import re
from collections.abc import Callable, Iterable, Iterator

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from arcdock.contracts.submission import Source
from arcdock.dataset.identifiers import doi_in, is_url
from arcdock.dataset.model import Dataset
from arcdock.dataset.text import is_placeholder, without_markup
from arcdock.sources.identity.sameness import Signs

_SCHEME = re.compile(r"\Ahttps?://")
_WEB_ADDRESS = re.compile(r"https?://([^/?#]*?)(?::80|:443)?((?:[/?#].*?)?)/?", re.IGNORECASE)
_DIGEST_AT_END = re.compile(r"(.*)[:_#]([0-9a-f]{16})")
_NOT_ASSIGNED = re.compile(r"in\W?press|tb[ad]|unknown|pending", re.IGNORECASE)
_NO_LETTERS = re.compile(r"[\W_]+")
# An ARC's record keeps only the start of its name.
_TITLE_LENGTH = 400
# The room for a record's identifiers, and again for its links. With a URL of 4,000 characters, both
# still fit into the 8 KiB that an ARC keeps of its source.
_VALUES_BYTES = 1500

_DOI, _ADDRESS = "doi ", "at "


class Evidence(Struct, frozen=True):
    source: Source
    title: str = ""
    # A digest of the description's letters and digits. Empty if it has none.
    description: str = ""
    # What its catalogue calls the record.
    catalogue_id: str = ""
    # Short digests of its dates, people, files and so on. They tell datasets with equal texts
    # apart.
    traits: tuple[str, ...] = ()
    # The DOIs among a record's identifiers and links that belong to other works.
    other_dois: tuple[str, ...] = ()

    @classmethod
    def of(cls, dataset: Dataset, source: Source, catalogue_id: str = "") -> "Evidence":
        letters = _letters(without_markup(dataset.description or ""))
        description = letters and digest_of(letters.encode())
        title = (dataset.name or "")[:_TITLE_LENGTH]
        return cls(source, title, description, catalogue_id, _traits_of(dataset))

    @classmethod
    def of_crate(cls, dataset: Dataset) -> "Evidence":
        """The evidence in a stored crate, for an ARC that was not made from a record by arcdock."""
        # ISA has a cell for a DOI only in a publication, so harvesters list the dataset as its own.
        cited = (one.identifier for one in dataset.citation if one.name == dataset.name)
        doi = dataset.doi or next(filter(doi_in, filter(None, cited)), "")
        identifiers = usable([doi, *dataset.other_identifiers])
        links = [] if doi_in(url := dataset.url or "") else [url]
        return cls.of(dataset, Source("", identifiers=identifiers, links=usable(links)))

    def beside(self, source: Source | None) -> "Evidence":
        """A crate's evidence with its ARC's source. Values stored from a record override the
        crate's."""
        if source is None:
            return self
        if source.digest is None:
            source = replace(source, identifiers=self.source.identifiers, links=self.source.links)
        return replace(self, source=source)

    @property
    def values(self) -> tuple[str, ...]:
        return self.source.identifiers + self.source.links

    @property
    def dataset(self) -> str:
        """A key that copies of one dataset share. Without identifiers or links, each
        page differs."""
        return f"{self.source.digest} {'' if self.values else self.source.url}"

    @property
    def title_key(self) -> str:
        return _letters(self.title[:_TITLE_LENGTH])


def evidence_in(crate: bytes, name: str | None) -> Evidence:
    """The evidence in an accepted crate. If it cannot be described, only its `name` counts."""
    from arcdock.dataset.from_crate import described  # It is slow to load, and pulls do without.

    try:
        return Evidence.of_crate(described(crate))
    except Exception:  # An odd crate must not fail an upload, or block its own erasure.
        return Evidence(Source(""), name or "")


def digest_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def usable(values: Iterable[str]) -> tuple[str, ...]:
    """The distinct values that are not placeholders, as many as an ARC has room for."""
    kept, room = [], _VALUES_BYTES
    for value in dict.fromkeys(values):
        if is_placeholder(value) or _NOT_ASSIGNED.fullmatch(value):
            continue
        if (size := len(msgspec.json.encode(value))) <= room:
            kept.append(value)
            room -= size
    return tuple(kept)


def key_of(value: str) -> str:
    """A key that is the same for each spelling of a DOI or URL."""
    if doi := doi_in(value):
        return _DOI + doi.lower()
    address = _WEB_ADDRESS.fullmatch(value)
    return f"id {address[1].lower()}{address[2]}" if address else f"id {value}"


def is_address(key: str) -> bool:
    """Whether the key is a record's URL. A URL may pass from one dataset to the next."""
    return key.startswith(_ADDRESS)


def keys_of_page(url: str) -> set[str]:
    """The keys under which an ARC may know the page that its record is on."""
    return {_ADDRESS + url, key_of(url), *_spellings(url)} if url else set()


def record_signs(record: Evidence) -> Signs:
    source, own = record.source, _own_signs(record)
    identifying = [*source.identifiers, *filter(doi_in, source.links)]
    names = own.stated.union(*map(_spellings, identifying))
    in_catalogue = [record.catalogue_id] if record.catalogue_id else []
    return replace(
        own,
        names=names,
        catalogue_names=names & {*map(key_of, in_catalogue), *_spellings(record.catalogue_id)},
        values=own.values.union(names, keys_of_page(source.url), *map(_spellings, source.links)),
    )


def arc_signs(identifier: str, arc: Evidence) -> Signs:
    source, own = arc.source, _own_signs(arc)
    names, values, stated = {key_of(identifier)}, set[str](), own.stated
    if source.digest is not None:
        # An adopted ARC also answers to the identifier that a new ARC would have been given.
        derived = (value for value in source.identifiers if _sanitised(value) == identifier)
        names.update(map(key_of, (*source.identifiers[:1], *derived)))
    elif entry := _DIGEST_AT_END.fullmatch(identifier):
        names.add(f"spelled {entry[1]}")
        values.add(f"entry {entry[2]}")
    else:
        if identifier == _sanitised(identifier):
            names.add(f"spelled {identifier}")
        pages = (source.url, *source.links)
        if identifier not in (_slug(arc.title), *pages, *map(_sanitised, pages)):
            stated |= {key_of(identifier)}
    # If the record has lost its DOI since, the ARC's identifier may still give it.
    dois = own.dois or frozenset(name for name in names if name.startswith(_DOI))
    return replace(
        own,
        dois=dois,
        stated=stated | dois,
        names=frozenset(names),
        values=own.values | names | values,
    )


def _own_signs(evidence: Evidence) -> Signs:
    source, title, description = evidence.source, evidence.title_key, evidence.description
    values = set(map(key_of, evidence.values))
    dois = frozenset(key for key in values if key.startswith(_DOI))
    if is_url(source.url):
        values |= {_ADDRESS + source.url, key_of(source.url)}
    if entry := "#" in source.url and _DIGEST_AT_END.fullmatch(source.url):
        values.add(f"entry {entry[2]}")
    # Two pages that say the same, and nothing that names a dataset, may be two datasets.
    if source.digest and (evidence.values or entry or not source.url):
        values.add(f"content {source.digest}")
    return Signs(
        dois,
        stated=dois.union(map(key_of, source.identifiers)),
        values=frozenset(values),
        # With neither text, only its whole content can show that it is the same.
        title=f"titled {title}" if title else "" if description else source.digest or "",
        description=description,
        texts=f"texts {description} {title}" if title and description else "",
    )


def keys_to_look_up(signs: Signs) -> frozenset[str]:
    """The keys to search by. Two signs that match, or resemble each other, share one of them."""
    return signs.keys | {signs.title} if signs.title else signs.keys


def names_for(record: Evidence, is_shared: Callable[[str], bool]) -> Iterator[str]:
    """The identifiers that a new ARC may get, the best first."""
    url = record.source.url
    # A DOI as the ARC's identifier claims to be the dataset's own, so of several none is used.
    dois = {key for key in map(key_of, filter(doi_in, record.values)) if not is_shared(key)}
    values = [value for value in record.values if len(dois) < 2 or not doi_in(value)]
    yield from (value for value in values if not is_shared(key_of(value)))
    # An entry of a list has no address, and its place in the list and its content may change.
    list_url, _, digest = url.partition("#")
    if digest and record.title_key and not is_shared(f"titled {record.title_key}"):
        yield from (f"{value}#{_slug(record.title)}" for value in (*values[:1], list_url))
    yield url
    yield f"{list_url[:200]}#{record.source.digest}"


def former_names(record: Evidence, is_shared: Callable[[str], bool]) -> Iterator[str]:
    """The identifiers that an earlier release or a harvester may have given the record's ARC.

    Of an ARC that such a release erased, only the digest of its identifier is left.
    """
    url, values = record.source.url, (*record.values, *record.other_dois)
    own = [value for value in values if not is_shared(key_of(value))]
    for value in (*own, url):
        yield value
        yield from (one.removeprefix("spelled ") for one in sorted(_spellings(value)))
    list_url, _, digest = url.partition("#")
    if digest and record.title_key and not own:
        yield from (f"{value}#{_slug(record.title)}" for value in values or [list_url])


def _traits_of(dataset: Dataset) -> tuple[str, ...]:
    traits = {
        "created": dataset.date_created,
        "published": dataset.date_published,
        "modified": dataset.date_modified,
        "version": dataset.version,
        "keywords": dataset.keywords,
        "periods": dataset.temporal_coverage,
        "places": [(one.name, one.geo) for one in dataset.spatial_coverage],
        "people": [one.agent.name for one in dataset.contacts],
        "files": [one.content_url for one in dataset.distribution],
        "licences": [one.url or one.name for one in dataset.license],
    }
    return tuple(digest_of(msgspec.json.encode(one))[:8] for one in traits.items() if one[1])


def _letters(text: str) -> str:
    return _NO_LETTERS.sub("", text.casefold())


def _spellings(value: str) -> set[str]:
    """The identifiers that FAIRagro's harvester may have made of it."""
    forms = [value, doi, f"doi.org/{doi}"] if (doi := doi_in(value)) else [value]
    return {f"spelled {spelled}" for spelled in map(_sanitised, forms) if spelled}


def _sanitised(value: str) -> str:
    """As FAIRagro's harvester makes an identifier of a URL or of a record's id."""
    allowed = re.sub(r"[^A-Za-z0-9 _-]", "_", _SCHEME.sub("", value))
    return re.sub("_+", "_", allowed).strip("_")


def _slug(title: str) -> str:
    """As FAIRagro's harvester makes an identifier of a title."""
    return re.sub("[^a-z0-9]+", "_", title.lower()).strip("_")[:80]
