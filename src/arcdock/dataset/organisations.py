"""Tells an organisation's name from a person's, where a source does not say which it is.

A word that is also a common family name, such as Park or Forst, counts only in a position where a
person's name would not have it.
"""

import re

_TYPE = re.compile("[Oo]rgani[sz]ation|Corporation|Consortium|University|Project|NGO|Library")
_WORD = re.compile(r"[^\W\d_]+")
_WORDS = frozenset(
    """
    academy administration agency agricultural agriculture alliance archive archives association
    atlas authority biodiversity board botanic botanical breeding bureau center centre climate
    collaboration collection college commission committee community company consortium contact
    contributors cooperative corp corporation council crop data database department desk directorate
    division environment environmental european facility faculty farms federal federation fisheries
    for forestry forum foundation fund gardens genebank genetics genome genomics geoscience global
    government group helpdesk herbarium heritage inc industries infrastructure initiative
    international lab labs library limited llc ltd members ministry monitoring municipality museum
    national nations network observatory of office partners partnership plc portal program programme
    project repository research resources school science sciences secretariat section seeds service
    services society software soil solutions station support survey system systems team technologies
    technology the trust union unit university weather workgroup world
    admin administrator curator manager operator operators staff

    amt bv für gbr gmbh labor mbh repositorium umwelt uni

    agence agencia agenzia centro centrum conseil consejo consiglio département direction fondation
    fondazione fundación gemeente gobierno kommun kommune météo nacional nationale nazionale
    provincie servicio servizio sociedad società société stichting
    """.split()  # noqa: SIM905
)
# Parts of longer words, as German and its neighbours build them.
_STEM = re.compile(
    "institu|istitut|instytut|univers|uniwers|hochschul|zentrum|anstalt|gesellschaft|konsortium"
    "|minist[eèr]|behörde|verband|stiftung|organi[sz]ation|laborato|observato|forschung|verwaltung"
    "|betrieb|akademie|bibliothek|museum|regierung|agentur|direktion|abteilung|fachbereich|fakultät"
    "|lehrstuhl|arbeitsg|arbeitskreis|gemeinschaft|genossenschaft|netzwerk|projekt|wirtschaft"
    "|wissenschaft|nationalpark|naturpark|reservat|datenbank|kataster|vermessung|informati|versuch"
    r"|bundes|landes\B|staats\B|gene? ?bank|e\. ?v\."
)
_ENDINGS = (
    *("amt", "kammer", "dienst", "verein", "forsten", "werke", "sstelle", "schule", "archiv"),
    *("zucht", "züchtung", "schutz", "kunde", "gruppe", "atlas", "portal", "gemeinde", "kreis"),
    *("ology", "ologie", "ological", "sciences", "science", "staat", "bund"),
)
# Before a place's name these make a public body, as in "Stadt Halle". "Land, Eva" is a person.
_BODY_OF_A_PLACE = re.compile(
    r"(?:(?:hanse|landeshaupt|kreis)?stadt|gemeinde|markt|kreis|land|kanton|bezirk|region|région"
    r"|city|town|county|state|district|province|ville|commune|comune|regione|provincia|ayuntamiento"
    r"|verein|forst|boden|klima|wetter|dienst"
    r"|royal|swiss|british|deutsche[rs]?|\w{4,}ische[rs]?) [\w']{3}"
)
# As in "TU Munich". In lower case, Tu and Hu are names.
_SHORT_FORM = re.compile(r"\b(?:TU|TH|FH|FU|HU|FZ) \w{3}")


def is_organisation(types: list[str]) -> bool:
    return any(map(_TYPE.search, types))


def reads_like_organisation(name: str) -> bool:
    lower = name.lower()
    # A last word of two letters may be initials, as in "Brandt OF".
    words = [word for word in _WORD.findall(lower) if len(word) > 2 or f"{word} " in lower]
    if not _WORDS.isdisjoint(words) or _STEM.search(lower):
        return True
    if _BODY_OF_A_PLACE.match(lower) or _SHORT_FORM.search(name):
        return True
    return any(word.endswith(_ENDINGS) and word not in _ENDINGS for word in words)
