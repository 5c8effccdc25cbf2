"""The command's entry, which imports nothing slow until it can take Ctrl-C quietly."""

import os
import signal
import sys

_INTERRUPTED = 128 + signal.SIGINT  # the exit status


def main() -> None:
    """Run the command in the warm process, or else in this one."""
    usual = signal.getsignal(signal.SIGINT)
    if usual is not signal.SIG_IGN:  # as it is for a background job
        # Nothing needs saving yet, and an import may swallow or wrap a KeyboardInterrupt.
        signal.signal(signal.SIGINT, lambda *_: os._exit(_INTERRUPTED))
    from penblend.cli.warm_client import run_warm

    if (status := run_warm(sys.argv[1:])) is not None:
        sys.exit(status)
    import penblend.cli.main

    try:
        signal.signal(signal.SIGINT, usual)
        penblend.cli.main.main()
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)


if __name__ == "__main__":
    main()
