"""Writes contacts, as `dataset` reads them, into arctrl's model."""

from typing import Any

from arcdock.convert import isa
from arcdock.convert.comments import Comment, as_isa, in_comments
from arcdock.convert.terms import as_term
from arcdock.dataset.identifiers import is_url, orcid_in
from arcdock.dataset.model import Contact, Detail, Person
from arcdock.dataset.text import words_of


def person(contact: Contact) -> Any:
    agent, details = contact.agent, list(contact.details)
    given = family = orcid = employers = ""
    if isinstance(agent, Person):
        given, family = agent.given_name or "", agent.family_name or ""
        orcid = (agent.orcid or "").rpartition("/")[2]
        employers = "; ".join(one.name for one in agent.affiliation)
    else:
        details.insert(0, Detail("Type", "Organization"))
    in_cells = f"{given} {contact.middle_name or ''} {family}"
    if agent.name not in (f"{given} {family}", contact.email) and not orcid_in(agent.name):
        if not (given or family or is_url(agent.name)):
            family = agent.name
        elif not words_of(agent.name) <= words_of(in_cells) and not _has(details, agent.name):
            # The full name says more than the cells, such as a title.
            details.append(Detail("Name", agent.name))
    roles = [as_term(role, details, "Role details") for role in contact.roles]
    model = isa.Person(
        last_name=family,
        first_name=given or isa.BLANK,
        mid_initials=contact.middle_name or "",
        email=contact.email or "",
        phone=contact.telephone or "",
        fax=contact.fax or "",
        address=contact.address,
        affiliation=employers,
        roles=roles,
    )
    notes: list[Comment] = list(map(_not_as_orcid, in_comments(details)))
    model.Comments = as_isa(notes + [("ORCID", orcid)] * bool(orcid))
    return model


def _has(details: list[Detail], text: str) -> bool:
    return any(one.text == text for one in details)


def _not_as_orcid(comment: Comment) -> Comment:
    """Renames a comment whose name ends in ORCID.

    arctrl would take it for the person's iD, and fail to export the ARC if it is not one.
    """
    name, text = comment
    return (f"{name} (other)", text) if name.upper().endswith("ORCID") else comment
