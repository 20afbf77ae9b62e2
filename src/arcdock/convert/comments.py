"""Named comments: those of the crate, and one for each property that no ISA cell took."""

import re
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any
from urllib.parse import unquote

from arcdock.convert import isa
from arcdock.convert.reading import Reader, in_order, iri_of
from arcdock.convert.wording import Caption, in_cells
from arcdock.crate.graph import Graph, id_of, is_local, literal, unwrapped
from arcdock.crate.payload import Node
from arcdock.dataset.readable import as_text, embedded_json
from arcdock.dataset.wording import caption, described, languages

# How arctrl writes the comments of people, processes and datamaps.
_PACKED = re.compile(
    r'Comment \{(?:Name = "(?P<name>.*?)"(?=, Value = "|\}$))?(?:, )?'
    r'(?:Value = "(?P<value>.*)")?\}',
    re.DOTALL,
)
# Between things that have places of their own, the ARC's layout says what these say.
_STRUCTURE = frozenset(
    {"about", "distribution", "exampleOfWork", "hasPart", "instrument", "isPartOf", "mentions"}
)
# Which column a value would be in, which is no part of the value.
_COLUMN = re.compile("(Characteristic|Factor|Parameter)Value|[0-9]{1,4}")
_MAX_DEPTH = 12
_VALUE_COST = 10

type Comment = tuple[str, str]
type Facts = list[tuple[str, list[str]]]


class Comments:
    """References can multiply a small crate into a huge text. After `allowance` characters
    nothing more is spelled out, and the rest is left to the adjustments."""

    def __init__(self, reader: Reader, has_place: Callable[[Node], bool], allowance: int) -> None:
        self._reader = reader
        self._has_place = has_place
        self._allowance = allowance
        self._own: dict[int, list[Comment]] = {}
        self._details: dict[int, str] = {}
        self._texts: dict[int, str] = {}
        # The entities of which nothing is left unsaid, by identity.
        self.told: dict[int, Node] = {}

    def given(self, owner: Node) -> list[Comment]:
        reader, comments = self._reader, []
        for entity in reader.linked(owner, "comment"):
            name, text = reader.text(entity, "name"), reader.text(entity, "text", "value")
            is_plain = entity.keys() == {"name"}
            comments.append(("Comment", name) if is_plain else (name or "Comment", text))
        for value in unwrapped(owner.get("disambiguatingDescription")):
            if type(value) is str and (found := _PACKED.fullmatch(value)):
                reader.take(owner, "disambiguatingDescription", value)
                comments.append((found["name"] or "", found["value"] or ""))
        return comments

    def of(self, owner: Node, prefix: str = "") -> list[Comment]:
        """Call it once the cells have taken their values."""
        if (comments := self._own.get(id(owner))) is None:
            comments = self._own[id(owner)] = self.given(owner)
            said = {(name.casefold(), text) for name, text in comments}
            for name, texts in self._rest(owner, 0):
                cells = (text for text in in_cells(texts) if (name.casefold(), text) not in said)
                comments += [(Caption(name), text) for text in cells]
            # It must outlive the use of its identity as a key.
            self._reader.followed[0][id(owner)] = "", owner
        return [(type(name)(prefix + name), text) for name, text in comments]

    def whole(self, entity: Node) -> str:
        """All that the crate says of it, whether a cell took it or not."""
        if id(entity) not in self._texts:
            self._texts[id(entity)] = self._spelled_out(entity, set(), 0)
        return self._texts[id(entity)]

    def skip(self, entity: Node) -> None:
        """For an entity that says nothing new, or nothing about the dataset."""
        self.whole(entity)
        self._details[id(entity)] = ""

    def content(self, key: str, values: list[Any]) -> list[Any]:
        """The values, less those that only repeat the ARC's layout."""
        if key not in _STRUCTURE:
            return values
        target = self._reader.target
        return [v for v in values if type(v) is not dict or not self._has_place(target(v))]

    def _rest(self, entity: Node, depth: int) -> Facts:
        """What was not read of it, and of the entities that it was read through."""
        reader = self._reader
        if self._allowance < 0:
            return []
        self.told[id(entity)] = entity
        facts: dict[str, list[str]] = {}
        if (iri := iri_of(entity)) and iri not in reader.used_ids:
            facts["ID"] = [iri]
        for key, values in reader.graph.unread(entity):
            if key == "additionalProperty":
                values = [value for value in values if not self._add_by_name(facts, value)]
            if texts := self._said(entity, key, values, self.whole):
                facts.setdefault(caption(key), []).extend(texts)
        for key, target in list(reader.followed.get(id(entity), {}).values()):
            if id(target) not in self._own and (text := self._details_of(target, depth + 1)):
                self._allowance -= len(text)
                facts.setdefault(f"{caption(key)} details", []).append(text)
        return list(facts.items())

    def _details_of(self, entity: Node, depth: int) -> str:
        if id(entity) not in self._details and depth < _MAX_DEPTH:
            self._details[id(entity)] = ""  # It may lead back to itself.
            if facts := self._rest(entity, depth):
                label = self._reader.peek(entity, "name") or self._names(entity)
                self._details[id(entity)] = described(label, facts)
        return self._details.get(id(entity), "")

    def _add_by_name(self, facts: dict[str, list[str]], value: Any) -> bool:
        entity = self._reader.target(value) if type(value) is dict else {}
        if "value" not in entity or not (name := self._reader.peek(entity, "name")):
            return False
        text = self.whole(entity)
        self._allowance -= len(text)
        facts.setdefault(name, []).append(text.removeprefix(f"{name}: "))
        return True

    def _said(
        self, entity: Node, key: str, values: list[Any], spell: Callable[[Node], str]
    ) -> list[str]:
        if type(held := entity[key]) is str:
            return self._plain(held)
        reader, texts = self._reader, []
        # Most long lists hold references alone.
        tags = languages(held) if any(type(value) is not dict for value in values) else {}
        for value in self.content(key, in_order(key, values)):
            if type(value) is not dict:
                text = _without_json(literal(value).strip())
                texts.append(f"{text} [{tags[value]}]" if text and value in tags else text)
            elif reader.is_lost(value):
                reader.report_lost(entity, key, value)
            else:
                texts.append(spell(reader.target(value)))
            self._allowance -= _VALUE_COST + len(texts[-1]) if texts else 0
        return list(filter(None, texts))

    def _plain(self, held: str) -> list[str]:
        self._allowance -= _VALUE_COST + len(held)
        return [_without_json(text)] if (text := held.strip()) else []

    def _spelled_out(self, entity: Node, seen: set[int], depth: int) -> str:
        reader = self._reader
        name = reader.peek(entity, "name", "headline") or self._names(entity)
        address = self._address(entity)
        if id(entity) in seen or depth > _MAX_DEPTH or self._allowance < 0 or self._is_part(entity):
            return (name or address)[:200]
        seen.add(id(entity))
        self.told[id(entity)] = entity
        spell = partial(self._spelled_out, seen=seen, depth=depth + 1)
        said = {
            key: self._plain(held) if type(held) is str else self._said(entity, key, values, spell)
            for key, held in sorted(entity.items())
            if not key.startswith("@") and (type(held) is str or (values := unwrapped(held)))
        }
        for key in said.keys() & {"additionalType", "columnIndex"}:
            said[key] = [text for text in said[key] if not _COLUMN.fullmatch(text)]
        label = _label(name, said)
        if address and not any(address in texts for texts in said.values()) and address != name:
            said = {"ID" if iri_of(entity) else "Path": [address]} | said if label else said
        return described(label or address, _facts(said))

    def _is_part(self, entity: Node) -> bool:
        return self._has_place(entity) and not self._reader.types(entity).isdisjoint(
            ("dataset", "labprocess")
        )

    def _names(self, person: Node) -> str:
        peek = self._reader.peek
        return f"{peek(person, 'givenName')} {peek(person, 'familyName')}".strip()

    def _address(self, entity: Node) -> str:
        """Its IRI, or the path of a file."""
        key = id_of(entity)
        if (iri := iri_of(entity)) or is_local(key):
            return iri
        is_file = len(entity) == 1 or not self._reader.types(entity).isdisjoint(("file", "dataset"))
        return unquote(key) if is_file else ""


def _without_json(text: str) -> str:
    return text if embedded_json(text) is None else as_text(Graph([]), text)


def _label(name: str, said: dict[str, list[str]]) -> str:
    """What stands in front of the brackets. It is taken out of `said`."""
    for key in ("name", "headline", "givenName", "familyName"):
        if key in said:
            said[key] = [text for text in said[key] if f" {text} " not in f" {name} "]
    if not said.get("value"):
        return f"{name} ({said.pop('unitText')[0]})" if name and said.get("unitText") else name
    amount = " ".join([", ".join(said.pop("value")), *said.pop("unitText", ())])
    return f"{name}: {amount}" if name else amount


def _facts(said: dict[str, list[str]]) -> Facts:
    return [(caption(key), texts) for key, texts in said.items() if texts]


def as_isa(comments: Iterable[Comment]) -> list[Any]:
    return [isa.Comment(name, text) for name, text in comments]
