"""The repository of a pulled record is valid RO-Crate 1.2, as roc-validator judges it."""

import json

from tests.dataset.mapped import Mapped
from tests.dataset.records import FULL
from tests.support.roc_validator import verdicts

CRATE = "ro-crate-metadata.json"
LEAST = {key: FULL[key] for key in ("name", "description", "datePublished", "license")}
ODD = {
    "license": "Free for research, with a credit",
    "distribution": [{"contentUrl": "ftp://x.example/a"}, {"contentUrl": "https://x.example/ä|b"}],
    "citation": ["Berg (2020). Wurzeln im Löss.", "https://x.example/a b", "10.5555/a<1>"],
    "creator": ["Ægir Ó Sé", "李 伟", "desk@example.org"],
    "https://vocabulary.example/own": "x",
}


def test_pulled_crates_are_valid_and_a_spoiled_one_is_not(tmp_path):
    arcs = [Mapped(**fields).arc.files for fields in (FULL, LEAST, LEAST | ODD)]
    spoiled = json.loads(arcs[0][CRATE])
    next(node for node in spoiled["@graph"] if node["@id"].startswith("assays/")).pop("hasPart")
    arcs.append(arcs[0] | {CRATE: json.dumps(spoiled).encode()})
    folders = [tmp_path / str(number) for number in range(len(arcs))]
    for folder, files in zip(folders, arcs, strict=True):
        for path, content in files.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(content)

    *sound, (_, faults) = verdicts(tmp_path, folders)
    assert [issues for _, issues in sound] == [[], [], []]
    assert min(checks for checks, _ in sound) > 40
    assert any("hasPart" in fault for fault in faults)
