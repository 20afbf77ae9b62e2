"""A project's name, description and topic, within GitLab's rules and as the peer writes them."""

import re
from collections.abc import Mapping

from arcdock.gitsync.model import Listing

_NAME_LENGTH = 255
_DESCRIPTION_LENGTH = 2000


def names_for(listing: Listing) -> list[str]:
    """In order of preference. Names are unique in a group, and two identifiers can give one."""
    dashed = re.sub(r"[/\\]", "-", listing.identifier)
    words = " ".join(re.sub(r"[^\w.+-]", " ", dashed).split())
    base = words if re.match(r"\w", words) else f"_{words}"
    endings = (f" - {listing.rdi}", f" - {listing.rdi} - {listing.arc_id[:12]}")
    return [base[: _NAME_LENGTH - len(ending)].rstrip() + ending for ending in endings]


def description_for(listing: Listing) -> str:
    text = "\n".join(filter(None, (listing.title, listing.description)))
    # GitLab's database takes no NUL.
    return text.replace("\0", "")[:_DESCRIPTION_LENGTH].strip()


def topics_for(listing: Listing, configured: Mapping[str, str]) -> list[str]:
    by_rdi = {rdi.lower(): topic for rdi, topic in configured.items()}
    slug = re.sub(r"[^a-z0-9-]+", "-", listing.rdi.lower()).strip("-")
    topic = configured.get(listing.rdi) or by_rdi.get(listing.rdi.lower()) or slug
    return [topic] if topic else []
