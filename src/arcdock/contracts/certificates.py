"""What the services say to each other of the certificates in use."""

from datetime import datetime

from msgspec import Struct

from arcdock.kernel.caller import Certificate


class Use(Struct, frozen=True):
    """A certificate, and when it was used. Its fields are the stored format."""

    certificate: Certificate
    first: datetime
    last: datetime
