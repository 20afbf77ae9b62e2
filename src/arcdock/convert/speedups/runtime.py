"""Plain Python for the helpers that F# code compiled by Fable calls on nearly every line."""

import re
import zlib
from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from typing import Any

from fable_library import list as linked
from fable_library import map_util, reg_exp, resize_array, seq, seq2, seq_native, util
from fable_library.array_ import Array

_FSharpList: Any = linked.FSharpList
_END = _FSharpList(None, None)
_LONGEST_WORD = len("Directory[]?")

type Function = Callable[..., Any]


def items(source: Any) -> Any:
    """Something that Python iterates quickly."""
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


def to_linked(source: Any) -> Any:
    if type(source) is _FSharpList:
        return source
    result = _END
    for item in reversed(source if type(source) is list else list(items(source))):
        result = _FSharpList(item, result)
    return result


def _mapped(function: Function, source: Any) -> list[Any]:
    return [function(item) for item in items(source)]


def _filtered(function: Function, source: Any) -> list[Any]:
    return [item for item in items(source) if function(item)]


def _collected(function: Function, source: Any) -> list[Any]:
    return [inner for item in items(source) for inner in items(function(item))]


def _iterate(function: Function, source: Any) -> None:
    for item in items(source):
        function(item)


def _iterate_indexed(function: Function, source: Any) -> None:
    for index, item in enumerate(items(source)):
        function(index, item)


def _fold(function: Function, state: Any, source: Any) -> Any:
    for item in items(source):
        state = function(state, item)
    return state


def _exists(function: Function, source: Any) -> bool:
    return any(map(function, items(source)))


def _grouped(key_of: Function, source: Any, comparer: Any) -> list[tuple[Any, list[Any]]]:
    groups = []
    buckets: dict[Any, list[tuple[Any, list[Any]]]] = {}
    for item in items(source):
        key = key_of(item)
        bucket = buckets.setdefault(key if type(key) is str else comparer.GetHashCode(key), [])
        group = next((one for one in bucket if comparer.Equals(one[0], key)), None)
        if group is None:
            bucket.append(group := (key, []))
            groups.append(group)
        group[1].append(item)
    return groups


def _distinct(source: Any, comparer: Any) -> Any:
    if len(found := list(items(source))) > 1:
        found = [key for key, _ in _grouped(_same, found, comparer)]
    return to_linked(found)


def _same(value: Any) -> Any:
    return value


def hash_text(text: str) -> int:
    """Unlike Python's own, it is the same in every process; arctrl groups some things by hash."""
    return zlib.crc32(text.encode()) >> 1


class _Nullable:
    """`nullable[A, B]()` gives two Nones. Fable's own defines a class each time."""

    def __getitem__(self, types: Any) -> Function:
        return _nones(len(types) if type(types) is tuple else 1)


@cache
def _nones(count: int) -> Function:
    nones = (None,) * count
    return lambda: nones


def _equals(left: Any, right: Any) -> bool:
    if left is right:
        return True
    if left is None or right is None:
        return False
    return left == right if type(left) is str else util.equals(left, right)


def _identity_hash(value: Any) -> Any:
    method = getattr(value, "GetHashCode", None)
    return method() if method else util.identity_hash(value)


def _dispose(value: Any) -> None:
    if method := getattr(value, "Dispose", None):
        method()


def _try_get_value(mapping: Any, key: Any, found: Any) -> bool:
    if key in mapping:
        found.contents = mapping[key]
        return True
    return False


def _make_dict(source: Any) -> Any:
    return {} if isinstance(source, Array) and not len(source) else map_util.make_dict(source)


@cache  # The patterns are constants in arctrl's source.
def _compiled(pattern: str, options: int = 0) -> re.Pattern[str]:
    return reg_exp.create(pattern, options)


def search(pattern: str, text: str) -> re.Match[str] | None:
    return _compiled(pattern).search(text.strip())


def _to_enumerable(source: Iterable[Any]) -> Any:
    return source if type(source) is list else util.to_enumerable(source)


def once_per_class(function: Function) -> Function:
    """For reflection on an object's declared properties."""
    known: dict[type, Any] = {}

    def remembering(instance: Any) -> Any:
        if type(instance) not in known:
            known[type(instance)] = function(instance)
        return known[type(instance)]

    return remembering


def once_per_word(function: Function) -> Function:
    """For CWL's few type names, each of which arctrl parses as a YAML document."""
    remembering = lru_cache(maxsize=64)(function)
    return lambda text: remembering(text) if len(text) <= _LONGEST_WORD else function(text)


EVERYWHERE: list[tuple[Any, Any]] = [
    (util.nullable, _Nullable()),
    (util.equals, _equals),
    (util.string_hash, hash_text),
    (util.identity_hash, _identity_hash),
    (util.safe_hash, _identity_hash),
    (util.dispose, _dispose),
    (util.to_enumerable, _to_enumerable),
    (map_util.try_get_value, _try_get_value),
    (map_util.make_dict, _make_dict),
    (reg_exp.create, _compiled),
    (resize_array.of_seq, lambda source: list(items(source))),
    (linked.empty, lambda: _END),
    (linked.cons, _FSharpList),
    (linked.singleton, lambda item: _FSharpList(item, _END)),
    (linked.is_empty, lambda source: source.tail_ is None),
    (linked.length, lambda source: len(items(source))),
    (linked.of_seq, to_linked),
    (linked.of_array, to_linked),
    (linked.reverse, lambda source: to_linked(items(source)[::-1])),
    (linked.append, lambda first, second: to_linked(items(first) + items(second))),
    (linked.map, lambda function, source: to_linked(_mapped(function, source))),
    (linked.filter, lambda function, source: to_linked(_filtered(function, source))),
    (linked.collect, lambda function, source: to_linked(_collected(function, source))),
    (linked.sort_by, lambda key, source, _: to_linked(sorted(items(source), key=key))),
    (linked.fold, _fold),
    (linked.exists, _exists),
    (linked.iterate, _iterate),
    (linked.iterate_indexed, _iterate_indexed),
    (seq.to_list, to_linked),
    (seq.fold, _fold),
    (seq.exists, _exists),
    (seq.iterate, _iterate),
    (seq.iterate_indexed, _iterate_indexed),
    (seq2.List_distinct, _distinct),
    (
        seq2.List_groupBy,
        lambda key, source, comparer: to_linked(
            [(name, to_linked(group)) for name, group in _grouped(key, source, comparer)]
        ),
    ),
]

# Lists for lazy sequences: sound only in modules that build no loop out of laziness.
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

# By name in arctrl's `Core.Helper.collections_`.
COLLECTIONS: dict[str, Any] = {
    "ResizeArray_map": _mapped,
    "ResizeArray_filter": _filtered,
    "ResizeArray_iter": _iterate,
}
