import fcntl
import re
import shutil

from tests.cli.samples import crate, ndjson
from tests.convert.crates import UNCONVERTIBLE
from tests.support.waiting import wait_until


def test_an_arc_shows_its_history_by_identifier_or_id(cli, rdi):
    cli("push", "-", "--rdi", rdi, stdin=crate(f"doi:10.1/{rdi}"))
    cli("push", "-", "--rdi", rdi, "--wait", stdin=crate(f"doi:10.1/{rdi}", "Renamed"))
    arc = cli.json("arcs", "show", f"doi:10.1/{rdi}")
    text = cli("arcs", "show", arc["arc_id"]).stdout
    assert "Changed: name" in text
    assert f"{arc['sync']['commit']} (revision 2)" in text
    assert "--search" in cli("arcs", "show", "nothing", "--rdi", rdi, code=2).stderr


def test_a_sync_that_is_tried_again_shows_why_and_when(cli, stack, rdi):
    cli("push", "-", "--rdi", rdi, "--wait", stdin=crate("a"))
    arc_id = cli.json("arcs", "show", "a", "--rdi", rdi)["arc_id"]
    with (stack.git_dir / f"{arc_id}.git/HEAD").open() as frozen:
        fcntl.flock(frozen, fcntl.LOCK_EX)
        cli("push", "-", "--rdi", rdi, stdin=crate("a", "Renamed"))
        wait_until(lambda: cli.json("arcs", "show", arc_id)["sync"]["attempts"])
        text = cli("arcs", "show", arc_id).stdout
        listed = cli("arcs", "list", "--rdi", rdi, "--sync", "pending").stdout
    assert re.search(r"Why +The branch is locked.\nAttempts +\d\nNext attempt +\d{4}-", text)
    assert "The branch is locked." in listed


def test_text_from_crates_cannot_steer_the_terminal(cli, rdi):
    text = "[bold]x\x1b[2J\x9b\u202e\nNext: y"
    cli.write({"in/\x1b[2J.json": b"{", "in/a.json": crate(text, text)})
    outputs = [
        cli("push", "in", "--rdi", rdi, code=1),
        cli("arcs", "list", "--rdi", rdi),
        cli("arcs", "list", "--rdi", rdi, "--json"),
        cli("arcs", "show", text, "--rdi", rdi),
        cli("harvests", "show", "--rdi", rdi),
        cli("harvests", "rows", "--rdi", rdi),
    ]
    for result in outputs:
        assert not set("\x1b\x9b\u202e") & set(result.output)
        assert "\nNext: y" not in result.output
    assert r"[bold]x\x1b[2J" in outputs[1].stdout
    assert cli.json("arcs", "list", "--rdi", rdi)[0]["name"] == text


def test_status_leads_to_held_removals_and_their_approval(cli, rdi):
    cli("push", "-", "--rdi", rdi, "--full", stdin=ndjson(*"abcde"))
    held = cli("push", "-", "--rdi", rdi, "--full", stdin=ndjson("a"))
    assert f"{rdi}: Marking 4 ARCs as missing is held" in cli("status").stdout
    assert "HELD" in cli("harvests", "list", "--rdi", rdi).stdout
    assert cli.suggested(held, "See which:").stdout.count("held") == 4
    assert "Hold dismissed" in cli.suggested(held, "keeps them active:").stdout
    assert f"{rdi}: Marking" not in cli("status").stdout
    held = cli("push", "-", "--rdi", rdi, "--full", stdin=ndjson("a"))
    assert "Marked as missing: 4 ARCs" in cli.suggested(held, "approves:").stdout
    listed = cli("arcs", "list", "--rdi", rdi, "--status", "missing", "--limit", "3")
    assert (listed.stdout.count("MISSING"), "--limit 0" in listed.stderr) == (3, True)


def test_audit_finds_a_lost_repository_and_repairs_it(cli, stack, rdi):
    cli("push", "-", "--rdi", rdi, "--wait", stdin=ndjson("kept", "lost"))
    lost = cli.json("arcs", "show", "lost", "--rdi", rdi)["arc_id"]
    shutil.rmtree(stack.git_dir / f"{lost}.git")
    found = cli("audit", "--rdi", rdi, code=1)
    assert f"MISSING  {rdi}  lost" in found.stdout
    cli.suggested(found, "Next:")
    sound = {"checked": 2, "pending": 0, "verified": 0, "findings": []}
    wait_until(lambda: cli.json("audit", "--rdi", rdi) == sound)


def test_a_failed_sync_fails_the_push_and_can_be_tried_again(cli, rdi):
    cli.write({"a.json": UNCONVERTIBLE, "b.json": crate("b")})
    pushed = cli("push", ".", "--rdi", rdi, "--wait", code=1).stdout
    assert "Cannot become an ARC (1)\n  a.json: " in pushed
    assert "arcdock push a.json --rdi" in pushed
    assert (
        "unconvertible"
        in cli.suggested(cli("harvests", "show", "--rdi", rdi), "failed with").stdout
    )
    assert cli.json("resync", "--rdi", rdi, "--failed") == {"scheduled": 1}
    assert cli.json("resync", "--rdi", rdi, "--unverified") == {"scheduled": 0}
    assert cli.json("resync", "--rdi", rdi) == {"scheduled": 2}
    assert cli.json("resync", "b", "--rdi", rdi) == {"scheduled": 1}
    cli("resync", code=2)


def test_outdated_means_below_the_converter_of_the_server(cli, rdi, monkeypatch):
    cli("push", "-", "--rdi", rdi, "--wait", stdin=crate("a"))
    assert cli.json("resync", "--rdi", rdi, "--outdated") == {"scheduled": 0}
    monkeypatch.setattr("arcdock.client.api.Client.converter_version", lambda _: 10_000)
    assert cli.json("resync", "--rdi", rdi, "--outdated") == {"scheduled": 1}
