"""A service's channel, while the replicas behind a name come and go."""

import asyncio
import socket
import struct

import grpc
import pytest
from grpc_health.v1 import health, health_pb2, health_pb2_grpc

from arcdock.rpc import channels
from tests.support.waiting import eventually

FIRST, SECOND = "127.0.0.2", "127.0.0.3"


class Dns(asyncio.DatagramProtocol):
    """Answers every question for an IPv4 address with `addresses`, as for a headless Service."""

    addresses = (FIRST,)

    def connection_made(self, transport):
        self.transport = transport

    def datagram_received(self, query, asker):
        question = query[12 : query.index(0, 12) + 5]
        found = self.addresses if question[-3] == 1 else ()
        records = [
            b"\xc0\x0c" + struct.pack("!HHIH", 1, 1, 0, 4) + socket.inet_aton(a) for a in found
        ]
        head = query[:2] + struct.pack("!5H", 0x8580, 1, len(found), 0, 0)
        self.transport.sendto(head + question + b"".join(records), asker)


class Replicas:
    async def start(self):
        loop, self.servers, self.health, port = asyncio.get_running_loop(), [], {}, 0
        _, self.dns = await loop.create_datagram_endpoint(Dns, ("127.0.0.1", 0))
        for ip in (FIRST, SECOND):

            async def who(request, context, ip=ip):
                return ip.encode()

            server = grpc.aio.server()
            handlers = {"Who": grpc.unary_unary_rpc_method_handler(who)}
            server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler("T", handlers)])
            self.health[ip] = health.aio.HealthServicer()
            health_pb2_grpc.add_HealthServicer_to_server(self.health[ip], server)
            port = server.add_insecure_port(f"{ip}:{port}")
            await server.start()
            self.servers.append(server)
        resolver = self.dns.transport.get_extra_info("sockname")[1]
        self.channel = channels.open_channel(f"dns://127.0.0.1:{resolver}/t.test.:{port}", None)

    async def drain(self, ip):
        await self.health[ip].set("", health_pb2.HealthCheckResponse.NOT_SERVING)

    async def until_answered_by(self, *ips):
        """Fails at the first call that fails."""
        who = self.channel.unary_unary("/T/Who")

        async def answered():
            return {(await who(b"", timeout=20)).decode() for _ in range(10)} == set(ips)

        await eventually(answered, timeout=20)


@pytest.fixture
async def replicas(monkeypatch):
    monkeypatch.setattr(channels, "RENEW_SECONDS", 0.1)
    started = Replicas()
    await started.start()
    async with started.channel:
        await started.until_answered_by(FIRST)
        yield started
    started.dns.transport.close()
    for server in started.servers:
        await server.stop(None)


async def test_a_new_replica_gets_calls_and_one_that_drains_gets_none(replicas):
    replicas.dns.addresses = (FIRST, SECOND)
    await replicas.until_answered_by(FIRST, SECOND)
    await replicas.drain(FIRST)
    await replicas.until_answered_by(SECOND)


async def test_a_draining_replica_is_called_until_dns_names_its_successor(replicas):
    await replicas.drain(FIRST)
    for _ in range(4):
        await asyncio.sleep(0.06)
        await replicas.until_answered_by(FIRST)
    replicas.dns.addresses = (SECOND,)
    await replicas.until_answered_by(SECOND)


async def test_calls_go_on_while_dns_has_no_answer_and_old_channels_close(replicas, monkeypatch):
    monkeypatch.setattr(channels, "CALL_TIMEOUT", 0.1)
    replicas.dns.addresses = ()
    for _ in range(8):
        await asyncio.sleep(0.11)
        await replicas.until_answered_by(FIRST)
    assert len(replicas.channel._retired) <= 2
