"""Running the current command again in several processes, through torchrun's launcher."""

import logging
import os
import sys

from penblend.errors import PenblendError
from penblend.training.launching import STARTED

_EXIT_SECONDS = 2


def relaunch(processes: int, started: float) -> None:
    from torch.distributed.elastic.multiprocessing.api import SignalException
    from torch.distributed.elastic.multiprocessing.errors import ChildFailedError
    from torch.distributed.run import parse_args, run

    logging.getLogger("torch.distributed").setLevel(logging.CRITICAL)
    os.environ.setdefault("OMP_NUM_THREADS", str(max((os.cpu_count() or 1) // processes, 1)))
    os.environ[STARTED] = str(started - _EXIT_SECONDS)
    on_loopback = ["--standalone", "--local-addr=127.0.0.1", f"--nproc-per-node={processes}"]
    try:
        run(parse_args([*on_loopback, "-m", "--", "penblend", *sys.argv[1:]]))
    except SignalException:
        raise KeyboardInterrupt from None
    except ChildFailedError:
        raise PenblendError("A training process failed, for the reason above.") from None
