"""Keeps a public site from leading the crawler into a private network."""

import ipaddress
import socket

from aiohttp.abc import AbstractResolver, ResolveResult

from arcdock.sources.records import ForbiddenError


def is_private(address: str) -> bool:
    """Whether it is an IP address that is not on the internet, such as loopback. False for
    a name."""
    try:
        parsed = ipaddress.ip_address(address)
    except ValueError:
        return False
    parsed = getattr(parsed, "ipv4_mapped", None) or parsed
    return not parsed.is_global or parsed.is_multicast


def refuse_private(address: str) -> None:
    if is_private(address):
        raise ForbiddenError(
            "It leads to a private or link-local address, and the source itself is on none. "
            "Remedy: If that is meant, use --allow-private"
        )


class PublicResolver(AbstractResolver):
    """Refuses private addresses at connection time, so DNS cannot change after the check."""

    def __init__(self, resolver: AbstractResolver) -> None:
        self._resolver = resolver

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
    ) -> list[ResolveResult]:
        found = await self._resolver.resolve(host, port, family)
        for one in found:
            refuse_private(one["host"])
        return found

    async def close(self) -> None:
        pass
