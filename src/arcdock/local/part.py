"""One program of the stack, with whatever processes it starts."""

import contextlib
import logging
import os
import shutil
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from arcdock.local.errors import LocalError
from arcdock.local.ports import HOST, is_listening

log = logging.getLogger(__name__)

# This shell leads the part's process group, and kills the group when its input closes. The kernel
# closes that pipe when the supervisor ends, even by SIGKILL, so no part is left running.
_GUARD = ["/bin/sh", "-c", "trap '' HUP INT TERM; read _; kill -s KILL 0"]
START_SECONDS = 120
# Longer than a service takes to finish its running calls.
STOP_SECONDS = 30
_MAX_BACKOFF = 30
_LOG_BYTES = 20 << 20


class Part:
    """A supervised program. Changes to `environment` and `command` apply from its next start."""

    def __init__(
        self,
        name: str,
        command: Sequence[str | Path],
        *,
        port: int,
        logs: Path,
        environment: Mapping[str, str] | None = None,
        cwd: Path | None = None,
        is_ready: Callable[[int], bool] = is_listening,
    ) -> None:
        self.name = name
        self.command = list(command)
        self.port = port
        self.address = f"{HOST}:{port}"
        self.log = logs / f"{name}.log"
        self.environment = dict(environment or {})
        self.starts = 0
        self._cwd = cwd
        self._is_ready = is_ready
        self._lock = threading.RLock()
        self._process: subprocess.Popen[bytes] | None = None
        self._guard: subprocess.Popen[bytes] | None = None
        self._wanted = False
        self._log_start = 0
        self._started_at = 0.0
        self._restart_at = 0.0
        self._backoff = 0.0

    @property
    def pid(self) -> int | None:
        """None unless it is running."""
        process = self._process
        return process.pid if process and process.poll() is None else None

    def start(self, *, wait: bool = True) -> None:
        with self._lock:
            self._wanted = True
            if self.pid is None:
                self._clear()
                self._spawn()
        if wait:
            self.wait_until_ready()

    def wait_until_ready(self) -> None:
        self.wait_until(lambda: self._is_ready(self.port))

    def wait_until(self, condition: Callable[[], bool]) -> None:
        deadline = time.monotonic() + START_SECONDS
        while True:
            if self.pid is None:
                raise self._failure("could not start")
            if condition():
                return
            if time.monotonic() > deadline:
                raise self._failure(f"was not ready after {START_SECONDS} s")
            time.sleep(0.05)

    def ask_to_stop(self) -> None:
        """Sends SIGTERM to the program and not to its group, since it stops its own children."""
        with self._lock:
            if self._wanted and self._process:
                self.thaw()
                self._process.terminate()
            self._wanted = False

    def stop(self) -> None:
        """Stops it gracefully. It stays down until `start`."""
        self.ask_to_stop()
        if process := self._process:
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(STOP_SECONDS)
        self.kill()

    def kill(self) -> None:
        """SIGKILL. It stays down until `start`."""
        with self._lock:
            self._wanted = False
            self._clear()

    def crash(self) -> None:
        """SIGKILL, as if by accident: a stack that restarts its parts will notice."""
        with self._lock:
            self._signal(signal.SIGKILL)
            if self._process:
                self._process.wait()

    def restart(self) -> None:
        self.stop()
        self.start()

    def freeze(self) -> None:
        """SIGSTOP: its connections stay open, and nothing answers until `thaw`."""
        with self._lock:
            self._signal(signal.SIGSTOP)
            if self._guard:
                self._guard.send_signal(signal.SIGCONT)

    def thaw(self) -> None:
        with self._lock:
            self._signal(signal.SIGCONT)

    def revive(self) -> None:
        """Restarts the part if it died: at once, and with growing delays if it keeps dying."""
        with self._lock:
            if not self._wanted or self.pid is not None:
                return
            now = time.monotonic()
            if self._process:
                if now - self._started_at > _MAX_BACKOFF:
                    self._backoff = 0
                self._restart_at = now + self._backoff
                self._backoff = min(self._backoff * 2 or 0.25, _MAX_BACKOFF)
                code = self._process.returncode
                log.warning(
                    "%s ended with status %d; restarting it. See %s", self.name, code, self.log
                )
                self._clear()
            if now >= self._restart_at:
                self._restart_at = now + _MAX_BACKOFF  # The next try, should spawning itself fail.
                self._spawn()

    def trim_log(self) -> None:
        with contextlib.suppress(OSError):
            if self.log.stat().st_size > _LOG_BYTES:
                shutil.copyfile(self.log, f"{self.log}.1")
                os.truncate(self.log, 0)
                self._log_start = 0

    def log_end(self, lines: int = 20) -> str:
        """The last lines that it wrote since it was started."""
        with self.log.open("rb") as file:
            file.seek(max(self._log_start, self.log.stat().st_size - 8000))
            return "\n".join(file.read().decode(errors="replace").splitlines()[-lines:])

    def _failure(self, what: str) -> LocalError:
        return LocalError(f"{self.name} {what}. The end of {self.log}:\n{self.log_end()}")

    def _spawn(self) -> None:
        inherited = {k: v for k, v in os.environ.items() if not k.upper().startswith("ARCDOCK_")}
        with self.log.open("ab") as output:
            self._log_start = output.tell()
            self._guard = subprocess.Popen(
                _GUARD, stdin=subprocess.PIPE, stdout=output, stderr=output, process_group=0
            )
            self._process = subprocess.Popen(
                self.command,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                cwd=self._cwd,
                env=inherited | self.environment,
                process_group=self._guard.pid,
            )
        self._started_at = time.monotonic()
        self.starts += 1

    def _signal(self, number: signal.Signals) -> None:
        # The guard's id is the group's. Once it has been waited for, another group may get that id.
        if self._guard and self._guard.returncode is None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self._guard.pid, number)

    def _clear(self) -> None:
        self.crash()
        if self._guard:
            self._guard.communicate()
        self._process = self._guard = None
