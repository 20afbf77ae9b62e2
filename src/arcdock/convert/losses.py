"""Reports each value that neither a cell nor a comment took, whatever its property."""

from arcdock.convert.reading import Reader, in_order, label_of
from arcdock.convert.spelling import CrateSpeller
from arcdock.crate.graph import canonical, id_of, literal


def report_losses(reader: Reader, speller: CrateSpeller) -> None:
    entities = [one for one in reader.entities.values() if id(one) not in speller.told]
    anonymous = [one for one in reader.graph.anonymous if not id_of(one)]
    if anonymous := [one for one in anonymous if id(one) not in speller.told]:
        # Where an id is described twice, only one copy of an inline entity is read.
        told = {canonical(one) for one in speller.told.values() if "@id" not in one}
        untold = {canonical(one): one for one in anonymous}
        entities += [untold[key] for key in sorted(untold.keys() - told)]
    for entity in entities:
        for key, values in reader.graph.unread(entity):
            for value in speller.content(key, in_order(key, values)):
                text = label_of(reader.target(value)) if type(value) is dict else literal(value)
                reader.adjustments.add(
                    "The {} of {} was left out of the workbooks: {}.",
                    key,
                    label_of(entity),
                    text,
                    kind=key,
                )
