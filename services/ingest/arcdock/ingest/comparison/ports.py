"""What a comparison needs. Each call may raise UnavailableError."""

from collections.abc import AsyncIterator, Awaitable, Callable, Sequence

from arcdock.contracts.syncs import ListedRepository
from arcdock.ingest.arcs.model.arc import Arc

# All repositories, a page at a time. One may be left out while others are made or deleted.
type Listing = Callable[[], AsyncIterator[list[ListedRepository]]]
# The ARCs whose id is a repository's name, or that were last synced to its project.
type OwnersOf = Callable[[Sequence[ListedRepository]], Awaitable[list[Arc]]]
