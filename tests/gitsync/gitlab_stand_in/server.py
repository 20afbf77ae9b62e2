"""A stand-in for GitLab on loopback: its API, and the real git, over HTTPS.

    with running_gitlab(folder) as gitlab:
        make_stack(settings=gitlab.settings)
        gitlab.repository_of(arc_id)     # the bare repository, or None

Switches: `outage` (a status, or "silence"), `broken[arc_id]` (the same, for one project's git
requests), `token`, `decline` (what the hook says), `latency`, `rest.role`, `rest.group_archived`,
`rest.group_visibility`, and for the next requests `limit_rate(...)`, `lose_replies(...)` and
`rest.creation_faults`.
"""

import base64
import contextlib
import gzip
import json
import os
import re
import secrets
import shutil
import socket
import ssl
import subprocess
import threading
import time
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

from arcdock.local.certificates import Authority
from tests.gitsync.gitlab_stand_in.rest import DEVELOPER, GROUP, MAINTAINER, Rest

_GIT_PATH = re.compile(r"/(.+)\.git/(info/refs|git-upload-pack|git-receive-pack)")
_FAILED_LOGINS_UNTIL_BAN = 30
_GIT = shutil.which("git")
_HOOK = '#!/bin/sh\necho "GitLab: $DECLINE" >&2\nexit 1\n'
# Git checks each object and the branch's history. It keeps a push as one pack and flushes nothing,
# since in the benchmark this server shares its cores and disk with what is measured.
_GIT_CONFIG = """[uploadpack]
allowFilter = true
allowAnySHA1InWant = true
[receive]
denyNonFastForwards = true
fsckObjects = true
autogc = false
unpackLimit = 1
[core]
fsync = none
"""


@dataclass
class _Fault:
    pattern: str
    times: int
    # None does the work and loses the reply.
    retry_after: int | None


class GitLab(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"https://127.0.0.1:{self.server_port}"
        self.rest = Rest(folder / "repositories")
        self.rest.url = self.url
        self.token = f"glpat-{secrets.token_hex(10)}"
        self.outage = None
        self.broken = {}
        self.decline = ""
        self.latency = 0
        # Each request so far, as "METHOD /path", and the bytes that git has sent.
        self.requests = []
        self.git_bytes_sent = 0
        self.failed_logins = 0
        self.closed = threading.Event()
        self._faults = []
        self._lock = threading.Lock()

        pair = Authority(folder / "tls").issue_server()
        self.ca_file = folder / "tls/ca.crt"
        self._tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self._tls.load_cert_chain(pair.certificate, pair.key)
        self.hooks = folder
        (folder / "pre-receive").write_text(_HOOK)
        (folder / "pre-receive").chmod(0o755)
        self.git_config = folder / "gitconfig"
        self.git_config.write_text(_GIT_CONFIG)

    @property
    def settings(self):
        return {
            "ARCDOCK_GITLAB_URL": self.url,
            "ARCDOCK_GITLAB_TOKEN": self.token,
            "ARCDOCK_GITLAB_GROUP": GROUP,
            "ARCDOCK_GITLAB_CA_FILE": str(self.ca_file),
        }

    def project_of(self, arc_id):
        return self.rest.at(f"{GROUP}/{arc_id}")

    def repository_of(self, arc_id):
        project = self.project_of(arc_id)
        return self.rest.repository(project) if project else None

    def limit_rate(self, pattern="", *, times=1, retry_after=1):
        """Answers 429 to the next requests whose "METHOD /path" contains the pattern."""
        self._faults.append(_Fault(pattern, times, retry_after))

    def lose_replies(self, pattern="", *, times=1):
        """Carries out the next such requests, and hangs up without an answer."""
        self._faults.append(_Fault(pattern, times, None))

    def outage_at(self, path):
        git = _GIT_PATH.fullmatch(path)
        return self.outage or (git and self.broken.get(git[1].rpartition("/")[2]))

    def take_fault(self, request):
        with self._lock:
            for fault in self._faults:
                if fault.times and re.search(fault.pattern, request):
                    fault.times -= 1
                    return fault
        return None

    def finish_request(self, request, client_address):
        request.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with contextlib.suppress(OSError), self._tls.wrap_socket(request, True) as secure:
            super().finish_request(secure, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    wbufsize = -1  # A reply's head and body go out together.

    def do_GET(self):
        gitlab = self.server
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        path, _, query = self.path.partition("?")
        gitlab.requests.append(request := f"{self.command} {path}")
        time.sleep(gitlab.latency)
        while gitlab.outage_at(path) == "silence" and not gitlab.closed.wait(0.05):
            self.close_connection = True
        if self.close_connection and self.headers.get("Connection") != "close":
            return
        if outage := gitlab.outage_at(path):
            # Some proxies do repeat the request on their error page.
            self._send(outage, "text/html", f"<pre>{self.headers}</pre>".encode())
            return
        fault = gitlab.take_fault(request)
        if fault and fault.retry_after is not None:
            self._send(429, "text/plain", b"Retry later\n", {"Retry-After": fault.retry_after})
            return
        if git := _GIT_PATH.fullmatch(path):
            reply = self._git(*git.groups(), query, body)
        else:
            reply = self._api(path, query, body)
        if fault:
            self.close_connection = True
        else:
            self._send(*reply)

    do_DELETE = do_POST = do_PUT = do_GET  # noqa: N815

    def log_message(self, *_):
        pass

    def _api(self, path, query, body):
        bearer = self.headers.get("Authorization", "").removeprefix("Bearer ")
        status, answer = 401, {"message": "401 Unauthorized"}
        if self.server.token in (bearer, self.headers.get("PRIVATE-TOKEN")):
            fields = json.loads(body or b"{}") | dict(parse_qsl(query))
            if path == "/api/graphql":
                status, answer = 200, self.server.rest.graphql(fields)
            else:
                status, answer = self.server.rest.answer(
                    self.command, path.removeprefix("/api/v4/"), fields
                )
        if status == 301:
            return status, "text/plain", b"This resource has been moved", {"Location": answer}
        return status, "application/json", json.dumps(answer).encode()

    def _git(self, full_path, action, query, body):
        gitlab = self.server
        login = base64.b64decode(self.headers.get("Authorization", "").removeprefix("Basic "))
        if gitlab.failed_logins >= _FAILED_LOGINS_UNTIL_BAN:
            return 403, "text/plain", b"Forbidden"
        if login.partition(b":")[2] != gitlab.token.encode():
            gitlab.failed_logins += bool(login)
            return 401, "text/plain", b"HTTP Basic: Access denied"
        rest, is_push = gitlab.rest, "git-receive-pack" in action + query
        project = rest.pushed_to(full_path) if is_push else rest.at(full_path)
        if not rest.sees(project):
            return 404, "text/plain", b"The project you were looking for could not be found"
        if is_push and rest.role_in(project) < DEVELOPER:
            return 403, "text/plain", b"You are not allowed to push code to this project."
        if is_push and rest.is_read_only(project):
            return 403, "text/plain", b"You can't push code to an archived project."
        protected = "You are not allowed to push code to protected branches on this project."
        decline = protected if rest.role_in(project) < MAINTAINER else gitlab.decline
        service = dict(parse_qsl(query)).get("service", action)
        if service not in ("git-upload-pack", "git-receive-pack"):
            return 403, "text/plain", b"The dumb protocol is not served."
        return self._run_git(service, action == "info/refs", project, decline, body)

    def _run_git(self, service, is_advertisement, project, decline, body):
        """As Gitaly does: git itself in its stateless mode, with no CGI program in between."""
        gitlab, kind = self.server, "advertisement" if is_advertisement else "result"
        expected = f"application/x-{service}-request"
        if not is_advertisement and self.headers.get("Content-Type") != expected:
            return 415, "text/plain", b"Unsupported media type"
        is_packed = self.headers.get("Content-Encoding") == "gzip"
        data = subprocess.run(
            [
                _GIT,
                *(("-c", f"core.hooksPath={gitlab.hooks}") if decline else ()),
                *(service.removeprefix("git-"), "--stateless-rpc"),
                *(("--advertise-refs",) if is_advertisement else ()),
                gitlab.rest.repository(project),
            ],
            input=gzip.decompress(body) if is_packed else body,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={
                "PATH": os.environ["PATH"],
                "GIT_CONFIG_GLOBAL": str(gitlab.git_config),
                "GIT_CONFIG_NOSYSTEM": "1",
                "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
                "DECLINE": decline,
            },
        ).stdout
        if is_advertisement:
            line = f"# service={service}\n"
            data = f"{len(line) + 4:04x}{line}0000".encode() + data
        gitlab.git_bytes_sent += len(data)
        return 200, f"application/x-{service}-{kind}", data

    def _send(self, status, content_type, body, headers=None):
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(body)))
        for name, value in (headers or {}).items():
            self.send_header(name, str(value))
        if status == 401:
            self.send_header("WWW-Authenticate", 'Basic realm="GitLab"')
        self.end_headers()
        self.wfile.write(body)


@contextlib.contextmanager
def running_gitlab(folder):
    with GitLab(folder) as gitlab:
        threading.Thread(target=gitlab.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield gitlab
        finally:
            gitlab.closed.set()
            gitlab.shutdown()
