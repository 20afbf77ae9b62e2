"""Why a crate is rejected or its sync fails, in words, and what to do about it."""

from typing import NamedTuple

from arcdock.kernel.errors import Refusal


class Cause(NamedTuple):
    title: str
    remedy: str


_SYNTAX = Cause(
    "Not valid JSON",
    "Correct the text at that place, or export the crate again. "
    "Several crates go in a JSON array, or each on a line of an .ndjson file.",
)
_SHAPE = Cause(
    "Not an RO-Crate",
    'A crate is one JSON object with "@context" and "@graph". Keep other files out of the folder.',
)
_IDENTIFIER = Cause(
    "No usable identifier",
    'Give the entity with "@id": "./" an "identifier" that stays the same in every push.',
)
_DUPLICATE = Cause("Identifier used twice", "Give each its own identifier, or remove one of them.")

# By a problem's type, a refusal's reason in lower case, or a failed sync's cause.
CAUSES = {
    **dict.fromkeys(("json_invalid", "json_type", "not_a_number", "lone_surrogate"), _SYNTAX),
    **dict.fromkeys(("missing", "graph_invalid", "node_invalid"), _SHAPE),
    **dict.fromkeys(
        ("identifier_missing", "identifier_too_long", "identifier_invalid"), _IDENTIFIER
    ),
    **dict.fromkeys(("duplicate", "duplicate_arc"), _DUPLICATE),
    "crate_invalid": Cause(
        "Not one crate",
        "Put each crate in a file, in a JSON array, or on a line of an .ndjson file.",
    ),
    "root_missing": Cause("No root entity", 'Give the entity of the dataset itself "@id": "./".'),
    "encoding": Cause("Unknown text encoding", "Save the file as UTF-8."),
    "too_deep": Cause(
        "Nested too deeply", 'List the entities in "@graph", and link them by "@id".'
    ),
    "too_large": Cause("Too large", "Split the dataset into several ARCs."),
    "source_failed": Cause("Could not be read", "Correct what the reason names, or leave it out."),
    "reverted": Cause(
        "Reverted by an operator",
        "Correct the export. If this content is right after all, an operator runs "
        "`arcdock arcs allow ARC`.",
    ),
    "erased": Cause("Erased by an operator", "Leave it out, or ask the operator to allow it."),
    "conversion": Cause("Cannot become an ARC", "Correct what the reason names."),
    "git_refused": Cause(
        "Refused by the git host",
        "The operator changes the rule or the rights that the reason names, and syncs it again.",
    ),
    "git_ahead": Cause(
        "Git is ahead of the store",
        "Send the ARC again, or commit the stored crate on top with `arcdock resync ARC --repair`.",
    ),
    "git_vanished": Cause(
        "The repository has vanished",
        "First check the group or folder, and the token's rights: a sync makes a new repository "
        "for each that it cannot see.",
    ),
    "sync": Cause(
        "Stored, but not in git", "Correct the crate, or send the reason to the operator."
    ),
    "other": Cause("Refused", "Correct what the reason names, and send it again."),
}


def cause_named(refusal: Refusal) -> str:
    return refusal.problems[0].type if refusal.problems else refusal.reason.lower()


def explained(name: str, message: str) -> tuple[Cause, str]:
    """The cause of that name, and the message. A pull's message may end in a remedy of its own."""
    cause = CAUSES.get(name.lower(), CAUSES["other"])
    text, found, remedy = message.rpartition(". Remedy: ")
    if found and name == "source_failed":
        return Cause(cause.title, remedy), text
    return cause, message
