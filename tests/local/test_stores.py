import base64
import json
import random
import socket
import uuid

import httpx


def test_couchdb_gives_back_what_it_was_given(couchdb):
    """Under its default compression, conda-forge's build does not."""
    generator = random.Random(1)
    texts = ["abc" * 200] + [
        "".join(generator.choices("abcä€", k=generator.randint(1, 20))) * generator.randint(1, 900)
        for _ in range(50)
    ]
    documents = [
        {
            "_id": f"{number:03}",
            "x": text,
            "_attachments": {"a": {"data": base64.b64encode(text.encode()).decode()}},
        }
        for number, text in enumerate(texts)
    ]
    database = f"/test-{uuid.uuid4().hex}"
    with couchdb.couch_client() as client:
        client.put(database).raise_for_status()
        client.post(f"{database}/_bulk_docs", json={"docs": documents}).raise_for_status()
        rows = client.get(f"{database}/_all_docs?include_docs=true&attachments=true").json()["rows"]
    assert [row["doc"]["x"] for row in rows] == texts
    attached = [base64.b64decode(row["doc"]["_attachments"]["a"]["data"]).decode() for row in rows]
    assert attached == texts


def test_couchdb_needs_the_password(couchdb):
    for path in ("/", "/_all_dbs", "/_users"):
        assert httpx.get(couchdb.couchdb_url + path, trust_env=False).status_code == 401


def test_nats_needs_the_token(nats):
    def answer_to(token):
        with socket.create_connection(("127.0.0.1", nats["nats"].port)) as connection:
            lines = connection.makefile("rb")
            lines.readline()
            connection.sendall(b"CONNECT %b\r\n" % json.dumps({"auth_token": token}).encode())
            return lines.readline()

    assert answer_to(nats.nats_token).startswith(b"+OK")
    assert answer_to("").startswith(b"-ERR")
