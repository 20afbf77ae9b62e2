import io
import random
import tracemalloc
import zipfile

import pytest

from arcdock.crate.text import MAX_BYTES
from arcdock.inputs import entries
from tests.cli.samples import counts, crate, zipped
from tests.cli.test_inputs import read

CRATE = crate("trial")
AS_PEOPLE_ZIP = {
    "plain.zip": {"ro-crate-metadata.json": CRATE, "data/other.json": crate("data")},
    "macos.zip": {
        "Trial/ro-crate-metadata.json": CRATE,
        "__MACOSX/Trial/._ro-crate-metadata.json": b"\0\5\26\7",
        "Trial/.DS_Store": b"\0",
    },
    "windows.ZIP": {"Trial\\ro-crate-metadata.json": CRATE, "Trial\\data\\yield.csv": b"plot\r\n"},
    "notebook.eln": {"./export/": b"", "./export/ro-crate-metadata.json": CRATE},
    "download": {"/a/../../ro-crate-metadata.json": CRATE},
}


@pytest.mark.parametrize("name", AS_PEOPLE_ZIP)
def test_a_zipped_crate_is_that_crate_and_nothing_is_unpacked(offline, name):
    offline.write({f"in/{name}": zipped(AS_PEOPLE_ZIP[name])})
    assert [item.crate for item in read(f"in/{name}", full=True)] == [CRATE]
    assert [path.name for path in offline.folder.rglob("*")] == ["in", name]


def test_an_archive_of_many_is_read_as_a_folder_and_can_be_sent_again(cli, rdi):
    files = {"a.json": crate("a"), "b/ro-crate-metadata.json": crate("b"), "c.json": b"{"}
    cli.write({"in/all.zip": zipped(files), "in/figures.zip": zipped({"1.png": b"png"})})
    first = cli("push", "in", "--rdi", rdi, "--full", code=1)
    assert "in/all.zip/c.json: Malformed JSON" in first.stdout
    assert "in/figures.zip: an archive with no dataset" in first.stderr
    cli.write({"in/all.zip": zipped(files | {"c.json": crate("c")})})
    assert "1 new, 0 changed, 2 unchanged" in cli.suggested(first, "alone with").stdout
    assert counts(cli.json("push", "-", "--rdi", rdi, stdin=zipped({"a.json": crate("a")})))[2] == 1


def twice():
    return zipped({"a\\x.json": crate("a"), "a/x.json": crate("b")})


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (lambda: zipped({"a.json": CRATE})[:-30], "not a zip file"),
        (lambda: zipped({"notes.txt": b""}), "holds no crate"),
        (lambda: zipped({"a.json": CRATE}, zipfile.ZIP_BZIP2), "another method"),
        (lambda: zipped({"a/" * 101 + "a.json": CRATE}), "100 levels"),
        (lambda: zipped({"inner.zip": zipped({"a.json": CRATE})}), "might be a dataset"),
        (twice, "different files of this name"),
    ],
)
def test_an_archive_that_cannot_be_read_is_a_failure(offline, content, reason):
    offline.write({"a.zip": content()})
    [item] = read("a.zip", full=True)
    assert reason in item.failure


def test_no_more_is_unpacked_than_the_limits_allow(offline, monkeypatch):
    monkeypatch.setattr(entries, "MAX_ARCHIVE_BYTES", 100 << 20)
    large = b" " * (70 << 20)
    offline.write({"a.zip": zipped({"1.json": large, "2.json": large, "3.json": CRATE})})
    cut, refused, small = read("a.zip")
    assert len(cut.crate) < MAX_BYTES * 1.01
    assert "100 MiB" in refused.failure
    assert small.crate == CRATE


def test_a_damaged_archive_gives_the_crate_or_a_failure(offline):
    sound, seeded = zipped({"ro-crate-metadata.json": CRATE}), random.Random(1)
    for _ in range(300):
        damaged = io.BytesIO(sound)
        damaged.getbuffer()[seeded.randrange(len(sound))] = seeded.randrange(256)
        offline.write({"a.zip": damaged.getvalue()})
        [item] = read("a.zip", full=True)
        assert item.failure or item.crate == CRATE


def test_memory_follows_an_archives_content_however_deep_its_folders(offline):
    deep = {f"{number}/{'d/' * 98}note.txt": b"" for number in range(100)}
    offline.write({"deep.zip": zipped(deep | {"z.json": CRATE})})
    tracemalloc.start()
    try:
        with (offline.folder / "deep.zip").open("rb") as stream:
            entry = entries.Zipped.root_of(stream, "deep.zip")
            while entry.is_folder:
                entry = entry.children()[0]
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert entry.part == f"/0/{'d/' * 98}note.txt"
    assert peak < 10 * (offline.folder / "deep.zip").stat().st_size
    assert [item.crate for item in read("deep.zip")] == [CRATE]
