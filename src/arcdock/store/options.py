"""How CouchDB is reached."""

from pydantic import AnyHttpUrl, BaseModel, Field, FilePath, SecretStr


class CouchOptions(BaseModel, frozen=True, use_attribute_docstrings=True):
    couchdb_url: AnyHttpUrl = AnyHttpUrl("http://127.0.0.1:5984")
    """CouchDB's address."""
    couchdb_user: str = "arcdock"
    """A CouchDB administrator, since the services create their databases."""
    couchdb_password: SecretStr
    """That user's password."""
    couchdb_ca_file: FilePath | None = None
    """The PEM certificates to trust for an https address, in place of the system's."""
    couchdb_prefix: str = Field("arcdock", pattern="^[a-z][a-z0-9_-]*$")
    """The start of each database's name."""
