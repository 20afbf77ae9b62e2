# FAIRagro's seven RDIs, for ARCDOCK_SOURCES_FILE. See docs/pulling.md.
# The names and addresses are those of dev_environment/config.all-rdis.yaml in
# fairagro/m4.2_middleware_harvester (commit 019a608f). None has been pulled live.
# An RDI's name is part of each ARC's id, so keep the names that the harvester used.
sources:
  - rdi: bonares
    kind: csw
    url: https://repository-e.dataservice.zalf.de/catalogue/csw
    schedule: "0 1 * * *"

  - rdi: edal
    url: https://doi.ipk-gatersleben.de/sitemap.xml
    schedule: "10 1 * * *"

  - rdi: publisso
    kind: regal
    url: https://frl.publisso.de/find
    # Its robots.txt forbids everything, although /find is a public API.
    ignore_robots: true
    schedule: "20 1 * * *"

  - rdi: sradi
    kind: dcat
    url: https://agrihub.gis.lrg.tum.de/catalog.jsonld
    schedule: "30 1 * * *"

  - rdi: plabipd
    url: https://raw.githubusercontent.com/usadellab/pubplant2schemaorg/gh-pages/genomes.json
    schedule: "40 1 * * *"

  - rdi: phenoroam
    kind: oai-pmh
    url: https://phenoroam.phenorob.de/geonetwork/srv/eng/oaipmh?metadataPrefix=phenoroam
    schedule: "50 1 * * *"

  # It answers crawlers with a challenge page, so its pulls fail until it lets arcdock through.
  - rdi: openagrar
    kind: solr
    url: https://www.openagrar.de/servlets/solr/select
    ignore_robots: true
    schedule: "0 2 * * *"
