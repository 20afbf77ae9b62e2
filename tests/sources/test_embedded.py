"""Pages with Microdata or RDFa."""

# ruff: noqa: E501

import json
import subprocess
import sys

import pytest

from tests.sources.pulling import Puller, root_of

AUTHORS = ["Zoë Young", "Ali Baker", "Mia Müller", "Bo Chen", "Yuri Adams"]
EXPECTED = {
    "identifier": "10.5072/moths",
    "name": "Moths of Lake Oster",
    "description": "Nightly counts at six traps.",
    "datePublished": "2019-04-02",
    "keywords": ["light traps", "moths"],
}


def each(form):
    return " ".join(map(form.format, AUTHORS))


MICRODATA = f"""<meta charset="windows-1252">
<div itemscope itemtype="https://schema.org/BreadcrumbList"><i itemprop="name">Home</i></div>
<div itemscope itemtype="https://schema.org/Dataset" itemref="side">
<h1 itemprop="name">Moths of
  Lake Oster</h1><p itemprop="description">Nightly counts at <b>six</b> traps.</p>
{each('<p itemprop="creator" itemscope itemtype="http://schema.org/Person"><a itemprop="name" href="/who">{}</a></p>')}
<time itemprop="datePublished">2019-04-02</time>
<a itemprop="keywords" href="/?q=1">moths</a> <span itemprop="keywords">light traps</span>
<p itemprop="isPartOf" itemscope itemtype="https://schema.org/Dataset"><b itemprop="name">All</b></p>
<p itemprop="distribution" itemscope itemtype="https://schema.org/DataDownload">
<a itemprop="contentUrl" href="counts.csv">CSV</a></p></div>
<p id="side"><a itemprop="identifier" href="https://doi.org/10.5072/moths">DOI</a></p>"""

RDFA_LITE = f"""<meta charset="windows-1252"><meta property="og:title" content="Archive">
<body vocab="https://schema.org/"><div typeof="Dataset">
<h1 property="name">Moths of
  Lake Oster</h1><p property="description">Nightly counts at <b>six</b> traps.</p>
{each('<p property="creator" typeof="Person"><span property="name">{}</span></p>')}
<time property="datePublished" datetime="2019-04-02">April</time><!-- a comment -->
<span property="keywords">moths, light traps</span>
<p property="isPartOf" typeof="Dataset"><b property="name">All</b></p>
<p property="distribution" typeof="DataDownload"><a property="contentUrl" href="counts.csv">CSV</a></p>
<a property="identifier" href="https://doi.org/10.5072/moths">DOI</a></div>"""

RDFA_WITH_PREFIXES = f"""<html lang="en" prefix="s: http://schema.org/"><meta charset="windows-1252">
<article about="/a" typeof="s:Dataset"><span property="s:name" content="Moths of Lake Oster"></span>
<p property="s:description">Nightly counts at six traps.</p>
<ul rel="s:creator">{each('<li typeof="s:Person"><span property="s:name">{}</span></li>')}</ul>
<span property="s:datePublished" datatype="xsd:date" content="2019-04-02"></span>
<i property="s:keywords">moths</i><i property="s:keywords">light traps</i>
<p rel="s:distribution"><span typeof="s:DataDownload"><a rel="s:contentUrl" href="counts.csv">CSV</a></span></p>
<span property="s:identifier">10.5072/moths</span></article>"""


@pytest.mark.parametrize("page", [MICRODATA, RDFA_LITE, RDFA_WITH_PREFIXES], ids=range(3))
async def test_markup_gives_the_dataset_with_its_authors_in_order(website, page):
    tags = '<meta name="citation_title" content="From the tags">'
    website.pages["/a"] = (page + tags).encode("windows-1252")
    website.list("/a")
    pulled = await Puller(website)()

    assert pulled.failures == []
    [crate] = pulled.stored.values()
    root, nodes = root_of(crate), {node["@id"]: node for node in json.loads(crate)["@graph"]}
    root["identifier"] = root["identifier"].removeprefix("https://doi.org/")
    assert {key: root[key] for key in EXPECTED} == EXPECTED
    assert [nodes[one["@id"]]["name"] for one in root["creator"]] == AUTHORS
    assert root["distribution"] == [{"@id": f"{website.url}/counts.csv"}]


@pytest.mark.parametrize("page", [MICRODATA, RDFA_LITE], ids=range(2))
async def test_markup_of_another_work_is_no_dataset(website, page):
    website.pages["/a"] = page.replace("Dataset", "Article", 1)
    website.list("/a")
    assert (await Puller(website)()).stored == {}


def test_json_ld_comes_first_and_loads_no_other_parser():
    script = '<script type="application/ld+json">{"@type": "Dataset", "name": "First"}</script>'
    program = (
        "import sys; from arcdock.sources.formats.page import Document, read;"
        "[found] = read(Document('http://a.example/', sys.stdin.buffer.read()));"
        "print(found.node['name'], 'extruct' in sys.modules)"
    )
    page = (script + MICRODATA).encode()
    assert (
        subprocess.check_output([sys.executable, "-c", program], input=page) == b"['First'] False\n"
    )
