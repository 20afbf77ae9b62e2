"""Whether a page's text shows that it is the landing page of one dataset.

Models call nearly any page with authors and a licence a dataset, so their word is not enough.
"""

import re
from collections.abc import Sequence

from arcdock.sources.fallbacks.llm.candidates import Span, is_prose, own_lines
from arcdock.sources.formats.main_text import Line

_START_LENGTH = 200
_FIELDS_OF_A_RECORD = ("creators", "doi", "license", "description")
_DATA = (
    r"(?:data[ -]?sets?|(?:research|geo|survey) ?data|data (?:package|publication|collection)"
    r"|datensatz|(?:forschungs|geo)daten|jeu de données|conjunto de datos)"
)
_OTHER_KINDS = (
    r"article|aufsatz|artikel|paper|preprint|data descriptor|thesis|dissertation|book|chapter"
    r"|report|bericht|poster|presentation|slides|software|workflow|protocol|news(?:letter)?"
    r"|aktuelles|press release|pressemitteilung|blog|proje[ck]t|video|figure|lesson|instrument"
    r"|model card|service|questionnaire"
)


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


_TYPE_LABEL = _pattern(
    r"(?:(?P<bare>type?)|(?:item|resource|document|publication) type|genre"
    r"|(?:dokument|ressourcen|publikations)(?:typ|art))\W*"
)
_NAMES_DATA = _pattern(rf"\b(?:{_DATA}|data\b(?! \w)|daten\b)")
_NAMES_ANOTHER_KIND = _pattern(rf"(?:{_OTHER_KINDS}|plan)\b")
# A badge is a line that only names the page's kind, as sites show it beside the title.
_AFTER_A_BADGE = r"(?: open| details| overview|[,;]? (?:\d|posted |given |presented ).{0,60})?"
_DATA_BADGE = _pattern(
    rf"\A(?:(?:cite|download|about)(?: this| the)? )?{_DATA}(?<!sets){_AFTER_A_BADGE}\Z"
    r"|\A(?!example).*\[data ?set\]|\Adata (?:from|for):"
)
_OTHER_BADGE = _pattern(rf"(?:[^\W\d]+ )?(?:{_OTHER_KINDS}){_AFTER_A_BADGE}")
_SPEAKS_OF_ITS_DATA = _pattern(
    rf"\b(?:this|dieser|ce) {_DATA} \w|\bthe(?:se)? data (?:may|can) be (?:re)?used\b"
    r"|\b(?:download|get|access) (?:the |all )?data\b|\bdata and resources\b"
)
_DATA_FILE = _pattern(
    r"\w\.(?:csv|tsv|xlsx?|nc|tiff?|gpkg|shp|geojson|parquet|sav|dta|fast[aq]|vcf|txt\.gz)\b"
    r"|\btext/csv\b"
)
_FIELD_OF_DATA = _pattern(
    r"(?:spatial|temporal|geographic\w*|räumliche|zeitliche) \w+|bounding box|reference system"
    r"|lineage|coverage|(?:number of )?variables|parameters?\b|(?:kind of|unit of) (?:data|anal)"
    r"|sampling|accession|instances"
)
# Captions of a publication, an event, a project or a program.
_FIELD_OF_ANOTHER_KIND = _pattern(
    r"(?:is[sb]n|journal\b.*|erschienen in|volume|pages|received|supervisor|gutachter|inventors?"
    r"|deadline|venue|speakers|lecturers?|duration|laufzeit|depends|installation|discussion"
    r"|conclusions?|data availability|step \d|asked by|press contact|manufacturer|example)\W*"
)
_OF_ANOTHER_KIND = _pattern(
    r"\b\d+ ?\(\d+\)[,:] ?(?:pages )?\d+[-–]\d+|\bpp\. \d|\bvolume \d+,|\Aproceedings of\b"
    r"|\bthis (?:article|paper) is a\b|\Aposted by\b|\Aresearch output:|\bdownload\W+pdf\b"
)
_OF_A_LIST = _pattern(
    r"\b\d[\d,.]* (?:results?|hits|datasets|records found|treffer)\b|\bpage \d+ of \d"
    r"|\bshowing \d|\bsort by\b"
)
_TITLE_OF_ANOTHER_PAGE = _pattern(
    r"(?:about(?! th\w+ data)|how (?:to|we)|tutorial|workshop|call for|frequently asked|faq"
    r"|terms of|correction to|erratum|referee report|citing|release notes|tag(?=:)|newsletter"
    r"|annual report)\b"
    r"|(?:search(?: results)?|privacy \w+|imprint|impressum|sign in|log ?in|our team|recent \w+"
    r"|datasets|request access|(?:\w+ ){0,2}(?:policy|guidelines?)|.*(?:not found|withdrawn))\W*\Z"
    r"|data management plan"
)


def shows_a_dataset(lines: Sequence[Line], candidates: dict[str, list[Span]]) -> bool:
    own = [lines[number] for number, _ in own_lines(lines)]
    title = next((line.text for line in own if line.is_heading), "")
    if _TITLE_OF_ANOTHER_PAGE.match(title):
        return False
    if (is_typed_as_data := _stated_type(own)) is not None:
        return is_typed_as_data
    # The first line that shows the page's kind decides. Later ones may be about related works.
    for line in own:
        if _is_of_another_kind(line):
            return False
        # An encyclopedia's page "Data set" has that as its title, and no creator or DOI.
        is_only_a_topic = line.text == title and not (candidates["creators"] or candidates["doi"])
        if _DATA_BADGE.search(line.text) and not is_only_a_topic:
            return True
    is_record = all(candidates[field] for field in _FIELDS_OF_A_RECORD)
    return is_record or any(map(_is_of_data, own))


def _stated_type(lines: list[Line]) -> bool | None:
    """Whether a field such as "Resource type" says data. None if there is no such field."""
    for line in lines:
        if label := _TYPE_LABEL.fullmatch(line.text[: line.start]):
            value = line.text[line.start :]
            if _NAMES_DATA.search(value):
                return True
            # A bare "Type" may as well be a file's or a map's.
            if not label["bare"] or _NAMES_ANOTHER_KIND.search(value):
                return False
    return None


def _is_of_another_kind(line: Line) -> bool:
    caption = line.text if line.is_heading else line.text[: line.start]
    # A heading such as "Software" may be a section of a dataset's page.
    is_plain = not (line.is_heading or line.start or is_prose(line))
    return bool(
        _FIELD_OF_ANOTHER_KIND.fullmatch(caption)
        or _OF_ANOTHER_KIND.search(line.text[:_START_LENGTH])
        or (is_plain and _OTHER_BADGE.fullmatch(line.text))
        or (not is_prose(line) and _OF_A_LIST.search(line.text))
    )


def _is_of_data(line: Line) -> bool:
    return bool(
        _SPEAKS_OF_ITS_DATA.search(line.text)
        or _FIELD_OF_DATA.match(line.text[: line.start])
        or (not is_prose(line) and _DATA_FILE.search(line.text))
    )
