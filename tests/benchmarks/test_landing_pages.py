"""The benchmark of the model's reading, with rules in the model's place."""

import json
from collections import Counter

from arcdock.sources.fallbacks.llm.options import ModelOptions
from arcdock.sources.pull.results import Summary
from benchmarks.landing_pages.__main__ import pulled, score
from benchmarks.landing_pages.models import Rules
from benchmarks.landing_pages.pages import pages_from


async def test_it_counts_what_is_right_wrong_and_not_on_the_page(tmp_path):
    records = [
        {
            "@type": "Dataset",
            "name": f"Moths {n}",
            "creator": "Ida Berg",
            "identifier": f"10.5072/{n}",
        }
        for n in range(6)
    ]
    (tmp_path / "records.json").write_text(json.dumps(records))
    pages = pages_from([tmp_path / "records.json"], 3, tuning=True)
    found = await pulled(pages, Rules(), ModelOptions(model_name="rules"), Summary())
    figures, absent = score(pages, found)
    assert (figures["doi: precision, recall"], absent) == ("100% (3/3), 100% (3/3)", 0)

    found[min(found)]["doi"] = ["10.5072/invented"]
    figures, absent = score(pages, found)
    assert (figures["doi: precision, recall"], absent) == ("67% (2/3), 67% (2/3)", 1)


async def test_a_model_that_says_yes_to_everything_makes_few_false_datasets(tmp_path):
    description = "Moths were counted at six traps on the shore of the lake."
    record = {"@type": "Dataset", "creator": "Ida Berg", "description": description}
    records = [record | {"name": f"Moths {n}", "identifier": f"10.5072/{n}"} for n in range(20)]
    (tmp_path / "records.json").write_text(json.dumps(records))
    pages = pages_from([tmp_path / "records.json"], 15, tuning=True)
    found = await pulled(pages, Rules(), ModelOptions(model_name="rules"), Summary())
    passed = Counter(bool(pages[number].facts) for number in found)
    assert len(pages) == 15 + 40
    assert passed[True] >= 13 and passed[False] <= 1
