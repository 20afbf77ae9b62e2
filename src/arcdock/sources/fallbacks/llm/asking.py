"""One pull's questions to a model: each asked once, within the budgets, singly or in batches."""

import asyncio
import time
from collections import Counter, defaultdict
from collections.abc import AsyncIterator
from contextlib import suppress
from itertools import batched
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

import msgspec

from arcdock.sources.fallbacks.llm.grounding import Choice, ground
from arcdock.sources.fallbacks.llm.ports import Kept, KeptAnswers, Model, ModelDownError, Reply
from arcdock.sources.fallbacks.llm.question import Answer, Question
from arcdock.sources.pull.results import Summary
from arcdock.sources.records import SourceError
from arcdock.sources.site import Site

if TYPE_CHECKING:
    from arcdock.sources.fallbacks.llm.options import ModelOptions

# After this many failures in a row, the rest of the pull asks no more.
_FAILURES_OF_AN_OUTAGE = 3
_BATCH_QUESTIONS = 5_000
_LONGEST_PAUSE_SECONDS = 60
_TICK_SECONDS = 2

type _Questions = dict[str, Question]


class Asking:
    def __init__(
        self,
        model: Model,
        options: "ModelOptions",
        answers: KeptAnswers,
        summary: Summary,
        seconds: float,
    ) -> None:
        self.options = options
        self._model = model
        self._answers = answers
        self._summary = summary
        self._deadline = time.monotonic() + seconds
        # With the most that the open questions can cost.
        self._spent: Counter[Site] = Counter()
        self._open = 0
        self._settled = asyncio.Condition()
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._outage: list[str] = []
        self._unsent: _Questions = {}
        self._sent: defaultdict[str, _Questions] = defaultdict(dict)
        self._batched: dict[str, Choice | str] = {}

    async def choose(self, site: Site, question: Question) -> Choice | None:
        """None if it waits for a batch. Raises SourceError."""
        key = question.key
        async with self._turns.setdefault(key, asyncio.Lock()):
            kept = await self._answers.get(key) or Kept()
            if kept.choice is not None:
                return kept.choice
            if not site.model_batch:
                return await self._ask(site, question)
            if kept.ticket:
                self._sent[kept.ticket][key] = question
            elif key not in self._unsent:
                await self._reserve(site, question)
                self._unsent[key] = question
            return None

    async def await_batches(self) -> AsyncIterator[None]:
        """Yields now and then, so that its caller can stop."""
        for questions in batched(self._unsent.values(), _BATCH_QUESTIONS):
            try:
                ticket = await self._model.prepare_batch(questions)
            except SourceError as error:
                self._batched |= {question.key: str(error) for question in questions}
                continue
            # They are noted before the batch starts, so that no restart loses or repeats it.
            await asyncio.gather(
                *(self._answers.put(q.key, Kept(ticket=ticket)) for q in questions)
            )
            self._sent[ticket] = {question.key: question for question in questions}
        pause = 0.5
        while self._sent:
            for ticket in list(self._sent):
                await self._collect(ticket)
            due = time.monotonic() + pause
            if due > self._deadline or self._is_down():
                return
            while self._sent and (left := due - time.monotonic()) > 0:
                await asyncio.sleep(min(left, _TICK_SECONDS))
                yield
            pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)

    def batched_choice(self, question: Question) -> Choice:
        """After `await_batches`. Raises SourceError."""
        waits = "The model's batch has not ended, and the next pull will collect it"
        found = self._batched.get(question.key, self._outage[-1] if self._is_down() else waits)
        if isinstance(found, str):
            raise self._unread(found)
        return found

    async def _ask(self, site: Site, question: Question) -> Choice:
        if self._is_down():
            raise self._unread(self._outage[-1])
        await self._reserve(site, question)
        self._open += 1
        try:
            reply = await self._model.ask(question)
            self._outage.clear()
            self._spent[site] -= question.most_tokens - _cost(question, reply)
        except ModelDownError as error:
            self._outage.append(str(error))
            raise self._unread(str(error)) from None
        finally:
            self._open -= 1
            async with self._settled:
                self._settled.notify_all()
        return await self._take(question, reply)

    async def _reserve(self, site: Site, question: Question) -> None:
        def fits() -> bool:
            return self._spent[site] + question.most_tokens <= site.model_tokens

        async with self._settled:
            await self._settled.wait_for(lambda: fits() or not self._open)
            if not fits():
                raise self._unread(f"The budget of {site.model_tokens:,} tokens is spent")
            self._spent[site] += question.most_tokens

    async def _take(self, question: Question, reply: Reply) -> Choice:
        self._summary.note_tokens(_cost(question, reply))
        try:
            answer = msgspec.json.decode(reply.text, type=Answer)
        except (msgspec.DecodeError, RecursionError):
            raise SourceError("The model's answer does not follow the schema") from None
        choice = ground(answer, question)
        await self._answers.put(question.key, Kept(choice))
        return choice

    async def _collect(self, ticket: str) -> None:
        try:
            replies = await self._model.collect_batch(ticket)
        except SourceError as error:
            self._outage.append(str(error))
            return
        self._outage.clear()
        if replies is None:
            return
        for key, question in self._sent.pop(ticket).items():
            try:
                if key not in replies:
                    raise SourceError("The model's batch ended with no answer for it")
                self._batched[key] = await self._take(question, replies[key])
            except SourceError as error:
                self._batched[key] = str(error)
                await self._answers.put(key, Kept())
        with suppress(SourceError):  # The answers are safe.
            await self._model.discard_batch(ticket)

    def _is_down(self) -> bool:
        return len(self._outage) >= _FAILURES_OF_AN_OUTAGE

    def _unread(self, cause: str) -> SourceError:
        self._summary.note_unread(cause)
        return SourceError(cause)


def _cost(question: Question, reply: Reply) -> int:
    return max(reply.tokens or 0, 0) or question.most_tokens
