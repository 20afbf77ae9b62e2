"""The reported records that concern identity."""

from tests.reported.results import pull, pulled


async def test_two_records_with_one_file_identifier_are_named(website):
    puller = await pull(website, "shared-file-identifier")
    assert list(puller.titles().values()) == ["Soil pH of the north field"]
    assert puller.failed(None, 'Another record has its id "template-7f3"')


async def test_the_url_of_a_lists_entry_is_its_doi_or_nothing(website):
    earthworms, weeds = await pulled(website, "entry-of-a-list-has-no-page")
    assert earthworms.entry.get("url") in ("https://doi.org/10.5072/list.2017", None)
    assert "url" not in weeds.entry
    assert website.url.encode() not in earthworms.crate + weeds.crate
