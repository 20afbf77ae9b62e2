"""The stored notes, and the recipients from the settings. Apprise is loaded only for those."""

from collections.abc import Iterator

from arcdock.harvest.attention.model.item import Noted, merged
from arcdock.harvest.attention.ports import Recipient
from arcdock.harvest.attention.settings import AttentionSettings
from arcdock.settings.shared import PREFIX
from arcdock.store.documents import Schema

NOTE_DOCUMENTS = Schema(Noted, lambda versions: (versions[0], merged(versions)))


def recipients_of(settings: AttentionSettings) -> Iterator[Recipient]:
    urls = dict.fromkeys(url.get_secret_value() for url in settings.notify)
    for number, url in enumerate(urls, 1):
        from arcdock.harvest.attention.adapters.apprise_recipient import recipients_at

        try:
            yield from recipients_at(url, number)
        except ValueError as error:
            raise SystemExit(f"Invalid settings:\n{PREFIX}NOTIFY: {error}") from None
