"""Which entities of a crate are studies, assays, workflows and runs, and what these hold."""

from collections import defaultdict

from arcdock.convert.reading import Reader
from arcdock.convert.values import is_fragment
from arcdock.crate.graph import id_of, unwrapped
from arcdock.crate.payload import ROOT_ID, Node

FOLDERS = {"Study": "studies", "Assay": "assays", "Workflow": "workflows", "Run": "runs"}
PROCESS_KEYS = ("about", "processSequence")

_PROCESS_TYPES = frozenset({"labprocess", "process", "createaction"})


class Layout:
    """Where each entity goes in the ARC.

    It is worked out before any value is read, so the order of reading cannot change it.
    """

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self.root = reader.entities[ROOT_ID]
        self.datasets = self._datasets()
        self._placed = {id(self.root)}
        self._sides: defaultdict[int, set[str]] = defaultdict(set)
        # By id() of a dataset and "Input" or "Output": the names of its tables' samples and files.
        self._ends: defaultdict[tuple[int, str], set[str]] = defaultdict(set)
        for kind, datasets in self.datasets.items():
            for dataset in datasets:
                self._place(kind, dataset)

    def has_place(self, entity: Node) -> bool:
        """Whether the entity becomes a workbook or a CWL file, or is in a table or datamap."""
        return id(entity) in self._placed

    def sides_of(self, entity: Node) -> set[str]:
        """The sides of tables on which the entity appears: "Input", "Output", both or none."""
        return self._sides.get(id(entity), set())

    def is_process(self, entity: Node) -> bool:
        return not self._reader.types(entity).isdisjoint(_PROCESS_TYPES)

    def is_workflow(self, entity: Node) -> bool:
        return "computationalworkflow" in self._reader.types(entity)

    def is_invocation(self, process: Node) -> bool:
        """Whether the process is the call of a run's workflow, and so not a row of a table."""
        protocols = self._targets(process, "executesLabProtocol") or self._targets(
            process, "instrument"
        )
        is_row = "labprocess" in (types := self._reader.types(process)) and (
            "executesLabProtocol" not in process
        )
        return "createaction" in types and not is_row and any(map(self.is_workflow, protocols))

    def assays_by_study(self) -> dict[int, list[Node]]:
        """A study has the assays that it lists, and those that work on what it has made."""
        assays, found = self.datasets["Assay"], {}
        ranks = {id(assay): rank for rank, assay in enumerate(assays)}
        users: defaultdict[str, set[int]] = defaultdict(set)
        for rank, assay in enumerate(assays):
            for name in self._ends[id(assay), "Input"]:
                users[name].add(rank)
        for study in self.datasets["Study"]:
            own = {ranks[id(one)] for one in self._targets(study, "hasPart") if id(one) in ranks}
            made = self._ends[id(study), "Output"] | self._ends[id(study), "Input"]
            while made:
                new = users.get(made.pop(), set()) - own
                made.update(*(self._ends[id(assays[rank]), "Output"] for rank in new))
                own |= new
            found[id(study)] = [assays[rank] for rank in sorted(own)]
        return found

    def _datasets(self) -> dict[str, list[Node]]:
        reader = self._reader
        listed = {id(part) for part in self._targets(self.root, "hasPart")}
        datasets: dict[str, list[Node]] = {kind: [] for kind in FOLDERS}
        for entity in reader.entities.values():
            types = reader.types(entity)
            if "additionalType" not in entity and types.isdisjoint(("study", "assay")):
                continue
            is_listed = id(entity) in listed and not self.is_workflow(entity)
            if entity is not self.root and (is_listed or types & {"dataset", "study", "assay"}):
                kinds = reader.types(entity, "additionalType") | types & {"study", "assay"}
                for kind in (kind for kind in FOLDERS if kind.lower() in kinds):
                    datasets[kind].append(entity)
        return datasets

    def _place(self, kind: str, dataset: Node) -> None:
        self._placed.add(id(dataset))
        for variable in self._targets(dataset, "variableMeasured"):
            if is_fragment(self._reader, variable):
                self._placed |= {id(variable), id(self._targets(variable, "subjectOf")[0])}
        for workflow in self._targets(dataset, "mainEntity") if kind in ("Workflow", "Run") else ():
            if self.is_workflow(workflow):
                self._placed |= set(map(id, [workflow, *self._targets(workflow, "input")]))
        keys = PROCESS_KEYS if kind != "Workflow" else ()
        for process in (one for key in keys for one in self._targets(dataset, key)):
            if self.is_process(process):
                self._placed.add(id(process))
                is_row = kind != "Run" or not self.is_invocation(process)
                for key, side in (("object", "Input"), ("result", "Output")):
                    ends = self._targets(process, key)
                    self._placed.update(map(id, ends if is_row or key == "object" else ()))
                    for end in ends if is_row else ():
                        self._sides[id(end)].add(side)
                        if name := self._reader.peek(end, "name") if "name" in end else id_of(end):
                            self._ends[id(dataset), side].add(name)

    def _targets(self, entity: Node, key: str) -> list[Node]:
        values = unwrapped(entity.get(key))
        return [self._reader.target(value) for value in values if type(value) is dict]
