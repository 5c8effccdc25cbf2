import io
import sys
from typing import NamedTuple

import pytest
import torch
from toy import SMALL_SLOTS, reviews, write_csv

import penblend
from penblend.cli.main import run

torch.set_num_threads(1)  # tiny models are fastest so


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
