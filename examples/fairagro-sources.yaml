# The nine RDIs that FAIRagro harvests, for ARCDOCK_SOURCES_FILE. See docs/pulling.md. The tenth,
# edaphobase, pushes its crates. fairagro-rdis.yaml describes all ten.
# Names, addresses and filters are production's, from fairagro/m4.2_infrastructure at 5abe2122
# (charts/fairagro-advanced-middleware-harvester/values.yaml). None has been pulled live.
# An RDI's name is part of each ARC's id: another name would duplicate all of its repositories.
sources:
  - rdi: bonares
    kind: csw
    url: https://repository.zalf.de/catalogue/csw
    schedule: "0 1 * * *"

  - rdi: thunen_atlas
    kind: csw
    url: https://atlas.thuenen.de/catalogue/csw
    schedule: "10 1 * * *"

  # A national catalogue, of which the filter takes DWD's datasets.
  - rdi: dwd
    kind: csw
    url: https://gdk.gdi-de.org/gdi-de/srv/ger/csw
    filter: dwd-filter.xml
    schedule: "20 1 * * *"

  - rdi: edal
    url: https://doi.ipk-gatersleben.de/sitemap.xml
    schedule: "30 1 * * *"

  - rdi: publisso
    kind: regal
    url: https://frl.publisso.de/find
    # Its robots.txt forbids everything, although /find is a public API.
    ignore_robots: true
    schedule: "40 1 * * *"

  # Without the filter it lists software and devices too.
  - rdi: sradi
    kind: dcat
    url: https://agrihub.gis.lrg.tum.de/catalog.jsonld?fq=groups:dataset
    schedule: "50 1 * * *"

  - rdi: plabipd
    url: https://raw.githubusercontent.com/usadellab/pubplant2schemaorg/gh-pages/genomes.json
    schedule: "0 2 * * *"

  - rdi: phenorob
    kind: oai-pmh
    url: https://phenoroam.phenorob.de/geonetwork/srv/eng/oaipmh?metadataPrefix=phenoroam
    schedule: "10 2 * * *"

  # Production has it switched off, since its Solr and its pages answer crawlers with a challenge.
  # This is the same selection through its REST API.
  - rdi: openagrar
    kind: mycore
    url: https://www.openagrar.de/api/v2/objects?category=state:published&category=mir_genres:research_data&type=mods
    schedule: "20 2 * * *"
