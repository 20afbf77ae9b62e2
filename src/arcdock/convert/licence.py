"""The text of the LICENSE file."""

from arcdock.convert.reading import Reader
from arcdock.convert.result import LICENSE_PATH
from arcdock.crate.graph import id_of, unwrapped
from arcdock.crate.payload import Node

# What arctrl writes into the crate of an ARC that has no licence.
_NO_LICENCE = "ALL RIGHTS RESERVED BY THE AUTHORS"
_OWN_IDS = ("", "#LICENSE", LICENSE_PATH)


def licence_text(root: Node, reader: Reader) -> str | None:
    texts = []
    for value in unwrapped(root.get("license")):
        text = _text_of(value, reader) if type(value) is dict else str(value)
        if text.strip() and text != _NO_LICENCE:
            texts.append(text)
    return "\n\n".join(texts) or None


def _text_of(reference: Node, reader: Reader) -> str:
    licence = reader.graph.find(reference) or reference
    key = id_of(licence)
    if text := reader.text(licence, "text"):
        if key not in _OWN_IDS:
            reader.adjustments.add("The text of the licence {} is in LICENSE.", key)
        return text
    facts = list(reader.fields(licence, "name", "description", "url").values())
    if key not in _OWN_IDS:
        facts.append(key)
    reader.adjustments.add("The crate has no text of the licence {}, only its name or id.", key)
    return "".join(f"{fact}\n" for fact in dict.fromkeys(facts) if fact)
