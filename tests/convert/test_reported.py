"""Crates in the shapes of public bug reports, each with the result that its sender wanted."""

from pathlib import Path

import pytest

from arcdock.convert.convert import convert
from tests.convert.arcs import exported, fields

REPORTED = Path(__file__).with_name("reported")
ROOT = ("isa.investigation.xlsx", None)
STUDY = ("studies/s/isa.study.xlsx", None)
SOWING = ("studies/s/isa.study.xlsx", "Sowing")
PERSON, PAPER = "Investigation Person", "Investigation Publication"
MARA = {f"{PERSON} Last Name": "Lindqvist", f"{PERSON} First Name": "Mara"}
ACCESSION = "Term Accession Number ()"

EXPECTED = {
    "doi-lost-citation-id": (ROOT, {f"{PAPER} DOI": "10.5555/roots.1"}),
    "doi-lost-identifier-forms": (ROOT, {f"{PAPER} DOI": "10.5555/cover.7"}),
    "files-lost-percent": (
        ("assays/a/isa.assay.xlsx", "Weighing"),
        {
            "Output [Data]": "assays/a/dataset/dry mass.csv",
            "Comment [Output: Name]": "Dry mass per plot",
        },
    ),
    "json-in-cell-affiliation": (ROOT, {f"{PERSON} Affiliation": "Example Soil Institute"}),
    "json-in-cell-paper-authors": (ROOT, {f"{PAPER} Author List": "Mara Lindqvist, Ole Brandt"}),
    "people-lost-author": (ROOT, MARA),
    "people-lost-orcid": (ROOT, {"Comment[ORCID]": "0000-0002-1825-0097"}),
    "people-lost-role": (ROOT, MARA | {f"{PERSON} Roles": "Data collector"}),
    "people-lost-two-affiliations": (
        ROOT,
        {f"{PERSON} Affiliation": "Soil Institute; Hill University"},
    ),
    "refused-identifier-propertyvalue": (
        ROOT,
        {"Comment[Original identifier]": "doi:10.5555/trial.1"},
    ),
    "terms-lost-agrovoc": (
        SOWING,
        {ACCESSION: "http://aims.fao.org/aos/agrovoc/c_8373", "Term Source REF ()": None},
    ),
    "terms-lost-term-as-value": (
        SOWING,
        {"Characteristic [Organism]": "Zea mays", ACCESSION: "NCBITaxon:4577"},
    ),
    "values-lost-on-the-root": (
        ROOT,
        {
            "Comment[Variable measured]": (
                "FragmentDescriptor: grain yield t/ha " + "(Subject of: yield.csv#col=2)"
            )
        },
    ),
    "values-lost-range": (SOWING, {"Parameter [Depth]": "10 to 30", "Unit": "cm"}),
    "values-lost-type-spelling": (
        SOWING,
        {"Input [Source Name]": "seed", "Parameter [Depth]": "3", "Output [Sample Name]": "plot"},
    ),
    "wrong-cell-factor-name": (STUDY, {"Study Factor Name": "Irrigation"}),
    "wrong-cell-pubmed-crate": (
        ROOT,
        {f"{PAPER} DOI": "10.5555/roots.1", f"{PAPER} PubMed ID": None},
    ),
}
ADJUSTED = {
    "refused-identifier-propertyvalue": '"doi:10.5555/trial.1" became',
    "values-lost-on-the-root": '"yield.csv#col=2" was left out',
}


@pytest.mark.parametrize("path", sorted(REPORTED.glob("*.json")), ids=lambda path: path.stem)
def test_reported_crates(path):
    place, expected = EXPECTED[path.stem]
    arc = convert(path.read_bytes())
    held = fields(arc.files, *place)
    assert {label: held.get(label) for label in expected} == {
        label: text and [text] for label, text in expected.items()
    }
    if path.stem in ADJUSTED:
        [sentence] = arc.adjustments
        assert ADJUSTED[path.stem] in sentence
    else:
        assert arc.adjustments == ()
    assert exported(arc)
