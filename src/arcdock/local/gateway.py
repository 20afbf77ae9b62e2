"""Writes Envoy's configuration and becomes Envoy: python -m arcdock.local.gateway ENVOY FOLDER

It is a separate process, so that the stack's supervisor never loads pydantic and protobuf.
"""

import os
import sys
from pathlib import Path

from arcdock.gateway.envoy import write_config
from arcdock.gateway.settings import GatewaySettings

if __name__ == "__main__":
    envoy, folder = sys.argv[1:]
    config = write_config(GatewaySettings.load(), Path(folder))
    # One Envoy thread serves several cores' worth of Python services, so a few are enough.
    threads = max(1, (os.cpu_count() or 1) // 8)
    options = ["--disable-hot-restart", "--log-level", "warn", "--concurrency", str(threads)]
    options += ["--file-flush-interval-msec", "1000"]
    os.execv(envoy, [envoy, "--config-path", str(config), *options])
