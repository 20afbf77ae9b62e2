"""A branch behind git's smart HTTP protocol. Only commits and trees are fetched to extend it."""

import io
import re
import ssl
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

import urllib3
from dulwich.errors import GitProtocolError
from dulwich.object_format import SHA1
from dulwich.objects import ObjectID, ShaFile
from dulwich.pack import MemoryPackIndex, Pack, PackData
from dulwich.protocol import Protocol, pkt_line

from arcdock.git.branch import ReadTip, Trees, file_in
from arcdock.git.errors import (
    BranchMovedError,
    DeclinedError,
    RefusedError,
    TransientError,
    UnclearError,
    outage_of,
)
from arcdock.git.model import BRANCH, NewCommit
from arcdock.git.packs import CommitPack
from arcdock.outbound import pool_for
from arcdock.telemetry import traces

_NO_COMMIT = "0" * 40
_DATA, _MESSAGES = b"\1", b"\2"
_FLUSH, _DELIMITER = b"0000", b"0001"
_ONE_COMMIT = ("deepen 1", "filter blob:none")
_MAX_REPLY_BYTES = 256 << 20
_IN_MEMORY_BYTES = 1 << 20
# GitLab's hook also declines a push when it cannot reach GitLab itself.
_HOOK_TROUBLE = re.compile(
    r"internal (api|server error)|unreachable|unavailable|timed out|deadline|try again|read-only",
    re.IGNORECASE,
)


def git_client(
    url: str, *, ca_file: Path | None, connections: int, timeout: float
) -> urllib3.PoolManager:
    """A pool that neither retries nor follows redirects: callers look at the branch again first."""
    trust = ssl.create_default_context(cafile=ca_file)
    return pool_for(url, ssl_context=trust, maxsize=connections, timeout=timeout, retries=False)


class HttpsBranch:
    def __init__(
        self,
        client: urllib3.PoolManager,
        token: str,
        identity: str,
        scratch: Path,
        address: str,
    ) -> None:
        """`scratch` is a folder for long replies."""
        self._client = client
        self._token = token
        self._identity = identity
        self._scratch = scratch
        self._address = address
        self._trees: Trees = {}

    def tip[T](self, read_tip: ReadTip[T]) -> T | None:
        commit = self._branch()
        found, self._trees = self._read(commit, read_tip) if commit else (None, {})
        return found

    def read(self, commit: str, name: str) -> bytes:
        if (id := file_in(self._trees, name)) is None:
            return b""
        with ExitStack() as opened:
            return self._fetch(opened, commit, "deepen 1")[id].as_raw_string()

    def push(self, commit: NewCommit) -> str:
        pack = CommitPack(commit, self._trees, self._identity)
        command = f"{commit.parent or _NO_COMMIT} {pack.id} {BRANCH}\0report-status side-band-64k"
        request = [pkt_line(command.encode()), _FLUSH, *pack.chunks]
        with traces.step("push"):
            reply = list(self._post("git-receive-pack", request))
        status = [
            line.decode(errors="replace").strip()
            for line in _lines(io.BytesIO(_band(reply, _DATA)))
        ]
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
        for line in list(self._ask("ls-refs", f"ref-prefix {BRANCH}")):
            commit, name, *_ = line.decode(errors="replace").split()
            if name == BRANCH:
                return commit
        return None

    def _read[T](self, commit: str, read_tip: ReadTip[T]) -> tuple[T, Trees]:
        """Fetches one commit with its trees, and more only if `read_tip` asks for it."""
        with ExitStack() as opened:
            packs = [self._fetch(opened, commit, *_ONE_COMMIT)]

            def read(id: str, within: str | None) -> ShaFile:
                sha = ObjectID(id.encode())
                for pack in packs:
                    if sha in pack:
                        return pack[sha]
                wanted = (within, *_ONE_COMMIT) if within else (commit, "filter tree:0")
                packs.append(self._fetch(opened, *wanted))
                return packs[-1][sha]

            return read_tip(commit, read)

    def _fetch(self, opened: ExitStack, commit: str, *limits: str) -> Pack:
        reply = self._ask("fetch", f"want {commit}", *limits, "no-progress", "ofs-delta", "done")
        file = opened.enter_context(self._spooled(line[1:] for line in reply if line[:1] == _DATA))
        size = file.seek(0, io.SEEK_END)
        if not size:
            raise TransientError("GitLab sent no objects. It must allow partial clones.")
        file.seek(0)
        data = opened.enter_context(PackData("", SHA1, file=file, size=size))
        index = MemoryPackIndex([*data.sorted_entries()], SHA1, data.get_stored_checksum())
        return opened.enter_context(Pack.from_objects(data, index))

    def _ask(self, command: str, *arguments: str) -> Iterator[bytes]:
        lines = (pkt_line(f"{argument}\n".encode()) for argument in arguments)
        request = [pkt_line(f"command={command}\n".encode()), _DELIMITER, *lines, _FLUSH]
        return self._post("git-upload-pack", request)

    def _post(self, service: str, chunks: list[bytes]) -> Iterator[bytes]:
        """The lines of the reply, once all of it has come."""
        size = sum(map(len, chunks))
        headers = {
            "Content-Type": f"application/x-{service}-request",
            "Content-Length": str(size),
            "Accept": f"application/x-{service}-result",
            "Git-Protocol": "version=2",
            **urllib3.make_headers(basic_auth=f"oauth2:{self._token}", accept_encoding="gzip"),
        }
        url = f"{self._address}/{service}"
        body = b"".join(chunks) if size <= _IN_MEMORY_BYTES else _in_slices(chunks)
        with ExitStack() as opened:
            try:
                with self._client.urlopen(
                    "POST", url, redirect=False, body=body, headers=headers, preload_content=False
                ) as response:
                    _require_success(response)
                    if response.headers.get("Content-Type") != headers["Accept"]:
                        raise UnclearError("What answers at GitLab's address does not speak git.")
                    reply = opened.enter_context(self._spooled(response.stream()))
            except urllib3.exceptions.HTTPError as error:
                raise UnclearError("GitLab cannot be reached, or does not answer.") from error
            # A reply that was cut off must not pass for "there is no branch".
            reply.seek(max(reply.tell() - len(_FLUSH), 0))
            if reply.read() != _FLUSH:
                raise TransientError("GitLab's answer was cut off.")
            yield from _lines(reply)

    @contextmanager
    def _spooled(self, chunks: Iterator[bytes]) -> Iterator[IO[bytes]]:
        """Buffers a reply, on disk if long.

        dulwich would force a SpooledTemporaryFile to the disk.
        """
        with ExitStack() as opened:
            file: IO[bytes] = io.BytesIO()
            for chunk in chunks:
                file.write(chunk)
                if file.tell() > _MAX_REPLY_BYTES:
                    raise RefusedError("The repository's list of files is too long.")
                if isinstance(file, io.BytesIO) and file.tell() > _IN_MEMORY_BYTES:
                    self._scratch.mkdir(parents=True, exist_ok=True)
                    start, file = file, opened.enter_context(TemporaryFile(dir=self._scratch))
                    file.write(start.getbuffer())
            file.flush()
            yield file


def _in_slices(chunks: list[bytes]) -> Iterator[bytes]:
    """Cuts a body into small pieces, since the timeout applies to the sending of each piece."""
    for chunk in chunks:
        for start in range(0, len(chunk), _IN_MEMORY_BYTES):
            yield chunk[start : start + _IN_MEMORY_BYTES]


def _require_success(response: urllib3.BaseHTTPResponse) -> None:
    if response.status == 413:
        raise _too_large()
    if 300 <= response.status < 400 or response.status == 404:
        raise TransientError("The repository has just been moved or deleted, or is not ready.")
    if response.status != 200:
        raise outage_of(response.status, response.headers.get("Retry-After"))


def _lines(source: IO[bytes]) -> Iterator[bytes]:
    size = source.seek(0, io.SEEK_END)
    source.seek(0)
    protocol = Protocol(source.read, lambda _: None)
    try:
        while source.tell() < size:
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
