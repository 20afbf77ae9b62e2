"""Signing in: Envoy's oauth2 filter runs the code flow, and people.lua asks who has signed in.

Names and groups come from the provider's userinfo endpoint and not from the ID token. GitLab's
ID token lacks the groups that a person inherits, and with many groups it outgrows a cookie.
"""

import hmac
import json
import ssl
from dataclasses import dataclass
from pathlib import Path

import certifi
import urllib3
from pydantic import BaseModel, HttpUrl, ValidationError

from arcdock.gateway.fragments import Config, address, cluster, extension, lua_filter
from arcdock.gateway.settings import GatewaySettings
from arcdock.settings.shared import PREFIX

_COOKIES = {
    "bearer_token": "access",
    "oauth_hmac": "seal",
    "oauth_expires": "expires",
    "refresh_token": "refresh",
    "oauth_nonce": "nonce",
    "code_verifier": "verifier",
}
# filter.lua sets this header to "start" or "optional" on the requests that a session may cover.
_MODE = "x-arcdock-sign-in"
_IDLE_SESSION = f"{12 * 3600}s"


class _Provider(BaseModel):
    authorization_endpoint: HttpUrl
    token_endpoint: HttpUrl
    userinfo_endpoint: HttpUrl


@dataclass(frozen=True)
class SignIn:
    """What signing in adds to Envoy's configuration."""

    filters: tuple[Config, ...] = ()
    clusters: tuple[Config, ...] = ()
    secrets: tuple[Config, ...] = ()


def sign_in(settings: GatewaySettings) -> SignIn:
    if not (settings.oidc_issuer and settings.oidc_client_secret and settings.oidc_groups):
        return SignIn()
    trusted = settings.oidc_ca_file or Path(certifi.where())
    provider = _discover(settings.oidc_issuer, trusted)
    userinfo = urllib3.util.parse_url(str(provider.userinfo_endpoint))
    people = lua_filter(
        "people.lua",
        USERINFO={"host": str(userinfo.netloc), "path": userinfo.request_uri},
        GROUPS={name: json.dumps(entries) for name, entries in settings.oidc_groups.items()},
    )
    secret = settings.oidc_client_secret.get_secret_value()
    # Derived from the client's secret, so that every gateway accepts the cookies of the others.
    cookie_key = hmac.digest(secret.encode(), b"arcdock cookies", "sha256").hex()
    return SignIn(
        (_oauth2(settings, provider), people),
        (
            _cluster("oidc_token", provider.token_endpoint, trusted),
            _cluster("oidc_userinfo", provider.userinfo_endpoint, trusted),
        ),
        tuple(
            {"name": name, "generic_secret": {"secret": {"inline_string": value}}}
            for name, value in (("client_secret", secret), ("cookie_key", cookie_key))
        ),
    )


def _discover(issuer: HttpUrl, trusted: Path) -> _Provider:
    url = f"{str(issuer).rstrip('/')}/.well-known/openid-configuration"
    try:
        with urllib3.PoolManager(ssl_context=ssl.create_default_context(cafile=trusted)) as pool:
            reply = pool.request("GET", url, retries=False, timeout=5)
        if reply.status == 200:
            return _Provider.model_validate_json(reply.data)
        cause = f"cannot be read: it answers {reply.status}"
    except (urllib3.exceptions.HTTPError, ssl.SSLError) as error:
        cause = f"cannot be read: {error}"
    except ValidationError:
        cause = "names no authorization, token and userinfo endpoints"
    raise SystemExit(f"Invalid settings:\n{PREFIX}OIDC_ISSUER: {url} {cause}")


def _oauth2(settings: GatewaySettings, provider: _Provider) -> Config:
    own_url = "https://%REQ(:authority)%"  # A proxy in front has ended TLS, so :scheme is no guide.
    credentials = {
        "client_id": settings.oidc_client_id,
        "token_secret": {"name": "client_secret"},
        "hmac_secret": {"name": "cookie_key"},
        # With the prefix __Host-, browsers let no other subdomain set these cookies.
        "cookie_names": {kind: f"__Host-arcdock-{name}" for kind, name in _COOKIES.items()},
    }
    token_endpoint = {"uri": str(provider.token_endpoint), "cluster": "oidc_token"}
    config = {
        "credentials": credentials,
        "auth_type": "BASIC_AUTH",
        "auth_scopes": settings.oidc_scopes,
        "authorization_endpoint": str(provider.authorization_endpoint),
        "token_endpoint": token_endpoint | {"timeout": "10s"},
        "original_request_uri": own_url,
        "redirect_uri": f"{own_url}/ui/callback",
        "redirect_path_matcher": {"path": {"exact": "/ui/callback"}},
        "signout_path": {"path": {"exact": "/ui/sign-out"}},
        "pass_through_matcher": [{"name": _MODE, "present_match": False}],
        "allow_failed_matcher": [{"name": _MODE, "string_match": {"exact": "optional"}}],
        "forward_bearer_token": True,
        "disable_id_token_set_cookie": True,
        # Splits a large token over several cookies. Some providers put the groups into it too.
        "token_cookie_chunking": {},
        "default_expires_in": "3600s",
        "default_refresh_token_expires_in": _IDLE_SESSION,
        "cookie_configs": {f"{kind}_cookie_config": {"same_site": "LAX"} for kind in _COOKIES},
    }
    return extension("filters.http.oauth2.v3.OAuth2", config=config)


def _cluster(name: str, url: HttpUrl, trusted: Path) -> Config:
    host = url.host or ""
    kind = "IP_ADDRESS" if host.replace(".", "").isdecimal() else "DNS"
    validation = {
        "trusted_ca": {"inline_string": trusted.read_text()},
        "match_typed_subject_alt_names": [{"san_type": kind, "matcher": {"exact": host}}],
    }
    tls = extension(
        "transport_sockets.tls.v3.UpstreamTlsContext",
        sni=host,
        common_tls_context={
            "validation_context": validation,
            "tls_params": {"tls_maximum_protocol_version": "TLSv1_3"},
        },
    )
    return cluster(name, [address(host, url.port)]) | {
        "type": "STRICT_DNS",
        "dns_lookup_family": "V4_PREFERRED",
        "transport_socket": tls if url.scheme == "https" else None,
    }
