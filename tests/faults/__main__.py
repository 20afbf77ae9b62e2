"""python -m tests.faults"""

from tests.faults.command import main

main()
