"""The one definition of a valid crate."""

from collections.abc import Iterable
from decimal import Decimal
from functools import cached_property
from itertools import chain
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, PlainValidator, ValidationError
from pydantic_core import PydanticCustomError

from arcdock.crate.nodes import MAX_IDENTIFIER_LENGTH
from arcdock.crate.nodes import ROOT_ID as ROOT_ID
from arcdock.crate.nodes import Node as Node
from arcdock.crate.text import MAX_DEPTH, parse_exactly, too_deep
from arcdock.kernel.errors import InvalidError, Problem

_CONTAINERS = (dict, list)


def text_of(value: object) -> str | None:
    """The text of a string, a number, `{"@value": …}`, or an array's first element."""
    while isinstance(value, _CONTAINERS):
        value = value.get("@value") if isinstance(value, dict) else next(iter(value), None)
    if isinstance(value, bool) or not isinstance(value, str | int | float | Decimal):
        return None
    return str(value)


def _root_of(graph: Iterable[object]) -> Node | None:
    nodes = (node for node in graph if isinstance(node, dict))
    return next((node for node in nodes if node.get("@id") == ROOT_ID), None)


def _identifier_of(root: Node, graph: Iterable[object]) -> str:
    """Text, or the value of a PropertyValue that is inline or elsewhere in the graph."""
    given = root.get("identifier")
    while isinstance(given, list):
        given = next(iter(given), None)
    if isinstance(given, dict) and "@value" not in given:
        key = given.get("@id")
        others = (node for node in graph if isinstance(node, dict) and node.get("@id") == key)
        described = chain([given], others if key else ())
        given = next((node["value"] for node in described if "value" in node), None)
    return (text_of(given) or "").strip()


def _checked_context(context: object) -> object:
    if context is None:
        raise PydanticCustomError("missing", "Field required")
    return context


def _checked_graph(graph: object) -> object:
    """Checks the list in place: pydantic's own `list[dict]` would copy every node."""
    if not isinstance(graph, list) or not graph:
        raise PydanticCustomError("graph_invalid", "Should be a non-empty list of objects")
    problems: list[tuple[str, tuple[int | str, ...], str]] = []
    if strays := [index for index, node in enumerate(graph) if type(node) is not dict]:
        more = f" (and {len(strays) - 1} more entries)" if len(strays) > 1 else ""
        problems.append(("node_invalid", (strays[0],), f"Should be an object{more}"))
    root = _root_of(graph)
    if root is None:
        problems.append(("root_missing", (), 'No root entity: one must have "@id": "./"'))
    elif not 0 < len(identifier := _identifier_of(root, graph)) <= MAX_IDENTIFIER_LENGTH:
        kind, fault = (
            ("identifier_too_long", f"is longer than {MAX_IDENTIFIER_LENGTH} characters")
            if identifier
            else (
                "identifier_missing",
                "is missing or empty; give it one as text, or use --identifier",
            )
        )
        place = (graph.index(root), "identifier")
        problems.append((kind, place, f'The identifier of the root entity "./" {fault}'))
    if problems:
        raise ValidationError.from_exception_data(
            "@graph",
            [
                {"type": PydanticCustomError(kind, message), "loc": loc, "input": None}
                for kind, loc, message in problems
            ],
        )
    return graph


class RoCratePayload(BaseModel):
    """An RO-Crate, checked for structure alone. The graph is never altered."""

    model_config = ConfigDict(frozen=True, extra="allow")

    context: Annotated[Any, PlainValidator(_checked_context)] = Field(alias="@context")
    graph: Annotated[list[Node], PlainValidator(_checked_graph)] = Field(alias="@graph")

    @cached_property
    def root(self) -> Node:
        return _root_of(self.graph) or {}

    @property
    def identifier(self) -> str:
        return _identifier_of(self.root, self.graph)

    @property
    def name(self) -> str | None:
        return text_of(self.root.get("name"))

    @property
    def description(self) -> str | None:
        return text_of(self.root.get("description"))


class InvalidCrateError(InvalidError):
    """A refused crate. Its identifier, where it can be read, still counts as seen in a harvest."""

    identifier: str | None = None


def read_crate(utf8: bytes, *, may_share_references: bool = False) -> RoCratePayload:
    """Parses and validates. Whole numbers become int and others Decimal, so no digit is lost."""
    document = parse_exactly(utf8, may_share_references=may_share_references)
    if not isinstance(document, dict):
        raise InvalidError.at(type="crate_invalid", msg="A crate should be a JSON object")
    try:
        if _nests_too_deep(document):
            raise too_deep()
        return RoCratePayload.model_validate(document)
    except ValidationError as error:
        problems = problems_in(error)
    except InvalidError as error:
        problems = list(error.problems)
    refusal = InvalidCrateError.of(problems)
    graph = document.get("@graph")
    if isinstance(graph, list) and (root := _root_of(graph)):
        identifier = _identifier_of(root, graph)
        refusal.identifier = identifier if 0 < len(identifier) <= MAX_IDENTIFIER_LENGTH else None
    raise refusal


def problems_in(error: ValidationError) -> list[Problem]:
    return [
        Problem(fault["type"], tuple(map(str, fault["loc"])), fault["msg"])
        for fault in error.errors(include_url=False, include_input=False)
    ]


def _nests_too_deep(document: Node) -> bool:
    level: list[Any] = [document]
    for _ in range(MAX_DEPTH):
        level = [
            child
            for parent in level
            for child in (parent.values() if type(parent) is dict else parent)
            if type(child) is not str and type(child) in _CONTAINERS
        ]
        if not level:
            return False
    return True
