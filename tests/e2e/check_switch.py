"""Plays the move from the peer, with the commands of docs/moving-from-the-peer.md."""

import asyncio
import io
import json
import os
import re
import subprocess
import sys
from pathlib import Path
from urllib.parse import quote

import openpyxl
from middleware.api_client import ApiClient, Config
from pydantic import SecretStr

from arcdock.kernel.ids import arc_id_of
from tests.cli.test_import_peer import EARLY, HARVEST, LATE, arc_document
from tests.crate.samples import arctrl_crate
from tests.gitsync.clones import Clone, git, login
from tests.gitsync.gitlab_stand_in.rest import GROUP, GROUP_ID
from tests.gitsync.gitlab_stand_in.server import running_gitlab
from tests.gitsync.samples import WORKBOOK
from tests.sources.shapes import html, simple
from tests.sources.website import serving
from tests.support.proxies import behind_proxy
from tests.support.stacks import running
from tests.support.waiting import wait_until

MANUAL = Path(__file__).resolve().parents[2] / "docs/moving-from-the-peer.md"
RDI = "edal"
COMMENTS = {"RDI": RDI, "RDI Description": "Plant data", "RDI URL": "https://edal.example.org"}
TITLES = {"wheat": "Wheat yields", "barley": "Gerste auf Böden", "oats": "Oat genomes"}


def harvested(website, page, night):
    """As FAIRagro's harvester makes it: named after its page, and with that night's stamp."""
    url = f"{website.url}/{page}"
    return arctrl_crate(
        f"127_0_0_1_{website.server_port}_{page}",
        {"@id": f"URI={url}", "@type": "URI", "name": url},
        {"@id": "#keywords", "@type": "Comment", "name": "Keywords", "text": page},
        name=TITLES[page],
        description=f"Ten plots of {page}.",
        datePublished="2024-03-01",
        sdDatePublished=f"2026-11-{night}T02:00:22.0675010",
        # arctrl writes a single comment without a list, and the peer then makes one.
        comment={"@id": "#keywords"},
    )


def identifier_of(crate):
    return crate["@graph"][1]["identifier"]


def as_the_peer_stores(crate):
    nodes = [
        {
            "@id": f"#Comment_{name.replace(' ', '_')}",
            "@type": "Comment",
            "name": name,
            "text": text,
        }
        for name, text in COMMENTS.items()
    ]
    root = crate["@graph"][1]
    root["comment"] = [root["comment"], *({"@id": node["@id"]} for node in nodes)]
    crate["@graph"] += nodes
    return arc_document(RDI, identifier_of(crate)) | {"arc_content": crate}


class Host:
    """GitLab, with the projects and the catalog repository as the peer has left them."""

    def __init__(self, gitlab, folder, arc_ids):
        self._gitlab, self._folder, self.arc_ids = gitlab, folder, arc_ids
        for path in (*arc_ids, "catalogs"):
            fields = {"namespace_id": GROUP_ID, "path": path, "name": path}
            gitlab.rest.answer("POST", "projects", fields)
        for arc_id in arc_ids:
            self.commit_as_the_peer(arc_id)
        self.clone("catalogs").commit({f"{RDI}.json": b"[]", "other.json": b"[]"}).push()
        self.catalog_url = f"{gitlab.url}/another/catalogs.git"
        gitlab.rest.move(gitlab.project_of("catalogs"), namespace="another")

    def clone(self, path):
        env = login(SecretStr(self._gitlab.token), self._gitlab.ca_file)
        return Clone(f"{self._gitlab.url}/{GROUP}/{path}.git", self._folder, env)

    def commit_as_the_peer(self, arc_id):
        clone = self.clone(arc_id)
        files = dict.fromkeys(clone.files) | {WORKBOOK: b"the peer's"}
        clone.commit(files, f"Update ARC {arc_id}").push()

    def commits(self):
        """Their number in each ARC's repository."""
        count = ("rev-list", "--count", "main")
        return [int(git(self._gitlab.repository_of(one), *count)) for one in self.arc_ids]

    def comments(self):
        for arc_id in self.arc_ids:
            book = openpyxl.load_workbook(io.BytesIO(self.clone(arc_id).files[WORKBOOK]))
            rows = {row[0]: row[1] for row in book.active.iter_rows(values_only=True)}
            yield {name: rows.get(f"Comment[{name}]") for name in COMMENTS}

    def catalog(self):
        text = git(self._gitlab.repository_of("catalogs"), "show", f"main:{RDI}.json")
        return json.loads(text)


class Manual:
    """Runs the page's blocks of commands, one after another."""

    def __init__(self, folder, variables):
        exports, *self.blocks = re.findall(r"```sh\n(.*?)```", MANUAL.read_text(), re.DOTALL)
        assert set(re.findall(r"(\w+)=", exports)) == variables.keys() - {"ARCDOCK_CACERT"}
        path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
        self._env = {"PATH": path, "HOME": str(folder), "COLUMNS": "200", **variables}

    def run(self, expected):
        block = self.blocks.pop(0)
        assert expected in block
        done = subprocess.run(["sh", "-ec", block], env=self._env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout


async def harvest(front, crates):
    async def each():
        for crate in crates:
            yield crate

    pair = front.stack.certificate("harvester", RDI)
    config = Config(
        api_url=front.url,
        client_cert_path=pair.certificate,
        client_key_path=pair.key,
        ca_cert_path=front.stack.tls_dir / "ca.crt",
    )
    async with ApiClient(config) as client:
        return (await client.harvest_arcs(RDI, each())).statistics


def test_the_switch(tmp_path):
    with serving() as website, running_gitlab(tmp_path / "gitlab") as gitlab:
        for page, title in TITLES.items():
            dataset = simple(f"10.5072/{page}", name=title, description=f"Ten plots of {page}.")
            website.pages[f"/{page}"] = html(dataset)
        website.list(*(f"/{page}" for page in TITLES))
        documents = [as_the_peer_stores(harvested(website, page, 10)) for page in TITLES]
        ids = [arc_id_of(identifier_of(one["arc_content"]), RDI) for one in documents]
        host = Host(gitlab, tmp_path, ids)
        rdi = {"name": RDI, "description": COMMENTS["RDI Description"], "url": COMMENTS["RDI URL"]}
        (rdis := tmp_path / "rdis.yaml").write_text(json.dumps({"rdis": [rdi]}))
        settings = gitlab.settings | {
            "ARCDOCK_RDIS_FILE": str(rdis),
            "ARCDOCK_CATALOG_GIT_URL": host.catalog_url,
            "ARCDOCK_CATALOG_GIT_TOKEN": gitlab.token,
            "ARCDOCK_CATALOG_GIT_CA_FILE": str(gitlab.ca_file),
            "ARCDOCK_CATALOG_SECONDS": "0.2",
        }
        with (
            running(tmp_path / "stack", tls=True, settings=settings) as stack,
            behind_proxy(stack) as front,
            front.client(stack.certificate("operator", "*")) as api,
            stack.couch_client() as couch,
        ):
            last = {"_id": HARVEST, "type": "harvest", "rdi": RDI, "status": "COMPLETED"}
            documents.append(last | {"started_at": EARLY, "completed_at": LATE})
            couch.put("peer").raise_for_status()
            couch.post("peer/_bulk_docs", json={"docs": documents}).raise_for_status()
            before = couch.get("peer").json()["update_seq"]

            _play(Manual(tmp_path, _variables(front, website)), host, front, api, website)

            assert couch.get("peer").json()["update_seq"] == before
            assert len(gitlab.rest.projects) == len(TITLES) + 1


def _variables(front, website):
    stack = front.stack
    operator = stack.certificate("operator", "*")
    couchdb = stack.couchdb_url.rstrip("/").replace("://", f"://{quote(stack.couchdb_user)}@")
    return {
        "ARCDOCK_URL": front.url,
        "ARCDOCK_CERT": str(operator.certificate),
        "ARCDOCK_KEY": str(operator.key),
        "ARCDOCK_CACERT": str(stack.tls_dir / "ca.crt"),
        "PEER_DATABASE": f"{couchdb}/peer",
        "ARCDOCK_PEER_PASSWORD": stack.couchdb_password,
        "RDI": RDI,
        "SOURCE": website.sitemap,
        "KIND": "web",
    }


def _play(manual, host, front, api, website):
    def states():
        return [arc["sync"]["state"] for arc in api.get("/v3/arcs").json()["arcs"]]

    def night(number, *edited):
        crates = [harvested(website, page, number) for page in TITLES]
        for place in edited:
            crates[place]["@graph"][1]["name"] += ", revised"
        counts = asyncio.run(harvest(front, crates))
        return counts.arcs_new, counts.arcs_updated, counts.arcs_unchanged, counts.arcs_missing

    assert (host.commits(), host.catalog()) == ([1, 1, 1], [])
    manual.run("import-peer")
    assert (states(), host.commits()) == (["UNVERIFIED"] * 3, [1, 1, 1])
    assert {one["name"] for one in wait_until(host.catalog)} == set(TITLES.values())

    manual.run("resync")
    wait_until(lambda: states() == ["SYNCED"] * 3)
    manual.run("audit")
    assert (host.commits(), list(host.comments())) == ([2, 2, 2], [COMMENTS] * 3)

    assert night(11) == (0, 0, 3, 0)
    assert "3 unchanged" in manual.run("harvests show")
    assert (states(), host.commits()) == (["SYNCED"] * 3, [2, 2, 2])

    # Back at the peer for a night, which changes one ARC. Then arcdock takes over again.
    host.commit_as_the_peer(host.arc_ids[0])
    assert night(12, 0) == (0, 1, 2, 0)
    wait_until(lambda: states() == ["SYNCED"] * 3)
    assert (host.commits(), list(host.comments())) == ([4, 2, 2], [COMMENTS] * 3)

    assert re.search(r"(?i)adopt\D*3|3\D*adopt", manual.run("--dry-run"))
    manual.run("--wait")
    assert (states(), host.commits()) == (["SYNCED"] * 3, [5, 3, 3])
    assert list(host.comments()) == [COMMENTS] * 3
    wait_until(lambda: all("10.5072/" in str(one["identifier"]) for one in host.catalog()))
    assert host.clone("catalogs").files["other.json"] == b"[]"
    assert manual.blocks == []
