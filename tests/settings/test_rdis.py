"""The RDIs file: what it admits, and what an edit does while a service runs."""

import pytest

from arcdock.kernel.caller import OPERATOR
from arcdock.kernel.errors import UnknownRdiError
from arcdock.kernel.rdis import Defaults, Rdi, Subject
from arcdock.settings import files
from arcdock.settings.rdis import RdiSettings

YAML = """\
rdis:
  - name: edal
    title: e!DAL
    url: https://edal.example.org
    visibility: internal
    defaults:
      about: [{name: Böden, url: "http://example.org/c_1"}]
  - {name: old, retired: true, public: true}
"""
TOML = """\
[[rdis]]
name = "edal"
title = "e!DAL"
url = "https://edal.example.org"
visibility = "internal"
defaults.about = [{name = "Böden", url = "http://example.org/c_1"}]

[[rdis]]
name = "old"
retired = true
public = true
"""


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "_LOOK_SECONDS", -1)

    def loaded(content, name="rdis.yaml", **more):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return RdiSettings(rdis_file=tmp_path / name, **more)

    return loaded


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (YAML, "rdis.yaml"),
        (YAML.replace("\n", "\r\n").encode("utf-8-sig"), "rdis.yml"),
        (YAML.encode("utf-16"), "rdis.yaml"),
        (TOML, "rdis.toml"),
        (TOML.encode("utf-8-sig"), "RDIS.TOML"),
    ],
)
def test_each_form_describes_the_same_rdis(load, content, name):
    rdis = load(content, name).known_rdis()
    assert rdis.get("edal") == Rdi(
        "edal",
        "e!DAL",
        url="https://edal.example.org",
        visibility="internal",
        defaults=Defaults((Subject("Böden", "http://example.org/c_1"),)),
    )
    assert not rdis.get("edal").is_published
    assert not rdis.get("old").is_published


def test_its_names_are_admitted_besides_the_listed_and_a_retired_one_is_only_read(load):
    rdis = load(YAML, rdis=["listed"]).known_rdis()
    assert [rdis.admit_upload(OPERATOR, name) for name in ("edal", "listed")] == ["edal", "listed"]
    assert rdis.admit(OPERATOR, "old") == "old"
    with pytest.raises(UnknownRdiError, match="retired"):
        rdis.admit_upload(OPERATOR, "old")
    with pytest.raises(UnknownRdiError, match="not among"):
        rdis.admit(OPERATOR, "other")


BROKEN = {
    "rdis: [{name: a, retierd: true}]": "RDI 1: retierd: Extra inputs",
    "rdis: [{name: a}, {name: a b}]": "RDI 2: name: String should match",
    "rdis: [{name: a}, {name: a}]": "'a' is listed twice",
    "rdis: [{name: a, url: 'javascript:x'}]": "RDI 1: url",
    "rdis: [{name: a, visibility: all}]": "'private', 'internal' or 'public'",
    "rdis:\n  - name: [a": r"not valid YAML \(line \d\)",
    "rdis: []": "lists no RDI",
    "": "Expected a list under the one key `rdis`",
}


@pytest.mark.parametrize(("content", "cause"), BROKEN.items())
def test_a_broken_file_stops_the_start_and_names_its_fault(load, content, cause):
    with pytest.raises(SystemExit, match=f"ARCDOCK_RDIS_FILE: .*{cause}"):
        load(content).known_rdis()


@pytest.mark.parametrize("broken", [*BROKEN, None])
def test_after_a_broken_edit_the_last_good_file_stays_in_force(load, broken):
    settings = load(YAML)
    rdis, file = settings.known_rdis(), settings.rdis_file
    file.unlink() if broken is None else file.write_text(broken)
    assert rdis.get("edal").title == "e!DAL"
    assert settings.watched_rdis.fault().startswith("ARCDOCK_RDIS_FILE: ")

    file.write_text("rdis: [{name: edal, title: Mended, public: true}]")
    assert (rdis.get("edal").title, rdis.get("edal").is_published) == ("Mended", True)
    assert settings.watched_rdis.fault() is None
