"""The one Envoy configuration, for the local stack and for Kubernetes."""

import base64
import json
import re
from importlib.resources import files
from pathlib import Path
from typing import Any

from arcdock.gateway.routes import PUBLIC_SERVICES, descriptor_set, public_routes
from arcdock.gateway.settings import GatewaySettings
from arcdock.infra.identity import SERVICE_NAME

type Config = dict[str, Any]

_WINDOW = 1 << 20
_HTTP2 = {"initial_stream_window_size": _WINDOW, "initial_connection_window_size": 4 * _WINDOW}


def write_config(settings: GatewaySettings, folder: Path) -> Path:
    """Writes Envoy's bootstrap file into `folder` and gives its path."""
    folder.mkdir(parents=True, exist_ok=True)
    endpoints = {
        "ingest": settings.ingest_endpoints,
        "harvest": settings.harvest_endpoints,
        "gitsync": settings.gitsync_endpoints,
    }
    bootstrap = {
        "node": {"id": "arcdock-gateway", "cluster": "arcdock"},
        "static_resources": {
            "listeners": [_listener(settings)],
            "clusters": [_cluster(name, found, settings) for name, found in endpoints.items()],
        },
        "overload_manager": {
            "resource_monitors": [
                _extension(
                    "envoy.resource_monitors.global_downstream_max_connections",
                    "resource_monitors.downstream_connections.v3.DownstreamConnectionsConfig",
                    max_active_downstream_connections=4096,
                )
            ]
        },
    }
    path = folder / "envoy.json"
    path.write_text(json.dumps(bootstrap, indent=1))
    return path


def _typed(kind: str, **fields: object) -> Config:
    return {"@type": f"type.googleapis.com/envoy.extensions.{kind}", **fields}


def _extension(name: str, kind: str, **fields: object) -> Config:
    return {"name": name, "typed_config": _typed(kind, **fields)}


def _address(host: object, port: object) -> Config:
    return {"socket_address": {"address": str(host), "port_value": int(str(port))}}


def _listener(settings: GatewaySettings) -> Config:
    manager = _extension(
        "envoy.filters.network.http_connection_manager",
        "filters.network.http_connection_manager.v3.HttpConnectionManager",
        stat_prefix="api",
        server_name="arcdock",
        use_remote_address=True,
        always_set_request_id_in_response=True,
        request_headers_timeout="10s",
        request_timeout="600s",
        stream_idle_timeout="60s",
        http2_protocol_options={**_HTTP2, "max_concurrent_streams": 100},
        route_config=_routes(),
        local_reply_config=_local_replies(),
        http_filters=[
            _extension(
                "envoy.filters.http.lua",
                "filters.http.lua.v3.Lua",
                default_source_code={"inline_string": _lua()},
            ),
            _extension(
                "envoy.filters.http.grpc_json_transcoder",
                "filters.http.grpc_json_transcoder.v3.GrpcJsonTranscoder",
                proto_descriptor_bin=base64.b64encode(descriptor_set()).decode(),
                services=[service.full_name for service in PUBLIC_SERVICES],
                print_options={
                    "preserve_proto_field_names": True,
                    "always_print_primitive_fields": True,
                },
                query_param_unescape_plus=True,
                request_validation_options={
                    "reject_unknown_method": True,
                    "reject_unknown_query_parameters": True,
                },
                max_response_body_size=128 << 20,
            ),
            _extension(
                "envoy.filters.http.router",
                "filters.http.router.v3.Router",
                suppress_envoy_headers=True,
            ),
        ],
    )
    chain: Config = {"filters": [manager]}
    if folder := settings.gateway_tls_dir:
        # A certificate is checked if there is one. The services refuse callers without, so that
        # the health routes stay open and a refusal is a 401.
        chain["transport_socket"] = _tls("Downstream", folder, {}, ["h2", "http/1.1"])
        chain["transport_socket"]["typed_config"]["require_client_certificate"] = False
    return {
        "name": "api",
        "address": _address(settings.gateway_host, settings.gateway_port),
        "enable_reuse_port": False,
        "per_connection_buffer_limit_bytes": _WINDOW,
        "filter_chains": [chain],
    }


def _routes() -> Config:
    retry = {
        "retry_on": "connect-failure,refused-stream,reset-before-request",
        "num_retries": 3,
        "retry_host_predicate": [
            _extension(
                "envoy.retry_host_predicates.previous_hosts",
                "retry.host.previous_hosts.v3.PreviousHostsPredicate",
            )
        ],
        "host_selection_retry_max_attempts": 3,
    }
    # The filter lets only the public paths reach the transcoder, which rewrites them to these.
    routes: list[Config] = [
        {
            "match": {"prefix": f"/{service.full_name}/"},
            "route": {"cluster": cluster, "timeout": "0s", "retry_policy": retry},
        }
        for service, cluster in PUBLIC_SERVICES.items()
    ]
    nosniff = {"header": {"key": "x-content-type-options", "value": "nosniff"}}
    return {
        "virtual_hosts": [{"name": "api", "domains": ["*"], "routes": routes}],
        "response_headers_to_add": [nosniff],
    }


def _local_replies() -> Config:
    """Gives Envoy's own refusals the contract's shape."""

    def when(expression: str) -> Config:
        return {
            "extension_filter": _extension(
                "envoy.access_loggers.extension_filters.cel",
                "access_loggers.filters.cel.v3.ExpressionFilter",
                expression=expression,
            )
        }

    problem = {"type": "parameter_invalid", "loc": ["query"], "msg": "%LOCAL_REPLY_BODY%"}
    return {
        "mappers": [
            {
                "filter": when("response.code_details.contains('transcode')"),
                "status_code": 422,
                "body_format_override": {"json_format": {"detail": [problem]}},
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


def _lua() -> str:
    entries = []
    for route in public_routes():
        pattern = re.sub(r"\{\w+\}", "[^/]+", route.path.replace(".", "%."))
        query = ", ".join(f"{name} = true" for name in route.query_parameters)
        health = str(route.method.output_type.name == "Health").lower()
        entries.append(
            f'  {{ verb = "{route.verb}", pattern = "^{pattern}$", query = {{ {query} }},'
            f" health = {health} }},\n"
        )
    source = files("arcdock.gateway").joinpath("filter.lua").read_text()
    return f"local ROUTES = {{\n{''.join(entries)}}}\n{source}"


def _cluster(name: str, endpoints: list[str], settings: GatewaySettings) -> Config:
    hosts = [{"endpoint": {"address": _address(*found.split(":"))}} for found in endpoints]
    cluster: Config = {
        "name": name,
        "type": "STRICT_DNS",
        "dns_lookup_family": "V4_PREFERRED",
        "connect_timeout": "2s",
        "per_connection_buffer_limit_bytes": _WINDOW,
        "load_assignment": {"cluster_name": name, "endpoints": [{"lb_endpoints": hosts}]},
        "circuit_breakers": {"thresholds": [{"max_retries": 1024, "max_requests": 4096}]},
        "typed_extension_protocol_options": {
            "envoy.extensions.upstreams.http.v3.HttpProtocolOptions": _typed(
                "upstreams.http.v3.HttpProtocolOptions",
                explicit_http_config={"http2_protocol_options": _HTTP2},
            )
        },
    }
    if folder := settings.internal_tls_dir:
        service = {"san_type": "DNS", "matcher": {"exact": SERVICE_NAME}}
        checks = {"match_typed_subject_alt_names": [service]}
        cluster["transport_socket"] = _tls("Upstream", folder, checks, ["h2"])
    return cluster


def _tls(side: str, folder: Path, checks: Config, protocols: list[str]) -> Config:
    def file(name: str) -> Config:
        return {"filename": str(folder.resolve() / name)}

    return _extension(
        "envoy.transport_sockets.tls",
        f"transport_sockets.tls.v3.{side}TlsContext",
        common_tls_context={
            "alpn_protocols": protocols,
            "tls_params": {"tls_maximum_protocol_version": "TLSv1_3"},
            "tls_certificates": [
                {"certificate_chain": file("tls.crt"), "private_key": file("tls.key")}
            ],
            "validation_context": {"trusted_ca": file("ca.crt"), **checks},
        },
    )
