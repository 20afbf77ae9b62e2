"""Writes the works that an investigation or a study cites into arctrl's model."""

from typing import Any

from arcdock.convert import isa
from arcdock.convert.comments import as_isa, in_comments
from arcdock.convert.terms import as_term
from arcdock.dataset.identifiers import DOI_RESOLVER, PUBMED
from arcdock.dataset.keywords import term_in
from arcdock.dataset.properties import Properties
from arcdock.dataset.works import cited_work


def publication(node: Properties) -> Any:
    statuses = node.take_described("creativeWorkStatus", term_in, most=1)
    work = cited_work(node)
    details = list(work.details)
    status = as_term(statuses[0], details, "Status details") if statuses else None
    authors = [one.name for one in work.author]
    separator = "; " if any("," in name for name in authors) else ", "
    return isa.Publication(
        (work.same_as or "").removeprefix(PUBMED),
        (work.identifier or "").removeprefix(DOI_RESOLVER),
        separator.join(authors),
        work.name or isa.BLANK,
        status,
        as_isa(in_comments(details)),
    )
