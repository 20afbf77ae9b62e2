"""What a pull gives: the submissions of its harvest, and how that harvest is to end."""

from dataclasses import dataclass, field

from msgspec import Struct

from arcdock.contracts.submission import Ending, Submission

# The client id of a scheduled pull's harvest.
CLIENT_ID = "arcdock-pull"

_EXAMPLES = 3
_URL_LENGTH = 200


class Found(Struct, frozen=True):
    url: str
    submission: Submission
    identifier: str | None = None
    # It goes into an ARC that no pull has sent before.
    is_adopted: bool = False


@dataclass
class Summary:
    # Only if all lists are whole does a record's absence mean that its ARC is gone.
    is_whole: bool = True
    datasets: int = 0
    adopted: int = 0
    without_dataset: int = 0
    # None unless a model was asked.
    model_tokens: int | None = None
    _unread_because: str | None = None
    _has_excerpt: bool = False
    _examples: dict[str, list[str]] = field(default_factory=dict)

    def note(self, url: str, cause: str) -> None:
        """Why a URL gave no dataset. The first few are kept."""
        if cause in self._examples or len(self._examples) < _EXAMPLES:
            self._examples[cause] = [*self._examples.get(cause, ()), url[:_URL_LENGTH]][:_EXAMPLES]

    def note_excerpt(self) -> None:
        self.is_whole, self._has_excerpt = False, True

    def note_tokens(self, tokens: int) -> None:
        self.model_tokens = (self.model_tokens or 0) + tokens

    def note_unread(self, cause: str) -> None:
        """A page that the model could not read may be any ARC's new home."""
        self.is_whole, self._unread_because = False, self._unread_because or cause

    def of_the_model(self) -> list[str]:
        notes = []
        if self.model_tokens is not None:
            notes.append(f"The model used {self.model_tokens:,} tokens.")
        if self._unread_because:
            notes.append(f"{self._unread_because}. Some pages were not read, so no ARC is missing.")
        return notes

    def ending(self) -> Ending:
        if self.datasets:
            notes = [f"It adopted {self.adopted:,} of the stored ARCs."] if self.adopted else []
            if self._has_excerpt:
                notes.append("A feed may show only its latest entries, so no ARC is missing.")
            return Ending("COMPLETED", not self.is_whole, " ".join(notes + self.of_the_model()))
        reasons = [f"{', '.join(urls)}: {why.rstrip('.')}." for why, urls in self._examples.items()]
        reasons = [*(reasons or ["The source lists none."]), *self.of_the_model()]
        message = " ".join(["No page gave a dataset.", *reasons])
        return Ending("FAILED", not self.is_whole, message)
