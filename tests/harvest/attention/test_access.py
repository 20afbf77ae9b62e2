from tests.web.scenes import Scene


def test_a_provider_sees_only_its_own_items_and_dismisses_none(tls_stack, rdi):
    with (
        tls_stack.client(tls_stack.certificate("provider", rdi)) as provider,
        tls_stack.client(tls_stack.certificate("operator", "*")) as operator,
    ):
        own, other = Scene(tls_stack, provider, rdi), Scene(tls_stack, operator, f"{rdi}-other")
        for scene in (own, other):
            scene.harvest([], expected_datasets=1)
        [item] = own.get("/v3/status")["attention"]
        assert (item["rdi"], len(other.items("harvest_failed"))) == (rdi, 1)
        assert provider.post("/v3/attention/dismiss", json={"id": item["id"]}).status_code == 403
        assert other.post("/v3/attention/dismiss", json={"id": item["id"]}) == item
        assert own.get("/v3/status")["attention"] == []
