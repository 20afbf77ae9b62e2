"""A model behind the OpenAI API, which llama.cpp, Ollama and vLLM serve too."""

import asyncio
import logging
import re
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from http import HTTPStatus
from typing import Any, Final

import msgspec
import openai
from openai.types import Batch

from arcdock.sources.fallbacks.llm.options import ModelOptions
from arcdock.sources.fallbacks.llm.ports import ModelDownError, Reply
from arcdock.sources.fallbacks.llm.question import Question
from arcdock.sources.records import SourceError

_ENDPOINT: Final = "/v1/chat/completions"
_ENDED = ("completed", "failed", "expired", "cancelled")
_OF_THE_REQUEST = (HTTPStatus.BAD_REQUEST, HTTPStatus.REQUEST_ENTITY_TOO_LARGE)
_HINTS = {
    400: ": check that it takes a JSON schema, and ARCDOCK_MODEL_WINDOW",
    401: ": check ARCDOCK_MODEL_KEY",
    404: ": check ARCDOCK_MODEL_URL, which mostly ends in /v1, and ARCDOCK_MODEL_NAME",
}
_REFUSED_BY_REASONING = re.compile("max_tokens|temperature")
_ATTEMPTS = 2

# The library's debug messages quote each request, and so each page.
logging.getLogger("openai").setLevel(logging.WARNING)


class _Message(msgspec.Struct):
    content: str | None = None


class _Choice(msgspec.Struct):
    message: _Message
    finish_reason: str | None = None


class _Usage(msgspec.Struct):
    total_tokens: int | None = None


class _Completion(msgspec.Struct):
    choices: list[_Choice] = []
    usage: _Usage | None = None

    def reply(self) -> Reply:
        choice = self.choices[0] if self.choices else _Choice(_Message())
        # Some servers leave a model's thinking in front of its answer.
        text = (choice.message.content or "").rpartition("</think>")[2]
        tokens = self.usage.total_tokens if self.usage else None
        return Reply(text, tokens, is_cut=choice.finish_reason == "length")


class _Response(msgspec.Struct):
    body: _Completion


class _Result(msgspec.Struct):
    custom_id: str
    response: _Response | None = None


class OpenAiModel:
    """Implements `Model`. A batch's ticket is the id of its input file, which exists first."""

    def __init__(self, options: ModelOptions) -> None:
        self._name = options.model_name
        self._seconds = options.model_seconds
        self._batches: dict[str, Batch] = {}
        self._is_reasoning = False
        self._client = openai.AsyncOpenAI(
            base_url=str(options.model_url),
            # Without a key, the library would send OPENAI_API_KEY to this server.
            api_key=options.model_key.get_secret_value() if options.model_key else "none",
            timeout=options.model_seconds,
            max_retries=_ATTEMPTS - 1,
        )

    async def aclose(self) -> None:
        await self._client.close()

    async def ask(self, question: Question) -> Reply:
        create = self._client.chat.completions.with_raw_response.create
        async with self._calling():
            try:
                response = await create(**self._request(question, reasoning=self._is_reasoning))
            except openai.BadRequestError as error:
                if not _REFUSED_BY_REASONING.search(error.message):
                    raise
                response = await create(**self._request(question, reasoning=True))
                self._is_reasoning = True
            return msgspec.json.decode(response.content, type=_Completion).reply()

    async def prepare_batch(self, questions: Sequence[Question]) -> str:
        # A batch has no second try, and any server with batches takes the form for reasoning.
        bodies = {one.key: self._request(one, reasoning=True) for one in questions}
        content = msgspec.json.Encoder().encode_lines(
            {"custom_id": key, "method": "POST", "url": _ENDPOINT, "body": body}
            for key, body in bodies.items()
        )
        async with self._calling():
            return (
                await self._client.files.create(file=("pages.jsonl", content), purpose="batch")
            ).id

    async def collect_batch(self, ticket: str) -> Mapping[str, Reply] | None:
        async with self._calling():
            batch = await self._batch_of(ticket)
            # The batch's files are gone.
            with suppress(openai.NotFoundError, openai.BadRequestError):
                # No retries: a second attempt could start the batch twice.
                batches = self._client.with_options(max_retries=0).batches
                batch = self._batches[ticket] = batch or await batches.create(
                    input_file_id=ticket, endpoint=_ENDPOINT, completion_window="24h"
                )
                if batch.status not in _ENDED:
                    return None
                if batch.output_file_id:
                    content = (await self._client.files.content(batch.output_file_id)).content
                    results = msgspec.json.Decoder(_Result).decode_lines(content)
                    return {r.custom_id: r.response.body.reply() for r in results if r.response}
            return {}

    async def discard_batch(self, ticket: str) -> None:
        batch = self._batches.pop(ticket, None)
        results = (batch.output_file_id, batch.error_file_id) if batch else ()
        async with self._calling():
            for file in filter(None, (ticket, *results)):
                with suppress(openai.NotFoundError):
                    await self._client.files.delete(file)

    async def _batch_of(self, ticket: str) -> Batch | None:
        if ticket in self._batches:
            return await self._client.batches.retrieve(self._batches[ticket].id)
        async for batch in self._client.batches.list(limit=100):
            if batch.input_file_id == ticket:
                return batch
        return None

    def _request(self, question: Question, *, reasoning: bool = False) -> dict[str, Any]:
        """OpenAI's reasoning models refuse `max_tokens` and a temperature. Other servers may not
        know `max_completion_tokens`, and would then write without a limit."""
        schema = {"name": "page", "strict": True, "schema": question.schema}
        request: dict[str, Any] = {
            "model": self._name,
            "messages": question.messages,
            "response_format": {"type": "json_schema", "json_schema": schema},
        }
        if reasoning:
            return request | {"max_completion_tokens": question.reply_tokens}
        return request | {"temperature": 0, "max_tokens": question.reply_tokens}

    @asynccontextmanager
    async def _calling(self) -> AsyncIterator[None]:
        """Turns the library's errors into ours. A server's message may quote the key, so it is
        dropped."""
        try:
            async with asyncio.timeout(self._seconds):
                yield
        except (TimeoutError, openai.APITimeoutError):
            raise ModelDownError(f"The model did not answer in {self._seconds:g} s") from None
        except openai.APIStatusError as error:
            kind = SourceError if error.status_code in _OF_THE_REQUEST else ModelDownError
            hint = _HINTS.get(error.status_code, "")
            raise kind(f"The model's server answered {error.status_code}{hint}") from None
        except openai.APIConnectionError:
            raise ModelDownError("The model's server cannot be reached") from None
        # The library hands on whatever a server sends, in place of the object that it promises.
        except (openai.OpenAIError, msgspec.DecodeError, ValueError, AttributeError):
            raise ModelDownError("The model's server does not speak the OpenAI API") from None
