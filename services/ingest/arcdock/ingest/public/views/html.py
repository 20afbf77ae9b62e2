"""Builds HTML in which any text stays text."""

import base64
import hashlib
from collections.abc import Iterable, Iterator
from importlib.resources import files

from lxml import etree

from arcdock.kernel.words import printable
from arcdock.outputs.values import as_uri
from arcdock.outputs.xml import Element

type Content = Element | str | Iterable[Content] | None

MEDIA_TYPE = "text/html; charset=utf-8"
_STYLE = files(__package__).joinpath("style.css").read_text()
_STYLE_HASH = base64.b64encode(hashlib.sha256(_STYLE.encode()).digest()).decode()
# These pages share their origin with the operator's page, so no script may ever run in them.
POLICY = (
    f"default-src 'none'; style-src 'sha256-{_STYLE_HASH}'; base-uri 'none'; form-action 'none'"
)


def tag(selector: str, /, *content: Content, **attributes: str | None) -> Element:
    """`selector` is a name, perhaps with a class, as in "p.soft"."""
    name, _, attributes["class"] = selector.partition(".")
    element = etree.Element(
        name, {key: printable(text) for key, text in attributes.items() if text}
    )
    last = None
    for part in _flattened(content):
        if not isinstance(part, str):
            element.append(last := part)
        elif last is None:
            element.text = (element.text or "") + printable(part)
        else:
            last.tail = (last.tail or "") + printable(part)
    return element


def web_address(url: str | None) -> str | None:
    """None unless a browser would fetch it. A `javascript:` link is no web address."""
    url = as_uri(url)
    return url if url and url.lower().startswith(("http://", "https://", "ftp://")) else None


def link(text: str | None, url: str | None) -> Element | str | None:
    """Plain text where there is no web address."""
    href = web_address(url)
    return tag("a", text or url, href=href) if href else text or url


def joined(parts: Iterable[Content]) -> list[Content]:
    """With semicolons, since many names have a comma of their own."""
    return [one for part in parts if _is_there(part) for one in ("; ", part)][1:]


def section(heading: str, name: str, content: Iterable[Content]) -> list[Element]:
    """A heading and an element of that name. Nothing if there is no content."""
    parts = list(_flattened(content))
    return [tag("h2", heading), tag(name, parts)] if parts else []


def json_ld(text: bytes) -> Element:
    """A browser does not decode a script's text, so JSON's own escapes hide the markup in it."""
    safe = text.decode().replace("<", "\\u003c").replace(">", "\\u003e").replace("&", "\\u0026")
    return tag("script", safe, type="application/ld+json")


def page(title: str, head: Content, *body: Content) -> bytes:
    document = tag(
        "html",
        tag(
            "head",
            tag("meta", charset="utf-8"),
            tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
            tag("title", title),
            head,
            tag("style", _STYLE),
        ),
        tag("body", body),
        lang="en",
    )
    return etree.tostring(document, method="html", encoding="utf-8", doctype="<!DOCTYPE html>")


def _is_there(part: Content) -> bool:
    return isinstance(part, etree._Element) or bool(part)


def _flattened(content: Content) -> Iterator[Element | str]:
    if isinstance(content, etree._Element | str):
        if _is_there(content):
            yield content
    elif content:
        for part in content:
            yield from _flattened(part)
