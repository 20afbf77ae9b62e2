"""Knows the pages with which sites test whether a visitor is a browser. None is ever solved."""

import re

from arcdock.sources.records import SourceError

_PATH = re.compile(
    r"/(?:pow-challenge|cdn-cgi/challenge|\.within\.website)|/(?:challenge|captcha)/?$"
)
_PAGE = re.compile(
    rb"<title[^<>]*+>\s*+(?:just a moment\W*<|checking your browser|attention required|ddos-guard"
    rb"|making sure you.{1,6}re not a bot|(?:human|bot) (?:verification|check)|proof.of.work"
    rb"|verify(?:ing)? (?:that )?you are (?:a )?human)|anubis_challenge|_cf_chl_opt",
    re.IGNORECASE,
)
_METADATA = re.compile(rb"ld\+json|dc\.title|citation_title", re.IGNORECASE)
_PAGE_BYTES = 64 << 10


def challenged() -> SourceError:
    return SourceError(
        "It answers with a challenge for browsers, which arcdock does not solve. "
        "Remedy: Ask the site to let the user agent arcdock through"
    )


def is_challenge_path(path: str) -> bool:
    return _PATH.search(path) is not None


def is_challenge_page(body: bytes) -> bool:
    start = body[:_PAGE_BYTES]
    is_html = re.search(rb"(?i)<(?:!doctype )?html", start[:1024])
    return bool(is_html and _PAGE.search(start) and not _METADATA.search(body))
