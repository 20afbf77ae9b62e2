"""`make sign-in`: Chromium and a real provider, at the gateway itself and behind each proxy."""

import base64
import contextlib
import json

import httpx
import pytest
from playwright.sync_api import expect

from arcdock.local.errors import LocalError
from arcdock.local.ports import Ports
from tests.access.provider import running_provider
from tests.crate.samples import crate, crate_bytes
from tests.e2e.api import git, ok, settled
from tests.e2e.test_history import night
from tests.support.proxies import HEADERS, proxy_for, second_gateway
from tests.support.waiting import wait_until
from tests.web.conftest import browser  # noqa: F401

GROUPS = {
    "fairagro/edal": ["edal"],
    "fairagro/ops": ["*"],
    "fairagro/quellfeld": ["quellfeld"],
    "fairagro/portal": ["read:*"],
    'Böden & "Äcker"': ["bonares"],
}
WAYS = ("direct", *HEADERS)


@pytest.fixture(scope="module")
def ports():
    with contextlib.closing(Ports()) as held:
        yield {way: held.reserve() for way in WAYS}


@pytest.fixture(scope="module")
def provider(tmp_path_factory, ports):
    sites = [f"https://localhost:{port}" for port in ports.values()]
    with running_provider(tmp_path_factory.mktemp("provider"), sites) as started:
        started.settings["ARCDOCK_OIDC_GROUPS"] = json.dumps(GROUPS)
        yield started


@pytest.fixture(scope="module")
def fronts(tls_stack, provider, ports):
    with contextlib.ExitStack() as held:
        gateway = second_gateway(tls_stack, port=ports["direct"], **provider.settings)
        found = {"direct": held.enter_context(gateway)}
        for program, header in HEADERS.items():
            gateway = held.enter_context(second_gateway(tls_stack, header, **provider.settings))
            found[program] = held.enter_context(proxy_for(gateway, program, port=ports[program]))
        yield found


@pytest.fixture(params=WAYS)
def front(request, fronts):
    return fronts[request.param]


@pytest.fixture
def direct(fronts):
    return fronts["direct"]


@pytest.fixture
def page(browser):  # noqa: F811
    with browser.new_context(ignore_https_errors=True) as context:
        yield context.new_page()


def sign_in(page, front, account, address="/ui/"):
    page.goto(f"{front.url}{address}", wait_until="commit")
    page.get_by_label("Account").fill(account)
    page.get_by_label("Account").press("Enter")
    page.wait_for_url(f"{front.url}/**")


def call(page, path, body=None):
    """The status and the JSON of a request by the open page."""
    heading(page, "Overview")
    headers = {"content-type": "application/json"}
    options = {"method": "POST", "headers": headers, "body": json.dumps(body)} if body else {}
    script = """async ([path, options]) => {
        const reply = await fetch(path, options);
        return [reply.status, await reply.json()];
    }"""
    return page.evaluate(script, [path, options])


def upload(front, rdi, identifier, **fields):
    with front.client(front.stack.certificate("harvester", rdi)) as api:
        reply = api.post("/v3/arcs", json={"rdi": rdi, "arc": crate(identifier, **fields)})
        return reply.raise_for_status().json()["arc_id"]


def heading(page, text):
    return expect(page.get_by_role("heading", name=text)).to_be_visible()


def test_a_deep_link_outlasts_signing_in_and_the_person_can_sign_out(page, front, provider, rdi):
    address = f"/ui/#/arcs/{upload(front, 'edal', rdi, name='Winter wheat')}?q=a%26b%20%C3%A4"
    account = provider.add("fairagro/edal", "others")

    sign_in(page, front, account, address)

    heading(page, "Winter wheat")
    assert page.url == f"{front.url}{address}"
    expect(page.get_by_role("banner")).to_contain_text(f"Ada Lovelace ({account})")
    assert page.evaluate("document.cookie") == ""
    page.get_by_role("link", name="Sign out").click()
    heading(page, "You are signed out")
    assert page.context.cookies(front.url) == []
    assert page.request.get(f"{front.url}/v3/arcs").status == 401


def test_actions_are_recorded_under_the_persons_name(page, front, provider, rdi):
    account = provider.add("fairagro/ops", name='Zoë "Z" O\\Brien 🌾')
    arc_id = upload(front, rdi, "wheat")
    sign_in(page, front, account)
    old = front.stack.certificate("old", rdi).certificate.read_text()

    assert call(page, "/v3/revocations", {"certificate": old, "reason": arc_id})[0] == 200

    def recorded():
        actions = call(page, "/v3/actions?kind=revoke")[1]["actions"]
        return [action["client_id"] for action in actions if action["reason"] == arc_id]

    assert wait_until(recorded) == [f'Zoë "Z" O\\Brien 🌾 ({account})']


def test_a_steward_supplies_a_licence_that_outlives_the_night(page, direct, provider):
    licence = "https://creativecommons.org/licenses/by/4.0/"
    crates = [crate_bytes("oats", name="Oats"), crate_bytes("rye", name="Rye", license="CC0")]
    with direct.client(direct.stack.certificate("harvester", "quellfeld")) as api:
        night(api, "quellfeld", crates)
        account = provider.add("fairagro/quellfeld")
        sign_in(page, direct, account)

        page.get_by_role("link", name="quellfeld", exact=True).first.click()
        page.get_by_role("region", name="Completeness").get_by_role("link", name="Licence").click()
        expect(page.get_by_role("link", name="Rye")).to_have_count(0)
        page.get_by_role("link", name="Oats").click()
        heading(page, "Oats")
        page.get_by_role("button", name="Add licence").click()
        page.get_by_label("Licence", exact=True).fill(licence)
        page.get_by_label("Reason").fill("The author says so")
        page.get_by_label("Reason").press("Enter")
        history = f"Corrected license, by Ada Lovelace ({account}): The author says so"
        expect(page.get_by_role("region", name="Record")).to_contain_text(history)

        assert ok(api.get(night(api, "quellfeld", crates)))["statistics"]["arcs_unchanged"] == 2
        arc = settled(api, page.url.rpartition("/")[2])
    assert git(direct.stack, arc["arc_id"], "show", "main:LICENSE") == [licence]
    page.get_by_role("link", name="quellfeld", exact=True).first.click()
    expect(page.get_by_role("region", name="Completeness")).to_contain_text("Licence100%")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download catalog").click()
    oats = json.loads(download.value.path().read_bytes())["dataset"][0]
    assert (oats["license"][0]["url"], oats["correction"][0]["author"]) == (licence, "Ada Lovelace")


def test_groups_give_the_rights_of_a_certificates_entries(page, direct, provider, rdi):
    groups = ["fairagro/portal", 'Böden & "Äcker"', "fairagro", "fairagro/ops/interns"]
    # Neither a name nor another claim's content is a group.
    posing = {"name": '","groups":["fairagro/ops"],"x":"\\', "address": {"groups": "fairagro/ops"}}
    sign_in(page, direct, provider.add(*groups, **posing))

    _, rights = call(page, "/v3/rights")

    assert (rights["operator"], rights["rdis"]) == (False, ["bonares"])
    assert rights["read_only_rdis"] == ["*"]
    large = crate(rdi, description="soil " * 600_000)
    assert call(page, "/v3/arcs", {"rdi": "bonares", "arc": large})[0] == 200
    refusal = {"detail": "Your account does not cover the RDI 'edal'."}
    assert call(page, "/v3/arcs", {"rdi": "edal", "arc": crate(rdi)}) == [403, refusal]


def test_a_person_in_no_known_group_is_told_so_and_may_do_nothing(page, direct, provider):
    sign_in(page, direct, provider.add("others"))
    heading(page, "Your account has no access")
    for path, status in {"/v3/arcs": 403, "/openapi.json": 403, "/v3/liveness": 200}.items():
        assert page.request.get(f"{direct.url}{path}").status == status
    page.get_by_role("link", name="Sign out").click()
    heading(page, "You are signed out")


def test_a_person_in_a_thousand_groups_gets_in(page, front, provider):
    groups = [f"institute/department-{number}/project" for number in range(1000)]
    sign_in(page, front, provider.add(*groups, "fairagro/edal"))
    assert call(page, "/v3/rights")[1]["rdis"] == ["edal"]


def test_a_declined_sign_in_ends_on_a_page_that_says_so(page, direct):
    sign_in(page, direct, "nobody")
    heading(page, "You are not signed in")


def test_another_site_cannot_make_a_signed_in_browser_write(page, front, provider, rdi):
    sign_in(page, front, provider.add("fairagro/ops"))
    harvest = f"/v3/harvests/{call(page, '/v3/harvests', {'rdi': rdi})[1]['harvest_id']}"
    url = f"{front.url}{harvest}/complete"
    options = {"method": "POST", "mode": "no-cors", "credentials": "include"}
    # The second is the same site as arcdock, so the browser does send the cookies from there.
    for origin in (provider.url, provider.url.replace("127.0.0.1", "localhost")):
        other = page.context.new_page()
        other.goto(f"{origin}/.well-known/openid-configuration")
        other.evaluate("async (given) => { await fetch(...given) }", [url, options])
    assert call(page, harvest)[1]["status"] == "RUNNING"
    page.evaluate("async (given) => { await fetch(...given) }", [url, options])
    assert call(page, harvest)[1]["status"] == "COMPLETED"


def test_calls_without_an_identity_get_401_and_only_the_page_redirects(front, provider):
    person = base64.b64encode(b'{"name":"a","account":"a","grants":[["*"]]}').decode()
    forged = {
        "x-arcdock-person": person,
        "x-arcdock-sign-in": "optional",
        "authorization": "Bearer a",
        "cookie": "__Host-arcdock-access=a; __Host-arcdock-expires=9999999999",
    }
    for headers in ({}, {"accept": "text/html"}, forged):
        with front.client(headers=headers) as api:
            for reply in (api.get("/v3/arcs"), api.post("/v3/arcs", json={"rdi": "edal"})):
                assert (reply.status_code, reply.json().keys()) == (401, {"detail"})
            assert api.get("/v3/liveness").status_code == 200
            location = httpx.URL(api.get("/ui/").headers["location"])
        assert str(location).startswith(provider.url)
        assert location.params["code_challenge_method"] == "S256"


def test_a_certificate_needs_no_signing_in(browser, front):  # noqa: F811
    pair = front.stack.certificate("provider", "edal")
    identity = {"origin": front.url, "certPath": pair.certificate, "keyPath": pair.key}
    with browser.new_context(ignore_https_errors=True, client_certificates=[identity]) as context:
        page = context.new_page()
        page.goto(front.url)
        expect(page.get_by_text("Signed in as provider.")).to_be_visible()
        expect(page.get_by_role("link", name="Sign out")).to_have_count(0)
        assert call(page, "/v3/harvests", {"rdi": "edal", "partial": True})[0] == 200


def test_a_session_is_renewed_and_ends_when_the_account_is_blocked(page, direct, provider):
    account = provider.add("fairagro/edal", token_seconds=3)
    sign_in(page, direct, account)
    page.goto(f"{direct.url}/openapi.json")  # The page's own requests would race with these.

    def cookie():
        [found] = [c["value"] for c in page.context.cookies() if c["name"].endswith("-refresh")]
        return found

    def status():
        return page.request.get(f"{direct.url}/v3/rights").status

    first = cookie()
    wait_until(lambda: status() == 200 and cookie() != first, every=0.5)
    provider.block(account)
    wait_until(lambda: status() == 401, every=0.5)


def test_an_outage_of_the_provider_stops_people_only_and_a_block_takes_effect(
    page, direct, provider, rdi
):
    account = provider.add("fairagro/edal")
    sign_in(page, direct, account)
    provider.set(down=True)
    try:
        wait_until(lambda: page.request.get(f"{direct.url}/v3/rights").status == 503, every=1)
        page.reload()
        heading(page, "Your account cannot be checked")
        assert upload(direct, rdi, "wheat")
    finally:
        provider.set(down=False)
    provider.block(account)
    assert page.request.get(f"{direct.url}/v3/rights").status == 401
    page.reload()
    heading(page, "You are signed out")


def test_a_gateway_does_not_start_with_a_provider_that_it_cannot_trust(tls_stack, provider):
    settings = provider.settings | {"ARCDOCK_OIDC_CA_FILE": ""}
    cause = "ARCDOCK_OIDC_ISSUER: .* cannot be read: .*CERTIFICATE_VERIFY_FAILED"
    with pytest.raises(LocalError, match=cause), second_gateway(tls_stack, **settings):
        pass
