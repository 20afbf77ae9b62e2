"""What the scheduler needs."""

from arcdock.harvest.jobs.model import Turn
from arcdock.kernel.edits import DocumentStore

type Turns = DocumentStore[Turn]
