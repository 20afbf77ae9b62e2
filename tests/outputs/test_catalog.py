"""A crate's entry in the catalog."""

import json

from tests.crate.samples import ARCTRL_CONTEXT
from tests.support.catalogs import entry

LICENCE = "https://creativecommons.org/licenses/by/4.0/"


def arc(identifier, *nodes, **root):
    graph = [{"@id": "./", "@type": "Dataset", "identifier": identifier, **root}, *nodes]
    return {"@context": "https://w3id.org/ro/crate/1.2/context", "@graph": graph}


def test_an_entry_has_what_a_portal_needs_and_nothing_that_is_private_or_made_up():
    def written(stamp, order):
        files = [f"https://files.example/{n}.csv" for n in (1, 2)]
        nodes = [
            {"@id": "#p", "@type": "Person", "givenName": "First", "email": "first@rdi.example"},
            {"@id": "#k", "@type": "Comment", "name": "Keywords", "text": "soil; carbon"},
            {"@id": "LICENSE", "text": "CC BY 4.0\n\nThe long text."},
            {"@id": "assays/a/", "hasPart": [{"@id": id} for id in [*files, "a.csv"]][::order]},
            *({"@id": id, "@type": "File"} for id in [*files, "a.csv"]),
        ]
        crate = arc(
            {"@value": " id "},
            *nodes[::order],
            name=["Soil"],
            creator={"@id": "#p"},
            contactPoint={"email": "mailto:desk@rdi.example"},
            publisher={"email": "office@rdi.example"},
            comment={"@id": "#k"},
            license=[{"@id": "LICENSE"}, LICENCE],
            hasPart=[{"@id": "assays/a/"}, {"@id": "./"}],
            dateCreated="2020-01-01",
            datePublished=stamp,
            sdDatePublished=stamp,
            additionalType="Investigation",
        ) | {"@context": ARCTRL_CONTEXT}
        page = "https://user:secret@rdi.example/1"
        return entry(json.dumps(crate).encode(), "https://git.example/1", page)

    assert written("2026-01-01T10:00:00.123", 1) == written("2026-02-02T11:00:00.456", -1)
    assert json.loads(written("2026-01-01T10:00:00.123", 1)) == {
        "@type": "Dataset",
        "identifier": "id",
        "name": "Soil",
        "url": "https://rdi.example/1",
        "creator": [{"@type": "Person", "name": "First", "givenName": "First"}],
        "dateCreated": "2020-01-01",
        "license": [
            {"@type": "CreativeWork", "name": "CC BY 4.0"},
            {"@type": "CreativeWork", "url": LICENCE},
        ],
        "keywords": ["carbon", "soil"],
        "distribution": [
            {"@type": "DataDownload", "contentUrl": f"https://files.example/{n}.csv"}
            for n in (1, 2)
        ],
        "archivedAt": "https://git.example/1",
    }


def test_references_that_multiply_a_crate_leave_a_short_entry():
    article = {"@id": "#article", "name": "x", "author": [{"@id": "#person"}] * 3000}
    person = {"@id": "#person", "name": "x" * 1000}
    crate = arc("a", article, person, name="Soil", citation=[{"@id": "#article"}] * 3000)
    written = entry(json.dumps(crate).encode())
    assert json.loads(written) == {"@type": "Dataset", "identifier": "a", "name": "Soil"}


def entry_of(*nodes, **root):
    return json.loads(entry(json.dumps(arc("a", *nodes, **root)).encode()))


def test_place_and_period_are_listed():
    place = {"@id": "#place", "@type": "Place", "name": "Musterdorf"}
    found = entry_of(place, spatialCoverage={"@id": "#place"}, temporalCoverage="2019/2022")
    assert found["temporalCoverage"] == ["2019/2022"]
    assert found["spatialCoverage"] == [{"@type": "Place", "name": "Musterdorf"}]


def test_the_harvesters_comments_and_roles_are_read_and_other_comments_stay_private():
    comments = {
        "URL": "https://data.example.org/7",
        "Publisher": "Seed Bank",
        "License": LICENCE,
        "Keywords": "wheat, barley",
        "Language": "en",
        "Distribution": "text/csv: https://data.example.org/7.csv",
        "Reviewer's remark": "Ask eva@example.org",
    }
    people = [
        {"@type": "Person", "givenName": "Eva", "familyName": name, "jobTitle": {"name": role}}
        for name, role in (("Roth", "author"), ("Berg", "contributor"))
    ]
    found = entry_of(
        {"@id": "#LICENSE", "text": "ALL RIGHTS RESERVED BY THE AUTHORS"},
        {"@id": "#Protocol_Measurement", "@type": "LabProtocol"},
        name="Seeds",
        license={"@id": "#LICENSE"},
        creator=people,
        citation={"headline": "Seeds", "identifier": {"name": "DOI", "value": "10.5555/s"}},
        comment=[{"@type": "Comment", "name": k, "text": text} for k, text in comments.items()],
    )
    assert found["url"] == "https://data.example.org/7"
    assert found["publisher"] == [{"@type": "Organization", "name": "Seed Bank"}]
    assert found["license"] == [{"@type": "CreativeWork", "url": LICENCE}]
    assert (found["keywords"], found["inLanguage"]) == (["barley", "wheat"], ["en"])
    assert found["distribution"][0]["encodingFormat"] == "text/csv"
    assert found["sameAs"] == ["https://doi.org/10.5555/s"]
    assert [found[key][0]["name"] for key in ("creator", "contributor")] == ["Eva Roth", "Eva Berg"]
    assert "eva@" not in str(found)
    page = {"@id": "URI=https://data.example.org/8", "@type": "URI"}
    assert entry_of(page | {"name": "https://data.example.org/8"})["url"].endswith("/8")


def test_a_doi_is_escaped_in_its_link():
    crate = arc("id", name="Soil", doi="10.1002/(SICI)1099:1<3::AID-X>3.0.CO;2-#")
    written = json.loads(entry(json.dumps(crate).encode(), None, None))
    assert written["sameAs"] == ["https://doi.org/10.1002/(SICI)1099:1%3C3::AID-X%3E3.0.CO;2-%23"]
