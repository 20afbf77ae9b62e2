"""One GitLab project for each ARC, through the REST API."""

import logging
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import quote

import gitlab
import requests
from gitlab.exceptions import GitlabError, GitlabHttpError

from arcdock.gitsync.adapters.gitlab.naming import description_for, names_for, topics_for
from arcdock.gitsync.errors import OutageError, RefusedError, TransientError, outage_of
from arcdock.gitsync.model import Labels, Project

log = logging.getLogger(__name__)

type Json = dict[str, Any]

_MAINTAINER = 40
_TAKEN = "has already been taken"
# A wait longer than this on creation is the daily limit, which need not stop other work.
_BRIEF_SECONDS = 60


class _SlowDownError(OutageError):
    pass


class GitLabProjects:
    def __init__(
        self,
        url: str,
        token: str,
        group: str,
        *,
        ca_file: Path | None,
        topics: Mapping[str, str],
        connections: int,
        timeout: float,
    ) -> None:
        session = requests.Session()
        session.mount(url, requests.adapters.HTTPAdapter(pool_maxsize=connections + 1))
        session.hooks["response"].append(_notice_rate_limit)
        self._url = url.rstrip("/")
        self._group_path = group.strip("/")
        self._topics = topics
        self._no_creation_until = 0.0
        # As a bearer token, since that header alone is dropped on a redirect to another host.
        self._api = gitlab.Gitlab(
            self._url,
            oauth_token=token,
            ssl_verify=str(ca_file) if ca_file else True,
            timeout=timeout,
            session=session,
            keep_base_url=True,
        )

    def find(self, arc_id: str, remembered_id: str = "") -> Project | None:
        """Follows a renaming within the group, but not a move out of it or towards deletion."""
        with _asking():
            path = f"{self._group['full_path']}/{arc_id}"
            for key in filter(None, (remembered_id, path)):
                found = self._get(f"/projects/{quote(key, safe='')}")
                if found is None:
                    continue
                found_at = found["path_with_namespace"].lower()
                if found.get("marked_for_deletion_at") or found.get("marked_for_deletion_on"):
                    if found_at == path.lower():
                        raise RefusedError(
                            "The project is scheduled for deletion. Restore it, or wait until "
                            "it is gone, then sync again."
                        )
                elif found_at.startswith(f"{self._group['full_path'].lower()}/"):
                    return self._project(found)
        return None

    def create(self, labels: Labels) -> Project:
        with _asking():
            for name in names_for(labels):
                try:
                    return self._project(self._create(labels, name))
                except GitlabHttpError as error:
                    if error.response_code not in (400, 409, 422):
                        raise
                    if _TAKEN not in str(error.error_message):
                        raise _refusal("create", error) from None
                    # Either another worker was faster, or another ARC has this name.
                    if project := self.find(labels.arc_id):
                        return project
        raise TransientError("The project's path is taken, but the project cannot be found yet.")

    def describe(self, project: Project, labels: Labels) -> None:
        changes: Json = {}
        if project.description.strip() != (description := description_for(labels)):
            changes["description"] = description
        topics = topics_for(labels, self._topics)
        if [topic.lower() for topic in project.topics] != [topic.lower() for topic in topics]:
            changes["topics"] = topics
        names = names_for(labels)
        attempts = [] if project.name in names else [{**changes, "name": name} for name in names]
        with _asking():
            for attempt in filter(None, (*attempts, changes)):
                try:
                    self._api.http_put(f"/projects/{project.id}", post_data=attempt)
                    return
                except GitlabHttpError as error:
                    if error.response_code not in (400, 403, 409, 422):
                        raise
                    # The content is in git, which a label must not put in doubt.
                    log.warning("Project %s keeps its labels: %s", project.id, error.error_message)

    def set_archived(self, project: Project, archived: bool) -> None:
        verb = "archive" if archived else "unarchive"
        with _asking():
            try:
                self._api.http_post(f"/projects/{project.id}/{verb}")
            except GitlabHttpError as error:
                if error.response_code not in (400, 403):
                    raise
                raise _refusal(verb, error, " That takes the role Owner.") from None

    def probe(self) -> None:
        with _asking():
            self._read_group()

    @cached_property
    def _group(self) -> Json:
        return self._read_group()

    def _read_group(self) -> Json:
        group = self._get(f"/groups/{quote(self._group_path, safe='')}", with_projects="false")
        if group is None:
            raise OutageError(f"GitLab shows the token no group '{self._group_path}'.")
        return group

    def _get(self, path: str, **query: str) -> Json | None:
        try:
            return _json(lambda: self._api.http_get(path, query))
        except GitlabHttpError as error:
            if error.response_code == 404:
                return None
            raise

    def _create(self, labels: Labels, name: str) -> Json:
        if (wait := self._no_creation_until - time.monotonic()) > 0:
            raise TransientError("GitLab allows no more new projects for now.", wait)
        fields = {
            "name": name,
            "path": labels.arc_id,
            "namespace_id": self._group["id"],
            "visibility": "private",
            "description": description_for(labels),
            "topics": topics_for(labels, self._topics),
        }
        try:
            return _json(lambda: self._api.http_post("/projects", post_data=fields))
        except _SlowDownError as limit:
            if limit.retry_after <= _BRIEF_SECONDS:
                raise
            self._no_creation_until = time.monotonic() + limit.retry_after
            return self._create(labels, name)

    def _project(self, found: Json) -> Project:
        roles = [role["access_level"] for role in (found.get("permissions") or {}).values() if role]
        return Project(
            url=found["web_url"],
            # From the configured address, so that the token goes nowhere else.
            git_address=f"{self._url}/{quote(found['path_with_namespace'])}.git",
            id=str(found["id"]),
            archived=bool(found.get("archived")),
            name=found["name"],
            description=found.get("description") or "",
            topics=tuple(found.get("topics") or ()),
            weak_role=bool(roles) and max(roles) < _MAINTAINER,
        )


def _notice_rate_limit(response: requests.Response, **_: object) -> None:
    """python-gitlab would sleep on a 429, and its exceptions have no headers."""
    if response.status_code == 429:
        response.close()
        outage = outage_of(429, response.headers.get("Retry-After"))
        raise _SlowDownError(str(outage), outage.retry_after)


def _json(request: Callable[[], object]) -> Json:
    if not isinstance(answer := request(), dict):
        raise OutageError("What answers at GitLab's address is not its API.")
    return answer


def _refusal(verb: str, error: GitlabError, advice: str = "") -> RefusedError:
    return RefusedError(
        f"GitLab refuses to {verb} the project: {error.error_message!s:.300}.{advice}"
    )


@contextmanager
def _asking() -> Iterator[None]:
    """An answer's text is not passed on: a proxy's error page may repeat the request."""
    try:
        yield
    except GitlabError as error:
        if error.response_code in (404, 405):
            raise TransientError("The project has just been moved or deleted.") from None
        raise outage_of(error.response_code or 502, None) from None
    except requests.exceptions.SSLError as error:
        raise OutageError("GitLab's certificate is not trusted, or TLS fails.") from error
    except requests.RequestException as error:
        raise OutageError("GitLab cannot be reached.") from error
