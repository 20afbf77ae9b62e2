"""Random corrections among uploads, reverts, erasures and a cluster's mergers."""

import random
from datetime import UTC, datetime, timedelta
from functools import cache
from itertools import count, permutations

import pytest

from arcdock.contracts.corrections import Field
from arcdock.contracts.reverts import Revert
from arcdock.dataset.summary import Summary
from arcdock.ingest.arcs.model.erasing import erased
from arcdock.ingest.arcs.model.merging import merge, supersede
from arcdock.ingest.arcs.model.removing import marked_missing
from arcdock.ingest.arcs.model.reverting import Restoration, restoration_of, reverted
from arcdock.ingest.arcs.model.revising import Content, numbered
from arcdock.ingest.arcs.model.uploading import HarvestContext, Upload
from arcdock.ingest.corrections.model.changing import Request, Sent, requested, reviewed
from arcdock.kernel.errors import ConflictError, InvalidError
from tests.crate.samples import crate_bytes

TEXTS = ("", "Oats", "Rye", "Spelt")
FIELDS = (Field.TITLE, Field.DESCRIPTION)
SECONDS = count()


def now():
    return datetime(2027, 1, 1, tzinfo=UTC) + timedelta(seconds=next(SECONDS))


@cache
def content(says):
    return Content.of(crate_bytes("soil", name=says[0], description=says[1]))


SAYS = {content((a, b)).fingerprint.hash: (a, b) for a in TEXTS for b in TEXTS}


def sent(arc):
    title, description = SAYS[arc.fingerprint.hash]
    return Sent(arc.fingerprint.hash, Summary(title=title, description=description))


def uploaded(arc, says, harvest="first"):
    return Upload("edal", "soil", content(says), now(), HarvestContext(harvest)).apply(arc).document


def corrected(arc, values, keep_others=True):
    return requested(arc, Request(values, keep_others, "ada", "Why"), sent(arc), now()) or arc


def shown(arc):
    return {one.field: one.value for one in arc.in_force}


@pytest.mark.parametrize("seed", range(20))
def test_corrections_follow_their_rules_and_each_change_has_a_number_of_its_own(seed):
    choose = random.Random(seed).choice
    arc, expected, numbers = uploaded(None, ("Oats", "")), {}, {}
    for step in range(120):
        before, harvest = arc, f"harvest-{step}"
        match choose(["correct", "correct", "upload", "upload", "miss", "revert"]):
            case "correct":
                field, value, keep = choose(FIELDS), choose(TEXTS), choose([True, True, False])
                arc = corrected(arc, {field: value}, keep)
                assert corrected(arc, {field: value}, keep) == arc
                source, own = SAYS[arc.fingerprint.hash][FIELDS.index(field)], expected.get(field)
                expected = {key: one for key, one in expected.items() if keep and key != field}
                holds = own and own[0] == value and source in ("", own[1])
                expected |= {field: own if holds else (value, source)} if value else {}
                assert arc.fingerprint == before.fingerprint
            case "upload":
                try:
                    arc = uploaded(arc, (choose(TEXTS), choose(TEXTS)), harvest)
                except InvalidError:  # That content was reverted.
                    continue
            case "miss":
                arc = marked_missing(arc, harvest, now(), now()) or arc
            case "revert":
                revert = Revert(rdi="edal", harvest_id=arc.origin.harvest_id or harvest, by=None)
                if isinstance(found := restoration_of(arc, revert), Restoration):
                    earlier = content(SAYS[found.earlier.hash])
                    arc = reverted(found.earlier.key, earlier, revert, now(), arc).document
        arc = reviewed(arc, sent(arc), now()) or arc
        says = dict(zip(FIELDS, SAYS[arc.fingerprint.hash], strict=True))
        expected = {key: one for key, one in expected.items() if one[0] != says[key]}

        assert {one.field: (one.value, bool(one.overtaken)) for one in arc.in_force} == {
            key: (value, says[key] not in ("", replaced))
            for key, (value, replaced) in expected.items()
        }
        state = (arc.fingerprint.hash, shown(arc))
        assert numbers.setdefault(arc.revision, state) == state
        assert (arc.revision > before.revision) == (arc.sync.ticket > before.sync.ticket)
        assert numbered(arc, arc.revision).hash == arc.fingerprint.hash
        assert len(arc.corrections) <= 32


@pytest.mark.parametrize("seed", range(40))
def test_a_merger_has_each_fields_latest_correction_under_a_number_that_git_takes(seed):
    choose = random.Random(seed).choice
    versions, latest = [uploaded(None, ("", ""))] * 3, {}
    for step in range(choose(range(1, 7))):
        at = choose(range(3))
        if choose([True, True, False]):
            values = {choose(FIELDS): f"Value {step}"}
            versions[at], latest = corrected(versions[at], values), latest | values
        else:
            versions[at] = uploaded(versions[at], (choose(TEXTS), ""), f"harvest-{step}")

    for order in permutations(versions):
        _, merged = merge(order)
        assert shown(merged) == latest
        for rival in versions:
            if (rival.fingerprint.hash, shown(rival)) != (merged.fingerprint.hash, latest):
                assert merged.revision > rival.revision
                assert merged.sync.ticket > rival.sync.ticket
        assert merge([merged, merged])[1].revision == merged.revision


def test_a_withdrawn_correction_is_overwritten_in_git():
    first = uploaded(None, ("", ""))
    kept, withdrawn = (corrected(first, {Field.TITLE: text}) for text in ("Oats", "Rye"))
    assert supersede(kept, withdrawn).revision > withdrawn.revision


def test_an_erasure_wins_over_a_correction_that_races_with_it():
    arc = corrected(uploaded(None, ("", "")), {Field.TITLE: "Oats"})
    gone = erased(arc, None, "Asked for", now())
    late = corrected(arc, {Field.DESCRIPTION: "Rye"})

    assert merge([late, gone])[1].corrections == ()
    with pytest.raises(ConflictError):
        requested(gone, Request({Field.TITLE: "Rye"}, True, "ada", "Why"), sent(arc), now())
