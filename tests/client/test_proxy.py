from arcdock.outbound import pool_for
from tests.sources.website import serving


def test_the_environments_proxy_is_used_with_its_password_except_on_loopback(monkeypatch):
    with serving() as proxy, serving() as server:
        monkeypatch.setenv("http_proxy", f"http://me:p%40ss@{proxy.host}")
        monkeypatch.setenv("no_proxy", "")
        for url in ("http://git.invalid/a", f"{server.url}/b"):
            with pool_for(url, retries=False) as pool:
                pool.request("GET", url)
    [request] = proxy.requests
    assert request.path == "http://git.invalid/a"
    assert request.headers["proxy-authorization"] == "Basic bWU6cEBzcw=="
    assert [request.path for request in server.requests] == ["/b"]
