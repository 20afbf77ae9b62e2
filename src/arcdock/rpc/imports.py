"""Runs an import record by record, so that one bad record spoils no other."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable

from arcdock.kernel.errors import ArcdockError, UnavailableError
from arcdock.rpc.messages import to_message
from arcdock.v1.ingest_pb2 import ImportResponse, ImportResult


async def import_each[R](
    records: Iterable[R], take_over: Callable[[R], Awaitable[bool]]
) -> ImportResponse:
    async def attempt(record: R) -> ImportResult:
        try:
            return ImportResult(imported=await take_over(record))
        except UnavailableError:
            raise
        except ArcdockError as error:
            return to_message(ImportResult, {"error": error.refusal})

    return ImportResponse(results=await asyncio.gather(*map(attempt, records)))
