"""FAIR Signposting: the typed links by which a program finds its way from a landing page."""

import re
from string import punctuation
from typing import NamedTuple
from urllib.parse import quote

from arcdock.dataset.identifiers import doi_url
from arcdock.dataset.model import DataDownload, Part
from arcdock.ingest.public.views.html import web_address
from arcdock.outputs import catalog, values
from arcdock.outputs.privacy import PublicDataset

DATACITE_TYPE = "application/vnd.datacite.datacite+xml"
# nginx refuses a reply whose headers exceed 4 KiB. The page itself has all the links.
_HEADER_BYTES = 2500
_MEDIA_TYPE = re.compile(r"[a-z]+/[\w.+-]+", re.ASCII)


class Signpost(NamedTuple):
    rel: str
    href: str
    type: str | None = None


def signposts(dataset: PublicDataset, page: str, *, has_datacite: bool) -> list[Signpost]:
    licences = list(filter(None, map(values.licence_url, dataset.license)))
    found = [
        ("cite-as", doi_url(dataset.doi), None),
        ("type", "https://schema.org/Dataset", None),
        ("type", "https://schema.org/AboutPage", None),
        ("describedby", f"{page}.json", catalog.MEDIA_TYPE),
        ("describedby", f"{page}.xml" if has_datacite else None, DATACITE_TYPE),
        # The profile has room for one licence, and naming one of several would mislead.
        ("license", licences[0] if len(licences) == 1 else None, None),
        *(("item", file.content_url, _type_of(file)) for file in dataset.distribution),
        *(("author", values.id_of(one), None) for one in values.in_part(dataset, Part.CREATOR)),
    ]
    posts = (Signpost(rel, href, type) for rel, url, type in found if (href := web_address(url)))
    return list(dict.fromkeys(posts))


def link_header(posts: list[Signpost]) -> str:
    """The Link header, with as many of the signposts as fit."""
    links, size = [], 0
    for rel, href, type in posts:
        text = f'<{quote(href, safe=punctuation)}>; rel="{rel}"{f'; type="{type}"' if type else ""}'
        if (size := size + len(text) + 2) > _HEADER_BYTES:
            break
        links.append(text)
    return ", ".join(links)


def _type_of(file: DataDownload) -> str | None:
    kind = file.encoding_format
    return kind if isinstance(kind, str) and _MEDIA_TYPE.fullmatch(kind) else None
