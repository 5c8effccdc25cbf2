"""Time a student's training steps on idle cores, and beside one spinning process."""

import json
import time
from contextlib import ExitStack, suppress

from runs import busy_process, parser

import penblend

STEPS = 12  # of each kind, after as many to warm up


class Timed(Exception):
    """It ends the training, whose model is not wanted."""


if __name__ == "__main__":
    args, times = parser(__doc__, minutes=None).parse_args(), []

    def note(progress):
        times.append(time.monotonic())
        if len(times) == 2 * STEPS:
            stack.enter_context(busy_process())
        if len(times) == 3 * STEPS:
            raise Timed

    with ExitStack() as stack, suppress(Timed):
        pairs, alone = args.data / "paradetox/train.tsv", {"teacher_candidates": 0}
        penblend.train(pairs, steps=4 * STEPS, settings=alone, on_progress=note)
    start, middle, end = times[STEPS - 1 :: STEPS]
    ratio = round((end - middle) / (middle - start), 2)
    print(json.dumps({"idle seconds": round(middle - start, 1), "times as long when busy": ratio}))
