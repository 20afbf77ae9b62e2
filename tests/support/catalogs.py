from arcdock.dataset.catalog import entry_of, page_of
from arcdock.dataset.from_crate import described


def entry(crate, repository="", page=""):
    """The line that a catalog has for a crate."""
    return page_of([(entry_of(described(crate)), repository, page)], "").text
