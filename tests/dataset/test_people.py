"""A record's people, as the investigation's contacts and in the catalog."""

import pytest

from tests.convert.arcs import exported, opened
from tests.convert.crates import Crate
from tests.dataset.mapped import Mapped

ORCID = "https://orcid.org/0000-0002-1825-0097"
MARA = {"@type": "Person", "name": "Mara Lindqvist", "givenName": "Mara", "familyName": "Lindqvist"}


def names(agents):
    return [one["name"] for one in agents]


def test_an_address_has_its_cell_as_text_or_in_parts():
    parts = {
        "@type": "PostalAddress",
        "addressLocality": "Musterdorf",
        "streetAddress": "Feldweg 1",
    }
    text = "Soil Institute, Feldweg 1, Musterdorf"
    mapped = Mapped(author=[MARA | {"address": text}, {"name": "Ole Brandt", "address": parts}])
    assert mapped.row("Person Address") == [text, "Feldweg 1, Musterdorf"]
    assert "Feldweg" not in str(mapped.entry)


def test_an_organisations_contact_point_is_a_person_only_if_it_names_one():
    points = [
        {"name": "Lindqvist, Mara", "email": "mara@example.org"},
        {"name": "Brandt, Ole", "email": "nn"},
        {"name": "Data Desk", "email": "desk@example.org"},
    ]
    hill = {"@type": "Organization", "name": "Hill University"}
    mapped = Mapped(author=[hill | {"contactPoint": point} for point in points])
    assert mapped.people[:2] == [("Mara", "Lindqvist"), ("Ole", "Brandt")]
    assert mapped.row("Person Affiliation")[:2] == ["Hill University"] * 2
    assert mapped.row("Person Email") == ["mara@example.org"]
    assert "desk@example.org" in mapped.text
    assert [one["@type"] for one in mapped.entry["creator"]] == ["Person", "Person", "Organization"]
    assert "@example.org" not in str(mapped.entry)


def test_a_name_in_one_text_is_split():
    mapped = Mapped(creator=[{"name": "Lindqvist, Mara", "affiliation": "Soil Institute"}])
    assert mapped.people == [("Mara", "Lindqvist")]
    assert mapped.row("Person Affiliation") == ["Soil Institute"]


def test_titles_are_no_part_of_a_first_name_and_are_kept():
    mapped = Mapped(creator="Prof. Dr. Mara Lindqvist")
    assert mapped.people == [("Mara", "Lindqvist")]
    assert mapped.row("Comment[Name]") == ["Prof. Dr. Mara Lindqvist"]


def test_an_email_or_an_orcid_is_no_name():
    mapped = Mapped(creator=[{"@type": "Organization", "email": "desk@example.org"}, ORCID])
    assert mapped.people == []
    assert mapped.row("Person Email") == ["desk@example.org"]
    assert ORCID.endswith(mapped.row("Comment[ORCID]")[1])
    assert len(opened(mapped.arc).Contacts) == 2
    assert exported(mapped.arc)


def test_a_role_is_kept_and_a_contributor_is_no_creator():
    role = {"@type": ["Role", "DefinedTerm"], "roleName": "DataCollector"}
    role["contributor"] = {"@type": "Person", "name": "Lindqvist, Mara"}
    mapped = Mapped(creator="Ole Brandt", contributor={"@list": [role]}, contactPoint="Eva Roth")
    assert mapped.row("Person Roles") == ["author", "DataCollector;contributor", "contact"]
    assert [names(mapped.entry[key]) for key in ("creator", "contributor", "maintainer")] == [
        ["Ole Brandt"],
        ["Lindqvist, Mara"],
        ["Eva Roth"],
    ]


def test_a_person_in_two_lists_is_one_contact_with_all_that_they_say():
    fuller = MARA | {"identifier": ORCID, "affiliation": "Soil Institute"}
    mapped = Mapped(creator=[{"@type": "Person", "name": "Mara Lindqvist"}], author=[fuller])
    assert mapped.people == [("Mara", "Lindqvist")]
    assert ORCID.endswith(*mapped.row("Comment[ORCID]"))
    assert mapped.row("Person Affiliation") == ["Soil Institute"]
    assert [one["@id"] for one in mapped.entry["creator"]] == [ORCID]


def test_two_people_of_one_name_stay_two_and_the_order_is_kept():
    elsewhere = {"name": "Wei Li", "affiliation": "Hill University"}
    mapped = Mapped(
        creator=["Eva Roth"],
        author=["Wei Li", "Eva Roth", "Wei Li"],
        contributor=[elsewhere | {"name": "Li Wei"}],
    )
    assert mapped.people == [("Wei", "Li"), ("Eva", "Roth"), ("Wei", "Li"), ("Li", "Wei")]
    assert names(mapped.entry["creator"]) == ["Wei Li", "Eva Roth", "Wei Li"]
    mapped = Mapped(creator=elsewhere | {"affiliation": "Soil Institute"}, contributor=elsewhere)
    assert mapped.row("Person Affiliation") == ["Soil Institute", "Hill University"]


def test_a_name_that_is_repeated_with_its_email_is_one_person():
    twice = [MARA | {"email": "mara@example.org"}] * 2
    assert Mapped(author=twice).people == [("Mara", "Lindqvist")]


def test_an_orcid_joins_spellings_of_a_name_but_not_two_names():
    names = ("Mara Lindqvist", "Lindqvist, M.", "Ole Brandt")
    mapped = Mapped(author=[{"name": name, "identifier": ORCID} for name in names])
    assert mapped.people == [("Mara", "Lindqvist"), ("Ole", "Brandt")]


def test_other_identifiers_are_no_orcid_and_are_kept():
    isni = {"@type": "PropertyValue", "propertyID": "ISNI", "value": "0000-0001-2103-2683"}
    ror = "https://ror.org/01ygyzs83"
    employers = [{"@id": ror, "name": "Soil Institute"}, "Hill University"]
    mapped = Mapped(creator=MARA | {"identifier": isni, "affiliation": employers})
    assert mapped.row("Comment[ORCID]") == []
    assert "ISNI: 0000-0001-2103-2683" in mapped.text
    assert mapped.row("Person Affiliation") == ["Soil Institute; Hill University"]
    assert ror in mapped.text
    assert mapped.entry["creator"][0]["affiliation"][0]["@id"] == ror


def test_one_person_whose_name_lists_several_is_several():
    mapped = Mapped(creator={"@type": "Person", "name": "Lindqvist, Mara; Brandt, Ole"})
    assert mapped.people == [("Mara", "Lindqvist"), ("Ole", "Brandt")]


def test_a_contributors_email_goes_to_neither_of_two_namesakes():
    authors = [{"name": "Wei Li", "affiliation": one} for one in ("Halle", "Jena")]
    contributor = {"name": "Wei Li", "email": "mailto:li@example.org?subject=Data"}
    mapped = Mapped(creator=authors, contributor=contributor)
    assert mapped.row("Person Email") == ["", "", "li@example.org"]


@pytest.mark.parametrize(
    "name",
    [
        *("Gemeinde Musterdorf", "Landkreis Beispiel", "Bayerische Staatsgüter", "Météo Exemple"),
        *("Stadtwerke Musterhausen", "Example County Council", "Muster Saatzucht", "TU Beispiel"),
        *("Ville d'Exemple", "Example Seeds", "Forstamt Musterwald", "Universidad Ejemplo"),
        "network operator",
    ],
)
def test_a_body_with_no_type_is_an_organisation(name):
    assert Mapped(creator=name).entry["creator"] == [{"@type": "Organization", "name": name}]


@pytest.mark.parametrize(
    ("name", "publisher", "kind"),
    [
        ("Green Meadow", "Green Meadow", "Organization"),
        ("Green Meadow", "Example Press", "Person"),
        ("Eva Kern", {"@type": "Person", "name": "Eva Kern"}, "Person"),
        ("Kern, Eva", "Kern, Eva", "Person"),
    ],
)
def test_a_creator_of_no_type_is_what_the_record_says_of_it_elsewhere(name, publisher, kind):
    assert Mapped(creator=name, publisher=publisher).entry["creator"][0]["@type"] == kind


@pytest.mark.parametrize(
    "name",
    [
        "Eva Land",
        "Land, Eva",
        "Ole Forst",
        "Anna Kammer",
        "Min Park",
        "Fischer, Tilo",
        "Tu Lin",
        "Estelle Boden",
    ],
)
def test_a_family_name_that_is_also_a_word_is_a_persons(name):
    [(given, family)] = Mapped(creator=name).people
    assert {given, family} == set(name.replace(",", "").split())


@pytest.mark.parametrize(
    ("text", "employers"),
    [
        ("Runa Quell (JKI), Tilo Marsch (Uni Muster; Haus 2)", ["JKI", "Uni Muster; Haus 2"]),
        ("Quell, Runa and Marsch, Tilo", []),
        ("Quell, Runa | Marsch, Tilo (ed.);", []),
        ("Runa Quell <runa@example.org>; Tilo Marsch <tilo(at)example.org>", []),
    ],
)
def test_people_in_one_text_with_their_remarks(text, employers):
    mapped = Mapped(contributor={"name": text, "roleName": "DataCollector"})
    assert mapped.people == [("Runa", "Quell"), ("Tilo", "Marsch")]
    assert mapped.row("Person Affiliation") == employers
    assert mapped.row("Person Roles") == ["DataCollector;contributor"] * 2
    assert "example.org" not in str(mapped.entry)


def test_a_list_may_have_an_organisation_among_its_people():
    creators = Mapped(creator="Quell, Runa; Soil Institute").entry["creator"]
    assert [one["@type"] for one in creators] == ["Person", "Organization"]


def test_the_workbook_and_the_catalog_read_a_sent_crates_person_alike():
    person = {"name": "Mara Lindqvist <mara@example.org>", "worksFor": "Soil Institute"}
    mapped = Mapped()
    mapped.crate = Crate(creator=person).encoded()
    assert mapped.people == [("Mara", "Lindqvist")]
    assert mapped.row("Person Email") == ["mara@example.org"]
    assert mapped.row("Person Affiliation") == ["Soil Institute"]
    [creator] = mapped.entry["creator"]
    assert (creator["name"], names(creator["affiliation"])) == (
        "Mara Lindqvist",
        ["Soil Institute"],
    )


@pytest.mark.parametrize(
    "contact", [{"telephone": "+49 555"}, "desk(at)555.example", "Eva Roth, eva@555.example"]
)
def test_a_way_to_reach_someone_is_in_the_workbook_and_is_no_public_name(contact):
    mapped = Mapped(contactPoint=contact)
    assert "555" in mapped.text
    assert "555" not in str(mapped.entry) + mapped.arc.files["README.md"].decode()
