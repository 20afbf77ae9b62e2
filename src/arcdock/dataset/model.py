"""A dataset's description. Each struct is written as the schema.org type of its name."""

from msgspec import Struct, field


class Thing(Struct, frozen=True, omit_defaults=True, rename="camel", tag=True, tag_field="@type"):
    pass


class Organization(Thing, frozen=True):
    name: str


class Person(Thing, frozen=True):
    name: str
    given_name: str | None = None
    family_name: str | None = None
    orcid: str | None = field(name="@id", default=None)
    affiliation: tuple[Organization, ...] = ()
    email: str | None = None


type Agent = Person | Organization


class CreativeWork(Thing, frozen=True):
    """A licence, or something that is cited."""

    name: str | None = None
    identifier: str | None = None
    url: str | None = None
    author: tuple[Agent, ...] = ()


class DataDownload(Thing, frozen=True):
    content_url: str | None = None
    name: str | None = None
    description: str | None = None
    encoding_format: str | None = None
    content_size: str | None = None


class Dataset(Thing, frozen=True):
    identifier: str
    name: str | None = None
    description: str | None = None
    url: str | None = None
    version: str | None = None
    creator: tuple[Agent, ...] = ()
    contributor: tuple[Agent, ...] = ()
    maintainer: tuple[Agent, ...] = ()
    publisher: tuple[Agent, ...] = ()
    date_created: str | None = None
    date_published: str | None = None
    date_modified: str | None = None
    # The order of these says nothing, and some servers shuffle it, so they are sorted.
    license: tuple[CreativeWork, ...] = ()
    keywords: tuple[str, ...] = ()
    citation: tuple[CreativeWork, ...] = ()
    distribution: tuple[DataDownload, ...] = ()
    same_as: tuple[str, ...] = ()
    # The ARC's repository. Only a catalog knows it.
    archived_at: str | None = None
