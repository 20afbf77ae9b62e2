"""Runs a servicer under grpcio-testing, which knows only synchronous ones."""

import asyncio
from types import SimpleNamespace

import grpc_testing

from arcdock.rpc.binding import Binder
from arcdock.rpc.options import ServerOptions
from arcdock.rpc.revocations import Revocations


class _Aborted(BaseException):
    pass


class _Context:
    def __init__(self, context, request):
        self._request = request
        self._context = context
        self.invocation_metadata = context.invocation_metadata

    async def read(self):
        return self._request.SerializeToString()

    async def abort(self, code, details, trailers):
        self._context.set_code(code)
        self._context.set_details(details)
        self._context.set_trailing_metadata(trailers)
        raise _Aborted


def unary_caller(service, *servicers):
    """Gives `call(method, request)`, which gives the reply, the trailers and the code."""

    def synchronous(handler):
        def answer(request, context):
            try:
                behaviour = handler.unary_unary or handler.stream_unary
                return asyncio.run(behaviour(request, _Context(context, request)))
            except _Aborted:
                return None

        return answer

    binder = Binder(ServerOptions(), Revocations(read=None))
    handlers = {
        method.name: binder.typed(method, getattr(servicer, method.name))
        for method in service.methods
        for servicer in servicers
        if hasattr(servicer, method.name)
    }
    methods = SimpleNamespace(**{name: synchronous(found) for name, found in handlers.items()})
    server = grpc_testing.server_from_dictionary(
        {service: methods}, grpc_testing.strict_real_time()
    )

    def call(method, request):
        rpc = server.invoke_unary_unary(service.methods_by_name[method], (), request, None)
        reply, trailers, code, _ = rpc.termination()
        return reply, dict(trailers), code

    return call
