from arcdock.dataset.from_crate import described
from arcdock.outputs.catalog import entry_of, page_of
from arcdock.outputs.privacy import for_the_public


def entry(crate, repository="", page=""):
    """The line that a catalog has for a crate."""
    return page_of([(entry_of(for_the_public(described(crate))), repository, page)], "").text
