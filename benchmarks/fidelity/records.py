"""Real records as lists of fields: each text, with the path that leads to it."""

import html
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

NO_VALUE = re.compile(r"None|null|N/A|No information provided|\$[A-Za-z]\w*|\{\{.*\}\}|[\W_]*")

_PEOPLE = frozenset(
    {"creator", "author", "contributor", "maintainer", "sourceOrganization", "institution"}
)
_TAG = re.compile(r"</?(?:p|br|div|ul|ol|li|a|b|i|em|strong|span|sub|sup|h\d)\b[^<>]*>")
_ENTITY = re.compile(r"&#?\w+;")
# Other attributes of XML tell how to read an element.
_ATTRIBUTES = frozenset({"codeListValue", "href", "rightsURI", "valueURI", "affiliationIdentifier"})
# No values of the dataset, as "path=text": ISO's codes that say how to read the value beside them,
# and Regal's bookkeeping.
_STRUCTURE = re.compile(
    r"citation/date/dateType=|Constraints=otherRestrictions$|extentTypeCode=(1|true)$|/type=theme$"
    r"|^(transformer|contributorOrder|isPrimaryTopicOf)\b|^isDescribedBy\.(?!created=|modified=)"
    r"|@id=.*/adhoc/uri/"
)


@dataclass(frozen=True)
class Field:
    path: str
    text: str
    # The same for all the fields of one of a schema.org record's people.
    person: tuple[str, int] | None = None
    # The property has further values in the same place.
    is_one_of_several: bool = False


@dataclass(frozen=True)
class Record:
    name: str
    # All of it as text, with its keys.
    source: str
    fields: list[Field]


def records_in(path: Path) -> list[Record]:
    """Of a file, or of a folder's JSON and XML files. A JSON array is a list of records."""
    files = sorted([*path.rglob("*.json"), *path.rglob("*.xml")]) if path.is_dir() else [path]
    return [record for file in files for record in _records(file)]


def json_record(name: str, node: Any) -> Record:
    return Record(name, json.dumps(node, ensure_ascii=False), list(_json_fields(node, "", None)))


def as_read(text: str) -> str:
    text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    return _TAG.sub(" ", text).replace("\N{ZERO WIDTH SPACE}", "").strip()


def _records(file: Path) -> Iterator[Record]:
    if file.suffix == ".xml":
        root = ElementTree.parse(file).getroot()
        yield Record(file.name, ElementTree.tostring(root, "unicode"), list(_xml_fields(root, ())))
        return
    document = json.loads(file.read_bytes())
    for number, node in enumerate(document if isinstance(document, list) else [document]):
        if "Dataset" in str(node.get("@type", "Dataset")):
            yield json_record(f"{file.name}[{number}]", node)


def _is_value(path: str, text: str) -> bool:
    return not (NO_VALUE.fullmatch(text) or _STRUCTURE.search(f"{path}={text}"))


def _json_fields(value: Any, path: str, person: tuple[str, int] | None) -> Iterator[Field]:
    items = value if isinstance(value, list) else [value]
    for number, item in enumerate(items):
        owner = (path, number) if path in _PEOPLE else person
        if isinstance(item, dict):
            for key in item.keys() - {"@context", "@type", "@language"}:
                inner = path if key in ("@value", "@list") else f"{path}.{key}".lstrip(".")
                yield from _json_fields(item[key], inner, owner)
        elif isinstance(item, list):
            yield from _json_fields(item, path, owner)
        elif item is not None:
            text = as_read(item if isinstance(item, str) else json.dumps(item))
            for part in re.split("[,;]", text) if path == "keywords" else [text]:
                if _is_value(path, part := part.strip()):
                    yield Field(path, part, owner, len(items) > 1)


def _xml_fields(element: ElementTree.Element, path: tuple[str, ...]) -> Iterator[Field]:
    name = element.tag.rpartition("}")[2]
    # In ISO 19139, a capital marks the type of a property's value.
    path = (*path, name) if name[:1].islower() else path
    texts = [value for key, value in element.items() if key.rpartition("}")[2] in _ATTRIBUTES]
    for text in dict.fromkeys(as_read(one) for one in (*texts, element.text or "")):
        if _is_value(place := "/".join(path[-3:]) or name, text):
            yield Field(place, text)
    for child in element:
        yield from _xml_fields(child, path)
