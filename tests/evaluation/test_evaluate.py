import json
from functools import cache
from itertools import cycle

import pytest
from scripted_chat import scripted, use_word_models
from toy import OPPOSITES, complaints, praised, reviews, write_csv

import penblend
from penblend import PenblendError
from penblend.cli.progress import Meter
from penblend.evaluation.readers import installed_readers

TEST = reviews()[600:660]


@pytest.fixture
def test_csv(tmp_path):
    return write_csv(tmp_path / "test.csv", TEST)


def values(row):
    return {name: score["value"] for name, score in row.items()}


def test_a_model_stands_beside_real_text_and_copying(model, test_csv, reviews_csv):
    report = penblend.evaluate(model, test_csv, train=reviews_csv, pool=40)
    samples = {name: values(row) for name, row in report["samples"].items()}
    rewrites = {name: values(row) for name, row in report["rewrites"].items()}
    assert report["judge"]["held-out"]["acc"]["value"] == 100
    assert report["settings"]["pool"] == {"negative": 40, "positive": 40, "negative+positive": 40}
    assert samples["system"]["acc"] > 90
    assert "blended" in samples["system, blends"]
    assert (samples["real text"]["new"], samples["copy training lines"]["new"]) == (100, 0)
    assert samples["copy training lines"]["seen4"] == 100
    assert rewrites["system"]["acc"] > 90
    assert rewrites["reconstruction"]["source_bleu"] > 95
    assert [rewrites["copy the input"][m] for m in ("acc", "source_bleu", "rewritten")] == [
        0,
        100,
        0,
    ]
    assert all(s["low"] <= s["value"] <= s["high"] for s in report["rewrites"]["system"].values())


def test_another_systems_rewrites_are_aligned_with_the_test_rows(
    cli, tmp_path, test_csv, reviews_csv
):
    # Rows take turns in style, so each row's neighbour has the style that is wanted.
    perfect = [TEST[row ^ 1][0] for row in range(len(TEST))]
    (reference := tmp_path / "reference.txt").write_text("\n".join(perfect))
    (outputs := tmp_path / "outputs.txt").write_text(
        "\n".join(perfect[:30] + [t for t, _ in TEST[30:]])
    )
    outcome = cli(
        "evaluate", outputs, test_csv, "--train", reviews_csv, "--reference", reference, "--json"
    )
    rows = {name: values(row) for name, row in json.loads(outcome.out)["rewrites"].items()}
    assert (rows["system"]["acc"], rows["system"]["rewritten"], rows["real text"]["acc"]) == (
        50,
        50,
        100,
    )
    assert rows["system"]["sari"] > rows["copy the input"]["sari"]
    assert rows["system"]["ref_bleu"] > rows["copy the input"]["ref_bleu"]
    with pytest.raises(PenblendError, match="2 lines, and the test set has 60"):
        penblend.evaluate(["a", "b"], test_csv, train=reviews_csv)


def test_flipping_a_coin_between_styles_has_no_jsd_and_is_not_blended(
    cli, tmp_path, test_csv, reviews_csv
):
    (folder := tmp_path / "samples").mkdir()
    (folder / "negative+positive.txt").write_text("\n".join(text for text, _ in TEST))
    (folder / "negative.txt").write_text("\n".join(text for text, _ in TEST[:3] + TEST[4:5]))
    report = penblend.evaluate(folder, test_csv, train=reviews_csv)
    coin = values(report["pools"]["negative+positive"])
    assert (coin["jsd"], coin["blended"]) == (0, 0)
    assert report["confusion"]["negative"] == {"negative": 75, "positive": 25}
    printed = cli("evaluate", folder, test_csv, "--train", reviews_csv).out
    assert all(part in printed for part in ("| real text ", "75.0 ±", "Kneser-Ney"))
    assert printed.startswith("samples, tested on test.csv\n\n75% of the samples have the wanted")
    # A blend of the only two styles cannot miss, so its accuracy is in the JSON alone.
    blend = next(line for line in printed.splitlines() if line.startswith("| negative+positive"))
    assert coin["acc"] == 100 and "100.0" not in blend.split("|")[2]


def test_pairs_bring_their_own_references():
    pairs = [(text, text.replace("was", "has been")) for text, _ in reviews(260)]
    report = penblend.evaluate(
        [target for _, target in pairs[200:]], pairs[200:], train=pairs[:200]
    )
    scores = values(report["rewrites"]["system"])
    assert (scores["ref_bleu"], scores["sari"]) == (100, 100)


@pytest.mark.readers
def test_pretrained_readers_fail_lost_content_and_broken_language(
    test_csv, reviews_csv, monkeypatch
):
    monkeypatch.setattr("penblend.evaluation.evaluate.installed_readers", cache(installed_readers))

    def scores(change):
        texts = [change(flipped(text)) for text, _ in TEST]
        return values(penblend.evaluate(texts, test_csv, train=reviews_csv)["rewrites"]["system"])

    def flipped(text):
        swaps = OPPOSITES | {new: old for old, new in OPPOSITES.items()}
        return " ".join(swaps.get(word, word) for word in text.split())

    sound, jumbled = scores(str), scores(lambda text: " ".join(text.split()[::-1]))
    other = scores(lambda text: "The committee will publish its budget next spring.")
    assert min(sound["content"], sound["fluency"]) > 60 and sound["passes"] > 40
    assert jumbled["fluency"] < 10 and other["content"] < 10 < other["fluency"]
    assert max(jumbled["passes"], other["passes"]) < 10


@pytest.mark.readers
def test_readers_that_cannot_be_loaded_cost_only_their_own_scores(
    test_csv, reviews_csv, tmp_path, monkeypatch
):
    monkeypatch.setattr("penblend.evaluation.readers.ENCODER", str(tmp_path))
    with pytest.warns(penblend.PenblendWarning, match="Content and fluency are not scored"):
        report = penblend.evaluate([text for text, _ in TEST], test_csv, train=reviews_csv)
    assert "acc" in report["rewrites"]["system"] and "passes" not in report["rewrites"]["system"]


def test_a_chat_model_of_pairs_is_asked_only_for_its_rewrites(monkeypatch):
    use_word_models(monkeypatch)
    pairs = [(text, praised(text)) for text in complaints(60)]
    model = penblend.train(pairs[:50])
    backend = scripted(model, lambda text, _: praised(text))
    report = penblend.evaluate(model, pairs[50:], train=pairs[:50])
    assert len(backend.chats) == 10 and "samples" not in report
    assert values(report["rewrites"]["system"])["ref_bleu"] == 100


def test_the_command_names_each_step_that_it_waits_for(cli, model_folder, test_csv, monkeypatch):
    steps = []
    monkeypatch.setattr(Meter, "__exit__", lambda meter, *_: steps.append(meter.status()))
    monkeypatch.setattr(Meter, "__enter__", lambda meter: meter)
    assert cli("evaluate", model_folder, test_csv, "--train", test_csv, "--pool=4").status == 0
    assert [step.partition(":")[0] for step in steps] == [
        "Reading",
        "Writing 4 samples of each style and blend",
        "Rewriting 60 test sentences",
        "Scoring",
    ]


def test_a_chat_model_of_labels_writes_a_small_pool(monkeypatch):
    use_word_models(monkeypatch)
    known, new = complaints(480)[:20], cycle(complaints(480)[20:])
    model = penblend.train(known)
    scripted(model, lambda *_: f"Sadly, {next(new).lower()}")
    report = penblend.evaluate(model, known[:5], train=known)
    assert list(report["settings"]["pool"].values()) == [30]
