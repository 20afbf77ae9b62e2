"""One pull's questions to a model: each asked once, within the budgets, singly or in batches."""

import asyncio
import time
from collections import Counter, defaultdict
from collections.abc import AsyncIterator
from contextlib import suppress
from itertools import batched, starmap
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

import msgspec
from msgspec.structs import replace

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
        # Tokens used, plus the most that the unanswered questions can cost.
        self._spent: Counter[Site] = Counter()
        self._open = 0
        # Set once an answer was cut off: the model reasons, so later questions allow for that.
        self._thinks = False
        self._settled = asyncio.Condition()
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._outage: list[str] = []
        self._unsent: _Questions = {}
        self._sent: defaultdict[str, _Questions] = defaultdict(dict)
        self._batched: dict[str, Choice | str] = {}

    async def choose(self, site: Site, question: Question) -> Choice | None:
        """The model's choice, or None if the question waits for a batch. Raises SourceError."""
        key = question.key
        async with self._turns.setdefault(key, asyncio.Lock()):
            kept = await self._answers.get(key) or Kept()
            if kept.choice is not None:
                return kept.choice
            if self._thinks or kept.needs_thinking:
                question = self._with_thinking(question)
            if not site.model_batch:
                return await self._ask(site, question)
            if kept.ticket:
                self._sent[kept.ticket][key] = question
            elif key not in self._unsent:
                await self._reserve(site, question)
                self._unsent[key] = question
            return None

    async def await_batches(self) -> AsyncIterator[None]:
        """Sends the batches and waits for them. It yields now and then, so that its caller can
        stop."""
        for questions in batched(self._unsent.values(), _BATCH_QUESTIONS):
            try:
                ticket = await self._model.prepare_batch(questions)
            except SourceError as error:
                self._batched |= {question.key: str(error) for question in questions}
                continue
            # The batch's ticket is stored before it starts, so that no restart loses or repeats it.
            kept = {q.key: Kept(None, ticket, q.thinking_tokens > 0) for q in questions}
            await asyncio.gather(*starmap(self._answers.put, kept.items()))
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
        """The choice that a batch gave. Call it after `await_batches`. Raises SourceError."""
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
        if reply.is_cut and not question.thinking_tokens:
            self._summary.note_tokens(_cost(question, reply))
            self._thinks = True
            return await self._ask(site, self._with_thinking(question))
        return await self._take(question, reply)

    def _with_thinking(self, question: Question) -> Question:
        return replace(question, thinking_tokens=self.options.model_thinking_tokens)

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
            raise SourceError(_why_unreadable(question, reply)) from None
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
                is_cut = key in replies and replies[key].is_cut
                await self._answers.put(key, Kept(needs_thinking=is_cut))
        with suppress(SourceError):  # The answers are kept, so only tidying has failed.
            await self._model.discard_batch(ticket)

    def _is_down(self) -> bool:
        return len(self._outage) >= _FAILURES_OF_AN_OUTAGE

    def _unread(self, cause: str) -> SourceError:
        self._summary.note_unread(cause)
        return SourceError(cause)


def _why_unreadable(question: Question, reply: Reply) -> str:
    if not reply.is_cut:
        return "The model's answer does not follow the schema"
    cause = f"The model used its {question.reply_tokens:,} tokens before it had answered"
    if question.thinking_tokens:
        return f"{cause}. Remedy: Raise ARCDOCK_MODEL_THINKING_TOKENS"
    return f"{cause}. The next pull gives it more, to think with"


def _cost(question: Question, reply: Reply) -> int:
    return max(reply.tokens or 0, 0) or question.most_tokens
