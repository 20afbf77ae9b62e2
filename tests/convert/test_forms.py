"""The many ways in which a crate may say a thing, and what cannot be converted."""

import json

import pytest

from arcdock.convert.convert import convert
from arcdock.convert.result import ConversionError
from tests.convert.arcs import comments, exported, opened, parts, rows, without_crate
from tests.convert.crates import BIOSCHEMAS, FOLDERS, UNCONVERTIBLE, Crate, field_trial

ASSAY = "assays/a/isa.assay.xlsx"


def told(arc, words):
    return any(words in sentence for sentence in arc.adjustments)


@pytest.mark.parametrize(
    "context",
    [
        *(f"https://w3id.org/ro/crate/{v}/context" for v in ("1.0", "1.1", "1.2-DRAFT", "1.3")),
        {"@vocab": "http://schema.org/", "input": {"@id": BIOSCHEMAS["input"], "@type": "@id"}},
        [None, ["https://w3id.org/ro/crate/1.2/context"], {"@base": None}],
        "https://example.org/context",
    ],
)
def test_contexts(context):
    crate = field_trial(rows=1)
    expected = without_crate(convert(crate.encoded()))
    crate.context = context
    arc = convert(crate.encoded())
    assert without_crate(arc) == expected
    assert told(arc, "context") == (context == "https://example.org/context")


@pytest.mark.parametrize("key", ["https://schema.org/name", "schema:name", "s:name", "titel"])
def test_other_spellings_of_a_property(key):
    crate = Crate(**{key: "Barley"})
    crate.context = {"s": "http://schema.org/", "titel": "s:name"}
    assert convert(crate.encoded()).title == "Barley"


@pytest.mark.parametrize("kind", FOLDERS)
def test_text_forms(kind):
    forms = ["7", ["7"], {"@value": "7", "@language": "en"}, 7, 7.0, [{"@value": 7}], ["7", "8"]]
    crate = Crate(identifier={"@value": 7}, name=[7], description={"@value": "7"})
    for rank, form in enumerate(forms):
        crate.part(kind, [rank], name=form, description=form)
    arc = convert(crate.encoded())
    loaded = opened(arc)
    assert (loaded.Identifier, arc.title, arc.description) == ("7", "7", "7")
    assert [(part.Title, part.Description) for part in parts(loaded, kind)] == [("7", "7")] * 7
    assert [comments(part).get("Name") for part in parts(loaded, kind)].count("8") == 1
    assert arc.adjustments == ()


def test_text_stays_text():
    texts = ["=1+1", "@SUM(A1)", "007", "1e5", " a\r\n\tb ", "_x000D_", "<&>\"'", "2020-13-45"]
    crate = Crate()
    processes = [crate.process("t", object=crate.sample(text), result=[]) for text in texts]
    crate.part("Assay", "a", about=processes)
    arc = convert(crate.encoded())
    opened(arc)
    assert [text for [text] in rows(arc, ASSAY, "t")[1:]] == texts
    assert arc.adjustments == ()


def test_text_that_a_cell_cannot_hold():
    arc = convert(Crate(name="a\x00b", description="🌱" * 20_000).encoded())
    loaded = opened(arc)
    assert (arc.title, loaded.Title) == ("a b", "a b")
    assert loaded.Description == "🌱" * 16_383 + "…"
    assert told(arc, "Control characters")
    assert told(arc, "was cut")


@pytest.mark.parametrize(
    ("date", "cell"),
    [("spring", None), (2020, "2020"), ({"@value": "0001-02", "@type": "Date"}, "0001-02")],
)
def test_odd_dates(date, cell):
    crate = Crate(datePublished=date)
    crate.part("Study", "s", dateCreated=date)
    loaded = opened(convert(crate.encoded()))
    assert (loaded.PublicReleaseDate, loaded.Studies[0].SubmissionDate) == (cell, cell)


def test_the_crate_is_kept_with_its_numbers_and_key_order():
    root = '{"identifier":"x","z":1.10,"a":1e2,"n":123456789012345678901234567890,"@id":"./"}'
    text = '{"@graph":[' + root + '],"@context":{}}'
    for encoding in ("utf-8", "utf-8-sig", "utf-16"):
        kept = convert(text.encode(encoding)).files["ro-crate-metadata.json"].decode()
        assert "".join(kept.split()) == text
        assert kept.startswith('{\n  "@graph": [\n    {\n')


@pytest.mark.parametrize(
    ("licence", "text"),
    [
        ({"@id": "../out", "@type": "CreativeWork", "text": "Use it."}, b"Use it."),
        ({"@id": ".git/config", "text": {"@value": "Use it."}}, b"Use it."),
        ({"@id": "https://example.org/by"}, b"https://example.org/by\n"),
        ({"@id": "https://example.org/by", "name": "BY"}, b"BY\nhttps://example.org/by\n"),
        (["MIT", "CC0-1.0"], b"MIT\n\nCC0-1.0"),
        ({"@id": "#LICENSE", "text": "ALL RIGHTS RESERVED BY THE AUTHORS"}, None),
    ],
)
def test_licences(licence, text):
    files = convert(Crate(license=licence).encoded()).files
    assert files.pop("LICENSE", None) == text
    assert files.keys() == convert(Crate().encoded()).files.keys()


def test_inline_split_and_unlisted_entities():
    study = {"@type": "Dataset", "additionalType": "Study", "identifier": "inline"}
    crate = Crate(hasPart=[study, {"@id": "./"}, {"@id": "#gone"}], creator={"@id": "#p"})
    crate.graph += [
        {"@id": "#p", "@type": "Person", "givenName": "G"},
        {"@id": "#p", "familyName": "F", "knows": {"@id": "#p"}},
        {"@id": "#a", "@type": "Dataset", "additionalType": ["Assay"], "identifier": "a"},
    ]
    arc = convert(crate.encoded())
    loaded = opened(arc)
    assert [*loaded.StudyIdentifiers, *loaded.AssayIdentifiers] == ["inline", "a"]
    assert [(person.FirstName, person.LastName) for person in loaded.Contacts] == [("G", "F")]
    assert told(arc, '"#gone", which is not in the crate')


def test_creators_that_are_not_people_with_given_names():
    crate = Crate()
    institute = crate.add("Organization", name="Institute")
    crate.root["creator"] = [institute, "Consortium", {"@id": "#gone"}, {"familyName": "Family"}]
    arc = convert(crate.encoded())
    assert [one.LastName for one in opened(arc).Contacts] == ["Institute", "Consortium", "Family"]
    assert told(arc, '"#gone", which is not in the crate')


@pytest.mark.parametrize(
    ("inputs", "outputs", "expected"),
    [
        ("a", "xy", ["ax", "ay"]),
        ("ab", "x", ["ax", "bx"]),
        ("abc", "xy", ["ax", "by", "c"]),
        ("ab", "xyz", ["ax", "by", "z"]),
        ("?b", "xy", ["?x", "by"]),
    ],
)
def test_no_input_or_output_is_lost_or_paired_wrongly(inputs, outputs, expected):
    crate = Crate()
    used = [{"@id": "?"} if name == "?" else crate.sample(name) for name in inputs]
    made = [crate.sample(name) for name in outputs]
    crate.part("Assay", "a", about=[crate.process("t", object=used, result=made)])
    arc = convert(crate.encoded())
    assert ["".join(filter(None, row)) for row in rows(arc, ASSAY, "t")[1:]] == expected
    assert len(arc.adjustments) == (len(inputs) > 1 and len(outputs) > 1)


def test_what_nothing_leads_to_is_reported():
    crate = Crate()
    crate.add("LabProcess", "#orphan", name="Sowing", unforeseen=3)
    assert convert(crate.encoded()).adjustments == (
        'The "name" of "#orphan" was left out of the workbooks: "Sowing".',
        'The "unforeseen" of "#orphan" was left out of the workbooks: "3".',
    )


def test_a_property_of_a_sample_without_a_kind_is_a_characteristic():
    crate = Crate()
    seed = crate.sample("seed", additionalProperty={"name": "Viable", "value": True})
    crate.part("Assay", "a", about=[crate.process("t", object=seed)])
    arc = convert(crate.encoded())
    assert [row[1] for row in rows(arc, ASSAY, "t")] == ["Characteristic [Viable]", "true"]


def test_rows_of_different_shapes_share_their_protocol_type():
    crate = Crate()
    protocols = [{"intendedUse": "first"}, {"name": "p", "intendedUse": "second"}]
    processes = [
        crate.process("t", executesLabProtocol=crate.add("LabProtocol", **one)) for one in protocols
    ]
    crate.part("Assay", "a", about=processes)
    arc = convert(crate.encoded())
    opened(arc)
    assert [row[1] for row in rows(arc, ASSAY, "t")] == ["Protocol Type", "first", "second"]


@pytest.mark.parametrize("kind", ["Workflow", "Run"])
def test_faulty_cwl_is_left_to_comments(kind):
    crate = Crate()
    crate.part(kind, "typo", mainEntity=crate.tool(cwl_type="Fiel"))
    broken = crate.add("FormalParameter", additionalType="{type: array", name="reads")
    crate.part(kind, "broken", mainEntity=crate.tool(output=broken))
    crate.part(kind, "lost", mainEntity={"@id": "#gone"})
    step = crate.add("ComputationalWorkflow", name="again", identifier="loop.cwl")
    loop = crate.tool(id="loop.cwl", additionalType="WorkflowDescription", hasPart=[step, step])
    crate.part(kind, "loop", mainEntity=loop)
    arc = convert(crate.encoded())
    kept = {part.Identifier: comments(part) for part in parts(opened(arc), kind)}
    assert kept["typo"]["CWL: Input"] == "reads (Additional type: Fiel)"
    assert "{type: array" in kept["broken"]["CWL"]
    empty = [path.split("/")[1] for path, data in arc.files.items() if b"class: Operation" in data]
    assert sorted(empty) == ["broken", "lost"]
    assert told(arc, "No CWL can be made")
    assert exported(arc)


def test_adjustments_stay_few_and_short():
    lost = [{"@id": f"#{rank}" + "x" * 1000} for rank in range(100)]
    adjustments = convert(Crate(creator=lost).encoded()).adjustments
    assert len(adjustments) == 5
    assert adjustments[-1].endswith("There are 95 more of this kind.")
    assert max(map(len, adjustments)) < 250
    crate = Crate()
    crate.add("Thing", **{f"key{rank}": "x" for rank in range(1000)})
    assert convert(crate.encoded()).adjustments[150:] == (
        "There are 850 more adjustments of other kinds.",
    )


@pytest.mark.parametrize(
    ("crate", "reason"),
    [
        (b"{", "Malformed JSON"),
        (b'{"@context": {}, "@graph": [{"@id": "./"}]}', "identifier"),
        (json.dumps({"@context": {}, "@graph": [{}]}).encode(), "No root entity"),
    ],
)
def test_invalid_crates(crate, reason):
    with pytest.raises(ConversionError, match=f"^The crate is not valid: .*{reason}"):
        convert(crate)


def test_a_context_that_is_no_context():
    with pytest.raises(ConversionError, match="@context holds 42"):
        convert(UNCONVERTIBLE)


def test_a_table_wider_than_a_worksheet():
    crate = Crate()
    wide = crate.process("wide", parameterValue=[crate.value("p")] * 5500)
    crate.part("Study", "s", "studies/s/", about=[wide])
    with pytest.raises(ConversionError) as raised:
        convert(crate.encoded())
    assert str(raised.value) == (
        'The study "studies/s/" cannot be converted: The table "wide" needs over 16,384 columns.'
    )
