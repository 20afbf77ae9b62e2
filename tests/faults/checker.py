"""Judges a history by the promises. It reads only the public API and the repositories."""

import asyncio
import json
import math
import subprocess
import time
from collections import Counter
from itertools import groupby, pairwise
from operator import attrgetter

from tests.faults.history import ABSENT
from tests.faults.traffic import UNCONVERTIBLE

_STATISTICS = {
    "new": "arcs_new",
    "changed": "arcs_updated",
    "unchanged": "arcs_unchanged",
    "missing": "arcs_missing",
    "rejected": "errors",
}
_ACCEPTED = ("new", "changed", "unchanged")


class Repositories:
    """Read with git itself, which arcdock does not use."""

    def __init__(self, folder_of):
        self._folder_of = folder_of

    def has(self, arc_id, commit):
        return self._git(arc_id, "merge-base", "--is-ancestor", commit, "main") is not None

    def log(self, arc_id):
        """The commits of main, oldest first, each with its revision."""
        form = "--format=%H %(trailers:key=Arcdock-Revision,valueonly)"
        words = (self._git(arc_id, "log", "--reverse", form, "main") or "").split()
        return dict(zip(words[::2], map(int, words[1::2]), strict=True))

    def crate(self, arc_id, commit="main"):
        return json.loads(self._git(arc_id, "show", f"{commit}:ro-crate-metadata.json") or "null")

    def crates(self, arc_id):
        return [self.crate(arc_id, commit) for commit in self.log(arc_id)]

    def ledger_knows_removal_of(self, arc_id):
        words = ("-e", arc_id, "--and", "-e", "removed_project")
        return self._git("arcdock-ledger", "grep", *words, "main") is not None

    def _git(self, arc_id, *arguments):
        command = ["git", "--git-dir", str(self._folder_of(arc_id)), *arguments]
        done = subprocess.run(command, capture_output=True, encoding="utf-8")
        return None if done.returncode else done.stdout


async def settle(api, patience):
    """Waits until no sync is pending, or none has ended for `patience` seconds."""
    rdis = {arc.rdi for arc in api.history.arcs.values()}
    fewest, deadline = math.inf, 0
    while True:
        pending = sum([len(await api.rows(f"/v3/arcs?rdi={rdi}&sync=PENDING")) for rdi in rdis])
        if pending < fewest:
            fewest, deadline = pending, time.monotonic() + patience
        if not pending or time.monotonic() > deadline:
            return
        await asyncio.sleep(0.25)


async def check(api, repositories):
    history = api.history
    for arc in history.arcs.values():
        reply = await api.send("GET", f"/v3/arcs/{arc.arc_id}", expect=(200, 404))
        crate = await api.read_back(arc)
        faults = [*wrong_reads(arc), *second_uploads(arc)]
        if reply.status == 200:
            faults += surplus_revisions(arc, reply.json)
            faults += await asyncio.to_thread(list, _in_git(arc, reply.json, crate, repositories))
        for promise, text in dict.fromkeys(faults):
            history.note(promise, f"{arc}: {text}")
    for rdi, harvests in history.harvests.items():
        listed = (await api.send("GET", f"/v3/harvests?rdi={rdi}&limit=1000")).json
        reports = {report["harvest_id"]: report for report in listed}
        if len(listed) != len(harvests):
            history.note(4, f"{rdi} opened {len(harvests)} harvests and has {len(listed)}")
        for harvest in harvests:
            name = harvest.ids[0]
            rows = await api.rows(f"/v3/harvests/{name}/arcs?outcome=") if name in reports else []
            for promise, text in miscounts(harvest, reports.get(name), rows):
                history.note(promise, f"{name}: {text}")


def wrong_reads(arc):
    """A read must show an upload that no acknowledged one had replaced before the read began."""
    for read in arc.reads:
        uploads = [upload for upload in arc.uploads if upload.lost > read.began]
        before = [upload for upload in uploads if upload.acknowledged < read.began]
        if read.version == ABSENT and not before:
            continue
        newest_began = max((upload.began for upload in before), default=-math.inf)
        current = [
            upload
            for upload in uploads
            if upload.began < read.ended and upload.acknowledged >= newest_began
        ]
        shown = [upload for upload in current if upload.version == read.version]
        if not shown:
            allowed = sorted({upload.version for upload in current})
            yield 1, f"a read gave version {read.version}, not one of {allowed}"
        elif all(upload.refused for upload in shown):
            yield 9, f"a read gave version {read.version}, which was answered 409"
        elif all(upload.refused or upload.given_up < newest_began for upload in shown):
            yield 8, f"version {read.version} was given up, and then replaced a later one"


def second_uploads(arc):
    """Of an ARC's uploads into one harvest, one at most gets 200, and that one stays."""
    taken = [upload.version for upload in arc.kept if upload.outcome] if arc.sent_twice else []
    if taken and taken != [arc.reads[-1].version]:
        yield 7, f"versions {taken} got 200 in one harvest, and {arc.reads[-1].version} stayed"


def surplus_revisions(arc, record):
    """The revision must count the changes of content, however often each was sent."""
    creations = {upload.harvest_id or id(upload) for upload in arc.kept if upload.outcome == "new"}
    events = Counter(event["type"] for event in record["events"])
    if len(creations) > 1 or events["ARC_CREATED"] > 1:
        yield 4, "it was created more than once"
    if arc.raced:
        return
    possible = {(None, 0)}
    for version, uploads in groupby(arc.kept, lambda upload: upload.version):
        applied = {(version, revision + (version != old)) for old, revision in possible}
        possible = applied if any(upload.outcome for upload in uploads) else possible | applied
    # A change after a restore continues above the revisions that git has of the lost uploads.
    skipped = range(sum(_is_changed_since(arc, upload.lost) for upload in arc.lost) + 1)
    revisions = sorted({revision + more for _, revision in possible for more in skipped})
    if record["revision"] not in revisions:
        yield 4, f"it has revision {record['revision']}, not one of {revisions}"


def _is_changed_since(arc, moment):
    return any(_is_change(arc, upload) for upload in arc.kept if upload.began > moment)


def _is_change(arc, upload):
    """A repeated upload is told `unchanged` even if its first attempt changed the ARC."""
    earlier = [one for one in arc.kept if one.outcome and one.acknowledged < upload.began]
    is_other = not earlier or max(earlier, key=attrgetter("began")).version != upload.version
    return upload.outcome in ("new", "changed") or bool(upload.outcome and is_other)


def is_left_behind(arc, record, log):
    """Git has what a restore took from the ARC, which says so and has not been changed since."""
    sync = record["sync"]
    says_so = sync["state"] == "FAILED" and "restore" in sync["error"]
    is_ahead = bool(arc.lost) and max(log.values(), default=0) >= record["revision"]
    return says_so and is_ahead and not _is_changed_since(arc, arc.lost[-1].lost)


def wrong_order(arc, revisions):
    """Content that a restore took may be sent again in other bytes, and get the same number."""
    resent = {upload.version for upload in arc.lost} & {upload.version for upload in arc.kept}
    excused = len({upload.lost for upload in arc.lost if upload.version in resent})
    for older, newer in pairwise(revisions):
        if newer == older and excused:
            excused -= 1
        elif newer <= older:
            yield 3 if newer < older else 4, f"git has revision {newer} after revision {older}"


def _in_git(arc, record, crate, repositories):
    sync, log = record["sync"], repositories.log(arc.arc_id)
    yield from wrong_order(arc, log.values())
    claims = arc.claims | ({sync["commit"]: sync["revision"]} if sync["commit"] else {})
    for commit, revision in claims.items():
        if log.get(commit) != revision:
            yield 3, f"revision {revision} was called synced at {commit}, and is not there"
    if is_left_behind(arc, record, log):
        return
    if arc.reads[-1].version == UNCONVERTIBLE:
        if sync["state"] != "FAILED" or "@context" not in sync["error"]:
            yield 2, f"it cannot be converted, yet is {sync['state']} ({sync['error']})"
    elif sync["state"] != "SYNCED":
        yield 2, f"it is {sync['state']} ({sync['error']})"
    elif list(log.items())[-1:] != [(sync["commit"], record["revision"])]:
        yield 2, f"git does not end with revision {record['revision']} at {sync['commit']}"
    elif repositories.crate(arc.arc_id) != json.loads(crate):
        yield 2, "git holds another crate than the store"


def miscounts(harvest, report, rows):
    if len(set(harvest.ids)) > 1:
        yield 4, "one key opened two harvests"
    if report is None or report["status"] != "COMPLETED":
        yield 5, "it is gone, or has not ended"
        return
    statistics = report["statistics"]
    if any(ending.get("statistics") != statistics for ending in harvest.endings):
        yield 4, "ending it again gave other counts"
    accepted = [row for row in rows if row["outcome"] in _ACCEPTED]
    counted = {row["identifier"]: row["outcome"] for row in accepted}
    for identifier, outcome in harvest.acknowledged.items():
        if counted.get(identifier) != outcome:
            yield 5, f"{identifier} was told {outcome}, and counts as {counted.get(identifier)}"
    if len(accepted) != len(counted) or counted.keys() - harvest.sent:
        yield 4, "it counts an ARC twice, or one that was not sent"
    if statistics["errors"] > harvest.invalid_sent:
        yield 4, f"it counts too many errors: {report['errors']}"
    if statistics["errors"] < harvest.invalid_refused:
        yield 5, "it does not count a refused upload"
    outcomes = Counter(row["outcome"] for row in rows)
    wanted = {name: outcomes[outcome] for outcome, name in _STATISTICS.items()}
    if statistics | wanted | {"arcs_submitted": len(accepted)} != statistics:
        yield 5, f"its statistics {statistics} differ from its rows {dict(outcomes)}"
