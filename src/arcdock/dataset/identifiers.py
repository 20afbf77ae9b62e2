"""DOIs, ORCID iDs, ROR ids, PubMed ids, emails and URLs, in the spellings that people use."""

import re
from urllib.parse import quote, unquote

DOI_RESOLVER = "https://doi.org/"
PUBMED = "https://pubmed.ncbi.nlm.nih.gov/"

_HOST = r"(?:https?://)?(?:dx\.|www\.)?"
_DOI = re.compile(
    r"(?:(?:urn:|info:)?doi[:/ ]\s*)?"
    rf"({_HOST}(?:doi\.org|doi\.pangaea\.de|hdl\.handle\.net)/+ ?(?:doi:)?){{0,2}}"
    r"(10\.\d{4,9}(?:\.\d+)*(?:/|%2F) ?\S+)",
    re.IGNORECASE,
)
_END_OF_URL = re.compile(r"/?(?:\?[^#]*+)?(?:#(?:dataset|data|this))?", re.IGNORECASE)
_FURTHER_DOI = re.compile(r"[,;|](?:doi:|https?://|10\.\d{4,9}/)", re.IGNORECASE)
_DOI_IN_PROSE = re.compile(r"(?:doi:?\s*|doi\.org/|[\s(])(10\.\d{4,9}/\S+)", re.IGNORECASE)
_ORCID = re.compile(
    rf"(orcid(?: id)?:?\s*)?({_HOST}orcid\.org/)?((?:\d{{4}}[- ]?){{3}}\d{{3}}[\dX])/?",
    re.IGNORECASE,
)
_ROR = re.compile(
    rf"(?:ror(?: ?id)?:\s*|{_HOST}ror\.org/){{1,2}}(0[a-z\d]{{6}}\d\d)/?", re.IGNORECASE
)
_PUBMED_ID = re.compile(
    rf"(?:(?:pmid|pubmed ?(?:id)?):?\s*|{_HOST}(?:pubmed\.ncbi\.nlm\.nih\.gov/"
    r"|ncbi\.nlm\.nih\.gov/pubmed/|identifiers\.org/pubmed[:/]))(\d+)/?",
    re.IGNORECASE,
)
_EMAIL = re.compile(r"(?:mailto:)?([^\s@<>]++@[^\s@<>?]++)(?:\?\S*)?", re.IGNORECASE)
_URL = re.compile(r"(?:https?|ftps?|sftp|s3)://\S", re.IGNORECASE)


def doi_in(text: str) -> str | None:
    """The bare DOI, if the text is one and nothing else. A space after its slash is taken out."""
    found = _DOI.fullmatch(text)
    if not found or _FURTHER_DOI.search(doi := found[2].replace(" ", "")):
        return None
    if found[1]:  # In a URL, any other fragment names a part of the work.
        path = re.split("[?#]", doi)[0].removesuffix("/")
        return unquote(path) if _END_OF_URL.fullmatch(doi, len(path)) else None
    return unquote(doi)


def doi_url(doi: str | None) -> str | None:
    """The DOI's link. It is escaped, since a DOI may contain characters such as # and <."""
    return doi and DOI_RESOLVER + quote(doi, safe="/:;()")


def doi_cited_in(reference: str) -> str | None:
    """The DOI in a line of a bibliography, if it has just one."""
    found = {_without_punctuation(doi) for doi in _DOI_IN_PROSE.findall(reference)}
    return unquote(found.pop()) if len(found) == 1 else None


def _without_punctuation(doi: str) -> str:
    doi = doi.rstrip(".,;\"']>")
    return doi.removesuffix(")").rstrip(".") if doi.count(")") > doi.count("(") else doi


def orcid_in(text: str) -> str | None:
    """The ORCID iD as a URL. Sixteen digits without hyphens count only if the text says ORCID."""
    found = _ORCID.fullmatch(text)
    if not found or not (found[1] or found[2] or found[3].count("-") == 3):
        return None
    return "https://orcid.org/" + "-".join(re.findall(r"\w{4}", found[3].upper()))


def ror_in(text: str) -> str | None:
    """The ROR id as a URL."""
    found = _ROR.fullmatch(text)
    return found and f"https://ror.org/{found[1].lower()}"


def pubmed_in(text: str) -> str | None:
    """The number, if the text says that it is PubMed's."""
    found = _PUBMED_ID.fullmatch(text)
    return found and found[1]


def email_in(text: str) -> str | None:
    found = _EMAIL.fullmatch(text)
    return found[1] if found and "://" not in text else None


def is_url(text: str) -> bool:
    return _URL.match(text) is not None


def url_in(text: str) -> str | None:
    return text if is_url(text) else None
