from datetime import timedelta
from types import SimpleNamespace

import pytest

from arcdock.harvest.attention.main import recipients_of
from arcdock.harvest.attention.model.item import Item, Kind
from arcdock.harvest.attention.use_cases.notifying import Notifying
from arcdock.harvest.settings import AttentionSettings
from tests.support import inboxes
from tests.support.fakes import FakeClock, FakeDocuments

ITEMS = [Item(Kind.HARVEST_FAILED, rdi, None, "It failed.", "Mend it.") for rdi in ("one", "two")]


async def overview(_):
    return SimpleNamespace(items=ITEMS, dismissed=[])


async def take_turns(recipients):
    clock = FakeClock()
    notifying = Notifying(SimpleNamespace(overview=overview), FakeDocuments(), recipients, clock)
    for _ in range(3):
        await notifying.run()
        clock.now += timedelta(minutes=6)


@pytest.mark.parametrize("more", [",gone@example.org", "&cc=gone@example.org"])
async def test_a_refused_address_neither_blocks_nor_repeats_the_mail_of_others(more):
    with inboxes.mailbox(unknown={"gone@example.org"}) as mail:
        await take_turns(list(recipients_of(AttentionSettings(notify=[mail.url + more]))))
    assert [len(mail.about(item.rdi, item.kind)) for item in ITEMS] == [1, 1]


async def test_an_item_that_is_refused_blocks_no_other():
    delivered = []

    async def send(item):
        delivered.extend([item.rdi] * (item.rdi == "two"))
        return item.rdi == "two"

    await take_turns([SimpleNamespace(key="k", send=send)])
    assert delivered == ["two"]
