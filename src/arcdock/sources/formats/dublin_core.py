"""Dublin Core in XML: OAI-PMH's oai_dc and CSW's csw:Record."""

from arcdock.crate.nodes import Node
from arcdock.dataset.identifiers import doi_in, is_url
from arcdock.sources.formats import xml
from arcdock.sources.formats.fields import (
    are_no_data,
    finished,
    is_licence,
    take,
    texts,
    thing,
)
from arcdock.sources.records import Document

_TERMS = {
    "title": "name",
    "alternative": "alternateName",
    "abstract": "description",
    "subject": "keywords",
    "type": "additionalType",
    "format": "encodingFormat",
    "language": "inLanguage",
    "source": "isBasedOn",
    "created": "dateCreated",
    "issued": "datePublished",
    "modified": "dateModified",
    "spatial": "spatialCoverage",
    "temporal": "temporalCoverage",
    "accessRights": "conditionsOfAccess",
    "rightsHolder": "copyrightHolder",
}


def read(document: Document) -> list[Node]:
    fields = xml.fields_of(xml.parsed(document.body), prose=("title", "description", "abstract"))
    if are_no_data(texts(fields.get("type"))):
        return []
    # Several dates do not say which is which.
    is_one_date = "issued" not in fields and len(set(texts(fields.get("date")))) == 1
    pages = [text for text in texts(fields.get("identifier")) if is_url(text) and not doi_in(text)]
    rights = take(fields, "rights")
    dataset = thing(
        "Dataset",
        fields,
        _TERMS,
        url=pages[:1],
        datePublished=take(fields, "date") if is_one_date else [],
        license=[one for one in rights if is_licence(one)],
        usageInfo=[one for one in rights if not is_licence(one)],
    )
    return finished(dataset)
