"""The `length` and `new` controls, measured on the editor's scripts."""

import math
from collections.abc import Mapping, Sequence

from penblend.text.limits import CONTROL_RANGES
from penblend.training.tokens.edits import DELETE, INSERT, KEEP

CONTROL_FEATURES = 2 * len(CONTROL_RANGES)

_GAIN = 5


def measured_controls(script: Sequence[int]) -> dict[str, float]:
    """Measure the target's tokens over the source's, and the share of them that are new."""
    read, written = len(script) - script.count(INSERT), len(script) - script.count(DELETE)
    low, high = CONTROL_RANGES["length"]
    return {"length": min(max(written / read, low), high), "new": 1 - script.count(KEEP) / written}


def misfit(script: Sequence[int], controls: Mapping[str, float]) -> float:
    measured = measured_controls(script)
    return sum(abs(measured[name] - value) for name, value in controls.items())


def control_features(controls: Mapping[str, float]) -> list[float]:
    """Say for each control whether it is given, and its value."""
    values = {"length": math.log(controls.get("length", 1)), "new": controls.get("new", 0)}
    return [
        number
        for name in CONTROL_RANGES
        for number in (float(name in controls), _GAIN * values[name])
    ]
