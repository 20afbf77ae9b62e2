"""The methods that tell the health of the whole system, and its version."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from importlib.metadata import version
from typing import Any

from arcdock.rpc.calls import Call
from arcdock.rpc.channels import PROBE_TIMEOUT
from arcdock.rpc.serving import Probe, passes
from arcdock.v1 import health_pb2 as pb


class HealthRpc:
    def __init__(
        self,
        for_uploads: Mapping[str, Probe],
        for_syncs: Mapping[str, Probe],
        index_percent: Callable[[], Awaitable[int | None]],
    ) -> None:
        self._index_percent = index_percent
        self._for_uploads = for_uploads
        self._for_all = {**for_uploads, **for_syncs}
        self._version = version("arcdock")

    async def GetLiveness(self, call: Call, request: pb.GetHealthRequest) -> pb.ProbeResult:
        return pb.ProbeResult(**await _probed(call, {}))

    async def GetReadiness(self, call: Call, request: pb.GetHealthRequest) -> pb.ProbeResult:
        return pb.ProbeResult(**await _probed(call, self._for_uploads))

    async def GetHealth(self, call: Call, request: pb.GetHealthRequest) -> pb.Health:
        parts, percent = await asyncio.gather(_probed(call, self._for_all), self._index_percent())
        return pb.Health(**parts, version=self._version, index_percent=percent)

    async def GetVersion(self, call: Call, request: pb.GetVersionRequest) -> pb.Version:
        return pb.Version(version=self._version)


async def _probed(call: Call, probes: Mapping[str, Probe]) -> dict[str, Any]:
    results = await asyncio.gather(*(passes(probe, PROBE_TIMEOUT + 1) for probe in probes.values()))
    if not all(results):
        call.status = 503
    services = {"harvest": True, **dict(zip(probes, results, strict=True))}
    return {"status": "ok" if all(results) else "error", "services": services}
