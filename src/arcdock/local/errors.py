"""What the local tools report without a traceback."""


class LocalError(Exception):
    """Something on this machine needs mending. The message says what, and how."""
