import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from penblend.cli.inspect import corpus_lines
from penblend.cli.options import LayoutFlags, named_values
from penblend.cli.progress import shown_progress
from penblend.data.corpus import Corpus
from penblend.data.layout import GUESS
from penblend.data.reading import read_corpus

if TYPE_CHECKING:
    from penblend import Model
    from penblend.config import Run
    from penblend.training.design import Design

_START_AND_EXIT_SECONDS = 1.5


def train(
    data: Path,
    /,
    *,
    output: Annotated[Path, Parameter(name=["--output", "-o"])],
    minutes: float | None = None,
    steps: int | None = None,
    seed: int = 0,
    recipe: str | None = None,
    init: Path | None = None,
    overrides: Annotated[tuple[str, ...], Parameter(name="--set")] = (),
    resume: bool = False,
    layout: LayoutFlags = GUESS,
) -> None:
    """Train a model on labelled sentences or on pairs.

    Parameters
    ----------
    data
        A table, a text file, or a folder of STYLE.txt files or of a subfolder a style.
    output
        A new folder for the model.
    minutes
        The most that the whole command takes; 10 unless --steps is given.
    steps
        Train for this many steps, repeatably.
    seed
        Decides the first weights, the order of the data and the noise.
    recipe
        default, gmm-wae, gmm-vae, wae, wae-deterministic, separate-waes, vae, vae-multitask,
        vae-embedding, disentangled-vae, dae, slot-dae, seq2seq or seq2seq-mlp.
    init
        Start from this model's vocabulary, network and settings.
    overrides
        Change one of the recipe's settings: NAME=VALUE. Repeat the flag for more.
    resume
        Go on from the checkpoint in the output folder.
    """
    started = time.monotonic()
    from penblend.config import Run
    from penblend.storage.folders import check_output

    run = Run.parse({"seed": seed, "minutes": minutes, "steps": steps}, "Bad argument")
    settings = named_values(overrides)
    check_output(output, resume)
    corpus = read_corpus(data, layout=layout)
    corpus.check_trainable()
    print(*corpus_lines(corpus, samples=0), sep="\n", file=sys.stderr)
    from penblend.training.design import chosen_design

    train_and_report(started, corpus, chosen_design(recipe, settings, init), run, output, resume)


def train_and_report(
    started: float,
    corpus: Corpus,
    design: "Design",
    run: "Run",
    output: Path,
    resume: bool,
) -> "Model":
    from penblend.training.train import train_since

    started -= _START_AND_EXIT_SECONDS
    with shown_progress("Saving. Add --resume to the same command to go on.") as report:
        model = train_since(started, corpus, design, run, output, resume, report)
    print(f"Saved {output}", file=sys.stderr)
    if (bleu := model._coder.config.held_out.get("reconstruction_bleu")) is not None:
        print(f"Held-out reconstruction: BLEU {bleu:.1f}", file=sys.stderr)
    return model
