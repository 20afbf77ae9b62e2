"""A record with every field of the description, in the form of FAIRagro's profile."""

OBO, TERMS = "http://purl.obolibrary.org/obo/", "http://terms.example.org/"
INSTITUTE = {
    "@type": "Organization",
    "name": "Soil Institute",
    "identifier": {"propertyID": "https://registry.example.org/ror", "value": "01ygyzs83"},
}
HEIGHT = {"name": "Height", "value": 95, "unitText": "cm", "unitCode": f"{OBO}UO_0000015"}
FULL = {
    "name": "Variety trial",
    "alternativeHeadline": "Trial 7",
    "description": "One season on one field.",
    "identifier": [
        "rec-1",
        {"@type": "PropertyValue", "propertyID": "DOI", "value": "doi:10.5555/trial.7"},
        {"@type": "PropertyValue", "propertyID": "Handle", "value": "21.11/7"},
    ],
    "url": "https://data.example.org/7",
    "version": "1.10",
    "author": [
        {
            "@type": "Person",
            "additionalType": "Contact Point",
            "name": "Mara Lindqvist",
            "identifier": "https://orcid.org/0000-0002-1825-0097",
            "affiliation": INSTITUTE,
            "email": "mara@example.org",
        },
        "Wei Li",
        "Wei Li",
        INSTITUTE,
    ],
    "editor": {"name": "Brandt, Ole", "roleName": "DataCurator"},
    "publisher": "Example Data Centre",
    "funder": "Example Research Fund",
    "datePublished": "2025-01-02",
    "license": "https://creativecommons.org/licenses/by/4.0/",
    "conditionsOfAccess": "Open",
    "isAccessibleForFree": True,
    "inLanguage": "de-DE",
    "keywords": ["yield", {"@type": "DefinedTerm", "name": "wheat", "url": f"{TERMS}wheat"}],
    "spatialCoverage": {
        "@type": "City",
        "name": "Musterdorf",
        "geo": {"box": "50.1 9.5 51.2 10.5"},
        "additionalProperty": {"name": "Elevation", "value": 65, "unitText": "m"},
    },
    "temporalCoverage": "2022/2023",
    "citation": {"name": "Roots", "identifier": "10.5555/roots.1", "author": "Mara Lindqvist"},
    "distribution": [
        {"contentUrl": "https://data.example.org/7/yield.csv", "encodingFormat": "text/csv"},
        {"contentUrl": "https://data.example.org/7/dry mass.csv"},
        {"name": "On request"},
    ],
    "encodingFormat": "text/csv",
    "http://www.w3.org/ns/dcat#spatialResolutionInMeters": "10",
    "about": [
        {
            "@type": "DefinedTerm",
            "name": "agronomy",
            "description": "Field crops",
            "url": f"{TERMS}agronomy",
        },
        {"@type": "Taxon", "@id": f"{OBO}NCBITaxon_4565", "name": "Triticum aestivum"},
        *[{"@type": "BioSample", "additionalType": f"{TERMS}crop", "additionalProperty": HEIGHT}]
        * 2,
        {
            "@type": "Sample",
            "additionalProperty": [
                {"name": "Texture", "value": {"name": "clay", "url": f"{TERMS}clay"}},
                {"name": "Depth", "value": {"minValue": 0, "maxValue": 30, "unitText": "cm"}},
            ],
        },
        {"@type": "Place", "name": "Plot 1", "geo": {"latitude": 50.5, "longitude": 10}},
        {"@type": "Product", "additionalProperty": {"name": "Band", "value": ["NIR", "UV"]}},
        {"@type": "LabProcess", "executesLabProtocol": {"intendedUse": f"{TERMS}tillage"}},
    ],
    "variableMeasured": ["Yield", {"name": "Bulk density", "unitText": "g/cm3"}],
    "includedInDataCatalog": {
        "name": "Example Data",
        "identifier": {"propertyID": "re3data", "value": "r3d1"},
        "url": "https://data.example.org/",
    },
    "hasPart": {"@type": "Dataset", "name": "First year"},
    "isPartOf": "https://data.example.org/series",
    "isBasedOn": {"name": "Protocol", "identifier": "10.5555/protocol"},
}
