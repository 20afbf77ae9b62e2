"""The entry point of the sandbox process that exports ARC folders."""

from arcdock.convert.export.export import export
from arcdock.convert.export.folder import Folder
from arcdock.convert.result import ConversionError
from arcdock.sandbox.server import serve_forks

if __name__ == "__main__":
    serve_forks(export, Folder, error=ConversionError)
