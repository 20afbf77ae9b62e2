"""Each value is in its ISA cell, or in a named comment, and no cell says more than the crate."""

import pytest

from arcdock.convert.convert import convert
from tests.convert.arcs import exported, fields, opened
from tests.convert.crates import WORKFLOW_TYPES, Crate

ORCID = "0000-0002-1825-0097"
ASSAY = "assays/a/isa.assay.xlsx"


def investigation(**root):
    arc = convert(Crate(name="Trial", **root).encoded())
    assert arc.adjustments == ()
    assert exported(arc)
    held = fields(arc.files)
    del held["Investigation Identifier"], held["Investigation Title"]
    return {label.removeprefix("Investigation "): cells for label, cells in held.items()}


def table(crate, *processes):
    crate.part("Assay", "a", about=list(processes))
    arc = convert(crate.encoded())
    assert arc.adjustments == ()
    assert exported(arc)
    return fields(arc.files, ASSAY, "t")


def test_properties_without_a_cell_become_readable_comments():
    place = {"@type": "Place", "name": "Musterdorf", "geo": {"latitude": 52.1, "longitude": 13}}
    assert investigation(
        keywords=["soil", {"@type": "DefinedTerm", "name": "wheat", "termCode": "c_8373"}],
        spatialCoverage=place,
        isAccessibleForFree=True,
        headline=[{"@value": "Versuch", "@language": "de"}],
        additionalProperty={"name": "Plots", "value": 12, "unitText": "per field"},
        datePublished="spring",
        dateCreated="1.2.2020",
        **{"dct:accessRights": {"@id": "https://example.org/open"}},
    ) == {
        "Comment[Keywords]": ["soil; wheat (Term code: c_8373)"],
        "Comment[Spatial coverage]": ["Musterdorf (Geo: (Latitude: 52.1; Longitude: 13))"],
        "Comment[Is accessible for free]": ["true"],
        "Comment[Headline]": ["Versuch [de]"],
        "Comment[Plots]": ["12 per field"],
        "Comment[Date published]": ["spring"],
        "Submission Date": ["2020-02-01"],
        "Comment[Date created]": ["1.2.2020"],
        "Comment[dct:accessRights]": ["https://example.org/open"],
    }


def test_a_list_too_long_for_a_cell_goes_on_in_further_comments():
    words = [f"keyword {number}" for number in range(5000)]
    cells = [text for [text] in investigation(keywords=words).values()]
    assert "; ".join(cells).split("; ") == words


def test_people_and_organisations():
    employer = {"@id": "https://ror.org/00example0", "name": "Soil Institute"}
    mara = {"@id": "#mara", "name": "Lindqvist, Mara", "sameAs": f"https://orcid.org/{ORCID}"}
    place = {"streetAddress": "Field Road 1", "addressLocality": "Musterdorf"}
    assert investigation(
        creator=[mara | {"affiliation": employer, "address": place}, "Ole Brandt", "Ole Brandt"],
        author=["Ole Brandt", {"@id": "#mara"}],
        contactPoint={
            "@type": "Organization",
            "name": "Seed Bank",
            "email": "mailto:s@example.org",
        },
    ) == {
        "Person Last Name": ["Lindqvist", "Brandt", "Brandt", "Seed Bank"],
        "Person First Name": ["Mara", "Ole", "Ole", " "],
        "Person Email": ["s@example.org"],
        "Person Address": ["Field Road 1, Musterdorf"],
        "Person Affiliation": ["Soil Institute"],
        "Person Roles": ["author", "author", "contact"],
        "Comment[Affiliation details]": ["Soil Institute (ID: https://ror.org/00example0)"],
        "Comment[ORCID]": [ORCID],
        "Comment[Type]": ["Organization"],
    }


@pytest.mark.parametrize(
    ("citation", "cells"),
    [
        ("doi:10.5555/a", {"DOI": "10.5555/a"}),
        ({"@id": "https://doi.org/10.5555/a"}, {"DOI": "10.5555/a"}),
        ("Doe (2020). Roots.", {"Title": "Doe (2020). Roots."}),
        ("https://example.org/a", {"URL": "https://example.org/a"}),
        (
            {"identifier": [{"propertyID": "PMID", "value": 123}, "10.5555/a", "10.5555/b"]},
            {"PubMed ID": "123", "DOI": "10.5555/a", "Identifier": "10.5555/b"},
        ),
        ({"url": "https://pubmed.ncbi.nlm.nih.gov/123/"}, {"PubMed ID": "123"}),
        ({"identifier": {"name": "DOI", "value": "inPress"}}, {"Identifier": "DOI: inPress"}),
        ({"author": ["Doe, J.", "Roe, K."]}, {"Author List": "Doe, J.; Roe, K."}),
    ],
)
def test_publications(citation, cells):
    held = investigation(citation=citation).items()
    assert {
        label.removeprefix("Publication ").removeprefix("Comment[").removesuffix("]"): text
        for label, [text] in held
        if text.strip()
    } == cells


@pytest.mark.parametrize(
    ("value", "cells"),
    [
        ({"minValue": -2, "value": None}, {"Parameter [p]": "at least -2"}),
        ({"value": [1, 2]}, {"Parameter [p]": "1; 2"}),
        (
            {
                "value": {
                    "@type": "QuantitativeValue",
                    "value": 3,
                    "unitText": "m",
                    "unitCode": "UO:8",
                }
            },
            {
                "Parameter [p]": "3",
                "Unit": "m",
                "Term Source REF ()": "UO",
                "Term Accession Number ()": "UO:8",
            },
        ),
        (
            {"unitText": "m", "valueReference": "X:1", "propertyID": "https://example.org/p"},
            {
                "Parameter [p]": "1",
                "Unit": "m",
                "Comment [p: Value reference]": "X:1",
                "Comment [p: Property ID]": "https://example.org/p",
            },
        ),
    ],
)
def test_values(value, cells):
    crate = Crate()
    held = table(
        crate, crate.process("t", object=[], result=[], parameterValue=crate.value("p", **value))
    )
    assert held == {header: [text] for header, text in cells.items()}


def test_what_a_process_says_beyond_isa():
    crate = Crate()
    colour = crate.value("Colour", "green", "CharacteristicValue")
    process = crate.process(
        "t_2020",
        result=crate.sample("out", additionalProperty=colour),
        agent={"givenName": "Mara", "familyName": "Lindqvist"},
        endTime="2020-05-01",
        executesLabProtocol={"labEquipment": "spade", "citation": "Manual"},
    )
    assert table(crate, process) == {
        "Input [Source Name]": ["in"],
        "Performer": ["Mara Lindqvist"],
        "Date": ["2020-05-01"],
        "Component [Lab equipment]": ["spade"],
        "Comment [Protocol: Citation]": ["Manual"],
        "Comment [Process name]": ["t_2020"],
        "Comment [Output: Colour]": ["green"],
        "Output [Sample Name]": ["out"],
    }


def test_a_table_has_one_kind_of_input_and_of_output():
    crate = Crate()
    rows = [crate.process("t"), crate.process("t", result=crate.add("File", "a.csv"))]
    crate.part("Assay", "a", about=rows)
    tables = opened(convert(crate.encoded())).GetAssay("a").Tables
    assert [(one.Name, str(one.Headers[-1])) for one in tables] == [
        ("t", "Output [Sample Name]"),
        ("t (2)", "Output [Data]"),
    ]


def test_a_datamap():
    crate = Crate()
    column = crate.add("File", "yield.csv#col=2", encodingFormat="text/csv")
    variable = {
        "name": "grain yield",
        "propertyID": "TO:0000396",
        "unitText": "t/ha",
        "minValue": 0,
    }
    crate.part("Assay", "a", variableMeasured=variable | {"subjectOf": column})
    arc = convert(crate.encoded())
    assert fields(arc.files, "assays/a/isa.datamap.xlsx") == {
        "Data": ["yield.csv#col=2"],
        "Data Format": ["text/csv"],
        "Explication": ["grain yield"],
        "Term Source REF": ["TO"],
        "Term Accession Number": ["TO:0000396"],
        "Unit": ["t/ha"],
        "Comment [Min value]": ["0"],
    }


def test_the_investigation_lists_its_studies_and_they_their_assays():
    crate = Crate()
    plant, extract = crate.sample("plant"), crate.sample("extract")
    crate.part("Study", "one", hasPart=crate.part("Assay", "listed"))
    crate.part("Study", "two", about=crate.process("grow", result=plant))
    crate.part("Assay", "first", about=crate.process("grind", object=plant, result=extract))
    crate.part("Assay", "second", about=crate.process("weigh", object=extract, result=[]))
    crate.part("Assay", "unrelated")
    arc = convert(crate.encoded())
    loaded = opened(arc)
    assert list(loaded.RegisteredStudyIdentifiers) == ["one", "two"]
    assert [
        sorted(loaded.GetStudy(name).RegisteredAssayIdentifiers) for name in ("one", "two")
    ] == [
        ["listed", "unrelated"],
        ["first", "second"],
    ]
    [sentence] = arc.adjustments
    assert sentence.startswith("Nothing links the assay")


def test_the_inputs_of_a_run():
    crate = Crate()
    types = {"reads": "File[]", "cores": "Integer", "title": "string", "seed": "int?"}
    inputs = {
        name: crate.add("FormalParameter", name=name, additionalType=kind)
        for name, kind in types.items()
    }
    values = {"reads": [{"@id": "assays/a/dataset/r%201.fq"}], "cores": 4, "title": "a: #1, [b]"}
    given = [{"exampleOfWork": inputs[name], "value": value} for name, value in values.items()]
    crate.part("Run", "r", mainEntity=crate.add(WORKFLOW_TYPES, input=list(inputs.values())))
    next(node for node in crate.graph if node.get("name") == "call")["object"] = given
    arc = convert(crate.encoded())
    assert arc.adjustments == ()
    read = {one.Key: list(one.Values) for one in opened(arc).GetRun("r").CWLInput}
    assert read == {
        "reads": ["../../assays/a/dataset/r 1.fq"],
        "cores": ["4"],
        "title": ["a: #1, [b]"],
        "seed": [],
    }
    assert exported(arc)


def test_corrections_of_whoever_made_the_crate_are_adjustments():
    crate = Crate()
    crate.add(
        "CreativeWork", "ro-crate-metadata.json", about={"@id": "./"}, correction="Fixed {x}."
    )
    assert convert(crate.encoded()).adjustments == ("Fixed {x}.",)


def pooled(size):
    crate = Crate()
    traits = [crate.value(f"trait {rank}", kind="CharacteristicValue") for rank in range(size)]
    pool = crate.sample("pool", additionalProperty=traits)
    parts = [crate.sample(f"part {rank}") for rank in range(size)]
    crate.part("Study", "s", about=crate.process("t", object=pool, result=parts))
    return crate


def people_with_properties_of_their_own(size):
    return Crate(creator=[{"name": f"A B{rank}", f"own{rank}": "x"} for rank in range(size)])


def references_that_multiply(size):
    crate = Crate()
    chain = crate.add("Thing", name="x" * 100 * size)
    crate.root["creator"] = [{"name": f"A B{rank}", "knows": [chain, "x"]} for rank in range(size)]
    return crate


@pytest.mark.parametrize(
    "build", [pooled, people_with_properties_of_their_own, references_that_multiply]
)
def test_the_arc_grows_no_faster_than_the_crate(build):
    small, large = (sum(map(len, convert(build(n).encoded()).files.values())) for n in (300, 900))
    assert large < 3.5 * small


def test_a_contact_in_plain_text_is_taken_for_what_it_is():
    held = investigation(creator=[f"https://orcid.org/{ORCID}", "a@example.org", "Li W, Kern E"])
    assert held == {
        "Person Last Name": ["Li", "Kern"],
        "Person First Name": [" ", " ", "W", "E"],
        "Person Email": ["a@example.org"],
        "Comment[ORCID]": [ORCID],
    }


def test_a_title_is_kept_and_an_isni_is_no_orcid():
    isni = {"@type": "PropertyValue", "propertyID": "ISNI", "value": "0000-0001-2103-2683"}
    held = investigation(creator={"name": "Dr. Ida Berg", "familyName": "Berg", "identifier": isni})
    assert held["Person First Name"] == ["Ida"]
    assert held["Comment[Name]"] == ["Dr. Ida Berg"]
    assert "Comment[ORCID]" not in held


def test_a_reference_gives_its_doi_and_json_in_a_text_is_spelled_out():
    held = investigation(citation="Berg (2020) Roots. doi:10.5555/r.1", size='{"rows": 3}')
    assert held["Publication DOI"] == ["10.5555/r.1"]
    assert held["Comment[Size]"] == ["Rows: 3"]
