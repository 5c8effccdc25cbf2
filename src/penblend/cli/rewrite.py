import os
import sys
import warnings
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from penblend.cli.data import warn_of_idle_flags
from penblend.cli.options import (
    DeviceFlag,
    Json,
    LayoutFlags,
    Requests,
    Resume,
    Server,
    named_controls,
)
from penblend.cli.progress import Meter
from penblend.cli.streams import emit, input_lines, is_typed
from penblend.corpus.glossaries import read_glossary
from penblend.corpus.layout import GUESS, Layout
from penblend.corpus.styles.weights import parse_weights
from penblend.errors import PenblendError, PenblendWarning
from penblend.rewriting.folders import check_output, path_input
from penblend.rewriting.formats import Formats
from penblend.rewriting.inputs import stream_input
from penblend.rewriting.resumable import resumable
from penblend.storage.names import CONFIG

InputPath = Annotated[
    Path | None,
    Parameter(name=["--input", "-i"], help="A file or a folder to read; otherwise standard input."),
]
OutputPath = Annotated[
    Path | None,
    Parameter(name=["--output", "-o"], help="A new file or folder; otherwise standard output."),
]


def rewrite(
    model: str | None = None,
    /,
    *texts: str,
    description: Annotated[str | None, Parameter(name="--as")] = None,
    like: Path | None = None,
    to: str | None = None,
    from_style: Annotated[str | None, Parameter(name="--from")] = None,
    blend: str | None = None,
    paraphrase: bool = False,
    proofread: bool = False,
    also: str = "",
    n: Annotated[int | None, Parameter(name="-n")] = None,
    strength: float = 1,
    keep: tuple[str, ...] = (),
    glossary: Path | None = None,
    change_names: bool = False,
    control: tuple[str, ...] = (),
    candidates: int | None = None,
    guidance: float = 0,
    plain: bool = False,
    mapping: str | None = None,
    fgim: bool = False,
    fgim_loss: Literal["classifier", "full"] = "classifier",
    server: Server = None,
    requests: Requests = None,
    teacher: str | None = None,
    device: DeviceFlag = "auto",
    input: InputPath = None,
    output: OutputPath = None,
    resume: Resume = False,
    as_text: bool = False,
    diff: bool = False,
    json: Json = False,
    layout: LayoutFlags = GUESS,
) -> None:
    """Rewrite sentences, a document, a folder of them or a table's column into another style.

    Parameters
    ----------
    model
        The model's folder or hub id. Leave it out with --as, --like or --proofread.
    texts
        Sentences; otherwise --input or standard input is read.
    description
        With no model, the style in words, such as "polite business English".
    like
        With no model, a file of lines in the style, or of pairs.
    to
        The style wanted. A model of pairs defaults to its target.
    from_style
        The style that the text has; otherwise it is inferred.
    blend
        In place of --to, a voice between these styles: bible=0.5,austen=0.5.
    paraphrase
        In place of --to, the same style and meaning in other words.
    proofread
        Mend spelling, grammar and punctuation, and change nothing else. It needs no model.
    also
        One more instruction to the chat model, such as "shorter".
    n
        Give up to this many different rewrites, best first, with their scores.
    strength
        0 returns the input, and more changes more.
    keep
        A term that must survive exactly. Repeat the flag for more.
    glossary
        A table with the columns term and instead. A term with nothing instead is kept.
    change_names
        Let names, and quantities in words, change like any other words.
    control
        For a model of pairs: length=0.8, a ratio; or new=0.1, the share that is new; or the
        value of an attribute, such as tense=future. Repeat the flag for more.
    candidates
        How many rewrites to choose among. The default suits the model, and 1 is fastest.
    guidance
        How far to steer each choice away from the opposite style.
    plain
        One greedy pass, with no guidance, ranking or abstaining.
    mapping
        Move the vector with this mapping, fitted by `penblend map`.
    fgim
        Refine the mapping's answer by gradient steps, until its classifier is sure.
    fgim_loss
        What those steps follow: the classifier's loss, or the mapping's whole loss.
    teacher
        With --as or --like, another chat model, by hub id or folder.
    as_text
        Read the input as plain text, whatever its suffix.
    diff
        Show the edits: [-removed-]{+added+}. In a .docx output, they are tracked changes.
    """
    is_a_model = model is not None and os.path.isfile(os.path.join(model, CONFIG))
    if description is not None or like or (proofread and not is_a_model):
        if is_a_model:
            raise PenblendError(f"--as and --like take no model, and {model} is one.")
        model, texts = None, texts if model is None else (model, *texts)
    elif model is None or teacher:
        raise PenblendError(
            "Give a model's folder, or else --as DESCRIPTION, --like FILE or --proofread. Only "
            "those take --teacher."
        )
    check_output(output, input)
    if input:
        warn_of_idle_flags(input, replace(layout, only=()) if like else layout)
    if fgim_loss != "classifier" and not fgim:
        warnings.warn("--fgim-loss does nothing without --fgim.", PenblendWarning, stacklevel=1)
    entries = read_glossary(glossary)
    controls, typed = named_controls(control), is_typed(texts, input)
    formats = Formats(
        layout=layout,
        as_text=as_text,
        all_prose=proofread,
        output=output,
        json=json,
        diff=diff,
        scored=n is not None,
    )
    with resumable(output, resume) as journal:
        if input and not texts:
            source = path_input(input, formats)
        else:
            lines = input_lines(texts, input, layout.encoding)  # which checks the arguments too
            source = stream_input([text.split("\n") for text in texts] or [lines], formats, typed)
        # These import torch, which neither --help nor bad input should wait for.
        from penblend.api.model import Placement, load
        from penblend.api.rewrite import prompted_model
        from penblend.protocols import Options

        if model is None:
            placement, authors = Placement(device, server, requests), Layout(only=layout.only)
            opened = prompted_model(description, like, teacher, placement, authors, proofread)
        else:
            opened = load(model, server=server, requests=requests, device=device)
        options = Options(
            to=to,
            from_style=from_style,
            strength=strength,
            keep=keep,
            change_names=change_names,
            controls=controls,
            candidates=candidates,
            guidance=guidance,
            plain=plain,
            mapping=mapping,
            fgim=fgim_loss if fgim else None,
            n=1 if n is None else n,
            blend=None if blend is None else parse_weights(blend, opened.styles),
            paraphrase=paraphrase,
            also=also,
            proofread=proofread,
            glossary=entries,
        )
        job, meter = opened._job(options, source, journal), Meter("Rewriting", "sentences")
        with nullcontext() if typed else meter:
            meter.total = job.total()
            verdicts = partial(job.verdicts, on_batch=meter.advance)
            if output:
                source.save(verdicts, output)
            else:
                emit(source.lines(verdicts))
    if closing := str(source.report):
        print(closing, file=sys.stderr)
