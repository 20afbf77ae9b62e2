"""Listing all repositories. Which are orphans is tested end to end."""

from arcdock.gitsync.sync.adapters.git import local as local_adapter
from arcdock.gitsync.sync.adapters.gitlab import projects as gitlab_adapter


def names(backend):
    listed, token = backend.projects.page("")
    while token:
        more, token = backend.projects.page(token)
        listed += more
    return [repository.name for repository in listed]


def test_pages_cover_the_folder(local, monkeypatch):
    monkeypatch.setattr(local_adapter, "_LISTED_AT_ONCE", 2)
    assert names(local) == []
    made = [local.publish(identifier=name).arc_id for name in "abc"]
    for name in ("lost+found", "caf\udce9.git", "g.git"):
        (local.settings.git_dir / name).mkdir()
    assert names(local) == sorted([*made, "caf%E9", "g"])


def test_pages_cover_the_group_but_not_what_is_about_to_go(gitlab, connect, monkeypatch):
    monkeypatch.setattr(gitlab_adapter, "_PAGE", 2)
    backend = connect()
    made = [backend.publish(identifier=name).arc_id for name in "abcde"]
    going, moved_out, moved_down, archived, _ = map(gitlab.project_of, made)
    gitlab.rest.schedule_deletion(going)
    gitlab.rest.move(moved_out, namespace="elsewhere")
    gitlab.rest.move(moved_down, namespace=f"{moved_down.namespace}/old")
    archived.archived = True
    assert names(backend) == made[2:]
