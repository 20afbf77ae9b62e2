"""Gives the samples, organisms and processes that a dataset is `about` a study of their own.

ISA has samples only in the rows of a study's tables. The study is added to the graph as any crate
could have described it, so the rest of the converter needs no special case.
"""

from collections import Counter

from arcdock.convert.layout import Layout
from arcdock.convert.reading import Reader
from arcdock.crate.graph import unwrapped
from arcdock.crate.payload import Node
from arcdock.dataset.samples import sample_type

_IDENTIFIER = "samples"
# By a sample's type: its table, and what it is called if it has no name.
_TABLES = {
    "BioSample": ("Samples", "Sample"),
    "Sample": ("Samples", "Sample"),
    "Place": ("Places", "Place"),
    "Product": ("Products", "Product"),
    "Thing": ("Subjects", "Subject"),
}


def add_study_of_subjects(reader: Reader, layout: Layout) -> bool:
    """Returns whether it added a study. An entity that is already in a table is left there."""
    root, rows, counts = layout.root, [], Counter[str]()
    met: set[int] = set()
    for value in unwrapped(root.get("about")):
        entity = reader.target(value) if type(value) is dict else {}
        if id(entity) in met or layout.has_place(entity):
            continue
        if row := _row(reader, layout, entity, counts):
            met.add(id(entity))
            reader.take(root, "about", value)
            rows.append(row)
    if not rows:
        return False
    id_of_study = f"#{_IDENTIFIER}"
    while id_of_study in reader.entities:
        id_of_study += "+"
    reader.entities[id_of_study] = {
        "@id": id_of_study,
        "@type": "Dataset",
        "additionalType": "Study",
        "identifier": _IDENTIFIER,
        "name": reader.peek(root, "name", "headline"),
        "about": rows,
    }
    return True


def _row(reader: Reader, layout: Layout, entity: Node, counts: Counter[str]) -> Node | None:
    if layout.is_process(entity):
        if "name" not in entity:
            entity["name"] = "Processes"
        return entity
    if "taxon" in reader.types(entity) and (name := reader.peek(entity, "name")):
        organism = {"name": "Organism", "value": entity}
        source = {"@type": "Source", "name": name, "additionalProperty": organism}
        return {"@type": "LabProcess", "name": "Organisms", "object": source}
    if not (kind := sample_type(reader.graph, entity)):
        return None
    table, noun = _TABLES[kind]
    counts[noun] += 1
    if "name" not in entity:
        entity["name"] = f"{noun} {counts[noun]}"
    entity["@type"] = [*unwrapped(entity.get("@type")), "Source"]
    return {"@type": "LabProcess", "name": table, "object": entity}
