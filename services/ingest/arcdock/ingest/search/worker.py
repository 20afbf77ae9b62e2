"""The fork server's entry point."""

from arcdock.ingest.search.model.description import StoredCrate, UnreadCrateError, read
from arcdock.sandbox.server import serve_forks

if __name__ == "__main__":
    serve_forks(lambda crates: list(map(read, crates)), list[StoredCrate], error=UnreadCrateError)
