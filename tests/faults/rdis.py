"""The RDIs of a run. Each kind of client has its own, so that their counts do not mix."""

ALONE, NIGHTLY, HURRIED = "alone", "nightly", "hurried"
ERASING, PULLED, RESTLESS = "erasing", "pulled", "restless"
OPEN, CLOSED = "open", "closed"
PUBLIC = (NIGHTLY, ERASING, RESTLESS, OPEN)
# It stands in each text that must never be public.
SECRET = "zzsecret"

RDIS = [
    *({"name": name, "public": True} for name in PUBLIC),
    *({"name": name} for name in (ALONE, HURRIED, PULLED)),
    {"name": CLOSED, "title": SECRET, "description": SECRET, "url": f"https://{SECRET}.example"},
]
