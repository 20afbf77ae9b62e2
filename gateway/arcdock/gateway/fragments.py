"""Small pieces of Envoy's configuration. Envoy reads None as a field that is not set."""

import re
from collections.abc import Mapping
from importlib.resources import files
from typing import Any

type Config = dict[str, Any]
type Constant = str | bool | Mapping[str, str] | None

# The size of a stream's buffers. It is small because each upload in flight fills several.
WINDOW = 512 << 10
HTTP2 = {"initial_stream_window_size": WINDOW, "initial_connection_window_size": 4 * WINDOW}


def typed(kind: str, **fields: object) -> Config:
    package = "envoy" if kind.startswith("config.") else "envoy.extensions"
    return {"@type": f"type.googleapis.com/{package}.{kind}", **fields}


def extension(kind: str, **fields: object) -> Config:
    """A filter or other plug-in. Envoy finds it by its type, so the name is only a label."""
    return {"name": kind.rpartition(".")[2], "typed_config": typed(kind, **fields)}


def address(host: object, port: object) -> Config:
    return {"socket_address": {"address": str(host), "port_value": int(str(port))}}


def lua_filter(file: str, preamble: str = "", **constants: Constant) -> Config:
    """The script in this package, with the constants in front of it."""
    lines = [f"local {name} = {_as_lua(value)}" for name, value in constants.items()]
    source = "\n".join([*lines, preamble, files("arcdock.gateway").joinpath(file).read_text()])
    return extension("filters.http.lua.v3.Lua", default_source_code={"inline_string": source})


def _as_lua(value: Constant) -> str:
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"[{_as_lua(k)}] = {_as_lua(v)}" for k, v in value.items()) + "}"
    if isinstance(value, str):
        escaped = re.sub(rb'[^ -~]|["\\]', lambda byte: b"\\%03d" % ord(byte[0]), value.encode())
        return f'"{escaped.decode()}"'
    return "true" if value else "false"


def http_manager(name: str, filters: list[Config], **fields: object) -> Config:
    router = extension("filters.http.router.v3.Router", suppress_envoy_headers=True)
    return extension(
        "filters.network.http_connection_manager.v3.HttpConnectionManager",
        stat_prefix=name,
        request_headers_timeout="10s",
        http_filters=[*filters, router],
        **fields,
    )


def cluster(name: str, addresses: list[Config]) -> Config:
    hosts = [{"endpoint": {"address": found}} for found in addresses]
    return {
        "name": name,
        "connect_timeout": "2s",
        "load_assignment": {"cluster_name": name, "endpoints": [{"lb_endpoints": hosts}]},
    }


def grpc_cluster(name: str, endpoints: list[str], **http2: object) -> Config:
    """A host name stands for all its addresses, which Envoy looks up every 5 s."""
    return cluster(name, [address(*found.split(":")) for found in endpoints]) | {
        "type": "STRICT_DNS",
        "dns_lookup_family": "V4_PREFERRED",
        "typed_extension_protocol_options": {
            "envoy.extensions.upstreams.http.v3.HttpProtocolOptions": typed(
                "upstreams.http.v3.HttpProtocolOptions",
                explicit_http_config={"http2_protocol_options": HTTP2 | http2},
            )
        },
    }
