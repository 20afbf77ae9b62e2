"""How the page and the description are served."""

import pytest

PATHS = ["/ui/", "/ui/lib/main.js", "/openapi.json"]


def test_the_root_leads_to_a_page_with_a_strict_policy(scene):
    reply = scene.client.get("/", follow_redirects=True)
    assert (reply.url.path, reply.headers["content-type"]) == ("/ui/", "text/html; charset=utf-8")
    policy = reply.headers["content-security-policy"]
    assert "default-src 'none'" in policy
    assert "frame-ancestors 'none'" in policy
    assert "unsafe" not in policy


@pytest.mark.parametrize("path", PATHS)
def test_a_held_file_is_not_sent_again(scene, path):
    etag = scene.client.get(path).headers["etag"]
    assert scene.client.get(path, headers={"if-none-match": etag}).status_code == 304
    assert scene.client.get(path, headers={"if-none-match": '"old"'}).status_code == 200


@pytest.mark.parametrize("path", ["lib/absent.js", "lib/..%2F..%2Ffiles.py", "%2E%2E/files.py"])
def test_only_the_pages_own_files_are_served(scene, path):
    assert scene.client.get(f"/ui/{path}").status_code in (400, 404)


def test_each_file_needs_a_certificate(tls_stack, rdi):
    certificate = tls_stack.certificate("provider", rdi)
    with tls_stack.client() as stranger, tls_stack.client(certificate) as provider:
        for path in PATHS:
            refusal = stranger.get(path)
            assert refusal.status_code == 401
            assert "certificate" in refusal.json()["detail"]
            assert provider.get(path).status_code == 200
