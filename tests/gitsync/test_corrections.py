"""The revision guard and the audit, for two syncs of one crate that differ by a correction."""

from arcdock.contracts.corrections import Field
from arcdock.convert.blobs import content_of
from arcdock.convert.convert import convert
from arcdock.gitsync.audit.use_cases.audit import fault_of
from arcdock.gitsync.sync.adapters.ingest import stored_arc
from arcdock.gitsync.sync.model import SyncJob
from arcdock.ingest.arcs import views
from arcdock.rpc.messages import from_message
from tests.corrections.test_model import content, corrected, uploaded


def test_a_sync_from_before_a_correction_does_not_overwrite_it(local):
    before = uploaded(None, ("Oats", ""))
    after, local.arc_id = corrected(before, {Field.LICENSE: "CC0"}), before.arc_id

    def sync(arc):
        job = from_message(views.sync_job(arc, content(("Oats", "")).utf8), SyncJob)
        return local.publisher.publish(job, content_of(convert(job.crate, None, job.corrections)))

    def audit(arc):
        fault = fault_of(stored_arc(views.record(arc)), local.project, local.head())
        return fault and fault[0]

    sync(before)
    assert audit(after) == "BEHIND"
    sync(after)
    assert sync(before).cause == "git_ahead"
    assert local.clone().files["LICENSE"] == b"CC0"
    assert (audit(after), audit(before)) == (None, "AHEAD")
