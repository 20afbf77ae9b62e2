"""arctrl's export, made to take ARCs as people leave them, and to invent nothing.

Unpatched, it refuses most public ARCs. Importing this module patches our copy of arctrl.
"""

import json
from collections.abc import Callable, Iterator
from typing import Any

from arcdock.convert.private_arctrl import module
from arcdock.crate.payload import ROOT_ID, Node

_identifiers = module("Core.Helper.identifier")
_investigation = module("Conversion.investigation")
_Dataset = module("ROCrate.LDTypes.dataset").LDDataset
_Comment = module("Core.comment").Comment
_person = module("Conversion.person")
_comment_node = module("Conversion.basic").BaseTypes_composeComment_Z13201A7E

_WORKFLOW = "WorkflowConversion_composeWorkflow_42450E6E"
_RUN = "RunConversion_composeRun_Z8CC08AC"
_COMPOSE = {name: getattr(_investigation, name) for name in (_WORKFLOW, _RUN)}
# Properties that arctrl demands or makes up. It is given "" for them, which is removed afterwards.
_BLANKED = {"sdDatePublished", "datePublished", "dateCreated", "givenName", "headline"}
_NO_LICENCE = "#LICENSE"

# A crate may have any identifier, such as "M4.4".
_identifiers.try_check_valid_characters = lambda _: True
# Dates stay as they are written, with no time of day added.
module("Conversion.date_time").try_from_string = lambda _: None
module("rocrate_io").now = _investigation.now = str
module("Conversion.workflow").utc_now = module("Conversion.run").utc_now = str


def crate_of(arc: Any, omissions: list[str]) -> Node:
    _fill_gaps(arc)
    for name, kind in ((_WORKFLOW, "workflow"), (_RUN, "run")):
        setattr(_investigation, name, _or_without_cwl(_COMPOSE[name], kind, omissions))
    crate: Node = json.loads(arc.ToROCrateJsonString(0))
    graph = [node for node in crate["@graph"] if node["@id"] != _NO_LICENCE]
    for node in graph:
        blanked = {*_BLANKED, "name"} if node["@id"] == ROOT_ID else _BLANKED
        for key in blanked & node.keys():
            if node[key] == "":
                del node[key]
        if node.get("license") == {"@id": _NO_LICENCE}:
            del node["license"]
    return crate | {"@graph": graph}


def _fill_gaps(arc: Any) -> None:
    arc.Title = arc.Title or ""
    owners_of_orcids: dict[str, str | None] = {}
    for owner in (arc, *arc.Studies, *arc.Assays, *arc.Workflows, *arc.Runs):
        if _identifiers.is_missing_identifier(owner.Identifier):
            raise ValueError("one of its workbooks has no identifier")
        _name_comments(owner)
        for publication in getattr(owner, "Publications", ()):
            publication.Title = publication.Title or ""
            _name_comments(publication)
        for person in _people_of(owner):
            person.FirstName = person.FirstName or ""
            if person.ORCID is None:
                continue
            # The ORCID becomes the entity's id, so two people with one would be merged.
            orcid = _person.try_get_orcid_number(person.ORCID)
            if not orcid or owners_of_orcids.setdefault(orcid, person.LastName) != person.LastName:
                person.Comments.append(_Comment("Doubtful ORCID", person.ORCID))
                person.ORCID = None


def _name_comments(owner: Any) -> None:
    for comment in owner.Comments:
        comment.Name = comment.Name or ""


def _people_of(owner: Any) -> Iterator[Any]:
    yield from getattr(owner, "Contacts", ())
    yield from getattr(owner, "Performers", ())


def _or_without_cwl(
    compose: Callable[[Any, Any], Any], kind: str, omissions: list[str]
) -> Callable[[Any, Any], Any]:
    def composed(part: Any, files: Any) -> Any:
        try:
            return compose(part, files)
        except MemoryError:
            raise
        except Exception as error:  # arctrl raises nothing more specific.
            omissions.append(
                f'The {kind} "{part.Identifier}" keeps only its title, description, people and '
                f"comments: {error}"
            )
        node = _Dataset.create(
            f"{kind}s/{part.Identifier}/",
            part.Identifier,
            name=part.Title,
            description=part.Description,
            creators=list(map(_person.PersonConversion_composePerson_2B0BECCC, _people_of(part)))
            or None,
            comments=list(map(_comment_node, part.Comments)) or None,
        )
        node.AdditionalType = [kind.capitalize()]
        return node

    return composed
