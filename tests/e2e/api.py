"""The HTTP API and the repositories, as tests use them."""

import subprocess

from tests.support.waiting import wait_until

JSON = {"content-type": "application/json"}
NDJSON = {"content-type": "application/x-ndjson"}


def ok(response):
    assert response.status_code == 200, response.text
    return response.json()


def envelope(crate, rdi=""):
    return b'{"rdi": "%s", "arc": %s}' % (rdi.encode(), crate)


def upload(client, rdi, crate):
    return client.post("/v3/arcs", content=envelope(crate, rdi), headers=JSON)


def open_harvest(client, rdi, key="", **fields):
    reply = client.post(
        "/v3/harvests", json={"rdi": rdi, **fields}, headers={"idempotency-key": key}
    )
    return f"/v3/harvests/{ok(reply)['harvest_id']}"


def submit(client, harvest, crate):
    return client.post(f"{harvest}/arcs", content=envelope(crate), headers=JSON)


def batch(client, harvest, lines):
    return ok(client.post(f"{harvest}/batch", content=b"\n".join(lines), headers=NDJSON))["results"]


def rows(client, path, **query):
    query = {"page_size": 1000, **query}
    while True:
        page = ok(client.get(path, params=query))
        yield from page["arcs"]
        if not page["next_page_token"]:
            return
        query["page_token"] = page["next_page_token"]


def settled(client, arc_id):
    """The ARC's record, once its sync has ended."""

    def record():
        arc = ok(client.get(f"/v3/arcs/{arc_id}"))
        return arc["sync"]["state"] != "PENDING" and arc

    return wait_until(record, timeout=120)


def git(stack, arc_id, *arguments):
    command = ["git", "--git-dir", stack.git_dir / f"{arc_id}.git", *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.splitlines()
