"""What can go wrong on the way into git. No message holds a local path or a token."""

from arcdock.kernel.errors import UnavailableError


class RefusedError(Exception):
    """This ARC cannot be synced until someone acts."""


class DeclinedError(RefusedError):
    """The server's rules forbid the push."""


class BranchMovedError(Exception):
    """The branch has moved since it was read."""


class TransientError(UnavailableError):
    """This ARC must wait, for at least `retry_after` seconds. Others may go on."""

    def __init__(self, message: str, retry_after: float = 0) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class OutageError(TransientError):
    """The backend would fail any ARC now, so all must wait."""


class UnclearError(OutageError):
    """Either an outage or one broken repository: it is an outage if it keeps coming."""


class CredentialsError(OutageError):
    """The token is not accepted. Asking again and again can get the address banned."""


def outage_of(status: int, retry_after: str | None) -> OutageError:
    """What an HTTP status from GitLab means, where the caller knows no better."""
    if status in (401, 403):
        return CredentialsError(f"GitLab does not accept the token (HTTP {status}).")
    if status == 500:
        return UnclearError("GitLab does not work (HTTP 500).")
    seconds = int(retry_after) if retry_after and retry_after.isdecimal() else 0
    cause = "asks to slow down" if status == 429 else "does not work"
    return OutageError(f"GitLab {cause} (HTTP {status}).", seconds)
