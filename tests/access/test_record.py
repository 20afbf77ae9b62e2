"""Each command of an operator leaves its one entry, on a real stack."""

from tests.cli.conftest import Commands
from tests.cli.samples import ndjson


def test_each_action_is_recorded_once_with_its_reason(stack, rdi, tmp_path):
    cli = Commands(tmp_path, stack.url)

    def night(*names):
        stdin = ndjson(*names)
        return cli.json("push", "-", "--rdi", rdi, "--full", stdin=stdin)["harvest_id"]

    def twice(*words):
        for reason in (f"To {words[1]}", "Once more"):
            cli(*words, "--reason", reason)

    night("private-name", *"bcdef")
    arc_id = cli.json("arcs", "show", "private-name", "--rdi", rdi)["arc_id"]
    twice("harvests", "dismiss", dismissed := night("b"))
    cli("harvests", "approve", dismissed, "--reason", "Refused", code=2)
    twice("harvests", "approve", approved := night("b"))
    twice("harvests", "revert", approved)
    cli("arcs", "allow", arc_id, "--reason", "Nothing is blocked")
    twice("arcs", "erase", arc_id, "--yes")
    twice("arcs", "allow", arc_id)
    cli("push", "-", "--rdi", rdi, stdin=b'{"@context": "x", "@graph": [{"@id": "./"}]}', code=1)
    item = next(one for one in cli.json("status")["attention"] if one["rdi"] == rdi)
    twice("dismiss", item["id"])

    listed = cli.json("actions", "--rdi", rdi)[::-1]
    assert [(one["kind"], one["subject"], one["reason"]) for one in listed] == [
        ("dismiss", dismissed, "To dismiss"),
        ("approve", approved, "To approve"),
        ("revert", approved, "To revert"),
        ("erase", arc_id, "To erase"),
        ("allow", arc_id, "To allow"),
        ("dismiss", f"{item['kind']} {item['harvest_id']}", f"To {item['id']}"),
    ]
    assert {one["state"] for one in listed} == {"DONE"}
    assert cli("actions", arc_id).stdout.count(arc_id) == 2
    with stack.couch_client() as couch:
        stored = couch.get("/arcdock_actions/_all_docs?include_docs=true").text
    assert arc_id in stored
    assert "private-name" not in stored
