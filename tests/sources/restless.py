"""Datasets that change from night to night, and share values with each other."""

from tests.sources.shapes import simple

SERIES, HOME = "https://doi.org/10.5555/series.1", "https://rdi.example/"


def own_identifiers(number):
    """The choices: none, a local one, or a DOI."""
    return [[], [], [f"rec-{number}"], [f"10.5555/own.{number}"]]


class Dataset:
    """Its `version` tells the test which one it is, and plays no part in adoption."""

    def __init__(self, number, chance, own):
        self.number, self._chance = number, chance
        self.own = own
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
