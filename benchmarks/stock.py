"""Prints the seconds that unaided arctrl takes to parse and write the crate on standard input."""

import sys
import tempfile
import time

from arctrl import ARC  # type: ignore[import-untyped, unused-ignore]

if __name__ == "__main__":
    text = sys.stdin.read()
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        ARC.from_rocrate_json_string(text).Write(folder)
        print(time.perf_counter() - start)
