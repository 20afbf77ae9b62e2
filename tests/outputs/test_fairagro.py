"""FAIRagro's form of a dataset. A record that is in that form comes out as it went in."""

import json

from msgspec.structs import replace

from arcdock.kernel.rdis import Rdi
from arcdock.outputs import fairagro
from tests.outputs.records import LICENCE, PAGE, RDI, public

REGISTRY = "https://registry.identifiers.org/registry/"


def identifier(scheme, value):
    return {"@type": "PropertyValue", "propertyID": REGISTRY + scheme, "value": value}


def term(name):
    url = f"https://v.example/{name}"
    return {"@type": "DefinedTerm", "name": name, "url": url, "description": f"All on {name}."}


DEPTH = {"@type": "PropertyValue", "name": "depth", "value": "30", "unitText": "centimeter"}
IN_THE_PROFILE = {
    "name": "Soil cores",
    "alternativeHeadline": ["Cores"],
    "author": [
        {
            "@type": "Person",
            "additionalType": "Contact Point",
            "name": "Eva Roth",
            "identifier": identifier("orcid", "0000-0002-1825-0097"),
            "affiliation": {"name": "Soil Institute", "identifier": identifier("isni", "0000 01")},
        },
        {"@type": "Organization", "name": "Station", "identifier": identifier("ror", "00r0qs524")},
    ],
    "description": "Cores from twelve plots.",
    "about": [
        term("agronomy"),
        {"@type": "Sample", "additionalType": "https://v.example/s", "additionalProperty": [DEPTH]},
    ],
    "identifier": [identifier("doi", "10.5555/soil")],
    "keywords": [term("carbon")],
    "license": LICENCE,
    "url": "https://seeds.example/soil",
    "spatialCoverage": [
        {
            "@type": "City",
            "name": "Müncheberg",
            "geo": {"@type": "GeoShape", "box": "52.4 14 52.5 14.2"},
            "additionalProperty": [DEPTH],
        }
    ],
    "temporalCoverage": "2022/2023",
    "inLanguage": ["de-DE"],
    "http://purl.org/dc/terms/accessRights": ["internal"],
    "includedInDataCatalog": {
        "@type": "DataCatalog",
        "name": "Cores Online",
        "identifier": identifier("doi", "10.5555/catalog"),
        "url": "https://cores.example/",
    },
    "isBasedOn": [{"@type": "Article", "name": "On coring"}],
    "isAccessibleForFree": False,
    "https://www.w3.org/ns/dcat#spatialResolutionInMeters": "100.5",
}


def narrowed(found, given):
    """`found`, without what it has beyond `given`."""
    if isinstance(given, dict) and isinstance(found, dict):
        return {key: narrowed(found.get(key), value) for key, value in given.items()}
    if isinstance(given, list) and isinstance(found, list):
        return list(map(narrowed, found, given))
    return found


def written(dataset, rdi=RDI, **options):
    return json.loads(fairagro.json_of(dataset, rdi, **options))


def test_a_record_in_the_profile_keeps_each_value_in_its_place():
    found = written(public(**IN_THE_PROFILE))
    assert narrowed(found, IN_THE_PROFILE) == IN_THE_PROFILE
    assert found["creator"] == found["author"]
    assert found["@context"]["Sample"] == "https://bioschemas.org/Sample"


def test_no_mandatory_field_is_made_up():
    assert written(replace(public(license="Our own licence"), url=None), Rdi("seeds")) == {
        "@context": {"@vocab": "https://schema.org/"},
        "@type": "Dataset",
        "identifier": [{"@type": "PropertyValue", "propertyID": "seeds", "value": "rec-1"}],
        "name": "Soil cores",
        "usageInfo": [{"@type": "CreativeWork", "name": "Our own licence"}],
    }


def test_what_arcdock_knows_stands_in_for_the_landing_page_and_the_catalog():
    dataset = replace(public(), url=None, doi="10.5555/soil")
    assert written(dataset)["url"] == "https://doi.org/10.5555/soil"
    found = written(dataset, pulled_from="https://user:secret@seeds.example/1", page=PAGE)
    assert (found["url"], found["@id"]) == ("https://seeds.example/1", written(dataset)["url"])
    catalog = {"@type": "DataCatalog", "name": "Seed Bank", "url": "https://seeds.example/"}
    assert found["includedInDataCatalog"] == catalog
