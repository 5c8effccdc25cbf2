import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from penblend.arguments import check_range
from penblend.cli.data import read_data
from penblend.cli.inspect import corpus_lines
from penblend.cli.launch import relaunch
from penblend.cli.options import AttributeColumns, DeviceFlag, LayoutFlags, named_values
from penblend.cli.progress import shown_progress
from penblend.corpus.corpus import Corpus
from penblend.corpus.layout import GUESS
from penblend.errors import PenblendError
from penblend.held_out import held_out_lines
from penblend.launching import command_start, is_launched

if TYPE_CHECKING:
    from penblend import Model
    from penblend.config import Run
    from penblend.optimisation.workers import Device
    from penblend.training.design import Design, Designs

_START_AND_EXIT_SECONDS = 1.5


def train(
    data: Path | None = None,
    /,
    *,
    output: Annotated[Path, Parameter(name=["--output", "-o"])],
    minutes: float | None = None,
    steps: int | None = None,
    seed: int = 0,
    recipe: str | None = None,
    base: str | None = None,
    teacher: str | None = None,
    attributes: AttributeColumns = "",
    describe: tuple[str, ...] = (),
    init: Path | None = None,
    overrides: Annotated[tuple[str, ...], Parameter(name="--set")] = (),
    resume: bool = False,
    device: DeviceFlag = "auto",
    processes: int = 1,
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
        fluent, which fine-tunes a pretrained model, and writes the best text; prompted, which
        shows one a few examples, with no training; bottleneck, an autoencoder on one, for mappings;
        default, gmm-wae, gmm-vae, wae, wae-deterministic, separate-waes, vae, vae-multitask,
        vae-embedding, disentangled-vae, dae, slots, seq2seq or seq2seq-mlp.
    base
        A pretrained model, by hub id or folder: any causal one for fluent, prompted and
        bottleneck, or an encoder-decoder for pairs. The default recipe can take advice from one.
    teacher
        For fluent on labelled text, the model that makes its pairs: a hub id, a folder, or the URL
        of an OpenAI-compatible server, which is sent some of the text.
    describe
        For prompted, STYLE=DESCRIPTION; unlabelled data's style is text. DATA may then be left out.
    init
        Start from this model's vocabulary, network and settings.
    overrides
        Change one of the recipe's settings: NAME=VALUE. Repeat the flag for more.
    resume
        Go on from the checkpoint in the output folder.
    processes
        Share each step among this many: one for each GPU, or for a few cores.
    """
    started = command_start()
    from penblend.config import Run
    from penblend.storage.folders import check_output

    run = Run.parse({"seed": seed, "minutes": minutes, "steps": steps}, "Bad argument")
    settings = named_values(overrides)
    check_range("processes", processes, 1, 1024, whole=True)
    check_output(output, resume)
    descriptions = named_values(describe, "--describe")
    if data is None and not descriptions:
        raise PenblendError("Give the data to train on: a table, a text file or a folder.")
    # A base is looked for first. Without one, bad data is refused before torch loads.
    designs = _designs(recipe, settings, init, base, teacher) if recipe or base else None
    corpus = read_data(data, layout, attributes) if data else Corpus({})
    if not designs:
        corpus.check_trainable()
    design = (designs or _designs(recipe, settings, init, base, teacher)).of(corpus)
    started += design.download_seconds
    from penblend.training.train import suited

    corpus = suited(corpus, design, descriptions)
    if processes > 1 and not is_launched():
        del corpus
        relaunch(processes, started)
        return
    print(*corpus_lines(corpus, samples=0), sep="\n", file=sys.stderr)
    if design.taught and not resume:
        print("The teacher makes pairs first. --set teaching=0 skips that.", file=sys.stderr)
    train_and_report(started, corpus, design, run, output, resume, device)


def _designs(
    recipe: str | None,
    settings: dict[str, str],
    init: Path | None,
    base: str | None,
    teacher: str | None,
) -> "Designs":
    from penblend.training.design import Designs

    return Designs(recipe, settings, init, base, teacher)


def train_and_report(
    started: float,
    corpus: Corpus,
    design: "Design",
    run: "Run",
    output: Path,
    resume: bool,
    device: "Device",
) -> "Model":
    from penblend.training.train import train_since

    started -= _START_AND_EXIT_SECONDS
    with shown_progress("Saving. Add --resume to the same command to go on.") as report:
        trained = train_since(started, corpus, design, run, output, resume, device, report)
    model, examples, samples = trained
    print(f"Saved {output}", file=sys.stderr)
    for result in examples:
        shown = result.text if result.status == "rewritten" else f"(unchanged: {result.reason})"
        print(f"     {result.source}\n  -> {shown}", file=sys.stderr)
    for sample in samples:
        print(f"  {sample.style}: {sample}", file=sys.stderr)
    for line in list(held_out_lines(model._engine.config.held_out))[
        -bool(examples) - bool(samples) :
    ]:
        print(line, file=sys.stderr)
    return model
