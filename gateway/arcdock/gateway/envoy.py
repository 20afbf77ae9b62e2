"""The one Envoy configuration, for the local stack and for Kubernetes."""

import base64
import json
from pathlib import Path

from arcdock.gateway import notices, rate_limit, telemetry
from arcdock.gateway.fragments import (
    HTTP2,
    WINDOW,
    Config,
    address,
    extension,
    http_manager,
    lua_filter,
    typed,
)
from arcdock.gateway.oidc import SignIn, sign_in
from arcdock.gateway.routes import descriptor_set, lua_routes, twin_services
from arcdock.gateway.settings import GatewaySettings
from arcdock.gateway.transport import clients_tls, service_clusters

# A dry run or a page of an audit may convert for minutes before its first byte.
_IDLE_TIMEOUTS = {"gitsync": "1200s"}
_UNREACHABLE = "A service cannot be reached. Try again shortly."
_MAX_CONNECTIONS = {
    # Envoy finds this monitor by its name.
    "name": "envoy.resource_monitors.global_downstream_max_connections",
    "typed_config": typed(
        "resource_monitors.downstream_connections.v3.DownstreamConnectionsConfig",
        max_active_downstream_connections=4096,
    ),
}


def write_config(settings: GatewaySettings, folder: Path) -> Path:
    """Writes Envoy's bootstrap file into `folder` and gives its path."""
    folder.mkdir(parents=True, exist_ok=True)
    folder = folder.resolve()
    signing_in = sign_in(settings)
    bootstrap = {
        "node": {"id": "arcdock-gateway", "cluster": "arcdock"},
        "static_resources": {
            "listeners": [
                *_listeners(settings, signing_in, folder),
                *telemetry.listeners(settings),
            ],
            "clusters": [
                *service_clusters(settings, folder),
                *telemetry.clusters(settings, folder),
                *signing_in.clusters,
            ],
            "secrets": signing_in.secrets,
        },
        "admin": telemetry.admin(settings, folder),
        "overload_manager": {"resource_monitors": [_MAX_CONNECTIONS]},
    }
    path = folder / "envoy.json"
    path.touch(0o640)  # It may hold the secret for signing in.
    path.write_text(json.dumps(bootstrap, indent=1))
    return path


def _listeners(settings: GatewaySettings, signing_in: SignIn, folder: Path) -> list[Config]:
    tls_dir = settings.gateway_tls_dir
    direct = {
        "filters": [_api(settings, signing_in, proxy_header=None)],
        "transport_socket": tls_dir and clients_tls(tls_dir, folder),
    }
    chains: list[tuple[str, int, Config]] = [("api", settings.gateway_port, direct)]
    if settings.proxy_port:
        ranges = [
            {"address_prefix": str(network.network_address), "prefix_len": network.prefixlen}
            for network in settings.trusted_proxies
        ]
        proxied = {
            # Envoy closes a connection that matches no chain.
            "filter_chain_match": {"direct_source_prefix_ranges": ranges},
            "filters": [_api(settings, signing_in, settings.proxy_header)],
        }
        chains.append(("proxied", settings.proxy_port, proxied))
    return [
        {
            "name": name,
            "address": address(settings.gateway_host, port),
            "enable_reuse_port": False,
            "per_connection_buffer_limit_bytes": WINDOW,
            "filter_chains": [chain],
        }
        for name, port, chain in chains
    ]


def _api(settings: GatewaySettings, signing_in: SignIn, proxy_header: str | None) -> Config:
    lifetime, tls_dir = settings.gateway_connection_seconds, settings.gateway_tls_dir
    lua = lua_filter(
        "filter.lua",
        lua_routes(),
        PROXY_HEADER=proxy_header,
        CERTIFICATE_FILE=str(tls_dir / "tls.crt") if tls_dir else None,
        SIGNS_IN=bool(signing_in.filters),
        NOTICES=notices.PAGES,
        NOTICE_POLICY=notices.POLICY,
        UNREACHABLE=_UNREACHABLE,
    )
    transcoder = extension(
        "filters.http.grpc_json_transcoder.v3.GrpcJsonTranscoder",
        proto_descriptor_bin=base64.b64encode(descriptor_set()).decode(),
        services=list(twin_services()),
        print_options={"preserve_proto_field_names": True, "always_print_primitive_fields": True},
        query_param_unescape_plus=True,
        request_validation_options={
            "reject_unknown_method": True,
            "reject_unknown_query_parameters": True,
        },
        max_response_body_size=128 << 20,
    )
    return http_manager(
        "api",
        [rate_limit.FILTER, lua, *signing_in.filters, transcoder],
        server_name="arcdock",
        **telemetry.of_requests(settings),
        common_http_protocol_options={"max_connection_duration": lifetime and f"{lifetime:.3f}s"},
        # An old HTTP/1 connection ends with a `Connection: close` reply, so no request is cut off.
        http1_safe_max_connection_duration=True,
        use_remote_address=True,
        # The proxy appends its client's address, by which public requests are limited.
        xff_num_trusted_hops=1 if proxy_header else 0,
        forward_client_cert_details="ALWAYS_FORWARD_ONLY" if proxy_header else "SANITIZE",
        always_set_request_id_in_response=True,
        request_timeout="600s",
        stream_idle_timeout="60s",
        http2_protocol_options={**HTTP2, "max_concurrent_streams": 100},
        route_config=_routes(settings),
        local_reply_config=_local_replies(),
    )


def _routes(settings: GatewaySettings) -> Config:
    retry = {
        "retry_on": "connect-failure,refused-stream,reset-before-request",
        "num_retries": 3,
        "retry_host_predicate": [
            extension(
                "retry.host.previous_hosts.v3.PreviousHostsPredicate",
            )
        ],
        "host_selection_retry_max_attempts": 3,
    }
    # The filter lets only the public paths reach the transcoder, which rewrites them to these.
    routes: list[Config] = [
        {
            "match": {"prefix": f"/{service}/"},
            # Without this limit, Envoy would keep each whole upload in memory for a retry.
            "request_body_buffer_limit": WINDOW,
            "route": {
                "cluster": cluster,
                "timeout": "0s",
                "idle_timeout": _IDLE_TIMEOUTS.get(cluster),
                "retry_policy": retry,
            },
        }
        for service, cluster in twin_services().items()
    ]
    routes.append(rate_limit.route(settings.public_rate))
    nosniff = {"header": {"key": "x-content-type-options", "value": "nosniff"}}
    return {
        "virtual_hosts": [{"name": "api", "domains": ["*"], "routes": routes}],
        "response_headers_to_add": [nosniff],
    }


def _local_replies() -> Config:
    """Gives Envoy's own refusals the API's form of errors, `{"detail": …}`."""

    def when(expression: str) -> Config:
        matches = extension("access_loggers.filters.cel.v3.ExpressionFilter", expression=expression)
        return {"extension_filter": matches}

    problem = {"type": "parameter_invalid", "loc": ["query"], "msg": "%LOCAL_REPLY_BODY%"}
    return {
        "mappers": [
            {
                "filter": when("response.code_details == 'local_rate_limited'"),
                "body_format_override": {"json_format": {"detail": rate_limit.REFUSAL}},
            },
            {
                "filter": when("response.code_details.contains('transcode')"),
                "status_code": 422,
                "body_format_override": {"json_format": {"detail": [problem]}},
            },
            {
                # A replica died between its reply's headers and body. Envoy then skips the filters.
                "filter": when("response.code_details.startsWith('upstream_reset_after')"),
                "status_code": 503,
                "headers_to_add": [{"header": {"key": "retry-after", "value": "2"}}],
                "body_format_override": {"json_format": {"detail": _UNREACHABLE}},
            },
            {
                "filter": when("response.code_details != 'lua_response'"),
                "body_format_override": {"json_format": {"detail": "%LOCAL_REPLY_BODY%"}},
            },
        ],
        "body_format": {
            "text_format_source": {"inline_string": "%LOCAL_REPLY_BODY%"},
            "content_type": "application/json",
        },
    }
