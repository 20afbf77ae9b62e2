"""The part of GitLab's REST API that arcdock uses, with the rules that GitLab enforces."""

import re
import shutil
import threading
from dataclasses import dataclass, field
from urllib.parse import unquote

GROUP = "research/arcs"
GROUP_ID = 7
DEVELOPER, MAINTAINER, OWNER = 30, 40, 50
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
        self.projects = {}
        self._redirects = {}
        self._last_id = 100
        self._lock = threading.RLock()

    def repository(self, project):
        return self.folder / f"{project.id}.git"

    def at(self, full_path):
        """The project at a path, or the one that has left a redirect there."""
        with self._lock:
            for project in self.projects.values():
                if project.full_path.lower() == full_path.lower():
                    return project
            return self.projects.get(self._redirects.get(full_path.lower()))

    def move(self, project, *, path=None, namespace=None):
        with self._lock:
            self._redirects[project.full_path.lower()] = project.id
            project.path, project.namespace = path or project.path, namespace or project.namespace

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
        """The status and the JSON for a path below /api/v4/."""
        with self._lock:
            match method, [unquote(step) for step in path.split("/")]:
                case "GET", ["groups", key] if key.lower() in (GROUP, str(GROUP_ID)):
                    return 200, {"id": GROUP_ID, "full_path": GROUP}
                case "POST", ["projects"]:
                    return self._create(fields)
                case _, ["projects", key, *action]:
                    project = self.projects.get(int(key)) if key.isdecimal() else self.at(key)
                    if project is None:
                        return 404, {"message": "404 Project Not Found"}
                    if method != "GET" and key not in (str(project.id), project.full_path):
                        return 405, {
                            "message": "Non GET methods are not allowed for moved projects"
                        }
                    return self._act(method, project, action, fields)
        return 404, {"error": "404 Not Found"}

    def _act(self, method, project, action, fields):
        match method, action:
            case "GET", []:
                return 200, self._json(project)
            case "PUT", [] if self.role >= MAINTAINER and not project.archived:
                if faults := self.faults(fields, project):
                    return 400, {"message": faults}
                for name in fields.keys() & {"name", "description", "topics"}:
                    setattr(project, name, fields[name])
                return 200, self._json(project)
            case "POST", ["archive" | "unarchive" as verb] if self.role >= OWNER:
                project.archived = verb == "archive"
                return 201, self._json(project)
        return 403, {"message": "403 Forbidden"}

    def _create(self, fields):
        if fields.pop("namespace_id", None) != GROUP_ID:
            return 404, {"message": "404 Namespace Not Found"}
        if self.role < DEVELOPER:
            return 403, {"message": "403 Forbidden"}
        if faults := self.faults(fields, None):
            return 400, {"message": faults}
        self._last_id += 1
        project = self.projects[self._last_id] = Project(self._last_id, **fields)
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
        return faults

    def _json(self, project):
        return {
            **vars(project),
            "namespace": {"full_path": project.namespace},
            "path_with_namespace": project.full_path,
            "web_url": f"{self.url}/{project.full_path}",
            "permissions": {"project_access": None, "group_access": {"access_level": self.role}},
        }
