"""Whether this process is one of several that torchrun started."""

import os


def is_launched() -> bool:
    return int(os.environ.get("WORLD_SIZE", 1)) > 1


def is_leader() -> bool:
    return not is_launched() or int(os.environ.get("RANK", 0)) == 0
