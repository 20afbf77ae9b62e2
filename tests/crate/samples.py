"""Small crates, built to order."""

import json

CONTEXT = "https://w3id.org/ro/crate/1.2/context"
_ARCTRL_TERMS = (
    "Sample LabProtocol LabProcess computationalTool labEquipment reagent intendedUse "
    "executesLabProtocol parameterValue"
)
ARCTRL_CONTEXT = [
    CONTEXT,
    {term: f"https://bioschemas.org/{term}" for term in _ARCTRL_TERMS.split()},
]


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


def arctrl_crate(*arguments, **root):
    return crate(*arguments, **root) | {"@context": ARCTRL_CONTEXT}


def arctrl_bytes(*arguments, **root):
    return json.dumps(arctrl_crate(*arguments, **root)).encode()
