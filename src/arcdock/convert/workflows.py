"""What a workflow or run has beyond other parts: its CWL, and the inputs that a run was given."""

from typing import Any

from arcdock.convert.comments import Comment, Comments
from arcdock.convert.cwl import EMPTY_CWL, CwlWriter
from arcdock.convert.layout import FOLDERS, Layout
from arcdock.convert.processes import Processes
from arcdock.convert.reading import Reader, label_of
from arcdock.convert.run_inputs import run_inputs
from arcdock.convert.terms import linked_term
from arcdock.convert.wording import in_cells
from arcdock.crate.graph import id_of
from arcdock.crate.payload import Node


class Workflows:
    def __init__(
        self, reader: Reader, comments: Comments, layout: Layout, processes: Processes
    ) -> None:
        self._reader = reader
        self._comments = comments
        self._layout = layout
        self._processes = processes
        self._cwl = CwlWriter(reader)

    def add(self, kind: str, dataset: Node, model: Any, texts: dict[str, str]) -> list[Comment]:
        """Fills the model and the texts of its files. Gives the comments for what is left."""
        reader, layout, comments = self._reader, self._layout, self._comments
        folder = f"{FOLDERS[kind]}/{model.Identifier}"
        path = f"{folder}/{kind.lower()}"
        protocol = reader.first_linked(dataset, "mainEntity", layout.is_workflow)
        call = (
            reader.first_linked(dataset, "about", layout.is_invocation) if kind == "Run" else None
        )
        for key in ("executesLabProtocol", "instrument") if call else ():
            called = reader.first_linked(call or {}, key, layout.is_workflow)
            protocol = protocol or called
        cwl = protocol and self._cwl.written(protocol)
        notes: list[Comment] = []
        if not cwl:
            # The ARC specification asks for the file, and arctrl cannot export a part without it.
            reader.adjustments.add(
                "No CWL can be made for {}; its file is empty.", label_of(dataset)
            )
            notes += [("CWL", text) for text in in_cells([comments.whole(protocol or {})])]
        texts[f"{path}.cwl"] = cwl.text if cwl else EMPTY_CWL
        if kind == "Run" and cwl and cwl.inputs:
            texts[f"{path}.yml"] = run_inputs(reader, call or {}, cwl.inputs, folder)
        if protocol:
            if kind == "Workflow":
                self._add_protocol(protocol, model)
            self._skip_what_arctrl_adds(protocol, dataset)
            notes += comments.of(protocol, "CWL: ")
        if call:
            reader.take_types(call, "workflowinvocation")
            reader.parsed(call, "name", lambda name: name if name == model.Identifier else None)
            notes += comments.of(call, "Invocation: ")
        return notes

    def _add_protocol(self, protocol: Node, model: Any) -> None:
        model.WorkflowType = linked_term(self._reader, protocol, "intendedUse")
        model.URI = self._reader.text(protocol, "url")
        model.Version = self._reader.text(protocol, "version")
        tools = self._processes.components(protocol, "computationalTool")
        model.Components = [cell.as_component(header.term) for header, cell in tools]

    def _skip_what_arctrl_adds(self, protocol: Node, dataset: Node) -> None:
        reader = self._reader
        reader.parsed(protocol, "name", lambda name: name if name == id_of(protocol) else None)
        creators = {id(one) for one in reader.graph.nodes(dataset, "creator")}
        reader.linked(protocol, "creator", lambda one: id(one) in creators)
        for key, name in (
            ("sdPublisher", "DataPLANT"),
            ("programmingLanguage", "Common Workflow Language"),
        ):
            for known in reader.linked(protocol, key, lambda one: one.get("name") == name):  # noqa: B023
                self._comments.skip(known)
