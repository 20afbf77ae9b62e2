"""The `run.yml` of a run: the value that it gave to each input of its workflow."""

import json
import posixpath
import re
from typing import Any

from arcdock.convert.reading import Reader, iri_of
from arcdock.convert.values import path_of
from arcdock.crate.graph import literal, unwrapped
from arcdock.crate.payload import Node

_NUMBER = re.compile(r"-?[0-9]{1,18}(\.[0-9]+)?([eE][-+]?[0-9]{1,3})?")
# arctrl's YAML reader fails on these characters even in quotes, so such a value goes to a comment.
_UNREADABLE = re.compile(r'["\\\x00-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]')


def run_inputs(reader: Reader, call: Node, types: dict[str, str], folder: str) -> str:
    """The text of `run.yml`. An input without a value is null: arctrl's export fails on a missing
    one."""
    given: dict[str, list[str]] = {}

    def take(entity: Node) -> bool:
        parameters = reader.graph.nodes(entity, "exampleOfWork")
        name = reader.peek(parameters[0] if parameters else entity, "name")
        if name in types and name not in given:
            is_data = types[name].startswith(("File", "Directory"))
            is_value = "value" in entity or not is_data
            values = unwrapped(entity.get("value")) if is_value else [entity]
            items = [_item(reader, value, types[name], folder) for value in values]
            if values and all(items):
                given[name] = _lines(items, is_list="[]" in types[name] or len(items) > 1)
                reader.take(entity, "value")
                reader.take_types(entity, "workflowinput")
                reader.parsed(entity, "name", lambda text: text if text == name else None)
                return True
        return False

    for entity in reader.linked(call, "object", take):
        reader.linked(entity, "value", lambda one: one.keys() != {"name"})
    lines = []
    for name in types:
        first, *rest = given.get(name, [" null"])
        lines += [f"{name}:{first}", *rest]
    return "".join(f"{line}\n" for line in lines)


def _item(reader: Reader, value: Any, kind: str, folder: str) -> list[str]:
    """The lines of one value, or none if YAML cannot hold it."""
    kind = kind.rstrip("[]?")
    if kind in ("File", "Directory"):
        file = reader.target(value) if type(value) is dict else {"@id": literal(value)}
        path = path_of(reader, file)
        if not path or _UNREADABLE.search(path):
            return []
        if iri_of(file):
            return [f"class: {kind}", f"location: {_quoted(path)}"]
        # The crate's paths start at the ARC's root, and those of a run in its folder.
        relative = posixpath.relpath(f"/{path}", f"/{folder}")
        return [f"class: {kind}", f"path: {_quoted(relative)}"]
    text = literal(value)
    if type(value) is dict or _UNREADABLE.search(text):
        return []
    is_number = kind in ("int", "long", "float", "double") and _NUMBER.fullmatch(text)
    return [
        text if is_number or (kind == "boolean" and text in ("true", "false")) else _quoted(text)
    ]


def _lines(items: list[list[str]], *, is_list: bool) -> list[str]:
    """What follows the key: the rest of its line, and further lines."""
    if is_list:
        return [
            "",
            *(f"  {' ' if at else '-'} {line}" for item in items for at, line in enumerate(item)),
        ]
    [item] = items
    return [f" {item[0]}"] if len(item) == 1 else ["", *(f"  {line}" for line in item)]


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
