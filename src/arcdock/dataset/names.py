"""What a name that is given as one text says: whose it is, and what its parts are."""

import re

_ORGANISATION_TYPE = re.compile("Organi[sz]ation|Corporation|Consortium|University|Project|NGO")
_ORGANISATION = re.compile(
    r"institut|universit|hochschule|zentrum|anstalt|gesellschaft|konsortium|ministerium"
    r"|(?:bundes|landes)amt|\B(?:kammer|dienst)\b|behörde|verband|verein\b|stiftung|\be\. ?V\."
    r"|\b(?:cent(?:er|re)|consortium|college|academy|agency|association|society|foundation|council"
    r"|ministry|department|office|laborator(?:y|ies)|museum|library|archive|repository|station"
    r"|team|group|workgroup|network|project|initiative|collaboration|committee|commission|survey"
    r"|organi[sz]ation|union|authority|federation|corporation|company|für|for|of"
    r"|world|global|international|national|european|federal|nations|programme|observatory"
    r"|alliance|partnership|facility|gene ?bank|genbank"
    r"|research|data|services?|support|(?:help)?desk|contact|gmbh|ltd|inc)\b",
    re.IGNORECASE,
)
_TITLES = re.compile(
    r"(?:(?:Prof|Dr|Mr|Mrs|Ms|PD)\b\.?(?:-Ing\.)? "
    r"|\b(?:Priv\.-Doz|Dipl\.-\w+|habil|rer|nat|agr|sc|med|vet|phil|apl|h\. ?c)\. )+"
)
_SUFFIX = re.compile(r",? (?:Jr|Sr|II|III|Ph\.?D)\.?$")
_INITIALS = re.compile(r"(?:[^\W\d]\.-?){1,3}|[A-Z]{1,2}")
_SEVERAL = re.compile(r" (?:and|und|&|et al\.?)(?: |$)|[\d@/()]")
# A company's form, or an acronym, looks like initials or like a family name that is written first.
_UNCLEAR = re.compile(r" (?:AG|SE|KG)$|^[A-Z]{3,} [^,]*[a-z][^,]*$")
# As bibliographies have them: "Lindqvist M" and "Brandt, O. J.".
_CITED_NAME = re.compile(
    r"([^\W\d][^,;&.]{1,40}?,? (?:[A-Z]\.(?:[ -]?[A-Z]\.){0,2}|[A-Z]{1,2}))"
    r"(?:,? (?:and|und|&) |, |$)"
)
_PARTICLES = frozenset(
    {"von", "van", "vom", "zu", "zur", "de", "del", "della", "der", "den", "di", "da", "dos", "du"}
    | {"la", "le", "ten", "ter"}
)
_MOST_WORDS = 6


def is_organisation(types: list[str]) -> bool:
    return any(map(_ORGANISATION_TYPE.search, types))


def reads_like_organisation(name: str) -> bool:
    return _ORGANISATION.search(name) is not None


def names_in(text: str) -> list[str]:
    """One text may list several people."""
    if len(names := _cited_names(text)) > 1:
        return names
    for separator in (";", r" and | und | & |,"):
        names = [name.strip() for name in re.split(separator, text) if name.strip()]
        # "Soto Gómez, Diego Luis" may be one person.
        is_list = separator == ";" or len(names) > 2 or "," not in text
        if len(names) > 1 and is_list and all(all(name_parts(name)) for name in names):
            return names
    return [text]


def _cited_names(text: str) -> list[str]:
    """None of them, if there is anything else."""
    names, at = [], 0
    while (name := _CITED_NAME.match(text, at)) and all(name_parts(name[1])):
        names.append(name[1])
        at = name.end()
    return names if at == len(text) else []


def name_parts(name: str) -> tuple[str | None, str | None]:
    """The given and the family name, without titles; or neither, if it is no person's full name.

    Without a comma, the family name is the last word with its particles, as in BibTeX.
    """
    name = " ".join(name.split()[: 2 * _MOST_WORDS])
    name = _SUFFIX.sub("", _TITLES.sub("", name))
    words = name.split()
    if len(words) > _MOST_WORDS or _SEVERAL.search(name) or reads_like_organisation(name):
        return None, None
    if _UNCLEAR.search(name):
        return None, None
    if "," in name:
        family, _, given = (part.strip() for part in name.partition(","))
        # "Mara Lindqvist, Ole Brandt" may be two people.
        is_unclear = "," in given or min(map(_full_words, (family, given))) > 1
        return (given, family) if given and family and not is_unclear else (None, None)
    if len(words) < 2:
        return None, None
    initials = [bool(_INITIALS.fullmatch(word)) for word in words]
    if initials[-1] and not initials[0] and all(initials[initials.index(True) :]):
        at = initials.index(True)
        return " ".join(words[at:]), " ".join(words[:at])
    particles = (at for at, word in enumerate(words) if at and word.lower() in _PARTICLES)
    at = next(particles, len(words) - 1)
    return " ".join(words[:at]), " ".join(words[at:])


def _full_words(name: str) -> int:
    return sum(not (_INITIALS.fullmatch(one) or one.lower() in _PARTICLES) for one in name.split())
