"""The part of GitLab's API that arcdock uses, with the rules that GitLab enforces."""

import re
import shutil
import threading
from dataclasses import dataclass, field
from urllib.parse import unquote

GROUP = "research/arcs"
GROUP_ID = 7
# A group in which the token has no role. GitLab answers for its private projects as for none.
OUT_OF_REACH = "another/team"
NO_ROLE, DEVELOPER, MAINTAINER, OWNER = 0, 30, 40, 50
_LEVELS = ["private", "internal", "public"]
_TAKEN = ["has already been taken"]


@dataclass
class Project:
    id: int
    path: str
    name: str
    namespace: str = GROUP
    description: str | None = None
    topics: list[str] = field(default_factory=list)
    visibility: str = "internal"
    archived: bool = False
    marked_for_deletion_at: str | None = None

    @property
    def full_path(self):
        return f"{self.namespace}/{self.path}"


class Rest:
    def __init__(self, folder):
        self.folder = folder
        self.url = ""
        self.role = OWNER
        self.group_archived = False
        self.group_visibility = "private"
        self.deletes_at_once = True
        # Without it, as in a GitLab older than 18.0, the GraphQL query names an unknown field.
        self.knows_query = True
        # (status, message) for the next creations.
        self.creation_faults = []
        self.projects = {}
        # The ids of projects by their paths in lower case, also by those that they have left.
        self._routes = {}
        self._last_id = 100
        self._lock = threading.RLock()

    def repository(self, project):
        return self.folder / f"{project.id}.git"

    def at(self, full_path):
        """The project at a path, or the one that has left a redirect there."""
        return self.projects.get(self._routes.get(full_path.lower()))

    def role_in(self, project):
        return NO_ROLE if project.namespace == OUT_OF_REACH else self.role

    def sees(self, project):
        return project is not None and (self.role_in(project) or project.visibility != "private")

    def pushed_to(self, full_path):
        """A push to a path with no project creates one, which is private and has no labels."""
        namespace, _, path = full_path.rpartition("/")
        with self._lock:
            if self.at(full_path) is None and namespace == GROUP:
                fields = {"name": path, "path": path, "visibility": "private"}
                self._create({"namespace_id": GROUP_ID, **fields})
            return self.at(full_path)

    def move(self, project, *, path=None, namespace=None):
        with self._lock:
            project.path, project.namespace = path or project.path, namespace or project.namespace
            self._routes[project.full_path.lower()] = project.id

    def schedule_deletion(self, project, *, rename=True):
        project.marked_for_deletion_at = "2030-01-01"
        if rename:
            project.name += f"-deletion_scheduled-{project.id}"
            self.move(project, path=f"{project.path}-deletion_scheduled-{project.id}")

    def delete(self, project):
        with self._lock:
            del self.projects[project.id]
            shutil.rmtree(self.repository(project))

    def answer(self, method, path, fields):
        """The status and the JSON (for a redirect, the URL) for a path below /api/v4/."""
        with self._lock:
            match method, [unquote(step) for step in path.split("/")]:
                case "GET", ["groups", key, *_] if not self._shows_group(key):
                    return 404, {"message": "404 Group Not Found"}
                case "GET", ["groups", _]:
                    return 200, {
                        "id": GROUP_ID,
                        "full_path": GROUP,
                        "archived": self.group_archived,
                    }
                case "GET", ["groups", _, "projects"]:
                    return 200, self._listed(fields)
                case "POST", ["projects"]:
                    return self._create(fields)
                case _, ["projects", key, *action]:
                    project = self.projects.get(int(key)) if key.isdecimal() else self.at(key)
                    if not self.sees(project):
                        return 404, {"message": "404 Project Not Found"}
                    if key.lower() not in (str(project.id), project.full_path.lower()):
                        if method == "GET":
                            return 301, f"{self.url}/api/v4/projects/{project.id}"
                        return 405, {
                            "message": "Non GET methods are not allowed for moved projects"
                        }
                    return self._act(method, project, action, fields)
        return 404, {"error": "404 Not Found"}

    def _shows_group(self, key):
        is_visible = self.role or self.group_visibility != "private"
        return is_visible and key.lower() in (GROUP, str(GROUP_ID))

    def is_read_only(self, project):
        return project.archived or (self.group_archived and project.namespace == GROUP)

    def graphql(self, request):
        """Query.projects by `fullPaths`, which follows no redirect and hides archived projects."""
        query, paths = request["query"], [path.lower() for path in request["variables"]["paths"]]
        if not self.knows_query:
            return {"errors": [{"message": "Field 'markedForDeletionOn' doesn't exist"}]}
        if len(paths) > 50:
            return {"data": {"projects": None}, "errors": [{"message": "More than 50 full_paths"}]}
        with self._lock:
            nodes = [
                {name: value for name, value in self._node(project).items() if name in query}
                for path in paths
                if self.sees(project := self.at(path))
                and project.full_path.lower() == path
                and ("archived: INCLUDE" in query or not self.is_read_only(project))
            ]
        return {"data": {"projects": {"nodes": nodes}}}

    def _listed(self, query):
        """Newest first and 20 a page, unless asked otherwise."""
        below = f"{GROUP}/" if query.get("include_subgroups") == "true" else ()
        found = [
            project
            for _, project in sorted(self.projects.items(), reverse=query.get("sort") != "asc")
            if project.namespace == GROUP or project.namespace.startswith(below)
            if self.sees(project)
        ]
        size = min(int(query.get("per_page", 20)), 100)
        return list(map(self._json, found[(int(query.get("page", 1)) - 1) * size :][:size]))

    def _node(self, project):
        return {
            "id": f"gid://gitlab/Project/{project.id}",
            "fullPath": project.full_path,
            "webUrl": f"{self.url}/{project.full_path}",
            "name": project.name,
            "description": project.description,
            "topics": project.topics,
            "visibility": project.visibility,
            "archived": self.is_read_only(project),
            "markedForDeletionOn": project.marked_for_deletion_at,
            "maxAccessLevel": {"integerValue": self.role_in(project)},
        }

    def _act(self, method, project, action, fields):
        role = self.role_in(project)
        match method, action:
            case "GET", []:  # No other reply tells the token's role.
                in_group = {"access_level": role} if role else None
                access = {"project_access": None, "group_access": in_group}
                return 200, self._json(project) | {"permissions": access}
            case "PUT", [] if role >= MAINTAINER and not self.is_read_only(project):
                if "visibility" in fields and role < OWNER:
                    return 403, {"message": "403 Forbidden"}
                if faults := self.faults(fields, project):
                    return 400, {"message": faults}
                for name in fields.keys() & {"name", "description", "topics", "visibility"}:
                    setattr(project, name, fields[name])
                return 200, self._json(project)
            case "POST", ["archive" | "unarchive" as verb] if role >= OWNER:
                if self.group_archived:
                    reason = f"Cannot {verb} project since one of the ancestors is archived."
                    return 400, {"message": reason}
                project.archived = verb == "archive"
                return 201, self._json(project)
            case "DELETE", [] if role >= OWNER:
                return self._delete(project, fields)
        return 403, {"message": "403 Forbidden"}

    def _delete(self, project, fields):
        if fields.get("permanently_remove") != "true":
            if project.marked_for_deletion_at:
                return 400, {"message": "Project has already been marked for deletion"}
            if len(f"{project.name}-deletion_scheduled-{project.id}") > 255:
                return 400, {"message": "Name is too long (maximum is 255 characters)"}
            self.schedule_deletion(project)
        elif not project.marked_for_deletion_at:
            return 400, {"message": "Project must be marked for deletion first."}
        elif fields.get("full_path") != project.full_path:
            return 400, {"message": "`full_path` is incorrect."}
        elif not self.deletes_at_once:
            return 400, {"message": "`permanently_remove` option is not permitted."}
        else:
            self.delete(project)
        return 202, {"message": "202 Accepted"}

    def _create(self, fields):
        if not self._shows_group(str(fields.pop("namespace_id", None))):
            return 404, {"message": "404 Namespace Not Found"}
        if self.role < DEVELOPER:
            return 403, {"message": "403 Forbidden"}
        if self.group_archived:
            return 400, {"message": {"namespace": ["is not valid"]}}
        if self.creation_faults:
            status, message = self.creation_faults.pop(0)
            return status, {"message": message}
        # On creation, too wide a visibility is narrowed to the group's without a word.
        asked = fields.get("visibility", Project.visibility)
        fields["visibility"] = min(asked, self.group_visibility, key=_LEVELS.index)
        if faults := self.faults(fields, None):
            return 400, {"message": faults}
        self._last_id += 1
        project = self.projects[self._last_id] = Project(self._last_id, **fields)
        self._routes[project.full_path.lower()] = project.id
        for folder in ("objects", "refs"):
            (self.repository(project) / folder).mkdir(parents=True)
        (self.repository(project) / "HEAD").write_text("ref: refs/heads/main\n")
        (self.repository(project) / "config").write_text("[core]\n\tbare = true\n")
        return 201, self._json(project)

    def faults(self, fields, project):
        faults = {}
        others = [p for p in self.projects.values() if p is not project and p.namespace == GROUP]
        for unique in fields.keys() & {"name", "path"}:
            if any(getattr(other, unique) == fields[unique] for other in others):
                faults[unique] = _TAKEN
        if not re.fullmatch(r"\w[\w+. -]{0,254}", fields.get("name", "unchanged")):
            faults["name"] = ["can contain only letters, digits, '_', '.', '+', dashes, or spaces"]
        if len(description := fields.get("description") or "") > 2000 or "\0" in description:
            faults["description"] = ["is too long (maximum is 2000 characters), or invalid"]
        if not all(topic.isascii() for topic in fields.get("topics", ())):
            faults["topics"] = ["must only include ASCII characters"]
        level, bound = fields.get("visibility", "private"), self.group_visibility
        if _LEVELS.index(level) > _LEVELS.index(bound):
            faults["visibility_level"] = [f"{level} is not allowed in a {bound} group."]
        return faults

    def _json(self, project):
        return {
            **vars(project),
            "archived": self.is_read_only(project),
            "namespace": {"full_path": project.namespace},
            "path_with_namespace": project.full_path,
            "web_url": f"{self.url}/{project.full_path}",
        }
