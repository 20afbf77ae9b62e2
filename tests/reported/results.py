"""What becomes of a folder under `records`: its ARCs, their catalog entries, and what search finds.

Each folder has the shape of a public bug report or of a real record. Its `expected.txt` gives the
right result in words.
"""

import json
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from arcdock.sources.site import Site
from tests.dataset.mapped import Mapped
from tests.e2e.api import ok, rows, upload
from tests.sources.pulling import Puller
from tests.sources.website import Answer

RECORDS = Path(__file__).parent / "records"
_KINDS = {
    "GetRecords.xml": "csw",
    "ListRecords.xml": "oai-pmh",
    "catalog.ttl": "dcat",
    "catalog.rdf": "dcat",
}


class Arc(Mapped):
    """A crate, with its workbooks (`row`, `text`, `notes`, `arc.files`) and its catalog `entry`."""

    def __init__(self, crate):
        self.crate = crate

    @property
    def root(self):
        return next(node for node in json.loads(self.crate)["@graph"] if node["@id"] == "./")


class _Files(dict):
    """A website's pages. A protocol's request is answered by the file that has its name."""

    def __init__(self, folder):
        self._folder = folder

    def get(self, target, default):
        parts = urlsplit(target)
        query = parse_qs(parts.query)
        request = query.get("verb") or query.get("request")
        file = self._folder / (f"{request[0]}.xml" if request else parts.path.lstrip("/"))
        return Answer(file.read_bytes()) if file.is_file() else default


async def pull(website, name, file=None):
    """Pulls a folder, or one file of it, with no stack. Gives the Puller."""
    folder = RECORDS / name
    names = sorted(one.name for one in folder.iterdir() if one.name != "expected.txt")
    file = file or names[-1]
    website.pages = _Files(folder)
    site = Site.of(f"{website.url}/{file}", kind=_KINDS.get(file, "web"), rate=1000)
    return await Puller(website)(site)


async def pulled(website, name):
    """The ARCs of a folder that is pulled without a failure, by their titles."""
    puller = await pull(website, name)
    assert puller.failures == []
    return sorted(map(Arc, puller.stored.values()), key=lambda arc: arc.root.get("name", ""))


def sent(name, file="crate.json"):
    """The ARC of a folder that holds a crate."""
    return Arc((RECORDS / name / file).read_bytes())


def is_found(stack, rdi, arc, **query):
    """Uploads the ARC, and searches by `q`, `bbox`, `period` or `lacks`."""
    with stack.client() as api:
        arc_id = ok(upload(api, rdi, arc.crate))["arc_id"]
        return arc_id in [row["arc_id"] for row in rows(api, "/v3/arcs", rdi=rdi, **query)]
