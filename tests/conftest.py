import gc
import io
import os
import sys
from typing import NamedTuple

import pytest
import torch
from toy import SMALL_SLOTS, reviews, write_csv

import penblend
from penblend.cli.main import run

gc.set_threshold(50_000)  # as the command line does
torch.set_num_threads(1)  # tiny models are fastest so
os.environ["OMP_NUM_THREADS"] = "1"  # for the commands that tests start


_LONGEST = ["test_fluent.py", "test_restyling.py", "test_writing.py", "test_processes.py"]
_LONGEST += ["test_resume.py", "test_readme.py", "test_base.py", "test_mappings.py", "test_page.py"]


def pytest_collection_modifyitems(items):
    """The longest files start first, so that the workers end together."""
    items.sort(key=lambda item: [*_LONGEST, item.path.name].index(item.path.name))


@pytest.fixture(autouse=True)
def readers_only_where_marked(request, monkeypatch):
    """They take several seconds in each evaluation."""
    if not request.node.get_closest_marker("readers"):
        monkeypatch.setattr("penblend.evaluation.evaluate.installed_readers", lambda: None)


@pytest.fixture(scope="session")
def reviews_csv(tmp_path_factory):
    return write_csv(tmp_path_factory.mktemp("data") / "reviews.csv", reviews(600))


@pytest.fixture(scope="session")
def model_folder(tmp_path_factory, reviews_csv):
    folder = tmp_path_factory.mktemp("models") / "reviews"
    penblend.train(reviews_csv, steps=450, settings=SMALL_SLOTS, output=folder)
    return folder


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
