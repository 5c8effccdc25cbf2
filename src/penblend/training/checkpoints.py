"""Finding the checkpoint that a run resumes from, and refusing one that is not its own."""

import warnings
from dataclasses import dataclass
from pathlib import Path

from torch import Tensor

from penblend.config import Run, Settings
from penblend.errors import PenblendError, PenblendWarning
from penblend.models.coder import Coder
from penblend.models.files import RESUME, read_coder, read_metrics
from penblend.nn.backbone import located
from penblend.storage.checked import CheckedFolder
from penblend.storage.folders import is_vacant
from penblend.storage.tensors import read_tensors
from penblend.training.design import Design


@dataclass
class Checkpoint:
    coder: Coder
    metrics: bytes
    state: dict[str, Tensor]


def find_checkpoint(output: Path, design: Design, run: Run) -> Checkpoint | None:
    if is_vacant(output):
        message = f"{output} holds no checkpoint, so training starts from the beginning."
        warnings.warn(message, PenblendWarning, stacklevel=2)
        return None
    folder = CheckedFolder(output)
    coder = read_coder(folder)
    if coder.config.run.data != run.data:
        raise PenblendError(f"Cannot resume {output}: it was trained on other data.")
    config = coder.config
    before = _request(
        config.recipe, config.base.name if config.base else None, config.settings, config.run
    )
    base = design.base and located(design.base)[0]
    for name, value in _request(design.recipe, base, design.settings, run).items():
        if before[name] != value:
            raise PenblendError(
                f"Cannot resume {output}: {name} was {before[name]}, and is now {value}."
            )
    state = read_tensors(folder, RESUME) if coder.config.run.progress < 1 else {}
    return Checkpoint(coder, read_metrics(folder), state)


def _request(recipe: str, base: str | None, settings: Settings, run: Run) -> dict[str, object]:
    return {
        "recipe": recipe,
        "base": base,
        **run.model_dump(include={"seed", "minutes", "steps", "processes", "init"}),
        **settings.model_dump(exclude={"checkpoint_seconds"}),
    }
