"""What ingest makes of the heartbeats of gitsync's replicas."""

import time
from types import SimpleNamespace

import msgspec

from arcdock.contracts.syncs import Heartbeat, Pause
from arcdock.ingest.arcs.adapters.announcer import NatsAnnouncer


def test_an_rdi_waits_only_if_every_replica_that_is_heard_pauses_it(monkeypatch):
    now, listeners = 0, {}
    monkeypatch.setattr(time, "monotonic", lambda: now)
    broker = SimpleNamespace(listen=listeners.__setitem__, fault=None, connected_at=0)
    announcer = NatsAnnouncer(broker)
    [(subject, hear)] = listeners.items()
    assert announcer.pause_of("edal") is None

    hear(subject, msgspec.json.encode(Heartbeat("one", (pause := Pause("Denied.", "edal"),))))
    assert (announcer.pause_of("edal"), announcer.pause_of("other")) == (pause, None)
    hear(subject, msgspec.json.encode(Heartbeat("two", ())))
    assert announcer.pause_of("edal") is None

    now = 8
    assert announcer.pause_of("other").reason.startswith("No gitsync")
