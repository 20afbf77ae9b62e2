"""Which items a run of harvests leaves, on the shared stack."""

import pytest

from tests.web.scenes import Scene, crate


@pytest.fixture
def scene(stack, rdi):
    with stack.client() as client:
        yield Scene(stack, client, rdi)


def end(scene, harvest_id, **ending):
    scene.client.patch(f"/v3/harvests/{harvest_id}", json=ending).raise_for_status()
    return harvest_id


def failed(scene):
    return {item["harvest_id"] for item in scene.items("harvest_failed")}


@pytest.mark.parametrize("turned_partial", [False, True])
def test_only_a_good_night_clears_a_failed_one(scene, turned_partial):
    night = end(scene, scene.open(), status="FAILED", partial=turned_partial)
    scene.harvest([crate("a")], partial=True)
    assert failed(scene) == {night}
    push = end(scene, scene.open(partial=True), status="CANCELLED")
    assert failed(scene) == {night, push}
    scene.harvest([crate("a")], partial=True)
    assert failed(scene) == {night}
    # The pull of a feed always ends as partial.
    end(scene, scene.open(), status="COMPLETED", partial=turned_partial)
    assert failed(scene) == set()


def test_a_loss_stays_while_a_field_is_empty(scene):
    def night(described, version):
        return scene.harvest(
            crate(name, version=version, **({"description": "Soil"} if name in described else {}))
            for name in "abcde"
        )

    night("abcde", 1)
    bad = night("", 1)
    night("", 2)
    scene.post(f"/v3/harvests/{bad}/revert")
    [item] = scene.items("fields_lost")
    assert '"description" in 5 of 5 ARCs' in item["message"]
    night("abc", 2)
    [item] = scene.items("fields_lost")
    assert '"description" in 2 of 5 ARCs' in item["message"]
    night("abcde", 2)
    night("abcd", 2)
    assert not scene.items("fields_lost")
