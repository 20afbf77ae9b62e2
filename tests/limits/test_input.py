"""Each limit and encoding of a crate holds on every route that takes one."""

import gzip
from functools import cache

import pytest

from arcdock.kernel.ids import arc_id_of
from tests.limits.routes import GRPC, HTTP, Route
from tests.limits.support import JSON, NDJSON, record_of

LIMIT = 64 << 20
on_http = pytest.mark.parametrize("route", HTTP, indirect=True)


@pytest.fixture(params=HTTP + GRPC)
def route(request, stack, client, rdi):
    return Route(stack, client, request.param, rdi)


def crate_with(value=b"1.10"):
    return (
        '{"@context": "https://w3id.org/ro/crate/1.2/context",  "@graph": [{"@id": "./", "@type":'
        ' "Dataset", "identifier": "wheat", "name": "Düngung 🌾", "extra": %s}]}'
    ).encode() % value


def nested(levels):
    """The crate, its graph and the root are the first three levels."""
    return crate_with(b"[" * (levels - 3) + b"]" * (levels - 3))


def padded_to(size, route):
    room = size - len(route.body(crate_with(b"0")))
    return route.body(crate_with(b" " * room + b"0"))


def stored(client, rdi):
    return client.get(f"/v3/arcs/{arc_id_of('wheat', rdi)}/crate").content


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_text_in_any_encoding_reads_back_as_utf8(route, encoding, client, rdi):
    answer = route.send(route.body(crate_with()).decode().encode(encoding))
    assert answer.status == 200, answer.text
    assert (stored(client, rdi) == crate_with()) == route.stores


@on_http
def test_a_body_may_be_gzipped_and_chunked(route, client, rdi):
    body = route.body(crate_with()).decode().encode("utf-16")
    assert route.send(body, gzipped=True, chunked=True).status == 200
    assert (stored(client, rdi) == crate_with()) == route.stores


@on_http
def test_gzip_that_lacks_its_end_is_refused(route, client, rdi):
    headers = (NDJSON if route.name == "batch" else JSON) | {"content-encoding": "gzip"}
    answer = route.post(gzip.compress(route.body(crate_with()))[:-4], headers)
    assert (answer.status, "gzip" in answer.text) == (422, True)
    assert record_of(client, rdi, "wheat").status_code == 404


def test_bad_text_gets_a_422_that_names_the_cause(route, client, rdi):
    for crate, cause in [
        (crate_with(b"NaN"), "NaN"),
        (crate_with(b"-Infinity"), "Infinity"),
        (crate_with(b'"\xfc"'), "UTF-8"),
        (crate_with(b'"\\ud800"'), "surrogate"),
        (crate_with(b'"\\udc00x"'), "surrogate"),
        (nested(101), "100 levels"),
        (nested(100_000), "100 levels"),
    ]:
        answer = route.send(route.body(crate))
        assert (answer.status, cause in answer.text) == (422, True), answer.text
    assert record_of(client, rdi, "wheat").status_code == 404


def test_a_crate_may_nest_100_levels(route):
    assert route.send(route.body(nested(100))).status == 200


@cache
def _bomb():
    return gzip.compress(b" " * (1 << 20)) * 4096


@on_http
def test_a_small_body_that_inflates_to_4_gib_is_refused(route):
    headers = (NDJSON if route.name == "batch" else JSON) | {"content-encoding": "gzip"}
    assert route.post(_bomb(), headers).status == 413


def test_one_byte_past_the_limit_is_refused(route, client, rdi):
    assert route.send(padded_to(LIMIT + 1, route)).status == 413
    assert record_of(client, rdi, "wheat").status_code == 404


@pytest.mark.full_size
@on_http
@pytest.mark.parametrize("framing", ["gzipped", "chunked"])
def test_the_limit_holds_where_no_length_announces_it(route, framing):
    assert route.send(padded_to(LIMIT + 1, route), **{framing: True}).status == 413


@pytest.mark.full_size
def test_a_body_of_exactly_the_limit_is_taken(route, client, rdi):
    body = padded_to(LIMIT, route)
    answer = route.send(body)
    assert answer.status == 200, answer.text
    assert (route.body(stored(client, rdi)) == body) == route.stores
