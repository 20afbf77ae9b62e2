"""CouchDB and NATS as parts. Each runs inside its own folder and knows it by relative paths,
so that no character in a path needs quoting and the folder can be moved."""

from pathlib import Path

from arcdock.local import programs
from arcdock.local.folder import DataFolder, write_private
from arcdock.local.part import Part
from arcdock.local.ports import HOST, answers_ok

COUCHDB_USER = "arcdock"

_COUCHDB_INI = """\
; Written anew at each start.
[couchdb]
single_node = true
; conda-forge's build corrupts data with the default, snappy. Crates are compressed already.
file_compression = none
btree_chunk_size = 4096

[cluster]
n = 1
q = 1

[chttpd]
bind_address = {host}
port = {port}
require_valid_user_except_for_up = true
socket_options = [{{nodelay, true}}]
server_options = [{{acceptor_pool_size, 4}}]

[chttpd_auth]
; The password is checked on every request, and is too long a random one to need stretching.
iterations = 1

[admins]
{user} = {password}

[log]
level = warning

[global_changes]
update_db = false

; Compact when two thirds of a file are garbage, but not while the file is small.
[smoosh.ratio_dbs]
priority = ratio
min_priority = 3.0
min_size = 134217728

; Never for a fixed amount of garbage: by default each 512 MB would rewrite a file of any size.
[smoosh.slack_dbs]
priority = slack
min_priority = 1125899906842624

[smoosh]
state_dir = ./data
wait_secs = 10
"""

# The node gets no name, so Erlang opens no port for a cluster and needs no epmd or cookie.
_ERLANG_FLAGS = (
    "+Bd -noinput -kernel error_logger silent -sasl sasl_error_logger false"
    " +sbwt none +sbwtdcpu none +sbwtdio none"  # No busy-waiting.
    " +SDio 8 +Q 8192 +P 65536"  # Fewer threads and smaller tables than for a cluster.
    " +MMmcs 0"  # No cache of freed segments, which large attachments would fill.
)

_NATS_CONF = """\
# Written anew at each start.
listen: "{host}:{port}"
authorization {{ token: "{token}" }}
jetstream {{ store_dir: "." }}
"""


def couchdb_part(data: DataFolder, port: int, password: str) -> Part:
    release = programs.couchdb_release()
    erts_version, version = (release / "releases/start_erl.data").read_text().split()
    binaries = release / f"erts-{erts_version}" / "bin"
    folder = data.private("couchdb")
    settings = _COUCHDB_INI.format(host=HOST, port=port, user=COUCHDB_USER, password=password)
    write_private(folder / "arcdock.ini", settings)
    # CouchDB's start script would change into the release, and split paths at spaces.
    command: list[str | Path] = [
        *(binaries / "erlexec", "-boot", release / "releases" / version / "couchdb"),
        *_ERLANG_FLAGS.split(),
        *("-couch_ini", release / "etc/default.ini", "arcdock.ini"),
    ]
    environment = {
        "ROOTDIR": str(release),
        "BINDIR": str(binaries),
        "EMU": "beam",
        "PROGNAME": "couchdb",
        "HOME": str(folder),
        "ERL_CRASH_DUMP_SECONDS": "0",
        **dict.fromkeys(("ERL_FLAGS", "ERL_AFLAGS", "ERL_ZFLAGS", "ERL_LIBS"), ""),
        "COUCHDB_QUERY_SERVER_JAVASCRIPT": f"{release}/bin/couchjs {release}/share/server/main.js",
    }
    return Part(
        "couchdb",
        command,
        port=port,
        logs=data.private("logs"),
        environment=environment,
        cwd=folder,
        is_ready=lambda port: answers_ok(port, "/_up"),
    )


def nats_part(data: DataFolder, port: int, token: str) -> Part:
    command = [programs.nats_server(), "--config", "nats.conf"]
    folder = data.private("nats")
    write_private(folder / "nats.conf", _NATS_CONF.format(host=HOST, port=port, token=token))
    return Part("nats", command, port=port, logs=data.private("logs"), cwd=folder)
