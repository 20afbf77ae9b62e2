"""What a pull gives: the submissions of its harvest, and how that harvest is to end."""

from dataclasses import dataclass, field

from msgspec import Struct

from arcdock.contracts.submission import Ending, Submission
from arcdock.kernel.ids import arc_id_of

# The client id of a scheduled pull's harvest.
CLIENT_ID = "arcdock-pull"

_EXAMPLES = 3
_URL_LENGTH = 200


class Found(Struct, frozen=True):
    url: str
    submission: Submission
    identifier: str | None = None
    # The record goes into a stored ARC that no record has made before.
    is_adopted: bool = False
    # For a new ARC, the identifiers of stored ones that may be the same dataset after all.
    resembles: tuple[str, ...] = ()
    # The dataset was erased, so the server will refuse it.
    is_erased: bool = False


@dataclass
class Summary:
    rdi: str = ""
    # Only if all lists are whole does a record's absence mean that its ARC is gone.
    is_whole: bool = True
    datasets: int = 0
    adopted: int = 0
    without_dataset: int = 0
    # None unless a model was asked.
    model_tokens: int | None = None
    # The patterns of `exclude` that matched nothing.
    idle_patterns: list[str] = field(default_factory=list)
    _resembling: int = 0
    _resemblances: list[str] = field(default_factory=list)
    _unread_because: str | None = None
    _has_excerpt: bool = False
    _examples: dict[str, list[str]] = field(default_factory=dict)

    def note(self, url: str, cause: str) -> None:
        """Why a URL gave no dataset. The first few are kept."""
        if cause in self._examples or len(self._examples) < _EXAMPLES:
            self._examples[cause] = [*self._examples.get(cause, ()), url[:_URL_LENGTH]][:_EXAMPLES]

    def note_resemblance(self, new: str, stored: tuple[str, ...]) -> None:
        """Notes a new ARC that resembles stored ones: by ARC id, as the message outlasts an
        erasure."""
        self._resembling += 1
        if len(self._resemblances) < _EXAMPLES:
            ids = arc_id_of(new, self.rdi), arc_id_of(stored[0], self.rdi)
            self._resemblances.append(" resembles ".join(ids))

    def note_excerpt(self) -> None:
        self.is_whole, self._has_excerpt = False, True

    def note_tokens(self, tokens: int) -> None:
        self.model_tokens = (self.model_tokens or 0) + tokens

    def note_unread(self, cause: str) -> None:
        """Notes a page that the model could not read. It may hold any dataset, so none
        is missing."""
        self.is_whole, self._unread_because = False, self._unread_because or cause

    def remarks(self) -> list[str]:
        """The notes for the harvest's message, which a dry run prints too."""
        notes = [f'The exclude pattern "{one}" matched nothing.' for one in self.idle_patterns]
        if self.model_tokens is not None:
            notes.append(f"The model used {self.model_tokens:,} tokens.")
        if self._unread_because:
            notes.append(f"{self._unread_because}. Some pages were not read, so no ARC is missing.")
        return notes

    def ending(self) -> Ending:
        if self.datasets:
            notes = [f"It adopted {self.adopted:,} of the stored ARCs."] if self.adopted else []
            if self._resembling:
                examples = "; ".join(self._resemblances)
                notes.append(
                    f"New ARCs that resemble stored ones: {self._resembling:,} ({examples})."
                )
            if self._has_excerpt:
                notes.append("A feed may show only its latest entries, so no ARC is missing.")
            return Ending("COMPLETED", not self.is_whole, " ".join(notes + self.remarks()))
        reasons = [f"{', '.join(urls)}: {why.rstrip('.')}." for why, urls in self._examples.items()]
        reasons = [*(reasons or ["The source lists none."]), *self.remarks()]
        message = " ".join(["No page gave a dataset.", *reasons])
        return Ending("FAILED", not self.is_whole, message)
