"""What a run saves, and how a later run finds it and goes on from it."""

import logging
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from torch import Tensor

from penblend.errors import PenblendError, PenblendWarning
from penblend.protocols import Engine
from penblend.storage.checked import CheckedFolder, with_config
from penblend.storage.config import ModelConfig, Run
from penblend.storage.folders import check_output, exclusive, is_vacant, last_good
from penblend.storage.names import CARD, METRICS, OPTIONAL_FILES, RESUME
from penblend.storage.tensors import read_tensors
from penblend.training.card import model_card
from penblend.training.plan import Plan

_log = logging.getLogger("penblend")


class TeacherError(PenblendError):
    """The teacher failed. The same command can go on from the replies that it has given."""


class Checkpoint(NamedTuple):
    engine: Engine
    metrics: bytes
    state: dict[str, Tensor]  # of the optimiser, with any weights that the engine does not keep


def model_files(
    engine: Engine, metrics: bytes, resume: bytes | None = None
) -> dict[str, bytes | None]:
    """Give the content of each file of a model's folder, or None for one that it must not keep."""
    card = model_card(engine.config, engine.summary, engine.writes, engine.rewrites)
    checked = engine.files() | ({RESUME: resume} if resume else {})
    return {
        **dict.fromkeys(OPTIONAL_FILES),
        **{CARD: card.encode(), METRICS: metrics},
        **with_config(engine.config.model_dump(), checked),
    }


def answers_path(output: Path) -> Path:
    """Name the file of a teacher's replies. It lies outside the folder, which may be shared."""
    return output.absolute().with_name(f".{output.absolute().name}.answers")


@contextmanager
def claimed(output: Path, resume: bool) -> Iterator[None]:
    """Hold a run's folder. Afterwards, remove the teacher's replies unless the run can go on."""
    answers, is_paused = answers_path(output), False
    with exclusive(output):
        try:
            check_output(output, resume)
            yield
        except (KeyboardInterrupt, TeacherError):
            is_paused = is_vacant(output)  # before the first checkpoint, they are all that it has
            raise
        finally:
            if answers.exists() and (is_paused or (last_good(output) / RESUME).exists()):
                _log.info("The teacher's rewrites of your text stay in %s, for --resume.", answers)
            elif answers.exists():
                answers.unlink()


def find_checkpoint(
    output: Path, plan: Plan, run: Run, read_engine: Callable[[CheckedFolder], Engine]
) -> Checkpoint | None:
    """Open the folder's checkpoint, and refuse one that another request made."""
    if is_vacant(output):
        message = f"{output} holds no checkpoint, so training starts from the beginning."
        warnings.warn(message, PenblendWarning, stacklevel=2)
        return None
    folder = CheckedFolder(output)
    engine = read_engine(folder)
    if engine.config.run.data != run.data:
        raise PenblendError(f"Cannot resume {output}: it was trained on other data.")
    before = _request(engine.config, engine.config.run)
    for name, value in _request(plan, run).items():
        if before[name] != value:
            raise PenblendError(
                f"Cannot resume {output}: {name} was {before[name]}, and is now {value}."
            )
    state = read_tensors(folder, RESUME) if engine.config.run.progress < 1 else {}
    return Checkpoint(engine, folder.metrics(), state)


def _request(model: ModelConfig | Plan, run: Run) -> dict[str, object]:
    return {
        "recipe": model.recipe,
        "base": model.base.name if model.base else None,
        **run.model_dump(include={"seed", "minutes", "steps", "processes", "init"}),
        **model.settings.model_dump(exclude={"checkpoint_seconds"}),
    }
