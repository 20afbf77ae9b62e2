"""A dataset's languages as BCP 47 tags, from codes, names and the addresses of vocabularies."""

import re
from contextlib import suppress
from functools import lru_cache

from arcdock.dataset.identifiers import is_url
from arcdock.dataset.properties import Properties, Value
from arcdock.dataset.text import says_unknown

_SEPARATOR = re.compile(r"\s*(?:[,;|/&]| and | und )\s*")
# North America's profile of ISO 19115 writes "eng; USA".
_WITH_COUNTRY = re.compile(r"([a-z]{3}); ?[A-Z]{2,3}")
_REMARK = re.compile(r"\s*\([^()]*\)")
_LONGEST = 200


def languages_of(dataset: Properties) -> tuple[str, ...]:
    """The language tags. Where the source's wording differs from them, it is kept as a detail."""
    found, given = set[str](), set[str]()
    for value in dataset.take("inLanguage"):
        tags, text = _tags_of(dataset, value), dataset.as_text(value)
        found.update(tags)
        if tags != (text,):
            given.add(text)
    dataset.keep("Language, as given", *sorted(given))
    return tuple(sorted(found))


def _tags_of(dataset: Properties, value: Value) -> tuple[str, ...]:
    """The tags in a text or a Language node, whose code schema.org puts in `alternateName`."""
    texts = dataset.of(value).peek_texts("alternateName", "identifier", "@id", "url", "name")
    return next(filter(None, (_tags_in(text) for text in texts if len(text) <= _LONGEST)), ())


@lru_cache(maxsize=256)
def _tags_in(text: str) -> tuple[str, ...]:
    if says_unknown(text):
        return ()
    if is_url(text):
        text = re.split("[/#]", text.rstrip("/"))[-1]
    elif with_country := _WITH_COUNTRY.fullmatch(text):
        text = with_country[1]
    tags = map(_tag_of, _SEPARATOR.split(_REMARK.sub("", text)))
    return tuple(tag for tag in tags if tag and tag != "und")


def _tag_of(text: str) -> str | None:
    if text in ("en", "de"):  # Nearly all records have one of these, and langcodes is slow to load.
        return text
    import langcodes

    if langcodes.tag_is_valid(text):
        return langcodes.standardize_tag(text)
    with suppress(LookupError):
        return str(langcodes.find(text))
    return None
