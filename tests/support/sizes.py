"""`make full-size` sets ARCDOCK_FULL_SIZE=1, and runs the tests that have the mark `full_size`."""

import os

FULL_SIZE = os.environ.get("ARCDOCK_FULL_SIZE") == "1"
