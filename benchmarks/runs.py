"""What the benchmarks share: their arguments, timed training, and files of lines."""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import penblend
from penblend.corpus.reading import read_corpus
from penblend.evaluation.rewrites import Task
from penblend.storage.names import RESUME

os.environ["PENBLEND_KEEP_ALIVE"] = "0"  # so that a command's time and memory are all its own


def parser(description: str, minutes: float) -> argparse.ArgumentParser:
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument("data", type=Path, help="see benchmarks/README.md")
    arguments.add_argument("--out", type=Path, default=Path("runs"), help="for models and outputs")
    arguments.add_argument("--minutes", type=float, default=minutes, help="for each model")
    return arguments


# A child's peak memory starts at its parent's, so a small process stands between.
_MEASURE = """
import os, subprocess, sys
_, status, usage = os.wait4(subprocess.Popen(sys.argv[2:]).pid, 0)
os.write(int(sys.argv[1]), b"%d" % usage.ru_maxrss)
sys.exit(bool(status))
"""


def measured(*arguments: object, **streams) -> dict[str, float]:
    """Run a penblend command, and give its wall time and peak memory."""
    started = time.monotonic()
    command = [sys.executable, "-m", "penblend", *map(str, arguments)]
    with tempfile.TemporaryFile() as peak:
        between = [sys.executable, "-S", "-c", _MEASURE, str(peak.fileno())]
        if subprocess.run([*between, *command], pass_fds=[peak.fileno()], **streams).returncode:
            raise SystemExit(f"Failed: {' '.join(command)}")
        peak.seek(0)
        megabytes = int(peak.read()) / (2**20 if sys.platform == "darwin" else 2**10)
    return {"seconds": round(time.monotonic() - started, 1), "peak_mb": round(megabytes)}


@contextmanager
def busy_process() -> Iterator[None]:
    """Keep one other process spinning."""
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as spinning:
        try:
            yield
        finally:
            spinning.kill()


def trained(data: Path, folder: Path, minutes: float, *flags: str) -> penblend.Model:
    """Train through the command line. An earlier run's model is reused, or resumed."""
    folder = folder.with_name(f"{folder.name}-{minutes:g}min")
    unfinished = (folder / RESUME).exists()
    if unfinished or not folder.exists():
        flags += ("--resume",) * unfinished
        cost = measured("train", data, "-o", folder, "--minutes", minutes, *flags)
        print(json.dumps({"model": folder.name, **cost}), flush=True)
    return penblend.load(folder)


def read(path: Path) -> list[str]:
    return path.read_text(encoding="utf-8").removesuffix("\n").split("\n")


def write(path: Path, lines: Iterable[str]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


def yelp_sources(data: Path, dev: bool) -> dict[str, list[str]]:
    """500 sentences for each style that they should be given."""
    if dev:
        negative, positive = (read(data / f"yelp/dev/{s}.txt") for s in ("negative", "positive"))
        return {"positive": negative[:500], "negative": positive[:500]}
    sources = read(data / "yelp/test/source.txt")
    return {"positive": sources[:500], "negative": sources[500:]}


def thinned(folder: Path, into: Path, share: float = 0, count: int = 0) -> Path:
    """Evenly spaced lines of each style's file: a `share` of them, or `count`."""
    for path in folder.glob("*.txt"):
        lines = read(path)
        wanted = count or round(share * len(lines))
        write(into / path.name, lines[:: len(lines) // wanted][:wanted])
    return into


def unlabelled(data: Path, path: Path) -> Path:
    """All the sentences of a folder or of pairs, in one file."""
    write(path, (text for own in read_corpus(data).texts.values() for text in own))
    return path


def mapped(
    model: penblend.Model, folder: Path, data: Path, name: str, minutes: float, **settings
) -> str:
    """Fit a mapping, unless an earlier run left it in `folder`, and give it to the model."""
    if not (folder / name).exists():
        kind = settings.pop("kind", "offsetnet")
        clock = StepClock()
        mapping = penblend.fit_mapping(
            model, data, kind=kind, minutes=minutes, settings=settings, on_progress=clock
        )
        mapping.save(folder / name)
        clock.save(folder / name)
    model._mappings[name] = penblend.Mapping.load(folder / name, model)
    return name


class StepClock:
    """An `on_progress` that finds the mean time of a step, checkpoints aside."""

    def __init__(self) -> None:
        self.last, self.seconds = None, []

    def __call__(self, progress) -> None:
        now = time.monotonic()
        if self.last and not progress.scores:
            self.seconds.append(now - self.last)
        self.last = now

    def save(self, folder: Path) -> None:
        write(folder / "step-seconds.txt", [str(sum(self.seconds) / max(len(self.seconds), 1))])

    @staticmethod
    def saved(folder: Path) -> float:
        return float(read(folder / "step-seconds.txt")[0])


def paired_task(data: Path, name: str, dev: bool) -> Task:
    """What a model of `name`'s pairs is tested on; or 400 sentences to tune it on."""
    if name == "wikisimple":
        folder = data / "turkcorpus" / ("valid" if dev else "test")
        columns = [read(path) for path in [folder / "source.txt", *sorted(folder.glob("ref.*"))]]
    else:
        lines = read(data / name / ("valid.tsv" if dev else "test.tsv"))[1:]
        columns = list(zip(*(line.split("\t") for line in lines), strict=True))
    sources, *references = (own[:: max(len(own) // 400, 1) if dev else 1] for own in columns)
    return Task(sources, [], references)


def training_pairs(data: Path, name: str, out: Path) -> Path:
    """wikisimple is tokenised and its test set is not, so its spacing and brackets are put back."""
    if name != "wikisimple":
        return data / name / "train.tsv"
    text = (data / name / "train.tsv").read_text(encoding="utf-8")
    for pattern, natural in [
        (r"-LRB- ?", "("),
        (r" ?-RRB-", ")"),
        (r"`` ?| ?''", '"'),
        (r" ([.,;:!?%]|'s\b|n't\b)", r"\1"),
        (r"\$ ", "$"),
    ]:
        text = re.sub(pattern, natural, text)
    write(out / "wikisimple.tsv", text.splitlines())
    return out / "wikisimple.tsv"
