"""A huge crate is parsed in a way that saves memory, and gives what a small one would."""

import pytest

from arcdock.crate import text
from arcdock.crate.fingerprint import fingerprint
from arcdock.crate.payload import read_crate
from arcdock.dataset.from_crate import described
from arcdock.kernel.errors import InvalidError
from benchmarks.crates import generate
from tests.crate.samples import crate_bytes


def as_small_and_as_huge(monkeypatch, read):
    def outcome():
        try:
            return repr(read())
        except InvalidError as error:
            return error.problems

    small = outcome()
    monkeypatch.setattr(text, "HUGE_BYTES", 0)
    return small, outcome()


@pytest.mark.parametrize(
    "data",
    [
        b'{"@graph": [{"a": [1.10, 1e2, 123456789012345678901234, true, null]}, 2.50, "x", []]}',
        b'{"@graph": [{"a": {"@id": 1}, "b": {"@id": true}, "c": {"@id": []}}], "n": 1.10}',
        b'{"@context": {"n": 1.10}, "@graph": [{"a": [{"@id": "x"}, {"@id": "x", "b": ""}]}]}',
        b'{"a": "\xff", "a": ""}',
        b'{"@graph": [NaN]}',
        b'{"@graph": [1e99999999999999999999]}',
        b'{"@graph": %s}' % (b"[" * 500_000 + b"]" * 500_000),
        b"[1]",
    ],
    ids=range(8),
)
def test_the_values_and_the_refusals_are_the_same(monkeypatch, data):
    small, huge = as_small_and_as_huge(
        monkeypatch, lambda: text.parse_exactly(data, may_share_references=True)
    )
    assert small == huge


def test_the_fingerprint_and_the_description_are_the_same(monkeypatch):
    lost = [{"@id": "https://example.org/x"}] * 2
    crates = [generate("medium", 0), crate_bytes(creator=lost, about=lost, hasPart=lost)]
    small, huge = as_small_and_as_huge(
        monkeypatch,
        lambda: [
            (fingerprint(read_crate(one, may_share_references=True)), described(one))
            for one in crates
        ],
    )
    assert small == huge


@pytest.mark.parametrize("may_share", [False, True])
def test_strings_are_shared_and_references_only_on_request(monkeypatch, may_share):
    monkeypatch.setattr(text, "HUGE_BYTES", 0)
    data = b'{"@graph": [{"about": {"@id": "#soil"}}, {"about": [{"@id": "#soil"}]}]}'
    one, other = text.parse_exactly(data, may_share_references=may_share)["@graph"]
    assert one["about"]["@id"] is other["about"][0]["@id"]
    assert (one["about"] is other["about"][0]) == may_share
