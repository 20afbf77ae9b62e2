"""A stack whose RDIs can be made public, and a plain reader of OAI-PMH."""

import contextlib
import json
import time
import uuid

from lxml import etree

from arcdock.kernel.ids import arc_id_of
from tests.crate.samples import crate_bytes
from tests.e2e.api import batch, ok, open_harvest
from tests.outputs.records import FULL
from tests.support.stacks import running
from tests.support.waiting import wait_until

OAI = "{http://www.openarchives.org/OAI/2.0/}"
DELETED = "deleted"


class Site:
    def __init__(self, stack, file, public, operator, anyone):
        self.stack, self.operator, self.anyone = stack, operator, anyone
        self._file, self._public = file, public
        self._unused = iter(list(public))

    def new_rdi(self):
        """It is public from the start, since an edit of the RDIs file takes seconds to count."""
        return next(self._unused)

    def set_public(self, **rdis):
        """Returns once each replica has taken it up."""
        self._public |= rdis
        _describe(self._file, self._public)
        for name, is_public in rdis.items():
            expected, path = {200 if is_public else 404}, f"/public/rdis/{name}"
            wait_until(lambda: {self.anyone.get(path).status_code for _ in range(6)} == expected)  # noqa: B023

    def send(self, rdi, crates, **fields):
        harvest = open_harvest(self.operator, rdi, **fields)
        batch(self.operator, harvest, crates)
        ok(self.operator.post(f"{harvest}/complete"))
        return harvest

    def erase(self, rdi, identifier):
        path = f"/v3/arcs/{arc_id_of(identifier, rdi)}"
        ok(self.operator.delete(path, params={"reason": "Consent withdrawn"}))

    def page(self, rdi, identifier, suffix="", **options):
        return self.anyone.get(f"/public/arcs/{arc_id_of(identifier, rdi)}{suffix}", **options)

    def oai(self, verb, **arguments):
        arguments = {name.rstrip("_"): value for name, value in arguments.items() if value}
        reply = self.anyone.get("/public/oai", params={"verb": verb, **arguments})
        assert reply.status_code == 200, reply.text
        return etree.fromstring(reply.content)

    def pages(self, prefix="oai_dc", **arguments):
        yield (page := self.oai("ListRecords", metadataPrefix=prefix, **arguments))
        while token := page.findtext(f".//{OAI}resumptionToken"):
            yield (page := self.oai("ListRecords", resumptionToken=token))


class Harvester:
    """It always asks from the responseDate of the last reply that it got."""

    def __init__(self, site, rdi, prefix="oai_dc"):
        self.titles, self.since = {}, None
        self._site, self._rdi, self._prefix = site, rdi, prefix

    def visit(self):
        """The titles of the records that it then holds."""
        for page in self._site.pages(self._prefix, set=self._rdi, from_=self.since):
            self.titles |= titles_in(page)
            self.since = page.findtext(f"{OAI}responseDate")
        return sorted(title for title in self.titles.values() if title != DELETED)


def titles_in(page):
    """By the ids of the ARCs."""
    return {
        record[0].findtext(f"{OAI}identifier").rpartition(":")[2]: record[0].get("status")
        or record.findtext(".//{*}title")
        for record in page.iter(f"{OAI}record")
    }


def error_in(page):
    return next((error.get("code") for error in page.iter(f"{OAI}error")), None)


def next_second():
    """Datestamps have no finer grain, so a `from` also finds what changed in its own second."""
    time.sleep(1.01 - time.time() % 1)


def named(*titles, **fields):
    """A crate for each title. Its first word is the identifier."""
    return [crate_bytes(title.split()[0], name=title, **fields) for title in titles]


def full_crate(identifier="full", **fields):
    doi = {"sameAs": FULL["identifier"]}
    return crate_bytes(
        identifier, **{k: v for k, v in FULL.items() if k != "identifier"} | doi | fields
    )


@contextlib.contextmanager
def running_site(folder, *, tls=True, settings=None, **options):
    """Besides those of `new_rdi`, it has the private RDIs `private`, `later` and `copy-0` to 2."""
    public = {f"rdi.{uuid.uuid4().hex[:8]}": True for _ in range(20)}
    public |= dict.fromkeys(["private", "later", "copy-0", "copy-1", "copy-2"], False)
    _describe(file := folder / "rdis.yaml", public)
    settings = {
        "ARCDOCK_RDIS_FILE": str(file),
        "ARCDOCK_PUBLIC_RATE": "10000",
        "ARCDOCK_PUBLIC_EMAIL": "desk@arcdock.example",
        **(settings or {}),
    }
    options = {"sync_workers": 0, "wait_healthy": False, **options}
    with (
        running(folder / "stack", tls=tls, settings=settings, **options) as stack,
        stack.client(stack.certificate("operator", "*") if tls else None) as operator,
        stack.client() as anyone,
    ):
        yield Site(stack, file, public, operator, anyone)


def _describe(file, public):
    rdis = [
        {"name": name, "title": f"The <{name}> bank", "public": on} for name, on in public.items()
    ]
    (new := file.with_suffix(".new")).write_text(json.dumps({"rdis": rdis}))
    new.replace(file)
