import logging
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from penblend.cli.data import read_data
from penblend.cli.inspect import corpus_lines
from penblend.cli.options import AttributeColumns, DeviceFlag, LayoutFlags, named_values
from penblend.cli.progress import shown_progress
from penblend.corpus.arguments import check_range
from penblend.corpus.corpus import Corpus
from penblend.corpus.glossaries import read_glossary
from penblend.corpus.layout import GUESS
from penblend.errors import PenblendError
from penblend.training.held_out import held_out_lines
from penblend.training.launching import STARTED, command_start, is_launched

if TYPE_CHECKING:
    from penblend import Model
    from penblend.api.design import Design

_START_AND_EXIT_SECONDS = 1.5
_LAUNCHER_EXIT_SECONDS = 2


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
    sides: str | None = None,
    describe: tuple[str, ...] = (),
    glossary: Path | None = None,
    init: Path | None = None,
    overrides: Annotated[tuple[str, ...], Parameter(name="--set")] = (),
    resume: bool = False,
    device: DeviceFlag = "auto",
    processes: int = 1,
    layout: LayoutFlags = GUESS,
) -> None:
    """Make a model from a description, a few lines, labelled sentences or pairs.

    Parameters
    ----------
    data
        A table, a text file, mail, a chat's export, or a folder with a file or subfolder a style.
    output
        A new folder for the model.
    minutes
        The most that the whole command takes; 10 unless --steps is given.
    steps
        Train for this many steps, repeatably.
    seed
        Decides the first weights, the order of the data and the noise.
    recipe
        The default is prompted, a chat model with your examples, or for more data fluent, which
        adds a small fine-tuned student. tiny needs no download. For research: bottleneck, gmm-wae,
        gmm-vae, wae, wae-deterministic, separate-waes, vae, vae-multitask, vae-embedding,
        disentangled-vae, dae, slots, seq2seq and seq2seq-mlp.
    base
        The pretrained model to fine-tune, by hub id or folder: a causal one, or for pairs also an
        encoder-decoder.
    teacher
        The chat model, by hub id or folder. The URL of an OpenAI-compatible server stands in for
        it during training, and is sent some of the text.
    sides
        Names for the two styles of pairs, such as casual,formal.
    describe
        STYLE=DESCRIPTION, where unlabelled data's style is text. DATA may then be left out.
    glossary
        A table of terms, as for `penblend rewrite`, to save with the model.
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
    from penblend.storage.config import Run
    from penblend.storage.folders import check_output

    run = Run.parse({"seed": seed, "minutes": minutes, "steps": steps}, "Bad argument")
    settings = named_values(overrides)
    check_range("processes", processes, 1, 1024, whole=True)
    check_output(output, resume)
    descriptions = named_values(describe, "--describe")
    entries = read_glossary(glossary)
    if data is None and not descriptions:
        raise PenblendError("Give the data to train on: a table, a text file or a folder.")
    from penblend.api.design import Designer

    designer = Designer(recipe, settings, init, base, teacher)
    corpus = read_data(data, layout, attributes) if data else Corpus({})
    corpus = corpus.with_sides(sides)
    design = designer.design(corpus, descriptions, run, output, resume, device)
    design = design._replace(glossary=entries)
    relaunches = processes > 1 and not is_launched()
    if data and not relaunches:
        print(*corpus_lines(corpus, samples=0), sep="\n", file=sys.stderr)
    started += design.prepare()  # a download does not count against the minutes
    if relaunches:
        del corpus, design
        _relaunch(processes, started)
    else:
        train_and_report(started, design)


def train_and_report(started: float, design: "Design") -> "Model":
    """Train with a progress bar, and then show the held-out examples and scores."""
    from penblend.api.train import train_since

    started -= _START_AND_EXIT_SECONDS
    with shown_progress("Saving. Add --resume to the same command to go on.") as report:
        model, examples, samples = train_since(started, design, report)
    print(f"Saved {design.output}", file=sys.stderr)
    for result in examples:
        shown = f"(unchanged: {result.reason})" if result.status == "unchanged" else result.text
        print(f"     {result.source}\n  -> {shown}", file=sys.stderr)
    for sample in samples:
        print(f"  {sample.style}: {sample}", file=sys.stderr)
    for line in held_out_lines(model._config.held_out):
        print(line, file=sys.stderr)
    return model


def _relaunch(processes: int, started: float) -> None:
    """Run this command again in several processes, through torchrun's launcher."""
    from torch.distributed.elastic.multiprocessing.api import SignalException
    from torch.distributed.elastic.multiprocessing.errors import ChildFailedError
    from torch.distributed.run import parse_args, run

    logging.getLogger("torch.distributed").setLevel(logging.CRITICAL)
    os.environ.setdefault("OMP_NUM_THREADS", str(max((os.cpu_count() or 1) // processes, 1)))
    os.environ[STARTED] = str(started - _LAUNCHER_EXIT_SECONDS)
    on_loopback = ["--standalone", "--local-addr=127.0.0.1", f"--nproc-per-node={processes}"]
    try:
        run(parse_args([*on_loopback, "-m", "--", "penblend", *sys.argv[1:]]))
    except SignalException:
        raise KeyboardInterrupt from None
    except ChildFailedError:
        raise PenblendError("A training process failed, for the reason above.") from None
