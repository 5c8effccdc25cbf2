"""Commands in processes of their own, forked from one that has done the slow imports."""

import multiprocessing
import os
import sys

from penblend.cli.main import main

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(["penblend.api.train", "penblend.cli.main", "torch._dynamo"])


def _run(arguments, errors):
    os.dup2(errors.fileno(), sys.stderr.fileno())
    sys.argv[1:] = arguments
    main()


def forked(*arguments):
    """The process, and its standard error to read."""
    ours, theirs = _FORKS.Pipe(duplex=False)
    with ours, theirs:
        process = _FORKS.Process(target=_run, args=(list(map(str, arguments)), theirs))
        process.start()
        return process, os.fdopen(os.dup(ours.fileno()), encoding="utf-8")
