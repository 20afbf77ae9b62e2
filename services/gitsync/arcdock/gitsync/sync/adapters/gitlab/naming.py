"""A project's name, description and topic, within GitLab's rules and as the peer writes them."""

import re
from collections.abc import Mapping

from arcdock.gitsync.sync.model import Labels

_NAME_LENGTH = 255
_DESCRIPTION_LENGTH = 2000


def names_for(labels: Labels) -> list[str]:
    """The project's names to try, best first. Names are unique in a group, but can collide."""
    dashed = re.sub(r"[/\\]", "-", labels.identifier)
    words = " ".join(re.sub(r"[^\w.+-]", " ", dashed).split())
    base = words if re.match(r"\w", words) else f"_{words}"
    endings = (f" - {labels.rdi}", f" - {labels.rdi} - {labels.arc_id[:12]}")
    return [base[: _NAME_LENGTH - len(ending)].rstrip() + ending for ending in endings]


def description_for(labels: Labels) -> str:
    text = "\n".join(filter(None, (labels.title, labels.description)))
    # GitLab's database takes no NUL.
    return text.replace("\0", "")[:_DESCRIPTION_LENGTH].strip()


def topics_for(labels: Labels, configured: Mapping[str, str]) -> list[str]:
    by_rdi = {rdi.lower(): topic for rdi, topic in configured.items()}
    slug = re.sub(r"[^a-z0-9-]+", "-", labels.rdi.lower()).strip("-")
    topic = configured.get(labels.rdi) or by_rdi.get(labels.rdi.lower()) or slug
    return [topic] if topic else []
