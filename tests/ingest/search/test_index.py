"""Search on the real CouchDB, SQLite and sandbox, without a stack."""

import asyncio
import json
import random
import unicodedata
from contextlib import aclosing, closing
from datetime import UTC, date, datetime, timedelta

import pytest
from msgspec.structs import replace

from arcdock.ingest.arcs.adapters.documents import ARC_DOCUMENTS, MirroredArcIndex
from arcdock.ingest.arcs.model.erasing import erased
from arcdock.ingest.arcs.use_cases.reading import ArcReading
from arcdock.ingest.search.adapters.backlog import with_backlog_table
from arcdock.ingest.search.adapters.sqlite import queries
from arcdock.ingest.search.main import Search
from arcdock.ingest.search.model.description import content_of
from arcdock.ingest.search.model.words import text_query
from arcdock.ingest.search.use_cases import searching
from arcdock.ingest.search.use_cases.outputs import OutputReading
from arcdock.ingest.search.use_cases.searching import SearchQuery
from arcdock.kernel.caller import OPERATOR, Caller
from arcdock.kernel.edits import Edit
from arcdock.kernel.errors import InvalidError, UnavailableError
from arcdock.kernel.rdis import KnownRdis
from arcdock.store.couchdb import Couch, Database
from arcdock.store.documents import Documents
from tests.ingest.fakes import IngestWorld
from tests.sources.shapes import arc as crate

EDAL = Caller("c", frozenset({"edal"}))


class Replica:
    """Uploads go into the fake, and their documents from there into CouchDB."""

    def __init__(self, couch, folder):
        self.couch, self.folder, self.world = couch, folder, IngestWorld()
        self.open()

    def open(self):
        schema = with_backlog_table(ARC_DOCUMENTS)
        self.store = Documents(Database(self.couch, "arcs"), schema, self.folder)
        reading = ArcReading(self.store, MirroredArcIndex(self.store), KnownRdis())
        self.search = Search(self.store, reading, KnownRdis(), self.folder)
        self.searching = self.search.searching

    def close(self):
        self.search.close()
        self.store.close()

    async def put(self, *crates, rdi="edal", stored=None):
        async def one(text):
            arc = (await self.world.ingestion.upload(OPERATOR, rdi, text)).arc
            return await self.store.change(arc.arc_id, lambda _: Edit(arc, arc, stored or text))

        return await asyncio.gather(*(one(json.dumps(each).encode()) for each in crates))

    async def find(self, q="", caller=OPERATOR, **filters):
        found, token = [], ""
        while True:
            query = SearchQuery(q=q, page_token=token, **filters)
            arcs, token, total = await self.searching.page(caller, query)
            found += [arc.identifier for arc in arcs]
            if not token:
                assert total == len(found)
                return found


@pytest.fixture
async def replica(couchdb, tmp_path):
    async with aclosing(Couch(couchdb.couch_settings())) as couch:
        with closing(Replica(couch, tmp_path)) as replica:
            yield replica


async def test_text_is_found_however_it_is_spelled(replica):
    person = {"@type": "Person", "givenName": "Søren", "familyName": "Müller", "email": "sm@x.org"}
    comments = [
        {"@type": "Comment", "name": name, "text": text}
        for name, text in (("Keywords", "winter wheat, yield"), ("DOI", "10.5447/IPK/2016/1"))
    ]
    stored = await replica.put(
        crate("a-2019_x", name="Böden der Straße", description="Organic soil carbon. 土壤水分"),
        crate("b", name="Topsoil", description="Carbon in soil, and Boeden.", creator=person),
        crate("c", name="Harvested", comment=comments),
        crate("d", name="100% (NOT) sure", sameAs="https://doi.org/10.5447/ipk/2016/12"),
    )
    expected = {
        **dict.fromkeys(["Böden", "BOEDEN", "Bo\u0308den"], "ab"),
        **dict.fromkeys(["Boden", "strasse", "019_", "水分", "organ", '"soil carbon"'], "a"),
        **dict.fromkeys(["mueller", "Muller, Soren", "psoi", "„carbon in soil“"], "b"),
        **dict.fromkeys(['"winter wheat"', "yield – wheat", stored[2].arc_id], "c"),
        **dict.fromkeys(["%", "(NOT)", '"100% not', "10.5447/ipk/2016/12"], "d"),
        **dict.fromkeys(["10.5447/ipk/2016/1", "DOI: 10.5447/IPK/2016/1."], "c"),
        **dict.fromkeys(
            ["doi:10.5447/IPK/2016/1", "http://dx.doi.org/10.5447%2FIPK%2F2016%2F1"], "c"
        ),
        **dict.fromkeys(['"wheat yield"', "sm@x.org", '"organ"', "soil OR wheat", "names:x"], ""),
        **dict.fromkeys(["", "  ", '""'], "abcd"),
        "10.5447/IPK": "cd",
        "soil": "ba",  # A match in the name comes first.
    }
    for size in (1, 100):
        found = {q: await replica.find(q, page_size=size) for q in expected}
        assert {q: "".join(name[0] for name in found[q]) for q in found} == expected
    assert await replica.find(" ".join(f"w{n}" for n in range(1400))) == []
    with pytest.raises(InvalidError, match="8000"):
        await replica.find("x" * 8001)


async def test_any_text_is_valid_and_each_part_of_a_name_is_found(replica):
    dice = random.Random(3)
    signs = [*"abAB1 äßİﬁ¨\u0308\"'*^:-(){}+%_\\/.§¶¤\x00\x01土🌱한", " AND ", " NEAR(", "10.1234/"]
    texts = ["".join(dice.choices(signs, k=12)) for _ in range(40)]
    arcs = await replica.put(*(crate(f"n{n}", name=text) for n, text in enumerate(texts)))

    def folded(text):
        return unicodedata.normalize("NFKC", text).casefold()

    for _ in range(250):
        start = dice.randrange(10)
        q = dice.choice(texts)[start : start + dice.randint(1, 7)]
        as_before = {
            arc.identifier
            for arc in arcs
            if all(folded(word) in folded(f"{arc.identifier} {arc.name}") for word in q.split())
        }
        assert as_before <= set(await replica.find(q)), q


async def test_places_and_periods_overlap_as_they_do_on_a_grid(replica):
    dice, start = random.Random(5), date(2019, 12, 20)

    def draw():
        south, north = sorted(dice.choices(range(-90, 91, 30), k=2))
        west, east = dice.choices(range(-180, 181, 30), k=2)
        width = east - west if west <= east else east - west + 360
        if (west > east and not 0 < width <= 270) or not any((south, west, north, east)):
            return draw()  # Such a box is taken for a mistake.
        cells = {
            (x % 360, y)
            for x in range(west, west + width + 1, 30)
            for y in range(south, north + 1, 30)
        }
        first, last = sorted(dice.choices(range(30), k=2))
        period = "/".join(str(start + timedelta(days)) for days in (first, last))
        return (west, south, east, north), cells, period, set(range(first, last + 1))

    for _ in range(2):  # The second round replaces each place and period.
        drawn = {f"{n:02}": [draw() for _ in range(dice.randrange(3))] for n in range(30)}
        await replica.put(
            *(
                crate(
                    name,
                    spatialCoverage=[
                        {"geo": {"box": f"{s} {w} {n} {e}"}} for (w, s, e, n), *_ in own
                    ],
                    temporalCoverage=[period for *_, period, _ in own],
                )
                for name, own in drawn.items()
            )
        )
        for box, cells, period, days in (draw() for _ in range(25)):
            there = [name for name, own in drawn.items() if any(one[1] & cells for one in own)]
            then = [name for name, own in drawn.items() if any(one[3] & days for one in own)]
            bbox = ",".join(map(str, box))
            assert await replica.find(bbox=bbox) == there
            assert await replica.find(period=period) == then
            assert await replica.find(bbox=bbox, period=period) == sorted({*there} & {*then})
        assert await replica.find(lacks="place") == [name for name in drawn if not drawn[name]]

    await replica.put(
        crate("y", temporalCoverage="2016"), crate("z", temporalCoverage="2017-02/.."), rdi="x"
    )
    expected = {"2016-12-31": "y", "2017-01": "", "../2017": "yz", "2300": "z", "2016/2016-01": "y"}
    assert {one: "".join(await replica.find(period=one, rdi="x")) for one in expected} == expected


@pytest.mark.parametrize(
    "wrong",
    [
        *({"bbox": text} for text in ("1,2,3", "a,b,c,d", "0,5,1,4", "0,0,181,1", "nan,0,1,1")),
        *({"period": text} for text in ("soon", "2021/2019", "2019-02-30", "../..")),
        {"lacks": "charm"},
        {"page_token": "x"},
    ],
)
async def test_a_wrong_filter_is_named(wrong):
    search = searching.Searching(IngestWorld().reading, None, None, None, KnownRdis())
    with pytest.raises(InvalidError) as refused:
        await search.page(OPERATOR, SearchQuery(q="soil", **wrong))
    assert refused.value.problems[0].loc == tuple(wrong)


async def test_another_rdi_changes_no_answer(replica, monkeypatch):
    doi = {"sameAs": "https://doi.org/10.1234/Ab"}
    own, _, _ = await replica.put(
        crate("a", name="Soil", description="wheat", **doi),
        crate("b", name="Wheat", description="soil soil"),
        crate("doi:10.1234/aB", description="soil wheat"),
    )

    async def answers(caller):
        return (
            await replica.searching.page(caller, SearchQuery(q="soil wheat", page_size=2)),
            await replica.searching.about(caller, own),
            await replica.searching.completeness(caller, ""),
        )

    before = await answers(EDAL)
    assert [one.identifier for one in before[1].same_as] == ["doi:10.1234/aB"]
    assert [(one.active, one.lacking["doi"], one.lacking["title"]) for one in before[2]] == [
        (3, 1, 1)
    ]
    await replica.put(*(crate(f"{n:03}", name="Soil", **doi) for n in range(250)), rdi="b")
    assert await answers(EDAL) == before

    with monkeypatch.context() as impatient:
        for wait in ("_SEARCH_WAIT_SECONDS", "_OTHERS_WAIT_SECONDS"):
            impatient.setattr(searching, wait, 0)
        with pytest.raises(UnavailableError, match="250 of your ARCs"):
            await replica.find("soil")
        assert (await replica.searching.about(OPERATOR, own)).same_as_count is None
        [behind] = await replica.searching.completeness(OPERATOR, "b")
        assert (behind.active, behind.unread) == (0, 250)

    assert len(await replica.find("soil")) == 253
    about = await replica.searching.about(OPERATOR, own)
    assert (len(about.same_as), about.same_as_count) == (100, 251)
    assert await answers(EDAL) == before


async def test_a_frequent_word_is_found_wherever_its_arcs_lie(replica, monkeypatch):
    monkeypatch.setattr(queries, "_FEW", 4)
    monkeypatch.setattr(queries, "_PAGES_AHEAD", 2)
    dice, words = random.Random(3), {}
    for _ in range(3):  # The index numbers each round after the one before.
        fresh = {
            f"{dice.randrange(10**6):06}": dice.sample(["rye", "oat", "hop", "fig", "pea"], 1)
            + ["soil"] * (dice.random() < 0.8)
            for _ in range(20)
        }
        words |= fresh
        await replica.put(*(crate(id, description=" ".join(own)) for id, own in fresh.items()))
        for word in ("soil", "rye"):
            expected = sorted(id for id, own in words.items() if word in own)
            assert await replica.find(word, page_size=3) == expected


async def test_a_lost_or_damaged_file_is_rebuilt(replica):
    await replica.put(crate("a", description="soil"))
    index, [mirror] = replica.folder / "search.sqlite", replica.folder.glob("*_arcs.sqlite")
    for harm in (index.unlink, mirror.unlink, lambda: index.write_bytes(b"damaged" * 999)):
        assert await replica.find("soil") == ["a"]
        replica.close()
        harm()
        replica.open()
    with pytest.raises(UnavailableError):
        await replica.find("soil")
    assert await replica.find("soil") == ["a"]


async def test_a_public_page_keeps_its_records_while_the_indexes_are_built_anew(replica):
    """To a harvester, a record without its output is a deleted one."""
    outputs = OutputReading(replica.search.outputs, replica.search.indexing, None)
    [indexed] = await replica.put(crate("indexed"))
    assert await replica.find("indexed") == ["indexed"]
    [waiting] = await replica.put(crate("waiting"))
    replica.store._mirror.reset()
    contents = {arc.arc_id: content_of(arc) for arc in (indexed, waiting)}
    assert (await outputs.of(contents, "oai_dc")).keys() == contents.keys()


async def test_an_output_is_never_older_than_the_one_that_was_asked_for(replica):
    outputs = OutputReading(replica.search.outputs, replica.search.indexing, None)
    [arc] = await replica.put(crate("a"))
    with pytest.raises(UnavailableError):
        await outputs.of({arc.arc_id: content_of(replace(arc, revision=2))}, "oai_dc")


async def test_a_crate_that_cannot_be_read_says_so_and_spoils_no_other(replica):
    await replica.put(crate("a", description="soil"))
    [bad] = await replica.put(crate("b", name="Soil"), stored=b"damaged")
    assert await replica.find("soil") == ["b", "a"]
    assert (await replica.searching.about(OPERATOR, bad)).dataset.error


async def test_an_erased_arc_leaves_no_byte_in_the_index(replica):
    secrets = ["zyxident", "zyxtitle", "zyxearlier", "zyxlater", "zyxword"]
    await replica.put(*(crate(f"other-{n}", description=f"soil {n}") for n in range(300)))
    for text in secrets[2:4]:
        fields = {"name": secrets[1], "description": f"soil {text}", "keywords": secrets[4]}
        [arc] = await replica.put(crate(secrets[0], **fields))
        assert await replica.find(text) == [secrets[0]]

    def left():
        files = b"".join(path.read_bytes() for path in replica.folder.glob("search.sqlite*"))
        files = files.replace(b"identifier", b"").replace(b"has no title", b"")  # Its own words.
        # FTS5 stores a word without the start that it shares with the one before.
        return [secret for secret in secrets if secret[3:].encode() in files]

    assert len(left()) >= 4
    gone = erased(arc, None, "asked", datetime.now(UTC))
    await replica.store.change(arc.arc_id, lambda _: Edit(None, gone))
    await replica.store.refresh()
    await replica.search.indexing.tend()
    assert left() == []
    assert len(await replica.find("soil")) == 300


@pytest.mark.parametrize(("age", "waits"), [(0, True), (120, False)])
async def test_the_index_waits_while_huge_crates_arrive(replica, age, waits):
    [arc] = await replica.put(crate("soil"))
    arc = replace(arc, size=9 << 20, last_changed=datetime.now(UTC) - timedelta(seconds=age))
    await replica.store.change(arc.arc_id, lambda _: Edit(None, arc))
    await replica.store.refresh()
    await replica.search.indexing.tend()
    assert (await replica.search.index.summary(arc) is None) == waits
    assert await replica.find("soil") == ["soil"]


async def test_the_index_waits_while_the_store_is_busy(replica):
    [arc, *_] = await replica.put(*(crate(f"a{n}") for n in range(100)))
    await replica.store.refresh()
    await replica.search.indexing.tend()
    assert await replica.search.index.summary(arc) is None
    await replica.search.indexing.tend()
    assert await replica.search.index.summary(arc) is not None


async def test_a_costly_text_is_cut_short_and_others_do_not_wait_for_its_senders(
    replica, monkeypatch
):
    await replica.put(*(crate(f"{n:030}", name="0 " * 50) for n in range(300)))
    assert len(await replica.find("0" * 20)) == 300
    assert "§" not in text_query("0" * 8000).anywhere
    monkeypatch.setattr(queries, "_LONG_QUERY_SECONDS", 0)
    for text in (" ".join("0" * n for n in range(3, 100)), "0-" * 4000):
        with pytest.raises(InvalidError, match="too long to search"):
            await replica.find(text)

    ended = []

    async def search(caller):
        await replica.searching.page(caller, SearchQuery(q="000"))
        ended.append(caller)

    await asyncio.gather(*map(search, [*[OPERATOR] * 10, EDAL]))
    assert ended.index(EDAL) < 5


async def test_a_place_is_found_by_its_name_and_not_in_other_text(replica):
    place = {"@type": "Place", "name": "Müncheberg, Brandenburg"}
    await replica.put(
        crate("a", name="Soil", spatialCoverage=place), crate("b", name="Soil of Müncheberg")
    )
    for name in ("müncheberg", "Muencheberg", "Brandenburg Münch"):
        assert await replica.find(place=name) == await replica.find("soil", place=name) == ["a"]
    for name in ("Berlin", "soil", '"*', "Müncheberg Berlin"):
        assert await replica.find(place=name) == []
