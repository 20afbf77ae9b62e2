"""The repository's README.md, in which nothing that a crate says is taken for Markdown or HTML."""

import html
import re
from collections.abc import Iterable, Iterator, Mapping
from urllib.parse import quote

from arcdock.convert.result import CRATE_PATH, INVESTIGATION_PATH, LICENSE_PATH
from arcdock.dataset.identifiers import doi_url
from arcdock.dataset.model import Contact, CreativeWork, Dataset, Person
from arcdock.dataset.summary import public_contacts
from arcdock.kernel.words import printable

_URL = r"""https?://[^\s<>"\\`]*[\w/=]"""
_SPECIAL = re.compile(
    # The lookahead only saves time.
    rf"(?=[^\sa-gi-zA-Z0-9])(?:({_URL})"
    r"|([<>]|&(?=#?\w+;))"
    # CommonMark's markup characters. An underscore between letters is not markup.
    r"|[\\`*\[\]|~#{}]|_(?![^\W_])|(?<![^\W_])_"
    # GitLab makes mentions, references, formulas and emoji of these.
    r"""|[@$]|[!%&^](?=[\w"])|:(?=[\w+-]+:))"""
)
# At the start of a line these make a list, a rule, a heading's underline or a directive.
_LINE_START = re.compile(r"\d{1,9}(?=[.)](?: |$))|(?=[-+=:;])")
_IN_URL = "%/:?#[]@!$&'()*+,;="


def readme(dataset: Dataset, has_licence_file: bool, rdi: Mapping[str, str]) -> str:
    """The README's text. It lists people without contact details: the repository may be public."""
    sections = {
        "People": _list(map(_person, public_contacts(dataset))),
        "Licence": _licences(dataset, has_licence_file),
        "Corrections": _corrections(dataset),
        "Links": _list(_links(dataset, rdi)),
    }
    blocks = [
        f"# {_inline(dataset.name or dataset.identifier)}",
        *filter(None, map(_line, (dataset.description or "").splitlines())),
        *(f"## {heading}\n\n{text}" for heading, text in sections.items() if text),
        "---",
        "arcdock writes this file from the crate. Once it is edited, arcdock leaves it alone.",
    ]
    return "\n\n".join(blocks) + "\n"


def _corrections(dataset: Dataset) -> str:
    fields = ", ".join(one.about for one in dataset.corrections)
    return fields and (
        f"Corrected since the crate was sent: {fields}. The investigation says by whom and why."
    )


def _person(contact: Contact) -> str:
    agent = contact.agent
    if isinstance(agent, Person):
        url, employers = agent.orcid, "; ".join(one.name for one in agent.affiliation)
    else:
        url, employers = agent.ror, ""
    roles = ", ".join(role.name for role in contact.roles)
    text = agent.name + (f", {employers}" if employers else "") + (f" ({roles})" if roles else "")
    return _line(text) + (f" {_link(url)}" if url and url != agent.name else "")


def _licences(dataset: Dataset, has_file: bool) -> str:
    lines = [*map(_licence, dataset.license), *map(_line, dataset.conditions_of_access)]
    lines += [f"See [{LICENSE_PATH}]({LICENSE_PATH})."] * has_file
    return _list(lines) or "The source names no licence."


def _licence(licence: CreativeWork) -> str:
    name, url = licence.name or "", licence.url or ""
    return f"{_line(name)} {_link(url) if url not in name else ''}".strip()


def _links(dataset: Dataset, rdi: Mapping[str, str]) -> Iterator[str]:
    if dataset.url:
        yield f"Landing page: {_link(dataset.url)}"
    if doi := doi_url(dataset.doi):
        yield f"DOI: {_link(doi)}"
    if url := rdi.get("RDI URL"):
        yield f"Source: {_link(url)}"
    yield f"Metadata: [the investigation]({INVESTIGATION_PATH}) and [the crate]({CRATE_PATH})"


def _list(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items if item)


def _link(url: str) -> str:
    """Only a web address is a link, and it shows where it leads."""
    is_web = url.lower().startswith(("http://", "https://"))
    return f"<{quote(url, safe=_IN_URL)}>" if is_web else _inline(url)


def _line(text: str) -> str:
    text = _inline(text)
    start = _LINE_START.match(text)
    return f"{start[0]}\\{text[start.end() :]}" if start else text


def _inline(text: str) -> str:
    return _SPECIAL.sub(_escaped, " ".join(printable(text).split()))


def _escaped(found: re.Match[str]) -> str:
    url, of_html = found.groups()
    if url:  # GitLab links it in any case, and would show each backslash in it.
        return f"<{url}>"
    return html.escape(of_html) if of_html else f"\\{found[0]}"
