"""What holds for every crate: sound files, and the same bytes for the same content."""

import gc
import io
import json
import os
import pickle
import random
import shutil
import subprocess
import sys
import zipfile

import pytest

from arcdock.convert.convert import convert
from tests.convert.arcs import assert_sound, content, exported, without_crate
from tests.convert.crates import Crate, field_trial
from tests.convert.mutations import marked, mutated, reordered

IN_ANOTHER_PROCESS = """
import pickle, sys, time
time.time = lambda: 2e9
from arcdock.convert.convert import convert
pickle.dump([convert(crate) for crate in pickle.load(sys.stdin.buffer)], sys.stdout.buffer)
assert "openpyxl" not in sys.modules
"""


def encoded(document):
    return json.dumps(document).encode()


@pytest.mark.parametrize("seed", range(60))
def test_damaged_crates_give_sound_and_stable_files(seed):
    document = mutated(seed, changes=40)
    arc = convert(encoded(document))
    again = convert(encoded(reordered(document, random.Random(seed))))
    assert (without_crate(again), again.adjustments) == (without_crate(arc), arc.adjustments)
    if seed % 3:
        assert_sound(arc)
    else:
        assert exported(arc)


@pytest.mark.parametrize("seed", range(8))
def test_a_marker_in_any_place_is_in_a_cell_or_in_the_adjustments(seed):
    for number in range(25 * seed, 25 * seed + 25):
        document, markers = marked(number)
        arc = convert(encoded(document))
        said = list(arc.adjustments)
        for path, data in without_crate(arc).items():
            if path.endswith(".xlsx"):
                book = zipfile.ZipFile(io.BytesIO(data))
                data = book.read("xl/sharedStrings.xml") + book.read("xl/workbook.xml")
                assert b'{"' not in data
            said.append(data.decode() if path != "README.md" else "")
        text = "".join(said)
        assert {marker: place for marker, place in markers.items() if marker not in text} == {}


def test_another_process_time_and_hash_seed_give_the_same_bytes():
    crates = [encoded(mutated(seed, changes=40)) for seed in range(10)]
    answer = subprocess.run(
        [sys.executable, "-c", IN_ANOTHER_PROCESS],
        input=pickle.dumps(crates),
        env=os.environ | {"PYTHONHASHSEED": "7", "TZ": "Pacific/Auckland"},
        stdout=subprocess.PIPE,
        check=True,
    )
    assert pickle.loads(answer.stdout) == [convert(crate) for crate in crates]


def test_made_up_dates_stay_out_and_real_ones_stay_in():
    def files(stamp, created="2020-01-02"):
        crate = Crate(sdDatePublished=stamp, datePublished=stamp, dateCreated=created)
        crate.part("Study", "s", dateModified=stamp)
        return without_crate(convert(crate.encoded()))

    first = files("2025-01-01T10:00:00.123")
    assert first == files("2026-02-02T11:11:11.4567890Z")
    assert first != files("2025-01-01T10:00:00.123", created="2020-01-03")


def test_an_edit_changes_only_its_workbook():
    crate = field_trial()
    before = convert(crate.encoded()).files
    crate.root["name"] = "Another title"
    after = convert(crate.encoded()).files
    changed = {path for path in after if after[path] != before[path]}
    assert changed == {"isa.investigation.xlsx", "ro-crate-metadata.json", "README.md"}


def test_nothing_of_a_crate_outlives_its_conversion():
    def blocks_after(numbers):
        for number in numbers:
            convert(field_trial(rows=2).encoded().replace(b'"name": "', b'"name": "%d' % number))
        gc.collect()
        return sys.getallocatedblocks()

    before = blocks_after(range(10))
    assert blocks_after(range(10, 60)) - before < 1000


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
def test_libreoffice_reads_the_same_cells(tmp_path):
    crate = field_trial()
    odd = [crate.process("N/P & <more>", object=crate.sample(text)) for text in ("=1+1", "007")]
    crate.part("Assay", "odd", about=odd)
    books = {
        path.replace("/", "-"): data
        for path, data in convert(crate.encoded()).files.items()
        if path.endswith(".xlsx")
    }
    for name, data in books.items():
        (tmp_path / name).write_bytes(data)
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "xlsx", "--outdir", "saved"]
    subprocess.run([*command, *books], cwd=tmp_path, check=True, capture_output=True, timeout=120)
    for name, data in books.items():
        assert content(name, (tmp_path / "saved" / name).read_bytes()) == content(name, data)
