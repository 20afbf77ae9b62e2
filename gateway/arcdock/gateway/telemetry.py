"""What the gateway tells of itself: access logs, traces, statistics and readiness."""

from pathlib import Path

from arcdock.gateway.fragments import (
    Config,
    address,
    cluster,
    extension,
    grpc_cluster,
    http_manager,
)
from arcdock.gateway.settings import GatewaySettings

_LOG_LINE = {
    "timestamp": "%START_TIME%",
    "service": "gateway",
    "request_id": "%STREAM_ID%",
    # The transcoder has rewritten the method and the path by the time they are logged.
    "method": "%REQ(X-ENVOY-ORIGINAL-METHOD?:METHOD)%",
    # Without the query, where a search would keep the name of a dataset that is erased later.
    "path": "%PATH(NQ:ORIG_OR_PATH):300%",
    "status": "%RESPONSE_CODE%",
    "cause": "%RESPONSE_CODE_DETAILS%",
    "milliseconds": "%DURATION%",
    "bytes_received": "%BYTES_RECEIVED%",
    "client": "%DOWNSTREAM_PEER_SUBJECT%",
    "replica": "%UPSTREAM_HOST%",
}
_FAILURES = {
    "status_code_filter": {
        "comparison": {"op": "GE", "value": {"default_value": 500, "runtime_key": "logged_status"}}
    }
}


def of_requests(settings: GatewaySettings) -> Config:
    """Fields for the API's connection manager."""
    access_log = extension(
        "access_loggers.stream.v3.StdoutAccessLog", log_format={"json_format": _LOG_LINE}
    )
    if settings.log_level not in ("debug", "info"):
        access_log["filter"] = _FAILURES
    # A client's trace headers are dropped, or it could make Envoy and the services trace at will.
    forget_context = extension(
        "http.early_header_mutation.header_mutation.v3.HeaderMutation",
        mutations=[{"remove": "traceparent"}, {"remove": "tracestate"}],
    )
    tracing = {
        "client_sampling": {"value": 0},
        "random_sampling": {"value": 100 * settings.trace_ratio},
        # Envoy's own tag would have the query, which is left out as in the log.
        "custom_tags": [{"tag": "http.url", "value": _LOG_LINE["path"]}],
        "provider": extension(
            "config.trace.v3.OpenTelemetryConfig",
            service_name="arcdock-gateway",
            grpc_service={"envoy_grpc": {"cluster_name": "collector"}, "timeout": "2s"},
        ),
    }
    return {
        "access_log": [access_log],
        "early_header_mutation_extensions": [forget_context],
        "tracing": tracing if settings.otlp_endpoint else None,
    }


def admin(settings: GatewaySettings, folder: Path) -> Config | None:
    """The admin interface can stop Envoy, so it is on no port: `listeners` relay two pages."""
    if not (settings.probe_port or settings.metrics_port):
        return None
    return {
        "address": {"pipe": {"path": str(folder / "admin"), "mode": 0o600}},
        "ignore_global_conn_limit": True,
    }


def clusters(settings: GatewaySettings, folder: Path) -> list[Config]:
    found = []
    if interface := admin(settings, folder):
        found.append(cluster("admin", [interface["address"]]))
    if settings.otlp_endpoint:
        found.append(grpc_cluster("collector", [settings.otlp_endpoint]))
    return found


def listeners(settings: GatewaySettings) -> list[Config]:
    relays = [
        ("probe", settings.probe_port, "/ready", "/ready"),
        ("metrics", settings.metrics_port, "/metrics", "/stats/prometheus"),
    ]
    return [
        {
            "name": name,
            "address": address(settings.gateway_host, port),
            "enable_reuse_port": False,
            # Probes must be answered even when clients have used up all connections.
            "ignore_global_conn_limit": True,
            "filter_chains": [{"filters": [_relay(name, path, page)]}],
        }
        for name, port, path, page in relays
        if port
    ]


def _relay(name: str, path: str, page: str) -> Config:
    route = {
        "match": {"path": path, "headers": [{"name": ":method", "string_match": {"exact": "GET"}}]},
        "route": {"cluster": "admin", "prefix_rewrite": page},
    }
    hosts = [{"name": name, "domains": ["*"], "routes": [route]}]
    return http_manager(name, [], route_config={"virtual_hosts": hosts})
