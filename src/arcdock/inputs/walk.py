"""Finds the datasets in files, folders and archives, and names all that it passes over."""

import re
from collections.abc import Generator, Hashable, Iterator, Sequence
from dataclasses import dataclass

from arcdock.contracts.submission import Item
from arcdock.convert.export.folder import INVESTIGATION
from arcdock.inputs import texts
from arcdock.inputs.arc_folders import holds_only_our_workbooks, is_hidden, read_arc_folder
from arcdock.inputs.entries import UNREADABLE, Entry, OnDisk, Zipped
from arcdock.inputs.remarks import Remarks

_METADATA = re.compile(r"(arc-)?ro-crate-metadata\.json(ld)?(\.gz)?", re.IGNORECASE)
_ARCHIVE = re.compile(r"\.(zip|eln)\Z", re.IGNORECASE)
_ZIP_START = b"PK\x03\x04"
# Archives and descriptions in forms that are not read, and what is left of a crate or an ARC.
_MIGHT_BE_DATASET = re.compile(
    r"\.(zip|eln|tar|tar\.gz|tgz|7z|rar|bz2|xz|zst|rdf|ttl)\Z|\A(?!sitemap).*\.xml\Z"
    r"|\.(json|jsonld|ndjson|jsonl|zip|eln)\.(part|partial|crdownload|tmp)\Z"
    r"|\Aisa\.\w+\.xlsx\Z|\Aro-crate-preview\.html\Z",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Walk:
    remarks: Remarks
    # The inputs are all of an RDI's datasets, so one that is overlooked would count as removed.
    full: bool

    def named(self, entry: Entry) -> Iterator[Item]:
        """Reads a path that the user gave. Unlike a file in a folder, it is read whatever
        its name."""
        if entry.is_folder:
            yield from self._folder(entry, above=(), crate=None)
        elif isinstance(entry, OnDisk) and entry.name == INVESTIGATION:
            yield read_arc_folder(entry.parent(), self.remarks)
        elif _ARCHIVE.search(entry.name) or _is_zip(entry):
            if not (yield from self._archive(entry)):
                yield entry.item(failure="It holds no crate, ARC folder or record")
        else:
            yield from texts.items_in(entry)

    def _archive(self, entry: Entry) -> Generator[Item, None, bool]:
        """Yields the archive's items, and returns whether there were any."""
        found = False
        try:
            with entry.open() as stream:
                for item in self._folder(Zipped.root_of(stream, entry.origin), (), None):
                    found = True
                    yield item
        except UNREADABLE as error:
            yield entry.unreadable(error)
            return True
        return found

    def _folder(
        self, folder: Entry, above: tuple[Hashable, ...], crate: Entry | None
    ) -> Iterator[Item]:
        """`crate` is the RO-Crate folder that this one is in."""
        if (identity := folder.identity()) in above:
            self._pass_over(folder, "a link to a folder that it is in")
            return
        try:
            children = folder.children()
        except UNREADABLE as error:
            yield folder.unreadable(error)
            return
        metadata = [child for child in children if _METADATA.fullmatch(child.name)]
        if any(child.name == INVESTIGATION for child in children):
            yield from self._arc(folder, children, metadata)
        elif metadata and isinstance(folder, Zipped):
            yield from self._packed_crate(folder, children, metadata)
        elif children:
            for child in children:
                yield from self._child(child, (*above, identity), folder if metadata else crate)
        elif not crate:
            self._pass_over(folder, "an empty folder")

    def _arc(
        self, folder: Entry, children: Sequence[Entry], metadata: list[Entry]
    ) -> Iterator[Item]:
        """Reads an ARC folder: from its crate if arcdock wrote the workbooks, and else
        from those."""
        if metadata and holds_only_our_workbooks(folder):
            yield from self._packed_crate(folder, children, metadata)
            return
        for file in metadata:
            self._pass_over(file, "the ARC's workbooks are read instead; name this file to send it")
        yield read_arc_folder(folder, self.remarks)

    def _packed_crate(
        self, folder: Entry, children: Sequence[Entry], metadata: list[Entry]
    ) -> Iterator[Item]:
        for child in children:
            if child in metadata:
                yield from texts.items_in(child)
            else:
                self.remarks.note_data(child.item(), folder.item())

    def _child(
        self, entry: Entry, above: tuple[Hashable, ...], crate: Entry | None
    ) -> Iterator[Item]:
        is_json = texts.has_json_name(entry)
        if is_hidden(entry):
            self._pass_over(entry, "hidden")
        elif entry.is_folder:
            yield from self._folder(entry, above, crate)
        elif is_json and (not crate or _METADATA.fullmatch(entry.name) or _may_be_crate(entry)):
            yield from texts.items_in(entry)
        elif crate:
            self.remarks.note_data(entry.item(), crate.item())
        elif texts.holds_records(entry):
            yield from texts.items_in(entry)
        elif _ARCHIVE.search(entry.name) and not isinstance(entry, Zipped):
            if not (yield from self._archive(entry)):
                self._pass_over(entry, "an archive with no dataset")
        elif not (doubt := _doubt_about(entry)):
            self._pass_over(entry, "not a dataset")
        elif self.full:
            yield entry.item(failure=f"{doubt}, and it might be a dataset")
        else:
            self._pass_over(entry, f"{doubt}, and it might be a dataset")

    def _pass_over(self, entry: Entry, reason: str) -> None:
        self.remarks.note("Passed over", entry.item(), reason, remedy="")


def _is_zip(entry: Entry) -> bool:
    try:
        with entry.open() as stream:
            return stream.read(len(_ZIP_START)) == _ZIP_START
    except UNREADABLE:
        return False


def _may_be_crate(entry: Entry) -> bool:
    try:
        return texts.resembles_crate(texts.text_of(entry))
    except UNREADABLE:
        return True


def _doubt_about(entry: Entry) -> str | None:
    """Why a file that is not read might be a dataset all the same."""
    if _MIGHT_BE_DATASET.search(entry.name):
        return "Files of this kind are not read here"
    try:
        start = texts.text_of(entry, start_only=True)
    except UNREADABLE as error:
        return entry.unreadable(error).failure
    if start.lstrip().startswith((b"{", b"[")) and (b'"@context"' in start or b'"@graph"' in start):
        return "It is JSON-LD, but its name does not end in .json"
    return None
