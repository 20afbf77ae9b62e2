"""A website on loopback, whose pages the tests change and whose requests they read."""

import contextlib
import hashlib
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from xml.sax.saxutils import escape

import pytest

NAMESPACE = 'xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"'


@dataclass
class Answer:
    body: bytes | str = b""
    status: int = 200
    headers: dict = field(default_factory=dict)
    # Gives an ETag, and a 304 for it.
    tagged: bool = True


@dataclass
class Request:
    path: str
    headers: dict
    at: float
    status: int = 0


def urlset(urls):
    entries = "".join(f"<url><loc>{escape(url)}</loc></url>" for url in urls)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n<urlset {NAMESPACE}>{entries}</urlset>'


def index(urls):
    entries = "".join(f"<sitemap><loc>{escape(url)}</loc></sitemap>" for url in urls)
    return f"<sitemapindex {NAMESPACE}>{entries}</sitemapindex>"


def redirect(location):
    return Answer(status=302, headers={"Location": location})


class Website(ThreadingHTTPServer):
    """`pages` maps a path to a text, an Answer, or a function of the request that gives one."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.host}"
        self.sitemap = f"{self.url}/sitemap.xml"
        self.pages = {}
        self.requests = []

    def list(self, *paths):
        self.pages["/sitemap.xml"] = urlset(p if "://" in p else self.url + p for p in paths)

    def statuses(self, path):
        return [request.status for request in self.requests if request.path == path]

    def handle_error(self, request, client_address):
        """A client that hangs up is what several tests are about."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        request = Request(self.path, dict(self.headers), time.monotonic())
        self.server.requests.append(request)
        answer = self.server.pages.get(self.path, Answer(status=404))
        answer = answer(request) if callable(answer) else answer
        answer = answer if isinstance(answer, Answer) else Answer(answer)
        body = answer.body.encode() if isinstance(answer.body, str) else answer.body
        headers = {"Content-Type": "text/html", "Content-Length": len(body)}
        request.status = answer.status
        if answer.tagged and answer.status == 200:
            headers["ETag"] = f'"{hashlib.sha256(body).hexdigest()[:16]}"'
            if self.headers.get("If-None-Match") == headers["ETag"]:
                request.status, body, headers["Content-Length"] = 304, b"", 0
        self.send_response(request.status)
        for name, value in (headers | answer.headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def serving():
    with Website() as website:
        threading.Thread(target=website.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield website
        finally:
            website.shutdown()


@pytest.fixture
def website():
    with serving() as started:
        yield started


@pytest.fixture
def other_website():
    with serving() as started:
        yield started
