# FAIRagro's ten RDIs, for ARCDOCK_RDIS_FILE. fairagro-sources.yaml has their sources.
# The names are production's, and must stay: each is part of its ARCs' ids. Titles, descriptions and
# URLs are only examples. The last two go into every ARC, so copy them from the peer's `known_rdis`.
rdis:
  - name: bonares
    title: BonaRes Repository
    description: Soil and agricultural research data
    url: https://repository.zalf.de

  - name: thunen_atlas
    title: Thünen Atlas
    description: Geodata of the Thünen Institute
    url: https://atlas.thuenen.de

  - name: dwd
    title: Deutscher Wetterdienst
    description: Weather and climate data
    url: https://www.dwd.de

  - name: edal
    title: e!DAL-PGP
    description: Plant genomics and phenomics data
    url: https://doi.ipk-gatersleben.de

  - name: publisso
    title: PUBLISSO
    description: Research data of the life sciences
    url: https://repository.publisso.de

  - name: sradi
    title: SRADI
    description: Agricultural data of the Technical University of Munich
    url: https://agrihub.gis.lrg.tum.de

  - name: plabipd
    title: PlabiPD
    description: Published plant genomes
    url: https://www.plabipd.de

  - name: phenorob
    title: PhenoRoam
    description: Crop phenotyping data of PhenoRob
    url: https://phenoroam.phenorob.de

  - name: openagrar
    title: OpenAgrar
    description: Research data on food and agriculture
    url: https://www.openagrar.de

  - name: edaphobase
    title: Edaphobase
    description: Data on soil animals
    url: https://portal.edaphobase.org
