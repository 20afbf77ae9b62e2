"""Notes which certificates call this replica, and passes that on in the background."""

import math
import time
from collections.abc import Awaitable, Callable, Sequence
from datetime import UTC, datetime

from arcdock.contracts.certificates import Use
from arcdock.kernel.caller import Certificate

type StoreUses = Callable[[Sequence[Use]], Awaitable[None]]

TICK_SECONDS = 2
# After its first use, a certificate's uses are passed on together, this often.
_PAUSE_SECONDS = 60


class CertificateUses:
    def __init__(self) -> None:
        # By fingerprint: the certificate and its last use, and when that was last passed on.
        self._untold: dict[str, tuple[Certificate, float]] = {}
        self._told_at: dict[str, float] = {}

    def note(self, certificate: Certificate) -> None:
        self._untold[certificate.fingerprint] = certificate, time.time()

    async def pass_on(self, store: StoreUses) -> None:
        """Stores the uses that are due.

        Run at each tick; after a failure they wait for the next.
        """
        now = time.monotonic()
        due = {
            fingerprint: noted
            for fingerprint, noted in self._untold.items()
            if now - self._told_at.get(fingerprint, -math.inf) >= _PAUSE_SECONDS
        }
        if due:
            times = ((one, datetime.fromtimestamp(at, UTC)) for one, at in due.values())
            await store([Use(certificate, at, at) for certificate, at in times])
        for fingerprint, noted in due.items():
            self._told_at[fingerprint] = now
            if self._untold[fingerprint] is noted:
                del self._untold[fingerprint]
