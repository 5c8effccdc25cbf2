"""`augment`, on the smallest real models that serve, and its labeller's known answers."""

import csv
import json
import re

import pytest
import torch
from mock_chat import chatting
from torch.nn.functional import normalize
from toy import REQUESTS, SMALLEST_CHAT, complaints, write_csv

import penblend
from penblend import PenblendError
from penblend.inference.server import ServerBackend
from penblend.writing.augmentation.choice import Rows
from penblend.writing.augmentation.drafts import Draft, NewRows, confusable_groups
from penblend.writing.augmentation.gain import cross_validated
from penblend.writing.augmentation.labeller import Labeller, is_clear


def test_new_rows_have_their_label_and_are_counted(cli, tmp_path):
    data, output = write_csv(tmp_path / "a.csv", REQUESTS), tmp_path / "more.csv"
    outcome = cli("augment", data, "-n", 4, "-o", output, "--base", SMALLEST_CHAT, "--seed=0")
    assert "Kept 8 of" in outcome.err and "a classifier of words goes from" in outcome.err
    with output.open(encoding="utf-8") as file:
        rows = [(row["text"], row["style"]) for row in csv.DictReader(file)]
    assert len(set(rows) - set(REQUESTS)) == 8
    of_weather = re.compile("(?i)rain|sun|snow|cold|warm|wind|storm|forecast|weather|temperature")
    assert sum(bool(of_weather.search(text)) == (label == "weather") for text, label in rows) >= 7


def test_paraphrases_are_of_the_labels_own_rows_and_keep_their_meaning():
    def answer(text, instruction, attempt):
        return ["Kindly do not ", "I wonder, my friend: "][attempt % 2] + text[0].lower() + text[1:]

    with chatting(answer) as server:
        options = {"paraphrase": True, "server": server.url}
        rows = penblend.augment(*zip(*REQUESTS, strict=True), n=2, **options)
    sound = {(answer(text, "", 1), label) for text, label in REQUESTS}
    assert len(rows) == 4 and {(row, row.style) for row in rows} <= sound


def test_pairs_and_a_bad_count_are_refused():
    with pytest.raises(PenblendError, match="found pairs"):
        penblend.augment(list(zip(complaints(9), complaints(9), strict=True)))
    with pytest.raises(PenblendError, match="n is -1"):
        penblend.augment(*zip(*REQUESTS, strict=True), n=-1)


def test_a_margin_is_that_of_a_labeller_fitted_without_the_row():
    noise = torch.randn(30, 6, generator=torch.Generator().manual_seed(0))
    labels = torch.arange(30) % 3
    vectors, wanted = normalize(torch.eye(6)[labels] + 0.15 * noise), torch.eye(3)[labels]
    margins = []
    for row in range(0, 30, 3):
        x, y = (torch.cat([whole[:row], whole[row + 1 :]]) for whole in (vectors, wanted))
        near = (-1.5 * torch.cdist(vectors, x) ** 2).exp()
        others = torch.cat([near[:row], near[row + 1 :]])
        scores = near[row] @ torch.linalg.solve(others + 0.2 * torch.eye(29), y)
        margins.append(scores[0] - scores[1:].max().clamp(min=0))
    assert Labeller(vectors, labels).margins()[::3].allclose(torch.stack(margins), atol=1e-4)
    drafts = normalize(torch.tensor([[1.0, 0, 0, 0, 0, 0], [0, 1, 1, 0, 0, 0]]))
    passes = is_clear(torch.cat([vectors, drafts]), torch.cat([labels, torch.tensor([0, 1])]))
    assert passes[30:].tolist() == [True, False]


def test_a_near_copy_is_passed_over_and_the_furthest_row_comes_first():
    texts = ["Where is my new card?", "Is my card here?", "The post has not brought my card."]
    vectors = normalize(torch.tensor([[0.0, 1], [1, 1], [1, 2]]))
    rows = Rows(["where is my card"], torch.tensor([[1.0, 0]]))
    assert rows.choose(texts, vectors, 1) == texts[2:]
    assert rows.choose(texts, vectors, 3) == texts[1:2]


def test_labels_that_are_alike_share_a_group():
    centres = torch.eye(2)[[0, 1, 1, 0, 0, 1, 0]] + torch.arange(7)[:, None] / 100
    centres[[1, 2, 5], 0] += torch.tensor([0, 0.3, 0.6])
    assert list(map(sorted, confusable_groups(centres))) == [[0, 3, 4, 6], [1, 2, 5]]


def test_a_prompt_shows_one_half_of_the_rows_of_every_label_in_its_group():
    real = {label: [text for text, name in REQUESTS if name == label] for _, label in REQUESTS}
    with chatting(lambda *_: "Is it cold?") as server:
        drafts = NewRows(ServerBackend(server.url), real, 0)({"weather": 2, "music": 0}, 1, 0)
        sent = json.dumps(server.requests)
    assert drafts == [Draft("Is it cold?", "weather", 1)] * 2
    assert {text for text, _ in REQUESTS if text in sent} == {
        text for rows in real.values() for text in rows[1::2]
    }


@pytest.mark.parametrize("seen", [False, True])
def test_a_draft_gains_nothing_on_a_row_that_its_writer_saw(seen):
    """The real rows share no word, and the drafts are copies of them."""
    texts, labels = [f"word{letter}" for letter in "abcdefgh"], torch.arange(8).repeat(2) // 4
    halves = [(row + (not seen)) % 2 for row in range(8)]
    gains = cross_validated(texts * 2, torch.eye(2)[labels], labels, halves)
    assert gains == {"words": (50, 50 if seen else 100), "sentence vectors": (100, 100)}
