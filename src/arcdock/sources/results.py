"""What a pull gives: the submissions of its harvest, and how that harvest is to end."""

from dataclasses import dataclass, field

from msgspec import Struct

from arcdock.kernel.submission import Ending, Submission

# The client id of a scheduled pull's harvest.
CLIENT_ID = "arcdock-pull"

_EXAMPLES = 3
_EXAMPLE_LENGTH = 200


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
    _passed_over: list[str] = field(default_factory=list)
    _failures: list[str] = field(default_factory=list)

    def pass_over(self, url: str) -> None:
        self.without_dataset += 1
        self._passed_over = [*self._passed_over, url[:_EXAMPLE_LENGTH]][:_EXAMPLES]

    def fail(self, failure: str) -> None:
        self._failures = [*self._failures, failure[:_EXAMPLE_LENGTH].rstrip(".")][:_EXAMPLES]

    def ending(self) -> Ending:
        if self.datasets:
            note = f"It adopted {self.adopted:,} of the stored ARCs." if self.adopted else ""
            return Ending("COMPLETED", not self.is_whole, note)
        reasons = [f"{failure}." for failure in self._failures]
        if self._passed_over:
            reasons.insert(
                0,
                f"Nothing describes a dataset in {', '.join(self._passed_over)}. Likely causes: "
                "the site turns crawlers away, a script writes its metadata, or the URL or the "
                "kind of the source is wrong.",
            )
        message = " ".join(["No page gave a dataset.", *(reasons or ["The source lists none."])])
        return Ending("FAILED", not self.is_whole, message)
