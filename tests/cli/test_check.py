import gzip
import json
import subprocess
import sys

import pytest

from tests.cli.samples import counts, crate, ndjson
from tests.convert.crates import UNCONVERTIBLE

BROKEN = {
    "in/1-sound.json": crate("sound"),
    "in/2-copy.json": crate("sound", indent=None),
    "in/3-twice.json": crate("sound", "Other content"),
    "in/4-break.json": crate("break").replace(b"A trial", b"A\ntrial"),
    "in/5-nameless.json": crate(" "),
    "in/6-latin.json": crate("Müller").decode().encode("latin-1"),
    "in/7-lines.ndjson": ndjson("line") + b'\n  {"a": NaN}\n',
    "in/8-wrapper.json": b'{"seen": "sound"}',
}


def test_check_names_the_file_the_place_and_the_remedy(offline):
    offline.write(BROKEN)
    text = offline("check", "in", code=1).stdout
    for expected in (
        "in/2-copy.json: the same ARC as in/1-sound.json",
        'in/3-twice.json: its identifier "sound" is also that of in/1-sound.json',
        "in/4-break.json: Malformed JSON: invalid character (line 16, ",
        "in/5-nameless.json: @graph[1].identifier: ",
        "in/6-latin.json: The text is not valid UTF-8",
        "in/7-lines.ndjson:3: NaN and Infinity are not JSON (line 3, column 9)",
        "in/8-wrapper.json: Its format is not known. These are read: an RO-Crate",
        "Remedy: Save the file as UTF-8.",
        "Checked 9 crates: 3 sound, 1 copied, 5 failed",
    ):
        assert expected in text


def test_check_and_push_find_the_same(cli, rdi):
    cli.write(BROKEN)
    checked = cli("check", "in", "--rdi", rdi, code=1).stdout
    assert cli.json("arcs", "list", "--rdi", rdi) == []
    pushed = cli("push", "in", "--rdi", rdi, "--json", code=1)
    assert checked.split("Checked")[0] == pushed.stderr.split("Harvest ")[0]
    assert counts(json.loads(pushed.stdout)) == (2, 0, 0, 0, 6)
    [again] = cli.json("check", "in/3-twice.json", "--rdi", rdi)
    assert (again["identifier"], again["outcome"]) == ("sound", "changed")


def test_a_crate_as_editors_save_it_is_one_arc_through_check_push_and_http(cli, stack, rdi):
    text = crate("Größe", "Line\nbreak\u2028🌾", size=1.5).decode()
    windows = text.replace("\n", "\r\n")
    forms = {
        "crlf.json": windows.encode(),
        "bom.json": windows.encode("utf-8-sig"),
        "utf16.json": windows.encode("utf-16"),
        "packed.json.gz": gzip.compress(text.encode()),
    }
    cli.write(forms)
    with stack.client() as http:
        body = f'{{"rdi": "{rdi}", "arc": {windows}}}'.encode("utf-16")
        reply = http.post("/v3/arcs", content=body, headers={"Content-Type": "application/json"})
    assert reply.json()["outcome"] == "new"
    assert [row["outcome"] for row in cli.json("check", *forms)] == ["sound", *["copied"] * 3]
    assert counts(cli.json("push", *forms, "--rdi", rdi)) == (0, 0, 1, 0, 0)


def test_a_crate_that_does_not_convert_fails(offline):
    [row] = offline.json("check", "-", stdin=UNCONVERTIBLE, code=1)
    assert [problem["type"] for problem in row["problems"]] == ["conversion"]


def test_starting_loads_nothing_heavy():
    script = "import sys, arcdock.cli.main; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"grpc", "pydantic", "httpx", "urllib3", "google.protobuf", "rich"} & set(loaded)


@pytest.mark.parametrize(
    ("module", "unused"),
    [("client.api", {"asyncio"}), ("sources.pull.worker", {"pydantic", "pyld", "aiohttp"})],
)
def test_the_client_and_a_pulls_sandbox_load_only_what_every_use_needs(module, unused):
    script = f"import sys, arcdock.{module}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert unused.isdisjoint(loaded)
