"""The signs of an erased dataset as keyed digests, by which it is recognised with no text kept."""

import hmac
from collections import defaultdict
from collections.abc import Iterable

from msgspec.structs import asdict, replace

from arcdock.sources.identity.evidence import (
    Evidence,
    arc_signs,
    is_address,
    keys_of_page,
    record_signs,
)
from arcdock.sources.identity.sameness import Signs

_SINGLE = ("title", "description", "texts")


def digest(key: str, sign: str) -> str:
    return hmac.digest(key.encode(), sign.encode(), "sha256")[:12].hex()


def digested(key: str, signs: Signs) -> tuple[str, ...]:
    """Each sign as its field's name in `Signs`, a colon and its digest. This form is stored."""
    return tuple(
        f"{field}:{digest(key, sign)}"
        for field, value in asdict(signs).items()
        for sign in ([value] if field in _SINGLE else sorted(value))
        if sign
    )


def signs_in(digests: Iterable[str]) -> Signs:
    fields = defaultdict(list)
    for field, _, sign in (one.partition(":") for one in digests):
        fields[field].append(sign)
    values = {name: one[0] if name in _SINGLE else frozenset(one) for name, one in fields.items()}
    return replace(Signs(), **values)


def erased_signs(identifier: str, arc: Evidence) -> Signs:
    """An erased ARC's signs, in every spelling: a harvester may send what a pull had stored."""
    signs = arc_signs(identifier, arc)
    # The page that lists the record counts too, so that no report names it if it fails.
    addresses = filter(is_address, keys_of_page(arc.source.url.partition("#")[0]))
    return replace(signs, values=signs.values.union(record_signs(arc).values, addresses))


def upload_signs(identifier: str, upload: Evidence) -> Signs:
    """The signs of the record that an upload was made from. A pushed crate counts as a record."""
    if upload.source.digest is not None:
        return record_signs(upload)
    source = replace(upload.source, identifiers=(identifier, *upload.source.identifiers))
    signs, as_arc = record_signs(replace(upload, source=source)), arc_signs(identifier, upload)
    return replace(signs, stated=as_arc.stated, values=signs.values | as_arc.values)
