"""Wires the health of the whole system."""

from functools import partial

import grpc

from arcdock.harvest.health.adapters import index_percent
from arcdock.harvest.health.rpc import HealthRpc
from arcdock.harvest.settings import HarvestSettings
from arcdock.rpc.channels import is_serving
from arcdock.rpc.serving import Probe
from arcdock.wiring.service import Service


class HealthFeature:
    def __init__(self, service: Service[HarvestSettings], ingest: grpc.aio.Channel) -> None:
        gitsync = service.channel(service.settings.gitsync_address)
        for_uploads: dict[str, Probe] = {
            "couchdb": service.probes["couchdb"],
            "ingest": partial(is_serving, ingest, "couchdb"),
        }
        for_syncs: dict[str, Probe] = {
            "nats": partial(is_serving, ingest, "nats"),
            "gitsync": partial(is_serving, gitsync),
            "git": partial(is_serving, gitsync, "git"),
        }
        service.servicers.append(HealthRpc(for_uploads, for_syncs, partial(index_percent, ingest)))
