"""A mailbox, chat or webhook, by its Apprise URL."""

import asyncio
import hashlib
import logging
import re

import apprise

from arcdock.harvest.attention.model.item import Item

log = logging.getLogger(__name__)

# Their lines can quote a URL, with its password or token.
logging.getLogger("apprise").disabled = True
logging.getLogger("urllib3").setLevel(logging.CRITICAL)

# Apprise escapes markup, but lets @everyone, <@user>, <!channel> and <url|label> act in chats.
# JSON-LD's keywords stay as they are, as they may be copied into a crate.
_CHAT_SYNTAX = re.compile(r"(?<!\w)@(?!(?:context|graph|id|type)\b)(?=\w)|<(?=[!@#]|[^\s<>]*\|)")
_SECONDS = 20


class AppriseRecipient:
    def __init__(self, url: str, number: int) -> None:
        """Raises ValueError for a URL that Apprise cannot use."""
        self.key = hashlib.sha256(url.encode()).hexdigest()[:8]
        self._number = number
        self._apprise = apprise.Apprise(asset=apprise.AppriseAsset(app_id="arcdock"))
        if not self._apprise.add(url):
            raise ValueError(f"URL {number} is not one that Apprise can use")

    async def send(self, item: Item) -> bool:
        text = f"{item.message}\n\n{item.remedy}\n\nTo dismiss it: `arcdock dismiss {item.id}`"
        delivered = await asyncio.to_thread(
            self._apprise.notify,
            _CHAT_SYNTAX.sub("\\g<0>\u200b", text),  # A zero-width space leaves it as it reads.
            f"arcdock: {item.rdi} needs attention ({item.kind})",
            apprise.NotifyType.WARNING,
            body_format=apprise.NotifyFormat.TEXT,
            timeout=_SECONDS,
        )
        if not delivered:
            log.warning("A notification did not reach URL %d, and is sent again", self._number)
        return bool(delivered)
