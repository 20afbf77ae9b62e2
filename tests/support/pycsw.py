"""A real pycsw on loopback, serving CSW and OAI-PMH from SQLite.

It is installed on first use, into an environment of its own in the user's cache.
"""

import contextlib
import sqlite3
from pathlib import Path

from arcdock.local.part import Part
from arcdock.local.ports import HOST, Ports
from tests.support.programs import python_with

REQUIREMENTS = Path(__file__).with_name("pycsw-requirements.txt")

_CONFIG = """\
[server]
home = {folder}
url = http://{host}:{port}/csw
mimetype = application/xml; charset=UTF-8
encoding = UTF-8
language = en-US
maxrecords = {page_size}
profiles = apiso
[manager]
transactions = false
[metadata:main]
identification_title = A catalogue for tests
identification_keywords = soil
[repository]
database = sqlite:///{folder}/records.db
table = records
[metadata:inspire]
enabled = false
"""
_SERVER = """
import sys
from wsgiref.simple_server import make_server
from pycsw.core import admin, config
from pycsw.wsgi import application

folder, host, port = sys.argv[1:]
database = f"sqlite:///{folder}/records.db"
admin.setup_db(database, "records", folder)
admin.load_records(config.StaticContext(), database, "records", f"{folder}/records")
make_server(host, int(port), application).serve_forever()
"""


class Catalogue:
    def __init__(self, folder, port, pid):
        self.pid = pid
        self.csw = f"http://{HOST}:{port}/csw"
        self.oai_pmh = f"{self.csw}?mode=oaipmh"
        self._database = folder / "records.db"

    def remove(self, identifier):
        with contextlib.closing(sqlite3.connect(self._database)) as database, database:
            database.execute("DELETE FROM records WHERE identifier = ?", [identifier])


@contextlib.contextmanager
def running_pycsw(folder, records, page_size=10):
    """`records` are XML documents. No page has more than `page_size`, whatever is asked for."""
    (folder / "records").mkdir()
    for number, record in enumerate(records):
        (folder / "records" / f"{number:05}.xml").write_bytes(record)
    with contextlib.closing(Ports()) as ports:
        port, config = ports.reserve(), folder / "pycsw.cfg"
        config.write_text(_CONFIG.format(folder=folder, host=HOST, port=port, page_size=page_size))
        command = [python_with(REQUIREMENTS), "-c", _SERVER, folder, HOST, str(port)]
        environment = {"PYCSW_CONFIG": str(config)}
        server = Part("pycsw", command, port=port, logs=folder, environment=environment)
        try:
            server.start()
            yield Catalogue(folder, port, server.pid)
        finally:
            server.kill()
