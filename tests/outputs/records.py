"""Small records, and their way through a crate to each output."""

import json

from arcdock.dataset.from_crate import described
from arcdock.kernel.rdis import Rdi
from arcdock.outputs import catalog, datacite, dcat_ap, dublin_core, fairagro
from arcdock.outputs.kept import dataset_in, kept_of
from arcdock.outputs.privacy import for_the_public
from tests.dataset.mapped import Mapped

RDI = Rdi("seeds", "Seed Bank", url="https://seeds.example/")
PAGE = "https://arcdock.example/public/arcs/1"
LICENCE = "https://creativecommons.org/licenses/by/4.0/"
ORCID, ROR = "https://orcid.org/0000-0002-1825-0097", "https://ror.org/00r0qs524"
FULL = {
    "name": 'Böden & <cores> of "Müncheberg"',
    "alternateName": "Cores",
    "description": "Cores from twelve plots, taken each spring down to 30 cm.\nWith a \\ sign.",
    "identifier": "https://doi.org/10.5555/soil(1)",
    "url": "https://seeds.example/soil?id=1&lang=de",
    "author": [
        {
            "@type": "Person",
            "@id": ORCID,
            "givenName": "Eva",
            "familyName": "Roth",
            "affiliation": {"@type": "Organization", "@id": ROR, "name": "Soil Institute"},
        },
        {"@type": "Organization", "name": "Field Station"},
    ],
    "contributor": {"@type": "Person", "givenName": "Jan", "familyName": "Berg"},
    "maintainer": {"@type": "Organization", "name": "Data Desk"},
    "publisher": {"@type": "Organization", "name": "Seed Bank"},
    "funder": {"@type": "Organization", "name": "Research Council"},
    "datePublished": "2021-03",
    "dateModified": "2022-01-05T10:30+01:00",
    "version": "2",
    "inLanguage": "de-DE",
    "license": LICENCE,
    "keywords": ["soil", {"@type": "DefinedTerm", "name": "carbon", "url": "https://v.example/c"}],
    "about": {"@type": "DefinedTerm", "name": "soil science", "url": "https://v.example/s"},
    "spatialCoverage": {
        "@type": "Place",
        "name": "Müncheberg",
        "geo": {"box": "52.4 14 52.5 14.2"},
    },
    "temporalCoverage": "2019/2021-06",
    "citation": "https://doi.org/10.5555/paper",
    "distribution": {
        "@type": "DataDownload",
        "contentUrl": "https://seeds.example/soil 1.csv",
        "encodingFormat": "text/csv",
        "contentSize": "2048",
    },
}


def with_every_text(value, change):
    if isinstance(value, list):
        return [with_every_text(one, change) for one in value]
    if isinstance(value, dict):
        return {k: v if k == "@type" else with_every_text(v, change) for k, v in value.items()}
    return change(value)


def pushed(**fields):
    """A crate whose root has these fields. Unlike a page's, its relative links stay relative."""
    root = {"@id": "./", "@type": "Dataset", **fields, "identifier": "rec-1"}
    crate = {"@context": "https://w3id.org/ro/crate/1.2/context", "@graph": [root]}
    return json.dumps(crate).encode()


def public(**fields):
    """As the search index keeps it."""
    return dataset_in(kept_of(for_the_public(described(Mapped(**fields).crate))).dataset)


def turtle(*datasets, rdi=RDI):
    listed = [(f"{PAGE}{number}", one) for number, one in enumerate(datasets)]
    home = "https://arcdock.example/public/rdis/seeds"
    return dcat_ap.page_of(rdi, home, listed, dcat_ap.Paging(f"{home}.ttl", f"{home}.ttl"))


OUTPUTS = {
    "catalog": lambda dataset: catalog.entry_of(dataset).text,
    "fairagro": lambda dataset: fairagro.json_of(dataset, RDI),
    "datacite": lambda dataset: datacite.for_oai(datacite.record_of(dataset), RDI.name),
    "oai_dc": lambda dataset: dublin_core.with_page(dublin_core.record_of(dataset), PAGE),
    "dcat": turtle,
}
