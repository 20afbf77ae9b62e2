"""Seeded clients. The seed fixes what each sends, though not how they interleave."""

import asyncio
import contextlib
import itertools
import time
from random import Random

from benchmarks.crates import generate
from tests.faults.history import HarvestHistory, Upload
from tests.faults.rdis import ALONE, HURRIED, NIGHTLY

# A crate of this version is accepted, but cannot become an ARC.
UNCONVERTIBLE = 999_999
_INVALID = b'{"@context": "x", "@graph": [{"@id": "not the root"}]}'
_NDJSON = {"content-type": "application/x-ndjson"}
_HARVESTED = 12
_IMPATIENCE = 0.7


def crate_of(identifier, version, serialisation=0):
    """A large crate goes through the spool on disk and the queue for large ones."""
    shape = "tiny" if identifier[-1] in "02468" else "small"
    options = {"identifier": identifier, "revision": version, "serialisation": serialisation}
    crate = generate(shape, 0, one_line=True, **options)
    if version == UNCONVERTIBLE:
        crate = crate.replace(b'"@context":[', b'"@context":[42,')
    return crate[:-1] + b" " * (1 << 20) + b"}" if identifier.startswith("large") else crate


class Traffic:
    def __init__(self, api, rounds, on_claim):
        self._api = api
        self._history = api.history
        self._rounds = rounds
        self._on_claim = on_claim
        self.large = self._history.arc(ALONE, "large-0")

    async def run(self):
        async with asyncio.TaskGroup() as clients:
            for name in ("a", "b"):
                clients.create_task(self._edit([f"edited-{name}{n}" for n in range(4)]))
            clients.create_task(self._edit([self.large.identifier], pause=2))
            clients.create_task(self._send_once())
            clients.create_task(self._race())
            clients.create_task(self._race_into_one_harvest())
            clients.create_task(self._give_up())
            clients.create_task(self._watch())
            for rdi in (NIGHTLY, HURRIED):
                clients.create_task(self._harvest_again_and_again(rdi))

    async def upload(self, identifier, version, serialisation=0, *, into=None, **traits):
        """`into` is the id of a harvest from `open_partial_harvest`. Cancelling gives it up."""
        arc = self._history.arc(ALONE, identifier, **traits)
        crate, upload = self._begin(arc, version, serialisation, into)
        body = b'{"rdi": "%s", "arc": %s}' % (ALONE.encode(), crate)
        path, expect = (f"/v3/harvests/{into}/arcs", (200, 409)) if into else ("/v3/arcs", (200,))
        try:
            _record(upload, await self._api.send("POST", path, body, expect=expect))
        except asyncio.CancelledError:
            upload.given_up = time.monotonic()
            raise
        return arc

    async def upload_again(self, identifier, version, harvest_id):
        """One of several uploads of an ARC into one harvest."""
        await self.upload(identifier, version, into=harvest_id, raced=True, sent_twice=True)

    async def open_partial_harvest(self):
        """It has no Idempotency-Key, and its report is not checked."""
        reply = await self._api.send("POST", "/v3/harvests", {"rdi": ALONE, "partial": True})
        return reply.json["harvest_id"]

    def _begin(self, arc, version, serialisation, harvest_id):
        crate = crate_of(arc.identifier, version, serialisation)
        arc.digests.add(hash(crate))
        arc.uploads.append(Upload(version, harvest_id, digest=hash(crate)))
        return crate, arc.uploads[-1]

    async def _edit(self, identifiers, pause=0.25):
        """Edits, repeats, and goes A, B, A, always reading back what was acknowledged."""
        current, fresh = dict.fromkeys(identifiers, 0), itertools.count(1)
        async for number, random in self._rounds.of(identifiers[0], pause):
            identifier = identifiers[number % len(identifiers)]
            old, new = current[identifier], next(fresh)
            steps = [[new], [old], [new, old], [new, next(fresh), next(fresh)]]
            [versions] = random.choices([*steps, [UNCONVERTIBLE]], weights=(4, 2, 3, 1, 1))
            for version in versions:
                arc = await self.upload(identifier, version, number)
                await self._api.read_back(arc)
            current[identifier] = versions[-1]

    async def _send_once(self):
        """No later upload helps these into git. Some are sent ten times at once."""
        async for number, random in self._rounds.of("once", 0.3):
            copies = 10 if random.random() < 0.3 else 1
            await asyncio.gather(*(self.upload(f"once-{2 * number}", 0) for _ in range(copies)))

    async def _race(self):
        async for number, _ in self._rounds.of("race", 0.4):
            identifier, versions = f"raced-{number // 2 * 2}", range(4 * number, 4 * number + 4)
            arcs = await asyncio.gather(*(self.upload(identifier, v, raced=True) for v in versions))
            await self._api.read_back(arcs[0])

    async def _race_into_one_harvest(self):
        async for number, _ in self._rounds.of("twice", 1):
            if not number:  # Within a round, so that each backup has this harvest.
                harvest_id = await self.open_partial_harvest()
            name = f"twice-{2 * number}"
            await asyncio.gather(*(self.upload_again(name, v, harvest_id) for v in range(4)))

    async def _give_up(self):
        """Hangs up on an upload that takes long, and sends newer content, which must stay."""
        async for number, _ in self._rounds.of("impatient", 0.6):
            if not number:
                harvest_id = await self.open_partial_harvest()
            for version in range(3):
                into = harvest_id if number % 2 and not version else None
                with contextlib.suppress(TimeoutError):
                    async with asyncio.timeout(_IMPATIENCE):
                        await self.upload(f"impatient-{2 * number}", version, into=into, raced=True)
                    break

    async def _watch(self):
        """Looks into the repository as soon as the API names a commit."""
        async for _ in self._rounds.of("watch", 0.4):
            for row in await self._api.rows(f"/v3/arcs?rdi={ALONE}"):
                arc, sync = self._history.arcs[row["arc_id"]], row["sync"]
                if sync["commit"] and sync["commit"] not in arc.claims:
                    arc.claims[sync["commit"]] = sync["revision"]
                    if not await asyncio.to_thread(self._on_claim, arc.arc_id, sync["commit"]):
                        text = f"{arc} was called synced at {sync['commit']}, which was not in git"
                        self._history.note(3, text)

    async def _harvest_again_and_again(self, rdi):
        versions = {f"harvested-{2 * number}": 0 for number in range(_HARVESTED)}
        async for number, random in self._rounds.of(rdi, 0.5):
            for identifier in random.sample(sorted(versions), 2):
                versions[identifier] = number
            sent = dict(random.sample(sorted(versions.items()), _HARVESTED - random.randint(0, 2)))
            await self._harvest(rdi, number, sent, Random(random.random()))

    async def _harvest(self, rdi, number, versions, random):
        """The hurried RDI ends its harvests while uploads are still under way."""
        harvest = HarvestHistory(rdi)
        self._history.harvests[rdi].append(harvest)
        key = {"idempotency-key": f"{rdi}-{number}"}
        openings = (self._api.send("POST", "/v3/harvests", {"rdi": rdi}, headers=key) for _ in "12")
        harvest.ids += [reply.json["harvest_id"] for reply in await asyncio.gather(*openings)]
        entries = list(versions.items())
        work = [self._harvest_batch(harvest, entries[:4], number)]
        singles = entries[4:] + random.sample(entries, 2)
        work += [self._harvest_one(harvest, *entry, number) for entry in singles]
        if random.random() < 0.3:
            work.append(self._harvest_invalid(harvest))
        uploads = asyncio.gather(*(_after(random.uniform(0, 0.4), each) for each in work))
        await (asyncio.sleep(random.uniform(0.1, 0.3)) if rdi == HURRIED else uploads)
        await asyncio.gather(uploads, self._end(harvest), self._end(harvest))
        for identifier in harvest.sent - harvest.acknowledged.keys():
            await self._api.read_back(self._history.arc(rdi, identifier))

    async def _end(self, harvest):
        reply = await self._api.send("POST", f"/v3/harvests/{harvest.ids[0]}/complete")
        harvest.endings.append(reply.json)

    async def _harvest_one(self, harvest, identifier, version, serialisation):
        crate, upload = self._begin_in(harvest, identifier, version, serialisation)
        reply = await self._into(harvest, "arcs", b'{"arc": %s}' % crate)
        _record(upload, reply)
        if upload.outcome:
            harvest.acknowledged[identifier] = upload.outcome

    async def _harvest_batch(self, harvest, entries, serialisation):
        begun = [self._begin_in(harvest, *entry, serialisation) for entry in entries]
        reply = await self._into(harvest, "batch", b"\n".join(c for c, _ in begun), headers=_NDJSON)
        results = reply.json["results"] if reply.status == 200 else [{"outcome": None}] * len(begun)
        for (identifier, _), (_, upload), result in zip(entries, begun, results, strict=True):
            if result["outcome"]:
                upload.acknowledged, upload.outcome = time.monotonic(), result["outcome"]
                harvest.acknowledged[identifier] = upload.outcome
            else:
                upload.refused = not reply.repeated and _is_conflict(reply, result)

    async def _harvest_invalid(self, harvest):
        harvest.invalid_sent = 1
        for _ in "12":
            reply = await self._into(harvest, "arcs", b'{"arc": %s}' % _INVALID, expect=422)
            harvest.invalid_refused |= reply.status == 422 and harvest.rdi == NIGHTLY

    def _begin_in(self, harvest, identifier, version, serialisation):
        harvest.sent.add(identifier)
        arc = self._history.arc(harvest.rdi, identifier)
        return self._begin(arc, version, serialisation, harvest.ids[0])

    async def _into(self, harvest, route, body, expect=200, headers=None):
        allowed = (expect, 409) if harvest.rdi == HURRIED else (expect,)
        path = f"/v3/harvests/{harvest.ids[0]}/{route}"
        return await self._api.send("POST", path, body, expect=allowed, headers=headers)


def _record(upload, reply):
    if reply.status == 200:
        upload.acknowledged, upload.outcome = time.monotonic(), reply.json["outcome"]
        upload.revision = max(event["revision"] for event in reply.json["events"])
    upload.refused = reply.status == 409 and not reply.repeated


def _is_conflict(reply, result):
    if reply.status != 200:
        return reply.status == 409
    return result["error"]["reason"] in ("HARVEST_ENDED", "DUPLICATE_ARC")


async def _after(seconds, work):
    await asyncio.sleep(seconds)
    await work
