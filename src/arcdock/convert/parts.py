"""Reads the investigation, and its studies, assays, workflows and runs, into arctrl's model."""

from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

from arcdock.convert import isa, names
from arcdock.convert.metadata import Metadata
from arcdock.convert.processes import Processes
from arcdock.convert.reading import Reader
from arcdock.convert.tables import PROTOCOL_TEXTS, PROTOCOL_TYPE, Cell
from arcdock.crate.graph import id_of, unwrapped
from arcdock.crate.payload import ROOT_ID, Node

FOLDERS = {"Study": "studies", "Assay": "assays", "Workflow": "workflows", "Run": "runs"}

_DATES = ("dateCreated", "datePublished", "dateModified")
_ORIGINAL_IDENTIFIER = "Original identifier"


@dataclass(frozen=True, slots=True)
class Part:
    """The investigation, or one of its studies, assays, workflows and runs."""

    kind: str
    id: str
    isa: Any
    # The entity that describes the CWL of a workflow or run.
    cwl: Node | None = None


class Parts:
    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._graph = reader.graph
        self._adjustments = reader.adjustments
        self._metadata = Metadata(reader)
        self._processes = Processes(reader, self._metadata)

    def parts(self, identifier: str) -> list[Part]:
        """The investigation first, then the rest in an order that the crate's own does not sway."""
        root = self._graph.by_id[ROOT_ID]
        self._reader.text(root, "identifier")  # Reports further values.
        name = names.investigation_identifier(identifier)
        parts = [self._part("Investigation", root, identifier, name)]
        for kind, entities in self._datasets(root).items():
            originals = {entity["@id"]: self._identifier(entity) for entity in entities}
            # Of two with one identifier, the one that lives in that folder keeps it.
            entities.sort(key=lambda e: e["@id"] != f"{FOLDERS[kind]}/{originals[e['@id']]}/")
            claims = [(originals[entity["@id"]], entity["@id"]) for entity in entities]
            for entity, name in zip(entities, names.folder_names(claims), strict=True):
                parts.append(self._part(kind, entity, originals[entity["@id"]], name))
        self._processes.report_unshown()
        return parts

    def _datasets(self, root: Node) -> dict[str, list[Node]]:
        listed = {id_of(part) for part in unwrapped(root.get("hasPart")) if type(part) is dict}
        for key in sorted(listed - self._graph.by_id.keys() - {""}):
            self._adjustments.add("The root's part {} is not in the crate.", key)
        datasets: dict[str, list[Node]] = {kind: [] for kind in FOLDERS}
        for key, entity in self._graph.by_id.items():
            if "additionalType" not in entity or key == ROOT_ID:
                continue
            types = self._graph.types(entity)
            if "Dataset" in types or (key in listed and "ComputationalWorkflow" not in types):
                for kind in datasets.keys() & self._graph.types(entity, "additionalType"):
                    datasets[kind].append(entity)
                    if key not in listed:
                        self._adjustments.add(
                            "The root does not list {}, but it was included.", key
                        )
        return datasets

    def _identifier(self, entity: Node) -> str:
        if identifier := (self._reader.text(entity, "identifier") or "").strip():
            return identifier
        identifier = unquote(entity["@id"]).rstrip("/").rpartition("/")[2].lstrip("#").strip()
        self._adjustments.add("{} has no identifier; {} was used.", entity["@id"], identifier)
        return identifier

    def _part(self, kind: str, entity: Node, original: str, identifier: str) -> Part:
        reader, metadata = self._reader, self._metadata
        reader.expect_type(entity, "Dataset")
        title, description = reader.text(entity, "name"), reader.text(entity, "description")
        model = isa.PARTS[kind](identifier, title, description)
        people = [metadata.person(one) for one in reader.linked(entity, "creator")]
        setattr(model, "Performers" if kind in ("Assay", "Run") else "Contacts", people)
        model.Comments = metadata.comments(entity)
        if identifier != original:
            self._adjustments.add("The identifier {} became {}.", original, identifier)
            model.Comments.append(isa.Comment(_ORIGINAL_IDENTIFIER, original))
        if kind == "Investigation" and title is None:
            model.Title = reader.text(entity, "headline")
        if kind in ("Investigation", "Study"):
            dates = [reader.text(entity, key) for key in _DATES]
            model.SubmissionDate, model.PublicReleaseDate, modified = dates
            if modified is not None:
                model.Comments.append(isa.Comment("dateModified", modified))
            model.Publications = list(map(metadata.publication, reader.linked(entity, "citation")))
        if kind in ("Assay", "Run"):
            model.TechnologyType, model.TechnologyPlatform = (
                metadata.term(reader.first_linked(entity, key))
                for key in ("measurementMethod", "measurementTechnique")
            )
        if kind != "Investigation":
            self._add_variables(kind, entity, model)
        cwl = None
        processes = self._about(entity) if kind in ("Study", "Assay", "Run") else []
        if kind in ("Workflow", "Run"):
            cwl = self._workflow(entity, "mainEntity")
            if invocation := next(filter(self._is_invocation, processes), None):
                processes.remove(invocation)
                self._processes.mark_shown(invocation)
                cwl = cwl or self._workflow(invocation, "executesLabProtocol")
        model.Tables = self._processes.tables(processes)
        if kind == "Workflow" and cwl:
            self._add_protocol(cwl, model)
        return Part(kind, entity["@id"], model, cwl)

    def _about(self, dataset: Node) -> list[Node]:
        processes = []
        for entity in self._reader.linked(dataset, "about"):
            if "LabProcess" in self._graph.types(entity):
                processes.append(entity)
            else:
                self._reader.leave_out(dataset, "about", entity)
        return processes

    def _add_variables(self, kind: str, dataset: Node, model: Any) -> None:
        """The rows of the datamap, and one measurement type."""
        rows = []
        wants_type = kind in ("Assay", "Run")
        for entity in self._reader.linked(dataset, "variableMeasured"):
            if self._reader.text(entity, "name") == "FragmentDescriptor":
                rows.append(self._processes.fragment(entity))
            elif wants_type:
                wants_type = False
                code = self._metadata.accession(entity, "propertyID")
                model.MeasurementType = self._metadata.annotation(self._reader.name(entity), code)
            else:
                self._reader.leave_out(dataset, "variableMeasured", entity)
        if rows := [row for row in rows if row is not None]:
            model.Datamap = isa.Datamap(rows)

    def _workflow(self, owner: Node, key: str) -> Node | None:
        for entity in self._reader.linked(owner, key):
            if "ComputationalWorkflow" in self._graph.types(entity):
                return entity
        return None

    def _is_invocation(self, process: Node) -> bool:
        return (
            "CreateAction" in self._graph.types(process)
            and self._workflow(process, "executesLabProtocol") is not None
        )

    def _add_protocol(self, protocol: Node, model: Any) -> None:
        cells, _ = self._processes.protocol(protocol | {"@type": "LabProtocol"})
        said = dict(cells)
        model.WorkflowType = said.get(PROTOCOL_TYPE, Cell()).term
        model.URI, model.Version = (
            said.get(PROTOCOL_TEXTS[key], Cell()).text for key in ("url", "version")
        )
        for _, (header, cell) in self._processes.values(protocol, "computationalTool", "Component"):
            component = cell.as_component(header.term)
            if cell.has_unit or not cell.term.TermAccessionNumber:
                component.component_value = isa.ValueOfText(cell.text) if cell.text else None
            model.Components.append(component)
