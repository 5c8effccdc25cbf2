import gc
import io
import os
import sys
from functools import partial
from typing import NamedTuple

import pytest
import torch
from filelock import FileLock
from huggingface_hub import constants
from mock_hub import TOKEN, mock_hub
from toy import SMALL_SLOTS, reviews, write_csv

import penblend
from penblend.cli.main import run
from penblend.inference import downloads

gc.set_threshold(50_000)  # as the command line does
torch.set_num_threads(1)  # tiny models are fastest so
os.environ["OMP_NUM_THREADS"] = "1"  # for the commands that tests start
os.environ["PENBLEND_KEEP_ALIVE"] = "0"  # so that they leave no process behind


_LONGEST = [
    f"test_{name}.py"
    for name in (
        *(
            "verifier",
            "fluent",
            "writing",
            "processes",
            "page",
            "restyling",
            "mappings",
            "resume",
            "cli",
        ),
        *("training", "bottleneck", "evaluate", "backends", "rewrite", "default", "readme"),
        *("page_editor", "checks", "augment", "hub", "serve", "long_jobs", "model_files", "base"),
        *("runtime", "folding"),
    )
]


def pytest_collection_modifyitems(items):
    """The longest files start first, so that the workers end together."""
    items.sort(key=lambda item: [*_LONGEST, item.path.name].index(item.path.name))


@pytest.fixture(autouse=True, scope="module")
def imports_out_of_collections():
    """Training collects garbage, which would walk all of torch and transformers each time."""
    gc.collect()
    gc.freeze()


@pytest.fixture(autouse=True)
def readers_only_where_marked(request, monkeypatch):
    """They take several seconds in each evaluation."""
    if not request.node.get_closest_marker("readers"):
        monkeypatch.setattr("penblend.evaluation.evaluate.installed_readers", lambda: None)


@pytest.fixture(autouse=True)
def never_the_default_chat_model(monkeypatch):
    """It is 6 GB, so a test that would size, fetch or load it fails instead."""
    files = downloads._files

    def guarded(model):
        if model.name == downloads.CHAT_MODEL:
            raise penblend.PenblendError("The tests do without the default chat model.")
        return files(model)

    monkeypatch.setattr(downloads, "_files", guarded)


@pytest.fixture(scope="session")
def built_once(tmp_path_factory, worker_id):
    """Give a folder that `build` has filled, which all the workers share."""
    base = tmp_path_factory.getbasetemp()
    root = base if worker_id == "master" else base.parent

    def folder(name, build):
        with FileLock(root / f"{name}.building"):
            if not (root / name).exists():
                build(root / name)
        return root / name

    return folder


@pytest.fixture(scope="session")
def tiny_base(built_once):
    def base(kind, **options):
        from tiny_bases import save_tiny_base  # which imports transformers

        return built_once("-".join([kind, *options]), partial(save_tiny_base, kind, **options))

    return base


@pytest.fixture
def hub(monkeypatch, tmp_path):
    with mock_hub() as server:
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, server.url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", server.url)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr(constants, "HF_ASSETS_CACHE", str(tmp_path / "assets"))
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
        monkeypatch.setenv("HF_TOKEN", TOKEN)
        yield server


@pytest.fixture(scope="session")
def reviews_csv(tmp_path_factory):
    return write_csv(tmp_path_factory.mktemp("data") / "reviews.csv", reviews(600))


@pytest.fixture(scope="session")
def model_folder(built_once, reviews_csv):
    options = {"recipe": "tiny", "steps": 450, "settings": SMALL_SLOTS}
    return built_once("reviews", lambda out: penblend.train(reviews_csv, output=out, **options))


@pytest.fixture(scope="session")
def model(model_folder):
    return penblend.load(model_folder)


@pytest.fixture(scope="session")
def unseen_negatives():
    return [text for text, style in reviews()[600:680] if style == "negative"]


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def lines(self):
        return self.out.split("\n")[:-1]


@pytest.fixture
def cli(capsys, monkeypatch):
    def call(*arguments, stdin=""):
        data = stdin.encode() if isinstance(stdin, str) else stdin
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
        return Outcome(run([str(argument) for argument in arguments]), *capsys.readouterr())

    return call
