"""The one table from errors to gRPC codes and HTTP statuses, and both forms of an error."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import grpc
from google.rpc import error_details_pb2, status_pb2

from arcdock.kernel import errors
from arcdock.rpc.messages import from_message, to_message
from arcdock.v1 import arc_pb2

_Code = grpc.StatusCode
STATUSES: dict[str, tuple[grpc.StatusCode, int]] = {
    errors.UnknownRdiError.reason: (_Code.INVALID_ARGUMENT, 400),
    errors.UnauthenticatedError.reason: (_Code.UNAUTHENTICATED, 401),
    errors.ForbiddenError.reason: (_Code.PERMISSION_DENIED, 403),
    errors.NotFoundError.reason: (_Code.NOT_FOUND, 404),
    errors.ConflictError.reason: (_Code.FAILED_PRECONDITION, 409),
    errors.DuplicateArcError.reason: (_Code.ALREADY_EXISTS, 409),
    errors.HarvestEndedError.reason: (_Code.FAILED_PRECONDITION, 409),
    errors.GoneError.reason: (_Code.OUT_OF_RANGE, 410),
    errors.TooLargeError.reason: (_Code.RESOURCE_EXHAUSTED, 413),
    errors.UnsupportedMediaError.reason: (_Code.INVALID_ARGUMENT, 415),
    errors.InvalidError.reason: (_Code.INVALID_ARGUMENT, 422),
    errors.ArcdockError.reason: (_Code.INTERNAL, 500),
    errors.UnavailableError.reason: (_Code.UNAVAILABLE, 503),
}
DETAILS_KEY = "grpc-status-details-bin"


def http_error(error: errors.ArcdockError, place: str) -> tuple[int, dict[str, Any]]:
    """`place` is where the request's parameters are: "body" or "query"."""
    status = STATUSES[error.reason][1]
    if not isinstance(error, errors.InvalidError):
        return status, {"detail": str(error)}
    detail = [
        {"type": problem.type, "loc": [place, *map(_step, problem.loc)], "msg": problem.msg}
        for problem in error.problems
    ]
    return status, {"detail": detail}


def _step(name: str) -> str | int:
    return int(name) if name.isascii() and name.isdigit() else name


def grpc_error(error: errors.ArcdockError) -> tuple[grpc.StatusCode, bytes]:
    """The code, and a google.rpc.Status with an ErrorInfo and an arcdock.v1.Error."""
    code = STATUSES[error.reason][0]
    status = status_pb2.Status(code=code.value[0], message=str(error))
    status.details.add().Pack(error_details_pb2.ErrorInfo(reason=error.reason, domain="arcdock"))
    status.details.add().Pack(to_message(arc_pb2.Error, error.refusal))
    return code, status.SerializeToString()


@contextmanager
def calling(service: str) -> Iterator[None]:
    """Turns a failed call to another arcdock service back into the error that it raised."""
    try:
        yield
    except grpc.aio.AioRpcError as failure:
        details = (failure.trailing_metadata() or grpc.aio.Metadata()).get(DETAILS_KEY)
        error = arc_pb2.Error()
        if isinstance(details, bytes) and any(
            detail.Unpack(error) for detail in status_pb2.Status.FromString(details).details
        ):
            raise from_message(error, errors.Refusal).as_error() from None
        raise errors.UnavailableError(f"The {service} service cannot be reached.") from failure
