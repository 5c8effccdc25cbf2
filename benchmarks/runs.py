"""What the benchmarks share: their arguments, timed training, and files of lines."""

import argparse
import json
import os
import subprocess
import sys
import time
from collections.abc import Iterable
from pathlib import Path

import penblend


def parser(description: str, minutes: float) -> argparse.ArgumentParser:
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument("data", type=Path, help="see benchmarks/README.md")
    arguments.add_argument("--out", type=Path, default=Path("runs"), help="for models and outputs")
    arguments.add_argument("--minutes", type=float, default=minutes, help="for each model")
    return arguments


def measured(*arguments: object, **streams) -> dict[str, float]:
    """Run a penblend command, and give its wall time and peak memory."""
    started = time.monotonic()
    command = [sys.executable, "-m", "penblend", *map(str, arguments)]
    _, status, usage = os.wait4(subprocess.Popen(command, **streams).pid, 0)
    if status:
        raise SystemExit(f"Failed: {' '.join(command)}")
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return {"seconds": round(time.monotonic() - started, 1), "peak_mb": round(megabytes)}


def trained(data: Path, folder: Path, minutes: float, *flags: str) -> penblend.Model:
    """Train through the command line. A model that an earlier run left there is reused."""
    folder = folder.with_name(f"{folder.name}-{minutes:g}min")
    if not folder.exists():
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
