"""From a description to a crate, and back."""

import json

import msgspec
import pytest

from arcdock.crate.diff import diff
from arcdock.crate.graph import Graph
from arcdock.crate.payload import read_crate
from arcdock.dataset.description import describe
from arcdock.dataset.from_crate import described
from arcdock.dataset.model import Dataset
from arcdock.dataset.schemes import identifiers_of
from arcdock.dataset.to_crate import crate_of
from tests.convert.arcs import exported, fields
from tests.convert.crates import Crate
from tests.dataset.mapped import Mapped, pulled_crates
from tests.dataset.records import FULL, OBO, TERMS

STUDY = "studies/samples/isa.study.xlsx"


def public(value):
    """Without what only the workbooks show."""
    if isinstance(value, dict):
        return {k: public(one) for k, one in value.items() if k not in ("details", "notes")}
    return [public(one) for one in value] if isinstance(value, list | tuple) else value


def test_each_field_of_a_description_comes_back_from_its_crate():
    record = FULL | {"dateCreated": "2024", "dateModified": "2026", "sameAs": "https://x.example/7"}
    dataset = describe(Graph([record]), record, "arc-1")
    empty = [name for name in Dataset.__struct_fields__ if not getattr(dataset, name)]
    assert set(empty) <= {"details", "notes", "corrections"}
    back = described(crate_of(dataset))
    assert public(msgspec.to_builtins(back)) == public(msgspec.to_builtins(dataset))
    assert identifiers_of(back) == [
        ("10.5555/trial.7", "DOI"),
        ("arc-1", None),
        ("21.11/7", "Handle"),
        ("rec-1", None),
    ]


def test_the_catalog_has_variables_and_what_the_dataset_is_about():
    entry = Mapped(**FULL).entry
    assert entry["variableMeasured"] == [
        {"@type": "PropertyValue", "name": "Bulk density", "unitText": "g/cm3"},
        {"@type": "PropertyValue", "name": "Yield"},
    ]
    assert [one["@type"] for one in entry["about"]] == [
        *("DefinedTerm", "DefinedTerm", "Taxon", "BioSample", "BioSample"),
        *("Place", "Product", "Sample", "LabProcess"),
    ]


def test_each_kind_of_subject_has_its_table_and_a_record_with_none_has_no_study():
    arc = Mapped(**FULL).arc
    samples = fields(arc.files, STUDY, "Samples")
    assert samples["Input [Source Name]"] == ["Sample 1", "Sample 2", "Sample 3"]
    assert samples["Characteristic [Height]"] == ["95", "95"]
    assert samples["Characteristic [Depth]"] == ["0 to 30"]
    assert {f"{OBO}UO_0000015", f"{TERMS}clay"} == set(samples["Term Accession Number ()"])
    assert fields(arc.files, STUDY, "Places")["Input [Source Name]"] == ["Plot 1"]
    assert fields(arc.files, STUDY, "Products")["Characteristic [Band]"] == ["NIR; UV"]
    assert [f"{TERMS}tillage"] in fields(arc.files, STUDY, "Processes").values()
    assert arc.adjustments == ()
    assert exported(arc)
    assert STUDY not in Mapped(about="soil").arc.files


@pytest.mark.parametrize(
    ("key", "added", "entities"),
    [
        ("author", "Eva Roth", {"./", "#Person-Eva_Roth"}),
        ("keywords", {"name": "barley", "termCode": "c_1"}, {"./", "#DefinedTerm-barley"}),
    ],
)
def test_what_is_added_renames_nothing_else(key, added, entities):
    more = FULL | {key: [added, *FULL[key]]}
    changes = diff(*(read_crate(Mapped(**one).crate) for one in (FULL, more))).changes
    assert {change.entity for change in changes} == entities
    assert all(change.after for change in changes)


def test_in_a_list_a_taxon_belongs_to_the_dataset_that_it_follows():
    def node(kind, name):
        return {"@context": "https://schema.org", "@type": kind, "name": name}

    listed = [node("Dataset", "A"), node("Dataset", "B"), node("Taxon", "Zea mays")]
    crates = pulled_crates(json.dumps([*listed, node("Dataset", "C")]).encode())
    organisms = [[one.name for one in described(crate).organisms] for crate in crates]
    assert organisms == [[], ["Zea mays"], []]


@pytest.mark.parametrize(
    ("record", "url"),
    [
        ({"@id": "https://data.example.org/7#dataset"}, "https://data.example.org/7"),
        ({"@id": "https://data.example.org/7", "url": "https://x.example"}, "https://x.example"),
        ({"@id": "https://doi.org/10.5555/a"}, None),
    ],
)
def test_an_id_that_is_a_web_page_is_the_landing_page(record, url):
    assert Mapped(**record).entry.get("url") == url


def test_a_paper_of_the_same_title_gives_no_doi():
    mapped = Mapped(citation={"name": "Soil cores", "identifier": "10.5555/paper"})
    assert described(mapped.crate).doi is None
    paper = {"headline": "Roots", "identifier": "10.5555/paper", "creativeWorkStatus": "Published"}
    assert described(Crate(name="Roots", citation=paper).encoded()).doi is None
