"""Opens the databases of a service's features."""

from pathlib import Path
from typing import Any

from arcdock.contracts.backups import DATABASE_NAME
from arcdock.store.couchdb import Couch, Database
from arcdock.store.documents import Documents, Schema
from arcdock.store.fence import Fence
from arcdock.store.options import CouchOptions
from arcdock.wiring.service import Service


class Storage:
    def __init__(self, service: Service[Any], options: CouchOptions) -> None:
        self.couch = Couch(options)
        self.couch.fence = Fence(self.couch)
        self._service = service
        service.resources.push_async_callback(self.couch.aclose)

    def by_id[D](self, name: str, schema: Schema[D]) -> Documents[D]:
        """Documents that are only read and written by their ids."""
        return self._open(name, schema, None)

    def indexed[D](self, name: str, schema: Schema[D]) -> Documents[D]:
        """Documents that can also be queried, through the schema's tables."""
        return self._open(name, schema, self._service.settings.work_dir)

    def probe(self, name: str) -> None:
        """Makes this database the one by which the service tells whether CouchDB works."""
        self._service.probes["couchdb"] = Database(self.couch, name).is_up

    def _open[D](self, name: str, schema: Schema[D], work_dir: Path | None) -> Documents[D]:
        if not DATABASE_NAME.fullmatch(name):
            raise ValueError(f"A backup would leave out a database with the name {name}.")
        return self._service.closing(Documents(Database(self.couch, name), schema, work_dir))
