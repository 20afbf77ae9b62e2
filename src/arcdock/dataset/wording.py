"""Plain words for properties and values that have no cell of their own."""

import re
from functools import lru_cache
from typing import Any

# What arctrl writes into the crate of an ARC that has no licence.
NO_LICENCE = "ALL RIGHTS RESERVED BY THE AUTHORS"

# How arctrl writes the comments of people, processes and datamaps.
_PACKED = re.compile(
    r'Comment \{(?:Name = "(?P<name>.*?)"(?=, Value = "|\}$))?(?:, )?'
    r'(?:Value = "(?P<value>.*)")?\}',
    re.DOTALL,
)
_TERM = re.compile("[a-z][A-Za-z0-9]*")
_WORD_START = re.compile("(?<=[a-z0-9])(?=[A-Z])")
_ACRONYMS = frozenset({"doi", "id", "isbn", "issn", "url"})


@lru_cache(maxsize=256)
def caption(key: str) -> str:
    """`contentUrl` gives "Content URL". An IRI or a label stays as it is."""
    if not _TERM.fullmatch(key):
        return key
    words = (word.lower() for word in _WORD_START.split(key))
    text = " ".join(word.upper() if word in _ACRONYMS else word for word in words)
    return text[0].upper() + text[1:]


def unpacked_comment(text: str) -> tuple[str, str] | None:
    """The name and the text of a comment that arctrl put into a `disambiguatingDescription`."""
    found = _PACKED.fullmatch(text)
    return found and (found["name"] or "", found["value"] or "")


def languages(held: Any) -> dict[str, str]:
    """The language of each text in a property that names one."""
    if type(held) is list:
        # Most long lists hold references alone, each of which has one key.
        tagged = (one for one in held if type(one) is not dict or len(one) > 1 or "@id" not in one)
        return {text: tag for item in tagged for text, tag in languages(item).items()}
    if type(held) is not dict:
        return {}
    text, tag = held.get("@value"), held.get("@language")
    if type(text) is str and type(tag) is str:
        return {text: tag}
    return languages(held.get("@list") or held.get("@set"))


def described(label: str, facts: list[tuple[str, list[str]]]) -> str:
    """A label with facts, as in "Soil Institute (URL: https://example.org; Keywords: soil)"."""
    return with_facts(label, [f"{name}: {', '.join(texts)}" for name, texts in facts])


def with_facts(label: str, facts: list[str]) -> str:
    said = "; ".join(facts)
    if not (label and said):
        return label or (f"({said})" if len(facts) > 1 else said)
    return f"{label} ({said})"
