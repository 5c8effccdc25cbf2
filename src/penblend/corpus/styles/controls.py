"""What a user can ask of a rewrite by a model of pairs, besides its style."""

from collections.abc import Mapping, Sequence

from penblend.corpus.arguments import check_range
from penblend.corpus.corpus import style_key
from penblend.corpus.styles.target import Controls
from penblend.errors import PenblendError
from penblend.text.limits import CONTROL_RANGES

Attributes = Mapping[str, Sequence[str]]  # a column of the pairs -> its values


def checked_controls(controls: Controls, attributes: Attributes) -> Controls:
    """Check the controls, and spell their names and values as the model does."""
    if not isinstance(controls, Mapping):
        raise PenblendError("Give controls as a dict, such as {'length': 0.8}.")
    checked: dict[str, float | str] = {}
    for name, value in controls.items():
        if name in CONTROL_RANGES:
            check_range(name, value, *CONTROL_RANGES[name])
            checked[name] = value
        elif (column := _spelled(name, list(attributes))) is None:
            known = ", ".join([*attributes, *CONTROL_RANGES])
            raise PenblendError(f"There is no control {name!r}. Choose from: {known}.")
        elif (choice := _spelled(value, attributes[column])) is None:
            known = ", ".join(attributes[column])
            raise PenblendError(f"There is no {column} {value!r}. Choose from: {known}.")
        else:
            checked[column] = choice
    return checked


def measured_only(controls: Controls) -> dict[str, float]:
    """Pick the controls that are numbers, which are those of `CONTROL_RANGES`."""
    return {name: float(value) for name, value in controls.items() if name in CONTROL_RANGES}


def _spelled(given: object, names: Sequence[str]) -> str | None:
    return next((name for name in names if style_key(name) == style_key(str(given))), None)
