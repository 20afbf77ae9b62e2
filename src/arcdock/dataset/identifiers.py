"""DOIs, ORCID iDs, ROR ids, PubMed ids and URLs, in the spellings that people use."""

import re
from urllib.parse import unquote

DOI_RESOLVER = "https://doi.org/"
PUBMED = "https://pubmed.ncbi.nlm.nih.gov/"

_HOST = r"(?:https?://)?(?:dx\.|www\.)?"
_DOI = re.compile(
    rf"(?:(?:urn:|info:)?doi[:/ ]\s*)?(?:{_HOST}doi\.org/(?:doi:)?)?"
    r"(10\.\d{4,9}(?:\.\d+)*(?:/|%2F)\S+)",
    re.IGNORECASE,
)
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
_URL = re.compile(r"(?:https?|ftps?|sftp|s3)://\S", re.IGNORECASE)


def doi_in(text: str) -> str | None:
    """The bare DOI, if the text is one and nothing else."""
    found = _DOI.fullmatch(text)
    return found and unquote(found[1])


def doi_cited_in(reference: str) -> str | None:
    """The DOI in a line of a bibliography, if it has just one."""
    found = {_without_punctuation(doi) for doi in _DOI_IN_PROSE.findall(reference)}
    return unquote(found.pop()) if len(found) == 1 else None


def _without_punctuation(doi: str) -> str:
    doi = doi.rstrip(".,;\"']>")
    return doi.removesuffix(")").rstrip(".") if doi.count(")") > doi.count("(") else doi


def orcid_in(text: str) -> str | None:
    """As a URL. Sixteen digits without hyphens count only where the text says ORCID."""
    found = _ORCID.fullmatch(text)
    if not found or not (found[1] or found[2] or found[3].count("-") == 3):
        return None
    return "https://orcid.org/" + "-".join(re.findall(r"\w{4}", found[3].upper()))


def ror_in(text: str) -> str | None:
    """As a URL."""
    found = _ROR.fullmatch(text)
    return found and f"https://ror.org/{found[1].lower()}"


def pubmed_in(text: str) -> str | None:
    """The number, if the text says that it is PubMed's."""
    found = _PUBMED_ID.fullmatch(text)
    return found and found[1]


def is_url(text: str) -> bool:
    return _URL.match(text) is not None


def url_in(text: str) -> str | None:
    return text if is_url(text) else None
