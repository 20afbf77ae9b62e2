"""Repositories behind git's smart HTTP protocol, with no clone: no file's content is fetched."""

import io
import re
import ssl
from collections.abc import Iterator
from pathlib import Path

import httpx
from dulwich.errors import GitProtocolError
from dulwich.object_format import SHA1
from dulwich.objects import ShaFile
from dulwich.pack import PackData, PackInflater
from dulwich.protocol import Protocol, pkt_line

from arcdock.gitsync.adapters.git.history import BRANCH, Tip
from arcdock.gitsync.adapters.git.packs import CommitPack
from arcdock.gitsync.errors import (
    BranchMovedError,
    DeclinedError,
    OutageError,
    RefusedError,
    TransientError,
    outage_of,
)
from arcdock.gitsync.model import Commit, Head, Project
from arcdock.telemetry import traces

_NO_COMMIT = "0" * 40
_DATA, _MESSAGES = b"\1", b"\2"
_FLUSH, _DELIMITER = b"0000", b"0001"
_MAX_REPLY_BYTES = 256 << 20
# GitLab's hook also declines a push when it cannot reach GitLab itself.
_HOOK_TROUBLE = re.compile(
    r"internal (api|server error)|unreachable|unavailable|timed out|deadline|try again|read-only",
    re.IGNORECASE,
)


def git_client(
    token: str, *, ca_file: Path | None, connections: int, timeout: float
) -> httpx.Client:
    return httpx.Client(
        auth=("oauth2", token),
        verify=ssl.create_default_context(cafile=ca_file),
        timeout=timeout,
        limits=httpx.Limits(max_connections=None, max_keepalive_connections=connections),
    )


class HttpsRepository:
    def __init__(self, client: httpx.Client, token: str, project: Project) -> None:
        self._client = client
        self._token = token
        self._address = project.git_address
        self._tip: Tip | None = None

    def head(self) -> Head | None:
        commit = self._branch()
        self._tip = self._read(commit) if commit else None
        return self._tip.head if self._tip else None

    def push(self, commit: Commit) -> str:
        pack = CommitPack(commit, self._tip)
        command = f"{commit.parent or _NO_COMMIT} {pack.id} {BRANCH}\0report-status side-band-64k"
        with traces.step("push"):
            reply = self._post("git-receive-pack", pkt_line(command.encode()) + _FLUSH + pack.data)
        status = [line.decode(errors="replace").strip() for line in _lines(_band(reply, _DATA))]
        if status == ["unpack ok", f"ok {BRANCH}"]:
            return pack.id
        if self._branch() != commit.parent:
            raise BranchMovedError
        verdict = " ".join(status).removeprefix(f"unpack ok ng {BRANCH} ")
        said = f"{_band(reply, _MESSAGES).decode(errors='replace')} ({verdict})"
        said = " ".join(said.replace(self._token, "…").split())
        if "hook declined" in verdict and not _HOOK_TROUBLE.search(said):
            raise DeclinedError(f"The push was declined: {_without_paths(said):.500}")
        if "exceeds maximum allowed size" in said:
            raise _too_large()
        raise TransientError(f"The push did not go through: {_without_paths(said):.500}")

    def _branch(self) -> str | None:
        for line in self._ask("ls-refs", f"ref-prefix {BRANCH}"):
            commit, name, *_ = line.decode(errors="replace").split()
            if name == BRANCH:
                return commit
        return None

    def _read(self, commit: str) -> Tip:
        """One commit with its trees; the earlier commits only if the tip is not arcdock's."""
        objects = self._fetch(commit, "deepen 1", "filter blob:none")

        def read(id: str) -> ShaFile:
            if id not in objects:
                objects.update(self._fetch(commit, "filter tree:0"))
            return objects[id]

        return Tip(commit, read)

    def _fetch(self, commit: str, *limits: str) -> dict[str, ShaFile]:
        reply = self._ask("fetch", f"want {commit}", *limits, "no-progress", "ofs-delta", "done")
        pack = _band(reply, _DATA)
        if not pack:
            raise TransientError("GitLab sent no objects. It must allow partial clones.")
        with PackData("", SHA1, file=io.BytesIO(pack), size=len(pack)) as data:
            return {found.id.decode(): found for found in PackInflater.for_pack_data(data)}

    def _ask(self, command: str, *arguments: str) -> list[bytes]:
        lines = (pkt_line(f"{argument}\n".encode()) for argument in arguments)
        request = [pkt_line(f"command={command}\n".encode()), _DELIMITER, *lines, _FLUSH]
        return self._post("git-upload-pack", b"".join(request))

    def _post(self, service: str, body: bytes) -> list[bytes]:
        headers = {
            "Content-Type": f"application/x-{service}-request",
            "Accept": f"application/x-{service}-result",
            "Git-Protocol": "version=2",
        }
        url = f"{self._address}/{service}"
        try:
            with self._client.stream("POST", url, content=body, headers=headers) as response:
                _require_success(response)
                if response.headers.get("Content-Type") != headers["Accept"]:
                    raise OutageError("What answers at GitLab's address does not speak git.")
                reply = bytearray()
                for chunk in response.iter_bytes():
                    reply += chunk
                    if len(reply) > _MAX_REPLY_BYTES:
                        raise RefusedError("The repository's list of files is too long.")
        except httpx.HTTPError as error:
            raise OutageError("GitLab cannot be reached.") from error
        # A reply that was cut off must not pass for "there is no branch".
        if not reply.endswith(_FLUSH):
            raise TransientError("GitLab's answer was cut off.")
        return list(_lines(bytes(reply)))


def _require_success(response: httpx.Response) -> None:
    if response.status_code == 413:
        raise _too_large()
    if response.is_redirect or response.status_code == 404:
        raise TransientError("The repository has just been moved or deleted, or is not ready.")
    if response.status_code != 200:
        raise outage_of(response.status_code, response.headers.get("Retry-After"))


def _lines(data: bytes) -> Iterator[bytes]:
    source = io.BytesIO(data)
    protocol = Protocol(source.read, lambda _: None)
    try:
        while source.tell() < len(data):
            if line := protocol.read_pkt_line():
                yield line
    except (GitProtocolError, ValueError):
        raise TransientError("GitLab's answer was cut off.") from None


def _band(lines: list[bytes], band: bytes) -> bytes:
    return b"".join(line[1:] for line in lines if line.startswith(band))


def _too_large() -> RefusedError:
    return RefusedError("The push is larger than GitLab allows.")


def _without_paths(text: str) -> str:
    return re.sub(r"(?<![\w:/])/(?:[\w@.+-]+/)+[\w@.+-]*", "…", text)
