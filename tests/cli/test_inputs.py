import gzip
import json
import os
import re

import pytest

from arcdock.cli.sending.gathering import inputs_from
from arcdock.crate.text import MAX_BYTES
from tests.cli.samples import crate, ndjson


def read(*paths, files_from=None, full=False):
    with inputs_from(paths, files_from, full=full) as inputs:
        items = list(inputs)
        assert inputs.count == len(items)
        return items


def places(*paths):
    return [item.place for item in read(*paths)]


def test_a_folder_gives_its_crates_in_order_and_names_the_rest(offline, capsys):
    names = ["b.json", "a/c.JSONLD", ".git/x.json", "._b.json", "__MACOSX/b.json", "notes.txt"]
    offline.write({f"in/{name}": crate("x") for name in names} | {"in/z.ndjson": ndjson("y", "z")})
    (offline.folder / "in/a/loop").symlink_to(offline.folder / "in")
    assert places("in") == ["in/a/c.JSONLD", "in/b.json", "in/z.ndjson:1", "in/z.ndjson:2"]
    named = re.findall(r"^  in/(\S+):", capsys.readouterr().err, re.M)
    assert named == ["._b.json", ".git", "__MACOSX", "a/loop", "notes.txt"]


MIGHT_BE_DATASETS = {
    "dead": lambda path: path.symlink_to("unmounted"),
    "itself": lambda path: path.symlink_to(path.name),
    "more.tar.gz": lambda path: path.write_bytes(gzip.compress(b"tar")),
    "b.json.part": lambda path: path.write_bytes(b""),
    "b.txt": lambda path: path.write_bytes(crate("b").decode().encode("utf-16")),
    "isa.study.xlsx": lambda path: path.write_bytes(b""),
}


@pytest.mark.parametrize("name", MIGHT_BE_DATASETS)
def test_what_might_be_a_dataset_is_named_and_fails_a_full_push(offline, capsys, name):
    offline.write({"in/a.json": crate("a"), "in/README.md": b"# Crates"})
    MIGHT_BE_DATASETS[name](offline.folder / "in" / name)
    assert places("in") == ["in/a.json"]
    assert f"in/{name}: " in capsys.readouterr().err
    found = {item.origin: bool(item.failure) for item in read("in", full=True)}
    assert found == {"in/a.json": False, f"in/{name}": True}


@pytest.mark.parametrize("name", ["x.json", "x.ndjson", "x.zip", "ro-crate-metadata.json"])
@pytest.mark.parametrize(
    "make", [os.mkfifo, lambda path: path.symlink_to(path.name)], ids=["pipe", "loop"]
)
def test_a_pipe_or_a_link_to_itself_fails_alone(offline, name, make):
    offline.write({"in/a.json": crate("a")})
    make(offline.folder / "in" / name)
    found = {item.origin: bool(item.failure) for item in read("in")}
    assert found == {"in/a.json": False, f"in/{name}": True}


def test_an_ro_crate_folder_keeps_its_data_but_not_other_crates(offline, capsys):
    offline.write(
        {
            "arc/ro-crate-metadata.json": b"{",
            "arc/settings.json": b'{"@graph": []}',
            "arc/data/rows.jsonl": b"{}\n{}\n",
            "arc/data/cut.json": crate("x")[:-30],
            "beside/package.json": b"{}",
        }
    )
    assert places(".") == ["arc/data/cut.json", "arc/ro-crate-metadata.json", "beside/package.json"]
    assert "arc/data/rows.jsonl and 1 other: part of arc" in capsys.readouterr().err


@pytest.mark.parametrize("name", ["all.ndjson", "export"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_lines_keep_their_numbers_in_any_form(offline, name, encoding, pack):
    text = (ndjson("ä\u2028") + b" \n" + ndjson("b")).decode().replace("\n", "\r\n")
    offline.write({name: pack(text.encode(encoding))})
    found = [(item.line, json.loads(item.crate)["@graph"][1]["identifier"]) for item in read(name)]
    assert found == [(1, "ä\u2028"), (3, "b")]


@pytest.mark.parametrize("name", ["export", "a.ndjson"])
def test_an_indented_crate_is_one_crate_whatever_its_name(offline, name):
    offline.write({name: crate("a")})
    assert [item.crate for item in read(name)] == [crate("a")]


def test_what_cannot_be_read_is_a_failure_and_not_left_out(offline):
    packed = gzip.compress(ndjson(*map(str, range(3000))))
    offline.write({"in/cut.ndjson.gz": packed[:-200], "in/cut.json.gz": packed[:20]})
    (offline.folder / "in/gone.json").symlink_to("nowhere")
    failed = [item.origin for item in read("in") if item.failure]
    assert failed == ["in/cut.json.gz", "in/cut.ndjson.gz", "in/gone.json"]


def test_an_empty_export_counts_as_a_broken_crate(offline):
    offline.write({"in/a.ndjson": b"\n", "in/b.ndjson": ndjson("b", "c").replace(b"\n", b"\r")})
    assert places("in") == ["in/a.ndjson", "in/b.ndjson:1", "in/b.ndjson:2"]


def test_a_gzip_bomb_is_not_inflated_far_past_the_limit(offline):
    bomb = gzip.compress(b" " * (8 << 20), 1) * 100
    offline.write({"a.json.gz": bomb, "b.ndjson.gz": bomb})
    whole, line = read("a.json.gz", "b.ndjson.gz")
    assert MAX_BYTES < len(whole.crate) < MAX_BYTES * 1.01
    assert "64 MiB" in line.failure


def test_a_list_may_name_files_in_any_bytes(offline):
    odd = os.fsdecode(b"caf\xe9.json")
    offline.write({odd: crate("a"), "list": b"caf\xe9.json\r\n\r\n"})
    assert [item.crate for item in read(files_from=offline.folder / "list")] == [crate("a")]
