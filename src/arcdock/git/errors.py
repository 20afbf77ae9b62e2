"""What can go wrong on the way into git. No message holds a local path or a token."""

from arcdock.kernel.errors import UnavailableError


class RefusedError(Exception):
    """This repository cannot be written until someone acts."""


class UnseenError(RefusedError):
    """The project that is to be deleted is not found. It may be gone, or only out of reach."""


class DeclinedError(RefusedError):
    """The server's rules forbid the push."""


class BranchMovedError(Exception):
    """The branch has moved since it was read."""


class TransientError(UnavailableError):
    """This repository must wait, for at least `retry_after` seconds. Others may go on."""

    def __init__(self, message: str, retry_after: float = 0) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class OutageError(TransientError):
    """The backend would fail any repository now, so all must wait."""


class UnclearError(OutageError):
    """Either an outage or one broken repository: a probe of the backend tells which."""


class CredentialsError(OutageError):
    """The token is not accepted. Asking again and again can get the address banned."""


def outage_of(status: int, retry_after: str | None) -> OutageError:
    """What an HTTP status from GitLab means, where the caller knows no better."""
    seconds = int(retry_after) if retry_after and retry_after.isdecimal() else 0
    match status:
        case 401:
            return CredentialsError("GitLab does not accept the token (HTTP 401).")
        case 429:
            return OutageError("GitLab asks to slow down (HTTP 429).", seconds)
        case 403:
            return UnclearError("GitLab denies the token access (HTTP 403).")
    return UnclearError(f"GitLab fails the request (HTTP {status}).", seconds)
