"""Over generated nights, datasets move, are retitled, share values and vanish."""

import json
import random

import pytest

from arcdock.sources.site import Site
from tests.sources.pulling import Puller, root_of
from tests.sources.shapes import html, simple

SERIES, HOME = "https://doi.org/10.5555/series.1", "https://rdi.example/"


class Dataset:
    """Its `version` tells the test which one it is, and plays no part in adoption."""

    def __init__(self, number, chance):
        self.number, self._chance = number, chance
        self.own = chance.choice([[], [], [f"rec-{number}"], [f"10.5555/own.{number}"]])
        self.was_always_named = bool(self.own)
        # A value that only one record has ever had cannot be told from one of its own.
        self.shared = [SERIES] if number < 2 else chance.choice([[], [SERIES], ["inPress"]])
        self.url = HOME if number < 2 else chance.choice([None, HOME])
        # At one URL, the same title is the same dataset by the rule, unless their DOIs differ.
        self.may_be_raw = any("/" in one for one in self.own)
        self.title, self.description = f"Set {number}", f"About {number}."

    def edit(self):
        chance, number = self._chance, self.number
        if chance.random() < 0.3:
            titles = [f"Set {number} {chance.random()}", *["Raw data"] * self.may_be_raw]
            self.title = chance.choice(titles)
        if chance.random() < 0.3:
            self.description = chance.choice([f"About {number} {chance.random()}.", None])
        if chance.random() < 0.1 and not self.may_be_raw:
            self.own = sorted({f"10.5555/late.{number}", *self.own})

    @property
    def record(self):
        fields = {"name": self.title, "description": self.description, "url": self.url}
        return simple([*self.own, *self.shared], version=str(self.number), **fields)


@pytest.mark.parametrize("as_list", [False, True], ids=["pages", "list"])
@pytest.mark.parametrize("seed", range(6))
async def test_no_arc_ever_holds_two_datasets(website, seed, as_list):
    chance, pull, holds = random.Random(seed), Puller(website), {}
    datasets = [Dataset(number, chance) for number in range(8)]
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
