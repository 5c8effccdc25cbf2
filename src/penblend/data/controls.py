"""What a user can ask of a rewrite by a model of pairs. Each is measured on the pairs."""

import math
from collections.abc import Mapping, Sequence

from penblend.data.arguments import check_range
from penblend.data.edits import DELETE, INSERT, KEEP
from penblend.errors import PenblendError

RANGES = {"length": (0.2, 3), "new": (0, 1)}
CONTROL_FEATURES = 2 * len(RANGES)

_GAIN = 5


def measured_controls(script: Sequence[int]) -> dict[str, float]:
    """The target's tokens over the source's, and the share of them that are new."""
    read, written = len(script) - script.count(INSERT), len(script) - script.count(DELETE)
    low, high = RANGES["length"]
    return {"length": min(max(written / read, low), high), "new": 1 - script.count(KEEP) / written}


def misfit(script: Sequence[int], controls: Mapping[str, float]) -> float:
    measured = measured_controls(script)
    return sum(abs(measured[name] - value) for name, value in controls.items())


def control_features(controls: Mapping[str, float]) -> list[float]:
    """For each control, whether it is given, and its value."""
    values = {"length": math.log(controls.get("length", 1)), "new": controls.get("new", 0)}
    return [number for name in RANGES for number in (float(name in controls), _GAIN * values[name])]


def check_controls(controls: Mapping[str, float]) -> None:
    if not isinstance(controls, Mapping):
        raise PenblendError("Give controls as a dict, such as {'length': 0.8}.")
    for name, value in controls.items():
        if name not in RANGES:
            raise PenblendError(f"There is no control {name!r}. Choose from: {', '.join(RANGES)}.")
        check_range(name, value, *RANGES[name])
