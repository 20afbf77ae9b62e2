"""Landing pages in the shapes that repository software gives them. The content is made up."""

import gzip
import json
import random

from tests.sources.website import Answer, index, urlset

LICENCE = "https://creativecommons.org/licenses/by/4.0/"
ORCID = "https://orcid.org/0000-0000-0000-0001"


def html(*scripts, head=""):
    blocks = "".join(
        f'<script type="application/ld+json">{s if isinstance(s, str) else json.dumps(s)}</script>'
        for s in scripts
    )
    menu = "".join(f'<li><a href="/topics/{n}">Topic {n}</a></li>' for n in range(300))
    return f"<!DOCTYPE html><html><head>{head}{blocks}</head><body><ul>{menu}</ul></body></html>"


def simple(identifier, **properties):
    dataset = {"@context": "https://schema.org", "@type": "Dataset", "name": "Soil"}
    return dataset | {"identifier": identifier, **properties}


def arc(identifier, *nodes, **root):
    graph = [{"@id": "./", "@type": "Dataset", "identifier": identifier, **root}, *nodes]
    return {"@context": "https://w3id.org/ro/crate/1.2/context", "@graph": graph}


def harvested(identifier, name="Soil", *, page=None, doi=None, **root):
    """In the shape that FAIRagro's harvester gives a crate."""
    nodes, root = [], {"name": name, **root}
    if page:
        nodes += [{"@id": f"URI={page}", "@type": "URI", "name": page}]
    if doi:
        nodes += [{"@id": "#doi", "@type": "PropertyValue", "name": "DOI", "value": doi}]
        nodes += [{"@id": "#paper", "headline": name, "identifier": {"@id": "#doi"}}]
        root["citation"] = {"@id": "#paper"}
    return json.dumps(arc(identifier, *nodes, **root)).encode()


def underscored(website, path):
    return f"127_0_0_1_{website.server_port}_{path}"


def dataverse(base, number, title):
    doi = f"https://doi.org/10.5072/FK2/{number:06}"
    people = [
        {
            "@type": "Person",
            "givenName": "First",
            "familyName": "Author",
            "name": "Author, First",
            "affiliation": {"@type": "Organization", "name": "Example University"},
            "sameAs": ORCID,
            "@id": ORCID,
        },
        {"@type": "Organization", "name": "Example Soil Consortium"},
    ]
    dataset = {
        "@context": "http://schema.org",
        "@type": "Dataset",
        "@id": doi,
        "identifier": doi,
        "name": title,
        "creator": people,
        "author": people,
        "datePublished": "2024-03-01",
        "dateModified": "2024-05-02",
        "version": "2",
        "description": ["Cores from Böden & Äcker.", "Sampled in spring."],
        "keywords": ["soil", "carbon"],
        "citation": [
            {
                "@type": "CreativeWork",
                "name": "Carbon under wheat",
                "@id": "https://doi.org/10.5072/article",
                "identifier": "https://doi.org/10.5072/article",
            }
        ],
        "license": LICENCE,
        "includedInDataCatalog": {"@type": "DataCatalog", "name": "Example", "url": base},
        "publisher": {"@type": "Organization", "name": "Example Repository"},
        "distribution": [
            {
                "@type": "DataDownload",
                "name": f"cores-{n}.csv",
                "encodingFormat": "text/csv",
                "contentSize": 1200 + n,
                "contentUrl": f"{base}/files/{number}/{n}",
            }
            for n in range(2)
        ],
    }
    return f"/dataset.xhtml?persistentId=doi:10.5072/FK2/{number:06}", doi, html(dataset)


def invenio(base, number, title):
    doi, path = f"https://doi.org/10.5072/rdm.{number}", f"/records/{number}"
    person = {
        "@type": "Person",
        "@id": ORCID,
        "name": "Author, First",
        "affiliation": [{"@type": "Organization", "name": "Example University"}],
    }
    dataset = {
        "@context": "http://schema.org",
        "@id": doi,
        "@type": "https://schema.org/Dataset",
        "identifier": doi,
        "url": base + path,
        "name": title,
        "author": [person],
        "creator": [person],
        "editor": [{"@type": "Person", "givenName": "Second", "familyName": "Curator"}],
        "description": "<p>Cores from Böden &amp; Äcker.</p>",
        "dateCreated": "2024-02-28T09:15:00.123456+00:00",
        "datePublished": "2024-03-01",
        "dateModified": "2024-05-02",
        "keywords": "soil, carbon",
        "inLanguage": {"@type": "Language", "name": "English"},
        "license": LICENCE,
        "citation": [{"@type": "CreativeWork", "@id": "https://doi.org/10.5072/article"}],
        "publisher": {"@type": "Organization", "name": "Example Repository"},
        "distribution": [
            {
                "@type": "DataDownload",
                "contentUrl": f"{base}/files/{number}/{n}",
                "encodingFormat": "text/csv",
            }
            for n in range(2)
        ],
    }
    links = f'<{doi}> ; rel="cite-as" , <{base}/api{path}> ; rel="describedby" ; '
    headers = {"Link": links + 'type="application/ld+json"'}
    return path, doi, Answer(html(dataset), headers=headers)


def ckan(base, number, title):
    """Each rendering has other blank node labels and another order, and there is no ETag."""
    path, shuffling = f"/dataset/soil-{number}", random.Random(number)
    identifier = f"{base}/dataset/{number:032x}"

    def shuffled(items):
        return shuffling.sample(items, len(items))

    def render(request=None):
        person, catalog = (f"_:N{shuffling.getrandbits(64):x}" for _ in range(2))
        files = [
            {
                "@id": f"{identifier}/resource/{n}",
                "@type": "schema:DataDownload",
                "schema:name": f"cores-{n}.csv",
                "schema:encodingFormat": "text/csv",
                "schema:url": f"{base}/files/{number}/{n}",
            }
            for n in range(2)
        ]
        dataset = {
            "@id": identifier,
            "@type": "schema:Dataset",
            "schema:name": title,
            "schema:description": "Cores from Böden & Äcker.",
            "schema:datePublished": {"@type": "xsd:date", "@value": "2024-03-01"},
            "schema:dateModified": "2024-05-02",
            "schema:keywords": shuffled(["soil", "carbon"]),
            "schema:license": LICENCE,
            "schema:url": base + path,
            "schema:citation": "doi:10.5072/article",
            "schema:creator": {"@id": person},
            "schema:publisher": {"@id": f"{base}/organization/1"},
            "schema:includedInDataCatalog": {"@id": catalog},
            "schema:distribution": shuffled([{"@id": file["@id"]} for file in files]),
        }
        others = [
            {
                "@id": person,
                "@type": "schema:Person",
                "schema:name": "Author, First",
                "schema:identifier": ORCID,
                "schema:affiliation": "Example University",
            },
            {"@id": catalog, "@type": "schema:DataCatalog", "schema:name": "Example"},
            {
                "@id": f"{base}/organization/1",
                "@type": "schema:Organization",
                "schema:name": "Example Repository",
            },
        ]
        context = {"schema": "http://schema.org/", "xsd": "http://www.w3.org/2001/XMLSchema#"}
        graph = shuffled([dataset, *files, *others])
        return Answer(html({"@context": context, "@graph": graph}), tagged=False)

    return path, identifier, render


SHAPES = (dataverse, invenio, ckan)


class Repository:
    """Fills a website with pages of each shape in turn, behind an index of two sitemaps."""

    def __init__(self, website, size):
        self.website = website
        self.paths, self.identifiers = {}, {}
        for number in range(size):
            self.put(number, f"Soil cores {number}")
        website.pages["/about"] = html({"@context": "https://schema.org", "@type": "WebSite"})
        website.pages["/sitemap.xml"] = index(f"{website.url}/{n}" for n in ("a.xml.gz", "b.xml"))
        website.pages["/a.xml.gz"] = lambda _: gzip.compress(self._half(0).encode())
        website.pages["/b.xml"] = lambda _: self._half(1)

    def put(self, number, title):
        path, identifier, page = SHAPES[number % 3](self.website.url, number, title)
        self.paths[number], self.identifiers[number] = path, identifier
        self.website.pages[path] = page

    def _half(self, half):
        paths = [path for number, path in self.paths.items() if number % 2 == half]
        return urlset(self.website.url + path for path in [*paths, "/about"])
