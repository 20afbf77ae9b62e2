"""The text of the LICENSE file, and the comment that names the licence."""

from arcdock.convert.comments import Comment
from arcdock.convert.reading import Reader
from arcdock.convert.result import LICENSE_PATH
from arcdock.convert.wording import Caption, in_cells
from arcdock.crate.graph import id_of, is_local
from arcdock.crate.payload import Node
from arcdock.dataset.wording import NO_LICENCE

_OWN_IDS = ("", "#LICENSE", LICENSE_PATH)


def read_licence(reader: Reader, root: Node) -> tuple[str, list[Comment]]:
    texts, titles = [], []
    for licence in reader.linked(root, "license"):
        key = reader.take_id(licence) or id_of(licence)
        key = "" if key in _OWN_IDS or is_local(key) else key
        name, url = reader.text(licence, "name"), reader.text(licence, "url")
        title = dict.fromkeys(filter(None, (name, url, key)))
        facts = dict.fromkeys(filter(None, (name, reader.peek(licence, "description"), url, key)))
        text = name if licence.keys() == {"name"} else "".join(f"{fact}\n" for fact in facts)
        if (text := reader.text(licence, "text") or text) != NO_LICENCE:
            texts.append(text)
            titles.append(", ".join(title))
    return "\n\n".join(filter(None, texts)), [
        (Caption("License"), text) for text in in_cells(titles)
    ]
