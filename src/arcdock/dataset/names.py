"""Splits a text into the names that it lists, and a name into its given and family name."""

import re

from arcdock.dataset.identifiers import email_in, orcid_in
from arcdock.dataset.organisations import reads_like_organisation

_TITLES = re.compile(
    r"(?:(?:Prof|Dr|Mr|Mrs|Ms|PD)\b\.?(?:-Ing\.)? "
    r"|\b(?:Priv\.-Doz|Dipl\.-\w+|habil|rer|nat|agr|sc|med|vet|phil|apl|h\. ?c)\. )+"
)
_SUFFIX = re.compile(r",? (?:Jr|Sr|II|III|Ph\.?D)\.?$")
_INITIALS = re.compile(r"(?:[^\W\d]\.-?){1,3}|[A-Z]{1,2}")
_SEVERAL = re.compile(r" (?:and|und|&|et al\.?)(?: |$)|[\d@/()]")
# Names that are not split: a legal form or an acronym would pass for initials or a family name.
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
_MAY_LIST = re.compile(r"[;,|&\n]| and | und ")
_SEMICOLON = re.compile(r";|\n| \| ")
_AND = re.compile(r",? (?:and|und|&) ")
_AND_OR_COMMA = re.compile(f"{_AND.pattern}|,")
_BRACKETS = re.compile(r" ?(?:\((?:[^()]|\([^()]*+\))*+\)|<[^<>]*+>|\[[^\[\]]*+\])")
_AT = re.compile(r" ?[(\[]at[)\]] ?")
_ACRONYM = re.compile(r"[A-ZÄÖÜ][a-z]?[A-ZÄÖÜ]")


def names_in(text: str) -> list[str]:
    """One text may list several people, each perhaps with a remark in brackets."""
    if not _MAY_LIST.search(text):
        return [text]
    if len(names := _cited_names(text)) > 1:
        return names
    if len(names := _split(text, _SEMICOLON)) > 1:
        # Organisations may be listed among people. If no part is a person, the parts may be units
        # of one organisation, so the text stays whole.
        return names if any(map(is_persons, names)) else [text]
    names = _split(text, _AND_OR_COMMA)
    # "Soto Gómez, Diego Luis" may be one person.
    is_list = len(names) > 2 or (len(names) == 2 and _BRACKETS.search(names[0]))
    if is_list and all(map(is_persons, names)):
        return names
    names = _split(text, _AND)  # As in "Lindqvist, Mara and Brandt, Ole".
    return names if len(names) > 1 and all(map(is_persons, names)) else [text]


def is_persons(name: str) -> bool:
    """Whether it reads like a person's full name, perhaps with remarks in brackets."""
    return all(name_parts(_BRACKETS.sub("", name)))


def without_remarks(name: str, is_person: bool) -> tuple[str, list[str]]:
    """A person's name, and what stands in brackets after it: an address, an iD or an employer.

    "Soil Atlas (SA)" has no remark, unless the source says that it is a person.
    """
    if not name.endswith((")", ">", "]")):
        before, _, last = name.rpartition(" ")
        if (bare := before.rstrip(" ,:")) and is_address(last):
            return bare, [last]
        return name, []
    bare = _BRACKETS.sub("", name).strip()
    remarks = [found.strip()[1:-1].strip() for found in _BRACKETS.findall(name)]
    if bare and all(map(is_address, remarks)):
        return bare, remarks
    if not (name.startswith(bare) and is_persons(bare)):
        return name, []
    is_telling = is_person or "," in bare or any(map(orcid_in, remarks))
    employers = (one for one in remarks if is_employer(one))
    is_own_acronym = all(one.isupper() and one[0] == bare[0] for one in employers)
    return (bare, remarks) if is_telling or not is_own_acronym else (name, [])


def is_address(remark: str) -> bool:
    """Whether it is an e-mail address, also one that is disguised as `name(at)host`."""
    return email_in(_AT.sub("@", remark) if "at" in remark else remark) is not None


def is_employer(remark: str) -> bool:
    return reads_like_organisation(remark) or _ACRONYM.match(remark) is not None


def _split(text: str, separator: re.Pattern[str]) -> list[str]:
    """Splits at each separator that is not within brackets."""
    masked = _BRACKETS.sub(lambda found: "_" * len(found[0]), text)
    cuts = [0, *(at for found in separator.finditer(masked) for at in found.span()), len(text)]
    parts = (text[start:end].strip() for start, end in zip(cuts[::2], cuts[1::2], strict=True))
    return list(filter(None, parts))


def _cited_names(text: str) -> list[str]:
    """The names in a bibliography's list of authors; none if the text has anything else."""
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
