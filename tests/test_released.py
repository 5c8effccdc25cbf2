"""The first promise, held against a record that was taken from the release d00ad60."""

import json
from pathlib import Path

import pytest
from released import behaviour, surface

import penblend

FIXTURES = Path(__file__).parent / "fixtures"


@pytest.fixture(autouse=True)
def beside_the_base(monkeypatch):
    monkeypatch.chdir(FIXTURES / "format-1")


@pytest.mark.parametrize("name", ["slots", "lstm", "pairs", "on-base"])
def test_a_format_1_model_rewrites_and_generates_as_it_did(name):
    recorded = json.loads((FIXTURES / f"d00ad60/{name}.json").read_text(encoding="utf-8"))
    assert behaviour(penblend.load(name)) == recorded


def test_every_released_name_flag_and_route_is_still_there():
    recorded = (FIXTURES / "d00ad60/surface.txt").read_text().splitlines()
    assert set(recorded) - set(surface(penblend.load("slots"))) == set()
