"""The kinds of source, each with its module in protocols/, whose `pages` lists the records."""

KINDS = {
    "web": "web",
    "csw": "csw",
    "oai-pmh": "oai_pmh",
    "dcat": "dcat",
    "solr": "solr",
    "mycore": "mycore",
    "regal": "regal",
}
