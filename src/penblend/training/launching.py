"""Whether this process is one of several that torchrun started."""

import os
import time

STARTED = "PENBLEND_STARTED"  # set by the command that launched this process


def is_launched() -> bool:
    return int(os.environ.get("WORLD_SIZE", 1)) > 1


def local_processes() -> int:
    return int(os.environ.get("LOCAL_WORLD_SIZE", 1))


def is_leader() -> bool:
    return not is_launched() or int(os.environ.get("RANK", 0)) == 0


def command_start() -> float:
    """Give the monotonic time from which a command's minutes count."""
    return float(os.environ.get(STARTED, time.monotonic()))
