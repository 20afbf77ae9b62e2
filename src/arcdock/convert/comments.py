"""Makes ISA comments: those that the crate gives, and one for each property that has no cell."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from arcdock.convert import isa
from arcdock.convert.reading import Reader, iri_of
from arcdock.convert.spelling import CrateSpeller
from arcdock.convert.wording import Caption, in_cells
from arcdock.crate.graph import unwrapped
from arcdock.crate.payload import Node
from arcdock.dataset.model import Detail, OwnComment
from arcdock.dataset.properties import Properties, Reading
from arcdock.dataset.wording import caption, described, unpacked_comment

_MAX_DEPTH = 12

type Comment = tuple[str, str]
type Facts = list[tuple[str, list[str]]]


class Comments:
    def __init__(self, reader: Reader, speller: CrateSpeller) -> None:
        self._reader = reader
        self._speller = speller
        self.reading = Reading(reader.graph, of_crate=True, speller=speller)
        self._own: dict[int, list[Comment]] = {}
        self._details: dict[int, str] = {}
        self._texts: dict[int, str] = {}

    def handed_over(self, owner: Node, *keys: str) -> Properties:
        """Hands these properties to the readers in `arcdock.dataset`, and marks them as read here.

        The caller must make comments of the result's `rest()`, or those values are lost.
        """
        held = {key: owner[key] for key in keys if key in owner}
        for key in held:
            self._reader.take(owner, key)
        # Messages name the owner by its id.
        properties = Properties(self.reading, held | {"@id": owner.get("@id")})
        properties.take("@id")
        return properties

    def given(self, owner: Node) -> list[Comment]:
        if "comment" not in owner and "disambiguatingDescription" not in owner:
            return []
        reader, comments = self._reader, []
        for entity in reader.linked(owner, "comment"):
            name, text = reader.text(entity, "name"), reader.text(entity, "text", "value")
            is_plain = entity.keys() == {"name"}
            comments.append(("Comment", name) if is_plain else (name or "Comment", text))
        for value in unwrapped(owner.get("disambiguatingDescription")):
            if type(value) is str and (comment := unpacked_comment(value)):
                reader.take(owner, "disambiguatingDescription", value)
                comments.append(comment)
        return comments

    def of(self, owner: Node, prefix: str = "") -> list[Comment]:
        """The entity's comments. They hold whatever is still unread, so fill its cells first."""
        if (comments := self._own.get(id(owner))) is None:
            comments = self._own[id(owner)] = self.given(owner)
            said = {(name.casefold(), text) for name, text in comments}
            for name, texts in self._rest(owner, 0):
                cells = (text for text in in_cells(texts) if (name.casefold(), text) not in said)
                comments += [(Caption(name), text) for text in cells]
            # The owner is kept, so that no other object takes over its identity as a key.
            self._reader.followed[0][id(owner)] = "", owner
        return [(type(name)(prefix + name), text) for name, text in comments]

    def whole(self, entity: Node) -> str:
        """All that the crate says of the entity, as text, even what a cell already holds."""
        if id(entity) not in self._texts:
            self._texts[id(entity)] = self._speller.text(entity)
        else:
            self._speller.allowance -= len(self._texts[id(entity)])
        return self._texts[id(entity)]

    def skip(self, entity: Node) -> None:
        """Keeps an entity out of the comments without its being reported as lost."""
        self.whole(entity)
        self._details[id(entity)] = ""

    def _rest(self, entity: Node, depth: int) -> Facts:
        """The unread values of the entity, and of the entities that were read through it."""
        reader, speller = self._reader, self._speller
        if speller.allowance < 0:
            return []
        speller.told[id(entity)] = entity
        facts: dict[str, list[str]] = {}
        if (iri := iri_of(entity)) and iri not in reader.used_ids:
            facts["ID"] = [iri]
        for key, values in reader.graph.unread(entity):
            if key == "additionalProperty":
                values = [value for value in values if not self._add_by_name(facts, value)]
            texts = [
                speller.wording(one) if isinstance(one, str) else self.whole(one)
                for one in speller.resolved(entity, key, values)
            ]
            if texts := speller.arranged(entity, key, texts):
                facts.setdefault(caption(key), []).extend(texts)
        for key, target in list(reader.followed.get(id(entity), {}).values()):
            if id(target) not in self._own and (text := self._details_of(target, depth + 1)):
                speller.allowance -= len(text)
                facts.setdefault(f"{caption(key)} details", []).append(text)
        return list(facts.items())

    def _details_of(self, entity: Node, depth: int) -> str:
        if id(entity) not in self._details and depth < _MAX_DEPTH:
            self._details[id(entity)] = ""  # Its references may lead back to it.
            if facts := self._rest(entity, depth):
                self._details[id(entity)] = described(self._speller.name(entity), facts)
        return self._details.get(id(entity), "")

    def _add_by_name(self, facts: dict[str, list[str]], value: Any) -> bool:
        entity = self._reader.target(value) if type(value) is dict else {}
        if "value" not in entity or not (name := self._reader.peek(entity, "name")):
            return False
        facts.setdefault(name, []).append(self.whole(entity).removeprefix(f"{name}: "))
        return True


def in_comments(details: Iterable[Detail]) -> list[Comment]:
    """The crate's own comments, and then one for each label, unless that needs several cells."""
    own: list[Comment] = []
    texts: defaultdict[str, list[str]] = defaultdict(list)
    for detail in dict.fromkeys(details):
        if isinstance(detail, OwnComment):
            own.append(detail)
        else:
            texts[detail.label].append(detail.text)
    return own + [(Caption(key), cell) for key, held in texts.items() for cell in in_cells(held)]


def as_isa(comments: Iterable[Comment]) -> list[Any]:
    return [isa.Comment(name, text) for name, text in comments]
