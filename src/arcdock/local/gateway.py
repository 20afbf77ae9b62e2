"""Writes Envoy's configuration and becomes Envoy: python -m arcdock.local.gateway ENVOY FOLDER

A process of its own, so that the supervisor never loads pydantic and protobuf.
"""

import os
import sys
from pathlib import Path

from arcdock.gateway.envoy import write_config
from arcdock.gateway.settings import GatewaySettings

if __name__ == "__main__":
    envoy, folder = sys.argv[1:]
    config = write_config(GatewaySettings.load(), Path(folder))
    # One thread carries several times what a core's worth of Python behind it can.
    threads = max(1, (os.cpu_count() or 1) // 8)
    options = ["--disable-hot-restart", "--log-level", "warn", "--concurrency", str(threads)]
    options += ["--file-flush-interval-msec", "1000"]
    os.execv(envoy, [envoy, "--config-path", str(config), *options])
