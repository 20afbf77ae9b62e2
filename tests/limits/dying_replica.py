"""Takes a replica's port, begins the first reply, and ends before the reply's body.

    python dying_replica.py ADDRESS killed|cancelled

A real replica is at that point too briefly for a test to catch it there.
"""

import asyncio
import os
import sys

import grpc


async def main(address, ending):
    begun = asyncio.Event()

    async def begin_reply(requests, context):
        await context.send_initial_metadata([("x-arcdock-status", "200"), ("etag", '"1"')])
        begun.set()
        await asyncio.Future()

    class AnyMethod(grpc.GenericRpcHandler):
        def service(self, details):
            is_gateways = "x-arcdock-received" in dict(details.invocation_metadata)
            return grpc.stream_stream_rpc_method_handler(begin_reply) if is_gateways else None

    server = grpc.aio.server(handlers=[AnyMethod()])
    server.add_insecure_port(address)
    await server.start()
    await begun.wait()
    await asyncio.sleep(0.2)  # For the headers to reach the gateway.
    if ending == "cancelled":
        await server.stop(0)
    os._exit(0)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
