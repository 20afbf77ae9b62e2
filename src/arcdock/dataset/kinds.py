"""Decides which resource types count as datasets, by one rule for all formats."""

import re
from collections.abc import Iterable

# As DataCite, DCMI, ISO 19115, DRIVER, DINI and MODS spell them, less case and punctuation.
# Images, sound, models, samples and collections may well be research data, and are not here.
_NOT_DATA = re.compile(
    r"\w*(?:article|report|thesis|paper|poster|presentation|proceedings?|chapter|review"
    r"|artikel|bericht|managementplan)"
    r"|text|literature|document|publication|journal|book(?:part|section)?|monograph|conferenceobject"
    r"|dissertation|preprint|lecture|slides?|patent|standard|manual|studyregistration"
    r"|software\w*|sourcecode|computationalnotebook|workflow|application|(?:web|data)?service"
    r"|featurecatalog(?:ue)?|instrument|device|collectionhardware|event|award|project"
    r"|buch|vortrag|aufsatz|habilitation"
    # COAR's codes for texts, articles, reports, books, theses, conference items and software.
    r"|c(?:18cf|6501|2df8fbb1|dcae04bc|beb9|816b|8042|efa0|93fc|18gh|18ws|18ww|2f33|3248|46ec"
    r"|db06|bdcc|7a1f|c94f|5794|6670|f744|18co|18cp|8544|15cd|5ce6|c950|ab20)"
)
_DATA = re.compile(r"(?<!meta)dat(?:a|en)|données|\Aseries\Z|\Acddb1\Z")


def is_other_work(types: Iterable[str]) -> bool:
    """Whether a record calls itself a text, software, a service or the like, and never data."""
    names = [_name_of(one) for one in types if len(one) < 200]
    others = [name for name in names if not _NOT_DATA.fullmatch(name)]
    return len(others) < len(names) and not any(map(_DATA.search, others))


def _name_of(kind: str) -> str:
    """Of an address or a prefixed term, only the last part counts."""
    last = kind if " " in kind.strip() else re.split("[/:#]", kind.rstrip("/"))[-1]
    return re.sub(r"[\W_]", "", last.lower())
