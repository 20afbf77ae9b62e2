"""The Python client. Replies are the generated messages; refusals are arcdock.kernel.errors."""

import uuid
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, Self
from urllib.parse import quote

import msgspec
from google.protobuf.message import Message

from arcdock.client.address import DEFAULT_URL
from arcdock.client.backups import Backups
from arcdock.client.batches import Item, embeddable, sent_in_batches
from arcdock.client.replies import reply_of
from arcdock.client.transport import File, Transport
from arcdock.contracts.submission import Ending
from arcdock.kernel.errors import ArcdockError, InvalidError
from arcdock.rpc.messages import fields_of
from arcdock.v1 import (
    access_pb2,
    arc_pb2,
    corrections_pb2,
    gitsync_pb2,
    harvest_pb2,
    health_pb2,
    history_pb2,
    identity_pb2,
    ingest_pb2,
)
from arcdock.v1.attention_pb2 import ListRejectionsResponse
from arcdock.v1.catalog_pb2 import ListSourcesResponse, PullSource
from arcdock.v1.dataset_pb2 import Completeness
from arcdock.v1.harvest_pb2 import Harvest
from arcdock.v1.ingest_pb2 import ImportedArc, ImportResponse, ImportResult

_PAGE = 500


class Client:
    """Retries by itself after overload, an outage or a broken connection. Safe in threads."""

    def __init__(
        self,
        url: str = DEFAULT_URL,
        *,
        cert: File | None = None,
        key: File | None = None,
        cacert: File | None = None,
        retries: int = 12,
    ) -> None:
        self._http = Transport(url, cert=cert, key=key, cacert=cacert, retries=retries)
        self.url = self._http.url
        self.backups = Backups(self._http)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    def upload(self, rdi: str, crate: bytes) -> arc_pb2.UploadResult:
        """Stores one crate outside any harvest."""
        return self._post(arc_pb2.UploadResult, "/v3/arcs", rdi=rdi, arc=embeddable(crate))

    def check(self, rdi: str, crate: bytes) -> gitsync_pb2.CheckResult:
        """What an upload and its sync would make of the crate. Nothing is written."""
        return self._post(gitsync_pb2.CheckResult, "/v3/checks", rdi=rdi, arc=embeddable(crate))

    def arc(self, arc_id: str) -> arc_pb2.Arc:
        return self._get(arc_pb2.Arc, _arc(arc_id))

    def crate(self, arc_id: str, revision: int | None = None) -> bytes:
        """The stored crate, byte for byte. By default it is that of the newest revision."""
        return self._http.request("GET", f"{_arc(arc_id)}/crate", query={"revision": revision})

    def revisions(self, arc_id: str) -> Sequence[history_pb2.Revision]:
        """Newest first."""
        return self._get(history_pb2.ListRevisionsResponse, f"{_arc(arc_id)}/revisions").revisions

    def diff(
        self,
        arc_id: str,
        revision: int | None = None,
        base: int | None = None,
        *,
        harvest_id: str = "",
    ) -> history_pb2.Diff:
        """Compares two revisions: by default the newest with the one before it.

        With `harvest_id`, it takes the revision that this harvest brought.
        """
        query = {"revision": revision, "base": base, "harvest_id": harvest_id}
        return self._get(history_pb2.Diff, f"{_arc(arc_id)}/diff", **query)

    def changes(
        self, after: str = "", *, rdi: str = "", page_size: int = _PAGE
    ) -> history_pb2.ListChangesResponse:
        """The page of changes after a cursor, which is empty once there are no more.

        GoneError means that the cursor is no longer valid: start again without one.
        """
        query = {"after": after, "rdi": rdi, "page_size": page_size}
        return self._get(history_pb2.ListChangesResponse, "/v3/changes", **query)

    def erase(self, arc_id: str, reason: str, *, repository_gone: bool = False) -> arc_pb2.Arc:
        """Erases the ARC for good. `erasure.complete` tells when all of the work is done."""
        query = {"reason": reason, "repository_gone": "true" if repository_gone else ""}
        return self._call(arc_pb2.Arc, "DELETE", _arc(arc_id), query=query)

    def allow(self, arc_id: str, *, reason: str = "") -> arc_pb2.Arc:
        """Lifts the block on an ARC's reverted content, or on all uploads of an erased ARC."""
        return self._post(arc_pb2.Arc, f"{_arc(arc_id)}/allow", reason=reason)

    def arcs(
        self,
        *,
        rdi: str = "",
        status: str = "",
        sync: str = "",
        q: str = "",
        bbox: str = "",
        place: str = "",
        period: str = "",
        lacks: str = "",
    ) -> Iterator[arc_pb2.Arc]:
        query = {"rdi": rdi, "status": status, "sync": sync, "page_size": _PAGE}
        query |= {"q": q, "bbox": bbox, "place": place, "period": period, "lacks": lacks}
        for page in _pages(self._get, ingest_pb2.ListArcsResponse, "/v3/arcs", **query):
            yield from page.arcs

    def total_arcs(self, **filters: str) -> int:
        """How many `arcs` gives with those filters, counted up to 10,000."""
        return self._get(ingest_pb2.ListArcsResponse, "/v3/arcs", page_size=1, **filters).total

    def find_arcs(self, rdi: str, **asked: object) -> Sequence[identity_pb2.KnownArc]:
        """The ARCs that came from `urls`, have identifiers made from `bases`, or resemble
        `records`."""
        return self._post(identity_pb2.FindArcsResponse, "/v3/matches", rdi=rdi, **asked).arcs

    def catalog(self, rdi: str, *, profile: str = "") -> bytes:
        """The RDI's active datasets in JSON-LD. The profile "fairagro" gives FAIRagro's form."""
        path = f"/v3/catalogs/{quote(rdi, safe='')}"
        return self._http.request("GET", path, query={"profile": profile})

    def completeness(self, rdi: str = "") -> Sequence[Completeness]:
        return self._get(ingest_pb2.GetCompletenessResponse, "/v3/completeness", rdi=rdi).rdis

    def open_harvest(
        self,
        rdi: str,
        *,
        full: bool = False,
        expected: int | None = None,
        key: str | None = None,
        once: bool = False,
    ) -> Harvest:
        """A `full` harvest marks the ARCs that it does not bring as missing."""
        body = {"rdi": rdi, "partial": not full, "expected_datasets": expected}
        headers = {"Idempotency-Key": key or str(uuid.uuid4())}
        return self._call(Harvest, "POST", "/v3/harvests", body=body, headers=headers, once=once)

    @contextmanager
    def harvesting(
        self,
        rdi: str,
        *,
        full: bool = False,
        expected: int | None = None,
        ending: Callable[[], Ending] = Ending,
    ) -> Iterator[str]:
        """Opens a harvest and yields its id. Afterwards `ending()` says how the harvest ends.

        By default it is completed. An error makes it FAILED, and Ctrl-C makes it CANCELLED.
        """
        opening = partial(
            self.open_harvest, rdi, full=full, expected=expected, key=str(uuid.uuid4())
        )
        harvest_id = ""
        try:
            yield (harvest_id := opening().harvest_id)
            self.end_harvest(harvest_id, **ending()._asdict())
        except BaseException as error:
            end = "FAILED" if isinstance(error, Exception) else "CANCELLED"
            if harvest_id or end == "CANCELLED":
                with suppress(ArcdockError):  # A harvest that stays open expires.
                    # If the reply to the opening was cut off, the key finds the harvest.
                    path = _harvest(harvest_id or opening(once=True).harvest_id)
                    self._http.request("PATCH", path, body={"status": end}, once=True)
            raise

    def send(
        self, harvest_id: str, items: Iterable[Item]
    ) -> Generator[tuple[Item, arc_pb2.SubmissionResult]]:
        """Sends the items as it is iterated, and gives each with its result, in order."""
        path, headers = f"{_harvest(harvest_id)}/batch", {"Content-Type": "application/x-ndjson"}
        post = partial(self._call, harvest_pb2.SubmitArcsResponse, "POST", path, headers=headers)
        return sent_in_batches(items, lambda lines: post(body=lines).results)

    def end_harvest(
        self,
        harvest_id: str,
        status: str = "COMPLETED",
        *,
        partial: bool = False,
        message: str = "",
    ) -> Harvest:
        """Ends a harvest. With `partial`, it marks no ARC as missing. `message` gives
        the reason."""
        body = {"status": status, "partial": partial, "message": message}
        return self._call(Harvest, "PATCH", _harvest(harvest_id), body=body)

    def harvest(self, harvest_id: str, *, once: bool = False) -> Harvest:
        """`once` makes one short attempt."""
        return self._call(Harvest, "GET", _harvest(harvest_id), once=once)

    def harvests(self, *, rdi: str = "", status: str = "") -> Iterator[Harvest]:
        """Newest first."""
        query: dict[str, Any] = {"rdi": rdi, "status": status, "skip": 0, "limit": 100}
        before: set[str] = set()
        while rows := self._parse(self._http.request("GET", "/v3/harvests", query=query)):
            page = [self._message(Harvest, row) for row in rows]
            # A harvest that opens meanwhile pushes the others onto the next page.
            yield from (harvest for harvest in page if harvest.harvest_id not in before)
            before = {harvest.harvest_id for harvest in page}
            query["skip"] += len(page)

    def harvest_arcs(self, harvest_id: str, outcome: str = "") -> Iterator[harvest_pb2.HarvestArc]:
        kind, path = harvest_pb2.ListHarvestArcsResponse, f"{_harvest(harvest_id)}/arcs"
        for page in _pages(self._get, kind, path, outcome=outcome, page_size=_PAGE):
            yield from page.arcs

    def harvest_sync(self, harvest_id: str) -> harvest_pb2.HarvestSync:
        return self._get(harvest_pb2.HarvestSync, f"{_harvest(harvest_id)}/sync")

    def approve_removals(self, harvest_id: str, *, reason: str = "") -> Harvest:
        return self._post(Harvest, f"{_harvest(harvest_id)}/approve", reason=reason)

    def dismiss_removals(self, harvest_id: str, *, reason: str = "") -> Harvest:
        return self._post(Harvest, f"{_harvest(harvest_id)}/dismiss", reason=reason)

    def sources(self, rdi: str = "") -> Sequence[PullSource]:
        return self._get(ListSourcesResponse, "/v3/sources", rdi=rdi).sources

    def run_sources(self, rdi: str) -> Sequence[PullSource]:
        """Requests a pull now. It has ended once the RDI's sources are no longer `requested`."""
        return self._post(ListSourcesResponse, f"/v3/sources/{_segment(rdi)}/run").sources

    def pause_sources(self, rdi: str, *, reason: str = "") -> Sequence[PullSource]:
        return self._post(
            ListSourcesResponse, f"/v3/sources/{_segment(rdi)}/pause", reason=reason
        ).sources

    def resume_sources(self, rdi: str, *, reason: str = "") -> Sequence[PullSource]:
        return self._post(
            ListSourcesResponse, f"/v3/sources/{_segment(rdi)}/resume", reason=reason
        ).sources

    def revert(
        self, harvest_id: str, *, reason: str = "", and_later: bool = False, dry_run: bool = False
    ) -> history_pb2.RevertResult:
        """Takes back a harvest, with `and_later` also the RDI's later ones. A `dry_run` writes
        nothing."""
        fields = {"reason": reason, "and_later": and_later, "dry_run": dry_run}
        return self._post(history_pb2.RevertResult, f"{_harvest(harvest_id)}/revert", **fields)

    def correct(
        self,
        arc_id: str,
        values: Mapping[str, str | list[str] | None],
        *,
        reason: str,
        keep_others: bool = False,
    ) -> arc_pb2.Arc:
        """Sets all of the ARC's corrections or, with `keep_others`, those that are named."""
        body = {"values": dict(values), "reason": reason, "keep_others": keep_others}
        return self._call(arc_pb2.Arc, "PUT", f"{_arc(arc_id)}/corrections", body=body)

    def corrections(
        self, *, rdi: str = "", overtaken: bool = False
    ) -> Iterator[corrections_pb2.CorrectedArc]:
        query = {"rdi": rdi, "overtaken": "true" if overtaken else "", "page_size": _PAGE}
        kind = corrections_pb2.ListCorrectionsResponse
        for page in _pages(self._get, kind, "/v3/corrections", **query):
            yield from page.arcs

    def rejections(self, rdi: str) -> ListRejectionsResponse:
        """The RDI's rejected crates that have not been accepted since."""
        return self._get(ListRejectionsResponse, "/v3/rejections", rdi=rdi)

    def status(self) -> harvest_pb2.Status:
        return self._get(harvest_pb2.Status, "/v3/status")

    def dismiss(self, item_id: str, *, reason: str = "") -> harvest_pb2.AttentionItem:
        """Takes an item of the status's `attention` off the list, until it has a new cause."""
        return self._post(
            harvest_pb2.AttentionItem, "/v3/attention/dismiss", id=item_id, reason=reason
        )

    def rights(self) -> access_pb2.Rights:
        return self._get(access_pb2.Rights, "/v3/rights")

    def certificates(self) -> Sequence[access_pb2.Certificate]:
        """The certificates in use, in the order in which they expire."""
        return self._get(access_pb2.ListCertificatesResponse, "/v3/certificates").certificates

    def revoke_certificate(
        self, file: bytes | None = None, *, fingerprint: str = "", reason: str = ""
    ) -> access_pb2.Revocation:
        """Revokes a certificate, given by a listed fingerprint or as a file in PEM or DER.

        A private key in the file is not sent.
        """
        from arcdock.rpc.identity import client_certificate

        pem = "" if file is None else client_certificate(file).pem
        fields = {"certificate": pem, "fingerprint": fingerprint, "reason": reason}
        return self._post(access_pb2.Revocation, "/v3/revocations", **fields)

    def actions(
        self, *, rdi: str = "", kind: str = "", subject: str = ""
    ) -> Iterator[access_pb2.Action]:
        """What operators have done, newest first."""
        query = {"rdi": rdi, "kind": kind, "subject": subject, "page_size": _PAGE}
        for page in _pages(self._get, access_pb2.ListActionsResponse, "/v3/actions", **query):
            yield from page.actions

    def health(self, *, uploads_only: bool = False) -> health_pb2.Health:
        """Which parts work: all, or those that an upload needs. It is never retried."""
        path = "/v3/readiness" if uploads_only else "/v3/health"
        return self._call(health_pb2.Health, "GET", path, once=True, accept=503)

    def converter_version(self) -> int:
        return self._get(gitsync_pb2.Converter, "/v3/converter").version

    def resync_arc(self, arc_id: str, *, repair: bool = False) -> arc_pb2.Arc:
        return self._post(arc_pb2.Arc, f"{_arc(arc_id)}/sync", repair=repair)

    def resync(
        self, *, rdi: str = "", sync: str = "", converter_below: int = 0
    ) -> Iterator[ingest_pb2.ResyncArcsResponse]:
        """Schedules a sync of each matching ARC, a page at a time, as it is iterated."""
        fields = {"rdi": rdi, "sync": sync, "converter_below": converter_below}
        return _pages(self._post, ingest_pb2.ResyncArcsResponse, "/v3/syncs", **fields)

    def audit(
        self, *, rdi: str = "", repair: bool = False
    ) -> Iterator[gitsync_pb2.AuditArcsResponse]:
        """Compares the store with the repositories, a page at a time, as it is iterated."""
        kind = gitsync_pb2.AuditArcsResponse
        return _pages(self._post, kind, "/v3/audits", rdi=rdi, repair=repair)

    def orphans(self) -> Iterator[gitsync_pb2.Repository]:
        """The repositories that belong to no ARC."""
        for page in _pages(self._get, gitsync_pb2.ListOrphansResponse, "/v3/orphans"):
            yield from page.orphans

    def import_arcs(self, arcs: Iterable[ImportedArc]) -> Sequence[ImportResult]:
        records = [{**fields_of(arc), "crate": None, "arc": embeddable(arc.crate)} for arc in arcs]
        return self._post(ImportResponse, "/v3/imports/arcs", arcs=records).results

    def import_harvests(self, harvests: Iterable[Harvest]) -> Sequence[ImportResult]:
        records = [fields_of(harvest) for harvest in harvests]
        return self._post(ImportResponse, "/v3/imports/harvests", harvests=records).results

    def _get[M: Message](self, kind: type[M], path: str, /, **query: object) -> M:
        return self._call(kind, "GET", path, query=query)

    def _post[M: Message](self, kind: type[M], path: str, **fields: object) -> M:
        return self._call(kind, "POST", path, body=fields)

    def _call[M: Message](self, kind: type[M], method: str, path: str, **options: Any) -> M:
        return self._message(kind, self._parse(self._http.request(method, path, **options)))

    def _message[M: Message](self, kind: type[M], fields: object) -> M:
        try:
            return reply_of(kind, fields)
        except ValueError as error:
            raise ArcdockError(f"{self.url} did not answer as arcdock does: {error}") from None

    def _parse(self, reply: bytes) -> Any:
        try:
            return msgspec.json.decode(reply)
        except (msgspec.DecodeError, UnicodeError):
            raise ArcdockError(f"{self.url} did not answer with JSON. Is it arcdock?") from None


def _pages[P: Message](
    ask: Callable[..., P], kind: type[P], path: str, /, **fields: object
) -> Iterator[P]:
    token = ""
    while True:
        yield (page := ask(kind, path, page_token=token, **fields))
        if not (token := page.next_page_token):  # type: ignore[attr-defined]
            return


def _arc(arc_id: str) -> str:
    return f"/v3/arcs/{_segment(arc_id)}"


def _harvest(harvest_id: str) -> str:
    return f"/v3/harvests/{_segment(harvest_id)}"


def _segment(text: str) -> str:
    if not text.strip("."):
        raise InvalidError.at(type="id_invalid", msg="An id is required")
    return quote(text, safe="", errors="replace")
