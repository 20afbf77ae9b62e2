import pytest
from google.protobuf.json_format import ParseDict

from arcdock.client.replies import reply_of
from arcdock.v1.harvest_pb2 import Harvest
from arcdock.v1.health_pb2 import Health
from arcdock.v1.ingest_pb2 import ListArcsResponse

ARC = {
    "identifier": "Süd",
    "name": None,
    "metadata": {"last_seen": "2024-02-29T23:59:59.000123Z", "first_seen": "1969-07-20T20:17:00Z"},
    "source": {"url": "", "identifiers": ["a", "b"], "links": []},
    "sync": {},
}


@pytest.mark.parametrize(
    ("kind", "fields"),
    [
        (ListArcsResponse, {"arcs": [ARC, {}], "of_a_later_release": {"x": 1}}),
        (Health, {"status": "ok", "services": {"nats": True, "git": False}}),
        (Harvest, {"statistics": {"expected_datasets": 0}, "completed_at": None}),
        (Harvest, {"started_at": "2024-01-01T01:00:00+02:00"}),
    ],
)
def test_a_reply_is_read_as_protobuf_would(kind, fields):
    assert reply_of(kind, fields) == ParseDict(fields, kind(), ignore_unknown_fields=True)


@pytest.mark.parametrize(
    "fields", [[], {"status": 3}, {"statistics": "many"}, {"started_at": "noon"}, {"started_at": 1}]
)
def test_json_of_another_form_is_refused(fields):
    with pytest.raises(ValueError):
        reply_of(Harvest, fields)
