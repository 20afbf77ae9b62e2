"""No envelope and no crate gives a 500."""

import contextlib
import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from arcdock.crate.text import as_utf8
from arcdock.harvest.harvests.lines import items_in
from arcdock.ingest.arcs.model.revising import Content
from arcdock.kernel.errors import InvalidError
from arcdock.rpc.bodies import envelope_of
from benchmarks.crates import generate
from tests.limits.routes import GRPC, HTTP, Route
from tests.limits.support import envelope
from tests.support.sizes import FULL_SIZE

_KEYS = (
    "@context @graph @id @type @value identifier name description hasPart additionalType rdi arc"
    " datePublished sdDatePublished dateModified dateCreated sdPublisher seen failed source url"
)
_WORDS = ["./", "Study", "WorkflowProtocol", "", " ", "\0", "2026-01-01T00:00:00.000", "\ud800"]
_WORDS += ["0000-00-00T00:00:00.000", "0001-01-01T00:00:00.0000000Z", "9999-12-31T23:59:59.999Z"]
_PIECES = [
    b"NaN",
    b"1e999999999999999999999",
    b"-0e-99999",
    b"9" * 5000,
    b"1e63",
    b"\\ud800",
    b"\\",
]
_PIECES += [b"\xff", b"\xef\xbb\xbf", b"\xff\xfe", b"\0", b'"', b"[" * 3000, b"{", b"\n", b"null"]
_MARK = "<piece>"

keys = st.sampled_from(_KEYS.split())
pieces = st.sampled_from(_PIECES) | st.binary(max_size=4)
values = st.recursive(
    st.sampled_from([None, True, _MARK, *_WORDS])
    | st.integers()
    | st.floats()
    | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=3),
    max_leaves=5,
)


@st.composite
def crates(draw):
    """A real crate with odd values in the places that arcdock reads."""
    crate = json.loads(generate("tiny", 0))
    crate["@graph"].append({"@id": "s", "@type": "Dataset", "additionalType": "Study"})
    crate["@graph"].append({"@id": "w", "@type": "WorkflowProtocol", "sdPublisher": "x"})
    places = [crate, *crate["@graph"]]
    for _ in range(draw(st.integers(0, 4))):
        draw(st.sampled_from(places))[draw(keys)] = draw(values)
    return json.dumps(crate).encode().replace(f'"{_MARK}"'.encode(), draw(pieces))


@st.composite
def damaged(draw, text):
    for _ in range(draw(st.sampled_from([0, 0, 1, 2]))):
        start = draw(st.integers(0, len(text)))
        text = text[:start] + draw(pieces) + text[start + draw(st.sampled_from([0, 1, 9, 999])) :]
    encoding = draw(st.sampled_from([None, None, "utf-16", "utf-32-be"]))
    return text.decode("latin-1").encode(encoding) if encoding else text


def examples(count):
    return settings(
        max_examples=count * (30 if FULL_SIZE else 1),
        derandomize=True,
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
    )


@examples(200)
@given(crates(), st.data())
def test_parsing_raises_only_refusals(crate, data):
    body = data.draw(damaged(envelope("edal", crate)))
    with contextlib.suppress(InvalidError):
        content = Content.of(bytes(envelope_of(as_utf8(body)).arc))
        assert content.identifier and Content.of(content.utf8) == content
    assert len(items_in(body)) <= body.count(b"\n") + 1


@pytest.mark.parametrize("name", HTTP + GRPC)
@examples(12)
@given(crates(), st.data())
def test_every_route_accepts_or_refuses(stack, client, name, crate, data):
    route = Route(stack, client, name, "fuzzed")
    answer = route.send(data.draw(damaged(route.body(crate))))
    assert answer.status in (200, 422), answer.text
