"""Reports each value that neither a cell nor a comment took, whatever its property."""

from arcdock.convert.comments import Comments
from arcdock.convert.reading import Reader, in_order, label_of
from arcdock.crate.graph import canonical, id_of, literal


def report_losses(reader: Reader, comments: Comments) -> None:
    entities = [one for one in reader.entities.values() if id(one) not in comments.told]
    anonymous = [one for one in reader.graph.anonymous if not id_of(one)]
    if anonymous := [one for one in anonymous if id(one) not in comments.told]:
        # Where an id is described twice, only one copy of an inline entity is read.
        told = {canonical(one) for one in comments.told.values() if "@id" not in one}
        untold = {canonical(one): one for one in anonymous}
        entities += [untold[key] for key in sorted(untold.keys() - told)]
    for entity in entities:
        for key, values in reader.graph.unread(entity):
            for value in comments.content(key, in_order(key, values)):
                text = label_of(reader.target(value)) if type(value) is dict else literal(value)
                reader.adjustments.add(
                    "The {} of {} was left out of the workbooks: {}.",
                    key,
                    label_of(entity),
                    text,
                    kind=key,
                )
