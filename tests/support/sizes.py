import os

import pytest

full_size = [
    pytest.mark.skipif(os.environ.get("ARCDOCK_FULL_SIZE") != "1", reason="takes minutes"),
    pytest.mark.timeout(3600),
]
