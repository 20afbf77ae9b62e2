"""Builds XML elements, with spaces in place of the characters that XML cannot hold."""

from lxml import etree

from arcdock.kernel.words import printable

type Element = etree._Element

XSI = "http://www.w3.org/2001/XMLSchema-instance"


def root(namespace: str, name: str, schema: str, prefixes: dict[str | None, str]) -> Element:
    """The root of a record. OAI-PMH demands that it names its schema."""
    location = {f"{{{XSI}}}schemaLocation": f"{namespace} {schema}"}
    return etree.Element(f"{{{namespace}}}{name}", location, nsmap={**prefixes, "xsi": XSI})


def add(parent: Element, tag: str, text: str | None = None, **attributes: str | None) -> Element:
    """An attribute that has no value is left out."""
    stated = {key: printable(value) for key, value in attributes.items() if value}
    element = etree.SubElement(parent, tag, stated)
    element.text = text and printable(text)
    return element


def serialised(element: Element) -> bytes:
    """In UTF-8 and without a declaration, so that it can be put into another document."""
    return etree.tostring(element, encoding="utf-8")
