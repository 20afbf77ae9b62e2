"""The peer's own client, unmodified."""

import pytest
from middleware.api_client import ApiClient, ApiClientError, Config

from tests.crate.samples import crate


@pytest.fixture(params=["stack", "tls_stack"])
async def peer_client(request, rdi):
    stack = request.getfixturevalue(request.param)
    files = {}
    if stack.tls_dir:
        pair = stack.certificate("harvester", rdi)
        files = {
            "client_cert_path": pair.certificate,
            "client_key_path": pair.key,
            "ca_cert_path": stack.tls_dir / "ca.crt",
        }
    async with ApiClient(Config(api_url=stack.url, **files)) as client:
        client.expected_id = "harvester" if files else None
        yield client


async def stream(crates):
    for one in crates:
        yield one


async def test_harvest_arcs_gives_exact_statistics_beyond_100(peer_client, rdi):
    await peer_client.harvest_arcs(rdi, stream(crate(f"arc-{n}") for n in range(110)))
    edited = [crate(f"arc-{n}", name="Edited") for n in range(2, 12)]
    second = [*edited, *(crate(f"arc-{n}") for n in range(12, 115))]
    result = await peer_client.harvest_arcs(rdi, stream(second), expected_datasets=113)
    assert (result.status, result.client_id) == ("COMPLETED", peer_client.expected_id)
    assert result.statistics.model_dump() == {
        "expected_datasets": 113,
        "arcs_submitted": 113,
        "arcs_new": 5,
        "arcs_updated": 10,
        "arcs_unchanged": 98,
        "arcs_missing": 2,
        "errors": 0,
    }
    assert await peer_client.get_harvest(result.harvest_id) == result


async def test_create_or_update_arc(peer_client, rdi):
    results = [await peer_client.create_or_update_arc(rdi, crate()) for _ in range(2)]
    assert [result.status for result in results] == ["created", "updated"]
    assert results[0].client_id == peer_client.expected_id


@pytest.mark.parametrize(("method", "status"), [("cancel", "CANCELLED"), ("fail", "FAILED")])
async def test_a_harvest_can_be_given_up(peer_client, rdi, method, status):
    harvest_id = (await peer_client.create_harvest(rdi)).harvest_id
    await getattr(peer_client, f"{method}_harvest")(harvest_id)
    assert (await peer_client.get_harvest(harvest_id)).status == status
    with pytest.raises(ApiClientError) as refused:
        await peer_client.submit_arc_in_harvest(harvest_id, crate())
    assert refused.value.status_code == 409
