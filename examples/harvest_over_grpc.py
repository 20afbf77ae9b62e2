"""Another platform service sends crates as one harvest, over gRPC.

    python examples/harvest_over_grpc.py HOST:PORT RDI examples/crates/*.json [--tls DIR]

HOST:PORT is the harvest service; `arcdock up` writes its address to .arcdock/stack.json.
DIR has the internal CA's ca.crt, and this service's tls.crt and tls.key.
"""

import argparse
import sys
import uuid
from pathlib import Path

import grpc
from grpc_status import rpc_status

from arcdock.v1 import arc_pb2, harvest_pb2, harvest_pb2_grpc

TIMEOUT = 300


def connect(target: str, tls: Path | None) -> grpc.Channel:
    if tls is None:
        return grpc.insecure_channel(target)
    files = ((tls / name).read_bytes() for name in ("ca.crt", "tls.key", "tls.crt"))
    options = [("grpc.ssl_target_name_override", "arcdock.internal")]
    return grpc.secure_channel(target, grpc.ssl_channel_credentials(*files), options)


def harvest(channel: grpc.Channel, rdi: str, files: list[Path]) -> harvest_pb2.Harvest:
    service = harvest_pb2_grpc.HarvestServiceStub(channel)
    # With a key, each of these calls may be repeated after UNAVAILABLE.
    wanted = harvest_pb2.OpenHarvestRequest(rdi=rdi, partial=True, idempotency_key=uuid.uuid4().hex)
    harvest_id = service.OpenHarvest(wanted, timeout=TIMEOUT).harvest_id

    # One file a request is simplest. A hundred a request is much quicker.
    requests = (
        harvest_pb2.SubmitArcsRequest(
            harvest_id=harvest_id, submissions=[arc_pb2.Submission(crate=file.read_bytes())]
        )
        for file in files
    )
    for file, reply in zip(files, service.SubmitArcs(requests, timeout=TIMEOUT), strict=True):
        [result] = reply.results
        print(f"{file.name}: {result.outcome or result.error.message}")

    ending = harvest_pb2.EndHarvestRequest(harvest_id=harvest_id, status="COMPLETED")
    return service.EndHarvest(ending, timeout=TIMEOUT)


def reason_of(failure: grpc.RpcError) -> str:
    """A refusal carries an arcdock.v1.Error, whose reason is stable."""
    error = arc_pb2.Error(reason=failure.code().name, message=failure.details() or "")
    if status := rpc_status.from_call(failure):  # type: ignore[arg-type]
        for detail in status.details:
            detail.Unpack(error)
    return f"{error.reason}: {error.message}"


def main() -> None:
    parser = argparse.ArgumentParser(description="Send crates as one harvest, over gRPC.")
    parser.add_argument("target")
    parser.add_argument("rdi")
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--tls", type=Path)
    options = parser.parse_args()
    try:
        with connect(options.target, options.tls) as channel:
            ended = harvest(channel, options.rdi, options.files)
    except grpc.RpcError as failure:
        sys.exit(reason_of(failure))
    counts = ended.statistics
    print(f"{ended.harvest_id}: {counts.arcs_submitted} stored, {counts.errors} rejected")
    sys.exit(1 if counts.errors else 0)


if __name__ == "__main__":
    main()
