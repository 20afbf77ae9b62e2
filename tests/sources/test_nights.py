"""Over generated nights, datasets move, are retitled, share values and vanish."""

import json
import random

import pytest

from arcdock.sources.site import Site
from tests.sources.pulling import Puller, root_of
from tests.sources.restless import Dataset, own_identifiers
from tests.sources.shapes import html


@pytest.mark.parametrize("as_list", [False, True], ids=["pages", "list"])
@pytest.mark.parametrize("seed", range(6))
async def test_no_arc_ever_holds_two_datasets(website, seed, as_list):
    chance, pull, holds = random.Random(seed), Puller(website), {}
    datasets = [Dataset(n, chance, chance.choice(own_identifiers(n))) for n in range(8)]
    listed = datasets
    for _ in range(6):
        paths = [f"/p{place}" for place in chance.sample(range(9), len(listed))]
        website.pages |= {path: html(one.record) for path, one in zip(paths, listed, strict=True)}
        website.pages["/all.json"] = json.dumps([one.record for one in listed])
        website.list(*paths)
        await pull(Site.of(f"{website.url}/all.json" if as_list else website.sitemap, rate=1000))

        sent = pull.crates + pull.seen
        tonight = {name: int(root_of(pull.stored[name])["version"]) for name in sent}
        assert sorted(tonight.values()) == sorted(one.number for one in listed)
        assert {name: holds.setdefault(name, number) for name, number in tonight.items()} == tonight
        listed = chance.sample(datasets, chance.randint(1, 8))
        for one in listed:
            one.edit()
    for one in datasets:
        assert list(holds.values()).count(one.number) == 1 or not one.was_always_named
