"""When a harvest is not trusted to say which ARCs are gone."""

FEW = 3
_LARGE_SHARE = 0.2


def are_many(count: int, among: int) -> bool:
    return count > FEW and count > _LARGE_SHARE * among


def reason_to_hold(
    *, seen: int, expected: int | None, nameless_errors: int, missing: int, active: int
) -> str | None:
    """`seen` includes rejected ARCs with a readable identifier. `active` is as of the harvest's
    start, so that new ARCs cannot make up for lost ones."""
    if not seen:
        return "the harvest saw no ARC"
    if nameless_errors:
        return f"{nameless_errors} rejected upload(s) had no readable identifier"
    if expected is not None and seen < expected:
        return f"the harvest saw {seen} of {expected} expected ARCs"
    if are_many(missing, active):
        return f"{missing} of {active} active ARCs would vanish"
    return None
