"""Behind real proxies that end TLS, and at the gateway's port for them."""

import shutil
from urllib.parse import quote

import httpx
import pytest
from middleware.api_client import ApiClient, Config

from arcdock.gateway.settings import GatewaySettings
from arcdock.kernel.errors import UnauthenticatedError
from arcdock.local.certificates import Authority, Pair
from arcdock.local.ports import is_listening
from arcdock.rpc.identity import proxied_caller
from tests.crate.samples import crate
from tests.support.proxies import HEADERS, behind_proxy
from tests.support.waiting import wait_until


@pytest.fixture(scope="module")
def foreign(tmp_path_factory):
    """An operator's certificate from another CA, which has the same name as ours."""
    folder = tmp_path_factory.mktemp("foreign")
    return Authority(folder).issue_client(Pair.at(folder, "client"), "operator", ["*"])


@pytest.fixture(scope="module", params=HEADERS)
def front(request, tls_stack, foreign):
    """The proxy accepts the foreign CA too, as one that serves other sites might."""
    both = foreign.key.with_name("both.crt")
    cas = (tls_stack.tls_dir / "ca.crt", foreign.key.with_name("ca.crt"))
    both.write_text("".join(file.read_text() for file in cas))
    with behind_proxy(tls_stack, request.param, trusted=both) as started:
        yield started


def claiming(pair):
    """What either proxy would say of a client with this certificate."""
    pem = quote(pair.certificate.read_text(), safe="")
    return {
        "ssl-client-cert": pem,
        "ssl-client-verify": "SUCCESS",
        "x-forwarded-client-cert": f'Hash=00;Cert="{pem}";Subject="CN=a,O=b"',
    }


def as_proxy(front, headers, source="127.0.0.1"):
    with httpx.Client(transport=httpx.HTTPTransport(local_address=source)) as client:
        return client.get(f"{front.plain_url}/v3/rights", headers=headers)


async def test_the_published_client_harvests_through_it(front, tls_stack, rdi):
    async def crates():
        yield crate("small")
        yield crate("large", description="soil " * 400_000)  # Above nginx's usual limit.

    pair = tls_stack.certificate("harvester", rdi)
    config = Config(
        api_url=front.url,
        client_cert_path=pair.certificate,
        client_key_path=pair.key,
        ca_cert_path=tls_stack.tls_dir / "ca.crt",
    )
    async with ApiClient(config) as client:
        result = await client.harvest_arcs(rdi, crates())
    assert (result.status, result.client_id) == ("COMPLETED", "harvester")
    assert result.statistics.arcs_new == 2
    with front.client(pair) as api:
        assert api.post("/v3/harvests", json={"rdi": "other"}).status_code == 403


def test_without_a_certificate_only_the_open_routes_answer(front):
    with front.client() as api:
        assert api.get("/v3/liveness").status_code == 200
        assert api.get("/v3/arcs").status_code == 401


def test_a_browser_without_a_certificate_is_told_what_to_do(front, tls_stack):
    for way in (front, tls_stack):
        with way.client(headers={"accept": "text/html,*/*"}) as browser:
            page, api = browser.get("/ui/"), browser.get("/v3/arcs")
        assert (page.status_code, page.headers["content-type"]) == (401, "text/html; charset=utf-8")
        assert "Import it in the browser" in page.text
        assert api.json() == {"detail": "A client certificate is required."}


def test_a_header_from_the_client_is_no_identity(front, tls_stack, rdi):
    operator = tls_stack.certificate("operator", "*")
    forged = claiming(operator)
    forged |= dict.fromkeys(
        ("x-arcdock-certificate", "x-arcdock-proxied-certificate"), forged["ssl-client-cert"]
    )
    own = tls_stack.certificate("provider", rdi)
    assert as_proxy(front, claiming(operator)).json()["operator"]
    for way in (front, tls_stack):
        with way.client(headers=forged) as api:
            assert api.get("/v3/rights").status_code == 401
        with way.client(own, headers=forged) as api:
            assert api.get("/v3/rights").json()["client_id"] == "provider"


def test_an_untrusted_address_gets_no_answer(front, tls_stack):
    with pytest.raises(httpx.TransportError):
        as_proxy(front, claiming(tls_stack.certificate("operator", "*")), source="127.0.0.2")


def test_a_foreign_ca_counts_for_nothing_though_the_proxy_accepts_it(front, foreign):
    with front.client(foreign) as api:
        reply = api.get("/v3/rights")
    assert reply.status_code == 401
    assert "from the clients' CA" in reply.json()["detail"]


def test_a_careless_proxy_admits_nobody(front, tls_stack):
    """One that checks no date or usage, sends rubbish, or adds to the client's own header."""
    valid = claiming(tls_stack.certificate("operator", "*"))
    cases = {
        "expired": claiming(tls_stack.certificate("operator", "*", days=-1)),
        "from the clients' CA": claiming(Pair.at(tls_stack.tls_dir, "tls")),
        "no URL-encoded PEM": {name: value.replace("MII", "%") for name, value in valid.items()},
        "is required": valid | {name: f"{valid[name]},{valid[name]}" for name in HEADERS.values()},
        "required": {"ssl-client-cert": valid["ssl-client-cert"], "ssl-client-verify": "FAILED"},
    }
    for cause, headers in cases.items():
        reply = as_proxy(front, headers)
        assert reply.status_code == 401
        assert cause in reply.json()["detail"]


def test_a_revoked_certificate_gets_nothing(front, tls_stack, rdi):
    stolen = tls_stack.certificate("provider", rdi)
    with front.client(stolen) as thief, front.client(tls_stack.certificate("op", "*")) as operator:
        assert thief.get("/v3/arcs").status_code == 200
        body = {"certificate": stolen.certificate.read_text()}
        operator.post("/v3/revocations", json=body).raise_for_status()
        wait_until(lambda: [thief.get("/v3/arcs").status_code for _ in range(4)] == [401] * 4)


def test_a_replaced_ca_takes_effect_with_no_restart(foreign, tmp_path):
    pem, ca_file = claiming(foreign)["ssl-client-cert"], tmp_path / "clients.crt"
    shutil.copy2(foreign.key.with_name("ca.crt"), ca_file)
    assert proxied_caller(pem, ca_file).is_operator
    shutil.copy2(Authority(tmp_path).files.certificate, ca_file)
    with pytest.raises(UnauthenticatedError):
        proxied_caller(pem, ca_file)


def test_the_local_stack_opens_the_port(make_stack):
    settings = {"ARCDOCK_PROXY_PORT": "0", "ARCDOCK_TRUSTED_PROXIES": "127.0.0.0/8, ::1"}
    stack = make_stack(tls=True, only=["gateway"], settings=settings)
    url = f"http://127.0.0.1:{stack.proxy_port}/"
    assert wait_until(lambda: is_listening(stack.proxy_port))
    assert httpx.get(url, trust_env=False).headers["location"] == "/ui/"


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({"PROXY_PORT": "8080"}, "also set ARCDOCK_TRUSTED_PROXIES, ARCDOCK_GATEWAY_TLS_DIR"),
        ({"TRUSTED_PROXIES": "ingress"}, "ARCDOCK_TRUSTED_PROXIES: value is not a valid"),
        ({"OIDC_ISSUER": "https://localhost"}, "also set ARCDOCK_OIDC_CLIENT_ID"),
        ({"OIDC_GROUPS": '{"a": ["read:"]}'}, "ARCDOCK_OIDC_GROUPS: String should match"),
        ({"OIDC_GROUPS": "a=edal"}, "ARCDOCK_OIDC_GROUPS"),
    ],
)
def test_the_gateway_names_what_its_settings_lack(variables, cause, monkeypatch):
    endpoints = {f"{name}_ENDPOINTS": "localhost:1" for name in ("INGEST", "HARVEST", "GITSYNC")}
    for name, value in (endpoints | variables).items():
        monkeypatch.setenv(f"ARCDOCK_{name}", value)
    with pytest.raises(SystemExit, match=cause):
        GatewaySettings.load()
