"""A real SMTP server and a webhook on loopback, which keep what they get."""

import email.policy
import json
import threading
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from aiosmtpd.controller import Controller

from arcdock.local.ports import Ports

SECRET = "s3cret-t0ken"


class Inbox:
    def __init__(self):
        self.url = ""
        self.messages = []
        self.is_refusing = False
        self.refused = 0

    def take(self, title, body, **more):
        if self.is_refusing:
            self.refused += 1
            return False
        self.messages.append({"title": title, "body": body, **more})
        return True

    def about(self, rdi, kind):
        return [each for each in self.messages if rdi in each["title"] and kind in each["title"]]


@contextmanager
def mailbox(unknown=()):
    inbox = Inbox()

    class Handler:
        async def handle_RCPT(self, server, session, envelope, address, options):
            if address in unknown:
                return "550 No such user"
            envelope.rcpt_tos.append(address)
            return "250 OK"

        async def handle_DATA(self, server, session, envelope):
            mail = email.message_from_bytes(envelope.content, policy=email.policy.default)
            text, html = (mail.get_body([kind]) for kind in ("plain", "html"))
            body = text.get_content()
            taken = inbox.take(mail["subject"], body, html=html and html.get_content())
            return "250 OK" if taken else "451 Try again later"

    with closing(Ports()) as ports:
        controller = Controller(Handler(), hostname="127.0.0.1", port=ports.reserve())
        controller.start()
    inbox.url = f"mailto://127.0.0.1:{controller.port}?from=dock@example.org&to=ops@example.org"
    try:
        yield inbox
    finally:
        controller.stop()


@contextmanager
def webhook():
    inbox = Inbox()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            sent = json.loads(self.rfile.read(int(self.headers["content-length"])))
            self.send_response(200 if inbox.take(sent["title"], sent["message"]) else 503)
            self.end_headers()
            self.wfile.write(self.path.encode())  # As error pages do.

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        inbox.url = f"json://hook:{SECRET}@127.0.0.1:{server.server_port}/{SECRET}"
        try:
            yield inbox
        finally:
            server.shutdown()
