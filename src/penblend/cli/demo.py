"""`penblend demo`: models of bundled public-domain text, and what they do."""

import gc
import shlex
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter

from penblend.cli.options import DeviceFlag
from penblend.cli.train import train_and_report
from penblend.corpus.reading import read_corpus
from penblend.errors import PenblendError
from penblend.text.files import read_lines

if TYPE_CHECKING:
    from penblend import Model
    from penblend.inference.devices import Device
    from penblend.storage.config import Run

_BUNDLED = Path(__file__).with_name("demo_data")
_STEPS = 100
_TINY_MINUTES = 6
_TINY_SHARES = 0.62, 0.95  # of its minutes, by which each of its models is done
_BLENDS = [("austen", "bible"), ("presidential", "shakespeare")]
_TONE = "polite business English"
_MESSAGE = "sry cant come on fri, can we do monday instead"
_EVERYDAY = "I lost my umbrella and got very wet.", "Can you lend me some money until next week?"
_VOICES = "austen", "bible"


def demo(
    *,
    recipe: Literal["default", "fluent", "tiny"] = "default",
    minutes: float | None = None,
    output: Annotated[Path | None, Parameter(name=["--output", "-o"])] = None,
    seed: int = 0,
    device: DeviceFlag = "auto",
) -> None:
    """Rewrite a message, then learn four voices from bundled text and write in them.

    Parameters
    ----------
    recipe
        The default, which is fluent here, needs a download. tiny needs none, and writes far worse.
    minutes
        The most that training takes. Otherwise it takes a fixed number of steps, or for tiny 6.
    output
        A new folder for the models; otherwise penblend-demo, numbered if that exists.
    seed
        For training and sampling.
    """
    from penblend.storage.config import Run
    from penblend.storage.folders import check_output, is_vacant

    run = Run.parse({"seed": seed, "minutes": minutes}, "Bad argument")
    numbered = (Path(f"penblend-demo{f'-{n}' if n > 1 else ''}") for n in range(1, sys.maxsize))
    output = output or next(filter(is_vacant, numbered))
    check_output(output, resume=False)
    (_show_tiny if recipe == "tiny" else _show_default)(run, output, device)
    print(
        "\nTry next:",
        f"penblend generate {shlex.quote(str(output / 'styles'))} --blend austen=0.7,bible=0.3",
        "penblend inspect YOUR_DATA.csv",
        "penblend train YOUR_DATA.csv -o model",
        sep="\n  ",
    )


def _show_default(run: "Run", output: Path, device: "Device") -> None:
    from penblend import train
    from penblend.api.design import Designer

    run = run if run.minutes else run.model_copy(update={"steps": _STEPS})
    try:
        corpus = read_corpus(_BUNDLED / "styles")
        design = Designer(None, {}).design(corpus, {}, run, output / "styles", False, device)
        design.prepare()
    except PenblendError as error:
        raise PenblendError(f"{error}\n`penblend demo --recipe tiny` needs no download.") from None
    described = train([], describe={"professional": _TONE}, device=device)
    _show_rewrites(f"A message, in {_TONE}", described, [_MESSAGE])
    del described
    gc.collect()  # a chat model has cycles, and two would not fit in a laptop's memory
    print(f"\nLearning four voices from {len(design.corpus):,} sentences", file=sys.stderr)
    model = train_and_report(time.monotonic(), design)
    _show_samples(model, run.seed)
    for voice in _VOICES:
        _show_rewrites(f"Everyday sentences, into {voice}", model, list(_EVERYDAY), voice)


def _show_tiny(run: "Run", output: Path, device: "Device") -> None:
    from penblend.api.design import Designer

    started, minutes = time.monotonic(), run.minutes or _TINY_MINUTES

    def trained(name: str, data: str, done_by: float) -> "Model":
        corpus, now = read_corpus(_BUNDLED / data), time.monotonic()
        left = max(minutes * done_by - (now - started) / 60, 0.01)
        print(f"\nTraining {name} on {len(corpus):,} sentences", file=sys.stderr)
        part = run.model_copy(update={"minutes": left})
        design = Designer("tiny", {}).design(corpus, {}, part, output / name, False, device)
        return train_and_report(now, design)

    styles, modern = map(trained, ("styles", "modern"), ("styles", "verses.tsv.xz"), _TINY_SHARES)
    _show_samples(styles, run.seed)
    verses = list(read_lines(_BUNDLED / "unseen_verses.txt"))
    _show_rewrites("Archaic to modern, on verses that the model has not seen", modern, verses)


def _show_samples(model: "Model", seed: int) -> None:
    for style in model.styles:
        print(f"\n{style}", *model.generate(3, style=style, seed=seed), sep="\n  ", flush=True)
    for pair in _BLENDS:
        samples = model.generate(3, blend=dict.fromkeys(pair, 1), seed=seed)
        print(f"\n{' + '.join(pair)}", *samples, sep="\n  ", flush=True)


def _show_rewrites(title: str, model: "Model", texts: list[str], to: str | None = None) -> None:
    results = model.rewrite(texts, to)
    print(f"\n{title}", *(f"     {r.source}\n  -> {r.text}" for r in results), sep="\n", flush=True)
