"""Rewrites ISO 19115-3 and national profiles in the terms of ISO 19139, so that one reader serves.

Only local names are changed, since the reader looks at no namespace.
"""

import copy
import re

from lxml import etree

from arcdock.sources.formats import xml
from arcdock.sources.formats.xml import elements_at

_ROOTS = ("MD_Metadata", "MI_Metadata")
# Each path of ISO 19115-3, from the record's root, with the name that its last element gets.
_MOVED_TO_THE_ROOT = {
    "metadataIdentifier/*/code": "fileIdentifier",
    "metadataScope/*/resourceScope": "hierarchyLevel",
    "metadataScope/*/name": "hierarchyLevelName",
    "defaultLocale/*/language": "language",
}
_RENAMED = {
    "parentMetadata": "parentIdentifier",
    "dateInfo": "dateStamp",
    "resourceLineage": "lineage",
}
# In place of a code's name, Canada's profile has a number, and others have the list's address. The
# name is then the element's text, in Canada before a French one.
_NO_NAME = re.compile(r"RI_\d+|https?://")


def is_record(element: xml.Element) -> bool:
    """A national profile has a root of its own, which says in `isoType` what it stands for."""
    kinds = [value for key, value in element.items() if key.endswith("isoType")]
    return any(kind.endswith(_ROOTS) for kind in (xml.name_of(element), *kinds))


def rewrite_as_19139(root: xml.Element) -> None:
    # GeoNetwork's own bookkeeping counts visitors, so the record would change every night.
    for info in root.findall("{http://www.fao.org/geonetwork}info"):
        root.remove(info)
    for code in root.iterfind(".//*[@codeListValue]"):
        if _NO_NAME.match(value := code.get("codeListValue", "")):
            name = (code.text or "").partition(";")[0].strip() or value.partition("#")[2]
            code.set("codeListValue", name)
    # The Swiss profile has a person's name in parts.
    for part in list(root.iter("{*}individualFirstName", "{*}individualLastName")):
        part.tag = "givenName" if "First" in xml.name_of(part) else "familyName"
    if "/19115/-3/" in str(root.tag) or elements_at(root, "metadataIdentifier"):
        _rewrite_19115_3(root)


def _rewrite_19115_3(root: xml.Element) -> None:
    for path, name in _MOVED_TO_THE_ROOT.items():
        _move(root, path, name)
    for path, name in _RENAMED.items():
        for element in elements_at(root, path):
            element.tag = name
    for about in elements_at(root, "identificationInfo/*"):
        _move(about, "defaultLocale/*/language", "language")
    for format in root.iter("{*}MD_Format"):
        _move(format, "formatSpecificationCitation/*/title", "name")
    for phone in root.iter("{*}CI_Telephone"):
        kinds = {one.get("codeListValue") for one in elements_at(phone, "numberType/*")}
        _move(phone, "number", "facsimile" if "facsimile" in kinds else "voice")
        etree.strip_elements(phone, "{*}numberType")
    for responsibility in list(root.iter("{*}CI_Responsibility")):
        _split_by_party(responsibility)


def _split_by_party(responsibility: xml.Element) -> None:
    """ISO 19115-3 gives one role to several parties, and an organisation lists its people.
    ISO 19139 has one element for each of them, with the role in it."""
    roles = elements_at(responsibility, "role")
    for party in elements_at(responsibility, "party/*"):
        people = elements_at(party, "individual/*")
        _move(party, "name", "individualName" if _is_individual(party) else "organisationName")
        for person in people:
            _move(person, "name", "individualName")
            person.extend(map(copy.deepcopy, elements_at(party, "organisationName")))
            person.extend(map(copy.deepcopy, elements_at(party, "contactInfo")))
        for one in people or [party]:
            one.extend(map(copy.deepcopy, roles))
            responsibility.addprevious(one)
    responsibility.clear()


def _is_individual(party: xml.Element) -> bool:
    return xml.name_of(party).endswith("Individual")


def _move(parent: xml.Element, path: str, name: str) -> None:
    for element in elements_at(parent, path):
        element.tag = name
        parent.append(element)
