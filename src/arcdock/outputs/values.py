"""What all outputs take from a description in the same way."""

import re
from typing import NamedTuple
from urllib.parse import quote

from arcdock.dataset.coordinates import numbers_in
from arcdock.dataset.identifiers import doi_in, doi_url, is_url
from arcdock.dataset.model import (
    Agent,
    CreativeWork,
    Dataset,
    DefinedTerm,
    GeoShape,
    Part,
    Person,
)
from arcdock.dataset.places import Geo
from arcdock.dataset.schemes import DOI, Identifier, identifiers_of
from arcdock.kernel.rdis import Rdi
from arcdock.outputs.privacy import REMOVED

_NOT_IN_URI = re.compile(r'[\x00-\x20\x7f"<>\\^`{|}\[\]]|%(?![0-9A-Fa-f]{2})|#(?=.*#)')
_WEB_ADDRESS = re.compile(r"\w+://[\w.-]+(?::\d+)?(?:[/?#]|\Z)")
_NO_LETTER = re.compile(r"[^a-z\d.]+")
_CC_WORDS = re.compile(
    r"creativecommons|attribution|noncommercial|noderiv(?:ative)?s|sharealike"
    r"|international|unported|generic|universal|public|licen[cs]e"
)
_CC_CODES = {
    "creativecommons": "cc",
    "attribution": "by",
    "noncommercial": "nc",
    "sharealike": "sa",
    "noderivatives": "nd",
    "noderivs": "nd",
}
# The code may follow the name, as in "Creative Commons Attribution 4.0 (CC BY 4.0)".
_CC = re.compile(r"(ccby(nc)?(sa|nd)?(2\.5|[1-4]\.0))\1?")
_BY_CODE = {
    **dict.fromkeys(
        ("cc0", "cc01.0", "cczero", "cczero1.0", "cczerov1.0"),
        "https://creativecommons.org/publicdomain/zero/1.0/",
    ),
    "odbl1.0": "https://opendatacommons.org/licenses/odbl/1-0/",
    "odcby1.0": "https://opendatacommons.org/licenses/by/1-0/",
    "dldeby2.0": "https://www.govdata.de/dl-de/by-2-0",
    "dldezero2.0": "https://www.govdata.de/dl-de/zero-2-0",
    "mit": "https://spdx.org/licenses/MIT",
}


class LeftOut(NamedTuple):
    """A format demands a value that the dataset lacks, and has no word for "unknown"."""

    # It completes "3 datasets are left out, because each ...".
    reason: str


def as_uri(text: str | None) -> str | None:
    """The URL with the characters that a URI forbids escaped. None if the text is not a URL."""
    if not text or not is_url(text) or not _WEB_ADDRESS.match(text):
        return None
    return _NOT_IN_URI.sub(lambda found: quote(found[0]), text)


def own_identifiers(dataset: Dataset) -> list[Identifier]:
    """The dataset's identifiers, its DOI first. Other DOIs are left out, as they would mislead."""
    found = (one for one in identifiers_of(dataset) if REMOVED not in one.value)
    return [one for one in found if one.scheme != DOI or one.value == dataset.doi]


def other_pages(dataset: Dataset) -> list[str]:
    """The addresses under `sameAs` that are no DOI."""
    return [url for url in dataset.same_as if not doi_in(url)]


def in_part(dataset: Dataset, part: Part) -> list[Agent]:
    return [one.agent for one in dataset.contacts if part in one.parts]


def family_name_first(agent: Agent) -> str:
    """The name as "Family, Given", unless the name holds more than those two parts."""
    if isinstance(agent, Person) and agent.name == f"{agent.given_name} {agent.family_name}":
        return f"{agent.family_name}, {agent.given_name}"
    return agent.name


def id_of(agent: Agent) -> str | None:
    """The ORCID iD or the ROR id, as a URL."""
    return agent.orcid if isinstance(agent, Person) else agent.ror


def keywords_of(dataset: Dataset) -> list[DefinedTerm]:
    coded = {term.name for term in dataset.terms}
    return [*(DefinedTerm(name) for name in dataset.keywords if name not in coded), *dataset.terms]


def topics_of(dataset: Dataset) -> list[DefinedTerm]:
    """Keywords, subjects and organisms, for a format that has one field for all three."""
    organisms = (DefinedTerm(one.name, one.iri) for one in dataset.organisms)
    return list(dict.fromkeys([*keywords_of(dataset), *dataset.subjects, *organisms]))


def formats_of(dataset: Dataset) -> list[str]:
    of_files = (one.encoding_format or () for one in dataset.distribution)
    found = {text for one in of_files for text in ([one] if isinstance(one, str) else one)}
    return sorted(found.union(dataset.encoding_format))


def link_of(work: CreativeWork) -> str | None:
    return doi_url(doi_in(work.identifier or "")) or as_uri(work.url or work.same_as)


def licence_url(licence: CreativeWork) -> str | None:
    """The licence's URL, or else that of a well-known licence whose name states the version."""
    if url := as_uri(licence.url):
        return url
    words = _NO_LETTER.sub("", (licence.name or "").lower())
    code = _CC_WORDS.sub(lambda word: _CC_CODES.get(word[0], ""), words)
    if found := _CC.fullmatch(code):
        terms = "-".join(filter(None, ("by", found[2], found[3])))
        return f"https://creativecommons.org/licenses/{terms}/{found[4]}/"
    return _BY_CODE.get(code)


def ring_of(geo: Geo) -> list[tuple[str, str]]:
    """The latitude and longitude of each corner of a closed polygon. Empty for other shapes."""
    numbers = numbers_in(geo.polygon or "") if isinstance(geo, GeoShape) else []
    ring = list(zip(numbers[::2], numbers[1::2], strict=False))
    is_on_map = all(abs(float(north)) <= 90 and abs(float(east)) <= 180 for north, east in ring)
    return ring if len(ring) > 3 and ring[0] == ring[-1] and is_on_map else []


def default_note(rdi: Rdi) -> str:
    """The sentence that marks a subject as taken from the RDI's `defaults`."""
    return f"The subject is the default of {rdi.title or rdi.name}. The dataset names none."
