"""The health routes."""

import asyncio
from collections.abc import Mapping

from arcdock.rpc.calls import Call
from arcdock.rpc.channels import PROBE_TIMEOUT
from arcdock.rpc.serving import Probe, passes
from arcdock.v1.http_pb2 import GetHealthRequest, Health


class HealthHttp:
    def __init__(self, for_uploads: Mapping[str, Probe], for_syncs: Mapping[str, Probe]) -> None:
        self._for_uploads = for_uploads
        self._for_syncs = for_syncs

    async def GetLiveness(self, call: Call, request: GetHealthRequest) -> Health:
        return await _health(call, {})

    async def GetReadiness(self, call: Call, request: GetHealthRequest) -> Health:
        return await _health(call, self._for_uploads)

    async def GetHealth(self, call: Call, request: GetHealthRequest) -> Health:
        return await _health(call, {**self._for_uploads, **self._for_syncs})


async def _health(call: Call, probes: Mapping[str, Probe]) -> Health:
    results = await asyncio.gather(*(passes(probe, PROBE_TIMEOUT + 1) for probe in probes.values()))
    if not all(results):
        await call.reply_with(503)
    services = {"harvest": True, **dict(zip(probes, results, strict=True))}
    return Health(status="ok" if all(results) else "error", services=services)
