import json
import threading

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from arcdock.client import batches
from arcdock.client.batches import Item, sent_in_batches
from arcdock.crate.digest import text_digest
from arcdock.v1.arc_pb2 import SubmissionResult
from tests.cli.samples import crate

values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=8,
)


class Server:
    def __init__(self, *stored):
        self.digests = set(map(text_digest, stored))
        self.batches = []

    def __call__(self, body):
        lines = [json.loads(line) for line in body.split(b"\n")]
        self.batches.append(lines)
        if "digest" in lines[0]:
            held = [line["digest"] in self.digests for line in lines]
            return [SubmissionResult(outcome="unchanged" if one else None) for one in held]
        return [SubmissionResult() for _ in lines]


def lines_for(*items):
    server = Server()
    list(sent_in_batches(items, server))
    return [line for batch in server.batches for line in batch]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(values, st.sampled_from(["\n", "\r\n", "\r"]), st.sampled_from(["utf-8-sig", "utf-16"]))
def test_a_line_keeps_the_text_or_past_a_size_every_value(value, newline, encoding):
    text = json.dumps({"a": value}, indent=1, ensure_ascii=False).replace("\n", newline)
    assert lines_for(Item(text.encode(encoding))) == [{"text": text}]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(batches, "_FITS_AS_TEXT", 0)
        assert lines_for(Item(text.encode(encoding))) == [{"arc": {"a": value}}]


def test_invalid_json_is_not_mended_and_cannot_leave_its_line():
    for text in (b'{"a": "b\nc"}', b'1, "seen": "x"', b"{}\n{}", b""):
        [line] = lines_for(Item(text, origin="a.json"))
        assert line["failed"].startswith("a.json: Malformed JSON")


def test_batches_overlap_unless_they_share_an_identifier(monkeypatch):
    monkeypatch.setattr(batches, "_BATCH_ITEMS", 1)
    second_arrived, order = threading.Event(), []

    def post(body):
        if "digest" in json.loads(body):
            return [SubmissionResult()]
        name = json.loads(json.loads(body)["text"])["@graph"][1]["name"]
        if name == "first":
            assert second_arrived.wait(30)
            threading.Event().wait(0.3)  # Time for a wrong third to overtake.
        second_arrived.set()
        order.append(name)
        return [SubmissionResult()]

    sent = [crate(7.0, "first"), crate("other", "second"), crate({"@value": " 7 "}, "third")]
    results = sent_in_batches(map(Item, sent), post)
    assert [item.crate for item, _ in results] == sent
    assert order == ["second", "first", "third"]


def test_only_what_the_server_lacks_is_sent_and_no_offer_overtakes_an_earlier_item():
    stored = [crate(name, "Stored") for name in ("a", "b", "c")]
    edited, server = crate("b", "Edited"), Server(*stored)
    items = [Item(stored[0]), Item(edited), Item(stored[1]), Item(seen="c"), Item(stored[2])]
    results = list(sent_in_batches(items, server))
    offers, rest = server.batches
    assert [line["identifier"] for line in offers] == ["a", "b"]
    texts = [{"text": text.decode()} for text in (edited, *stored[1:])]
    assert rest == [*texts[:2], {"seen": "c"}, texts[2]]
    assert [(item, result.outcome) for item, result in results] == list(
        zip(items, ["unchanged", "", "", "", ""], strict=True)
    )


def test_items_are_read_only_a_few_batches_ahead():
    numbers = iter(range(100_000))
    next(sent_in_batches((Item(seen=str(number)) for number in numbers), Server()))
    assert next(numbers) < 1000
