"""The works that an investigation or a study cites."""

from typing import Any

from arcdock.convert import isa
from arcdock.convert.comments import Comments, as_isa
from arcdock.convert.identifiers import take_identifier
from arcdock.convert.people import agents, full_name
from arcdock.convert.reading import Reader
from arcdock.convert.terms import linked_term
from arcdock.crate.payload import Node
from arcdock.dataset.identifiers import doi_cited_in, doi_in, is_url, pubmed_in


def publication(reader: Reader, comments: Comments, entity: Node) -> Any:
    """A citation that is plain text is a DOI, a PubMed id, a URL or else a title."""
    doi = take_identifier(reader, entity, doi_in, "name")
    pubmed = take_identifier(reader, entity, pubmed_in, "name")
    title = reader.peek(entity, "headline", "name", "text")
    notes = []
    if is_url(title) or doi_in(title) or pubmed_in(title):
        repeats = (doi_in(title) or pubmed_in(title)) in (doi, pubmed)
        text, title = reader.text(entity, "headline", "name", "text"), ""
        notes = [] if repeats else [("URL" if is_url(text) else "Identifier", text)]
    else:
        title = reader.text(entity, "headline", "name", "text")
        reader.parsed(entity, "name", lambda name: name if name == title.strip() else None)
        doi = doi or doi_cited_in(title) or ""
    authors = [
        name
        for author, _ in agents(reader, entity, "author" if "author" in entity else "creator")
        if (name := full_name(reader, author))
    ]
    separator = "; " if any("," in name for name in authors) else ", "
    status = linked_term(reader, entity, "creativeWorkStatus")
    notes += comments.of(entity)
    return isa.Publication(
        pubmed, doi, separator.join(authors), title or isa.BLANK, status, as_isa(notes)
    )
