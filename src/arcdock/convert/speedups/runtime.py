"""Plain Python for the helpers that F# code compiled by Fable calls on nearly every line.

Each saves a tenth or more of the time that some whole conversion takes.
"""

import re
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

from fable_library import list as linked
from fable_library import reg_exp, seq, seq2, seq_native, util

_FSharpList: Any = linked.FSharpList
_END = _FSharpList(None, None)
_LONGEST_WORD = len("Directory[]?")

type Function = Callable[..., Any]


def items(source: Any) -> Any:
    """The items of an F# or Python collection, in a form that Python iterates quickly."""
    kind = type(source)
    if kind is list:
        return source
    if kind is _FSharpList:
        found = []
        while source.tail_ is not None:
            found.append(source.head_)
            source = source.tail_
        return found
    return source.items() if kind is dict else source


def _linked(source: Any) -> Any:
    result = _END
    for item in reversed(list(items(source))):
        result = _FSharpList(item, result)
    return result


def _mapped(function: Function, source: Any) -> list[Any]:
    return [function(item) for item in items(source)]


def _filtered(function: Function, source: Any) -> list[Any]:
    return [item for item in items(source) if function(item)]


def _collected(function: Function, source: Any) -> list[Any]:
    return [inner for item in items(source) for inner in items(function(item))]


def _distinct(source: Any, comparer: Any) -> Any:
    if all(type(item) is str for item in items(source)):
        return _linked(list(dict.fromkeys(items(source))))
    return seq2.List_distinct(source, comparer)


class _Nullable:
    """`nullable[A, B]()` gives two Nones. Fable's own defines a class each time."""

    def __getitem__(self, types: Any) -> Function:
        return _nones(len(types) if type(types) is tuple else 1)


@cache
def _nones(count: int) -> Function:
    nones = (None,) * count
    return lambda: nones


@cache  # The patterns are constants in arctrl's source.
def _compiled(pattern: str, options: int = 0) -> re.Pattern[str]:
    return reg_exp.create(pattern, options)


def search(pattern: str, text: str) -> re.Match[str] | None:
    return _compiled(pattern).search(text.strip())


def once_per_class(function: Function) -> Function:
    """Caches by class a function that lists an object's declared properties."""
    known: dict[type, Any] = {}

    def remembering(instance: Any) -> Any:
        if type(instance) not in known:
            known[type(instance)] = function(instance)
        return known[type(instance)]

    return remembering


def once_per_word(function: Function) -> Function:
    """Caches a function of CWL's few type names, each of which arctrl parses as a YAML document."""
    remembering = lru_cache(maxsize=64)(function)
    return lambda text: remembering(text) if len(text) <= _LONGEST_WORD else function(text)


EVERYWHERE: list[tuple[Any, Any]] = [
    (util.nullable, _Nullable()),
    (reg_exp.create, _compiled),
    (linked.of_seq, _linked),
    (linked.reverse, lambda source: _linked(items(source)[::-1])),
    (seq.to_list, _linked),
    (seq2.List_distinct, _distinct),
]

# These build lists in place of lazy sequences. That is wrong where a module relies on laziness, as
# Fable's `enumerate_while` does, so `install._may_be_eager` leaves such modules out.
EAGER: list[tuple[Any, Any]] = [
    (seq.delay, lambda generate: generate()),
    (seq.empty, list),
    (seq.singleton, lambda item: [item]),
    (seq.indexed, lambda source: list(enumerate(items(source)))),
    (seq_native.append, lambda first, second: [*items(first), *items(second)]),
    (seq_native.map, _mapped),
    (seq_native.filter, _filtered),
    (seq_native.collect, _collected),
]
