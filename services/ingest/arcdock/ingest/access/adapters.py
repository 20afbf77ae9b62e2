"""Actions, revocations and the uses of certificates as CouchDB documents."""

from collections.abc import Iterator, Sequence
from datetime import datetime

import msgspec

from arcdock.contracts.actions import Action, ActionKind, ActionState
from arcdock.contracts.certificates import Use
from arcdock.ingest.access.model import Revoked, SubjectActions, joined, merged
from arcdock.ingest.access.ports import Position
from arcdock.store.documents import Documents, Schema
from arcdock.store.mirror import Row, Table, to_micros, where

_ACTIONS = Table("actions", key=("at", "subject"), values=("rdi", "kind", "action"))
_CERTIFICATES = Table("certificates", key=("ends_at", "fingerprint"), values=())


def _rows(stored: SubjectActions) -> Iterator[Row]:
    for action in stored.actions:
        if action.state is not ActionState.REFUSED:
            key = (to_micros(action.timestamp), action.subject)
            yield _ACTIONS, (*key, action.rdi, action.kind.value, msgspec.json.encode(action))


def _all_actions(versions: Sequence[SubjectActions]) -> tuple[SubjectActions, SubjectActions]:
    return versions[0], merged(action for version in versions for action in version.actions)


def _all_revoked(versions: Sequence[Revoked]) -> tuple[Revoked, Revoked]:
    return versions[0], Revoked(frozenset().union(*(one.fingerprints for one in versions)))


def _use_rows(use: Use) -> Iterator[Row]:
    yield _CERTIFICATES, (to_micros(use.certificate.ends_at), use.certificate.fingerprint)


ACTION_DOCUMENTS = Schema(SubjectActions, _all_actions, (_ACTIONS,), _rows)
REVOKED_DOCUMENTS = Schema(Revoked, _all_revoked)
USE_DOCUMENTS = Schema(Use, lambda uses: (uses[0], joined(uses)), (_CERTIFICATES,), _use_rows)


async def certificates_ending_after(documents: Documents[Use], time: datetime) -> list[Use]:
    sql = "SELECT fingerprint FROM certificates WHERE ends_at > ? ORDER BY ends_at"
    return await documents.find(sql, [to_micros(time)])


class MirroredActionIndex:
    def __init__(self, documents: Documents[SubjectActions]) -> None:
        self._documents = documents

    async def newest(
        self,
        rdi: str | None,
        kind: ActionKind | None,
        subject: str | None,
        *,
        before: Position | None,
        limit: int,
    ) -> list[Action]:
        condition, values = where(rdi=rdi, kind=kind, subject=subject)
        if before:
            condition += " AND (at, subject) < (?, ?)"
            values += [to_micros(before.timestamp), before.subject]
        rows = await self._documents.query(
            f"SELECT action FROM actions WHERE {condition} ORDER BY at DESC, subject DESC LIMIT ?",
            [*values, limit],
        )
        return [msgspec.json.decode(action, type=Action) for (action,) in rows]
