"""A mailbox, chat or webhook, by its Apprise URL."""

import asyncio
import copy
import hashlib
import logging
import re
from typing import Any

import apprise
from apprise.plugins.email import NotifyEmail

from arcdock.harvest.attention.model.item import Item

log = logging.getLogger(__name__)

# These libraries' log lines can quote a URL, with its password or token.
logging.getLogger("apprise").disabled = True
logging.getLogger("urllib3").setLevel(logging.CRITICAL)

# Apprise escapes markup, but lets @everyone, <@user>, <!channel> and <url|label> act in chats.
# JSON-LD's keywords stay as they are, as they may be copied into a crate.
_CHAT_SYNTAX = re.compile(r"(?<!\w)@(?!(?:context|graph|id|type)\b)(?=\w)|<(?=[!@#]|[^\s<>]*\|)")
_SECONDS = 20
# The names under which Apprise's services keep their addresses.
_ADDRESS_LISTS = ("targets", "channels", "topics", "rooms")


def recipients_at(url: str, number: int) -> list["AppriseRecipient"]:
    """One recipient for each address in the URL, as Apprise tells only whether all got a message.

    Raises ValueError for a URL that Apprise cannot use.
    """
    service = apprise.Apprise.instantiate(url, apprise.AppriseAsset(app_id="arcdock"))
    if service is None:
        raise ValueError(f"URL {number} is not one that Apprise can use")
    alone = _for_each_address(service)
    if len(alone) < 2:
        return [AppriseRecipient(service, url, f"URL {number}")]
    return [
        AppriseRecipient(one, f"{url} {address}", f"URL {number}, address {place}")
        for place, (address, one) in enumerate(alone.items(), 1)
    ]


def _for_each_address(service: Any) -> dict[str, Any]:
    """Copies of the service that each send to one of its addresses."""
    name = next((name for name in _ADDRESS_LISTS if getattr(service, name, None)), None)
    if name is None or not isinstance(addresses := getattr(service, name), list):
        return {}
    if isinstance(service, NotifyEmail):
        addresses = [*addresses, *((False, one) for one in sorted(service.cc | service.bcc))]
    # The service has other addresses too, or sends to all in one request, so it is not split.
    elif len(addresses) != len(service):
        return {}
    copies = {repr(address): copy.copy(service) for address in addresses}
    for address in addresses:
        setattr(one := copies[repr(address)], name, [address])
        if isinstance(one, NotifyEmail):
            one.cc, one.bcc = set(), set()
    return copies


class AppriseRecipient:
    def __init__(self, service: apprise.NotifyBase, address: str, name: str) -> None:
        """The `address` may hold a password, so the log gives the `name`."""
        self.key = hashlib.sha256(address.encode()).hexdigest()[:8]
        self._name = name
        self._apprise = apprise.Apprise(service)

    async def send(self, item: Item) -> bool:
        text = f"{item.message}\n\n{item.remedy}\n\nTo dismiss it: `arcdock dismiss {item.id}`"
        delivered = await asyncio.to_thread(
            self._apprise.notify,
            _CHAT_SYNTAX.sub("\\g<0>\u200b", text),  # A zero-width space, which nobody sees.
            f"arcdock: {item.rdi or 'the installation'} needs attention ({item.kind})",
            apprise.NotifyType.WARNING,
            body_format=apprise.NotifyFormat.TEXT,
            timeout=_SECONDS,
        )
        if not delivered:
            log.warning("A notification did not reach %s, and is sent again", self._name)
        return bool(delivered)
