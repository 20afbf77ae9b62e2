"""Seeded damage to a crate, of the kinds that harvesters and hands do."""

import copy
import random

from tests.convert.crates import field_trial

TEXTS = [
    *(
        "",
        " ",
        "a",
        "A",
        " a ",
        "a;b",
        ";",
        "a,b",
        "#a",
        "a#b#c",
        "a_1",
        "_7",
        "a\nb",
        "a\r\nb",
        "\t",
    ),
    *(
        "=1+1",
        "+1",
        "@SUM(A1)",
        "=TRUE()",
        "../up",
        ".git",
        "/abs",
        "C:\\x",
        "CON",
        "Sheet",
        "Study",
    ),
    *("History", "isa_assay", "'q'", '"q"', "<x>", "<>", "[x]", "]", "a (b:c)", "a: b", "- x", "{"),
    *(
        "Böden",
        "土壌",
        "🌱" * 20,
        "x" * 300,
        "\x00",
        "a\x0bb",
        "\uffff",
        "\u2028",
        "\x85",
        "_x000D_",
    ),
    *("Title", "ORCID", "dateModified", "Identifier", "Study Title", "Last Name", "Unit", "Data"),
    *("MISSING_IDENTIFIER_1", "10.1234/a.b", "https://example.org/a_b", "UO:1", "%s %d", "{0}"),
    *("Comment[x]", "Input [Data]", "Term Source REF", "Source Name", "1e999", "nan", "9" * 30),
    *('Comment {Name = "a", Value = "b "c""}', 'Comment {Name = "ORCID"}', "Comment {}"),
    *("File", "File?", "int[]", "Workflow", "Assay", "Run", "FragmentDescriptor", "x.cwl"),
]
OTHERS = [None, True, 0, -7, 1.5, 1e300, 10**30, [], {}, [[]], {"@id": "#nowhere"}, {"@id": 3}]


def mutated(seed, changes=12):
    chance = random.Random(seed)
    document = copy.deepcopy(field_trial(rows=2).document())
    graph = document["@graph"]
    keys = sorted({key for node in graph for key in node} - {"@id"})
    for _ in range(changes):
        node = chance.choice(graph)
        key = chance.choice(sorted(node) if chance.random() < 0.9 else keys)
        if node["@id"] == "./" and key == "identifier":
            node[key] = chance.choice([text for text in TEXTS if text.strip()])
        elif key == "@id":
            if node["@id"] != "./":
                graph.append(copy.deepcopy(node) | {"@id": chance.choice(graph[1:])["@id"]})
        elif chance.random() < 0.1:
            node.pop(key, None)
        else:
            node[key] = _replacement(chance, graph, node.get(key))
    return document


def _replacement(chance, graph, old):
    text = chance.choice(TEXTS)
    if isinstance(old, str) and chance.random() < 0.75:
        return text
    other = chance.choice(graph)
    inline = {key: value for key, value in copy.deepcopy(other).items() if key != "@id"}
    reference = {"@id": other["@id"]}
    many = old if isinstance(old, list) else [old]
    return chance.choice(
        [
            text,
            {"@value": text},
            chance.choice(OTHERS),
            reference,
            inline,
            [*many, reference],
            many * 2,
        ]
    )


def marked(seed, count=4):
    """A crate with unique texts in random places and forms, and where each one is."""
    chance = random.Random(seed)
    document = copy.deepcopy(field_trial(rows=2).document())
    graph = document["@graph"]
    keys = sorted({key for node in graph for key in node} - {"@id", "@type"})
    keys += ["unforeseen", "ex:other", "license", "sameAs", "minValue", "agent", "contributor"]
    markers = {}
    for rank, node in enumerate(chance.sample(graph, count)):
        marker = f"Mark{seed}x{rank}x"
        key = chance.choice(sorted(node.keys() & keys) if chance.random() < 0.6 else keys)
        inner = chance.choice(keys)
        value = chance.choice(
            [
                marker,
                {"@value": marker, "@language": "de"},
                {"@id": f"https://example.org/{marker}"},
                {"@type": "Thing", inner: marker},
                {"name": "outer", inner: {"@list": [{chance.choice(keys): marker}]}},
                {"@id": f"#{rank}", "@type": chance.choice(graph).get("@type"), inner: marker},
            ]
        )
        if (node["@id"], key) == ("./", "identifier") or chance.random() < 0.5:
            node[key] = [node.get(key), value]
        elif chance.random() < 0.9:
            node[key] = value
        else:
            graph.append({"@id": f"#unlinked-{rank}", key: value})
        markers[marker] = node["@id"], key, value
    return document, markers


def reordered(value, chance, key=None):
    """The same content: other orders of keys, of the graph and of hasPart."""
    if isinstance(value, dict):
        names = chance.sample(sorted(value), len(value))
        return {name: reordered(value[name], chance, name) for name in names}
    if not isinstance(value, list):
        return value
    items = [reordered(item, chance) for item in value]
    return chance.sample(items, len(items)) if key in ("@graph", "hasPart") else items
