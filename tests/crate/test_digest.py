import json
from datetime import datetime, timedelta
from random import Random

import pytest

from arcdock.crate.digest import digest_to_keep, plain_identifier, text_digest
from arcdock.crate.fingerprint import fingerprint
from arcdock.crate.payload import read_crate
from tests.crate.samples import CONTEXT, arctrl_bytes, arctrl_crate

FIELDS = ("sdDatePublished", "datePublished", "dateModified", "dateCreated")
NIGHT = datetime.fromisoformat("2030-01-02T03:04:05.678")
KINDS = (
    {"additionalType": "Study"},
    {"additionalType": "Study"},
    {"additionalType": "Assay"},
    {"additionalType": "WorkflowProtocol", "sdPublisher": "x"},
    {"additionalType": "WorkflowProtocol"},
)


def stamp(time):
    return time.isoformat(timespec="milliseconds")


def is_recognised(first, second):
    return text_digest(second).startswith(digest_to_keep(first, read_crate(first)))


def serialised(night, name="Soil", study_lead=1, **root):
    modified = stamp(night - timedelta(seconds=study_lead))
    study = {"@id": "#s", "additionalType": "Study", "dateModified": modified}
    dates = {"sdDatePublished": stamp(night), "datePublished": stamp(night), **root}
    return arctrl_bytes("soil", study, name=name, **{k: v for k, v in dates.items() if v})


@pytest.mark.parametrize("root", [{}, {"sdDatePublished": None}, {"datePublished": stamp(NIGHT)}])
def test_new_stamps_are_passed_over_and_an_edit_is_not(root):
    second, third = NIGHT + timedelta(days=1), NIGHT + timedelta(days=2)
    first = serialised(second, **root)
    assert is_recognised(first, serialised(third, study_lead=7, **root))
    assert not is_recognised(first, serialised(third, name="Soul", **root))
    assert not is_recognised(first, serialised(third, study_lead=601, **root))


def test_a_stamp_that_is_real_is_recognised_only_as_it_is():
    first = arctrl_bytes(datePublished=stamp(NIGHT))
    assert is_recognised(first, first)
    assert not is_recognised(first, arctrl_bytes(datePublished=stamp(NIGHT + timedelta(days=1))))


def test_an_escape_cannot_pass_a_real_date_off_as_a_stamp():
    def text(assay_lead):
        modified = stamp(NIGHT - timedelta(seconds=assay_lead))
        study = {"@id": "#s", "additionalType": "Study", "HIDDEN": stamp(NIGHT)}
        assay = {"@id": "#a", "additionalType": "Assay", "dateModified": modified}
        plain = arctrl_bytes("soil", study, assay, sdDatePublished=stamp(NIGHT))
        return plain.replace(b"HIDDEN", rb"d\u0061teModified")

    assert not is_recognised(text(0), text(1))


def template(random):
    """A crate's text with a `%s` for each date, in places where it is made up and where not."""

    def dates(usual):
        rare = (field for field in FIELDS if random.random() < 0.06)
        return dict.fromkeys([*(field for field in usual if random.random() < 0.75), *rare], "%s")

    nodes = [
        {**kind, **dates(["dateCreated" if "sdPublisher" in kind else "dateModified"])}
        for kind in random.choices(KINDS, k=random.randint(0, 2))
    ]
    document = arctrl_crate("soil", *nodes, **dates(FIELDS[:2]))
    if random.random() < 0.1:
        document["@context"] = CONTEXT
    random.shuffle(document["@graph"])
    text = json.dumps(document)
    field = random.choice(FIELDS)
    oddities = (field.replace("e", r"\u0065"), f'{field}": "%s", "{field}', rf"x\"{field}")
    return text.replace(field, random.choice(oddities), 1) if random.random() < 0.2 else text


def test_no_dates_in_any_place_hide_an_edit():
    random, recognised = Random(1), 0
    leads = (0, 0, 0, 0.001, 1, 1, 1, 5.678, 600, 600.001, -0.001, 86_400)
    for _ in range(1700):
        text = template(random)
        versions = []
        for day in (0, 0, 1, 2):
            night = NIGHT + timedelta(days=day)
            times = (night - timedelta(seconds=s) for s in random.choices(leads, k=text.count("%")))
            versions.append((text % tuple(map(stamp, times))).encode())
        first, *others = versions
        for other in others:
            if other != first and is_recognised(first, other):
                recognised += 1
                assert fingerprint(read_crate(other)).hash == fingerprint(read_crate(first)).hash
    assert recognised > 300


def test_no_changed_byte_outside_a_stamp_is_passed_over():
    first = serialised(NIGHT)
    blank = first
    for time in (NIGHT, NIGHT - timedelta(seconds=1)):
        blank = blank.replace(stamp(time).encode(), b"\0" * len(stamp(time)))
    for place in (place for place, byte in enumerate(blank) if byte):
        assert not is_recognised(first, first[:place] + b"~" + first[place + 1 :])


def test_only_a_plain_identifier_is_read():
    assert plain_identifier(arctrl_bytes(" soil ")) == "soil"
    for other in (7, ["a"], {"@value": "a"}, " ", "a" * 5000):
        assert plain_identifier(arctrl_bytes(other)) is None
    assert plain_identifier(b'{"@graph": [1]}') is None
    assert plain_identifier(b"\xff") is None
