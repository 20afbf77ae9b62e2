"""Runs a service with one safeguard taken out: python sabotaged.py sweep|guard"""

import sys


def without_sweep():
    from arcdock.ingest.main import main
    from arcdock.ingest.use_cases.outbox import Outbox

    async def sweep(self):
        pass

    assert Outbox.sweep
    Outbox.sweep = sweep
    main()


def without_guard():
    from arcdock.gitsync.main import main
    from arcdock.gitsync.use_cases import publish

    assert publish.would_go_backwards
    publish.would_go_backwards = lambda *_: False
    main()


if __name__ == "__main__":
    {"sweep": without_sweep, "guard": without_guard}[sys.argv[1]]()
