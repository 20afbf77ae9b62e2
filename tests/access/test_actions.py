"""No effect without its record, no record of what was refused, and none of a repeat."""

import random
from contextlib import suppress

import pytest

from arcdock.contracts.actions import ActionKind
from arcdock.ingest.access.adapters import ACTION_DOCUMENTS
from arcdock.ingest.access.model import SubjectActions
from arcdock.kernel.caller import Caller
from arcdock.kernel.errors import ConflictError, ForbiddenError, InvalidError, UnavailableError
from tests.support.actions import RecordedActions
from tests.support.fakes import FakeClock

ADA = Caller("ada", frozenset("*"))


class Switch:
    def __init__(self):
        self.actions = RecordedActions(FakeClock())
        self.state = "resume"
        self.changes = []

    async def set(self, state, reason="", caller=ADA, *, before=None, after=None):
        async with self.actions.recording(
            caller,
            ActionKind(state),
            subject="edal",
            rdi="edal",
            reason=reason,
            in_effect=state == self.state,
        ):
            if before:
                raise before
            if state != self.state:
                self.state = state
                self.changes.append(state)
            if after:
                raise after


@pytest.fixture
def switch():
    return Switch()


@pytest.mark.parametrize("loses_replies", [False, True])
async def test_each_change_is_recorded_once(switch, loses_replies):
    switch.actions.store.loses_replies = loses_replies
    for state in ("resume", "pause", "pause", "resume", "pause"):
        await switch.set(state, " Moving ")
    expected = [(kind, "ada", "Moving", "DONE") for kind in ("pause", "resume", "pause")]
    assert switch.actions.rows() == expected


async def test_nothing_happens_without_its_record(switch):
    switch.actions.store.down = True
    with pytest.raises(UnavailableError):
        await switch.set("pause")
    assert switch.changes == []


async def test_a_refusal_is_not_recorded(switch):
    with pytest.raises(ConflictError):
        await switch.set("pause", before=ConflictError("No."))
    with pytest.raises(ForbiddenError):
        await switch.set("pause", caller=Caller("provider", frozenset({"edal"})))
    with pytest.raises(InvalidError, match="1000 characters"):
        await switch.set("pause", "x" * 1001)
    assert (switch.changes, switch.actions.rows()) == ([], [])


@pytest.mark.parametrize("when", ["before", "after"])
async def test_an_interrupted_action_is_unconfirmed_until_it_is_repeated(switch, when):
    for _ in range(2):
        with pytest.raises(UnavailableError):
            await switch.set("pause", **{when: UnavailableError("Lost.")})
    with pytest.raises(ConflictError):
        await switch.set("pause", before=ConflictError("No."))
    assert switch.actions.rows() == [("pause", "ada", "", "UNCONFIRMED")]
    await switch.set("pause")
    assert switch.actions.rows() == [("pause", "ada", "", "DONE")]


@pytest.mark.parametrize("seed", range(20))
async def test_under_faults_the_record_holds_each_change_and_invents_none(switch, seed):
    def within(part, whole):
        rest = iter(whole)
        return all(item in rest for item in part)

    draw = random.Random(seed).choice
    faults = [{}, {}, {"before": ConflictError("")}, {"after": UnavailableError("")}]
    for _ in range(30):
        with suppress(ConflictError, UnavailableError):
            fault = draw([*faults, {"before": UnavailableError("")}])
            await switch.set(draw(["pause", "resume"]), draw("ab"), **fault)
    rows = switch.actions.rows()
    assert within(switch.changes, [kind for kind, *_ in rows])
    assert within([kind for kind, *_, state in rows if state == "DONE"], switch.changes)


async def test_versions_of_a_cluster_merge_without_loss(switch):
    with pytest.raises(UnavailableError):
        await switch.set("pause", after=UnavailableError("Lost."))
    [unconfirmed] = switch.actions.store.documents.values()
    await switch.set("pause")
    await switch.set("resume")
    [whole] = switch.actions.store.documents.values()
    versions = [SubjectActions(whole.actions[1:]), SubjectActions(whole.actions[:1]), unconfirmed]
    assert ACTION_DOCUMENTS.merge(versions)[1] == ACTION_DOCUMENTS.merge(versions[::-1])[1] == whole
