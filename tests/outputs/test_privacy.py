"""No output has an e-mail address, a telephone number, a local path or a private repository."""

import json

import pytest

from arcdock.dataset.from_crate import described
from arcdock.dataset.model import Dataset
from arcdock.outputs.privacy import for_the_public
from tests.outputs.records import FULL, OUTPUTS, pushed, with_every_text

ARC_ID = "ab12" * 16
# Each with the part of it that must not show.
PRIVATE = [
    ("secret@rdi.example", "secret"),
    ("mailto:secret@rdi.example?subject=x", "secret"),
    ("secret [at] rdi [dot] example", "secret"),
    ("secret(at)rdi.example", "secret"),
    ("https://rdi.example/ask?to=secret%40rdi.example", "secret"),
    ("https://user:secret@rdi.example/1", "secret"),
    ("https://user:secret/#?@localhost/1", "secret"),
    ("tel:+49-331-7654321", "7654321"),
    ("Tel.: 0331 7654321", "7654321"),
    ("phone 7654321", "7654321"),
    ("+49 (0)331 7654321", "7654321"),
    ("0049 331 7654321", "7654321"),
    ("+1.555.7654321", "7654321"),
    ("(0331) 7654321", "7654321"),
    ("0331/7654321", "7654321"),
    ("file:///data/secret.csv", "secret"),
    ("/home/secret/cores", "secret"),
    ("/volume1/cores/secret.csv", "secret"),
    ("C:\\My Files\\secret.xlsx", "secret"),
    ("\\\\server\\secret", "secret"),
    ("git@git.example:secret/cores.git", "secret"),
    (f"https://git.example/secret/{ARC_ID}.git", "secret"),
]


@pytest.mark.parametrize(("private", "marker"), PRIVATE)
@pytest.mark.parametrize("form", ["{private}", "{text} ({private})", "See {private}. {text}"])
def test_it_is_in_no_output_wherever_it_stood(private, marker, form):
    record = with_every_text(FULL, lambda text: form.format(text=text, private=private))
    crate = pushed(**record | {"datePublished": "2020"})
    assert marker.encode() in crate
    dataset = for_the_public(described(crate), ARC_ID)
    for name, output in OUTPUTS.items():
        assert marker.encode() not in output(dataset), name


def test_a_contacts_ways_to_be_reached_are_in_no_output():
    person = {"@id": "mailto:eva@rdi.example", "name": "Eva Roth", "telephone": "76 54 321"}
    person["affiliation"] = {"name": "Seed Bank, E-Mail: desk@rdi.example"}
    crate = pushed(
        **FULL
        | {
            "author": [person, {"name": "Jan Berg <jan@rdi.example>"}, {"email": "x@rdi.example"}],
            "description": "Ask 76 54 321 (or eva@rdi.example).",
            "distribution": {"name": "Cores", "contentUrl": "share/cores.csv"},
        }
    )
    dataset = for_the_public(described(crate))
    assert dataset.description == "Ask [removed] (or [removed])."
    assert dataset.contacts[0].agent.affiliation[0].name == "Seed Bank"
    for output in OUTPUTS.values():
        assert not any(one in output(dataset) for one in (b"@rdi", b"54 321", b"share/"))
    authors = json.loads(OUTPUTS["fairagro"](dataset))["author"]
    assert [one["name"] for one in authors] == ["Eva Roth", "Jan Berg"]


@pytest.mark.parametrize(
    "text",
    [
        "At +52.5123456 +13.4123456, from 2020-01-01T10:00:00+01:00",
        "From -0.0026 -83.0149 68.6387 to 46.008 8.781 46.017 8.781",
        "Yield in t /ha/yr, with N/P/K and 10/2020 - 03/2021 or 001/2019",
        "https://rdi.example/home/data/@@download/a@2x.png, https://rdi.example/data/0331/1234567",
        "doi:10.1594/0331/123456, ORCID 0000-0002-1825-0097, ISBN 978-3-16-148410-0",
        "Dried @ 105 °C (at 2 m); a mobile lab; call 2020; the file: a.csv; 1 + 12345",
    ],
)
def test_what_only_looks_private_stays(text):
    assert for_the_public(Dataset("a", description=text)).description == text
