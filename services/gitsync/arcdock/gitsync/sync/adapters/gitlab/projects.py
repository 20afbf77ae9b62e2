"""One GitLab project for each ARC, through the API."""

import logging
import time
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from functools import cached_property
from urllib.parse import quote

import gitlab
from gitlab.exceptions import GitlabError, GitlabHttpError
from msgspec.structs import replace

from arcdock.contracts.syncs import ListedRepository
from arcdock.git.errors import OutageError, RefusedError, TransientError, UnclearError, UnseenError
from arcdock.gitsync.sync.adapters.gitlab.api import RateLimitError, asking
from arcdock.gitsync.sync.adapters.gitlab.lookup import QUERY, Json, Lookahead, projects_in
from arcdock.gitsync.sync.adapters.gitlab.naming import description_for, names_for, topics_for
from arcdock.gitsync.sync.model import Labels, Project
from arcdock.kernel import parameters
from arcdock.kernel.rdis import KnownRdis

log = logging.getLogger(__name__)

_MAINTAINER = 40
_TAKEN = "has already been taken"
_NOT_THE_API = "What answers at GitLab's address is not its API."
_LABELS = {"name", "path", "description", "topics"}
# A wait longer than this on creation is the daily limit, which need not stop other work.
_BRIEF_SECONDS = 60
_PAGE = 100
# GitLab appends "-deletion_scheduled-<id>" to a name, which must then still fit 255 characters.
_LONGEST_NAME_TO_DELETE = 200


class GitLabProjects:
    def __init__(
        self, api: gitlab.Gitlab, group: str, topics: Mapping[str, str], rdis: KnownRdis
    ) -> None:
        self._api = api
        self._group_path = group.strip("/")
        self._topics = topics
        self._rdis = rdis
        self._no_creation_until = 0.0
        self._lookahead = Lookahead(self._look_up)
        # The projects whose deletion GitLab has accepted. For any other, a 404 may only mean that
        # it was moved out of the token's reach. The store's note of them is lost in a restore.
        self._deleted: set[str] = set()

    def expecting(self, arc_id: str) -> AbstractContextManager[None]:
        return self._lookahead.expecting(arc_id)

    def find(self, arc_id: str, remembered_id: str = "", *, is_new: bool = False) -> Project | None:
        """Follows a renaming within the group, but not a move out of it or towards deletion."""
        if (projects := self._lookahead.answer_for(arc_id)) is not None:
            found = projects.get(arc_id)
            if found and remembered_id in ("", found["id"]):
                return self._if_usable(found, arc_id)
            if is_new and not remembered_id:
                return None
        return self._find_singly(arc_id, remembered_id)

    def find_by_describing(self, labels: Labels, remembered_id: str) -> Project | None:
        """Writes the description, and takes the project from the reply, which saves a lookup.

        That is safe because GitLab refuses a write at a path that a project has left.
        """
        path = f"/projects/{quote(self._path_of(labels.arc_id), safe='')}"
        with asking():
            try:
                found = _json(
                    self._api.http_put(path, post_data={"description": description_for(labels)})
                )
            except GitlabHttpError as error:
                if error.response_code not in (400, 403, 404, 405, 409, 422):
                    raise
                return None
        return self._if_usable(found, labels.arc_id) if str(found["id"]) == remembered_id else None

    def create(self, labels: Labels) -> Project:
        with asking():
            for name in names_for(labels):
                try:
                    return replace(self._project(self._create(labels, name)), is_new=True)
                except GitlabHttpError as error:
                    if error.response_code not in (400, 409, 422):
                        raise
                    if _TAKEN not in str(error.error_message):
                        raise _failure_to_create(error) from None
                    # Either another worker was faster, or another ARC has this name.
                    if project := self._find_singly(labels.arc_id):
                        return project
        raise UnclearError("The project's path is taken, but the project cannot be found yet.")

    def describe(self, project: Project, labels: Labels) -> None:
        changes: Json = {}
        if project.description.strip() != (description := description_for(labels)):
            changes["description"] = description
        topics = topics_for(labels, self._topics)
        if [topic.lower() for topic in project.topics] != [topic.lower() for topic in topics]:
            changes["topics"] = topics
        names = names_for(labels)
        attempts = [] if project.name in names else [{**changes, "name": name} for name in names]
        with asking():
            for attempt in filter(None, (*attempts, changes)):
                try:
                    self._api.http_put(f"/projects/{project.id}", post_data=attempt)
                    return
                except GitlabHttpError as error:
                    if error.response_code not in (400, 403, 409, 422):
                        raise
                    # The content is already in git, so a refused label must not fail the sync.
                    log.warning("Project %s keeps its labels: %s", project.id, error.error_message)

    def has_other_visibility(self, project: Project, rdi: str) -> bool:
        return self._rdis.get(rdi).sets_other_visibility(project.visibility)

    def set_visibility(self, project: Project, rdi: str) -> None:
        visibility = self._rdis.get(rdi).visibility or project.visibility
        with asking():
            try:
                self._api.http_put(f"/projects/{project.id}", post_data={"visibility": visibility})
            except GitlabHttpError as error:
                if error.response_code not in (400, 403, 422):
                    raise
                raise RefusedError(
                    f"{_refusal('set the visibility of', error)} That takes the role Owner, and "
                    "a group that is at least as visible."
                ) from None

    def set_archived(self, project: Project, archived: bool) -> None:
        verb = "archive" if archived else "unarchive"
        with asking():
            try:
                self._api.http_post(f"/projects/{project.id}/{verb}")
            except GitlabHttpError as error:
                if error.response_code in (400, 409):
                    raise UnclearError(_refusal(verb, error)) from None
                if error.response_code != 403:
                    raise
                self.probe()  # The cause may be an archived group, which is an outage.
                raise RefusedError(f"{_refusal(verb, error)} That takes the role Owner.") from None

    def remove(
        self,
        arc_id: str,
        remembered_id: str = "",
        announce: Callable[[str], object] = lambda _: None,
    ) -> None:
        for key in filter(None, (remembered_id, self._path_of(arc_id))):
            if found := self._get(f"/projects/{quote(key, safe='')}"):
                if not (self._is_in_group(found) or _is_scheduled_for_deletion(found)):
                    raise RefusedError(
                        f"The project {found['id']} was moved out of the group, to "
                        f"{found['web_url']}. Delete it there, then erase the ARC with "
                        "--repository-gone."
                    )
                announce(str(found["id"]))
                self._delete(found)
        if remembered_id and remembered_id not in self._deleted:
            raise UnseenError(
                f"GitLab shows the token no project {remembered_id}, so it was deleted by hand or "
                "moved out of the token's reach. Move it back and erase the ARC again, or make "
                "sure that it is deleted and erase the ARC with --repository-gone."
            )

    def _delete(self, found: Json) -> None:
        """One request schedules the deletion. A second asks for it now, which GitLab may refuse."""
        path = f"/projects/{found['id']}"
        if not _is_scheduled_for_deletion(found):
            with asking():
                try:
                    if len(found["name"]) > _LONGEST_NAME_TO_DELETE:
                        if found.get("archived"):  # An archived project cannot be renamed.
                            self._api.http_post(f"{path}/unarchive")
                        self._api.http_put(path, post_data={"name": f"erased {found['id']}"})
                    self._api.http_delete(path)
                except GitlabHttpError as error:
                    if error.response_code != 403:
                        raise
                    self.probe()
                    refusal = f"{_refusal('delete', error)} That takes the role Owner."
                    raise RefusedError(refusal) from None
        self._deleted.add(str(found["id"]))
        if scheduled := self._get(path):
            now = {"permanently_remove": "true", "full_path": scheduled["path_with_namespace"]}
            with asking():
                try:
                    self._api.http_delete(path, query_data=now)
                except GitlabHttpError as error:
                    if error.response_code not in (400, 403, 404):
                        raise
                    log.warning("Project %s stays until GitLab's delay has passed", found["id"])

    def page(self, token: str) -> tuple[list[ListedRepository], str]:
        """Oldest first, so that new projects shift no page. Omits those scheduled for deletion."""
        number = max(parameters.position_in(token, int), 1) if token else 1
        query = {
            "include_subgroups": "true",
            "with_shared": "false",
            "order_by": "id",
            "sort": "asc",
            "per_page": _PAGE,
            "page": number,
        }
        with asking():
            found: object = self._api.http_get(f"/groups/{self._group['id']}/projects", query)
        if not isinstance(found, list):
            raise UnclearError(_NOT_THE_API)
        listed = [
            ListedRepository(one["path"].lower(), one["web_url"], str(one["id"]), one["visibility"])
            for one in found
            if not _is_scheduled_for_deletion(one)
        ]
        return listed, parameters.page_token(number + 1) if len(found) == _PAGE else ""

    def probe(self) -> None:
        group = self._group = self._read_group()
        if group.get("archived") or group.get("marked_for_deletion_on"):
            state = "archived" if group.get("archived") else "scheduled for deletion"
            raise OutageError(f"The group '{self._group_path}' is {state}.")

    @cached_property
    def _group(self) -> Json:
        return self._read_group()

    def _read_group(self) -> Json:
        group = self._get(f"/groups/{quote(self._group_path, safe='')}", with_projects="false")
        if group is None:
            raise OutageError(f"GitLab shows the token no group '{self._group_path}'.")
        return group

    def _path_of(self, arc_id: str) -> str:
        return f"{self._group['full_path']}/{arc_id}"

    def _look_up(self, arc_ids: list[str]) -> dict[str, Json] | None:
        """None if the query fails, as on an older GitLab. REST is then asked for each project."""
        request = {"query": QUERY, "variables": {"paths": list(map(self._path_of, arc_ids))}}
        try:
            with asking():
                answer = self._api.http_post(f"{self._api.url}/api/graphql", post_data=request)
        except UnclearError:
            return None
        return projects_in(answer) if isinstance(answer, dict) else None

    def _find_singly(self, arc_id: str, remembered_id: str = "") -> Project | None:
        for key in filter(None, (remembered_id, self._path_of(arc_id))):
            found = self._get(f"/projects/{quote(key, safe='')}")
            if found and (project := self._if_usable(found, arc_id)):
                return project
        return None

    def _if_usable(self, found: Json, arc_id: str) -> Project | None:
        if not _is_scheduled_for_deletion(found):
            return self._project(found) if self._is_in_group(found) else None
        if found["path_with_namespace"].lower() == self._path_of(arc_id).lower():
            raise RefusedError(
                "The project is scheduled for deletion. Restore it, or wait until it is gone, "
                "then sync again."
            )
        return None

    def _is_in_group(self, found: Json) -> bool:
        return bool(found["path_with_namespace"].lower().startswith(self._path_of("").lower()))

    def _get(self, path: str, **query: str) -> Json | None:
        with asking():
            try:
                return _json(self._api.http_get(path, query))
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
            "visibility": self._rdis.get(labels.rdi).visibility or "private",
            "description": description_for(labels),
            "topics": topics_for(labels, self._topics),
        }
        try:
            return _json(self._api.http_post("/projects", post_data=fields))
        except RateLimitError as limit:
            if limit.retry_after <= _BRIEF_SECONDS:
                raise
            self._no_creation_until = time.monotonic() + limit.retry_after
            return self._create(labels, name)

    def _project(self, found: Json) -> Project:
        roles = [role["access_level"] for role in (found.get("permissions") or {}).values() if role]
        return Project(
            url=found["web_url"],
            # From the configured address, so that the token goes nowhere else.
            git_address=f"{self._api.url}/{quote(found['path_with_namespace'])}.git",
            id=str(found["id"]),
            archived=bool(found.get("archived")),
            name=found["name"],
            description=found.get("description") or "",
            topics=tuple(found.get("topics") or ()),
            visibility=found.get("visibility") or "",
            weak_role=max(roles) < _MAINTAINER if roles else None,
        )


def _is_scheduled_for_deletion(found: Json) -> bool:
    return bool(found.get("marked_for_deletion_at") or found.get("marked_for_deletion_on"))


def _json(answer: object) -> Json:
    if not isinstance(answer, dict):
        raise UnclearError(_NOT_THE_API)
    return answer


def _refusal(verb: str, error: GitlabError) -> str:
    return f"GitLab refuses to {verb} the project: {error.error_message!s:.300}."


def _failure_to_create(error: GitlabError) -> Exception:
    """A refusal is final only if it is about the ARC's labels. Others, such as a lock, pass."""
    faults: object = error.error_message
    fields = {name for name in faults if faults[name]} if isinstance(faults, dict) else set()
    kind = RefusedError if fields and fields <= _LABELS else UnclearError
    return kind(_refusal("create", error))
