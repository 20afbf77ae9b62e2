"""Which of a record's DOIs is the dataset's own. In doubt it has none."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from arcdock.dataset.identifiers import doi_in
from arcdock.dataset.properties import Properties, Value
from arcdock.dataset.text import words_of

_ANOTHER_WORK = re.compile(
    r"\b(?:articles?|papers?|(?<!data )publications?|journal|reports?|thesis|manuscript|preprint"
    r"|book|references?|related|cited|literature?|documentation|manual|software|parent|previous"
    r"|supplement to|et al|artikel|(?<!daten)publikation|veröffentlichung|bericht)\b",
    re.IGNORECASE,
)
# The first of these properties that has a DOI decides. A format's reader sets `doi` only if the
# format says that the DOI is the dataset's own.
_BY_RANK = ("doi", "@id", "identifier", "sameAs", "url")
_ADDRESSES = ("@id", "url", "mainEntityOfPage")
_OTHER_WORKS = ("isPartOf", "hasPart", "isBasedOn", "subjectOf", "citation")
_OF_A_WORK = ("identifier", "@id", "url", "sameAs", "name")
_TEXT_TYPE = re.compile("Article|Book|Chapter|Thesis|Report")


def names_another_work(label: str) -> bool:
    """Whether the label of a link or an identifier says that it is a paper's or the like."""
    return _ANOTHER_WORK.search(label) is not None


def take_own_doi(dataset: Properties) -> str | None:
    """Returns the dataset's own DOI. The other DOIs among its identifiers are kept as details."""
    listed = {key: list(_dois(dataset, dataset.peek(key))) for key in _BY_RANK}
    if not any(listed.values()):
        return None
    own = _chosen(dataset, listed)
    for key in ("identifier", "sameAs", "@id"):
        others = (value for doi, value in listed[key] if doi.lower() != (own or "").lower())
        texts = set(map(dataset.as_text, others))
        dataset.keep("Related DOI", *sorted(texts))
        dataset.drop(key, said=texts.__contains__)

    def if_own(text: str) -> str | None:
        doi = doi_in(text)
        return doi if doi and own and doi.lower() == own.lower() else None

    dataset.take_identifier(if_own, "identifier", "@id", "doi")
    return own


def _chosen(dataset: Properties, listed: dict[str, list[tuple[str, Value]]]) -> str | None:
    others = set(_of_other_works(dataset))
    for key in _BY_RANK:
        dois = {
            doi.lower(): doi
            for doi, value in reversed(listed[key])
            if key in ("doi", "@id")
            or not (doi.lower() in others or _is_labelled_as_another(dataset, value))
        }
        if len(dois) > 1:
            address = unquote(" ".join(dataset.peek_texts(*_ADDRESSES))).lower()
            fitting = [doi for doi in dois if doi in address] or list(dois)
            # A version's DOI may be that of all versions with a suffix.
            longest = max(fitting, key=len)
            is_one_work = all(longest == one or longest.startswith(f"{one}.v") for one in fitting)
            return dois[longest] if is_one_work else None
        if dois:
            return dois.popitem()[1]
    return None


def _dois(owner: Properties, values: list[Value]) -> Iterator[tuple[str, Value]]:
    for value in values:
        if doi := owner.of({"identifier": value}).peek_identifier(doi_in, "identifier"):
            yield doi, value


def _is_labelled_as_another(dataset: Properties, value: Value) -> bool:
    labels = dataset.of(value, "value").peek_texts("name", "propertyID", "description")
    return any(names_another_work(label) for label in labels if not doi_in(label))


def _of_other_works(dataset: Properties) -> Iterator[str]:
    """The DOIs of the works that the record refers to. A `citation` may also say how to cite the
    dataset itself, so it counts only if it is a text with another title."""
    title = words_of(" ".join(dataset.peek_texts("name")[:1]))
    for key in _OTHER_WORKS:
        for value in dataset.peek(key):
            work = dataset.of(value)
            if key in ("citation", "subjectOf", "hasPart"):
                cited = words_of(" ".join(work.peek_texts("headline", "name")))
                is_text = any(map(_TEXT_TYPE.search, work.types))
                if not is_text or not cited or title <= cited:
                    continue
            yield from (doi.lower() for doi, _ in _dois(work, work.peek(*_OF_A_WORK)))
