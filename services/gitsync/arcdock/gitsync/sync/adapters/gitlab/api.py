"""GitLab's API through python-gitlab, whose exceptions it turns into arcdock's."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import gitlab
import requests
from gitlab.exceptions import GitlabError

from arcdock.git.errors import OutageError, UnclearError, outage_of


class RateLimitError(OutageError):
    pass


def connect(
    url: str, token: str, *, ca_file: Path | None, connections: int, timeout: float
) -> gitlab.Gitlab:
    session = requests.Session()
    session.mount(url, requests.adapters.HTTPAdapter(pool_maxsize=connections + 1))
    session.hooks["response"].append(_notice_rate_limit)
    # requests would search the whole environment for proxies and CAs again at each request.
    environment = session.merge_environment_settings(url, {}, None, True, None)
    session.proxies, session.trust_env = environment["proxies"], False
    return gitlab.Gitlab(
        url,
        # As a bearer token, since that header alone is dropped on a redirect to another host.
        oauth_token=token,
        ssl_verify=str(ca_file) if ca_file else environment["verify"] or True,
        timeout=timeout,
        session=session,
        keep_base_url=True,
    )


def _notice_rate_limit(response: requests.Response, **_: object) -> None:
    """Raises on a 429 here: python-gitlab would sleep, and its exceptions lack Retry-After."""
    if response.status_code == 429:
        response.close()
        outage = outage_of(429, response.headers.get("Retry-After"))
        raise RateLimitError(str(outage), outage.retry_after)


@contextmanager
def asking() -> Iterator[None]:
    """Translates GitLab's faults. Their text is dropped, as it may repeat the request."""
    try:
        yield
    except GitlabError as error:
        if error.response_code in (404, 405):
            raise UnclearError("The project has just been moved or deleted.") from None
        raise outage_of(error.response_code or 502, None) from None
    except requests.exceptions.SSLError as error:
        raise OutageError("GitLab's certificate is not trusted, or TLS fails.") from error
    except requests.RequestException as error:
        raise UnclearError("GitLab cannot be reached, or does not answer.") from error
