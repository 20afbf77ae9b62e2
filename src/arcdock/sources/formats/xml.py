"""Parses XML from outside, with no entities, no DTD and no network.

Elements are known by their local names, since servers get namespaces wrong.
"""

import re

from lxml import etree

from arcdock.crate.nodes import Node
from arcdock.sources.formats.fields import joined
from arcdock.sources.records import SourceError

type Element = etree._Element

ACCEPT = "application/xml, text/xml"

# collect_ids must stay on: without it, libxml2 loads a DTD after all.
_PARSER = etree.XMLParser(
    resolve_entities=False,
    no_network=True,
    load_dtd=False,
    remove_comments=True,
    remove_pis=True,
)
_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
_SCHEMA_ATTRIBUTE = "{http://www.w3.org/2001/XMLSchema-instance}"
_LINE_BREAKS = ("{*}br", "{*}p", "{*}li", "{*}div")
# .NET declares UTF-16 in texts that are then saved as UTF-8. Real UTF-16 does not match this.
_FALSE_UTF16 = re.compile(rb"""\A<\?xml[^>]*["']utf-16["'][^>]*>""", re.IGNORECASE)


class MalformedError(SourceError):
    pass


def parsed(body: bytes) -> Element:
    # Templates put blank lines before the declaration.
    trimmed = _FALSE_UTF16.sub(b"", body.removeprefix(b"\xef\xbb\xbf").lstrip())
    try:
        root = etree.fromstring(trimmed, _PARSER)
    except etree.XMLSyntaxError as error:
        raise MalformedError(f"It is not well-formed XML: {error.msg}") from None
    doctype = root.getroottree().docinfo.internalDTD
    if doctype is not None and [*doctype.iterentities(), *root.iter(etree.Entity)]:
        raise SourceError("It uses XML entities, which are not read")
    return root


def serialised(element: Element) -> bytes:
    return etree.tostring(element, encoding="utf-8", with_tail=False)


def name_of(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def elements_at(element: Element, path: str) -> list[Element]:
    """The path has local names, such as "header/identifier"."""
    return element.findall(_in_any_namespace(path))


def text_at(element: Element, path: str) -> str:
    """The text of the first of `elements_at`."""
    found = element.find(_in_any_namespace(path))
    return "" if found is None else "".join(found.itertext()).strip()


def _in_any_namespace(path: str) -> str:
    return "/".join(name and f"{{*}}{name}" for name in path.split("/"))


def number_at(element: Element, attribute: str) -> int | None:
    text = element.get(attribute, "").strip()
    return int(text) if text.isdecimal() else None


def fields_of(element: Element, prose: tuple[str, ...] = ()) -> Node:
    """Attributes and children by their local names, and the text beside them as "value".

    In the elements named by `prose`, children are only markup.
    """
    pairs: list[tuple[str, object]] = [
        (key.rpartition("}")[2], value.strip())
        for key, value in element.items()
        if key != _LANGUAGE and not key.startswith(_SCHEMA_ATTRIBUTE) and value.strip()
    ]
    if name_of(element) in prose:
        for block in element.iter(*_LINE_BREAKS):
            block.tail = "\n" + (block.tail or "")
        text = "".join(element.itertext()).strip()
    else:
        text = "".join([element.text or "", *(child.tail or "" for child in element)]).strip()
        for child in element:
            inner = fields_of(child, prose)
            if inner:
                pairs.append((name_of(child), inner["value"] if [*inner] == ["value"] else inner))
    if text:
        language = element.get(_LANGUAGE)
        pairs.insert(0, ("value", {"@value": text, "@language": language} if language else text))
    return joined(pairs)
