"""A NATS server with any configuration, and a broker on it."""

import asyncio
import base64
import json
import os
from contextlib import asynccontextmanager, closing, contextmanager

import nkeys

from arcdock.local import programs
from arcdock.local.part import Part
from arcdock.local.ports import Ports
from arcdock.queue.jetstream import Broker
from arcdock.queue.options import NatsOptions


@contextmanager
def nats_server(folder, config):
    with closing(Ports()) as ports:
        port = ports.reserve()
        (folder / "nats.conf").write_text(f'listen: "127.0.0.1:{port}"\n{config}\n')
        command = [programs.nats_server(), "--config", "nats.conf"]
        server = Part("nats", command, port=port, logs=folder, cwd=folder)
        server.start()
        try:
            yield server
        finally:
            server.kill()


def broker_of(server, **options):
    return Broker(NatsOptions(nats_urls=[f"nats://{server.address}"], **options))


@asynccontextmanager
async def in_background(*work):
    tasks = [asyncio.create_task(coroutine) for coroutine in work]
    try:
        yield
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)


def with_accounts(folder):
    """The configuration of a server that trusts one operator, and a user's credentials file."""
    prefixes = (nkeys.PREFIX_BYTE_OPERATOR, nkeys.PREFIX_BYTE_ACCOUNT, nkeys.PREFIX_BYTE_USER)
    operator, account, user = (
        nkeys.from_seed(nkeys.encode_seed(os.urandom(32), prefix)) for prefix in prefixes
    )
    unlimited = dict.fromkeys(("subs", "data", "payload"), -1)
    account_jwt = _jwt(operator, account, type="account", limits=unlimited | {"conn": -1})
    (folder / "operator.jwt").write_text(_jwt(operator, operator, type="operator"))
    (folder / "user.creds").write_text(
        f"-----BEGIN NATS USER JWT-----\n{_jwt(account, user, type='user', **unlimited)}\n"
        "------END NATS USER JWT------\n\n"
        f"-----BEGIN USER NKEY SEED-----\n{user.seed.decode()}\n------END USER NKEY SEED------\n"
    )
    preload = f'resolver_preload: {{ {account.public_key.decode()}: "{account_jwt}" }}'
    return f'operator: "operator.jwt"\nresolver: MEMORY\n{preload}', folder / "user.creds"


def _jwt(issuer, subject, **nats):
    def encoded(data):
        return base64.urlsafe_b64encode(data).rstrip(b"=")

    names = {"iss": issuer.public_key.decode(), "sub": subject.public_key.decode()}
    parts = ({"typ": "JWT", "alg": "ed25519-nkey"}, names | {"nats": nats | {"version": 2}})
    signed = b".".join(encoded(json.dumps(part).encode()) for part in parts)
    return (signed + b"." + encoded(issuer.sign(signed))).decode()
