"""Reads a node's values and tracks which were taken, so that the rest can be kept as details.

`peek` methods leave a value in place, `take` methods remove it, and `rest` gives what is left.
"""

from collections.abc import Callable, Iterator
from typing import Any, Self

from arcdock.crate.graph import Graph, id_of, is_local, unwrapped
from arcdock.crate.nodes import Node
from arcdock.dataset.identifiers import doi_in, is_url
from arcdock.dataset.model import Contact, Detail, Details, OwnComment
from arcdock.dataset.readable import Speller, embedded_json, in_order, label_of
from arcdock.dataset.text import is_placeholder, links_in, without_markup, words_of
from arcdock.dataset.wording import languages, unpacked_comment

type Value = str | Node
type Parse = Callable[[str], str | None]

_NO_PROPERTIES = frozenset({"@context", "@type", "@index", "@graph", "@included"})
_COMMENTS = ("comment", "disambiguatingDescription")
# The words of resolvers and schemes. With only these, an identifier says no more than the bare one.
_SCHEME_WORDS = words_of(
    "http https url www dx org id info urn doi orcid ror pmid pubmed pubmedid ncbi nlm nih gov"
    " property registry identifiers purl obolibrary obo obi 0002110 0001617"
)


class Reading:
    """What the readers of one record or crate share.

    Unlike a record's, a crate's texts keep their markup. A crate's untaken values are kept only if
    a `speller` is given, as the converter does.
    """

    def __init__(
        self, graph: Graph, of_crate: bool = False, speller: Speller | None = None
    ) -> None:
        self.graph = graph
        self.of_crate = of_crate
        self.speller = speller or Speller(graph)
        self.keeps_rest = speller is not None or not of_crate
        self.notes: set[str] = set()
        # The names that a record gives in a place for organisations, such as its publisher.
        self.bodies: set[str] = set()
        # A crate's people are read once, by their id and by whether people were expected.
        self.contacts: dict[tuple[str, bool], list[Contact]] = {}


class Properties:
    def __init__(self, reading: Reading, node: Node) -> None:
        self.reading = reading
        self.node = node
        # A node lacks most of what is asked for, so the methods look here first.
        self._keys = node.keys()
        self._left: dict[str, list[Value]] = {}
        self._languages: dict[tuple[str, str], str] = {}
        self._kept: list[Detail] = []

    def of(self, value: Value, text_as: str = "name") -> Self:
        """The properties of a value. Plain text counts as a node with that one property."""
        return type(self)(self.reading, {text_as: value} if isinstance(value, str) else value)

    @property
    def types(self) -> list[str]:
        return self.reading.graph.types(self.node)

    def peek(self, *keys: str) -> list[Value]:
        values: list[Value] = []
        for key in keys:
            if key in self.node:
                values += self._values(key)
        return values

    def peek_texts(self, *keys: str) -> list[str]:
        return [] if self._keys.isdisjoint(keys) else self._texts(self.peek(*keys))

    def take(self, *keys: str) -> list[Value]:
        if values := self.peek(*keys):
            self._left |= {key: [] for key in keys}
        return values

    def take_texts(self, *keys: str) -> list[str]:
        return [] if self._keys.isdisjoint(keys) else self._texts(self.take(*keys))

    def take_each[T](self, key: str, read: Callable[[Value], list[T]]) -> list[T]:
        """The results of `read` for each value. A value for which it returns nothing is
        not taken."""
        if key not in self.node:
            return []
        results = [(value, read(value)) for value in self._values(key)]
        self._left[key] = [value for value, found in results if not found]
        return [one for _, found in results for one in found]

    def take_described[T](
        self, key: str, read: Callable[[Self], T | None], most: int | None = None
    ) -> list[T]:
        """Like `take_each`, for results that have no `details` field.

        If `read` leaves part of a value, the whole value is kept as a detail of this node.
        """
        if key not in self._keys:
            return []
        found: list[T] = []
        texts: set[str] = set()

        def take(value: Value) -> list[T]:
            if len(found) == most or (thing := read(node := self.of(value))) is None:
                return []
            if node.rest():
                texts.add(self.as_text(value))
            found.append(thing)
            return [thing]

        self.take_each(key, take)
        self.keep(f"{label_of(key)} details", *sorted(texts))
        return found

    def take_text(self, *keys: str, parse: Parse = str) -> str | None:
        """Takes the first text that `parse` accepts, with its repeats. Returns the parsed text."""
        if self._keys.isdisjoint(keys):
            return None
        for text in self._texts(values := self.peek(*keys)):
            if parsed := parse(text):
                if len(values) == 1:
                    self._left.update((key, []) for key in keys)
                else:
                    self.drop(*keys, said=text.__eq__)
                return parsed
        return None

    def take_first_language(self, key: str) -> list[str]:
        """The texts in English or in no stated language, or else those in the first language."""
        tags = {text: self._languages.get((key, text)) for text in self.peek_texts(key)}
        first = next(iter(tags.values()), None)
        texts = dict.fromkeys(text for text, tag in tags.items() if tag == first)
        self.drop(key, said=texts.__contains__)
        return list(texts)

    def take_identifier(self, parse: Parse, *keys: str) -> str | None:
        """The first identifier that `parse` accepts. A value that says more than that is left."""
        found = self.peek_identifier(parse, *keys)
        if found and self.reading.keeps_rest:
            bare = words_of(found) - _SCHEME_WORDS
            self.drop(*keys, said=lambda text: words_of(text) - _SCHEME_WORDS == bare)
        return found

    def peek_identifier(self, parse: Parse, *keys: str) -> str | None:
        for value in self.peek(*keys):
            for text in self._spellings(value):
                if found := parse(text):
                    return found
        return None

    def take_comments(self, is_wanted: Callable[[Detail], object] = bool) -> list[Detail]:
        """A crate's named comments, also those that arctrl has packed into a text."""

        def comment(value: Value) -> list[Detail]:
            if isinstance(value, str):
                found = unpacked_comment(value)
            else:
                node = self.of(value)
                found = node.take_text("name") or "Comment", node.take_text("text", "value") or ""
                found = None if node.rest() else found
            return [OwnComment(*found)] if found and is_wanted(Detail(*found)) else []

        return [
            one for key in _COMMENTS if key in self._keys for one in self.take_each(key, comment)
        ]

    def drop(self, *keys: str, said: Callable[[str], bool]) -> None:
        """Takes the values whose text `said` accepts, because another field already holds them."""
        for key in keys:
            if key in self.node:
                self._left[key] = [one for one in self._values(key) if not said(self.as_text(one))]

    def keep(self, label: str, *texts: str) -> None:
        self._kept += (Detail(label, text) for text in texts if text)

    def rest(self) -> Details:
        """The details that `keep` collected, and then all values that were not taken."""
        if not self.reading.keeps_rest:
            return ()
        keys = sorted(self._keys - _NO_PROPERTIES)
        left = [one for key in keys if self._values(key) for one in self._rest(key)]
        return tuple(dict.fromkeys([*self._kept, *left]))

    def as_text(self, value: Value) -> str:
        if isinstance(value, str) and (value[0] not in "{[" or embedded_json(value) is None):
            return value
        return self.reading.speller.text(value, self.node)

    def _texts(self, values: list[Value]) -> list[str]:
        return list(filter(None, map(self.as_text, values))) if values else []

    def _rest(self, key: str) -> Iterator[Detail]:
        if key == "@id" and not self.reading.speller.link(self.node)[1]:
            return
        label = label_of("identifier" if key == "@id" else key)
        if key in _COMMENTS and self.reading.of_crate:
            yield from sorted(self.take_comments())
        if key == "additionalProperty":
            yield from sorted(self.take_each(key, self._named_value))
        texts = in_order(key, self.peek_texts(key))
        if len(set(texts)) < len(texts):  # Repeated numbers are part of one sequence.
            texts = [", ".join(texts)]
        for text in texts:
            language = self._languages.get((key, text))
            yield Detail(f"{label} ({language})" if language else label, text)

    def _named_value(self, value: Value) -> list[Detail]:
        if isinstance(value, str) or not (name := self.of(value).peek_texts("name")):
            return []
        text = self.as_text({key: one for key, one in value.items() if key != "name"})
        return [Detail(name[0], text)] if text and len(name) == 1 else []

    def _spellings(self, value: Value) -> Iterator[str]:
        """The texts in which to look for an identifier.

        A PropertyValue's value gets its scheme in front, or an ISNI would pass for an ORCID iD.
        """
        if isinstance(value, str):
            yield value
            return
        node = self.of(value)
        labels = node.peek_texts("propertyID", "name")
        schemes = [label.rstrip("/").rpartition("/")[2] for label in labels]
        for text in node.peek_texts("value"):
            if not schemes or is_url(text) or doi_in(text):
                yield text
            yield from (f"{scheme}: {text}" for scheme in schemes)
        yield from node.peek_texts("url", "@id")

    def _values(self, key: str) -> list[Value]:
        if key not in self._left:
            self._left[key] = self._read(key)
        return self._left[key]

    def _read(self, key: str) -> list[Value]:
        if key == "@id":
            return [link] if (link := id_of(self.node)) and not is_local(link) else []
        values = self.reading.speller.values(self.node, key)
        if type(held := self.node[key]) is str:
            return [text] if values and (text := self._cleaned(key, held.strip())) else []
        tags = _other_languages(held) if str in map(type, values) else {}
        if tags:
            values.sort(key=lambda one: tags.get(one, "") if isinstance(one, str) else "")
        cleaned: list[Value] = []
        for value in values:
            if isinstance(value, dict):
                cleaned.append(value)
            elif text := self._cleaned(key, value):
                cleaned.append(text)
                if language := tags.get(value):
                    self._languages[key, text] = language
        return cleaned

    def _cleaned(self, key: str, raw: str) -> str:
        text = raw
        if not self.reading.of_crate:
            text = without_markup(raw)
            self.keep("Links in the text", *links_in(raw))
            if 'src="data:' in raw:
                self.reading.notes.add(f"An image in the {key} was left out.")
        if not is_placeholder(text):
            return text
        if words_of(text):
            self.reading.notes.add(f'The {key} "{text}" is a placeholder; it was left out.')
        return ""


def _other_languages(held: Any) -> dict[str, str]:
    """The language of each text that is not English, if a property has several languages."""
    tags = languages(held)
    if len(set(tags.values())) == 1 and len(tags) == len(unwrapped(held)):
        return {}
    english = ("en", "eng")
    return {
        text.strip(): tag for text, tag in tags.items() if tag.split("-")[0].lower() not in english
    }
