"""What the benchmark asks in a model's place: rules, or a model whose replies are recorded."""

import hashlib
import json
import re
import time
from collections.abc import Mapping, Sequence
from itertools import pairwise
from pathlib import Path

import msgspec

from arcdock.sources.fallbacks.llm.openai_api import OpenAiModel
from arcdock.sources.fallbacks.llm.options import ModelOptions
from arcdock.sources.fallbacks.llm.ports import Kept, Reply
from arcdock.sources.fallbacks.llm.question import Answer, Question


class Recorded(OpenAiModel):
    """Asks only what the file does not hold, so arcdock's own checks can be scored anew."""

    def __init__(self, options: ModelOptions, file: Path) -> None:
        super().__init__(options)
        self._file = file
        file.touch()
        self._rows = {row["key"]: row for row in map(json.loads, file.read_text().splitlines())}
        self.seconds = 0.0

    async def ask(self, question: Question) -> Reply:
        key = hashlib.sha256(json.dumps(self._request(question)).encode()).hexdigest()
        if key not in self._rows:
            began = time.monotonic()
            reply = await super().ask(question)
            seconds = time.monotonic() - began
            self._rows[key] = {"key": key, "seconds": seconds, **msgspec.structs.asdict(reply)}
            with self._file.open("a") as file:
                print(json.dumps(self._rows[key]), file=file)
        row = self._rows[key]
        self.seconds += row["seconds"]
        return Reply(row["text"], row["tokens"], row.get("is_cut", False))


class Rules:
    """The worst case: it calls every page a dataset, and takes labels, the first heading and the
    first value of each kind."""

    seconds = 0.0

    async def ask(self, question: Question) -> Reply:
        lines = question.lines

        def after(label: str) -> str:
            for line, following in pairwise(lines):
                if re.match(label, line.text, re.IGNORECASE) and (line.start or line.is_heading):
                    return line.text[line.start :] if line.start else following.text
            return ""

        def first(field: str) -> str:
            return next((span.text_in(lines) for span in question.candidates[field]), "")

        heading = next((line.text for line in lines if line.is_heading), "")
        answer = Answer(
            "dataset",
            after("tit(le|el)") or heading or first("title"),
            [after("author|creator|autor") or first("creators")],
            first("doi"),
            first("published"),
            first("license"),
            after("description|abstract|summary") or max((line.text for line in lines), key=len),
            after("keyword|subject|tags|schlagw"),
        )
        return Reply(msgspec.json.encode(answer).decode(), tokens=1)

    async def prepare_batch(self, questions: Sequence[Question]) -> str:
        raise NotImplementedError

    async def collect_batch(self, ticket: str) -> Mapping[str, Reply] | None:
        raise NotImplementedError

    async def discard_batch(self, ticket: str) -> None:
        raise NotImplementedError

    async def aclose(self) -> None:
        pass


class NothingKept:
    async def get(self, key: str) -> Kept | None:
        return None

    async def put(self, key: str, kept: Kept) -> None:
        pass
