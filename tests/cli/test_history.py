"""A bad night is found, understood and undone from the commands alone."""

import json

from tests.cli.samples import crate


def test_a_bad_night_from_check_to_revert(cli, rdi):
    good, blank = crate("a", description="Wheat yields"), crate("a")
    cli("push", "-", "--rdi", rdi, stdin=good)
    said = 'description: removed, was "Wheat yields"'
    assert said in cli("check", "-", "--rdi", rdi, stdin=blank).output
    assert "Emptied: description" in cli("push", "-", "--rdi", rdi, stdin=blank).output

    shown = cli("harvests", "show", "--rdi", rdi)
    assert "Emptied: description in 1 of the 1 ARC that had it." in shown.output
    compared = cli.suggested(shown, "See what changed")
    assert said in compared.output
    assert said in cli("arcs", "diff", "a", "--rdi", rdi).output
    assert "1 ARC has its earlier content again." in cli.suggested(compared, "takes it back").output
    assert "REVERTED" in cli("harvests", "list", "--rdi", rdi).output

    assert cli("arcs", "crate", "a", "--rdi", rdi).stdout_bytes == good
    assert cli("arcs", "crate", "a", "--rdi", rdi, "--revision", 2).stdout_bytes == blank
    checked = cli("check", "-", "--rdi", rdi, stdin=b"[%s,%s]" % (blank, crate("b")), code=1).output
    assert "Reverted by an operator (1)" in checked and "1 new, 1 failed" in checked
    assert "Reverted" in cli("push", "-", "--rdi", rdi, stdin=blank, code=1).output
    cli.suggested(cli("arcs", "show", "a", "--rdi", rdi), "Lift it")
    cli("push", "-", "--rdi", rdi, stdin=blank)


def test_a_revert_that_restores_nothing_fails_and_leads_to_one_that_does(cli, rdi):
    nights = [crate("a", description="Wheat"), crate("a"), crate("a", version=2)]
    _, bad, _ = (cli("push", "-", "--rdi", rdi, "--json", stdin=one).stdout for one in nights)
    failed = cli("harvests", "revert", json.loads(bad)["harvest_id"], code=1).output
    assert "Nothing is restored." in failed and "a stays: it has changed since" in failed
    preview = cli(*failed.split("`")[1].split()[1:])
    assert "a would get its earlier content back" in preview.output
    assert cli("arcs", "crate", "a", "--rdi", rdi).stdout_bytes == nights[2]
    cli.suggested(preview, "Do it with")
    assert cli("arcs", "crate", "a", "--rdi", rdi).stdout_bytes == nights[0]


def test_erase_asks_first_and_the_feed_tells_of_it(cli, rdi):
    cli("push", "-", "--rdi", rdi, stdin=crate("a"))
    listed = cli("changes", "--rdi", rdi)
    assert listed.stdout.split() == [rdi, "ACTIVE", "1", "a"]
    erase = ("arcs", "erase", "a", "--rdi", rdi, "--reason", "On request")
    for answer in ("n\n", ""):
        assert "Nothing was erased" in cli(*erase, stdin=answer, code=2).output
    assert cli.suggested(listed, "Go on later").stdout == ""
    cli(*erase, stdin="y\n")
    assert "On request" in cli("arcs", "show", "a", "--rdi", rdi).output
    assert "ERASED" in cli.suggested(listed, "Go on later").stdout
    page, last = map(json.loads, cli("changes", "--rdi", rdi, "--json").stdout.splitlines())
    assert ([one["identifier"] for one in page["changes"]], last["changes"]) == ([""], [])


def test_a_list_that_is_cut_gives_its_total(cli, rdi):
    cli("push", "-", "--rdi", rdi, stdin=b"[%s,%s,%s]" % tuple(map(crate, "abc")))
    assert "the first 2 of 3." in cli("arcs", "list", "--rdi", rdi, "--limit", 2).output
