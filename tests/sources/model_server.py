"""A server of the OpenAI API on loopback, written from its reference. Tests script it."""

import asyncio
import json

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from arcdock.sources.fallbacks.llm.options import ModelOptions, ModelSetup

KEY = "sk-not-to-be-shown"
TOKENS = 700


def landing_page(number, footer="", more=""):
    return f"""<html><body><nav>Home</nav><h1>Archive</h1><h2>Moths of Lake {number}</h2>
    <dl><dt>Authors</dt><dd>Berg, Ida</dd><dd>Tom Okafor (Field Station)</dd>
    <dt>Contact</dt><dd>Eva Lund</dd><dt>Updated</dt><dd>2024-01-05</dd>
    <dt>Issued</dt><dd>2 April 2019</dd><dt>DOI</dt><dd>10.5072/moths.{number}</dd>
    <dt>Licence</dt><dd>CC BY 4.0</dd><dt>Keywords</dt><dd>moths, light traps</dd></dl>
    <div><p>Nightly counts of moths at six traps on the shore.</p>
    <p>The traps ran from dusk to dawn in all weathers.</p></div>{more}
    <h3>References</h3><p>Meier 2016, doi:10.5072/paper</p><footer>{footer}</footer>"""


def honest(text):
    if "Moths of Lake" not in text:
        return {"kind": "other"}
    number = text.partition("Moths of Lake ")[2].split()[0]
    return {
        "kind": "dataset",
        "title": f"Moths of Lake {number}",
        "creators": ["Berg, Ida", "Tom Okafor"],
        "doi": f"10.5072/moths.{number}",
        "published": "2 April 2019",
        "license": "CC BY 4.0",
        "description": "Nightly counts of",
        "keywords": "moths",
    }


class Answers(dict):
    async def get(self, key):
        return super().get(key)

    async def put(self, key, kept):
        self[key] = kept


class ModelServer:
    """`script` takes a page's text, and gives an answer, raw text, a response, or None to stall."""

    def __init__(self):
        self.script, self.answers = honest, Answers()
        self.requests, self.keys, self.files, self.batches = [], set(), {}, {}
        self.finishes_batches = True
        # As a reasoning model: the tokens that it needs before it answers.
        self.thinking, self.refuses_max_tokens = 0, False
        self.released = asyncio.Event()
        self.app = web.Application()
        self.app.add_routes(
            [
                web.post("/v1/chat/completions", self._complete),
                web.post("/v1/files", self._upload),
                web.get("/v1/files/{id}/content", self._content),
                web.delete("/v1/files/{id}", self._delete),
                web.post("/v1/batches", self._create),
                web.get("/v1/batches", self._list),
                web.get("/v1/batches/{id}", self._retrieve),
            ]
        )

    def setup(self, name="tiny", **options):
        options = ModelOptions(model_url=self.url, model_name=name, model_key=KEY, **options)
        return ModelSetup(options, self.answers)

    def _answer(self, body):
        if self.refuses_max_tokens and (refused := {"max_tokens", "temperature"} & body.keys()):
            message = f"Unsupported parameter: '{min(refused)}' is not supported with this model."
            return web.json_response({"error": {"message": message}}, status=400)
        self.requests.append(body)
        if self.thinking > (body.get("max_tokens") or body["max_completion_tokens"]):
            choice = {"message": {"content": ""}, "finish_reason": "length"}
            return {"choices": [choice], "usage": {"total_tokens": TOKENS}}
        answer = self.script(body["messages"][-1]["content"])
        if not isinstance(answer, dict | str):
            return answer
        message = {"content": answer if isinstance(answer, str) else json.dumps(answer)}
        return {"choices": [{"message": message}], "usage": {"total_tokens": TOKENS}}

    async def _complete(self, request):
        self.keys.add(request.headers["Authorization"])
        answer = self._answer(await request.json())
        if answer is None:
            await self.released.wait()
        return answer if isinstance(answer, web.Response) else web.json_response(answer)

    async def _upload(self, request):
        id = f"file-{len(self.batches)}-{len(self.files)}"
        self.files[id] = (await request.post())["file"].file.read().decode()
        return web.json_response({"id": id})

    async def _content(self, request):
        return web.Response(text=self.files[request.match_info["id"]])

    async def _delete(self, request):
        del self.files[request.match_info["id"]]
        return web.json_response({"deleted": True})

    async def _create(self, request):
        id = f"batch-{len(self.batches)}"
        self.batches[id] = await request.json() | {"id": id, "status": "in_progress"}
        return web.json_response(self.batches[id])

    async def _list(self, request):
        return web.json_response({"data": list(self.batches.values()), "has_more": False})

    async def _retrieve(self, request):
        batch = self.batches[request.match_info["id"]]
        if self.finishes_batches and batch["status"] == "in_progress":
            results = []
            for line in map(json.loads, self.files[batch["input_file_id"]].splitlines()):
                if body := self._answer(line["body"]):
                    response = {"status_code": 200, "body": body}
                    results.append({"custom_id": line["custom_id"], "response": response})
            output = f"output-{batch['id']}"
            self.files[output] = "\n".join(map(json.dumps, reversed(results)))
            batch |= {"status": "completed", "output_file_id": output}
        return web.json_response(batch)


@pytest.fixture
async def model():
    scripted = ModelServer()
    async with TestServer(scripted.app) as server:
        scripted.url = str(server.make_url("/v1"))
        yield scripted
        scripted.released.set()
