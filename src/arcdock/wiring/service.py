"""What the features of a service share, and where they register their parts."""

from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, closing
from functools import partial
from typing import Any, Protocol

import grpc

from arcdock.kernel.clock import SystemClock
from arcdock.kernel.rdis import KnownRdis
from arcdock.queue.jetstream import Broker
from arcdock.rpc import serving
from arcdock.rpc.certificate_uses import TICK_SECONDS, CertificateUses, StoreUses
from arcdock.rpc.channels import open_channel
from arcdock.rpc.revocations import ReadRevoked
from arcdock.rpc.uploads import Uploads
from arcdock.settings.shared import ServiceSettings
from arcdock.telemetry.metrics import Measure


class _Closable(Protocol):
    def close(self) -> None: ...


class Service[S: ServiceSettings]:
    def __init__(self, name: str, settings: S, rdis: KnownRdis, broker: Broker) -> None:
        self.settings = settings
        self.rdis = rdis
        self.clock = SystemClock()
        self.broker = broker
        self.uploads = Uploads(settings.work_dir)
        # What is opened here is closed, last first, when the service ends.
        self.resources = AsyncExitStack()
        # Objects with a method for each RPC that they answer.
        self.servicers: list[object] = []
        # The parts that grpc.health.v1 answers for, by name.
        self.probes: dict[str, serving.Probe] = {"nats": self.broker.is_up}
        # Each sets gauges before Prometheus reads them.
        self.measures: list[Measure] = []
        # Each runs on every replica, for as long as it serves.
        self.background: list[serving.Work] = [self.broker.run]
        self._name = name

    def every(self, seconds: float, work: Callable[[], Awaitable[Any]]) -> None:
        """Repeats the work on every replica."""
        self.background.append(partial(serving.repeat, work, every=seconds))

    def closing[C: _Closable](self, resource: C) -> C:
        return self.resources.enter_context(closing(resource))

    def channel(self, target: str) -> grpc.aio.Channel:
        channel = open_channel(target, self.settings.internal_tls_dir)
        self.resources.push_async_callback(channel.close, None)
        return channel

    async def serve(self, revoked: ReadRevoked, store_uses: StoreUses) -> None:
        uses = CertificateUses()

        async def pass_on_certificate_uses() -> None:
            await uses.pass_on(store_uses)

        self.every(TICK_SECONDS, pass_on_certificate_uses)
        await serving.serve(
            self._name,
            self.settings,
            self.servicers,
            revoked=revoked,
            uses=uses,
            probes=self.probes,
            background=self.background,
            measure=self._measure,
        )

    async def _measure(self) -> None:
        for measure in self.measures:
            await measure()
