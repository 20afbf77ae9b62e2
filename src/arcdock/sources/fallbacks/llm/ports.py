"""The interfaces to a language model and to the store of its answers."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from msgspec import Struct

from arcdock.sources.fallbacks.llm.grounding import Choice
from arcdock.sources.fallbacks.llm.question import Question
from arcdock.sources.records import SourceError


class ModelDownError(SourceError):
    """The model's server has failed, so a question about another page would fail too."""


class Reply(Struct, frozen=True):
    text: str
    # None if the server does not tell.
    tokens: int | None = None
    # The model reached its limit of tokens before it had finished.
    is_cut: bool = False


class Model(Protocol):
    """Each call may raise SourceError."""

    async def ask(self, question: Question) -> Reply: ...

    async def prepare_batch(self, questions: Sequence[Question]) -> str:
        """Uploads the questions, without starting the batch. Returns a ticket that
        identifies it."""

    async def collect_batch(self, ticket: str) -> Mapping[str, Reply] | None:
        """Starts the batch if need be. None while it runs; then its replies, by question key."""

    async def discard_batch(self, ticket: str) -> None:
        """Deletes the batch's questions and answers from the server."""

    async def aclose(self) -> None: ...


class Kept(Struct, frozen=True, omit_defaults=True):
    """A question's stored result: a choice, or its batch's ticket. It holds no text of the page."""

    choice: Choice | None = None
    ticket: str | None = None
    # A batch's answer was cut off, so the question needs tokens for thinking.
    needs_thinking: bool = False


class KeptAnswers(Protocol):
    """Stores results by `Question.key`. Both methods may raise UnavailableError."""

    async def get(self, key: str) -> Kept | None: ...

    async def put(self, key: str, kept: Kept) -> None: ...
