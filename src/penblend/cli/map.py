import sys
import time
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

import penblend
from penblend.cli.data import read_data
from penblend.cli.inspect import corpus_lines
from penblend.cli.options import LayoutFlags, named_values
from penblend.cli.progress import shown_progress
from penblend.corpus.layout import GUESS
from penblend.errors import PenblendError


def map(
    model: Path,
    data: Path,
    /,
    *,
    name: str,
    kind: Literal["offsetnet", "resnet", "mlp", "mean-offset"] = "offsetnet",
    minutes: float | None = None,
    steps: int | None = None,
    seed: int = 0,
    overrides: Annotated[tuple[str, ...], Parameter(name="--set")] = (),
    layout: LayoutFlags = GUESS,
) -> None:
    """Learn a mapping over a frozen model's vectors, for `rewrite --mapping NAME`.

    Parameters
    ----------
    model
        The model's folder, where the mapping is saved.
    data
        Labelled sentences or pairs, as for train.
    name
        The mapping's name: letters, digits, - and _.
    kind
        The mapping's network.
    minutes
        The most that the whole command takes; 5 unless --steps is given.
    steps
        Train for this many steps, repeatably.
    seed
        Decides the first weights and the order of the data.
    overrides
        Change a setting: NAME=VALUE. Repeat the flag for more.
    """
    started = time.monotonic()
    from penblend.storage.checked import CheckedFolder, mapping_folder
    from penblend.storage.config import Run
    from penblend.storage.folders import is_vacant

    run = Run.parse({"seed": seed, "minutes": minutes, "steps": steps}, "Bad argument")
    CheckedFolder(model)  # not a hub id, since the mapping is saved in it
    if not is_vacant(folder := mapping_folder(model, name)):
        raise PenblendError(f"{model} has a mapping {name!r} already. Choose another name.")
    settings = named_values(overrides) | {"kind": kind}
    corpus = read_data(data, layout)
    print(*corpus_lines(corpus, samples=0), sep="\n", file=sys.stderr)
    from penblend.emb2emb.fitting import fit_mapping_since

    with shown_progress("Nothing is saved.") as report:
        mapping = fit_mapping_since(started, penblend.load(model), corpus, settings, run, report)
    mapping.save(folder)
    print(f"Saved {folder}", file=sys.stderr)
