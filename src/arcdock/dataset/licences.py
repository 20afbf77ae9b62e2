"""The licences that a source grants for the data.

A restriction, a denial, or the metadata's licence is not one. It is kept as a condition of access.
"""

import re
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from arcdock.dataset.identifiers import is_url, url_in
from arcdock.dataset.model import CreativeWork
from arcdock.dataset.properties import Properties, Value
from arcdock.dataset.text import says_unknown

_WELL_KNOWN = re.compile(
    r"creative ?commons|\bCC[ _-]?(?:BY|0|zero)(?:\b|[_\d]|NC|SA|ND)|open ?data ?commons"
    r"|\bODC[ -]BY\b|\bmodellicentie\b|\blicencia abierta\b"
    r"|\b(?:odbl|pddl|dbcl|cdla|dl-de|dl-(?:by|zero)|geonutzv|etalab|opendata (?:by|open))\b"
    r"|public ?domain|gemeinfrei|datenlizenz|licence ouverte|open government licen[cs]e"
    r"|opensource\.org/lic|spdx\.org/lic|\AMIT\Z|\bApache[ -]2"
    r"|(?-i:\b(?:[AL]?GPL|BSD|EUPL|OGL|NLOD|IODL)(?:\b|v\d))",
    re.IGNORECASE,
)
# A licence that has a name or an address of its own. The bare word names none.
_OTHERWISE_NAMED = re.compile(
    r"https?://\S*(?:licen[cstz]|lizenz)|\b(?:licensed|released|provided|available) under\b.*licen"
    r"|\b(?:licensed under|lizenziert unter)\b|\A(?:licen[cs]e|lizenz): ?\w"
    r"|\b(?:sous|selon|bajo|con|sotto|sob|onder|volgens|unter) (?:la |a |de |der )?"
    r"\w*(?:licen(?:ce|cia|za|ça|tie)|lizenz) (?-i:[A-Z])"
    r"|\b(?!(?:an?|the|this|no|any|see|other|custom|special|commercial|site|user|separate|without"
    r"|unknown|data|individual|die|diese|eine|keine|ohne|andere)[ -])"
    r"(?-i:[A-Z][\w.-]*+(?: Data)?[ -](?:Licen[cs]e|Lizenz)\b)",
    re.IGNORECASE,
)
_WITHHOLDING = re.compile(
    r"rights? reserved|rechte vorbehalten|droits réservés|copyright|urheberrecht|©|\(c\)"
    r"|restrict|closed|embargo|confidential|proprietary|on request|upon request|auf anfrage"
    r"|\bask\b|\bcontact\b|permission (?:is )?(?:required|needed)|(?:prior|written) permission"
    r"|licen[cs](?:e|ing) (?:\w+ )?(?:agreement|required|needed|constraints|fee|must)"
    r"|\b(?:no|without|unknown|keine|ohne|andere) (?:\w+ )?(?:licen[cs]e|lizenz)|unlicensed"
    r"|not[ _-]?(?:specified|available|open|public|permitted|allowed|licensed|for|be)\b"
    r"|prohibited|forbidden|nicht (?:gestattet|erlaubt|öffentlich)|eingeschränkt"
    r"|open[ _-]?access|\bother(?:\Z|[ -]*(?:\(|open|nc|pd|at|commercial|freeware))"
    r"|\A(?:licen[cs]e|public|private|free|open|custom)\Z|terms (?:and conditions )?apply"
    r"|no (?:conditions|limitations)|rightsstatements\.org|eu-repo/semantics|access[_-]right"
    r"|inspire\.ec\.europa\.eu/metadata-codelist",
    re.IGNORECASE,
)
_CLOSED = re.compile(
    r"\b(?:restricted|closed|embargo|confidential|proprietary|rights reserved|(?:up)?on request)",
    re.IGNORECASE,
)
# The wording of a licence's full text, which also has a copyright line and some restrictions.
_PERMITTING = re.compile(
    r"\bis (?:hereby )?granted|hereby grants?|(?:are|is) permitted|you (?:may|are free)\b(?! not)"
    r"|may be (?:freely )?used|free (?:to use|for)",
    re.IGNORECASE,
)
_NEGATION = re.compile(
    r"(?:\b(?:not|never|cannot|no longer|neither|nicht|niet|pas|não|non [èes]\w*"
    r"|no (?:est|se)\w*)\b|n't\b)[^,(]{0,60}\Z|\b(?:no|keine?|geen) \Z",
    re.IGNORECASE,
)
_NEGATION_AFTER = re.compile(
    r"[^,:(]{0,60}\b(?:(?:does|do) not apply|not (?:applicable|granted)|gilt nicht|withdrawn)",
    re.IGNORECASE,
)
_OTHER_SUBJECT = re.compile(
    r"meta-?dat(?:a|en|os|i)|métadonnées|\b(?:this|the|our) (?:web ?site|web ?page|logos?)\b"
    r"|\bcatalog(?:ue)? (?:records?|entr(?:y|ies))\b"
    r"|\bthe (?:accompanying |related |associated )?(?:article|paper|source code|code|software)\b",
    re.IGNORECASE,
)
_DATA = re.compile(r"\b(?:data(?:sets?)?|daten|données)\b", re.IGNORECASE)
_DATA_TOO = re.compile(
    r"\b(?:data(?:sets?)?|daten) (?:and|und|&) (?:\w+ ){0,2}meta"
    r"|meta-?dat\w+ (?:and|und|&) (?:\w+ )?(?:data|daten)",
    re.IGNORECASE,
)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[A-ZÄÖÜ])|;\s|\n\s*[\n•]|\s\|\s")
# XML breaks and indents its lines anywhere.
_WRAPPED = re.compile(r"\n(?:[ \t]++|(?=[a-z]))(?!\n)")
_CLAUSE_END = re.compile(r",\s|\n|\s(?:while|whereas|but|and the|während)\s")
_URL = re.compile(r"https?://[^\s<>\"()]*[^\s<>\"().,;]")
_STATING = ("name", "text", "identifier", "url", "@id")
_NAME_LENGTH, _FULL_TEXT_LENGTH = 200, 1000
# What a text says of a licence stands at its start. The rest may be the licence's full text.
_JUDGED_LENGTH = 4000


def licences_of(dataset: Properties) -> tuple[tuple[CreativeWork, ...], list[str]]:
    """The licences, and the texts that were given as licences but grant none."""
    licences, conditions = set(), []
    for value in dataset.take("license") or _stated_elsewhere(dataset):
        node = dataset.of(value)
        texts = node.peek_texts(*_STATING)
        granted = list(_granting(texts))
        if granted and any(map(_is_misleading, _sentences(texts))) and not _is_full_text(texts):
            licences.add(_with_url(CreativeWork(" ".join(granted))))
            conditions.append(dataset.as_text(value))
        elif granted or not _grants_none(texts):
            licences.add(_with_url(_licence(node)))
        else:
            conditions.append(dataset.as_text(value))
    return tuple(sorted(licences - {CreativeWork()}, key=repr)), conditions


def grants_licence(texts: Iterable[str]) -> bool:
    """Whether a rights statement, given as its name, address and code, grants a licence."""
    return any(_granting(list(texts)))


def _stated_elsewhere(dataset: Properties) -> list[Value]:
    """The licence that all distributions have, or one that is among the terms of use."""
    own = [dataset.of(one).peek("license") for one in dataset.peek("distribution")]
    if own and own[0] and all(one == own[0] for one in own):
        return own[0]
    terms = dataset.peek("usageInfo", "conditionsOfAccess", "copyrightNotice")
    return [one for one in terms if grants_licence(dataset.of(one).peek_texts(*_STATING))]


def _granting(texts: list[str]) -> Iterator[str]:
    """The sentences that grant a named licence for the data."""
    sentences = _sentences(texts)
    # A bare address or code beside a misleading sentence names the licence that is not granted.
    has_misleading = any(map(_is_misleading, sentences))
    is_closed = any(_CLOSED.search(one) for one in sentences if not is_url(one))
    for sentence in sentences:
        # Beside "Restricted access", an address with the word "license" only leads to those terms.
        if is_closed and is_url(sentence) and not _WELL_KNOWN.search(sentence):
            continue
        if not _is_misleading(sentence):
            if _licence_named_in(sentence) and not (has_misleading and " " not in sentence):
                yield sentence
            continue
        for clause in _CLAUSE_END.split(sentence):
            if _DATA.search(clause) and _licence_named_in(clause) and not _is_misleading(clause):
                yield clause


def _sentences(texts: list[str]) -> list[str]:
    parts = (part for text in texts for part in _SENTENCE_END.split(_unwrapped(text)))
    return [part.strip() for part in parts if part.strip()]


def _unwrapped(text: str) -> str:
    return _WRAPPED.sub(" ", text[:_JUDGED_LENGTH])


def _is_full_text(texts: list[str]) -> bool:
    """Whether it is a licence's full text, whose many denials do not withdraw the licence."""
    first = _sentences(texts)[0]
    is_long = max(map(len, texts)) > _FULL_TEXT_LENGTH
    return is_long and bool(_licence_named_in(first)) and not _is_misleading(first)


def _licence_named_in(sentence: str) -> re.Match[str] | None:
    if found := _WELL_KNOWN.search(sentence):
        return found
    return None if _WITHHOLDING.search(sentence) else _OTHERWISE_NAMED.search(sentence)


def _is_misleading(sentence: str) -> bool:
    """Whether the sentence denies a licence, or grants it for something other than the data."""
    if is_url(sentence) and " " not in sentence:
        return False
    named = _licence_named_in(sentence)
    prose = _URL.sub("", sentence)
    if _OTHER_SUBJECT.search(prose) and not _DATA_TOO.search(prose):
        return bool(named) or (len(prose) < 40 and "licen" in prose.lower())
    if not named:
        return False
    return bool(
        _NEGATION.search(sentence, 0, named.start()) or _NEGATION_AFTER.match(sentence, named.end())
    )


def _grants_none(texts: list[str]) -> bool:
    """Whether a `license` value grants nothing. Here a licence need not have a known name."""
    text = "\n".join(texts)[:_JUDGED_LENGTH]
    if _PERMITTING.search(text) and len(text) > _NAME_LENGTH:
        return False
    if any(map(says_unknown, texts)) or any(map(_is_misleading, _sentences(texts))):
        return True
    return any(_WITHHOLDING.search(one[:_JUDGED_LENGTH]) for one in texts)


def _licence(node: Properties) -> CreativeWork:
    url = node.take_text("url", "@id", "name", parse=_bare_url_in)
    name = node.take_text("name", parse=lambda text: _WRAPPED.sub(" ", text))
    if not (name or url):  # An ARC's licence may be its whole text, which starts with its name.
        text = next(iter(node.peek_texts("text", "identifier")), "")
        name = text.partition("\n")[0].strip()[:_NAME_LENGTH]
        node.drop("text", "identifier", said=name.__eq__)
    return CreativeWork(name or None, url=url, details=node.rest())


def _with_url(licence: CreativeWork) -> CreativeWork:
    """A licence that is given as one text may have its address in there."""
    urls = {url for url in _URL.findall(licence.name or "") if _licence_named_in(url)}
    return replace(licence, url=urls.pop()) if len(urls) == 1 and not licence.url else licence


def _bare_url_in(text: str) -> str | None:
    return None if " " in text else url_in(text)
