"""Connections for blocking HTTP requests, through the proxy that the environment names."""

from typing import Any
from urllib.parse import unquote

import urllib3

_LOOPBACK = ("localhost", "127.0.0.1", "[::1]")


def pool_for(url: str, **options: Any) -> urllib3.PoolManager:
    """For requests to this URL's host. Unlike most clients, urllib3 reads no HTTPS_PROXY."""
    proxy = _proxy_for(urllib3.util.parse_url(url))
    if not proxy:
        return urllib3.PoolManager(**options)
    address = urllib3.util.parse_url(proxy if "://" in proxy else f"http://{proxy}")
    login = urllib3.make_headers(proxy_basic_auth=unquote(address.auth or "") or None)
    return urllib3.ProxyManager(address.url, proxy_headers=login, **options)


def _proxy_for(address: urllib3.util.Url) -> str | None:
    if address.host in _LOOPBACK:
        return None
    from urllib.request import getproxies, proxy_bypass  # It is slow to load.

    if proxy_bypass(address.netloc or ""):
        return None
    return getproxies().get(address.scheme or "") or getproxies().get("all")
