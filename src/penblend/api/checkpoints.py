"""Finding the checkpoint that a run resumes from, and refusing one that is not its own."""

import warnings
from dataclasses import dataclass
from pathlib import Path

from torch import Tensor

from penblend.api.design import Design
from penblend.api.registry import read_engine
from penblend.errors import PenblendError, PenblendWarning
from penblend.protocols import Engine
from penblend.storage.checked import CheckedFolder
from penblend.storage.config import Run, Validated
from penblend.storage.folders import is_vacant
from penblend.storage.names import RESUME
from penblend.storage.tensors import read_tensors


@dataclass
class Checkpoint:
    engine: Engine
    metrics: bytes
    state: dict[str, Tensor]


def find_checkpoint(output: Path, design: Design, run: Run) -> Checkpoint | None:
    if is_vacant(output):
        message = f"{output} holds no checkpoint, so training starts from the beginning."
        warnings.warn(message, PenblendWarning, stacklevel=2)
        return None
    folder = CheckedFolder(output)
    engine = read_engine(folder)
    if engine.config.run.data != run.data:
        raise PenblendError(f"Cannot resume {output}: it was trained on other data.")
    config = engine.config
    before = _request(
        config.recipe, config.base.name if config.base else None, config.settings, config.run
    )
    plan = design.plan
    asked = _request(plan.recipe, plan.base.name if plan.base else None, plan.settings, run)
    for name, value in asked.items():
        if before[name] != value:
            raise PenblendError(
                f"Cannot resume {output}: {name} was {before[name]}, and is now {value}."
            )
    state = read_tensors(folder, RESUME) if engine.config.run.progress < 1 else {}
    return Checkpoint(engine, folder.metrics(), state)


def _request(recipe: str, base: str | None, settings: Validated, run: Run) -> dict[str, object]:
    return {
        "recipe": recipe,
        "base": base,
        **run.model_dump(include={"seed", "minutes", "steps", "processes", "init"}),
        **settings.model_dump(exclude={"checkpoint_seconds"}),
    }
