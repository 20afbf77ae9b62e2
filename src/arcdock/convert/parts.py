"""Reads the investigation, and its studies, assays, workflows and runs, into arctrl's model."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote

from msgspec.structs import replace

from arcdock.convert import isa, names
from arcdock.convert.comments import Comment, Comments, as_isa, in_comments
from arcdock.convert.layout import FOLDERS, PROCESS_KEYS, Layout
from arcdock.convert.licence import read_licence
from arcdock.convert.losses import report_losses
from arcdock.convert.people import person
from arcdock.convert.processes import Processes
from arcdock.convert.publications import publication
from arcdock.convert.rdi import with_rdi
from arcdock.convert.reading import Reader, label_of
from arcdock.convert.readme import readme
from arcdock.convert.result import CRATE_PATH, LICENSE_PATH, README_PATH
from arcdock.convert.spelling import CrateSpeller
from arcdock.convert.subjects import add_study_of_subjects
from arcdock.convert.terms import linked_term, read_term
from arcdock.convert.values import data_context, is_fragment, read_date
from arcdock.convert.workflows import Workflows
from arcdock.crate.graph import id_of, unwrapped
from arcdock.crate.payload import Node
from arcdock.dataset.contacts import CONTACT_KEYS, contacts_of
from arcdock.dataset.from_crate import overview_of
from arcdock.dataset.model import Contact, CorrectionComment

_PROFILE = re.compile(r"https?://w3id\.org/(ro|workflowhub)/.*")
# References can multiply a small crate into a huge ARC. These limit the characters in comments and
# the cells in tables: each to a fixed amount plus one that grows with the crate's size.
_CHARACTERS, _CHARACTERS_PER_BYTE = 200_000, 4
_CELLS, _BYTES_PER_CELL = 20_000, 8


@dataclass(frozen=True, slots=True)
class Part:
    """The investigation, or one of its studies, assays, workflows and runs."""

    kind: str
    id: str
    isa: Any
    # Its files other than workbooks, by path.
    texts: dict[str, str] = field(default_factory=dict)


class Parts:
    def __init__(
        self,
        reader: Reader,
        crate_size: int,
        rdi: Mapping[str, str],
        marks: tuple[CorrectionComment, ...],
    ) -> None:
        self._marks = marks
        self._reader = reader
        self._rdi = rdi
        layout = Layout(reader)
        if add_study_of_subjects(reader, layout):
            layout = Layout(reader)
        self._layout = layout
        characters = _CHARACTERS + _CHARACTERS_PER_BYTE * crate_size
        self._speller = CrateSpeller(reader, layout.has_place, characters)
        self._comments = comments = Comments(reader, self._speller)
        cells = _CELLS + crate_size // _BYTES_PER_CELL
        self._processes = Processes(reader, comments, layout, cells)
        self._workflows = Workflows(reader, comments, layout, self._processes)

    def read(self, identifier: str) -> list[Part]:
        """The investigation, then the other parts in an order independent of the crate's."""
        reader, root = self._reader, self._layout.root
        self._read_descriptor()
        reader.text(root, "identifier")
        name = names.investigation_identifier(identifier)
        parts = [self._part("Investigation", root, identifier, name)]
        models = {}
        for kind, entities in self._layout.datasets.items():
            originals = {id_of(entity): self._identifier(entity) for entity in entities}
            # Of two parts with one identifier, the one whose @id is that folder keeps the name.
            keys = sorted(originals, key=lambda key: key != f"{FOLDERS[kind]}/{originals[key]}/")
            folders = names.folder_names([(originals[key], key) for key in keys])
            for key, name in zip(keys, folders, strict=True):
                parts.append(self._part(kind, reader.entities[key], originals[key], name))
                models[kind, key] = parts[-1].isa
        self._register(parts[0].isa, models)
        for note in sorted(self._comments.reading.notes):
            reader.adjustments.add_verbatim(note)
        report_losses(reader, self._speller)
        return parts

    def _read_descriptor(self) -> None:
        """Reads the metadata descriptor, whose `correction` notes are passed on as adjustments."""
        descriptor = self._reader.entities.get(CRATE_PATH, {})
        self._skip_profiles(descriptor)
        for note in unwrapped(descriptor.get("correction")):
            if type(note) is str:
                self._reader.take(descriptor, "correction", note)
                self._reader.adjustments.add_verbatim(note)

    def _skip_profiles(self, entity: Node) -> None:
        """Leaves out RO-Crate profiles in `conformsTo`: they describe the crate, not the data."""
        reader = self._reader
        for profile in reader.linked(
            entity, "conformsTo", lambda one: _PROFILE.fullmatch(label_of(one))
        ):
            self._comments.skip(profile)

    def _identifier(self, entity: Node) -> str:
        if identifier := self._reader.text(entity, "identifier").strip():
            return identifier
        identifier = unquote(id_of(entity)).rstrip("/").rpartition("/")[2].lstrip("#").strip()
        self._reader.adjustments.add(
            "{} has no identifier; {} was used.", id_of(entity), identifier
        )
        return identifier

    def _part(self, kind: str, entity: Node, original: str, identifier: str) -> Part:
        reader = self._reader
        reader.take_types(entity, kind.lower())
        self._skip_profiles(entity)
        title = reader.text(entity, "name", "headline")
        model = isa.PARTS[kind](identifier, title, reader.text(entity, "description", "abstract"))
        part = Part(kind, id_of(entity), model)
        listed = self._comments.handed_over(entity, *CONTACT_KEYS)
        contacts = contacts_of(listed)
        people = list(map(person, contacts))
        setattr(model, "Performers" if kind in ("Assay", "Run") else "Contacts", people)
        notes = in_comments(listed.rest())
        if identifier != original:
            reader.adjustments.add("The identifier {} became {}.", original, identifier)
            notes.append(("Original identifier", original))
        if kind in ("Investigation", "Study"):
            notes += self._add_dates_and_publications(entity, model)
        if kind in ("Assay", "Run"):
            self._add_technology(entity, model)
        if kind == "Investigation":
            model.Title = title or isa.BLANK
            notes += self._add_licence(entity, part)
            self._add_readme(original, contacts, part)
            self._report_datamap(entity)
        else:
            self._add_datamap(entity, model)
        if kind in ("Workflow", "Run"):
            notes += self._workflows.add(kind, entity, model, part.texts)
        model.Tables = self._tables(kind, entity) if kind in ("Study", "Assay", "Run") else []
        notes = self._comments.of(entity) + notes
        if kind == "Investigation":
            notes = with_rdi(notes, self._rdi, reader.adjustments)
        model.Comments = as_isa(notes)
        return part

    def _add_dates_and_publications(self, entity: Node, model: Any) -> list[Comment]:
        reader = self._reader
        model.SubmissionDate = read_date(reader, entity, "dateCreated")
        model.PublicReleaseDate = read_date(reader, entity, "datePublished")
        citing = self._comments.handed_over(entity, "citation")
        model.Publications = [publication(citing.of(one)) for one in citing.take("citation")]
        # ISA has no row for this date, and arctrl reads it from a comment of this name.
        return [("dateModified", date)] if (date := reader.text(entity, "dateModified")) else []

    def _add_technology(self, entity: Node, model: Any) -> None:
        reader = self._reader
        model.TechnologyType = linked_term(reader, entity, "measurementMethod")
        model.TechnologyPlatform = linked_term(reader, entity, "measurementTechnique")
        variable = reader.first_linked(
            entity, "variableMeasured", lambda one: not is_fragment(reader, one)
        )
        model.MeasurementType = variable and read_term(reader, variable)

    def _add_licence(self, root: Node, part: Part) -> list[Comment]:
        text, notes = read_licence(self._reader, root)
        if text:
            part.texts[LICENSE_PATH] = text
        return notes

    def _add_readme(self, identifier: str, contacts: tuple[Contact, ...], part: Part) -> None:
        dataset = overview_of(self._reader.graph, identifier, contacts)
        dataset = replace(dataset, corrections=self._marks)
        part.texts[README_PATH] = readme(dataset, LICENSE_PATH in part.texts, self._rdi)

    def _add_datamap(self, entity: Node, model: Any) -> None:
        reader = self._reader
        rows = reader.linked(entity, "variableMeasured", lambda one: is_fragment(reader, one))
        if rows:
            model.Datamap = isa.Datamap([data_context(reader, self._comments, one) for one in rows])

    def _report_datamap(self, root: Node) -> None:
        reader = self._reader
        for variable in reader.graph.nodes(root, "variableMeasured"):
            if is_fragment(reader, variable):
                reader.adjustments.add(
                    "An investigation has no datamap, so the row for {} was left out of one; "
                    "a comment has its values.",
                    label_of(reader.graph.nodes(variable, "subjectOf")[0]),
                )

    def _tables(self, kind: str, dataset: Node) -> list[Any]:
        layout = self._layout

        def is_row(one: Node) -> bool:
            return layout.is_process(one) and not (kind == "Run" and layout.is_invocation(one))

        rows = [one for key in PROCESS_KEYS for one in self._reader.linked(dataset, key, is_row)]
        return self._processes.tables(rows)

    def _register(self, investigation: Any, models: dict[tuple[str, str], Any]) -> None:
        """Lists the studies in the investigation, and each assay in its study."""
        by_study = self._layout.assays_by_study()
        studies = {
            models["Study", id_of(one)].Identifier: one for one in self._layout.datasets["Study"]
        }
        listed = {id(assay) for assays in by_study.values() for assay in assays}
        if studies:
            name, first = next(iter(studies.items()))
            for assay in (one for one in self._layout.datasets["Assay"] if id(one) not in listed):
                by_study[id(first)].append(assay)
                if len(studies) > 1:
                    self._reader.adjustments.add(
                        "Nothing links the assay {} to a study; {} lists it.", id_of(assay), name
                    )
        # These replace arctrl's look-ups, which would search a whole list for each identifier.
        for study in studies.values():
            assays = [models["Assay", id_of(assay)] for assay in by_study[id(study)]]
            models["Study", id_of(study)].GetRegisteredAssaysOrIdentifier = assays.copy
        investigation.RegisteredStudyIdentifiers = list(studies)
        investigation.TryGetStudy = lambda name: models["Study", id_of(studies[name])]
