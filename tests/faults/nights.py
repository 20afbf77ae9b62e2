"""Promise 13: a source is pulled night after night, and no repository passes to another dataset."""

import asyncio
from random import Random

from tests.faults.history import root_of
from tests.faults.rdis import RESTLESS
from tests.sources.restless import Dataset, own_identifiers
from tests.sources.shapes import harvested, html, underscored

_HARVESTED = 6
# Under faults a pull may fail, and is then run again.
_TRIES = 3
# The number of a dataset that has a DOI of its own.
_TO_ERASE = 3


class Nights:
    """Its datasets move, are retitled, share values and vanish. Each is known by its number."""

    def __init__(self, rig, api, website, seed):
        self._rig = rig
        self._api = api
        self._website = website
        self._random = Random(f"{seed}:nights")
        self._datasets = []
        # The first dataset seen in each ARC, by its id. Like a repository, it outlasts a restore.
        self._holders = {}
        self._erased = set()

    async def pass_one(self):
        """The first night takes over what the harvester has sent. In later ones all moves."""
        if self._datasets:
            await self._pull(self._shuffled())
            return
        pages = await self._harvest()
        harvesters = set(await self._look())
        await self._pull(pages)
        if surplus := self._holders.keys() - harvesters:
            self._note(f"the first pull made {len(surplus)} ARCs beside the harvester's")

    async def erase_one(self):
        """The source goes on listing it, at other addresses and under other titles."""
        self._erased.add(_TO_ERASE)
        for arc_id, number in self._holders.items():
            if number == _TO_ERASE:
                await self._api.send("DELETE", f"/v3/arcs/{arc_id}?reason=On+request")

    async def check(self):
        for arc_id in self._holders:
            crates = await asyncio.to_thread(self._rig.repositories.crates, arc_id)
            if len(numbers := {_number_in(crate) for crate in crates}) > 1:
                self._note(f"the repository {arc_id[:12]} has held the datasets {sorted(numbers)}")

    async def _harvest(self):
        api, pages = self._api, {}
        key = {"idempotency-key": RESTLESS}
        reply = await api.send("POST", "/v3/harvests", {"rdi": RESTLESS}, headers=key)
        harvest = f"/v3/harvests/{reply.json['harvest_id']}"
        for number in range(_HARVESTED):
            choices = own_identifiers(number)
            pages[f"p{number}"] = one = self._new(choices[number % len(choices)])
            [identifier] = one.own or [underscored(self._website, f"p{number}")]
            fields = {"description": one.description, "version": str(number)}
            crate = harvested(
                identifier, one.title, page=f"{self._website.url}/p{number}", **fields
            )
            await api.send("POST", f"{harvest}/arcs", b'{"arc": %s}' % crate)
        await api.send("POST", f"{harvest}/complete")
        return pages

    def _new(self, own):
        self._datasets.append(Dataset(len(self._datasets), self._random, own))
        return self._datasets[-1]

    def _shuffled(self):
        """One dataset is away, and a new one with no identifier is where the last new one was."""
        away = self._random.choice(self._datasets[_TO_ERASE + 1 :])
        listed = [one for one in self._datasets if one is not away]
        self._random.shuffle(listed)
        for one in listed:
            one.edit()
        return {f"p{place}": one for place, one in enumerate(listed)} | {"latest": self._new([])}

    async def _pull(self, pages):
        self._website.pages = {f"/{path}": html(one.record) for path, one in pages.items()}
        self._website.list(*(f"/{path}" for path in pages))
        wanted = {one.number for one in pages.values()} - self._erased
        for _ in range(_TRIES):
            await self._rig.pull(self._website, RESTLESS, "--wait")
            if not (lacking := wanted - set((await self._look()).values())):
                return
        self._note(f"the datasets {sorted(lacking)} were pulled, and are in no ARC")

    async def _look(self):
        """The dataset that each ARC holds now."""
        held = {}
        for row in await self._api.rows(f"/v3/arcs?rdi={RESTLESS}"):
            reply = await self._api.send("GET", f"/v3/arcs/{row['arc_id']}/crate")
            held[row["arc_id"]] = number = _number_in(reply.json)
            if (first := self._holders.setdefault(row["arc_id"], number)) != number:
                self._note(f"{row['identifier']} has passed from dataset {first} to {number}")
            if number in self._erased:
                self._api.history.note(12, f"an erased dataset is back as {row['identifier']}")
        return held

    def _note(self, text):
        self._api.history.note(13, text)


def _number_in(crate):
    return int(root_of(crate)["version"])
