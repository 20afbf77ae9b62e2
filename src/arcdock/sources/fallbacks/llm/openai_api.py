"""A model behind the OpenAI API, which llama.cpp, Ollama and vLLM serve too."""

import asyncio
import logging
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from http import HTTPStatus
from typing import Any, Final

import msgspec
import openai
from openai.types import Batch

from arcdock.sources.fallbacks.llm.options import ModelOptions
from arcdock.sources.fallbacks.llm.ports import ModelDownError, Reply
from arcdock.sources.fallbacks.llm.question import ANSWER_TOKENS, Question
from arcdock.sources.records import SourceError

_ENDPOINT: Final = "/v1/chat/completions"
_ENDED = ("completed", "failed", "expired", "cancelled")
_OF_THE_REQUEST = (HTTPStatus.BAD_REQUEST, HTTPStatus.REQUEST_ENTITY_TOO_LARGE)
_HINTS = {
    400: ": check that it takes a JSON schema, and ARCDOCK_MODEL_WINDOW",
    401: ": check ARCDOCK_MODEL_KEY",
    404: ": check ARCDOCK_MODEL_URL, which mostly ends in /v1, and ARCDOCK_MODEL_NAME",
}
_ATTEMPTS = 2

# Its debug messages quote each request.
logging.getLogger("openai").setLevel(logging.WARNING)


class _Message(msgspec.Struct):
    content: str | None = None


class _Choice(msgspec.Struct):
    message: _Message


class _Usage(msgspec.Struct):
    total_tokens: int | None = None


class _Completion(msgspec.Struct):
    choices: list[_Choice] = []
    usage: _Usage | None = None

    def reply(self) -> Reply:
        text = self.choices[0].message.content if self.choices else None
        return Reply(text or "", self.usage.total_tokens if self.usage else None)


class _Response(msgspec.Struct):
    body: _Completion


class _Result(msgspec.Struct):
    custom_id: str
    response: _Response | None = None


class OpenAiModel:
    """A batch's ticket is the id of its input file, which exists before the batch does."""

    def __init__(self, options: ModelOptions) -> None:
        self._name = options.model_name
        self._seconds = options.model_seconds
        self._batches: dict[str, Batch] = {}
        self._client = openai.AsyncOpenAI(
            base_url=str(options.model_url),
            # Without one, the library would send OPENAI_API_KEY to this server.
            api_key=options.model_key.get_secret_value() if options.model_key else "none",
            timeout=options.model_seconds,
            max_retries=_ATTEMPTS - 1,
        )

    async def aclose(self) -> None:
        await self._client.close()

    async def ask(self, question: Question) -> Reply:
        async with self._calling():
            completions = self._client.chat.completions.with_raw_response
            response = await completions.create(**self._request(question))
            return msgspec.json.decode(response.content, type=_Completion).reply()

    async def prepare_batch(self, questions: Sequence[Question]) -> str:
        content = msgspec.json.Encoder().encode_lines(
            {"custom_id": one.key, "method": "POST", "url": _ENDPOINT, "body": self._request(one)}
            for one in questions
        )
        async with self._calling():
            return (
                await self._client.files.create(file=("pages.jsonl", content), purpose="batch")
            ).id

    async def collect_batch(self, ticket: str) -> Mapping[str, Reply] | None:
        async with self._calling():
            batch = await self._batch_of(ticket)
            with suppress(openai.NotFoundError, openai.BadRequestError):  # Its files are gone.
                # A second attempt could start it twice.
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

    def _request(self, question: Question) -> dict[str, Any]:
        schema = {"name": "page", "strict": True, "schema": question.schema}
        return {
            "model": self._name,
            "messages": question.messages,
            "response_format": {"type": "json_schema", "json_schema": schema},
            "temperature": 0,
            "max_tokens": ANSWER_TOKENS,
        }

    @asynccontextmanager
    async def _calling(self) -> AsyncIterator[None]:
        """A server's own message may quote the key or the page, so none is passed on."""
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
