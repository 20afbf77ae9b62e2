"""Small crates, built to order."""

import json

CONTEXT = "https://w3id.org/ro/crate/1.2/context"


def crate(identifier="soil-2026", *nodes, **root):
    return {
        "@context": CONTEXT,
        "@graph": [
            {"@id": "ro-crate-metadata.json", "@type": "CreativeWork", "about": {"@id": "./"}},
            {
                "@id": "./",
                "@type": "Dataset",
                "additionalType": "Investigation",
                "identifier": identifier,
                "name": "Soil cores",
                **root,
            },
            *nodes,
        ],
    }


def crate_bytes(identifier="soil-2026", *nodes, **root):
    return json.dumps(crate(identifier, *nodes, **root)).encode()
