"""The repository of an erased ARC."""

import pytest

from tests.gitsync.gitlab_stand_in import rest


def remove(backend, synced):
    return backend.publisher.remove(backend.job(erased=True, project_id=synced.project_id))


def test_it_is_removed_and_a_repetition_finds_nothing_to_do(backend):
    synced = backend.publish(1, archived=True)
    assert [remove(backend, synced).error for _ in range(2)] == [None, None]
    assert backend.project is None
    assert backend.publish(2).commit


@pytest.mark.parametrize("at_once", [True, False])
def test_gitlab_is_asked_not_to_delay_the_deletion_even_of_a_renamed_project(
    connect, gitlab, at_once
):
    backend, gitlab.rest.deletes_at_once = connect(), at_once
    synced = backend.publish(1)
    [project] = gitlab.rest.projects.values()
    gitlab.rest.move(project, path="renamed")
    assert remove(backend, synced).error is None
    assert (bool(gitlab.rest.projects), bool(project.marked_for_deletion_at)) == (not at_once, True)


def test_a_project_that_cannot_be_deleted_says_why(connect, gitlab):
    backend = connect()
    synced = backend.publish(1)
    gitlab.rest.role = rest.MAINTAINER
    assert "role Owner" in remove(backend, synced).error
    gitlab.rest.move(*gitlab.rest.projects.values(), namespace="elsewhere")
    assert "moved out of the group" in remove(backend, synced).error
    assert gitlab.rest.projects


def test_a_deletion_is_announced_first_so_that_another_replica_can_tell_it_from_a_move(
    connect, gitlab
):
    backend, left = connect(), []
    job = backend.job(erased=True, project_id=backend.publish(1).project_id)
    assert not backend.publisher.remove(job, lambda _: left.append(len(gitlab.rest.projects))).error
    assert connect().publisher.remove(job, left.append).cause == "git_unseen"
    assert left == [1]


def test_a_project_out_of_the_tokens_reach_does_not_count_as_deleted(connect, gitlab):
    backend = connect()
    synced = backend.publish(1)
    [project] = gitlab.rest.projects.values()
    gitlab.rest.move(project, namespace=rest.OUT_OF_REACH)
    assert "--repository-gone" in remove(backend, synced).error
    gitlab.rest.move(project, namespace=rest.GROUP)
    assert remove(backend, synced).error is None
    assert not gitlab.rest.projects


@pytest.mark.parametrize("archived", [False, True])
def test_a_project_with_the_longest_name_is_deleted(connect, gitlab, archived):
    backend = connect()
    backend.identifier = "w" * 300
    synced = backend.publish(1, archived=archived)
    assert remove(backend, synced).error is None
    assert not gitlab.rest.projects
