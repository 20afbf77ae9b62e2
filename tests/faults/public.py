"""Promises 15 and 16: a harvester misses no change, and nothing private is ever public."""

import asyncio
from urllib.parse import urlencode

from lxml import etree

from tests.crate.samples import crate
from tests.faults.history import arc_id_of, root_of
from tests.faults.rdis import CLOSED, OPEN, PUBLIC, SECRET

_OAI = "{http://www.openarchives.org/OAI/2.0/}"
# These are in each e-mail address and each telephone number.
_MAILBOX, _NUMBER = "zzmailbox", "555904170386"
_MARKERS = {
    SECRET: "a private text",
    _MAILBOX: "an e-mail address",
    _NUMBER: "a telephone number",
    arc_id_of("contact", CLOSED): "a private ARC's id",
}
_TITLE, _CONTACT = "Open to all", "Write to"


class Harvester:
    """It always asks `from` the responseDate of its last visit."""

    def __init__(self, api):
        self._api = api
        self._since = {}
        self._records = {}

    async def run(self, rounds):
        async for _ in rounds.of("oai-pmh", 0.7):
            await self._visit()

    async def _visit(self):
        arguments, began = {"metadataPrefix": "oai_dc", **self._since}, None
        while arguments:
            path = f"/public/oai?verb=ListRecords&{urlencode(arguments)}"
            page = etree.fromstring(await _read(self._api, path))
            began = began or page.findtext(f"{_OAI}responseDate")
            for error in page.iter(f"{_OAI}error"):
                if error.get("code") != "noRecordsMatch":
                    self._api.history.note(0, f"{path} gave {error.get('code')}")
            for record in page.iter(f"{_OAI}record"):
                arc_id = record.findtext(f".//{_OAI}identifier").rpartition(":")[2]
                texts = _texts(record.findtext(".//{*}title"), record.findtext(".//{*}description"))
                self._records[arc_id] = None if record[0].get("status") == "deleted" else texts
            token = page.findtext(f".//{_OAI}resumptionToken")
            arguments = token and {"resumptionToken": token}
        self._since = {"from": began}

    async def _see_an_edit(self):
        """The traffic may happen to edit no dataset that the harvester already has."""
        for title in ("Before the edit", "After the edit"):
            body = {"rdi": OPEN, "arc": crate("edited", name=title)}
            await self._api.send("POST", "/v3/arcs", body)
            await self._visit()
            await asyncio.sleep(1)  # `from` includes its own second, and would bring it again.
            await self._visit()

    async def check(self, lost):
        """A restored store cannot call deleted the ARCs that it has `lost` and knows nothing of."""
        await self._see_an_edit()
        public = {}
        for rdi in PUBLIC:
            for row in await self._api.rows(f"/v3/arcs?rdi={rdi}&status=ACTIVE"):
                reply = await self._api.send("GET", f"/v3/arcs/{row['arc_id']}/crate")
                root = root_of(reply.json)
                public[row["arc_id"]] = _texts(root["name"], root.get("description"))
        for arc_id in public.keys() | self._records.keys() - lost:
            if (held := self._records.get(arc_id)) != public.get(arc_id):
                text = f"the harvester has {held} for {arc_id[:12]}, not {public.get(arc_id)}"
                self._api.history.note(15, text)


class Crawler:
    """Reads all public pages of a public RDI, and tries those of a private one."""

    def __init__(self, api):
        self._api = api
        self._paths = {"/sitemap.xml": 200, "/robots.txt": 200}
        self._paths |= {f"/public/oai?verb={verb}": 200 for verb in ("Identify", "ListSets")}
        for rdi, status in ((OPEN, 200), (CLOSED, 404)):
            arc, page = f"/public/arcs/{arc_id_of('contact', rdi)}", f"/public/rdis/{rdi}"
            pages = [arc, f"{arc}.json", f"{arc}.xml", page, f"{page}.json", f"{page}.ttl"]
            self._paths |= dict.fromkeys(pages, status)
            for prefix in ("oai_dc", "oai_datacite"):
                self._paths[f"/public/oai?verb=ListRecords&set={rdi}&metadataPrefix={prefix}"] = 200

    async def send_secrets(self):
        for rdi, text in ((OPEN, _TITLE), (CLOSED, SECRET)):
            await self._api.send("POST", "/v3/arcs", {"rdi": rdi, "arc": _crate_with(text)})

    async def run(self, rounds):
        async for _, random in rounds.of("crawl", 0.3):
            await self._get(random.choice(sorted(self._paths)))

    async def check(self):
        for path in self._paths:
            body = await self._get(path)
            is_of_open_arc = OPEN in path or arc_id_of("contact", OPEN) in path
            if is_of_open_arc and _TITLE.encode() not in body:
                self._api.history.note(0, f"{path} does not show the public dataset")

    async def _get(self, path):
        return await _read(self._api, path, self._paths[path])


def _texts(title, description):
    """What follows `_CONTACT` is private, and the crawler checks that it is taken out."""
    return title, description and description.partition(_CONTACT)[0]


async def _read(api, path, status=200):
    body = (await api.send("GET", path, expect=(status,))).body
    for marker, what in _MARKERS.items():
        if marker.encode() in body and marker not in path:
            api.history.note(16, f"{what} shows at {path}")
    return body


def _crate_with(text):
    """`text` is in every field. E-mail addresses and telephone numbers have markers anyway."""
    email, telephone = f"{_MAILBOX}@rdi.example", f"+49 30 {_NUMBER}"
    word = text.replace(" ", "-")
    contact = {"email": email, "telephone": telephone, "faxNumber": telephone}
    institute = {"@id": "#institute", "@type": "Organization", "name": text, **contact}
    person = {"@id": "#person", "@type": "Person", "givenName": text, "familyName": text}
    person |= {"affiliation": {"@id": "#institute"}, **contact}
    root = {
        **dict.fromkeys(("name", "alternateName", "keywords", "license"), text),
        **{role: {"@id": "#person"} for role in ("creator", "contributor", "maintainer")},
        "publisher": {"@id": "#institute"},
        "description": f"{text}. {_CONTACT} {email}, or phone {telephone}",
        "spatialCoverage": text,
        "url": f"https://rdi.example/{word}",
        "datePublished": "2024-05-01",
    }
    return crate("contact", person, institute, **root)
