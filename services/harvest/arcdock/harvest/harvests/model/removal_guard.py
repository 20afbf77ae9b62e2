"""When a harvest is not trusted to say which ARCs are gone."""

from arcdock.kernel.shares import are_many


def reason_to_hold(
    *, seen: int, expected: int | None, nameless_errors: int, missing: int, active: int
) -> str | None:
    """Why the harvest's removals must wait for an operator, or None.

    `seen` includes rejected ARCs with a readable identifier. `active` is as of the harvest's start,
    so that new ARCs cannot make up for lost ones.
    """
    if not seen:
        return "the harvest saw no ARC"
    if nameless_errors:
        return f"{nameless_errors} rejected upload(s) had no readable identifier"
    if expected is not None and seen < expected:
        return f"the harvest saw {seen} of {expected} expected ARCs"
    if are_many(missing, active):
        return f"{missing} of {active} active ARCs would vanish"
    return None
