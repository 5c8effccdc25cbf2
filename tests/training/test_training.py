import json
from collections import Counter
from random import Random

import numpy as np
import pytest
import torch
from toy import SMALL, SMALL_SLOTS, reviews, themed, themes_in

import penblend
from penblend import PenblendError, PenblendWarning
from penblend.corpus.corpus import Corpus
from penblend.tiny.recipes import RECIPES
from penblend.tiny.training.validation import diagnose
from penblend.training.batches import BatchOrder
from penblend.training.loop import Budget
from penblend.training.tokens.seen import Seen

TEXTS, STYLES = zip(*reviews(300), strict=True)


@pytest.mark.filterwarnings("ignore::penblend.PenblendWarning")
@pytest.mark.parametrize("recipe", [name for name in RECIPES if "ae" in name and name != "dae"])
def test_every_recipe_writes_its_styles_and_reloads(recipe, tmp_path):
    settings = SMALL | {"latent": 12, "learning_rate": 0.015}
    trained = penblend.train(
        *themed(300), recipe=recipe, steps=150, settings=settings, output=tmp_path / "m"
    )
    model = penblend.load(tmp_path / "m")
    samples = model.generate(100, seed=0, raw=True)
    assert samples == trained.generate(100, seed=0, raw=True)
    assert sum(themes_in(sample) == {sample.style} for sample in samples) >= 70
    assert len(model.decode(model.encode(["owl and wren", "fig"]))) == 2
    blend = {"bird": 1, "fruit": 1}
    if recipe == "separate-waes":
        with pytest.raises(PenblendError, match="cannot blend"):
            model.generate(blend=blend)
    else:
        found = Counter(
            s
            for text in model.generate(100, blend=blend, seed=0, raw=True)
            for s in themes_in(text)
        )
        assert min(found["bird"], found["fruit"]) > found["tool"]


@pytest.mark.filterwarnings("ignore::penblend.PenblendWarning")
def test_the_gaussians_learn_for_their_steps_and_then_stay_still():
    def gaussians(steps, prior_steps):
        settings = SMALL | {"prior_steps": prior_steps}
        model = penblend.train(*themed(100), recipe="gmm-wae", steps=steps, settings=settings)
        return torch.stack(model._engine.parts.autoencoder.prior.every())

    settled = gaussians(16, 6)
    assert torch.equal(settled, gaussians(24, 6))
    assert not torch.equal(settled, gaussians(16, 5))
    assert not torch.equal(settled, gaussians(16, 0))


@pytest.mark.parametrize(
    "choices",
    [
        {"noise": "delete", "noise_rate": 0.1},
        {"prior": "standard"},
        {
            "network": "lstm",
            "latent_feed": "state",
            "bottleneck": "bounded",
            "unit_variance": 0,
            "rate": 0,
        },
    ],
    ids=str,
)
@pytest.mark.filterwarnings("ignore::penblend.PenblendWarning")
def test_parts_combine_freely_and_learn(choices):
    losses = []
    penblend.train(
        TEXTS,
        STYLES,
        steps=40,
        recipe="tiny",
        settings=SMALL_SLOTS | choices,
        on_progress=lambda p: losses.append(p.losses["tokens"]),
    )
    assert losses[-1] < losses[0] - 0.3


def test_a_poor_model_warns_in_its_card_and_does_not_rewrite_to_garbage(tmp_path):
    shuffled = Random(0).sample(STYLES, len(STYLES))
    with pytest.warns(PenblendWarning) as caught:
        model = penblend.train(
            TEXTS, shuffled, recipe="vae", steps=3, settings=SMALL, output=tmp_path / "m"
        )
    card = (tmp_path / "m" / "README.md").read_text()
    for fault in "ignores the sentence vector", "Reconstruction is poor", "hardly be told apart":
        assert fault in card
        assert any(fault in str(warning.message) for warning in caught)
    (result,) = model.rewrite(TEXTS[0], "positive")
    assert result.text == TEXTS[0] and "reconstruct" in result.reason


def test_the_collapse_check_compares_with_shuffled_vectors():
    def faults(shuffled):
        return diagnose(
            {"reconstruction_bleu": 60, "shuffled_bleu": shuffled, "style_accuracy": 99}, 2
        )

    assert faults(5) == ()
    assert "ignores" in faults(55)[0]


def test_a_good_model_has_metrics_and_no_training_text(model_folder):
    lines = [json.loads(line) for line in (model_folder / "metrics.jsonl").read_text().splitlines()]
    assert lines[-1]["validation"]["tokens"] < lines[0]["validation"]["tokens"]
    assert lines[-1]["reconstruction_bleu"] > 95
    files = {path.name: path.read_bytes() for path in model_folder.iterdir()}
    assert set(files) == {
        "config.json",
        "model.safetensors",
        "tokenizer.json",
        "README.md",
        "metrics.jsonl",
    }
    assert b"Warnings" not in files["README.md"]
    assert not any(text.encode() in content for text in TEXTS for content in files.values())


def test_unlabelled_text_trains_and_generates():
    model = penblend.train(TEXTS, steps=60, recipe="tiny", settings=SMALL_SLOTS)
    assert len(model.generate(3, seed=0)) == 3
    with pytest.raises(PenblendError, match="one style"):
        model.rewrite("The soup.", "text")


def test_the_vector_follows_the_datas_lengths_and_nothing_is_cut_silently(model):
    long = [" ".join(TEXTS[start : start + 12]) for start in range(60)]
    with pytest.warns(PenblendWarning, match="1 sentences were split"):
        roomy = penblend.train(
            [*long, " ".join(TEXTS[:40])], steps=30, recipe="tiny", settings=SMALL_SLOTS
        )
    assert roomy.dim == 128 * 16 + 6 > model.dim == 32 * 16 + 6


def test_styles_of_1000_to_1_are_drawn_evenly():
    groups = [np.arange(5000), np.arange(5000, 5005)]
    order = BatchOrder(groups, np.full(5005, 9), 200, seed=0, pure=True)
    batches = [order.rows(step) for step in range(order.steps_an_epoch)]
    assert np.mean(np.concatenate(batches) >= 5000) == 0.5
    assert all(len(set(batch >= 5000)) == 1 for batch in batches)


def test_the_schedule_fits_itself_to_the_time_left(monkeypatch):
    clock = [0.0]
    monkeypatch.setattr("penblend.training.loop.time.monotonic", lambda: clock[0])
    budget, seen = Budget(steps=10**9, deadline=100), []
    for now in range(10, 101, 10):
        clock[0] = now
        budget.advance(10)
        seen.append(budget.progress)
    assert seen == pytest.approx([n / 10 for n in range(1, 11)])


def test_a_loss_that_is_not_finite_stops_the_run_and_is_never_saved(tmp_path):
    settings = SMALL_SLOTS | {"learning_rate": 1e12, "checkpoint_seconds": 0}
    with pytest.raises(PenblendError, match="no longer a finite number"):
        penblend.train(
            TEXTS, STYLES, steps=50, recipe="tiny", settings=settings, output=tmp_path / "m"
        )
    assert not (tmp_path / "m").exists()


def test_training_leaves_the_callers_random_state_alone():
    before = torch.get_rng_state()
    penblend.train(TEXTS, STYLES, steps=30, recipe="tiny", settings=SMALL_SLOTS)
    assert torch.equal(before, torch.get_rng_state())


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"recipe": "gmm"}, "Choose from: default, prompted"),
        ({"settings": {"depth": 3}}, "depth: there is no such setting"),
        ({"settings": {"hidden": -1}}, "hidden"),
        ({"settings": {"bottleneck": "bounded"}}, "must be 0 unless"),
        ({"minutes": 0}, "minutes"),
        ({"resume": True}, "output"),
    ],
)
def test_bad_options(options, cause):
    with pytest.raises(PenblendError, match=cause):
        penblend.train(TEXTS, STYLES, **{"recipe": "tiny"} | options)


def test_training_scores_the_task_against_copying(model, reviews_csv):
    scores = model._engine.config.held_out
    assert scores["rewrite_accuracy"] > 90 and scores["copying_accuracy"] == 0
    assert 30 < scores["rewrite_source_bleu"] < 90 and not model._engine.config.warnings
    with pytest.warns(penblend.PenblendWarning) as caught:
        penblend.train(reviews_csv, recipe="wae", steps=1, settings=SMALL)
    assert any("no better than copying" in str(warning.message) for warning in caught)


def test_every_word_of_a_large_corpus_is_known():
    seen = Seen.of(Corpus({"text": ["plain", "rare", *["plain"] * 200_000]}))
    assert seen.has_every_word("plain rare") and not seen.has_every_word("other")


@pytest.mark.filterwarnings("ignore::penblend.PenblendWarning")
def test_a_model_knows_the_words_of_the_one_that_it_started_from(model):
    source = "Our garden seemed awful."
    texts, styles = themed(60)
    second = penblend.train(texts, styles, init=model, steps=1)
    assert not second._engine.parts.unfamiliar(f"{source} {texts[0]}")
    assert model._engine.parts.unfamiliar(texts[0])


@pytest.mark.filterwarnings("ignore::penblend.PenblendWarning")
def test_a_copying_start_writes_words_back_in_order_before_any_real_training():
    names, random = [a + b for a in "bdkmt" for b in "aio"], Random(0)
    texts = [" ".join(random.sample(names, 5)) for _ in range(400)]

    def first_three_right(copying):
        settings = {"copying": copying, "vocabulary": 400}
        model = penblend.train(texts[50:], recipe="dae", steps=1, settings=settings)
        pairs = zip(texts[:50], model.reconstruct(texts[:50]), strict=True)
        return sum(text.split()[:3] == again.split()[:3] for text, again in pairs)

    assert first_three_right(copying=True) >= 35
    assert first_three_right(copying=False) <= 2


@pytest.mark.filterwarnings("ignore::penblend.PenblendWarning")
@pytest.mark.parametrize("copying", [False, True])
def test_a_model_reads_its_embeddings_as_the_one_that_it_started_from_did(copying):
    small = SMALL | {"latent": 16, "learning_rate": 1e-9}
    first = penblend.train(TEXTS, recipe="dae", steps=1, settings=small | {"copying": copying})
    second = penblend.train(TEXTS, recipe="dae", init=first, steps=1, settings=small)
    np.testing.assert_allclose(second.encode(TEXTS[:5]), first.encode(TEXTS[:5]), atol=1e-4)


def test_small_data_is_told_of_the_default_recipe_before_training(reviews_csv):
    with pytest.warns(PenblendWarning) as caught:
        warned = []
        options = {"recipe": "tiny", "steps": 1, "settings": SMALL_SLOTS}
        penblend.train(reviews_csv, on_progress=lambda _: warned.extend(caught), **options)
    assert any("default recipe" in str(warning.message) for warning in warned)
