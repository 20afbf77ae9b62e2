"""What a service is told when CouchDB is there, but it is set up wrongly."""

import asyncio
import ssl
from contextlib import aclosing, suppress

import pytest
from pydantic import AnyHttpUrl, SecretStr

from arcdock.kernel.errors import UnavailableError
from arcdock.local.certificates import Authority
from arcdock.store.couchdb import Couch, Database


async def is_up(settings, **changes):
    async with aclosing(Couch(settings.model_copy(update=changes))) as couch:
        return await Database(couch, "arcs").is_up()


async def test_a_wrong_password_is_named(couchdb):
    with pytest.raises(UnavailableError, match="password"):
        await is_up(couchdb.couch_settings(), couchdb_password=SecretStr("wrong"))


async def test_a_private_authority_is_trusted_only_if_it_is_set(couchdb, tmp_path):
    settings, authority = couchdb.couch_settings(), Authority(tmp_path)
    pair, context = authority.issue_server(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pair.certificate, pair.key)

    async def copy(reader, writer):
        with suppress(OSError):
            while data := await reader.read(1 << 16):
                writer.write(data)
        writer.close()

    async def forward(reader, writer):
        url = settings.couchdb_url
        replies, requests = await asyncio.open_connection(url.host, url.port)
        await asyncio.gather(copy(reader, requests), copy(replies, writer))

    async with await asyncio.start_server(forward, "127.0.0.1", ssl=context) as front:
        url = AnyHttpUrl(f"https://127.0.0.1:{front.sockets[0].getsockname()[1]}")
        with pytest.raises(UnavailableError, match="certificate"):
            await is_up(settings, couchdb_url=url)
        assert await is_up(settings, couchdb_url=url, couchdb_ca_file=tmp_path / "ca.crt")
