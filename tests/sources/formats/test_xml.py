import pytest

from arcdock.sources.formats import xml
from arcdock.sources.records import SourceError


@pytest.mark.parametrize(
    "document",
    [
        '<!DOCTYPE a [<!ENTITY e "text">]><a b="&e;"/>',
        '<!DOCTYPE a [<!ENTITY e SYSTEM "{file}">]><a>&e;</a>',
        '<!DOCTYPE a [<!ENTITY % e SYSTEM "{url}/e"> %e;]><a/>',
        '<!DOCTYPE a [<!ENTITY % e SYSTEM "{file}"> %e;]><a/>',
        '<!DOCTYPE a SYSTEM "{url}/a.dtd"><a>&e;</a>',
    ],
)
def test_entities_are_refused_and_nothing_is_fetched(document, website, tmp_path):
    (tmp_path / "file").write_text("text")
    with pytest.raises(SourceError, match="entities"):
        xml.parsed(document.format(url=website.url, file=(tmp_path / "file").as_uri()).encode())
    assert website.requests == []


@pytest.mark.parametrize(
    "body",
    [
        '\ufeff\n <?xml version="1.0"?><a>Böden</a>'.encode(),
        '<?xml version="1.0" encoding="ISO-8859-1"?><a>Böden</a>'.encode("latin-1"),
        "<a>Bö<!-- a note -->den</a>".encode("utf-16"),
    ],
)
def test_files_as_servers_send_them(body):
    assert xml.parsed(body).text == "Böden"
